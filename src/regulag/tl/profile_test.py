"""Moderated tests of whether two time profiles differ, for all genes at once.

Each gene gets a weighted least-squares fit, with precision weights from the mean-variance trend (Law et al.
2014) and a variance that is shrunk towards that of other genes (Smyth 2004). F-tests of several shapes of
difference are then combined with Simes's method.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from regulag._utils.typing import Columns, Floats, Ints
from regulag.pp.change_test import build_cosine_basis, combine_pvalues, fit_variance_prior
from regulag.tl.contrast_design import ContrastDesign

_CHUNK_SIZE = 2**22  # entries of Gram matrices
# Ridges make a Gram matrix invertible where missing values leave a term undetermined. Each exceeds the
# error that the one before leaves, and an eigenvalue below it adds no degree of freedom.
_NUISANCE_RIDGE, _TERM_RIDGE = 1e-7, 1e-4
_MAX_IGNORED_DESIGN_EFFECT = 1.2
_MIN_GENES_PER_BIN, _MAX_BINS = 100, 20


@dataclass(frozen=True)
class ProfileTest:
    """The result of `fit_differences`. An untestable gene has NaN throughout.

    Attributes:
        differences: Genes by points of the design: tested minus reference.
        standard_errors: The moderated standard errors of `differences`.
        point_pvalues: The two-sided p-value of each difference.
        pvalues: The p-value of each gene for no difference at any point.
    """

    differences: Floats
    standard_errors: Floats
    point_pvalues: Floats
    pvalues: Floats


class _ShapeTests(NamedTuple):
    pvalues: Floats  # genes by shapes
    differences: Floats  # genes by points
    standard_errors: Floats
    variances: Floats  # moderated, as a column
    df: Floats


def fit_differences(values: Floats, design: ContrastDesign) -> ProfileTest:
    """Estimate and test the differences of `design` in `values`, samples by genes on a log scale."""
    frame = pd.DataFrame(values[design.samples]).groupby(design.observations).mean()
    means, scale = frame.mean().to_numpy()[:, None], np.nanmax(frame.std().to_numpy(), initial=1e-300)
    # A time point at which every sample is at the gene's minimum, such as zero counts, has no noise.
    groups = frame.groupby(design.groups)
    is_floor = (groups.transform("max") == frame.min()) & (groups.transform("count") > 1)
    centered = np.nan_to_num((frame.to_numpy().T - means) / scale)
    matrix = np.hstack([design.nuisance, design.terms])
    is_complete = frame.notna().all().to_numpy() & centered.any(axis=1)
    residuals = (centered - centered @ (matrix @ np.linalg.pinv(matrix)))[is_complete]
    levels = centered @ (design.nuisance @ np.linalg.pinv(design.nuisance)) * scale + means
    weights = (frame.notna() & ~is_floor).to_numpy().T / _fit_variance_trend(
        means[is_complete, 0], residuals, levels
    )

    shapes = _build_shapes(design)
    shape_pvalues, differences, errors, _, df = _test_shapes(centered, weights, matrix, design.basis, shapes)
    point_pvalues = 2 * special.stdtr(df, -np.abs(differences / errors))
    if _compute_design_effect(residuals, design.subjects) > _MAX_IGNORED_DESIGN_EFFECT:
        pvalues = _test_repeated_measures(centered, weights, design, shapes)
    else:
        # Sidak's correction of the best single point detects a brief difference.
        best = np.fmin.reduce(point_pvalues, axis=1).clip(max=0.999)
        pvalues = np.column_stack([shape_pvalues, -np.expm1(len(design.points) * np.log1p(-best))])
    return ProfileTest(differences * scale, errors * scale, point_pvalues, combine_pvalues(pvalues))


def _test_shapes(
    values: Floats, weights: Floats, matrix: Floats, basis: Floats, shapes: list[Floats]
) -> _ShapeTests:
    """Fit `matrix` to `values` (genes by observations), and run the moderated F-test of each shape."""
    step = max(_CHUNK_SIZE // matrix.shape[1] ** 2, 1)
    chunks = [
        _fit_chunk(values[start : start + step], weights[start : start + step], matrix, basis, shapes)
        for start in range(0, len(values), step)
    ]
    fit = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    variances, df = (array[:, None] for array in _moderate_variances(fit["residual_sum"], fit["residual_df"]))
    shape_df = np.where(fit["shape_df"] > 0, fit["shape_df"], np.nan)
    pvalues = special.fdtrc(shape_df, df, fit["shape_sums"].clip(0) / shape_df / variances)
    is_estimable = (fit["unscaled_variances"] < 0.1 / _TERM_RIDGE / len(basis)) & np.isfinite(variances)
    errors = np.sqrt(np.where(is_estimable, fit["unscaled_variances"], np.nan) * variances)
    return _ShapeTests(pvalues, np.where(is_estimable, fit["differences"], np.nan), errors, variances, df)


def _test_repeated_measures(
    values: Floats, weights: Floats, design: ContrastDesign, shapes: list[Floats]
) -> Floats:
    """Return the p-values of a split-plot analysis: `shapes` within subjects, and a constant between them."""
    members = np.eye(design.subjects.max() + 1)[design.subjects]
    matrix = np.hstack([design.nuisance, members, design.terms])
    within = _test_shapes(values, weights, matrix, design.basis, shapes)
    averaging, unit = members / members.sum(axis=0), np.ones((1, 1))
    matrix = averaging.T @ np.column_stack([design.nuisance, design.terms @ shapes[0][:, 0]])
    # Few subjects need strong moderation, so it acts on the ratio to the gene's variance within subjects.
    subject_means = np.nan_to_num(values @ averaging / np.sqrt(within.variances))
    between = _test_shapes(subject_means, weights @ averaging, matrix, unit, [unit])
    return np.hstack([within.pvalues, between.pvalues])


def _fit_variance_trend(means: Floats, residuals: Floats, levels: Floats) -> Floats | float:
    """Return the relative variance at `levels`, interpolated between bins of genes sorted by `means`."""
    bin_count = min(len(means) // _MIN_GENES_PER_BIN, _MAX_BINS)
    if bin_count < 2:
        return 1.0
    bins, variances = np.array_split(np.argsort(means), bin_count), (residuals**2).sum(axis=1)
    trend = np.log([np.median(variances[genes]) + 1e-3 * np.median(variances) for genes in bins])
    return np.exp(
        np.interp(np.nan_to_num(levels), [np.median(means[genes]) for genes in bins], trend - trend.mean())
    )


def _compute_design_effect(residuals: Floats, subjects: Ints) -> float:
    """Return the factor by which correlated `residuals` inflate the variance of a subject's mean."""
    standardized = residuals / np.linalg.norm(residuals, axis=1, keepdims=True).clip(1e-300)
    sums = standardized @ np.eye(subjects.max() + 1)[subjects]
    return (sums**2).sum() / max(len(residuals), 1)


def _build_shapes(design: ContrastDesign) -> list[Floats]:
    """Return subspaces of the difference terms: smooth shapes that all strata share, and the whole space."""
    times, ranks = np.unique(design.points.get_level_values("time"), return_inverse=True)
    term_count = design.basis.shape[1]
    cosines = [build_cosine_basis(ranks, len(times), count) for count in (1, 2, 3) if count < len(times)]
    rise = [(ranks + (times[0] > 0))[:, None]] if len(times) > 2 else []
    shapes = [
        np.linalg.lstsq(design.basis, shape)[0] for shape in cosines + rise if shape.shape[1] < term_count
    ]
    return [*(np.linalg.qr(shape)[0] for shape in shapes), np.eye(term_count)]


def _fit_chunk(
    values: Floats, weights: Floats, matrix: Floats, basis: Floats, shapes: list[Floats]
) -> Columns:
    """Fit genes by samples, and return the sums of squares of `shapes` given the nuisance terms."""
    size, split = matrix.shape[1], matrix.shape[1] - basis.shape[1]
    gram = (weights @ (matrix[:, :, None] * matrix[:, None]).reshape(len(matrix), -1)).reshape(-1, size, size)
    products = (weights * values) @ matrix
    inverse, nuisance_df = _invert_gram(gram[:, :split, :split], _NUISANCE_RIDGE)
    projection = gram[:, split:, :split] @ inverse
    information = gram[:, split:, split:] - projection @ gram[:, :split, split:]
    scores = products[:, split:] - np.einsum("gij,gj->gi", projection, products[:, :split])
    shape_sums, shape_df = np.zeros((2, len(values), len(shapes)))
    for index, shape in enumerate(shapes):
        covariance, shape_df[:, index] = _invert_gram(shape.T @ information @ shape, _TERM_RIDGE)
        shape_sums[:, index] = _compute_quadratic_form(covariance, scores @ shape)
    # The last shape is the whole space.
    total = (weights * values**2).sum(axis=1)
    explained = _compute_quadratic_form(inverse, products[:, :split]) + shape_sums[:, -1]
    return {
        "differences": np.einsum("gij,gj->gi", covariance, scores) @ basis.T,
        "unscaled_variances": ((basis @ covariance) * basis).sum(axis=2),
        "shape_sums": shape_sums,
        "shape_df": shape_df,
        "residual_sum": np.maximum(total - explained, 1e-12 * total),
        "residual_df": np.count_nonzero(weights, axis=1) - nuisance_df - shape_df[:, -1],
    }


def _invert_gram(grams: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Return the regularised inverses and the ranks of a stack of positive semidefinite matrices."""
    inverses = np.linalg.inv(grams + ridge * np.eye(grams.shape[1]))
    return inverses, np.rint(grams.shape[1] - ridge * np.einsum("gii->g", inverses))


def _compute_quadratic_form(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("gi,gij,gj->g", vectors, matrices, vectors)


def _moderate_variances(residual_sums: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Return posterior variances and their degrees of freedom. Outlying variances are not shrunk."""
    is_testable = (df > 0) & (residual_sums > 0)
    variances = np.where(is_testable, residual_sums / np.maximum(df, 1), np.nan)
    if not is_testable.any():
        return variances, variances
    prior_df, prior_variance = fit_variance_prior(variances[is_testable], float(np.median(df[is_testable])))
    tail = special.fdtrc(np.maximum(df, 1), prior_df, variances / max(prior_variance, 1e-300))
    observed_tail = (pd.Series(tail).rank().to_numpy() - 0.5) / is_testable.sum()
    gene_prior_df = prior_df * np.minimum(tail / observed_tail, 1)
    return (residual_sums + gene_prior_df * prior_variance) / (df + gene_prior_df), df + gene_prior_df

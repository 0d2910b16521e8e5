"""Moderated F-tests of change over time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from regulag._utils.typing import Floats, Ints
from regulag.errors import InputError

_MAX_TIMES_FOR_PERIODOGRAM = 100  # in a longer series, the cosine basis covers any plausible rhythm
_DISCOVERY_PVALUE = 1e-3


class _Series(NamedTuple):
    times: Floats
    centered: Floats  # samples by genes, with 0 for missing values
    observation_counts: Ints  # of each gene


def compute_change_statistics(
    values: Floats, times: Floats, series: Ints, consumed_df: int = 0
) -> tuple[Floats, Floats]:
    """Return each gene's F statistic and p-value for one curve per series against one constant per series.

    With replicates, the curve is the mean at each time. Without, it is a sum of low-frequency cosines,
    which would count a fast rhythm as noise. A sinusoid of each frequency up to the Nyquist frequency is
    then tested too, and the p-values are combined by `combine_pvalues`.

    Args:
        values: Samples by genes, with NaN for missing values.
        times: The time of each sample.
        series: The series index of each sample.
        consumed_df: The residual degrees of freedom that batch correction has used.
    """
    blocks = [_center_series(values[series == code], times[series == code]) for code in np.unique(series)]
    statistics, p_values = _test_bases(
        blocks, (_build_smooth_basis(block.times) for block in blocks), consumed_df
    )
    longest = max((np.unique(block.times) for block in blocks), key=len)
    if (
        all(_has_replicates(block.times) for block in blocks)
        or not 6 <= len(longest) <= _MAX_TIMES_FOR_PERIODOGRAM
    ):
        return statistics, p_values
    # From one cycle per series to the Nyquist frequency, in steps of half a cycle.
    frequencies = np.arange(2, len(longest) + 1) / (2 * np.ptp(longest)) * (1 - 1 / len(longest))
    periodic = [
        _test_bases(blocks, (_build_harmonic_basis(block.times, frequency) for block in blocks), consumed_df)[
            1
        ]
        for frequency in frequencies
    ]
    prior_weights = np.r_[len(periodic), np.ones(len(periodic))]
    return statistics, combine_pvalues(np.column_stack([p_values, *periodic]), prior_weights)


def combine_pvalues(pvalues: Floats, prior_weights: Floats | float = 1) -> Floats:
    """Return each gene's weighted Simes p-value.

    The genes of an experiment share shapes and periods, so a test is weighted by the number of
    discoveries that it leads among the other genes.

    Args:
        pvalues: Genes by tests, with NaN for a test that does not apply.
        prior_weights: The weight of each test without any discovery.
    """
    best = np.fmin.reduce(pvalues, axis=1, keepdims=True)
    is_leading = (pvalues == best) & (best < _DISCOVERY_PVALUE)
    weights = np.where(np.isnan(pvalues), np.nan, prior_weights + is_leading.sum(axis=0) - is_leading)
    order = np.argsort(pvalues, axis=1)
    cumulative_weights = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    ratios = np.take_along_axis(pvalues, order, axis=1) / cumulative_weights
    return np.minimum(np.fmin.reduce(ratios, axis=1) * np.nansum(weights, axis=1), 1)


def _center_series(values: Floats, times: Floats) -> _Series:
    is_missing = np.isnan(values)
    observation_counts = (~is_missing).sum(axis=0)
    mean = np.where(is_missing, 0, values).sum(axis=0) / np.maximum(observation_counts, 1)
    is_varying = np.fmax.reduce(values) > np.fmin.reduce(values)
    return _Series(times, np.where(is_missing | ~is_varying, 0, values - mean), observation_counts)


def _has_replicates(times: Floats) -> bool:
    return len(times) >= 1.5 * len(np.unique(times))


def _build_smooth_basis(times: Floats) -> Floats:
    distinct_times, ranks = np.unique(times, return_inverse=True)
    time_count = len(distinct_times)
    term_count = time_count if _has_replicates(times) else (time_count + 1) // 2 + (time_count == 2)
    return build_cosine_basis(ranks, time_count, term_count)


def build_cosine_basis(ranks: Ints, time_count: int, term_count: int) -> Floats:
    """Return the first `term_count` cosines, constant first, at the `ranks` among `time_count` times."""
    return np.cos(np.pi * np.outer(ranks + 0.5, np.arange(term_count)) / time_count)


def _build_harmonic_basis(times: Floats, frequency: float) -> Floats:
    phases = 2 * np.pi * frequency * (times - times.min())
    return np.column_stack([np.ones(len(times)), np.cos(phases), np.sin(phases)])


def _test_bases(blocks: list[_Series], bases: Iterable[Floats], consumed_df: int) -> tuple[Floats, Floats]:
    """Return the moderated F-test of the `bases`, one per series, each of which spans the constant."""
    explained, total, residual_df = np.zeros((3, blocks[0].centered.shape[1]))
    model_df = 0
    for block, basis in zip(blocks, bases, strict=True):
        vectors, singular_values, _ = np.linalg.svd(basis, full_matrices=False)
        vectors = vectors[:, singular_values > 1e-8 * singular_values[0]]
        explained += ((vectors.T @ block.centered) ** 2).sum(axis=0)
        total += np.einsum("ij,ij->j", block.centered, block.centered)
        model_df += vectors.shape[1] - 1
        residual_df += np.maximum(block.observation_counts - vectors.shape[1], 0)
    residual, residual_df = (
        np.maximum(total - explained, 1e-12 * total),
        np.maximum(residual_df - consumed_df, 0),
    )
    if not model_df or not residual_df.any():
        raise InputError("changing and top_genes require replicates or at least 3 time points in a series.")
    prior_df, prior_variance = fit_variance_prior(residual / np.maximum(residual_df, 1), residual_df.max())
    posterior_variance = (residual + prior_df * prior_variance) / (residual_df + prior_df)
    statistics = explained / model_df / np.maximum(posterior_variance, 1e-300)
    return statistics, special.fdtrc(model_df, residual_df + prior_df, statistics)


def fit_variance_prior(variances: Floats, df: float) -> tuple[float, float]:
    """Return the degrees of freedom and scale of the prior of `variances`, each on `df` (Smyth 2004)."""
    logs = np.log(variances[variances > 0]) - special.digamma(df / 2) + np.log(df / 2)
    if len(logs) < 10:
        return 1e-9, 0.0
    grid = np.geomspace(0.01, 25, 200)
    excess_variance = logs.var(ddof=1) - special.polygamma(1, df / 2)
    half_df = grid[np.abs(special.polygamma(1, grid) - excess_variance).argmin()]
    return 2 * half_df, float(np.exp(logs.mean() + special.digamma(half_df) - np.log(half_df)))

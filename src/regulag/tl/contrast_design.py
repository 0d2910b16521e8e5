"""The linear model of two conditions: a shared time profile, batch offsets, and their difference."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats, Ints
from regulag.design.sample_design import encode_series, format_series_names, get_conditions
from regulag.errors import InputError
from regulag.pp.change_test import build_cosine_basis
from regulag.prepare.experiment import Experiment

_MAX_SMOOTH_TERMS = 3


@dataclass(frozen=True)
class ContrastDesign:
    """The design matrix of a contrast. A *stratum* is one combination of the other series columns.

    Attributes:
        samples: The index in the experiment of each sample of the model.
        observations: The observation (row of the model) that each of `samples` is averaged into.
        nuisance: Observations by terms: the time profile that both conditions share, and the batches.
        terms: Observations by terms: the difference of the tested condition from the reference.
        basis: Points by terms: maps the coefficients of `terms` to the difference at each point.
        points: The stratum (`series`) and the `time` of each difference.
        groups: The index of each observation's stratum and time.
        subjects: The index of the culture or subject of each observation.
        notes: Warnings about the design.
    """

    samples: Ints
    observations: Ints
    nuisance: Floats
    terms: Floats
    basis: Floats
    points: pd.MultiIndex
    groups: Ints
    subjects: Ints
    notes: list[str]


def build_contrast_design(experiment: Experiment, column: str, tested: str, reference: str) -> ContrastDesign:
    """Return the model that compares the labels `tested` and `reference` of a `column` of `experiment`."""
    table, notes = _tabulate_samples(experiment, column, tested, reference), []
    samples, observations = table["sample"].to_numpy(), np.arange(len(table))
    by_point = table.groupby(["stratum", "time"])["is_tested"]
    is_matched = by_point.transform("nunique") == 2
    has_matched_times = is_matched[table["is_tested"]].mean() >= 0.5
    if has_matched_times:
        # Each condition has its own mean where the other was not sampled.
        is_compared, nuisance = table["is_tested"] & is_matched, _build_indicators(by_point.ngroup())
    else:
        reference_times = table["time"].mask(table["is_tested"]).groupby(table["stratum"])
        is_inside = table["time"].between(reference_times.transform("min"), reference_times.transform("max"))
        samples, cells = samples[is_inside], table[is_inside].groupby(["stratum", "time", "is_tested"])
        # Replicates do not reveal the error of interpolation, so only their means are used.
        observations, table = cells.ngroup().to_numpy(), cells.first().reset_index()
        is_compared = table["is_tested"]
        nuisance = block_diag(*(_build_spline_basis(times) for _, times in table.groupby("stratum")["time"]))
        notes.append("The conditions were sampled at different times, so a spline interpolates between them.")
    if not is_compared.any():
        raise InputError(f"{column}={tested!r} and {column}={reference!r} have no range of times in common.")
    keys = pd.MultiIndex.from_frame(table[["stratum", "time"]], names=["series", "time"])
    points = keys[is_compared].unique()
    replicate_df = table.duplicated(["stratum", "time", "is_tested"]).sum()
    basis = np.eye(len(points))
    if replicate_df < max(2, len(points) / 2):
        sizes = points.to_frame(index=False).groupby("series").size()
        basis = block_diag(
            *(build_cosine_basis(np.arange(n), n, np.clip(n // 2, 1, _MAX_SMOOTH_TERMS)) for n in sizes)
        )
        notes.append(
            "Few time points have replicates in both conditions, so only smooth differences were tested."
        )
    terms = np.where(is_compared.to_numpy()[:, None], basis[points.get_indexer(keys)], 0)
    has_batches = experiment.batches is not None and has_matched_times
    if experiment.batches is not None and has_batches:
        nuisance = np.hstack([nuisance, _build_indicators(experiment.batches[table["sample"]])[:, 1:]])
    rank = np.linalg.matrix_rank(np.hstack([nuisance, terms]))
    if has_batches and rank < np.linalg.matrix_rank(nuisance) + terms.shape[1]:
        raise InputError(
            f"The batches cannot be separated from {column!r}: no batch has samples of both {tested!r} and "
            f"{reference!r}. Omit {format_option('batch')} to test the sum of both effects."
        )
    if rank == len(table):
        raise InputError(f"Comparing {column!r} requires replicates, or at least 2 common time points.")
    # Subjects that are not replicated within a condition are indistinguishable from it.
    is_replicated = table.groupby(["stratum", "is_tested"])["subject"].nunique().min() > 1
    subjects = (
        pd.factorize(table["subject"])[0] if is_replicated and has_matched_times else np.arange(len(table))
    )
    return ContrastDesign(
        samples, observations, nuisance, terms, basis, points, keys.factorize()[0], subjects, notes
    )


def _tabulate_samples(experiment: Experiment, column: str, tested: str, reference: str) -> pd.DataFrame:
    """Return each sample of the strata that have both conditions once, sorted by stratum and time."""
    assert experiment.design is not None and experiment.series is not None
    obs = experiment.adata.obs
    # A shared baseline sample takes the labels of the series that it starts.
    names, first_samples = np.unique(experiment.design.series, return_index=True)
    labels = get_conditions(obs, experiment.series_columns)
    labels = labels.iloc[first_samples[np.searchsorted(names, experiment.series)]]
    condition = labels.pop(column).to_numpy()
    is_tested, is_reference = condition == tested, condition == reference
    # A column without a label in both conditions, such as the culture, identifies replicates.
    crossed = [name for name, cells in labels.items() if set(cells[is_tested]) & set(cells[is_reference])]
    replicates = encode_series(get_conditions(obs, None, "replicate"))[experiment.rows]
    table = pd.DataFrame(
        {
            "sample": experiment.rows,
            "stratum": format_series_names(labels[crossed]),
            "time": experiment.times,
            "is_tested": is_tested,
            "subject": list(zip(experiment.design.series[experiment.rows], replicates, strict=True)),
        }
    )[is_tested | is_reference]
    table = table[table.groupby("stratum")["is_tested"].transform("nunique") == 2]
    if table.empty:
        raise InputError(
            f"No series with {column}={tested!r} has a counterpart with {column}={reference!r}. The series "
            f"are {format_names(sorted(set(names)), 20)}."
        )
    # A sample that starts both conditions counts once, as the reference.
    return (
        table.sort_values("is_tested", kind="stable")
        .drop_duplicates("sample")
        .sort_values(["stratum", "time"])
    )


def _build_indicators(labels: object) -> Floats:
    return pd.get_dummies(labels).to_numpy(float)


def _build_spline_basis(times: pd.Series) -> Floats:
    """Return B-splines with one term per two distinct times, and knots at their quantiles."""
    from scipy.interpolate import BSpline

    distinct = np.unique(times)
    term_count = max(len(distinct) // 2, 1)
    if term_count == 1:
        return np.ones((len(times), 1))
    degree = min(term_count - 1, 3)
    knots = np.pad(np.quantile(distinct, np.linspace(0, 1, term_count - degree + 1)), degree, mode="edge")
    return BSpline.design_matrix(times, knots, degree).toarray()

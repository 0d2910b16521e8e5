"""The offsets of known batches, estimated within time points."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats, Ints
from regulag.errors import InputError
from regulag.prepare.experiment import Experiment


def fit_batch_offsets(values: Floats, experiment: Experiment) -> tuple[pd.DataFrame, list[str]]:
    """Return the offsets (batches by genes) in `values` (the samples of `experiment` by genes), and notes.

    The model of each gene is one mean per time point of each series plus one offset per batch, so the
    offsets absorb no time or series effect. The offsets are centred, which preserves each gene's mean.
    """
    assert experiment.batches is not None
    batches, names = pd.factorize(experiment.batches, sort=True)
    rows, times, series = experiment.rows, experiment.times, experiment.series
    samples, first_rows = np.unique(rows, return_index=True)
    points = np.zeros(len(samples), int)
    if times is not None:
        points = pd.MultiIndex.from_arrays([series, times])[first_rows].factorize()[0]
    indicators = np.eye(len(names))[batches[samples]]
    offsets = _solve_offsets(values[samples], indicators, points)
    # Batches are comparable only if a chain of shared time points connects them.
    point_batches = pd.DataFrame(indicators).groupby(points).sum().to_numpy()
    components = csgraph.connected_components(point_batches.T @ point_batches, directed=False)[1]
    row_components, notes = components[batches[rows]], []
    if len(np.unique(row_components)) > 1:
        design = pd.DataFrame({"series": series, "time": times, "component": row_components})
        by_series = design.groupby("series")
        if len(split := by_series.size().index[by_series["component"].nunique() > 1]):
            involved = np.unique(batches[rows][design["series"].isin(split)])
            raise InputError(
                f"The batches {format_names(names[involved])} cannot be separated from time: no time point "
                f"has samples of both parts of the series {format_names(split)}. Measure a time point in "
                f"several batches, or omit {format_option('batch')}."
            )
        is_first = (design["time"] == by_series["time"].transform("min")).to_numpy()
        first_values = pd.DataFrame((values[rows] - offsets[batches[rows]])[is_first])
        levels = first_values.groupby(row_components[is_first]).mean()
        offsets += (levels - levels.mean()).reindex(components).fillna(0).to_numpy()
        notes.append(
            "Some series share no batch with the others, so their batch offsets were estimated from the "
            "first time point. This also removes any true difference between those series at that time."
        )
    is_estimated = indicators.any(axis=0)  # a batch of steady-state samples alone is not
    offsets[is_estimated] -= indicators.mean(axis=0) @ offsets
    # Rounding removes the dependence of the last bits on the order of the samples.
    return pd.DataFrame(offsets.astype(np.float32), names), notes


def _solve_offsets(values: Floats, indicators: Floats, points: Ints) -> Floats:
    """Return the minimum-norm least-squares offsets, batches by genes, given one mean per time point."""
    offsets = np.zeros((indicators.shape[1], values.shape[1]))
    is_observed = ~np.isnan(values)
    patterns = pd.Series([column.tobytes() for column in np.packbits(is_observed, axis=0).T])
    point_indicators = np.eye(points.max() + 1)[points]
    for genes in patterns.groupby(patterns).indices.values():
        rows = is_observed[:, genes[0]]
        members, batch_members = point_indicators[rows], indicators[rows]
        centered = (
            batch_members - members @ (members.T @ batch_members) / (members @ members.sum(axis=0))[:, None]
        )
        offsets[:, genes] = np.linalg.pinv(centered, rcond=1e-9) @ values[np.ix_(rows, genes)]
    return offsets

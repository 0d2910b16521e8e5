"""Forecasts of a time point from the earlier points of its series, with and without a network.

Both forecasts are ridge regressions of a gene's change since the previous point. The covariates are its own
last two values and the mean profile. The network adds the delayed level and trend of the gene's regulators.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.network import Network
from regulag.network.regulator_ranking import compute_edge_weights
from regulag.parallel import Runner
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse

MODELS = ("network", "no_regulators", "persistence", "mean_profile")
_EDGES_PER_TARGET = 8
# Prior variances of the standardised coefficients. Those of an edge are multiplied by its weight.
_LEVEL_VARIANCE, _TREND_VARIANCE = 0.005, 0.05
_COVARIATE_VARIANCES = (0.1, 0.1, 0.1, 0.015, 0.015)
_SATURATION = 1.5  # in standard deviations; limits the extrapolation to regulator levels outside the training
_BLOCK_SIZE = 50_000  # targets times points


@dataclass(frozen=True)
class _Queries:
    """Points, sorted by series and time, and those among them that are forecast."""

    series: Ints
    times: Floats
    levels: Floats  # points by genes, standardised
    inputs: Floats  # points by regulators, standardised
    indices: Ints  # of the points to forecast; the point before each is in the same series
    profile_weights: list[sparse.csr_array]  # queries by training points, at each query and the point before


def forecast_points(
    net: Network, course: TimeCourse, history: pd.DataFrame, is_query: Bools, hold_out: str, runner: Runner
) -> Columns:
    """Fit each of `MODELS` to `course`, and return its forecasts as queries by `course.targets`.

    Args:
        net: The network that was inferred from `course`. It supplies the regulators and their delays.
        course: The training data.
        history: Points by `course.genes`, with a sorted index of series and time.
        is_query: The points of `history` to forecast.
        hold_out: What separates the queries from `course`: "series" or "times".
        runner: Runs the blocks of targets.
    """
    mean, std = course.samples.mean(axis=0), compute_std(course.samples)
    edges = net.edges.assign(weight=compute_edge_weights(net))
    edges = edges.groupby("target").head(_EDGES_PER_TARGET)
    regulators, readout = _build_readout(net, course, edges)

    def build_queries(
        series: Ints, times: Floats, levels: Floats, indices: Ints, is_training: bool
    ) -> _Queries:
        # No training series covers a held-out time, so the mean profile is then the overall mean, 0.
        is_averaged = np.full((len(indices), len(course.series_names)), hold_out == "series")
        # A training query must not find its own value in the mean profile, since a held-out one cannot.
        excludes_time = is_training and len(course.series_names) == 1
        if is_training and not excludes_time:
            is_averaged[np.arange(len(indices)), series[indices]] = False
        weights = [
            _build_profile_weights(course, times[indices - lag], is_averaged, excludes_time and not lag)
            for lag in (0, 1)
        ]
        return _Queries(series, times, levels, levels @ readout, indices, weights)

    transitions = np.flatnonzero(np.diff(course.series) == 0) + 1
    training = build_queries(course.series, course.times, (course.values - mean) / std, transitions, True)
    # A missing value takes the last measured one, since interpolation would read the future.
    levels = ((history - mean) / std).groupby("series").ffill().fillna(0).to_numpy()
    series, times = (history.index.get_level_values(level) for level in ("series", "time"))
    test = build_queries(pd.factorize(series)[0], times.to_numpy(), levels, np.flatnonzero(is_query), False)

    slots, size = _assign_slots(course, edges, regulators), max(_BLOCK_SIZE // len(course.times), 1)
    starts = range(0, len(course.targets), size)
    blocks = [{name: array[start : start + size] for name, array in slots.items()} for start in starts]
    parts = list(runner.map(_forecast_block, (training, test, course.step), blocks, "forecasting"))
    mean, std = mean[course.targets], std[course.targets]
    return {name: mean + std * np.hstack([part[name] for part in parts]) for name in MODELS}


def _build_readout(
    net: Network, course: TimeCourse, edges: pd.DataFrame
) -> tuple[pd.Index, sparse.csr_array]:
    """Return the regulators in `edges`, and the matrix that maps standardised expression to their inputs.

    The input is a regulator's own expression or, if it acts through an activity, the signed mean of its
    targets. Unlike the activity of the fit, that mean reads one time point only.
    """
    genes, regulators = pd.Index(course.genes), pd.Index(edges["source"].unique())
    table = pd.DataFrame() if net.gene_table is None else net.gene_table
    is_activity = table.get("model_uses_activity", pd.Series(dtype=bool)).reindex(
        regulators, fill_value=False
    )
    regulons = edges[edges["source"].isin(regulators[is_activity])]
    expressed = regulators[~is_activity]
    rows = genes.get_indexer(pd.Index([*expressed, *regulons["target"]]))
    columns = regulators.get_indexer(pd.Index([*expressed, *regulons["source"]]))
    weights = np.r_[np.ones(len(expressed)), regulons["weight"] * regulons["sign"]]
    readout = sparse.csr_array((weights, (rows, columns)), (len(genes), len(regulators)))
    levels = (course.samples - course.samples.mean(axis=0)) / compute_std(course.samples)
    return regulators, readout.multiply(1 / np.maximum((levels @ readout).std(axis=0), 1e-9)).tocsr()


def _assign_slots(course: TimeCourse, edges: pd.DataFrame, regulators: pd.Index) -> Columns:
    """Return the regulator, weight and delay of `edges` as targets by slots. An empty slot has weight 0."""
    targets = pd.Index(course.genes)[course.targets]
    edges = edges[edges["target"].isin(targets)]  # an undirected network also lists each pair in reverse
    index = targets.get_indexer(pd.Index(edges["target"])), edges.groupby("target").cumcount().to_numpy()
    columns = {
        "regulators": regulators.get_indexer(pd.Index(edges["source"])),
        "weights": edges["weight"].to_numpy(float),
        "delays": edges["delay"].fillna(0).to_numpy(),
    }
    slots = {"targets": course.targets}
    for name, values in columns.items():
        slots[name] = np.zeros((len(targets), _EDGES_PER_TARGET), values.dtype)
        slots[name][index] = values
    return slots


def _build_profile_weights(
    course: TimeCourse, times: Floats, is_averaged: Bools, excludes_time: bool
) -> sparse.csr_array:
    """Return `times` by points of `course`: weights that interpolate each series, and average the series."""
    columns, weights = [], []
    for points, share in zip(
        course.series_rows, is_averaged.T / np.maximum(is_averaged.sum(axis=1), 1), strict=True
    ):
        knots = course.times[points]
        before = np.searchsorted(knots, times, side="left" if excludes_time else "right") - 1
        after = np.searchsorted(knots, times, side="right")
        before, after = np.where(before < 0, after, before), np.where(after == len(knots), before, after)
        fraction = (times - knots[before]) / np.where(after > before, knots[after] - knots[before], np.inf)
        columns += [points.start + before, points.start + after]
        weights += [share * (1 - fraction), share * fraction]
    rows = np.tile(np.arange(len(times)), len(columns))
    return sparse.csr_array((np.ravel(weights), (rows, np.ravel(columns))), (len(times), len(course.times)))


def _build_predictors(
    queries: _Queries, block: Columns, training_levels: Floats, step: float
) -> tuple[Floats, Floats, Floats]:
    """Return the predictors (targets by queries by columns), the previous values and the mean profile."""
    previous = queries.indices - 1
    first = np.searchsorted(queries.series, queries.series[previous])
    clock = queries.times + queries.series * (np.ptp(queries.times) + step)  # increases over all series
    intervals = (clock[queries.indices] - clock[previous])[:, None]
    delays = np.maximum(block["delays"], intervals[..., None])

    def read_inputs(times: Floats) -> Floats:
        positions = np.interp(times[:, None, None] - delays, clock, np.arange(len(clock)))
        positions = positions.clip(first[:, None, None], previous[:, None, None])
        earlier, later = (
            queries.inputs[index.astype(int), block["regulators"]]
            for index in (positions, np.ceil(positions))
        )
        return _SATURATION * np.tanh((earlier + positions % 1 * (later - earlier)) / _SATURATION)

    inputs, old_inputs = read_inputs(clock[queries.indices]), read_inputs(clock[previous])
    last, second_last = (
        queries.levels[:, block["targets"]][np.maximum(previous - lag, first)] for lag in (0, 1)
    )
    profile, old_profile = (weights @ training_levels for weights in queries.profile_weights)
    relaxation = 2 - 2 * 0.5 ** (intervals / step)  # 1 at the median interval
    covariates = [
        second_last - last,
        profile - old_profile,
        relaxation * (old_profile - last),
        relaxation * last,
        np.ones_like(last),
    ]
    predictors = np.dstack([relaxation[..., None] * inputs, inputs - old_inputs, *covariates])
    return predictors.swapaxes(0, 1), last, profile


def _forecast_block(shared: tuple[_Queries, _Queries, float], block: Columns) -> Columns:
    training, test, step = shared
    levels = training.levels[:, block["targets"]]
    predictors, last, _ = _build_predictors(training, block, levels, step)
    changes = (levels[training.indices] - last).T[..., None]
    gram, moments = predictors.mT @ predictors, predictors.mT @ changes
    noise = ((changes**2).mean(axis=1, keepdims=True) / 2 + 1e-3) * np.eye(gram.shape[-1])
    predictors, last, profile = _build_predictors(test, block, levels, step)
    forecasts = {"persistence": last, "mean_profile": profile}
    for name, weights in (("network", block["weights"]), ("no_regulators", 0 * block["weights"])):
        covariate_variances = np.tile(_COVARIATE_VARIANCES, (len(weights), 1))
        variances = np.hstack([_LEVEL_VARIANCE * weights, _TREND_VARIANCE * weights, covariate_variances])[
            ..., None
        ]
        coefficients = np.linalg.solve(variances * gram + noise, variances * moments)
        forecasts[name] = last + (predictors @ coefficients)[..., 0].T
    return forecasts

"""Fit the parameters of `dynamics.model` to the best edges of each target.

The sampler's `effect` is the prior mean of an edge's weights. A Bayesian regression then adapts their sum
and their shape, which determines how the response extrapolates to a knock-out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from regulag._utils.typing import Array, Columns, Floats, Ints
from regulag.dynamics.model import DEFAULT_EFFECT, HALF_SATURATIONS, WEIGHT_COLUMNS, compute_shapes
from regulag.parallel import Runner
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse

_MIN_EDGES, _MAX_EDGES = 5, 40  # per target; beyond the minimum, an edge requires _PROBABLE_SCORE
_MIN_SCORE, _PROBABLE_SCORE = 0.002, 0.1
_SCORE_EXPONENT = 0.5  # an improbable edge often stands for an indirect path, which also transmits changes
_MAX_STDS_BELOW_MEAN = 3.0  # bounds the extrapolation on a log scale, where 0 is far outside the data
_EFFECT_STD, _SHAPE_STD = 0.08, 0.33  # prior standard deviations, in standard deviations of the target
_MAX_PRIOR_STD = 1.5  # of the summed response to all regulators, in standard deviations of the target
_RESIDUAL_CORRELATION = 0.5  # over one median interval
_START_VARIANCE = 100.0
_EXTRAPOLATION_ERROR = 0.3  # relative error of an effect outside the observed range
_STDS_PER_RANGE = 4.5  # a gene that rarely moves has a small standard deviation, and can move as far
_SHAPE_COUNT = len(HALF_SATURATIONS)
_BLOCK_SIZE = 100_000  # targets times slots times points


@dataclass(frozen=True)
class _SharedData:
    course: TimeCourse
    shapes: Floats  # points by regulators by shapes, smoothed and standardised
    decay: Floats
    target_std: Floats


@dataclass(frozen=True)
class _Block:
    """All arrays but `targets` are targets by edge slots. An empty slot has a score of 0."""

    targets: Ints
    rows: Ints  # indices into the edges of the model
    regulators: Ints  # indices into `course.regulators`
    delays: Floats
    scores: Floats
    prior_means: Floats


def fit_model(course: TimeCourse, edges: Columns, genes: Columns, runner: Runner) -> tuple[Columns, Columns]:
    """Return `edges` and `genes` with the columns of the fitted model.

    Args:
        course: The data.
        edges: The final edges, with `source`, `target`, `score`, `sign`, `delay` and `effect`. An `effect`
            that is NaN is estimated if the edge enters the model.
        genes: The final gene columns.
        runner: Runs the blocks of targets.
    """
    genes, shapes, shape_std = _describe_genes(course, genes)
    target_std = compute_std(course.samples)
    rows = _select_model_edges(edges)
    targets, regulators = edges["target"][rows], np.searchsorted(course.regulators, edges["source"][rows])
    scores, effects = edges["score"][rows], edges["effect"][rows]
    probabilities = scores**_SCORE_EXPONENT
    ranges = ((genes["model_upper"] - genes["model_lower"]) / target_std)[targets]
    prior_means = np.where(np.isnan(effects), DEFAULT_EFFECT * edges["sign"][rows], effects)
    prior_means *= probabilities * ranges / _STDS_PER_RANGE
    delays = np.nan_to_num(edges["delay"][rows], nan=course.step)
    blocks = _build_blocks(targets, [regulators, delays, scores, prior_means], len(course.times))
    shared = _SharedData(course, shapes, genes["decay"], target_std)
    weights, effect_std = np.zeros((len(rows), _SHAPE_COUNT)), np.zeros(len(rows))
    for block, fitted in zip(
        blocks, runner.map(_fit_block, shared, blocks, "fitting the model"), strict=True
    ):
        is_used = block.scores > 0
        weights[block.rows[is_used]] = fitted["weights"][is_used]
        effect_std[block.rows[is_used]] = fitted["effect_std"][is_used]

    weights /= probabilities[:, None]
    effect_std = np.hypot(effect_std, _EXTRAPOLATION_ERROR * weights.sum(axis=1))
    scales = 1 / (ranges[:, None] * shape_std[regulators])
    columns = {
        "model_probability": probabilities,
        **dict(zip(WEIGHT_COLUMNS, (weights * scales).T, strict=True)),
        "model_weight_std": effect_std * scales.min(axis=1) / _SHAPE_COUNT,
    }
    # Rounding makes the columns identical in every unit of time and expression.
    edges = edges | {
        name: _scatter(values.round(6), rows, edges["score"].shape) for name, values in columns.items()
    }
    edges["effect"] = edges["effect"].copy()
    edges["effect"][rows] = np.where(np.isnan(effects), weights.sum(axis=1).round(6), effects)
    return edges, genes


def _describe_genes(course: TimeCourse, genes: Columns) -> tuple[Columns, Floats, Floats]:
    """Return `genes` with the model's columns, the standardised shapes of the inputs, and their scales."""
    regulators, steady_state = course.regulators, course.steady_state
    inputs, has_activity = course.regulator_values, course.has_activity
    input_samples = np.where(has_activity, inputs[course.point_of_sample], course.samples[:, regulators])
    lower = _compute_lower_bounds(course.samples)
    # An activity has an arbitrary zero, so its lowest value stands for a knock-out.
    input_lower = np.where(has_activity, inputs.min(axis=0), lower[regulators])
    input_scale = input_samples.mean(axis=0) - input_lower
    is_constant = np.ptp(input_samples, axis=0) == 0  # the activity of a regulon without any response
    input_scale[is_constant] = 1
    shape_std = compute_shapes((input_samples - input_lower) / input_scale).std(axis=0)
    shape_std[is_constant] = 1
    shapes = compute_shapes((_smooth_points(course, inputs) - input_lower) / input_scale)

    # Before a stimulus most activities are at their lowest, where a knock-out would change nothing.
    reference = slice(None) if has_activity.any() else [points.start for points in course.series_rows]
    baseline = course.values[reference].mean(axis=0)
    # The activity of a regulator without expression values stands in for them.
    baseline[regulators[has_activity & (inputs == course.values[:, regulators]).all(axis=0)]] = np.nan
    input_columns = {
        "model_input_baseline": inputs[reference].mean(axis=0),
        "model_input_lower": input_lower,
        "model_input_upper": input_samples.max(axis=0),
        "model_input_scale": input_scale,
    }
    # Without measured regulators the sampler does not run, and estimates no decay rate.
    decay = genes.get(
        "decay", _scatter(np.full(len(course.targets), 1 / course.step), course.targets, lower.shape, np.nan)
    )
    columns = {
        "decay": decay,
        "model_baseline": baseline,
        "model_lower": lower,
        "model_upper": course.samples.max(axis=0),
        "model_noise_std": _estimate_noise_std(course),
        **{name: _scatter(values, regulators, lower.shape, np.nan) for name, values in input_columns.items()},
        "model_uses_activity": _scatter(has_activity, regulators, lower.shape),
        "model_was_knocked_out": np.isin(
            np.arange(len(lower)), steady_state.perturbed if steady_state else []
        ),
    }
    return genes | columns, (shapes - shapes.mean(axis=0)) / shape_std, shape_std


def _scatter(values: Array, index: Any, shape: tuple[int, ...], fill_value: float = 0) -> Array:
    result = np.full(shape, fill_value, values.dtype)
    result[index] = values
    return result


def _compute_lower_bounds(samples: Floats) -> Floats:
    """Return the lowest level of each column in the model. A non-negative column stays non-negative."""
    minimum = samples.min(axis=0)
    lower = np.minimum(samples.mean(axis=0) - _MAX_STDS_BELOW_MEAN * compute_std(samples), minimum)
    return np.where(minimum >= 0, np.maximum(lower, 0), lower)


def _interpolate_neighbours(course: TimeCourse, values: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the interior points, the line through their two neighbours, and the later neighbour's weight."""
    times, points = course.times, np.flatnonzero(course.series[:-2] == course.series[2:]) + 1
    weight = ((times[points] - times[points - 1]) / (times[points + 1] - times[points - 1]))[:, None]
    return points, (1 - weight) * values[points - 1] + weight * values[points + 1], weight


def _smooth_points(course: TimeCourse, values: Floats) -> Floats:
    """Average each point with the line through its neighbours, since noise in an input attenuates weights."""
    points, interpolated, _ = _interpolate_neighbours(course, values)
    smoothed = values.copy()
    smoothed[points] += 2 / 3 * (interpolated - values[points])
    return smoothed


def _estimate_noise_std(course: TimeCourse) -> Floats:
    """Use the replicates, or else the residuals from the neighbouring times (Gasser et al. 1986)."""
    std = compute_std(course.samples)  # keeps squares finite in any unit
    if (degrees_of_freedom := len(course.samples) - len(course.times)) >= len(course.times) / 2:
        residuals = course.samples - course.values[course.point_of_sample]
        return std * np.sqrt(((residuals / std) ** 2).sum(axis=0) / degrees_of_freedom)
    points, interpolated, weight = _interpolate_neighbours(course, course.values)
    if not len(points):
        return std
    residuals = (course.values[points] - interpolated) / std
    return std * np.sqrt((residuals**2 / (1 + weight**2 + (1 - weight) ** 2)).mean(axis=0))


def _select_model_edges(edges: Columns) -> Ints:
    """Return the rows of the edges in the model, sorted by target."""
    scores = edges["score"]
    rows = np.flatnonzero(scores >= _MIN_SCORE)
    rows = rows[np.lexsort((edges["source"][rows], -scores[rows], edges["target"][rows]))]
    targets = edges["target"][rows]
    ranks = np.arange(len(rows)) - np.searchsorted(targets, targets)
    return rows[ranks < np.where(scores[rows] >= _PROBABLE_SCORE, _MAX_EDGES, _MIN_EDGES)]


def _build_blocks(targets: Ints, columns: list[Array], point_count: int) -> list[_Block]:
    """Arrange the edge `columns` as targets by slots, in blocks of targets with similar numbers of edges."""
    genes, first_rows, counts = np.unique(targets, return_index=True, return_counts=True)
    widths, blocks = _MIN_EDGES * 2 ** np.ceil(np.log2(counts / _MIN_EDGES)).clip(0).astype(int), []
    for width in np.unique(widths):
        members = np.flatnonzero(widths == width)
        size = max(_BLOCK_SIZE // (width * (point_count + width * _SHAPE_COUNT)), 1)
        for part in np.split(members, range(size, len(members), size)):
            is_used = np.arange(width) < counts[part, None]
            rows = np.where(is_used, first_rows[part, None] + np.arange(width), 0)
            blocks.append(
                _Block(genes[part], rows, *(np.where(is_used, column[rows], 0) for column in columns))
            )
    return blocks


def _build_regression(shared: _SharedData, block: _Block) -> tuple[Floats, Floats]:
    """Return the regression, and the standard deviation of each target under the prior means.

    The regression is targets by points by whitened columns: the filtered shapes, an intercept, the target.
    """
    course, decay = shared.course, shared.decay[block.targets]
    point_count, target_count = len(course.times), len(block.targets)
    starts = np.searchsorted(course.series, course.series)
    elapsed = course.times - course.times[starts]
    offsets = course.series * 2 * elapsed.max()  # puts all series on one increasing axis
    read_times = np.maximum(elapsed[:, None, None] - block.delays, 0) + offsets[:, None, None]
    positions = np.interp(read_times, elapsed + offsets, np.arange(point_count))
    earlier = np.minimum(positions.astype(int), point_count - 2)
    inputs = shared.shapes[earlier, block.regulators]
    inputs += (positions - earlier)[..., None] * (shared.shapes[earlier + 1, block.regulators] - inputs)
    inputs = inputs.reshape(point_count, target_count, -1)

    # The exact solution of the decay equation for inputs that are linear between points.
    intervals = np.where(elapsed > 0, np.diff(course.times, prepend=0), np.inf)
    exponents = np.maximum(np.outer(intervals, decay), 1e-9)[..., None]
    retention, end_weight = np.exp(-exponents), 1 + np.expm1(-exponents) / exponents
    responses = end_weight * inputs + (1 - retention - end_weight) * np.roll(inputs, 1, axis=0)
    for point in np.flatnonzero(elapsed > 0):
        responses[point] += retention[point] * responses[point - 1]

    prior_std = (
        np.vecdot(responses, np.repeat(block.prior_means, _SHAPE_COUNT, axis=1)).std(axis=0) / _SHAPE_COUNT
    )
    levels = course.values[:, block.targets]
    levels = (levels - levels.mean(axis=0)) / shared.target_std[block.targets]
    transients = np.exp(-np.outer(elapsed, decay))
    columns = np.dstack([responses, np.ones_like(levels), levels, transients])
    correlation = np.minimum(_RESIDUAL_CORRELATION ** (intervals / course.step), 0.9)[:, None, None]
    columns = (columns - correlation * np.roll(columns, 1, axis=0)) / np.sqrt(1 - correlation**2)

    # Whiten for a random initial level in each series, which decays as `transients`.
    columns, transients = columns[..., :-1], columns[..., -1:]
    first_points = np.unique(starts)
    norms = np.add.reduceat(transients**2, first_points)
    projections = np.add.reduceat(transients * columns, first_points) / norms
    columns -= transients * (projections * (1 - 1 / np.sqrt(1 + _START_VARIANCE * norms)))[course.series]
    return np.ascontiguousarray(columns.transpose(1, 0, 2)), prior_std


def _fit_block(shared: _SharedData, block: _Block) -> Columns:
    """Return the posterior mean of each slot's weights, and the standard deviation of their sum."""
    course, (columns, prior_std) = shared.course, _build_regression(shared, block)
    # Regulators with similar profiles would each explain the whole response, so they are scaled down.
    scale_factors = (_MAX_PRIOR_STD / np.maximum(prior_std, _MAX_PRIOR_STD))[:, None, None]
    columns[..., :-2] *= scale_factors
    predictors, levels = columns[..., :-1], columns[..., -1:]
    target_count, slot_count = block.scores.shape
    size = slot_count * _SHAPE_COUNT
    shared_part = np.full((_SHAPE_COUNT, _SHAPE_COUNT), 1 / _SHAPE_COUNT)
    edge_covariance = _EFFECT_STD**2 * shared_part + _SHAPE_STD**2 * (np.eye(_SHAPE_COUNT) - shared_part)
    prior_covariance, prior_mean = (
        np.zeros((target_count, size + 1, size + 1)),
        np.zeros((target_count, size + 1, 1)),
    )
    prior_covariance[:, :-1, :-1] = np.kron(block.scores[..., None] * np.eye(slot_count), edge_covariance)
    prior_covariance[:, -1, -1] = _START_VARIANCE
    prior_mean[:, :-1, 0] = np.repeat(block.prior_means, _SHAPE_COUNT, axis=1) / _SHAPE_COUNT

    first_points, lengths = np.unique(course.series, return_index=True, return_counts=True)[1:]
    residuals = levels
    for _ in range(3):
        # A series in which a stimulus acts on the target itself has large residuals, and gets less weight.
        variances = np.add.reduceat(residuals**2, first_points, axis=1) / lengths[:, None]
        variances = (2 * variances + np.median(variances, axis=1, keepdims=True)) / 3 + 1e-3
        weighted = (predictors / variances[:, course.series]).mT
        covariance = np.linalg.solve(
            np.eye(size + 1) + prior_covariance @ (weighted @ predictors), prior_covariance
        )
        mean = prior_mean + covariance @ (weighted @ (levels - predictors @ prior_mean))
        residuals = levels - predictors @ mean
    by_slot = covariance[:, :-1, :-1].reshape(
        target_count, slot_count, _SHAPE_COUNT, slot_count, _SHAPE_COUNT
    )
    variance = np.einsum("tsisj->ts", by_slot) / np.maximum(block.scores, 1e-12)
    return {
        "weights": scale_factors * mean[:, :-1].reshape(target_count, slot_count, -1),
        "effect_std": scale_factors[..., 0] * np.sqrt(np.maximum(variance, 0)),
    }

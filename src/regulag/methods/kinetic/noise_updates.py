"""Kernels that update a target's noise parameters, conditional on its regulators.

In every kernel, `noise` holds the error covariances, `target` is a row of `state`, and `work` is scratch.
"""

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.methods.kinetic.matrix_products import (
    load_vector,
    multiply_four_vectors,
    multiply_vector,
    store_vector,
)
from regulag.methods.kinetic.sampler_state import ChainState, NoiseCovariance, Workspace
from regulag.methods.kinetic.variable_selection import (
    LANE_COUNT,
    SLOT_COUNT,
    compute_log_evidence,
    draw_coefficients,
    f4,
    index,
    sampler_subroutine,
    update_products,
)


@sampler_subroutine
def _whiten_vector(transposed: Floats, bounds: Ints, values: Floats, out: Floats) -> None:
    """Multiply `values` by a block-diagonal matrix, whose `transposed` blocks are delimited by `bounds`."""
    stride = transposed.shape[1]
    for segment in range(len(bounds) - 1):
        first, length = bounds[segment], bounds[segment + 1] - bounds[segment]
        for start in range(0, length, LANE_COUNT):  # the next segment overwrites the excess lanes
            product = multiply_vector(values, first, transposed, first * stride + start, stride, length)
            store_vector(out, first + start, product)


@sampler_subroutine
def whiten_columns(whitening: Floats, bounds: Ints, columns: Floats, out: Floats) -> None:
    """Set the panels `out` to the block-diagonal `whitening`, delimited by `bounds`, times `columns`."""
    (point_count, width), stride = columns.shape, whitening.shape[1]
    for segment in range(len(bounds) - 1):
        first, last = bounds[segment], bounds[segment + 1] - 1
        for start in range(0, width, LANE_COUNT):
            panel, length, offset = first * width + start, last + 1 - first, start * point_count
            for i in range(first, last + 1, 4):  # an incomplete group repeats its last row
                j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                rows = i * stride, j * stride, k * stride, m * stride
                a, b, c, d = multiply_four_vectors(whitening, rows, columns, panel, width, length, False)
                store_vector(out, offset + i * LANE_COUNT, a)
                store_vector(out, offset + j * LANE_COUNT, b)
                store_vector(out, offset + k * LANE_COUNT, c)
                store_vector(out, offset + m * LANE_COUNT, d)


@sampler_subroutine
def whiten_response(noise: NoiseCovariance, state: ChainState, target: int, work: Workspace) -> None:
    """Set `work.response` and `work.weights`, which reduce generalised to weighted least squares.

    `noise` is evaluated at the row `target` of `state`.
    """
    decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
    transposed = work.transposed_whitening[decay, fraction]
    _whiten_vector(transposed, noise.bounds, state.values[target], work.response)
    precision = f4(1 / state.variance[target])
    for segment in range(len(noise.bounds) - 1):
        weights = noise.weights[decay, fraction, state.input_level[target, segment]]
        for t in range(index(noise.bounds[segment]), index(noise.bounds[segment + 1])):
            work.weights[t] = weights[t] * precision


@sampler_subroutine
def _load_whitened_subset(noise: NoiseCovariance, work: Workspace, decay: int, fraction: int) -> None:
    """Set the subset's design matrix for `decay` and `fraction`. It is cached, as chains revisit them."""
    whitened, out = work.whitened_columns[decay, fraction], work.subset_regression.columns
    if not work.is_whitened[decay, fraction]:
        work.is_whitened[decay, fraction] = True
        columns = work.subset_columns
        for i in range(index(len(work.subset))):
            source = work.transposed_columns[decay, work.subset[i]]
            for t in range(index(len(source))):
                columns[t, i] = source[t]
        whiten_columns(noise.whitening[decay, fraction], noise.bounds, columns, whitened)
    for offset in range(0, out.size, LANE_COUNT):
        store_vector(out, offset, load_vector(whitened, offset))


@sampler_subroutine
def _compute_log_prior(noise: NoiseCovariance, state: ChainState, target: int) -> float:
    """Return the log prior of the target's `noise_index` plus the log likelihood of its replicate scatter."""
    decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
    squares, degrees_of_freedom = state.replicate_scatter[target, 0], state.replicate_scatter[target, 1]
    variance = noise.replicate_variance[decay, fraction]
    deviance = degrees_of_freedom * np.log(variance) + squares / (variance * state.variance[target])
    return noise.log_prior[decay, fraction] - 0.5 * deviance


@sampler_subroutine
def compute_log_posterior(noise: NoiseCovariance, state: ChainState, target: int, work: Workspace) -> float:
    """Whiten the subset in `work` by `noise`, and return the collapsed log posterior of the decay rate.

    The rate is that of the row `target` of `state`.
    """
    decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
    regression = work.subset_regression
    _load_whitened_subset(noise, work, decay, fraction)
    whiten_response(noise, state, target, work)
    update_products(regression, work.weights, work.response)
    total = _compute_log_prior(noise, state, target)
    total += compute_log_evidence(regression, work.weights, work.response)
    for segment in range(len(noise.bounds) - 1):
        total += noise.log_normalizer[decay, fraction, state.input_level[target, segment], segment]
    return total


@sampler_subroutine
def update_decay_collapsed(
    noise: NoiseCovariance, state: ChainState, target: int, work: Workspace, uniforms: Floats
) -> None:
    """Update the decay rate by Metropolis from two `uniforms`, with the coefficients integrated out.

    On data with little noise, an update conditional on the coefficients mixes too slowly. The row
    `target` of `state` is updated in place, with the scratch space `work`.
    """
    current, move = state.noise_index[target, 0], int(4 * uniforms[0]) - 2
    proposed = current + move + (move >= 0)
    is_valid, difference = 0 <= proposed < len(noise.log_prior), 0.0
    # One call site, to limit inlining: evaluate `proposed`, then `current`, then `proposed` if accepted.
    for stage in range(0 if is_valid else 1, 3):
        state.noise_index[target, 0] = current if stage == 1 else proposed
        difference = compute_log_posterior(noise, state, target, work) - difference
        if stage == 1 and not (is_valid and np.log(uniforms[1] + 1e-300) < -difference):
            break


@sampler_subroutine
def _compute_conditional_log_posterior(
    noise: NoiseCovariance, state: ChainState, target: int, work: Workspace, included: Ints, buffer: int
) -> float:
    """Return the log posterior of `noise_index` given the coefficients, with the input levels summed out.

    The coefficients belong to the columns `included`. Intermediate results go to row `buffer` of `work`.
    """
    decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
    residual, whitened = work.residual, work.whitened_residual[buffer]
    values, variance = state.values[target], state.variance[target]
    for t in range(index(len(residual))):
        residual[t] = values[t]
    for i in range(len(included)):
        coefficient, column = work.coefficients[i], work.transposed_columns[decay, work.subset[included[i]]]
        for t in range(index(len(residual))):
            residual[t] -= coefficient * column[t]
    _whiten_vector(work.transposed_whitening[decay, fraction], noise.bounds, residual, whitened)
    for t in range(index(len(residual))):
        residual[t] = whitened[t] * whitened[t]
    total, weights = _compute_log_prior(noise, state, target), work.transposed_weights[decay, fraction]
    for segment in range(len(noise.bounds) - 1):
        squares, posterior = work.squares[buffer, segment], work.cumulative_weights[buffer, segment]
        first, length = noise.bounds[segment], noise.bounds[segment + 1] - noise.bounds[segment]
        for start in range(0, len(squares), LANE_COUNT):
            panel = first * len(squares) + start
            store_vector(
                squares, start, multiply_vector(residual, first, weights, panel, len(squares), length)
            )
        maximum, cumulative = -1e300, 0.0
        for level in range(len(posterior)):
            log_normalizer = noise.log_normalizer[decay, fraction, level, segment]
            posterior[level] = log_normalizer - 0.5 * squares[level] / variance
            maximum = max(maximum, posterior[level])
        for level in range(len(posterior)):
            cumulative += np.exp(f4(posterior[level] - maximum))
            posterior[level] = cumulative
        total += maximum + np.log(f4(cumulative))
    return total


@sampler_subroutine
def _impute_missing_values(
    noise: NoiseCovariance, state: ChainState, target: int, whitened: Floats, normals: Floats
) -> None:
    """Draw each missing value from its full conditional, and update the `whitened` residual to match."""
    decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
    whitening, draw_count = noise.whitening[decay, fraction], 0
    for segment in range(len(noise.bounds) - 1):
        first, stop = noise.bounds[segment], noise.bounds[segment + 1]
        weights = noise.weights[decay, fraction, state.input_level[target, segment]]
        for point in range(first, stop):
            if state.missing[target, point]:
                precision, weighted_mean = 0.0, 0.0
                for t in range(first, stop):
                    precision += weights[t] * whitening[t, point - first] * whitening[t, point - first]
                    weighted_mean -= weights[t] * whitening[t, point - first] * whitened[t]
                shift = weighted_mean / precision + normals[draw_count] * np.sqrt(
                    state.variance[target] / precision
                )
                state.values[target, point] += shift
                for t in range(first, stop):
                    whitened[t] += shift * whitening[t, point - first]
                draw_count += 1


@sampler_subroutine
def update_noise_parameters(
    noise: NoiseCovariance, state: ChainState, target: int, work: Workspace, uniforms: Floats, normals: Floats
) -> None:
    """Draw the coefficients, `noise_index` (by Metropolis), the input levels, variance and missing values.

    The row `target` of `state` is updated in place, with the scratch space `work`.
    `uniforms` holds two variates and one per segment. `normals` holds one per coefficient, one for
    the variance and one per missing value.
    """
    regression, noise_index, buffer = work.subset_regression, state.noise_index[target], 0
    included = regression.included[: draw_coefficients(regression, normals, work.coefficients)]
    decay, fraction, move = noise_index[0], noise_index[1], int(8 * uniforms[0])
    current = _compute_conditional_log_posterior(noise, state, target, work, included, buffer)
    move += move >= 4  # one of the 8 neighbours on the grid
    noise_index[0], noise_index[1] = decay + move // 3 - 1, fraction + move % 3 - 1
    if 0 <= noise_index[0] < noise.log_prior.shape[0] and 0 <= noise_index[1] < noise.log_prior.shape[1]:
        proposed = _compute_conditional_log_posterior(noise, state, target, work, included, buffer + 1)
        if np.log(uniforms[1] + 1e-300) < proposed - current:
            decay, fraction, buffer = noise_index[0], noise_index[1], buffer + 1
            _load_whitened_subset(noise, work, decay, fraction)
    noise_index[0], noise_index[1] = decay, fraction
    squares = 0.1 + state.replicate_scatter[target, 0] / noise.replicate_variance[decay, fraction]
    for segment in range(len(noise.bounds) - 1):
        cumulative, level = work.cumulative_weights[buffer, segment], 0
        while cumulative[level] < uniforms[2 + segment] * cumulative[-1]:
            level += 1
        state.input_level[target, segment] = level
        squares += work.squares[buffer, segment, level]
    # The variance is `squares` over a chi-squared variate, in the Wilson-Hilferty approximation.
    degrees = len(work.weights) + 1 + state.replicate_scatter[target, 1]
    cube_root = max(1 - 2 / (9 * degrees) + normals[SLOT_COUNT + 1] * np.sqrt(2 / (9 * degrees)), 0.1)
    state.variance[target] = squares / (degrees * cube_root * cube_root * cube_root)
    _impute_missing_values(noise, state, target, work.whitened_residual[buffer], normals[SLOT_COUNT + 2 :])
    whitened, scale = work.whitened_residual[buffer], f4(1 / np.sqrt(state.variance[target]))
    for t in range(index(len(work.weights))):
        state.residual[target, t] = whitened[t] * scale

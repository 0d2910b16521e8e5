"""Kernels for spike-and-slab variable selection in a weighted regression, with coefficients integrated out.

A target has `SLOT_COUNT` slots, each holding the index of an included column or `EMPTY`. The last
column is the intercept, which is always included.
"""

import math
from typing import NamedTuple

import numpy as np

from regulag._utils.simd import WIDTH
from regulag._utils.typing import Floats, Ints
from regulag._utils.whole_program import subroutine
from regulag.methods.kinetic.matrix_products import multiply_four_vectors, multiply_vector, store_vector

SLOT_COUNT = 5
EMPTY = -1
_INTERCEPT, _RESPONSE, _DIAGONAL = SLOT_COUNT, SLOT_COUNT + 1, SLOT_COUNT + 2  # rows of `products`
_INTERCEPT_PRECISION = 0.25  # of the intercept's normal prior
LANE_COUNT = WIDTH  # columns in a panel; rows are padded to a multiple

f4, index = np.float32, np.uint64
sampler_subroutine = subroutine(fastmath=True, _nrt=False)  # reference counts would make threads contend


class Regression(NamedTuple):
    """The design matrix, priors and sufficient statistics of one target's regression."""

    columns: Floats  # the whitened design matrix of candidates and intercept: panel, point, lane
    predictor: Ints  # the predictor of each column; a predictor fills at most one slot
    slots: Ints
    effect_precision: float  # of the normal prior on each coefficient
    likelihood_exponent: float  # the power to which Bayes factors are raised
    products: Floats  # weighted inner products of each column with the slots, intercept, response and itself
    cholesky: Floats  # rows of the Cholesky factor of the posterior precision, extended to every column
    weighted_vectors: Floats  # the weights times the left-hand vector of each row of `products`
    active_rows: Ints  # the rows of `products` that are in use
    included: Ints  # the column of each row of `cholesky`
    projected_response: Floats  # the response's coordinate along each row of `cholesky`
    prior_odds: Floats  # of each column's inclusion
    precision: Floats  # of each column's coefficient, conditional on the other slots
    precision_weighted_mean: Floats  # of that coefficient; `compute_slot_posterior` divides it by `precision`
    inclusion_probability: Floats  # of each column, for the current slot
    inclusion_sums: Floats  # Rao-Blackwellised sums of `inclusion_probability`
    effect_sums: Floats  # sums of `inclusion_probability` times the coefficient's mean


def allocate_aligned(*shape: int) -> Floats:
    """Return zeros of `shape` that start on a cache line, since unaligned vector loads are half as fast."""
    buffer = np.zeros(math.prod(shape) + LANE_COUNT, f4)
    return buffer[-buffer.ctypes.data // buffer.itemsize % LANE_COUNT :][: math.prod(shape)].reshape(shape)


def count_panels(width: int) -> int:
    """Return the number of panels that hold `width` columns."""
    return -(-width // LANE_COUNT)


def allocate_regression(point_count: int, predictor: Ints, effect_sd: float, exponent: float) -> Regression:
    """Allocate a regression with empty slots.

    Args:
        point_count: The number of rows of the design matrix.
        predictor: The predictor of each column.
        effect_sd: The prior standard deviation of a coefficient.
        exponent: The power to which Bayes factors are raised.
    """
    width = len(predictor)
    return Regression(
        allocate_aligned(count_panels(width), point_count, LANE_COUNT),
        predictor,
        np.full(SLOT_COUNT, EMPTY),
        effect_sd**-2,
        float(exponent),
        allocate_aligned(_DIAGONAL + 1, count_panels(width) * LANE_COUNT),
        allocate_aligned(SLOT_COUNT + 1, width),
        np.zeros((_DIAGONAL + 1, point_count), f4),
        np.zeros(_DIAGONAL + 1, np.int64),
        np.zeros(SLOT_COUNT + 1, np.int64),
        np.zeros(SLOT_COUNT + 1, f4),
        *allocate_aligned(6, width),
    )


@subroutine(fastmath=True, _nrt=False, forceinline=True)
def _approximate_exp(x: np.float32) -> np.float32:
    """Return exp(x) to 4 digits for x <= 0. Unlike the library function, it vectorises."""
    power = max(f4(x), f4(-60)) * f4(1.442695)
    exponent = np.floor(power)
    fraction = power - exponent
    mantissa = f4(1) + fraction * (f4(0.6951786) + fraction * (f4(0.2261243) + fraction * f4(0.0786971)))
    return mantissa * np.int32((np.int32(exponent) + np.int32(127)) << np.int32(23)).view(np.float32)


@subroutine(fastmath=True, _nrt=False, forceinline=True)
def _approximate_log(x: np.float32) -> np.float32:
    """Return log(x) to within 1e-4. Unlike the library function, it vectorises."""
    bits = f4(x).view(np.int32)
    m = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)  # the mantissa
    polynomial = f4(2.8212026) + m * (f4(-1.4699568) + m * (f4(0.44717955) - m * f4(0.056570851)))
    return f4(np.int32((bits >> 23) - 127)) * f4(0.6931472) + m * polynomial - f4(1.7417939)


@sampler_subroutine
def _weight_column(columns: Floats, column: int, weights: Floats, out: Floats) -> None:
    """Set `out` to `weights` times the `column` of the design matrix `columns`."""
    panel, lane = index(column // LANE_COUNT), index(column % LANE_COUNT)
    for t in range(index(len(weights))):
        out[t] = weights[t] * columns[panel, t, lane]


@sampler_subroutine
def update_products(regression: Regression, weights: Floats, response: Floats) -> None:
    """Recompute the sufficient statistics of `regression` for new point `weights` or a new `response`."""
    columns, slots, products = regression.columns, regression.slots, regression.products
    vectors, rows, length = regression.weighted_vectors, regression.active_rows, len(weights)
    for t in range(index(length)):
        vectors[_DIAGONAL, t], vectors[_RESPONSE, t] = weights[t], weights[t] * response[t]
    rows[0], rows[1], last = _DIAGONAL, _RESPONSE, 1
    for row in range(SLOT_COUNT + 1):
        column = len(regression.predictor) - 1 if row == _INTERCEPT else slots[row]
        if column != EMPTY:
            last += 1
            rows[last] = row
            _weight_column(columns, column, weights, vectors[row])
    width = products.shape[1]
    for start in range(0, width, LANE_COUNT):
        for first in range(0, last + 1, 4):  # an incomplete group repeats its last row
            i, j = rows[first], rows[min(first + 1, last)]
            k, m = rows[min(first + 2, last)], rows[min(first + 3, last)]
            offsets, panel = (i * length, j * length, k * length, m * length), start * length
            if first == 0:  # a constant `square_first` keeps the branch out of the inner loop
                a, b, c, d = multiply_four_vectors(vectors, offsets, columns, panel, LANE_COUNT, length, True)
            else:
                a, b, c, d = multiply_four_vectors(
                    vectors, offsets, columns, panel, LANE_COUNT, length, False
                )
            store_vector(products, i * width + start, a)
            store_vector(products, j * width + start, b)
            store_vector(products, k * width + start, c)
            store_vector(products, m * width + start, d)


@sampler_subroutine
def _update_slot_products(regression: Regression, weights: Floats, slot: int) -> None:
    """Recompute the row of `regression.products` for the column that `slot` now holds."""
    columns, vector, products = (
        regression.columns,
        regression.weighted_vectors[slot],
        regression.products[slot],
    )
    _weight_column(columns, regression.slots[slot], weights, vector)
    for start in range(0, len(products), LANE_COUNT):
        product = multiply_vector(vector, 0, columns, start * len(vector), LANE_COUNT, len(vector))
        store_vector(products, start, product)


@sampler_subroutine
def _condition_on_slots(regression: Regression, excluded_slot: int) -> int:
    """Condition every column on the intercept and all slots but `excluded_slot`, by Cholesky elimination.

    Returns the number of columns eliminated.
    """
    products, cholesky = regression.products, regression.cholesky
    precision, weighted_mean = regression.precision, regression.precision_weighted_mean
    width, intercept, rank = index(len(precision)), len(precision) - 1, 0
    effect_precision = f4(regression.effect_precision)
    for j in range(width):
        precision[j] = products[_DIAGONAL, j] + effect_precision
        weighted_mean[j] = products[_RESPONSE, j]
    precision[intercept] = products[_DIAGONAL, intercept] + f4(_INTERCEPT_PRECISION)
    for row in range(SLOT_COUNT, -1, -1):
        column = intercept if row == _INTERCEPT else regression.slots[row]
        if row == excluded_slot or column == EMPTY:
            continue
        pivot = np.sqrt(max(precision[column], f4(_INTERCEPT_PRECISION)))
        inverse, projection, new_row = f4(1) / pivot, weighted_mean[column] / pivot, cholesky[rank]
        for j in range(width):
            new_row[j] = products[row, j] * inverse
        for previous in range(rank):
            previous_row = cholesky[previous]
            multiplier = previous_row[column] * inverse
            for j in range(width):
                new_row[j] -= multiplier * previous_row[j]
        for j in range(width):
            precision[j] -= new_row[j] * new_row[j]
            weighted_mean[j] -= new_row[j] * projection
        new_row[column] = pivot
        regression.included[rank], regression.projected_response[rank] = column, projection
        rank += 1
    return rank


@sampler_subroutine
def compute_slot_posterior(regression: Regression, slot: int) -> None:
    """Set `regression.inclusion_probability` to the full conditional distribution of `slot`."""
    free_slot_count = SLOT_COUNT + 1 - _condition_on_slots(regression, slot)
    precision, mean, odds = regression.precision, regression.precision_weighted_mean, regression.prior_odds
    probability, prior_precision = regression.inclusion_probability, f4(regression.effect_precision)
    width, log_prior_precision = index(len(probability)), _approximate_log(prior_precision)
    half_exponent = f4(0.5 * regression.likelihood_exponent)
    # `probability` first holds the tempered log Bayes factors.
    for j in range(width):
        precision[j] = max(precision[j], prior_precision)
        mean[j] /= precision[j]
        deviance = mean[j] * mean[j] * precision[j] + log_prior_precision - _approximate_log(precision[j])
        probability[j] = half_exponent * deviance if odds[j] > 0 else f4(-1e30)
    for other in range(SLOT_COUNT):
        if other != slot and regression.slots[other] != EMPTY:
            predictor, included = regression.predictor, regression.predictor[regression.slots[other]]
            for j in range(width):
                probability[j] = f4(-1e30) if predictor[j] == included else probability[j]
    # Positive floats have the order of their bit patterns, and an integer maximum vectorises.
    maximum_bits = np.int32(0)
    for j in range(width):
        maximum_bits = max(maximum_bits, f4(probability[j]).view(np.int32))
    maximum = np.int32(maximum_bits).view(np.float32)
    # `free_slot_count` corrects for the number of assignments of one set of predictors to slots.
    total = f4(free_slot_count) * _approximate_exp(-maximum)
    for j in range(width):
        log_factor = probability[j]
        probability[j] = odds[j] * _approximate_exp(log_factor - maximum) if log_factor > f4(-1e29) else f4(0)
        total += probability[j]
    inverse = f4(1) / total
    for j in range(width):
        probability[j] *= inverse


@sampler_subroutine
def sweep_slots(regression: Regression, weights: Floats, uniforms: Floats) -> None:
    """Run one Gibbs sweep over the slots, and add each full conditional to the Rao-Blackwellised sums.

    Args:
        regression: The regression, with current `products`.
        weights: The precision of each point.
        uniforms: One uniform variate per slot. If empty, the slots keep their values.
    """
    slots, probability = regression.slots, regression.inclusion_probability
    inclusion_sums, effect_sums = regression.inclusion_sums, regression.effect_sums
    mean, width, previous_is_empty = regression.precision_weighted_mean, len(probability), False
    for slot in range(SLOT_COUNT):
        if not (previous_is_empty and slots[slot] == EMPTY):  # empty slots have the same conditional
            compute_slot_posterior(regression, slot)
        for j in range(index(width)):
            inclusion_sums[j] += probability[j]
            effect_sums[j] += probability[j] * mean[j]
        if len(uniforms):
            remainder, drawn = f4(uniforms[slot]), EMPTY
            for column in range(width):
                remainder -= probability[column]
                if remainder < 0:
                    drawn = column
                    break
            has_changed, slots[slot] = drawn != slots[slot], drawn
            if has_changed and drawn != EMPTY:
                _update_slot_products(regression, weights, slot)
        previous_is_empty = slots[slot] == EMPTY


@sampler_subroutine
def draw_coefficients(regression: Regression, normals: Floats, out: Floats) -> int:
    """Draw the coefficients of `regression.included` into `out` from `normals`; return their count."""
    rank, included = _condition_on_slots(regression, EMPTY), regression.included
    for i in range(rank - 1, -1, -1):
        value = regression.projected_response[i] + normals[i]
        for later in range(i + 1, rank):
            value -= regression.cholesky[i, included[later]] * out[later]
        out[i] = value / regression.cholesky[i, included[i]]
    return rank


@sampler_subroutine
def compute_log_evidence(regression: Regression, weights: Floats, response: Floats) -> float:
    """Return the log marginal likelihood of `response` in `regression`, up to a function of `weights`."""
    rank, total = _condition_on_slots(regression, EMPTY), 0.0
    for t in range(len(weights)):
        total -= 0.5 * np.float64(weights[t]) * response[t] * response[t]
    for i in range(rank):
        pivot = regression.cholesky[i, regression.included[i]]
        total += 0.5 * np.float64(regression.projected_response[i]) ** 2 - np.log(pivot)
    return total

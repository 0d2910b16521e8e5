"""The arrays that the sampler's kernels read and update. A trailing comment lists an array's axes."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from regulag._utils.typing import Bools, Floats, Ints
from regulag.methods.kinetic.variable_selection import (
    LANE_COUNT,
    SLOT_COUNT,
    Regression,
    allocate_aligned,
    count_panels,
    f4,
)


class NoiseCovariance(NamedTuple):
    """The diagonalised error covariance for each decay rate, measurement fraction and input variance."""

    bounds: Ints  # the first point of each segment, then the number of points
    whitening: Floats  # decay, fraction, point, point within its segment
    weights: Floats  # decay, fraction, input level, point: the precision of a whitened point
    log_normalizer: Floats  # decay, fraction, input level, segment: includes the input level's log prior
    log_prior: Floats  # decay, fraction
    replicate_variance: Floats  # decay, fraction: the measurement variance of one replicate


class ChainState(NamedTuple):
    """The data and the current draw of each target's Markov chain, with one row per target."""

    values: Floats  # the sampler imputes those that are `missing`
    missing: Bools
    replicate_scatter: Floats  # the sum of squares among replicates, and its degrees of freedom
    slots: Ints
    noise_index: Ints  # of the decay rate and the measurement fraction
    input_level: Ints  # the index of the latent input's variance in each segment
    variance: Floats
    residual: Floats  # whitened and standardised


class EdgePrior(NamedTuple):
    """The prior on the candidates of a block of targets. A candidate is a basis function of a predictor."""

    odds: Floats  # target, predictor
    basis_counts: Floats  # basis function, predictor: the expected edge count plus a pseudocount
    basis_totals: Floats  # predictor: the sum of `basis_counts`
    recent_candidates: Ints  # target, any length: the target's candidates in previous rounds
    recent_probability: Floats  # their contribution to `basis_counts`


class PosteriorSums(NamedTuple):
    """Posterior estimates from one round, with one row per target."""

    candidate_subset: Ints
    inclusion_probability: Floats  # of each candidate in `candidate_subset`
    moments: Floats  # target, (probability, probability * effect, probability * delay), predictor
    decay_posterior: Floats  # target, decay


class Workspace(NamedTuple):
    """The candidate columns, and scratch arrays for sampling one target on a subset of them."""

    candidate_columns: Floats  # decay, point, candidate
    transposed_columns: Floats  # decay, candidate, point
    transposed_whitening: Floats  # decay, fraction, point, whitened point within its segment
    transposed_weights: Floats  # decay, fraction, point, input level
    subset_regression: Regression
    subset: Ints  # indices of candidates
    subset_columns: Floats  # point, index in `subset`
    whitened_columns: Floats  # decay, fraction, panel, point, lane
    is_whitened: Bools  # decay, fraction: whether `whitened_columns` is current
    sampling_probability: Floats  # with which each member of `subset` was drawn
    importance: Floats  # candidate
    coefficients: Floats
    weights: Floats  # point
    residual: Floats  # point
    response: Floats  # point, and padding for a vector store
    whitened_residual: Floats  # (current, proposed), point and padding
    squares: Floats  # (current, proposed), segment, input level: weighted residual sums of squares
    cumulative_weights: Floats  # (current, proposed), segment, input level: the unnormalised posterior CDF


def allocate_workspace(
    noise: NoiseCovariance, columns: Floats, transposed_columns: Floats, subset_regression: Regression
) -> Workspace:
    """Allocate the workspace for sampling on subsets of the candidates.

    Args:
        noise: The error covariances.
        columns: The candidate columns, as decay rates by points by candidates.
        transposed_columns: A C-contiguous copy of `columns.mT`, from which a subset is gathered faster.
        subset_regression: The regression on a subset.
    """
    decay_count, fraction_count, level_count, point_count = noise.weights.shape
    if columns.shape[2] % LANE_COUNT or not (
        columns.flags.c_contiguous and noise.whitening.flags.c_contiguous
    ):
        raise ValueError(
            f"`columns` and `whitening` must be C-contiguous, with whole panels of {LANE_COUNT}."
        )
    grid, segment_count = (decay_count, fraction_count), len(noise.bounds) - 1
    whitening = allocate_aligned(*grid, point_count, count_panels(noise.whitening.shape[3]) * LANE_COUNT)
    for first, stop in pairwise(noise.bounds):
        whitening[..., first:stop, : stop - first] = noise.whitening[..., first:stop, : stop - first].mT
    weights = allocate_aligned(*grid, point_count, count_panels(level_count) * LANE_COUNT)
    weights[..., :level_count] = noise.weights.mT
    subset_size = len(subset_regression.predictor)
    arrays: tuple[Any, ...] = (
        columns,
        transposed_columns,
        whitening,
        weights,
        subset_regression,
        np.zeros(subset_size, np.int64),
        allocate_aligned(point_count, count_panels(subset_size) * LANE_COUNT),
        allocate_aligned(*grid, *subset_regression.columns.shape),
        np.zeros(grid, bool),
        *(np.zeros(size, f4) for size in (subset_size, columns.shape[2], SLOT_COUNT + 1)),
        *np.zeros((2, point_count), f4),
        np.zeros(point_count + LANE_COUNT, f4),
        np.zeros((2, point_count + LANE_COUNT), f4),
        np.zeros((2, segment_count, weights.shape[3]), f4),
        np.zeros((2, segment_count, level_count)),
    )
    return Workspace(*arrays)

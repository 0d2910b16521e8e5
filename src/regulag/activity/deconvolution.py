"""Activity as the common input of a regulon, each of whose targets responds at a rate of its own.

The model is dy/dt = rate * (loading * activity - y). Alternating least squares fits each edge's rate and
loading given the activity, and the activity given those. Rows are time points, then steady-state samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from regulag._utils.typing import Columns, Floats, Ints
from regulag.dynamics.decay_filters import DecayFilters
from regulag.parallel import Runner, split_into_blocks
from regulag.timecourse import Prior

_ITERATION_COUNT = 8
_BLOCK_SIZE = 500_000  # values of the targets in one block
_MIN_RESIDUAL_VARIANCE = 0.1  # keeps a single target from defining the activity
_SMOOTHNESS, _RIDGE = 1.0, 0.05  # prior precisions of the activity's increments and level


@dataclass(frozen=True)
class _Problem:
    filters: DecayFilters
    profiles: Floats  # genes by rows, centred, in standard deviations
    prior: Prior
    edge_weights: Floats


def deconvolve_activity(profiles: Floats, filters: DecayFilters, prior: Prior, runner: Runner) -> Columns:
    """Return `activity` and its `variance` (regulators by rows), and each edge's `coefficient`.

    The coefficients map the expression of the targets in one sample to a static estimate of the activity.

    Args:
        profiles: Genes by rows, centred and standardised.
        filters: The response of a target to its input, for each decay rate.
        prior: The regulons, sorted by regulator.
        runner: Runs blocks of regulators.
    """
    problem = _Problem(filters, profiles, prior, prior.weight * _apportion_targets(profiles, prior))
    count = len(prior.regulators)
    size = max(_BLOCK_SIZE // (profiles.shape[1] * (len(prior.source) // count + filters.max_length)), 1)
    blocks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    results = list(runner.map(_fit_regulons, problem, blocks, "activity"))
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def _apportion_targets(profiles: Floats, prior: Prior) -> Floats:
    """Weight each edge by the fit of its target to the rest of the regulon, relative to the best fit."""
    shape = (len(prior.regulators), len(profiles))
    sums = sparse.csr_array((prior.signed_weight, (prior.source, prior.target)), shape) @ profiles
    fit = np.zeros(len(prior.source))
    for rows in split_into_blocks(len(fit), 1e-8 * profiles.shape[1]):
        own = profiles[prior.target[rows]]
        others = sums[prior.source[rows]] - prior.signed_weight[rows, None] * own
        fit[rows] = np.vecdot(own, others) ** 2 / (np.vecdot(others, others) * profiles.shape[1] + 1e-12)
    best_fit = np.zeros(len(profiles))
    np.maximum.at(best_fit, prior.target, fit)
    return (fit + 0.05) / (best_fit[prior.target] + 0.05)


def _fit_regulons(problem: _Problem, block: slice) -> Columns:
    filters, prior = problem.filters, problem.prior
    edges = slice(*np.searchsorted(prior.source, [block.start, block.stop]))
    source, sign = prior.source[edges] - block.start, prior.sign[edges]
    targets, weights = problem.profiles[prior.target[edges]], problem.edge_weights[edges]
    count, rate_count, row_count = block.stop - block.start, len(filters.rates), targets.shape[1]
    bounds, edge_indices = np.searchsorted(source, np.arange(count + 1)), np.arange(len(source))

    def sum_by(groups: Ints, group_count: int, coefficients: Floats) -> Floats:
        return sparse.csr_array((coefficients, (groups, edge_indices)), (group_count, len(source))) @ targets

    def sum_by_regulator(values: Floats) -> Floats:
        return np.bincount(source, values, count).astype(float)

    activity = sum_by(source, count, np.where(sign < 0, -weights, weights))
    for _ in range(_ITERATION_COUNT):
        activity /= np.maximum(activity.std(axis=1, keepdims=True), 1e-12)
        responses = filters.apply(activity.T).transpose(2, 0, 1)  # regulators by rates by rows
        means, variances = responses.mean(axis=2), responses.var(axis=2) + 1e-12
        covariances = np.concatenate(
            [targets[bounds[r] : bounds[r + 1]] @ responses[r].T / row_count for r in range(count)]
        )
        correlations = covariances / np.sqrt(variances[source])
        # A signed edge has no loading if its target moves against the sign.
        fits = np.where(sign[:, None] == 0, np.abs(correlations), np.maximum(sign[:, None] * correlations, 0))
        rate, fit = fits.argmax(axis=1), fits.max(axis=1)
        loading = np.where(fit > 0, covariances[edge_indices, rate] / variances[source, rate], 0)
        precision = weights / (np.maximum(1 - fit**2, 0) + _MIN_RESIDUAL_VARIANCE)
        groups = source * rate_count + rate
        information = np.zeros((count, rate_count))
        np.add.at(information, (source, rate), precision * loading**2)
        sums = sum_by(groups, count * rate_count, precision * loading).reshape(count, rate_count, -1)
        activity, variance = _solve_activity(filters, information, sums + (information * means)[..., None])

    # The unit is the mean response of all targets, so that an inactive regulon has a small amplitude.
    all_loadings = covariances[edge_indices, np.abs(correlations).argmax(axis=1)] / variances[source, rate]
    signed_mean = sum_by_regulator(weights * np.where(sign == 0, np.abs(loading), sign * all_loadings))
    scale = np.maximum(signed_mean / np.maximum(sum_by_regulator(weights), 1e-12), 0.01)
    # Without signs, the majority of the targets is taken to be activated.
    scale *= np.where(sum_by_regulator(weights * np.where(sign < 0, -loading, loading)) < 0, -1, 1)
    return {
        "activity": scale[:, None] * (activity - activity.mean(axis=1, keepdims=True)),
        "variance": scale[:, None] ** 2 * variance,
        "coefficient": precision * loading * (scale / (information.sum(axis=1) + _RIDGE))[source],
    }


def _solve_activity(filters: DecayFilters, information: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """Return the generalised least-squares activity and its variance, under a random-walk prior.

    `information` (regulators by rates) and `sums` (the same by rows) pool the targets with one rate.
    """
    activity, variance = np.zeros((2, len(sums), sums.shape[2]))
    for rows, matrices in filters.groups:
        increments = np.diff(np.eye(rows.shape[1]), axis=0)
        precision = np.tensordot(information, matrices.mT @ matrices, 1)
        precision += _SMOOTHNESS * increments.T @ increments + _RIDGE * np.eye(rows.shape[1])
        covariance = np.linalg.inv(precision)
        activity[:, rows] = np.tensordot(sums[:, :, rows], matrices, ([1, 3], [0, 1])) @ covariance
        variance[:, rows] = covariance.diagonal(0, 1, 2)[:, None]
    return activity, variance

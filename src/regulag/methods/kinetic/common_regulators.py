"""A test of whether an edge is distinguishable from regulation of both of its genes by a third.

A regulator is measured with noise, so a fast target of it can predict its other targets better than it does
itself. That bias grows with the sample size, and no prior corrects it. An edge is therefore discounted if its
source's own regulators explain both the source and the target nearly as well.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.kinetic.chains import Problem

_MIN_TESTED_PROBABILITY, _MIN_PARENT_PROBABILITY = 0.4, 0.18
_MAX_PARENTS = 3
_BLOCK_SIZE = 100_000  # regressions times points
# Fractions of variance at which half of the discount applies, and the width of the transition.
_MIN_GAIN, _MIN_UNEXPLAINED, _TRANSITION_WIDTH = 0.12, 0.1, 0.25
_MAX_DISCOUNT = 0.5


def compute_discounts(posterior: Columns, problem: Problem) -> Floats:
    """Return a factor for each edge of `posterior`, which is below 1 if a common regulator explains it.

    Args:
        posterior: The result of `score_targets`.
        problem: Supplies the values and the candidate columns.
    """
    factors = np.ones(len(posterior["source"]))
    rows, gain, unexplained = _compare_models(posterior, problem)
    is_redundant = expit((1 - gain / _MIN_GAIN) / _TRANSITION_WIDTH)
    is_explained = np.zeros(len(rows))
    for _ in range(2):  # the threshold rises with the fraction of explained edges, up to twofold
        threshold = _MIN_UNEXPLAINED * (1 + is_explained.sum() / max(len(rows), 1))
        is_explained = is_redundant * expit((1 - unexplained / threshold) / _TRANSITION_WIDTH)
    # The discount vanishes at the threshold of the test, so that it keeps the order of explained edges.
    excess = 1 - _MIN_TESTED_PROBABILITY / posterior["inclusion_probability"][rows]
    factors[rows] -= _MAX_DISCOUNT * is_explained * excess / (1 - _MIN_TESTED_PROBABILITY)
    return factors


def _compare_models(posterior: Columns, problem: Problem) -> tuple[Ints, Floats, Floats]:
    """Return the tested rows, the target variance that only the source explains, and the source's residual.

    Both are fractions of a gene's variance, after regression on the source's regulators.
    """
    parents = _list_parents(posterior, len(problem.values))
    rows = np.flatnonzero(posterior["inclusion_probability"] >= _MIN_TESTED_PROBABILITY)
    sources, targets = posterior["source"][rows], posterior["target"][rows]
    upstream = np.where(parents[sources] == targets[:, None], -1, parents[sources])
    others = np.where(parents[targets] == sources[:, None], -1, parents[targets])
    with_source = _compute_residual_fractions(problem, targets, np.column_stack([sources, others]))
    distinct = np.where((others[:, :, None] == upstream[:, None]).any(axis=2), -1, others)
    without_source = _compute_residual_fractions(problem, targets, np.hstack([upstream, distinct]))
    return rows, without_source - with_source, _compute_residual_fractions(problem, sources, upstream)


def _list_parents(posterior: Columns, gene_count: int) -> Ints:
    """Return each gene's most probable regulators, best first, padded with -1."""
    # The arithmetic mean, since co-expression covariates displace the regulators in one variant.
    probabilities = posterior["mean_probability"]
    rows = np.flatnonzero(probabilities >= _MIN_PARENT_PROBABILITY)
    rows = rows[np.lexsort((-probabilities[rows], posterior["target"][rows]))]
    targets = posterior["target"][rows]
    ranks = np.arange(len(rows)) - np.searchsorted(targets, targets)
    parents, is_kept = np.full((gene_count, _MAX_PARENTS), -1), ranks < _MAX_PARENTS
    parents[targets[is_kept], ranks[is_kept]] = posterior["source"][rows[is_kept]]
    return parents


def _compute_residual_fractions(problem: Problem, genes: Ints, regulators: Ints) -> Floats:
    """Regress each of `genes` on its row of `regulators` (-1 for none), and return 1 - R squared.

    Forward selection takes the best basis function of each regulator in turn, at the best decay rate.
    """
    first_columns = len(problem.predictors.genes) * np.arange(len(problem.delays))
    indices = np.searchsorted(problem.predictors.regulators, regulators)[..., None] + first_columns
    fractions, size = np.ones(len(genes)), max(_BLOCK_SIZE // problem.values.shape[1], 1)
    for block in (slice(start, start + size) for start in range(0, len(genes), size)):
        values = problem.values[genes[block]]
        for candidates in problem.transposed_columns:
            residuals = values - values.mean(axis=1, keepdims=True)
            total = (residuals**2).sum(axis=1) + 1e-12
            basis = np.zeros((len(values), 1 + regulators.shape[1], values.shape[1]), np.float32)
            basis[:, 0] = values.shape[1] ** -0.5  # the intercept
            for slot in range(regulators.shape[1]):
                rows = np.flatnonzero(regulators[block, slot] >= 0)
                columns, previous = candidates[indices[block][rows, slot]], basis[rows, : slot + 1]
                columns -= columns @ previous.mT @ previous
                columns /= np.sqrt(np.vecdot(columns, columns))[..., None] + 1e-4
                projections = np.vecdot(columns, residuals[rows, None])
                best = np.arange(len(rows)), np.abs(projections).argmax(axis=1)
                basis[rows, slot + 1] = columns[best]
                residuals[rows] -= projections[best][:, None] * columns[best]
            fractions[block] = np.minimum(fractions[block], (residuals**2).sum(axis=1) / total)
    return fractions

"""A competitive test of whether the targets of a regulator behave more alike than other genes do.

The statistic is the squared length of the signed sum of the targets' vectors, scaled to a null mean of
about 1 for any regulon size. The null distribution permutes whole genes, which preserves
co-expression, among genes with a similar number of regulators, which preserves hub targets.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.multiple_testing import adjust_pvalues
from regulag.timecourse import Prior

MIN_REGULON_SIZE = 3
_MIN_STRATUM_SIZE, _STRATUM_DEGREE_RATIO = 40, 1.4
_NULL_SCORE_COUNT, _MIN_PERMUTATIONS, _MAX_PERMUTATIONS = 100_000, 150, 600
_MAX_LINEAR_DIMENSIONS, _MAX_QUADRATIC_DIMENSIONS = 100, 8
_SIGN_FREE_PENALTY = 0.5  # in units of the score: the two statistics are two chances to reject
_SELF_NORMALIZATION = 0.25  # 0 lets one extreme target decide, and 1 ignores the amplitudes
_SIZE_CLASS_BOUNDS = (8, 25, 80)  # small regulons have heavier null tails
_TAIL_SIZE, _TAIL_INFLATION = 100, 1.6
_COMPETITION_FDR = 0.2
_MAX_LEADERS = 200


@dataclass(frozen=True)
class _Statistic:
    """The normalised sum of `features` (genes by dimensions) over each row of `weights`."""

    weights: sparse.csr_array
    features: Floats
    expected_sums: Floats  # of the uncentred features
    expected_squared_lengths: Floats
    degrees_of_freedom: float
    penalty: Floats

    def compute_scores(self, sums: Floats, squared_lengths: Floats) -> Floats:
        """Return -log10 of the chi-squared approximation to the p-value, less the penalty."""
        half = self.degrees_of_freedom / 2
        scale = squared_lengths**_SELF_NORMALIZATION * self.expected_squared_lengths ** (
            1 - _SELF_NORMALIZATION
        )
        # Flat targets also differ from the average gene, so any fraction of the expected sum is null.
        expected = self.expected_sums
        fraction = np.clip(-np.vecdot(sums, expected) / (np.vecdot(expected, expected) + 1e-20), 0, 1)
        excess = sums + fraction[:, None] * expected
        ratio = half * np.vecdot(excess, excess).astype(float) / np.maximum(scale, 1e-20)
        tail = special.gammaincc(half, ratio)
        asymptote = special.xlogy(half - 1, np.maximum(ratio, 1)) - ratio - special.gammaln(half)
        return -np.where(tail > 1e-300, np.log(tail + 1e-310), asymptote) / np.log(10) - self.penalty

    @cached_property
    def squared_lengths(self) -> Floats:
        """The squared length of each gene's vector."""
        return np.vecdot(self.features, self.features)

    def compute_sums(self, order: Ints | None = None) -> tuple[Floats, Floats]:
        """Return the sums of the vectors and of their squared lengths, with gene i replaced by `order[i]`."""
        data, bounds = self.weights.data, self.weights.indptr
        targets = self.weights.indices if order is None else order[self.weights.indices]
        weights = sparse.csr_array((data, targets, bounds), self.weights.shape)
        return weights @ self.features, np.add.reduceat(data**2 * self.squared_lengths[targets], bounds[:-1])


def score_enrichment(vectors: Floats, prior: Prior, runner: Runner) -> tuple[Floats, Floats]:
    """Return each regulator's score, about -log10 of its p-value, and its false discovery rate.

    Args:
        vectors: Genes by dimensions, the most important dimension first.
        prior: The regulons. One with fewer than `MIN_REGULON_SIZE` targets gets score 0 and FDR 1.
        runner: Runs the permutations, and supplies their seed.
    """
    is_tested = prior.regulon_sizes >= MIN_REGULON_SIZE
    scores, fdr = np.zeros(len(is_tested)), np.ones(len(is_tested))
    if not is_tested.any():
        return scores, fdr
    strata = _stratify_by_in_degree(np.bincount(prior.target, minlength=len(vectors)))
    statistics = _build_statistics(vectors, prior, is_tested, strata)
    count = int(np.clip(_NULL_SCORE_COUNT // is_tested.sum(), _MIN_PERMUTATIONS, _MAX_PERMUTATIONS))
    seconds = 1e-9 * (len(prior.target) + len(vectors)) * sum(s.features.shape[1] for s in statistics)
    blocks = split_into_blocks(count, max(seconds, 2e-3))
    results = runner.map(_score_permutations, (statistics, strata, runner.seed), blocks, "activity null")
    null = np.vstack([result["scores"] for result in results])
    size_classes = np.searchsorted(_SIZE_CLASS_BOUNDS, prior.regulon_sizes[is_tested])

    def calibrate(observed: Floats) -> Floats:
        pvalues = np.ones(len(observed))
        for size_class in np.unique(size_classes):
            is_member = size_classes == size_class
            pvalues[is_member] = _compute_pvalues(np.sort(null[:, is_member], axis=None), observed[is_member])
        return pvalues

    marginal = _combine_scores(statistics, [s.compute_sums() for s in statistics])
    marginal_pvalues = calibrate(marginal)
    is_candidate = adjust_pvalues(marginal_pvalues) <= _COMPETITION_FDR
    pvalues = calibrate(_explain_away(statistics, marginal, is_candidate))
    fdr[is_tested] = adjust_pvalues(pvalues)
    # A regulator that another explains away still ranks above one without any evidence.
    scores[is_tested] = -np.log10(pvalues) + np.log10(1 + np.log10(pvalues / marginal_pvalues))
    return scores, fdr


def _compute_pvalues(null: Floats, observed: Floats) -> Floats:
    """Compare `observed` with the sorted `null`, whose tail is continued by a widened exponential."""
    threshold = null[-_TAIL_SIZE]
    scale = _TAIL_INFLATION * np.mean(null[-_TAIL_SIZE:] - threshold) + 0.01
    counts = len(null) - np.searchsorted(null, np.minimum(observed, threshold) - 1e-6)
    return (counts + 1) / (len(null) + 1) * np.exp(-np.clip((observed - threshold) / scale, 0, 600))


def _stratify_by_in_degree(in_degrees: Ints) -> Ints:
    """Group the genes by their number of regulators, with at least `_MIN_STRATUM_SIZE` in each group."""
    ordered, lower_bounds = np.sort(in_degrees), []
    stop = len(ordered)
    while stop >= 2 * _MIN_STRATUM_SIZE:
        bound = min(ordered[stop - _MIN_STRATUM_SIZE], np.ceil(ordered[stop - 1] / _STRATUM_DEGREE_RATIO))
        stop = int(np.searchsorted(ordered, bound))
        if stop >= _MIN_STRATUM_SIZE:
            lower_bounds.append(bound)
    return np.searchsorted(lower_bounds[::-1], in_degrees, side="right")


def _build_statistics(vectors: Floats, prior: Prior, is_tested: Bools, strata: Ints) -> list[_Statistic]:
    """Return the signed statistic and, if some regulon has no signs, one on outer products of the vectors."""

    def build(edge_weights: Floats, features: Floats, penalty: Floats) -> _Statistic:
        shape = (len(is_tested), len(vectors))
        weights = sparse.csr_array((edge_weights.astype(np.float32), (prior.source, prior.target)), shape)
        weights = weights[np.flatnonzero(is_tested)]
        features, variances = features / max(np.abs(features).max(), 1e-30), np.zeros(len(features))
        means = np.zeros_like(features)
        for stratum in np.unique(strata):
            means[strata == stratum] = features[strata == stratum].mean(axis=0)
            variances[strata == stratum] = features[strata == stratum].var(axis=0).sum()
        features -= means
        covariance = features.T.astype(float) @ features
        freedom = np.trace(covariance) ** 2 / max(np.sum(covariance**2), 1e-300)
        return _Statistic(
            weights,
            features,
            weights @ means,
            weights.power(2) @ variances,
            max(freedom, 1),
            penalty[is_tested],
        )

    statistics = [build(prior.signed_weight, vectors[:, :_MAX_LINEAR_DIMENSIONS], np.zeros(len(is_tested)))]
    is_unsigned = np.bincount(prior.source, prior.sign != 0, len(is_tested)) < prior.regulon_sizes / 2
    if (is_unsigned & is_tested).any():
        rows, columns = np.triu_indices(min(vectors.shape[1], _MAX_QUADRATIC_DIMENSIONS))
        products = vectors[:, rows] * vectors[:, columns] * np.where(rows == columns, 1, 2**0.5).astype("f4")
        statistics.append(build(prior.weight, products, np.where(is_unsigned, _SIGN_FREE_PENALTY, np.inf)))
    return statistics


def _combine_scores(statistics: list[_Statistic], sums: list[tuple[Floats, Floats]]) -> Floats:
    return np.max([s.compute_scores(*pair) for s, pair in zip(statistics, sums, strict=True)], axis=0)


def _score_permutations(shared: tuple[list[_Statistic], Ints, int], block: slice) -> Columns:
    statistics, strata, seed = shared
    order, scores = np.arange(len(strata), dtype=statistics[0].weights.indices.dtype), []
    members = [
        np.flatnonzero(strata == stratum) for stratum in np.unique(strata[statistics[0].weights.indices])
    ]
    for index in range(block.start, block.stop):
        rng = np.random.default_rng([seed, index])
        for genes in members:
            order[genes] = rng.permutation(genes)
        scores.append(_combine_scores(statistics, [s.compute_sums(order) for s in statistics]))
    return {"scores": np.array(scores)}


def _explain_away(statistics: list[_Statistic], marginal: Floats, is_candidate: Bools) -> Floats:
    """Score each regulator given the stronger ones, whose response is projected out of their own targets."""
    scores, is_open = marginal.copy(), np.ones(len(marginal), dtype=bool)
    threshold = marginal[is_candidate].min(initial=np.inf)
    sums = [s.compute_sums() for s in statistics]
    residuals = [s.features.copy() for s in statistics]
    by_gene = [s.weights.tocsc() for s in statistics]
    for _ in range(min(int(is_candidate.sum()), _MAX_LEADERS)):
        leader = int(np.argmax(np.where(is_open, scores, -np.inf)))
        if scores[leader] < threshold:
            break
        is_open[leader] = False
        targets = statistics[0].weights[[leader]].indices
        for (vector_sums, _), residual, weights in zip(sums, residuals, by_gene, strict=True):
            direction = vector_sums[leader] / max(np.linalg.norm(vector_sums[leader]), 1e-20)
            loadings = residual[targets] @ direction
            residual[targets] -= np.outer(loadings, direction)
            vector_sums -= np.outer(weights[:, targets] @ loadings, direction)
        scores[is_open] = np.minimum(marginal, _combine_scores(statistics, sums))[is_open]
    return scores

"""The hierarchical prior on edges: each regulator's edge rate and basis function, pooled over targets."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from regulag._utils.typing import Bools, Floats, Ints
from regulag.methods.kinetic.external_evidence import KnockoutEvidence
from regulag.methods.kinetic.sampler_state import EdgePrior

# Decoys have small prior odds, so that they seldom displace a regulator. Scoring corrects for the ratio.
DECOY_PRIOR_ODDS_RATIO = 0.03
_EXPECTED_REGULATORS, _EXPECTED_UNLISTED_REGULATORS, _EXPECTED_COVARIATES = 1.5, 0.4, 0.2  # per target
_BASIS_PRIOR_STRENGTH = 16.0  # Dirichlet prior strength of a regulator's basis function, in pseudo-edges
_RECIPROCAL_ODDS_RATIO = 0.6  # for the reverse of an included edge, since one edge tends to fit both ways
_ROUND_WEIGHTS = np.array([1.0, 1.0, 2.0])  # of the last rounds, oldest first


@dataclass(frozen=True)
class PredictorSet:
    """Gene indices of the predictors. Only `regulators` appear in the edge table."""

    regulators: Ints
    unlisted_regulators: Ints  # compete in case the regulator list omits the true cause
    decoys: Ints  # each occurs twice: as a surrogate and as a time-reversed decoy
    coexpression_covariates: Ints  # explain a target without implying regulation

    @cached_property
    def genes(self) -> Ints:
        """The gene of every predictor, in column order."""
        causal = [self.regulators, self.unlisted_regulators]
        return np.concatenate([*causal, self.decoys, self.decoys, self.coexpression_covariates])

    @property
    def decoy_slice(self) -> slice:
        """The indices of the decoys in `genes`."""
        first = len(self.regulators) + len(self.unlisted_regulators)
        return slice(first, first + 2 * len(self.decoys))

    @property
    def decoy_originals(self) -> Ints:
        """The index in `genes` of each decoy's regulator, whose prior the decoy shares."""
        return np.searchsorted(self.regulators, self.genes[self.decoy_slice])


@dataclass(frozen=True)
class BlockPriorCounts:
    """The part of `PooledEdgeCounts` that determines the prior of the block of targets `genes`."""

    genes: Ints
    other_target_count: int  # the training targets, except the target and the regulator
    out_degrees: Floats  # each predictor's expected number of training targets
    basis_counts: Floats  # basis functions by predictors
    incoming: sparse.csr_array  # genes by predictors: current edge probabilities
    outgoing: sparse.csr_array  # genes by regulators: current probabilities of the reverse edges
    recent_candidates: Ints  # genes by any length: the candidates that make up `incoming`
    recent_probability: Floats

    def build_prior(
        self, predictors: PredictorSet, strength: float, knockouts: KnockoutEvidence | None
    ) -> EdgePrior:
        """Compute beta-binomial prior odds, with each target's own counts subtracted (leave-one-out).

        Args:
            predictors: The predictors that the counts refer to.
            strength: The prior strength of a regulator's edge rate, in pseudo-targets.
            knockouts: Update the odds of the listed regulators.
        """
        listed, incoming = np.s_[:, : len(predictors.regulators)], self.incoming.toarray()
        listed_rate = min(_EXPECTED_REGULATORS / max(len(predictors.regulators) - 1, 1), 0.5)
        unlisted_rate = _EXPECTED_UNLISTED_REGULATORS / max(len(predictors.unlisted_regulators), 1)
        prior_rate = np.full(len(predictors.genes), min(listed_rate, unlisted_rate), np.float32)
        prior_rate[listed[1]] = listed_rate
        counts, decoys = self.out_degrees - incoming + strength * prior_rate, predictors.decoy_slice
        rate = np.minimum(counts / (self.other_target_count + strength), 0.5)
        rate[:, decoys.stop :] = _EXPECTED_COVARIATES / max(len(predictors.coexpression_covariates), 4)
        odds = rate / (1 - rate)
        odds[:, decoys] = DECOY_PRIOR_ODDS_RATIO * odds[:, predictors.decoy_originals]
        odds[listed] *= 1 - (1 - _RECIPROCAL_ODDS_RATIO) * self.outgoing.toarray()
        if knockouts:
            knockouts.update_odds(odds[listed], self.genes, incoming[listed])
        odds[self.genes[:, None] == predictors.genes] = 0
        odds, totals = np.ascontiguousarray(odds, np.float32), self.basis_counts.sum(axis=0)
        return EdgePrior(odds, self.basis_counts, totals, self.recent_candidates, self.recent_probability)


class PooledEdgeCounts:
    """Expected edge counts over the training targets, as a weighted mean of the last rounds.

    Args:
        predictors: The predictors.
        training_targets: Sorted gene indices of the targets that the hyperparameters are estimated from.
        basis_prior: The prior probability of each basis function.
    """

    def __init__(self, predictors: PredictorSet, training_targets: Ints, basis_prior: Floats) -> None:
        self._predictors, self._targets, self._basis_prior = predictors, training_targets, basis_prior
        self._rounds: deque[tuple[Ints, Floats]] = deque(maxlen=len(_ROUND_WEIGHTS))
        self._update_counts(np.zeros((len(training_targets), 1), int), np.zeros((len(training_targets), 1)))

    def add_round(self, candidate_subset: Ints, probability: Floats) -> None:
        """Add each training target's `candidate_subset`, with the inclusion `probability` of its members."""
        self._rounds.append((candidate_subset, probability))
        subsets, probabilities = map(np.hstack, zip(*self._rounds, strict=True))
        weights = _ROUND_WEIGHTS[-len(self._rounds) :]
        self._update_counts(subsets, probabilities * np.repeat(weights / weights.sum(), probability.shape[1]))

    def _update_counts(self, candidates: Ints, probability: Floats) -> None:
        """Sum the `probability` of `candidates` by basis function and predictor, and by edge."""
        width, basis_count = len(self._predictors.genes), len(self._basis_prior)
        # Padding in a subset refers to the intercept, and has probability 0.
        self.candidates, self.probability = candidates % (width * basis_count), probability.astype(np.float32)
        counts = np.bincount(self.candidates.ravel(), probability.ravel(), width * basis_count).reshape(
            -1, width
        )
        counts[:, self._predictors.decoy_slice] = counts[:, self._predictors.decoy_originals]
        pooled = (
            counts[:, : len(self._predictors.regulators)].sum(axis=1)
            + _BASIS_PRIOR_STRENGTH * self._basis_prior
        )
        self._basis_counts = (counts + _BASIS_PRIOR_STRENGTH * (pooled / pooled.sum())[:, None]).astype(
            np.float32
        )
        indices = np.indices(probability.shape)[0].ravel(), self.candidates.ravel() % width
        # The last row is empty, and represents every gene that is not a training target.
        self.edges = sparse.csr_array((self.probability.ravel(), indices), (len(self._targets) + 1, width))
        self.edges.data = np.minimum(self.edges.data, 1)
        self._out_degrees = self.edges.sum(axis=0)
        rows, is_training = _search_sorted(self._predictors.regulators, self._targets)
        self._reverse_edges = self.edges[np.where(is_training, rows, -1)].T.tocsr()

    def select_block(self, genes: Ints) -> BlockPriorCounts:
        """Return the counts that determine the prior of the targets `genes`."""
        rows, is_training = _search_sorted(genes, self._targets)
        regulator_rows, is_regulator = _search_sorted(genes, self._predictors.regulators)
        outgoing = self._reverse_edges[regulator_rows]
        outgoing.data *= np.repeat(is_regulator, np.diff(outgoing.indptr))
        return BlockPriorCounts(
            genes=genes,
            other_target_count=max(len(self._targets) - 2, 0) if self._rounds else 0,
            out_degrees=self._out_degrees,
            basis_counts=self._basis_counts,
            incoming=self.edges[np.where(is_training, rows, -1)],
            outgoing=outgoing,
            recent_candidates=self.candidates[rows],
            recent_probability=self.probability[rows] * is_training[:, None],
        )


def _search_sorted(queries: Ints, sorted_values: Ints) -> tuple[Ints, Bools]:
    """Return the indices of `queries` in `sorted_values`, and whether each query is present."""
    indices = np.minimum(np.searchsorted(sorted_values, queries), len(sorted_values) - 1)
    return indices, sorted_values[indices] == queries

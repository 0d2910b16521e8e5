"""Co-expression as evidence for an edge, for data in which a regulator's mRNA does not lead its targets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.embedding import (
    average_with_neighbours,
    normalize_rows,
    stack_samples,
    standardize_columns,
    whiten_partially,
)
from regulag.timecourse import TimeCourse

_WHITENING_EXPONENT = 0.25
_LOG_ODDS_SLOPE = 12.0
_REPRESSION_WEIGHT = 0.6  # a repressor resembles its targets less than an activator does
_MAX_PROBABILITY = 0.5  # similarity has no direction, so it never calls an edge
# Simulations that satisfy the kinetic model leave at most the first fraction to co-expression covariates.
_COEXPRESSION_FRACTIONS, _SIMILARITY_WEIGHTS = (0.43, 0.5, 0.55), (0.0, 0.4, 0.97)
_MAX_WEIGHT_WITH_KNOCKOUTS = 0.25


@dataclass(frozen=True)
class GeneEmbedding:
    """A unit vector per gene.

    Attributes:
        vectors: The partially whitened profiles.
        denoised: The same, averaged with their nearest neighbours.
    """

    vectors: Floats
    denoised: Floats

    @classmethod
    def from_time_course(cls, course: TimeCourse, runner: Runner) -> GeneEmbedding:
        """Embed the genes of `course` by all of its samples, steady states included, on `runner`."""
        vectors = normalize_rows(
            whiten_partially(standardize_columns(stack_samples(course)), _WHITENING_EXPONENT)
        )
        blocks = split_into_blocks(len(vectors), 1e-8 * min(len(vectors), 5000))
        results = runner.map(_denoise_block, vectors, blocks, "neighbours")
        return cls(vectors, np.vstack([result["vectors"] for result in results]))

    def compute_similarities(self, targets: Ints, regulators: Ints) -> Floats:
        """Return signed cosines as `targets` by `regulators`, and 0 for a gene with itself."""
        return (self.denoised[targets] @ self.vectors[regulators].T) * (targets[:, None] != regulators)


def _denoise_block(vectors: Floats, block: slice) -> Columns:
    return {"vectors": average_with_neighbours(vectors, np.arange(block.start, block.stop))}


def choose_similarity_weight(course: TimeCourse, coexpression_fraction: float) -> float:
    """Weigh similarity by the `coexpression_fraction` of the posterior that no listed regulator receives.

    Knock-outs in `course` give the kinetic scores a direction that co-expression must not outweigh.
    """
    weight = float(np.interp(coexpression_fraction, _COEXPRESSION_FRACTIONS, _SIMILARITY_WEIGHTS))
    has_knockouts = (
        course.steady_state is not None and np.isin(course.steady_state.perturbed, course.regulators).any()
    )
    return min(weight, _MAX_WEIGHT_WITH_KNOCKOUTS) if has_knockouts else weight


def score_similarities(similarities: Floats) -> Floats:
    """Let the regulators compete for each target, in `similarities` of targets by regulators."""
    odds = np.exp(_LOG_ODDS_SLOPE * np.maximum(similarities, -_REPRESSION_WEIGHT * similarities))
    return _MAX_PROBABILITY * odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)

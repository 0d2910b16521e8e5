"""Calibration of the posterior probabilities against decoys, and control of the false discovery rate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.network.pair_keys import encode_pairs
from regulag.stats.multiple_testing import count_discoveries
from regulag.timecourse import TimeCourse

MIN_CALLED_PROBABILITY = 0.1
MIN_TRANSITIONS = 8
_MIN_REPORTED_SHRINKAGE = 0.25
_CALIBRATION_THRESHOLDS = np.array([0.5, 0.7, 0.9])
_SHRINKAGE_PSEUDOCOUNT = 10.0  # edges; limits the influence of a few decoys on a small network
_MAX_SHRINKAGE = 0.85  # keeps the most probable edges above those with only a high correlation score
_MIN_REVERSE_PROBABILITY = 0.3


@dataclass(frozen=True)
class DecoyScores:
    """The sorted posterior probabilities of two kinds of decoy edge, which form an empirical null.

    A surrogate is a regulator with permuted series and randomised residuals, and measures chance
    association. A time-reversed decoy acts backwards in time, and measures undirected association.
    """

    surrogates: Floats
    time_reversed: Floats
    sums_by_decoy: tuple[Floats, ...]  # for each kind, the sorted sums of a decoy's probabilities
    weight: float  # regulators per decoy of one kind

    @classmethod
    def from_posterior(cls, posterior: Columns, course: TimeCourse, decoys: Ints) -> DecoyScores:
        """Split the decoy edges in `posterior` by kind. `decoys` are their genes' indices in `course`."""
        kind, decoy = np.divmod(posterior["decoy"], len(decoys))
        # Exclude time-reversed decoys whose reverse edge is probable, since a true edge predicts them.
        edges = encode_pairs(posterior["source"], posterior["target"], len(course.genes))
        probable_edges = edges[posterior["inclusion_probability"] >= _MIN_REVERSE_PROBABILITY]
        is_explained = np.isin(
            encode_pairs(posterior["decoy_target"], decoys[decoy], len(course.genes)), probable_edges
        )
        scores, weight = posterior["decoy_probability"], len(course.regulators) / len(decoys)
        kinds = kind == 0, (kind == 1) & ~is_explained
        sums = tuple(
            np.sort(np.bincount(decoy[rows], scores[rows], len(decoys)).astype(float)) for rows in kinds
        )
        return cls(np.sort(scores[kinds[0]]), np.sort(scores[kinds[1]]), sums, weight)

    def estimate_false_counts(self, thresholds: Floats) -> Floats:
        """Estimate the number of false edges at or above `thresholds`, as the larger decoy count."""
        kinds = (self.surrogates, self.time_reversed)
        return self.weight * np.maximum(
            *(len(scores) - np.searchsorted(scores, thresholds) for scores in kinds)
        )

    def compute_shrinkage_weights(self, probabilities: Floats) -> Floats:
        """Return, for each of `probabilities`, the excess of decoys over the posterior's false edge count.

        The excess is a fraction of the expected number of true edges.
        """
        selections = [probabilities[probabilities >= threshold] for threshold in _CALIBRATION_THRESHOLDS]
        expected_true, edge_count = np.array([[selected.sum(), len(selected)] for selected in selections]).T
        false_count = self.estimate_false_counts(_CALIBRATION_THRESHOLDS)
        # Subtract one Poisson standard error from the decoy count.
        excess = false_count - np.sqrt(self.weight * false_count) - (edge_count - expected_true)
        weights = np.clip(excess / (expected_true + _SHRINKAGE_PSEUDOCOUNT), 0, _MAX_SHRINKAGE)
        # The weight must not increase with the probability, so that shrinkage preserves the order.
        return np.interp(probabilities, _CALIBRATION_THRESHOLDS, np.maximum.accumulate(weights[::-1])[::-1])


@dataclass(frozen=True)
class EdgeCalls:
    """The calibrated score and the call of each edge, with the fitted values and notes of `Findings`."""

    scores: Floats
    called: Bools
    fitted: dict[str, float]
    notes: list[str]


def call_edges(
    posterior: Columns, course: TimeCourse, null: DecoyScores, fdr: float, *, is_testable: bool
) -> EdgeCalls:
    """Shrink the probabilities towards the correlation scores, and apply the stricter of two FDR thresholds.

    One threshold controls the Bayesian FDR of the scores, and the other the target-decoy FDR.

    Args:
        posterior: The result of `score_targets`, with the `discount` of each edge's score.
        course: The time course.
        null: The decoy edges.
        fdr: The false discovery rate.
        is_testable: Whether the design has `MIN_TRANSITIONS`, or knock-outs.
    """
    probabilities = posterior["inclusion_probability"].astype(np.float64)
    weights = null.compute_shrinkage_weights(probabilities)
    scores = posterior["discount"] * (
        (1 - weights) * probabilities + weights * posterior["correlation_score"]
    )
    max_weight = float(weights.max())
    eligible = rank_callable_scores(scores, fdr)
    model_count = count_discoveries(np.cumsum(1 - eligible), fdr)
    thresholds = np.sort(probabilities[probabilities >= MIN_CALLED_PROBABILITY])[::-1]
    null_count = count_discoveries(null.estimate_false_counts(thresholds), fdr)
    call_count, notes = min(model_count, null_count), []
    if not is_testable:
        call_count = 0
        notes.append(
            f"No edge is called: the design is too short. It has {course.n_transitions} transitions between "
            f"times, and a call requires at least {MIN_TRANSITIONS}. The ranking is unreliable. "
            "Add times or conditions."
        )
    elif not call_count:
        reason = "decoys score too well" if model_count or max_weight >= fdr else "none is probable enough"
        notes.append(
            f"No edge is called at fdr={fdr:g}: on these {course.n_transitions} transitions, {reason}. The "
            "ranking still orders the candidates. More conditions, more times or fewer regulators would help."
        )
    if max_weight >= _MIN_REPORTED_SHRINKAGE:
        notes.append(
            f"Decoys, which regulate nothing, account for {max_weight:.0%} of the model's confidence, as "
            "when many genes follow one unmeasured cause. Scores were shrunk by that fraction towards a "
            "correlation score."
        )
    fitted = {"doubt": max_weight, "edges_by_model": model_count, "edges_by_null": null_count}
    return EdgeCalls(scores, scores >= (eligible[call_count - 1] if call_count else np.inf), fitted, notes)


def rank_callable_scores(scores: Floats, fdr: float) -> Floats:
    """Sort the `scores` whose local FDR is small enough for a call at `fdr`, best first."""
    # Without this bound, many certain edges could compensate for an improbable one.
    return np.sort(scores[scores >= max(1 - 4 * fdr, (1 - fdr) / 2)])[::-1]


def withhold_calls(posterior: Columns) -> EdgeCalls:
    """Score the edges of `posterior` and call none, for chains that ran with too few decoys to check them."""
    scores = posterior["inclusion_probability"].astype(np.float64)
    note = "No edge is called from mRNA levels, because co-expression explains the targets better."
    fitted = {"doubt": 0.0, "edges_by_model": 0, "edges_by_null": 0}
    return EdgeCalls(scores, np.zeros(len(scores), dtype=bool), fitted, [note])

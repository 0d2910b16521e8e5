"""Whether a regulator has any target: its summed edge probabilities, against those of the decoys."""

from __future__ import annotations

import numpy as np

from regulag._utils.typing import Columns
from regulag.methods.kinetic.fdr_control import MIN_CALLED_PROBABILITY, DecoyScores
from regulag.timecourse import TimeCourse

_MAX_SIGNIFICANT_FDR = 0.1
_WEAK_EDGE_WEIGHT = 0.01  # of edges below `MIN_CALLED_PROBABILITY`, which only break ties


def assess_regulators(
    edges: Columns, null: DecoyScores, course: TimeCourse, *, is_testable: bool
) -> tuple[Columns, list[str]]:
    """Return the gene columns `regulator_evidence` and `regulator_fdr`, and a note if none is significant.

    The evidence is the expected number of targets among the probable edges. The rate is a q-value: the larger
    of the target-decoy FDR of the evidence and the Bayesian FDR of each regulator's best edge.

    Args:
        edges: The edges, with `source` and the calibrated `score`.
        null: The decoy edges.
        course: The time course.
        is_testable: Whether the design is long enough for calls. Otherwise every rate is 1.
    """
    sources, scores = np.searchsorted(course.regulators, edges["source"]), edges["score"]
    weights = np.where(scores >= MIN_CALLED_PROBABILITY, 1, _WEAK_EDGE_WEIGHT)
    evidence, best_scores = (
        np.bincount(sources, weights * scores, len(course.regulators)),
        np.zeros(len(course.regulators)),
    )
    # The edges of one regulator are strongly dependent, so only the best counts.
    np.maximum.at(best_scores, sources, scores * is_testable)
    order = np.argsort(-evidence, kind="stable")
    decoy_counts = [len(sums) - np.searchsorted(sums, evidence[order]) for sums in null.sums_by_decoy]
    false_counts = np.maximum(null.weight * np.maximum(*decoy_counts), np.cumsum(1 - best_scores[order]))
    rates = np.minimum.accumulate((false_counts / np.arange(1, len(order) + 1))[::-1])[::-1]
    # Bound the local FDR too, so that certain regulators cannot compensate for an improbable one.
    rates = np.maximum(rates, (1 - best_scores[order]) / 4).clip(max=1)
    columns = {name: np.full(len(course.genes), np.nan) for name in ("regulator_evidence", "regulator_fdr")}
    columns["regulator_evidence"][course.regulators] = evidence
    columns["regulator_fdr"][course.regulators[order]] = rates
    if rates.min() <= _MAX_SIGNIFICANT_FDR or course.prior is not None:
        return columns, []
    return columns, [
        f"No regulator stands out from the decoys at a false discovery rate of {_MAX_SIGNIFICANT_FDR:g}, so "
        "the order of the regulators is unreliable."
    ]

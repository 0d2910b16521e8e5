"""The rule by which the baseline methods call edges.

None of the original methods has a threshold with an error rate. Here an edge that a method selects can
also be required to have a significant rank correlation, which has one and adds little time.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.base import Findings, parameter
from regulag.methods.edge_selection import format_empty_network_note, select_edges
from regulag.stats.gaussian import regress_out, standardize_rows
from regulag.stats.ranks import compute_centered_ranks
from regulag.stats.thresholds import estimate_null_threshold
from regulag.timecourse import TimeCourse

_MAX_PAIRS = 2**20


def declare_error_rate(default: float) -> Any:
    """Declare the parameter `error_rate` with this `default`."""
    description = "False discovery rate of the correlation that a called edge must show. 1 disables the test."
    return parameter(default, description, low=0, high=1)


def declare_edges_per_target() -> Any:
    """Declare the parameter `edges_per_target`."""
    return parameter(2.0, "Maximum number of called edges, on average per target.", low=0)


@dataclass(frozen=True)
class CorrelationFilter:
    """Rank correlations of regulators with targets in `time_course`, and their significance `threshold`."""

    time_course: TimeCourse
    lags: tuple[int, ...]  # (0,) correlates samples; otherwise a regulator is correlated with later change
    regulator_rows: tuple[Floats, ...]  # for each lag, the standardised ranks of the regulators
    threshold: float = 0.0

    @classmethod
    def fit(cls, time_course: TimeCourse, lags: tuple[int, ...], error_rate: float, seed: int) -> Self:
        """Estimate the threshold against surrogates that keep each gene's autocorrelation.

        Args:
            time_course: The prepared data.
            lags: The lags over which the absolute correlation is maximised.
            error_rate: The false discovery rate. 1 gives a threshold of 0.
            seed: The random seed.
        """
        regulators = time_course.regulators
        ranks = compute_centered_ranks(time_course.samples[:, regulators])
        means = time_course.point_means(ranks)
        lagged = (time_course.lagged(lag, means)[0] if lag else ranks for lag in lags)
        unfitted = cls(time_course, lags, tuple(map(standardize_rows, lagged)))
        if error_rate == 1:
            return unfitted

        def score_pairs(sources: Ints, samples: Floats) -> Floats:
            return np.abs(unfitted._correlate(samples, np.searchsorted(regulators, sources)))

        rng = np.random.default_rng(seed)
        targets = rng.permutation(time_course.targets)[: _MAX_PAIRS // len(regulators) + 2]
        observed = score_pairs(regulators, time_course.samples[:, targets])[targets[:, None] != regulators]
        threshold = estimate_null_threshold(time_course, score_pairs, observed, error_rate, seed, _MAX_PAIRS)
        return replace(unfitted, threshold=threshold)

    def select_edges(self, targets: Ints, score: Floats, *, selected: Any = False, **others: Any) -> Columns:
        """Convert matrices of `targets` by regulators to edge columns.

        Args:
            targets: The gene index of each row.
            score: The method's scores.
            selected: The pairs that the method selects. Those with a significant correlation are called.
            **others: Further columns, as matrices.
        """
        correlation = self._correlate(self.time_course.samples[:, targets])
        passes = (np.abs(correlation) >= self.threshold) & (score > 0)
        others = {"sign": np.sign(correlation).astype(np.int8), "passes": passes} | others
        return select_edges(self.time_course, targets, score=score, called=passes & selected, **others)

    def build_findings(self, edges: Columns, *, per_target: float | None = None, **fitted: Any) -> Findings:
        """Build the method's result.

        Args:
            edges: The edge columns of all targets.
            per_target: If set, select the top-ranked edges, up to this many per target on average.
            **fitted: Further values for `Findings.fitted`.
        """
        passes = edges.pop("passes")
        if per_target is not None:
            count = int(per_target * len(self.time_course.targets))
            max_rejected = np.partition(edges["score"], -count - 1)[-count - 1] if count < len(passes) else 0
            edges["called"] = passes & (edges["score"] > max_rejected)
        notes = []
        if self.threshold == 0:
            notes.append("The called edges have no error rate. For one, set error_rate below 1.")
        elif not edges["called"].any():
            cause = "none of the method's top-ranked pairs has a significant correlation"
            notes.append(format_empty_network_note(cause, "Raise error_rate"))
        threshold = self.threshold if np.isfinite(self.threshold) else None
        return Findings(edges, fitted={"correlation_cut": threshold, **fitted}, notes=notes)

    def _correlate(self, samples: Floats, regulators: Ints | slice = slice(None)) -> Floats:
        """Return the strongest correlation over the lags, as columns of `samples` by regulators."""
        ranks = compute_centered_ranks(samples)
        best = np.zeros(())
        for lag, rows in zip(self.lags, self.regulator_rows, strict=True):
            responses = standardize_rows(self._compute_innovations(ranks, lag) if lag else ranks)
            correlation = responses @ rows[regulators].T
            best = np.where(np.abs(correlation) > np.abs(best), correlation, best)
        return best.round(12)  # so that the summation order cannot decide a sign

    def _compute_innovations(self, ranks: Floats, lag: int) -> Floats:
        """Return each gene's residuals on its value one step earlier, at the points that `lag` leaves."""
        time_course, points = self.time_course, np.arange(len(self.time_course.times), dtype=float)
        previous, current = map(standardize_rows, time_course.lagged(1, time_course.point_means(ranks)))
        is_valid = np.isin(time_course.lagged(1, points)[1], time_course.lagged(lag, points)[1])
        return regress_out(current, previous).T[is_valid]

"""The per-pair terms of DBNCS: the delay, the agreement of changes and the knock-out response."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.gaussian import VARIATION_TOLERANCE, standardize_rows
from regulag.stats.skeleton.lagged_correlation import LaggedValues, LagSelector, find_transition_ends
from regulag.timecourse import TimeCourse

_MIN_CONTROLS = 3
_MAD_TO_SD = 1.4826
_NEUTRAL_Z_SCORE = 2.0  # a knock-out response that is evidence neither for nor against an edge
NEUTRAL_EVIDENCE = 0.5


class DelayEstimator:
    """Finds each pair's delay, and its transcriptional regulation score (TRS) at that delay.

    Args:
        time_course: The prepared data.
        lags: The regulators at each candidate lag.
        correlations: Selects the best of `lags` for each pair.
    """

    def __init__(self, time_course: TimeCourse, lags: list[LaggedValues], correlations: LagSelector) -> None:
        ends, regulators = find_transition_ends(time_course), time_course.regulators
        tolerance = VARIATION_TOLERANCE * np.ptp(time_course.values, axis=0)
        self.correlations = correlations
        self.changes = _compute_change_signs(time_course.values, ends, tolerance)  # transitions by genes
        changes = [_compute_change_signs(lag.values, ends, tolerance[regulators]) for lag in lags]
        self.regulator_changes = np.stack(changes)

    def compute_terms(self, genes: Ints) -> tuple[Floats, Ints, Floats]:
        """Return the correlation at the best lag, that lag and TRS, each as `genes` by regulators."""
        correlation, index = self.correlations.find_best_lag(genes)
        agreement = self.changes[:, genes].T @ self.regulator_changes
        at_lag = np.take_along_axis(agreement, index[None], axis=0)[0]
        return correlation, index + 1, np.abs(at_lag, dtype=np.float64) / len(self.changes)


def _compute_change_signs(values: Floats, ends: Ints, tolerance: Floats) -> Floats:
    change = np.diff(values, axis=0)
    return ((change > tolerance).view(np.int8) - (change < -tolerance))[ends - 1].astype(np.float32)


@dataclass(frozen=True, eq=False)
class KnockoutResponses:
    """The z-score of each gene in the knock-out of each regulator."""

    columns: Ints  # the knocked-out regulators, as indices in `TimeCourse.regulators`
    z_scores: Floats  # genes by those regulators
    own_z_scores: Floats  # of each of those regulators, in its own knock-out

    @classmethod
    def from_time_course(cls, time_course: TimeCourse) -> Self | None:
        """Measure the responses in `time_course.steady_state`, or return None without knock-outs."""
        steady, regulators = time_course.steady_state, time_course.regulators
        if steady is None or not len(columns := np.flatnonzero(np.isin(regulators, steady.perturbed))):
            return None
        values, is_control = standardize_rows(steady.values), steady.perturbed < 0
        unperturbed = np.ma.masked_where(steady.perturbed == np.arange(len(values))[:, None], values)
        # Most knock-outs do not affect a given gene, so they replace the controls if those are few.
        reference = unperturbed[:, is_control] if is_control.sum() >= _MIN_CONTROLS else unperturbed
        baseline = np.ma.median(reference, axis=1)
        values, distance = values - baseline.filled(0)[:, None], np.abs(unperturbed - baseline[:, None])
        mad, rms = _MAD_TO_SD * np.ma.median(distance, axis=1), np.sqrt((distance**2).mean(axis=1))
        scale = np.maximum(((mad + rms) / 2).filled(0), VARIATION_TOLERANCE)
        is_perturbed = steady.perturbed[:, None] == regulators[columns]
        z_scores = values @ (is_perturbed / np.sqrt(is_perturbed.sum(axis=0))) / scale[:, None]
        return cls(columns, z_scores, z_scores[regulators[columns], np.arange(len(columns))])

    def compute_terms(self, genes: Ints, regulator_count: int) -> tuple[Floats, Floats]:
        """Return evidence from 0 to 1 and the sign of regulation, each as `genes` by `regulator_count`."""
        evidence = np.full((len(genes), regulator_count), NEUTRAL_EVIDENCE)
        sign = np.zeros(evidence.shape)
        squares = self.z_scores[genes] ** 2
        evidence[:, self.columns] = squares / (squares + _NEUTRAL_Z_SCORE**2)
        # A perturbed gene that clearly rose was overexpressed, and its targets move the other way.
        perturbation_sign = np.where(self.own_z_scores > _NEUTRAL_Z_SCORE, 1, -1)
        sign[:, self.columns] = perturbation_sign * np.sign(self.z_scores[genes])
        return evidence, sign

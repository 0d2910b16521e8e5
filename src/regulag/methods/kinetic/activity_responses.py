"""The sign, effect and delay of each target's response to each regulator's inferred activity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.dynamics.decay_filters import DecayFilters
from regulag.stats.embedding import normalize_rows, standardize_columns
from regulag.timecourse import TimeCourse

_RATE_COUNT, _MAX_LAG = 3, 2
_LAG_PENALTY = 0.03  # of the correlation per step, as a slow decay resembles a delay


@dataclass(frozen=True)
class ActivityResponses:
    """The expected profile of a target of each regulator, for each lag and decay rate.

    Attributes:
        responses: Regulators by (lag, rate) by time points, centred and of unit length.
        gains: Regulators by (lag, rate): the response's standard deviation per one of the activity.
    """

    responses: Floats
    gains: Floats

    @classmethod
    def from_activity(cls, course: TimeCourse, activity: Floats) -> ActivityResponses:
        """Filter `activity`, which is the time points of `course` by regulators."""
        filters = [
            DecayFilters.from_time_course(course, len(activity), _RATE_COUNT, lag)
            for lag in range(_MAX_LAG + 1)
        ]
        responses = np.concatenate([item.apply(standardize_columns(activity)) for item in filters]).transpose(
            2, 0, 1
        )
        gains = np.maximum(responses.std(axis=2), 1e-6)
        centred = responses - responses.mean(axis=2, keepdims=True)
        return cls((centred / (gains[..., None] * len(activity) ** 0.5)).astype(np.float32), gains)

    def describe_edges(self, course: TimeCourse, regulators: Ints, targets: Ints) -> Columns:
        """Fit the pairs of `regulators` (indices into the activity) and `targets` in `course`."""
        genes, rows = np.unique(targets, return_inverse=True)
        profiles = normalize_rows(standardize_columns(course.values[:, genes]).T).astype(np.float32)
        correlations = np.column_stack(
            [(profiles @ response.T)[rows, regulators] for response in self.responses.transpose(1, 0, 2)]
        )
        lags = np.repeat(np.arange(_MAX_LAG + 1), _RATE_COUNT)
        best = (np.abs(correlations) - _LAG_PENALTY * lags).argmax(axis=1)
        correlation, lag = correlations[np.arange(len(best)), best], lags[best]
        intervals = np.diff(course.times)[np.diff(course.series) == 0]
        short_interval = np.quantile(intervals, 0.25, method="lower")
        return {
            "sign": np.sign(correlation),
            "lag": np.maximum(lag, 1),
            "delay": np.where(lag == 0, short_interval, lag * course.step),
            "delay_lower": np.maximum(lag - 1, 0) * course.step,
            "delay_upper": np.where(lag == 0, short_interval, (lag + 1) * course.step),
            "effect": correlation / np.maximum(self.gains[regulators, best], 0.3),
        }

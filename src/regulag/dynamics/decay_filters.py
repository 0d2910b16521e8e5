"""The response of targets to an input over all series of a time course, for a grid of decay rates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.dynamics.response import build_relaxation_filters
from regulag.timecourse import TimeCourse

_MAX_SEGMENT_LENGTH = 64  # longer series are cut, so that the cost is linear in their length
_FASTEST_RATE, _SLOWEST_RATE = 4.0, 2.0  # per short sampling interval, and per series duration


@dataclass(frozen=True)
class DecayFilters:
    """Block-diagonal linear filters on rows that are time points, followed by steady-state samples.

    Attributes:
        rates: The decay rates, fastest first, per unit of time.
        groups: For each set of segments with equal times, their row indices (segments by times) and
            their filter matrices (rates by times by times).
    """

    rates: Floats
    groups: tuple[tuple[Ints, Floats], ...]

    @classmethod
    def from_time_course(
        cls, time_course: TimeCourse, row_count: int, rate_count: int, lag: int = 0
    ) -> DecayFilters:
        """Build `rate_count` filters for the time points of `time_course` and the rest of `row_count` rows.

        Each series starts at rest. The input is delayed by `lag` steps of `time_course.step`.
        """
        times, step = time_course.times, time_course.step if time_course.n_transitions else 1.0
        durations = np.array(
            [np.ptp(times[rows]) for rows in time_course.series_rows if rows.stop > rows.start + 1]
        )
        intervals = np.diff(times)[np.diff(time_course.series) == 0]
        short, long = (np.quantile(intervals, 0.25), np.median(durations)) if len(intervals) else (1.0, 1.0)
        rates = np.geomspace(_FASTEST_RATE / short, min(_SLOWEST_RATE / long, 1 / short), rate_count)
        segments: dict[tuple[float, ...], list[Ints]] = {}
        for series in time_course.series_rows:
            indices = np.arange(series.start, series.stop)
            for rows in np.array_split(indices, -(-len(indices) // _MAX_SEGMENT_LENGTH)):
                segments.setdefault(tuple(times[rows] - times[rows[0]]), []).append(rows)
        for row in range(len(times), row_count):
            segments.setdefault((0.0,), []).append(np.array([row]))
        groups = []
        for offsets, members in segments.items():
            grid = np.array(offsets)
            delay = np.transpose([np.interp(grid - lag * step, grid, unit) for unit in np.eye(len(grid))])
            groups.append((np.array(members), build_relaxation_filters(grid, rates[:, None]) @ delay))
        return cls(rates, tuple(groups))

    @property
    def max_length(self) -> int:
        """The number of time points in the longest segment."""
        return max(rows.shape[1] for rows, _ in self.groups)

    def apply(self, inputs: Floats) -> Floats:
        """Return the responses to `inputs` (rows by columns), as rates by rows by columns."""
        responses = np.empty((len(self.rates), *inputs.shape), inputs.dtype)
        for rows, matrices in self.groups:
            responses[:, rows] = matrices[:, None].astype(inputs.dtype) @ inputs[rows]
        return responses

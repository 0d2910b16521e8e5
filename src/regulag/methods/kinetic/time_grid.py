"""The sampling design, split into segments on shared time grids."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse

MAX_SEGMENT_LENGTH = 64  # points; longer series are split, so that the run time is linear in their length


@dataclass(frozen=True)
class TimeGrid:
    """Segments with equal times and replicate counts, which therefore share their covariance matrices."""

    times: Floats  # from the segment's start
    replicates: Ints
    segments: Ints
    points: Ints  # segments by times


@dataclass(frozen=True)
class SegmentedDesign:
    """The series, split into segments. The model's unit of time is `median_segment_duration`."""

    grids: tuple[TimeGrid, ...]
    bounds: Ints  # the first point of each segment, then the number of points
    median_segment_duration: float  # in the data's unit
    median_interval: float
    short_interval: float  # the lower quartile of the sampling intervals
    short_interval_in_data_unit: float

    @classmethod
    def from_time_course(cls, course: TimeCourse) -> SegmentedDesign:
        """Split the series of `course` into segments, and group the segments by their time grid."""
        starts = [
            np.linspace(
                rows.start, rows.stop, -((rows.start - rows.stop) // MAX_SEGMENT_LENGTH), False, dtype=int
            )
            for rows in course.series_rows
        ]
        bounds = np.append(np.concatenate(starts), len(course.times))
        durations = course.times[bounds[1:] - 1] - course.times[bounds[:-1]]
        duration, replicates = float(np.median(durations[durations > 0])), course.replicates
        # Rounding makes the grids, and so the result, invariant to the unit of time.
        times = ((course.times - np.repeat(course.times[bounds[:-1]], np.diff(bounds))) / duration).round(9)
        groups: dict[bytes, list[int]] = {}
        for segment, (first, stop) in enumerate(pairwise(bounds)):
            groups.setdefault(times[first:stop].tobytes() + replicates[first:stop].tobytes(), []).append(
                segment
            )
        grids = []
        for segments in map(np.array, groups.values()):
            points = bounds[segments, None] + np.arange(np.diff(bounds)[segments[0]])
            grids.append(TimeGrid(times[points[0]], replicates[points[0]], segments, points))
        interval = float(
            np.quantile(np.diff(course.times)[np.diff(course.series) == 0], 0.25, method="lower")
        )
        short_interval = max(round(interval / duration, 9), 1e-6)
        return cls(tuple(grids), bounds, duration, round(course.step / duration, 9), short_interval, interval)

    @property
    def point_count(self) -> int:
        """The number of time points in all segments."""
        return int(self.bounds[-1])


def summarize_replicates(course: TimeCourse, samples: Floats) -> tuple[Floats, Floats]:
    """Return the standardised means of `samples` at the points of `course`, and the within-point squares."""
    # The standard deviation includes the replicate scatter, so that a gene of pure noise is not inflated.
    means, std = course.point_means(samples), compute_std(samples)
    squares = (((samples - means[course.point_of_sample]) / std) ** 2).sum(axis=0)
    return (means - means.mean(axis=0)) / std, squares

"""Random subsets of a time course, for stability selection."""

from __future__ import annotations

import numpy as np

from regulag._utils.typing import Ints
from regulag.timecourse.model import TimeCourse

_OMITTED_FRACTION = 0.2
_MIN_SERIES_TO_RESAMPLE = 5  # with fewer, one series exceeds the omitted fraction


def resample_time_course(time_course: TimeCourse, rng: np.random.Generator) -> TimeCourse:
    """Omit about a fifth of the series of `time_course` or, with few series, a block of times from each.

    `rng` draws without replacement, since a method would count a copy as independent evidence. The segments
    on either side of a block become separate series, so that no lagged pair spans the block.
    """
    segments = (_omit_series if is_resampled_by_series(time_course) else _omit_blocks)(time_course, rng)
    rows = np.flatnonzero(segments[time_course.point_of_sample] >= 0)
    points = time_course.point_of_sample[rows]
    # An interpolated value may depend on an omitted time point.
    values = np.where(time_course.observation_counts[points] > 0, time_course.samples[rows], np.nan)
    steady_state = time_course.steady_state
    return TimeCourse.build(
        values,
        time_course.genes,
        time_course.times[points] if time_course.has_times else None,
        segments[points],
        regulators=time_course.regulators,
        targets=time_course.targets,
        perturbed=None if time_course.has_times or steady_state is None else steady_state.perturbed[rows],
        time_unit=time_course.time_unit,
        steady_state=steady_state,
        prior=time_course.prior,
        activity=time_course.activity and time_course.activity.select_rows(points),
    )


def is_resampled_by_series(time_course: TimeCourse) -> bool:
    """Return whether `resample_time_course` omits whole series of `time_course`."""
    return len(time_course.series_names) >= _MIN_SERIES_TO_RESAMPLE or not time_course.has_times


def _omit_series(time_course: TimeCourse, rng: np.random.Generator) -> Ints:
    """Return the series index of each time point, or -1 where it is omitted."""
    series_count = len(time_course.series_names)
    omitted = rng.choice(series_count, max(1, round(_OMITTED_FRACTION * series_count)), replace=False)
    return np.where(np.isin(time_course.series, omitted), -1, time_course.series)


def _omit_blocks(time_course: TimeCourse, rng: np.random.Generator) -> Ints:
    """Return the index of each time point's contiguous segment, or -1 where it is omitted."""
    is_omitted = np.zeros(len(time_course.times), dtype=bool)
    while not is_omitted.any():
        for rows in time_course.series_rows:
            point_count = rows.stop - rows.start
            length = int(_OMITTED_FRACTION * point_count + rng.random())
            # The block wraps around, so that every time point is omitted equally often.
            is_omitted[rows.start + (rng.integers(point_count) + np.arange(length)) % point_count] = True
    starts_segment = is_omitted | np.r_[True, np.diff(time_course.series) != 0]
    return np.where(is_omitted, -1, np.cumsum(starts_segment))

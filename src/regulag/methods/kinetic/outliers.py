"""Single measurements that disagree with their replicates, as heavy-tailed noise produces."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from regulag.timecourse import TimeCourse

_MAX_DEVIATION = 3.0  # in standard deviations of a replicate
_SCATTER_QUANTILE, _NORMAL_QUANTILE = 0.7, 1.036  # of absolute deviations; that of a standard normal
_MIN_DEGREES = 8


def winsorize_replicates(course: TimeCourse) -> TimeCourse:
    """Clip each sample of `course` to a band around the median of its point.

    The mean of the adjacent times joins the median, to decide between two replicates. A peak that the
    replicates agree on is kept, as is every point without replicates.
    """
    counts, point = course.replicates, course.point_of_sample
    if (counts - 1).sum() < _MIN_DEGREES:
        return course
    is_replicated = counts[point] > 1
    deviations = np.abs(course.samples - course.values[point])[is_replicated]
    deviations /= np.sqrt(1 - 1 / counts[point[is_replicated], None])
    bound = _MAX_DEVIATION * np.quantile(deviations, _SCATTER_QUANTILE, axis=0) / _NORMAL_QUANTILE
    bound[bound == 0] = np.inf  # most values are tied, as zeros are
    samples, stops = course.samples.copy(), counts.cumsum()
    for index in np.flatnonzero(counts > 1):
        rows = slice(stops[index] - counts[index], stops[index])
        adjacent = [
            i
            for i in (index - 1, index + 1)
            if 0 <= i < len(counts) and course.series[i] == course.series[index]
        ]
        median = np.median(
            np.vstack([samples[rows], course.values[adjacent or [index]].mean(axis=0)]), axis=0
        )
        samples[rows] = np.clip(samples[rows], median - bound, median + bound)
    return replace(course, samples=samples, values=course.point_means(samples))

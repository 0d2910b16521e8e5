"""Series that repeat each other, which must not count as independent evidence."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from regulag._utils.formatting import format_names
from regulag._utils.typing import Floats
from regulag.methods.kinetic.time_grid import SegmentedDesign
from regulag.stats.gaussian import compute_std, standardize_rows
from regulag.timecourse import TimeCourse

_NULL_INDEPENDENT_FRACTION = 0.85  # the estimate for independent series of a few genes
_F_TOLERANCE, _MIN_DEGREES_OF_FREEDOM = 0.05, 8
_MAX_COPY_DISTANCE = 0.02  # the mean squared difference of two copies, over the variance within them


def merge_redundant_series(course: TimeCourse) -> tuple[TimeCourse, list[str]]:
    """Average the series of `course` that differ by no more than replicates do, and return notes on them.

    A merged series keeps the replicate scatter of its first member, since the others may be copies of it.
    """
    std, degrees_of_freedom = compute_std(course.samples), len(course.samples) - len(course.times)
    squares = (((course.samples - course.values[course.point_of_sample]) / std) ** 2).sum(axis=0)
    groups: dict[bytes, list[int]] = {}
    for series, rows in enumerate(course.series_rows):
        groups.setdefault(course.times[rows].tobytes(), []).append(series)
    means, kept_series, notes = course.values.copy(), np.ones(len(course.series_names), bool), []
    for members in map(np.array, groups.values()):
        points = np.flatnonzero(np.isin(course.series, members)).reshape(len(members), -1)
        values = course.values[points] / std
        distances = _compute_distances(values)
        is_redundant = distances < _MAX_COPY_DISTANCE * values.var(axis=1).mean()
        if degrees_of_freedom >= _MIN_DEGREES_OF_FREEDOM:
            # An F test over all genes. With 2 degrees of freedom less, the null expectation of F is 1.
            noise_sd = np.sqrt(np.maximum(squares / (degrees_of_freedom - 2), 1e-6))
            mean_variance = (1 / course.replicates[points]).mean(axis=1)
            f_ratios = _compute_distances(values / noise_sd) / (mean_variance[:, None] + mean_variance)
            standard_error = np.sqrt(2 / values[0].size + 2 / (degrees_of_freedom * len(std)))
            is_redundant |= f_ratios < 1 + _F_TOLERANCE + 3 * standard_error
        labels = connected_components(is_redundant, directed=False)[1]
        for label in np.flatnonzero(np.bincount(labels) > 1):
            cluster = np.flatnonzero(labels == label)
            means[points[cluster[0]]] = course.values[points[cluster]].mean(axis=0)
            kept_series[members[cluster[1:]]] = False
            names = format_names(sorted(course.series_names[series] for series in members[cluster]))
            notes.append(f"The series {names} differ only by noise, and were averaged into one.")
    if not notes:
        return course, notes
    kept_points = kept_series[course.series]
    kept_samples = kept_points[course.point_of_sample]
    return replace(
        course,
        values=means[kept_points],
        observation_counts=course.observation_counts[kept_points],
        times=course.times[kept_points],
        series=kept_series.cumsum()[course.series[kept_points]] - 1,
        series_names=tuple(
            name for name, is_kept in zip(course.series_names, kept_series, strict=True) if is_kept
        ),
        samples=(course.samples + (means - course.values)[course.point_of_sample])[kept_samples],
        point_of_sample=kept_points.cumsum()[course.point_of_sample[kept_samples]] - 1,
    ), notes


def _compute_distances(values: Floats) -> Floats:
    """Return the mean squared difference of each pair of series in `values` (series, times, genes)."""
    rows = (values - values.mean(axis=0)).reshape(len(values), -1)
    products = rows @ rows.T / rows.shape[1]
    return products.diagonal()[:, None] + products.diagonal() - 2 * products


def estimate_independent_fraction(design: SegmentedDesign, values: Floats) -> float:
    """Estimate the effective sample fraction from how `values` correlate between segments of `design`."""
    redundancy = 0.0
    for grid in design.grids:
        changes = np.diff(values[grid.points], axis=1).reshape(len(grid.segments), -1)
        unit_rows = standardize_rows(changes.T) if changes.size else changes
        redundancy += 2 * len(grid.times) * (np.triu(np.maximum(unit_rows @ unit_rows.T, 0), 1) ** 2).sum()
    return min(design.point_count / (design.point_count + redundancy) / _NULL_INDEPENDENT_FRACTION, 1.0)

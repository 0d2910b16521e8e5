"""Shifts of most genes at once, between series or between two times, as an undeclared batch causes.

A shift enters the error covariance as a random effect of each gene and segment, so that two genes that
shift together are no evidence of regulation.
"""

from __future__ import annotations

import numpy as np

from regulag._utils.typing import Floats
from regulag.methods.kinetic.time_grid import SegmentedDesign

_MIN_STEP_RATIO = 1.5  # of the median absolute change in an interval, over that in the adjacent intervals
_MIN_PERSISTENCE = 0.6  # the slope of the last levels of the series on their first levels
_MAX_SHIFT_VARIANCE = 50.0  # relative to the noise variance
_MEDIAN_INFLATION = 6.0  # a median over genes underestimates the shifts of the genes that shift most


def estimate_noise_variance(design: SegmentedDesign, values: Floats) -> float:
    """Estimate the noise variance of standardised `values` on `design`, in the genes that are smoother."""
    differences = [
        np.diff(values[grid.points], 2, axis=1).reshape(-1, values.shape[1]) for grid in design.grids
    ]
    squares = np.concatenate(differences) ** 2 / 6
    return float(np.clip(np.quantile(squares.mean(axis=0), 0.3), 1e-4, 1)) if len(squares) else 1.0


def model_level_shifts(
    design: SegmentedDesign, values: Floats, gene_count: int, noise_variance: float
) -> tuple[Floats, list[Floats]]:
    """Detect offsets between series, and steps between times.

    Args:
        design: The segments.
        values: Standardised values, points by columns.
        gene_count: The number of leading columns that are genes. The others are surrogates.
        noise_variance: The typical noise variance of `values`.

    Returns:
        `values` without the expected steps, which would distort a regulator's level, and the covariance of
        the shifts on each time grid, relative to the noise variance.
    """
    # An offset is present at the start of a series, and still at its end.
    starts, genes = design.bounds[:-1][np.diff(design.bounds) > 1], values[:, :gene_count]
    start_variance = genes[starts].var(axis=0) * len(starts) / max(len(starts) - 1, 1)
    offset = np.median(start_variance - ((genes[starts + 1] - genes[starts]) ** 2).mean(axis=0) / 2)
    ends = design.bounds[1:][np.diff(design.bounds) > 1] - 1
    deviations = genes[starts] - genes[starts].mean(axis=0)
    offset *= (deviations * genes[ends]).sum() > _MIN_PERSISTENCE * (deviations**2).sum()
    corrected, covariances = values.copy(), []
    for grid in design.grids:
        changes = np.diff(values[grid.points].mean(axis=0), axis=0)
        sizes, fractions = _detect_steps(np.diff(grid.times), changes[:, :gene_count])
        corrected[grid.points[:, 1:]] -= np.cumsum(fractions[:, None] * changes, axis=0)
        variances = _MEDIAN_INFLATION / noise_variance * np.append(max(offset, 0), fractions * sizes**2)
        steps = np.tri(len(grid.times))  # the first column is the offset
        covariances.append(np.minimum(variances, _MAX_SHIFT_VARIANCE) * steps @ steps.T)
    return corrected - corrected.mean(axis=0), covariances


def _detect_steps(intervals: Floats, changes: Floats) -> tuple[Floats, Floats]:
    """Return the median size of `changes` (intervals, genes), and the fraction of its square due to a step.

    A step is an inner interval in which the median gene changes much more than in both adjacent intervals.
    """
    sizes, fractions = np.median(np.abs(changes), axis=1), np.zeros(len(changes))
    threshold = max(_MIN_STEP_RATIO, 1 + 3 / np.sqrt(changes.shape[1]))
    for i in range(1, len(changes) - 1):
        # Change grows with the square root of the interval, as in a random walk, but noise does not shrink.
        expected = max(sizes[j] * np.sqrt(max(intervals[i] / intervals[j], 1)) for j in (i - 1, i + 1))
        if sizes[i] > threshold * expected:
            # The end of a stimulus is abrupt too, but it reverses the response so far.
            history = np.column_stack([changes[0], changes[:i].sum(axis=0)])
            size = np.median(np.abs(changes[i] - history @ np.linalg.lstsq(history, changes[i])[0]))
            fractions[i] = 1 - (expected / size) ** 2 if size > threshold * expected else 0
    return sizes, fractions

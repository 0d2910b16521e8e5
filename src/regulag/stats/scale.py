"""Variance-stabilising transformations, chosen from how the noise grows with the level."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from regulag._utils.typing import Floats
from regulag.timecourse import TimeCourse

_TRANSFORMS = {"log2": np.log2, "sqrt": np.sqrt}
# Slopes of log noise against log level. A square root stabilises a slope of 0.5, and a logarithm one of 1.
_MIN_SQRT_SLOPE, _MIN_LOG_SLOPE, _MAX_LOG_SLOPE = 0.3, 0.65, 1.8
_MIN_LOG_NOISE_RATIO = 0.08  # between high and low levels; a weaker trend needs no transformation
_MAX_STEP_COUNT = 2


def stabilize_variance(course: TimeCourse) -> tuple[TimeCourse, list[str]]:
    """Transform the values of `course` until their noise no longer grows with their level.

    The rule is applied again after a logarithm, so `X` and `2**X` end on the same scale.

    Args:
        course: A time course.

    Returns:
        The transformed time course, and the names of the transformations ("log2", "sqrt") in order.
    """
    return _select_steps(course, _MAX_STEP_COUNT)


def _select_steps(course: TimeCourse, max_count: int) -> tuple[TimeCourse, list[str]]:
    slope = _estimate_noise_slope(course) if max_count else 0
    if slope <= _MIN_SQRT_SLOPE:
        return course, []
    if slope <= _MIN_LOG_SLOPE or course.samples.min() == 0:
        return _transform_course(course, "sqrt"), ["sqrt"]
    transformed, steps = _select_steps(_transform_course(course, "log2"), max_count - 1)
    # A much steeper trend is not that of linear values, unless their logarithms need a transformation too.
    return (transformed, ["log2", *steps]) if steps or slope <= _MAX_LOG_SLOPE else (course, [])


def _transform_course(course: TimeCourse, step: str) -> TimeCourse:
    samples, steady = _TRANSFORMS[step](course.samples), course.steady_state
    if steady is not None:  # a knock-out may lie outside the domain of the transformation
        clipped = np.maximum(steady.values, course.samples.min() / 2)
        steady = replace(steady, values=_TRANSFORMS[step](clipped))
    return replace(course, samples=samples, values=course.point_means(samples), steady_state=steady)


def _estimate_noise_slope(course: TimeCourse) -> float:
    """Compare the absolute second differences above and below each gene's median level."""
    starts, minimum = np.flatnonzero(course.series[:-2] == course.series[2:]), course.samples.min()
    if minimum < 0 or len(starts) < 2:
        return 0
    before, middle, after = (course.values[starts + shift] for shift in range(3))
    level, noise = (before + middle + after) / 3, np.abs(middle - (before + after) / 2)
    is_high = level > np.median(level, axis=0)

    def compute_log_ratio(values: Floats) -> float:
        floor = 0.01 * values.mean(axis=0) + 1e-300
        high, low = (
            (values * half).sum(axis=0) / np.maximum(half.sum(axis=0), 1) for half in (is_high, ~is_high)
        )
        return float(np.log((high + floor) / (low + floor)).mean())

    noise_ratio, level_ratio = compute_log_ratio(noise), compute_log_ratio(level)
    return noise_ratio / level_ratio if noise_ratio > _MIN_LOG_NOISE_RATIO and level_ratio > 0 else 0

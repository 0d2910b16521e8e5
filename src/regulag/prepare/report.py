"""Descriptions of the preparation and the design, as `Network.info` stores them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regulag.timecourse import TimeCourse

_STORED_ACTIVITY_COUNT = 30


@dataclass(frozen=True)
class PreparationReport:
    """The messages of the stages so far.

    Attributes:
        steps: One sentence per transformation of the data.
        notes: Warnings about the data or the design.
    """

    steps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def extend(self, steps: Iterable[str] = (), notes: Iterable[str] = ()) -> PreparationReport:
        """Return a new report with those `steps` and `notes` appended that it does not have yet."""
        steps, notes = dict.fromkeys([*self.steps, *steps]), dict.fromkeys([*self.notes, *notes])
        return PreparationReport(tuple(steps), tuple(notes))


def describe_design(time_course: TimeCourse) -> dict[str, Any]:
    """Return the series, times and replicate counts of `time_course` as JSON values."""
    times, replicates = time_course.times, time_course.replicates
    series = [
        {"name": name, "times": times[rows].tolist(), "replicates": replicates[rows].tolist()}
        for name, rows in sorted(zip(time_course.series_names, time_course.series_rows, strict=True))
    ]
    return {
        "n_samples": len(time_course.samples),
        "n_transitions": time_course.n_transitions,
        "n_pairs": time_course.n_pairs,
        "step": time_course.step if time_course.n_transitions else None,
        "series": series if time_course.has_times else [],
        "set_aside": list(time_course.constant_genes),
    }


def describe_activity(time_course: TimeCourse) -> dict[str, Any] | None:
    """Return the activity of the best regulators of `time_course` at each time point, as JSON values."""
    if time_course.prior is None or (activity := time_course.activity) is None:
        return None
    best = np.argsort(-activity.statistics["score"], kind="stable")[:_STORED_ACTIVITY_COUNT]
    return {
        "regulators": [time_course.prior.regulators[column] for column in best],
        "series": [time_course.series_names[index] for index in time_course.series],
        "times": time_course.times.tolist(),
        "values": activity.values[:, best].T.round(4).tolist(),
        "standard_errors": activity.standard_errors[:, best].T.round(4).tolist(),
    }

"""Baseline (time zero) samples that several series share."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Array, Ints
from regulag.design.sample_design import SEPARATOR, SampleDesign
from regulag.errors import InputError

CONTROL_LABELS = r"control|ctrl|mock|untreated|unstimulated|uninfected|vehicle|dmso"
_CONTROL = re.compile(rf"(?i)|none|baseline|{CONTROL_LABELS}")


def share_baseline(design: SampleDesign, baseline: str | bool | None) -> tuple[Ints, Array, list[str]]:
    """Prepend the samples of a baseline series to each series that starts later.

    Args:
        design: The times and series of the samples.
        baseline: The name of the baseline series, None to detect it, or False to share no samples.

    Returns:
        The sample index and the series of each row of the time course, and the preparation steps.
    """
    times, series = design.times, design.series
    ranges = pd.Series(times).groupby(series).agg(["min", "max"])
    first, last = ranges["min"], ranges["max"]
    candidates = _find_baseline_series(first, last, baseline)
    rows, names, baseline_by_series = [np.arange(len(times))], [series], {}
    for name in ranges.index.difference(candidates) if candidates else []:
        source = _find_closest_series(name, [other for other in candidates if first[other] < first[name]])
        if source is not None and (first[name] > 0 or first[source] != 0):
            start = last[source] if last[source] <= 0 and last[source] < first[name] else first[source]
            rows.append(np.flatnonzero((series == source) & (times <= start)))
            names.append(np.full(len(rows[-1]), name, dtype=object))
            baseline_by_series[name] = source
    all_rows, all_names = np.concatenate(rows), np.concatenate(names)
    sources = sorted(set(baseline_by_series.values()))
    keep_mask = ~np.isin(all_names, [source for source in sources if first[source] == last[source]])
    step = f"Used the first samples of {format_names(sources)} to start the series "
    steps = [f"{step}{format_names(baseline_by_series)}."] if sources else []
    return all_rows[keep_mask], all_names[keep_mask], steps


def _find_baseline_series(first: pd.Series, last: pd.Series, baseline: str | bool | None) -> list[str]:
    if isinstance(baseline, str):
        requested = baseline.replace(" ", "").lower()
        if matches := [name for name in first.index if name.replace(" ", "").lower() == requested]:
            return matches
        raise InputError(
            f"There is no series {baseline!r}. "
            f"Set {format_option('baseline')} to one of {format_names(first.index, 20)}."
        )
    if baseline is False or len(first) < 2:
        return []
    early = list(first.index[first <= 0])
    if zero_only := [name for name in early if last[name] <= 0]:
        # A mutant sampled only at time zero is no baseline for a series whose own time zero is missing.
        return zero_only if len(zero_only) == len(early) else list(filter(_is_control, zero_only))
    return early if len(early) == 1 and (len(first) > 2 or baseline) else list(filter(_is_control, early))


def _is_control(name: str) -> bool:
    return any(map(_CONTROL.fullmatch, name.split(SEPARATOR)))


def _find_closest_series(name: str, candidates: list[str]) -> str | None:
    """Find the candidate that shares the most conditions with the series `name`. A tie gives None."""
    counts = [sum(map(str.__eq__, name.split(SEPARATOR), other.split(SEPARATOR))) for other in candidates]
    closest = [other for other, count in zip(candidates, counts, strict=True) if count == max(counts)]
    return closest[0] if len(closest) == 1 else None

"""Detection of series from times that restart in sample order."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_option
from regulag._utils.typing import Array, Ints
from regulag.design.column_names import is_replicate_header
from regulag.design.time_labels import parse_times
from regulag.errors import InputError


def try_parse_times(labels: Any, unit: str | None) -> tuple[Any, str | None]:
    """Parse `labels` in `unit`. Invalid labels are returned unchanged, as `time_labels` may define them."""
    try:
        return parse_times(labels, stated_unit=unit)
    except InputError:
        return np.asarray(labels, dtype=object), unit


def get_time_order(obs: pd.DataFrame) -> Array:
    """Return `obs["time"]`, or the order of first appearance if it holds unparsed labels."""
    return obs["time"].to_numpy() if obs["time"].dtype.kind == "f" else pd.factorize(obs["time"])[0]


def add_series(obs: pd.DataFrame, repeats: str | None, is_dream: bool, lines: Ints | None) -> list[str]:
    """Start a new series wherever the times restart, and return the notes.

    Args:
        obs: The sample metadata, to which the column `series` may be added.
        repeats: `"series"` or `"replicates"` overrides the detection.
        is_dream: Whether the table has the DREAM layout, in which restarts are series by default.
        lines: The line number of each sample, if the samples are rows of a text file.
    """
    times = get_time_order(obs)
    restarts = np.flatnonzero(np.diff(times) < 0) + 1
    if not len(restarts) or repeats == "replicates":
        return []
    breaks = restarts[:0] if lines is None else np.flatnonzero(np.diff(lines) > 1) + 1
    blocks = np.split(times, breaks)
    # Empty lines delimit series if each block has at least 3 times, all distinct, and overlaps the previous.
    is_delimited = len(blocks) > 1 and all(len(set(block)) == len(block) > 2 for block in blocks)
    is_delimited = is_delimited and all(block.min() < previous.max() for previous, block in pairwise(blocks))
    runs = blocks if is_delimited else np.split(times, restarts)
    is_regular = all(run[0] == times.min() for run in runs) or all(len(set(run)) > 2 for run in runs)
    has_repeats = len(set(times)) < len(times)
    has_runs = (
        (is_regular or is_delimited) if has_repeats else is_delimited and np.array_equal(restarts, breaks)
    )
    if repeats == "series" or (has_runs and is_dream):
        obs["series"] = np.repeat([str(k + 1) for k in range(len(runs))], [len(run) for run in runs])
        note = (
            f"The times restart, and each of the {len(runs)} runs was read as a series. If each sample "
            f"is a separate culture or animal, set {format_option('repeats')} to 'replicates'."
        )
        return [note] if repeats is None and not is_delimited else []
    note = (
        f"Samples with the same time were read as replicates. If the {len(runs)} runs of times are "
        f"separate experiments, add a series column, or set {format_option('repeats')} to 'series'."
    )
    # A column that labels the runs is classified later, as a condition or as a replicate.
    is_labeled = any(
        is_replicate_header(str(name))
        or np.array_equal(np.flatnonzero(np.diff(pd.factorize(cells)[0])) + 1, restarts)
        for name, cells in obs.items()
        if name != "time"
    )
    return [note] if has_runs and not is_labeled else []

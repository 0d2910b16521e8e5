"""Calendar dates, and times that are split into a day column and a clock column."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats
from regulag.errors import InputError

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_DATE = re.compile(
    rf"(?i)(\d{{4}}|\d\d?)([-/.])(\d\d?|[a-z]{{3}})\2(\d{{4}}|\d\d?)"
    rf"([ T]+{_CLOCK} ?(z|utc|[+-]\d\d:?(?:\d\d)?)?)?"
)
_DURATION = re.compile(r"-?\d+ days?,? \+?\d\d?:\d\d:\d\d(\.\d+)?")  # as pandas formats a timedelta
_MAX_OVERNIGHT_HOURS = 18  # a longer interval between days may separate independent experiments


def parse_dates(column: pd.Series) -> pd.Series:
    """Convert a text `column` of dates or pandas durations to that dtype. Other columns are unchanged."""
    if column.dtype.kind != "O":
        return column
    codes, distinct = pd.factorize(column.astype(object))
    texts = [str(label).strip() for label in distinct]
    labels = [text for text in dict.fromkeys(texts) if text.lower() not in ("", "na")]
    if labels and all(map(_DURATION.fullmatch, labels)):
        values = pd.Series(pd.to_timedelta(labels), labels)
    elif labels and all(matches := [_DATE.fullmatch(label) for label in labels]):
        values = pd.Series(_resolve_dates([match for match in matches if match]), labels)
    else:
        return column
    return values.reindex([*texts, ""]).iloc[codes].set_axis(column.index)


def _resolve_dates(matches: list[re.Match[str]]) -> pd.DatetimeIndex:
    """Parse dates in the only field order that is valid for all of them."""
    labels = format_names(match[0] for match in matches)
    if len({bool(match[6]) for match in matches}) > 1:
        raise InputError(f"Only some of the dates {labels} have a time zone. Add it to all, or remove it.")
    first = matches[0]
    # The groups of the year, the month and the day. Dates with points or month names start with the day.
    orders = (
        [(1, 3, 4)]
        if len(first[1]) == 4
        else [(4, 3, 1), (4, 1, 3)][: 1 + (first[2] != "." and first[3].isdigit())]
    )
    readings = []
    for year, month, day in orders:
        if all(match[month].isalpha() or int(match[month]) <= 12 for match in matches):
            texts = [f"{('20' + m[year])[-4:]}-{m[month]:0>2}-{m[day]:0>2}{m[5] or ''}" for m in matches]
            readings.append(pd.to_datetime(texts, format="mixed", utc=True, errors="coerce"))
    if not (readings := [dates for dates in readings if not dates.hasnans]):
        raise InputError(f"The dates {labels} include an invalid date. Write them as in 2024-03-01 18:00.")
    if not (readings[0] - readings[0].min()).equals(readings[-1] - readings[-1].min()):
        raise InputError(
            f"The dates {labels} may start with the day or the month. Write them as in 2024-03-01."
        )
    return readings[0]


def parse_time_of_day(labels: pd.Series) -> Floats | None:
    """Return `labels` such as `18:30` or `ZT14` in hours, or None if any is not a time of day."""
    hours = {"": np.nan}
    for label in set(labels) - {""}:
        if zeitgeber := re.fullmatch(r"(?i)[zc]t[ _]?(\d\d?(\.\d+)?)", label):
            hours[label] = float(zeitgeber[1])
        elif re.fullmatch(_CLOCK, label.lower()) and pd.notna(
            time := pd.to_datetime(f"2000-01-01 {label}", errors="coerce")
        ):
            hours[label] = time.hour + time.minute / 60 + time.second / 3600
        else:
            return None
    return (
        np.array([hours[label] for label in labels])
        if len(hours) > 1 and np.nanmax([*hours.values()]) <= 24
        else None
    )


def combine_days_and_hours(
    days: pd.Series, hours: pd.Series, groupings: list[pd.Series], is_day_selected: bool
) -> Floats | None:
    """Return the hours since the start of the first day, or None if the selected column suffices.

    Args:
        days: The day number of each sample, named after its column.
        hours: The time of day of each sample, named after its column.
        groupings: Labels that may identify independent experiments, such as replicates.
        is_day_selected: Whether the time column is that of `days`, instead of that of `hours`.
    """
    elapsed = 24 * (days - days.min()) + hours
    for labels in groupings:
        groups = elapsed.groupby(labels.to_numpy())
        ranges = groups.agg(["min", "max"]).sort_values("min").to_numpy()
        are_disjoint = (ranges[1:, 0] > ranges[:-1, 1]).all() and (ranges[:, 0] < ranges[:, 1]).all()
        if len(ranges) > 1 and are_disjoint and np.ptp(ranges[:, 0] % 24) < 1e-6:
            elapsed -= groups.transform("min") - ranges[0, 0]  # the protocol was repeated on later dates
            break
    by_day = hours.groupby(days)
    if is_day_selected:  # replicates that are harvested minutes apart remain one time point
        return elapsed.to_numpy() if (by_day.max() - by_day.min()).max() >= 1 else None
    if np.allclose(elapsed, hours, equal_nan=True):
        return None
    is_repeated = by_day.nunique().min() == hours.nunique() > 1
    if (is_repeated or hours.min() == 0) and np.diff(
        np.unique(elapsed.dropna())
    ).max() > _MAX_OVERNIGHT_HOURS:
        raise InputError(
            f"The column {days.name!r} may distinguish the days of one course or repeated experiments. Set "
            f"{format_option('time')} to {days.name!r} to combine it with {hours.name!r}, or to "
            f"'obs:{hours.name}' to ignore it."
        )
    return elapsed.to_numpy()

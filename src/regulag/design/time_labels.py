"""Conversion of time labels such as `30m` and `day 2` to numbers in one unit."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats
from regulag.design.dates import parse_dates
from regulag.errors import InputError

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "week": 604800, "month": 2629800, "year": 31557600}
_MISSING_LABELS = ("", "na", "nan", "n/a", "#n/a", "-")  # in lower case
_UNIT = re.compile(
    r"(?P<s>s|secs?|seconds?)|(?P<min>m|mins?|minutes?|mp[it]|')|(?P<h>h|hrs?|hours?|hp[a-z]|ha[fgipst])"
    r"|(?P<d>d|days?|dp[a-z]|da[aefgipst]|div)|(?P<week>w|wks?|weeks?|wp[a-z]|wa[fgipst])"
    r"|(?P<month>mos?|months?)|(?P<year>y|yrs?|years?)"
)
# As prefixes, some units more often form a sample name (S1, M2) or a gene name (daf-2, HAP1).
_PREFIX_UNITS = {"zt": "h", "ct": "h", "e": "d"} | dict.fromkeys(
    ["s", "m", "y", "daf", "das", "hap", "has", "hat", "waf"]
)
_NUMBER = r"(?:\d{1,15}(?:[.,]\d{0,30})?|[.,]\d{1,30})(?:e[+-]?\d{1,2})?"
_TIME_WORD = r"time(?:[ _.-]?point)?s?"
_LABEL = re.compile(rf"(?:(?:{_TIME_WORD}|tp|t|x)[ _=:.]*?)?(?:([a-z]+)[ _.]*?)??([+-]?)({_NUMBER}.*)")
_TIME_HEADER = re.compile(rf"{_TIME_WORD}(?:[ _.]*[(\[](.*)[)\]]|[ _.]+(\w+)\.?)?")
_TERM = re.compile(rf"({_NUMBER})[ _-]*([a-z']*)\.? *")
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")
# The reference event in `4 h p.i.` and `day 2 after sowing`. The group captures its initial.
_EVENT = re.compile(r"[ ._-]+(?:(?:post|after)[ _-]*|p\.? ?(?=[^m]\.?$))([a-z])[a-z ._-]*$")
_ABBREVIATED_EVENT = re.compile(r"\d[ _-]*[mhdw][pa]([a-xz])$")
_TO_ASCII = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}\N{ACUTE ACCENT}", "-'''")

Time = tuple[Fraction, str | None]  # the amount and the unit


def parse_unit(word: str) -> str | None:
    """Return the key of `SECONDS` that `word` spells, or None if it is not a time unit."""
    match = _UNIT.fullmatch(word.lower())
    return match.lastgroup if match else None


def is_time_header(header: str) -> bool:
    """Whether `header` names a time column, as `Time`, `time (min)` and `timepoint` do."""
    match = _TIME_HEADER.fullmatch(header.lower())
    return bool(match and (not match[2] or parse_unit(match[2])))


def parse_header_unit(header: str) -> str | None:
    """Return the time unit in a `header` such as `time (min)`, `time_h` or `day`."""
    if bracketed := re.fullmatch(rf"{_TIME_WORD}\s*[(\[](.*)[)\]]", header.lower()):
        words = re.sub(r"\b([hm])\1?:(mm|ss)\S*", r"\1", bracketed[1]).split()  # hh:mm is in hours
        words = ["h" if word in ("zt", "ct") else word for word in words]
        return next(filter(None, map(parse_unit, words)), bracketed[1] if bracketed[1].isalpha() else None)
    words = re.findall(r"[a-z]+", header.lower())
    if len(words) > 2 and words[1] in ("post", "after", "since") and (unit := parse_unit(words[0])):
        return unit
    return parse_unit(words[-1]) if words and (len(words) > 1 or len(words[0]) > 1) else None


def parse_label(label: object) -> Time | None:
    """Return the amount and the optional unit of `label`, or None if it is not a time."""
    text = " ".join(str(label).lower().translate(_TO_ASCII).split())
    if len(text) >= 60:
        return None
    if clock := _CLOCK.fullmatch(text):
        minutes = int(clock[1]) * 60 + int(clock[2]) + Fraction(int(clock[3] or 0), 60)
        return (minutes, "min") if clock[3] else (minutes / 60, None)  # 1:30 is 1.5 hours or minutes
    if event := _EVENT.search(text):
        time = parse_label(text[: event.start()])
        return time if time and time[1] else None
    if not (match := _LABEL.fullmatch(text)):
        return None
    prefix, sign, rest = match.groups()
    terms = _TERM.findall(rest)
    if _TERM.sub("", rest) or (prefix and (len(terms) > 1 or terms[0][1])):
        return None
    amounts = [Fraction(number.replace(",", ".")) * (-1 if sign == "-" else 1) for number, _ in terms]
    if not prefix and len(terms) == 1 and not terms[0][1]:
        return amounts[0], None
    units = [_PREFIX_UNITS.get(prefix, parse_unit(prefix or word)) for _, word in terms]
    if len(terms) == 2 and units[0] == "h" and not terms[1][1] and re.fullmatch(r"[0-5]\d", terms[1][0]):
        units[1] = "min"  # 1h30 is a time, whereas 1h2 is a replicate
    sizes = [SECONDS.get(unit or "", 0) for unit in units]
    if 0 in sizes or sizes != sorted(set(sizes), reverse=True):
        return None
    return sum((a * size for a, size in zip(amounts, sizes, strict=True)), Fraction()) / sizes[-1], units[-1]


def is_mostly_times(labels: Sequence[Any]) -> bool:
    """Whether more than half of `labels` are times. Long sequences are subsampled."""
    subsample = labels[:: max(1, len(labels) // 200)]
    return 2 * sum(parse_label(label) is not None for label in subsample) > len(subsample)


def parse_times(
    labels: Any, *, stated_unit: str | None = None, time_unit: str | None = None, time_labels: Any = None
) -> tuple[Floats, str | None]:
    """Convert a column of times to numbers, and return them with their unit. An empty cell becomes NaN.

    Args:
        labels: Numbers, durations, dates, or text such as `30m` and `day 2`.
        stated_unit: The unit that the data states for unitless numbers.
        time_unit: The unit of the result, and of unitless numbers if `stated_unit` is None.
            Defaults to `stated_unit`, or else to the smallest unit in `labels`.
        time_labels: Times for labels that cannot be parsed, as a mapping or as strings such as `pre=-30m`.
    """
    column = parse_dates(pd.Series(labels)) if time_labels is None else pd.Series(labels)
    if column.dtype.kind in "mM":
        elapsed = column - column.min() if column.dtype.kind == "M" else column
        column, stated_unit = elapsed.dt.total_seconds() / 3600, "h"
    stated, requested = (unit and (parse_unit(str(unit)) or str(unit)) for unit in (stated_unit, time_unit))
    default_unit = stated or requested
    overrides = _parse_overrides(time_labels)
    if column.dtype.kind in "iuf" and not overrides:
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        if column.dtype == np.float32:
            numbers = column.to_numpy().astype(str).astype(np.float64)  # 0.1, and not 0.10000000149
        ratio = _compute_unit_ratio(default_unit, requested or stated)
        return numbers * ratio.numerator / ratio.denominator, requested or stated

    codes, distinct = pd.factorize(column.astype(object))
    texts = [str(label).strip() for label in distinct]
    times = _parse_labels(texts, overrides, default_unit)
    units = {unit for _, unit in times.values() if unit}
    unitless = [label for label, (amount, unit) in times.items() if amount and not unit]
    if units and unitless and not default_unit:
        raise InputError(
            f"The times {format_names(unitless)} have no unit, and the others are in "
            f"{format_names(sorted(units))}. Add their unit, or set {format_option('time_unit')}."
        )
    result_unit = requested or stated or min(units, key=SECONDS.__getitem__, default=None)
    values = {
        label: float(amount * _compute_unit_ratio(unit or default_unit or result_unit, result_unit))
        for label, (amount, unit) in times.items()
    }
    return np.array([*(values.get(text, math.nan) for text in texts), math.nan])[codes], result_unit


def _parse_labels(labels: list[str], overrides: dict[str, Any], default_unit: str | None) -> dict[str, Time]:
    texts = {label: overrides.get(label.lower(), label) for label in labels}
    parsed = {
        label: parse_label(text) for label, text in texts.items() if text.lower() not in _MISSING_LABELS
    }
    if invalid := [label for label, time in parsed.items() if time is None]:
        raise InputError(
            f"These labels are not times: {format_names(invalid, 50)}. Use times such as 0, 30m, 1h or "
            f"day 2, or map each label to a time with {format_option('time_labels')}, as in '{invalid[0]}=0'."
        )
    times = {label: time for label, time in parsed.items() if time}
    literal = {label: time for label, time in times.items() if label.lower() not in overrides}
    _reject_ambiguous_labels(literal, default_unit)
    if len(literal) == len(times):
        _reject_wrapped_cycle(times)
    times |= _resolve_clock_times(literal, default_unit)
    return times | {label: (abs(times[label][0]), times[label][1]) for label in _find_hyphenated(literal)}


def _find_hyphenated(times: dict[str, Time]) -> list[str]:
    """Find labels whose dash is a hyphen, as among `day-0, day-1`. Beside `D0` or `D3` it is a minus sign."""
    dashed = [label for label in times if re.search(r"(?i)[a-z]-\d", label)]
    others = [label for label in times if label not in dashed and (times[label][0] or label[0].isalpha())]
    return dashed if not others or any(times[label][0] == 0 for label in dashed) else []


def _reject_ambiguous_labels(times: dict[str, Time], default_unit: str | None) -> None:
    if grouped := [label for label in times if re.search(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)", label)]:
        raise InputError(
            f"In the times {format_names(grouped)} the comma may be a decimal mark or a thousands separator. "
            "Use a decimal point, or remove the comma."
        )
    if labels := _find_possible_months(times, default_unit):
        raise InputError(f"The times {format_names(labels)} may be minutes or months. Write min or mo.")
    matches = {
        label: _EVENT.search(label.lower()) or _ABBREVIATED_EVENT.search(label.lower()) for label in times
    }
    if len(events := {match[1]: label for label, match in matches.items() if match}) > 1:
        raise InputError(
            f"The times {format_names(events.values())} are relative to different events. Use one reference "
            f"event, or map each label to a time with {format_option('time_labels')}."
        )


def _reject_wrapped_cycle(times: dict[str, Time]) -> None:
    """Reject zeitgeber or circadian times that may restart from zero within the course."""
    hours = list(dict.fromkeys(amount for amount, _ in times.values()))
    if (
        all(re.match(r"(?i)[zc]t", label) for label in times)
        and (restart := _find_day_start(hours)) is not None
    ):
        wrapped = [
            f"{label}={float(amount + 24):g}h" for label, (amount, _) in times.items() if amount < restart
        ]
        raise InputError(
            f"The times {format_names(times, 12)} may pass 24 h and restart, so their order is ambiguous. "
            f"Add a column 'day', or set {format_option('time_labels')} to {format_names(wrapped, 24)} if "
            f"they restart, and to '{min(times, key=times.__getitem__)}={float(min(hours)):g}h' if not."
        )


def _find_possible_months(times: dict[str, Time], default_unit: str | None) -> list[str]:
    """Find labels such as `3m` and `3 mpi`, if the other times make months as likely as minutes."""
    candidates = {
        label: abs(amount)
        for label, (amount, _) in times.items()
        if amount and re.fullmatch(r"\D*[\d.,]+[ _-]*m(p[it])?\.?", _EVENT.sub("", label.lower()))
    }
    others = [
        (amount, size)
        for label, (amount, unit) in times.items()
        if amount and label not in candidates and (size := SECONDS.get(unit or default_unit or ""))
    ]
    largest = max((size for _, size in others), default=0)
    indicators = (
        all(size >= SECONDS["d"] for _, size in others),
        any(amount * size >= SECONDS["week"] for amount, size in others),
        all(amount <= 12 or amount in (18, 24) for amount in candidates.values()),
    )
    is_ambiguous = largest >= SECONDS["month"] or (largest >= SECONDS["d"] and sum(indicators) > 1)
    return list(candidates) if is_ambiguous else []


def _resolve_clock_times(times: dict[str, Time], default_unit: str | None) -> dict[str, Time]:
    """Validate labels with colons, and return those such as `1:30` whose unit follows from the others."""
    clocks = {label: time for label, time in times.items() if _CLOCK.fullmatch(label)}
    hours = [amount / 60 if unit else amount for amount, unit in clocks.values()]
    if len(clocks) == len(times) and _may_cross_midnight(list(dict.fromkeys(hours))):
        raise InputError(
            f"The times {format_names(clocks)} may be times of day that cross midnight, so their order is "
            "ambiguous. Add the dates, as in 2024-03-01 18:00, or use the elapsed time, as in 8h."
        )
    unitless = {label: amount for label, (amount, unit) in clocks.items() if not unit}
    if len(unitless) < len(clocks):  # spreadsheets save 6:00 beside 24:00:00
        return {label: (amount * 60, "min") for label, amount in unitless.items()}
    if unitless and default_unit not in (None, "h", "min"):
        raise InputError(
            f"The times {format_names(unitless)} are hours:minutes or minutes:seconds, but the unit is "
            f"{default_unit!r}. Write them as 1:30:00, or set {format_option('time_unit')} to h or min."
        )
    return {}


def _find_day_start(hours: list[Fraction]) -> Fraction | None:
    """Return the first hour of the course, if the distinct `hours` in sample order may cross 24 h."""
    ordered = sorted(hours)
    if len(hours) < 2 or ordered[-1] > 24:
        return None
    intervals, overnight = [b - a for a, b in pairwise(ordered)], 24 - ordered[-1] + ordered[0]
    start = ordered.index(hours[0])
    if start and hours == ordered[start:] + ordered[:start] and 0 < overnight < 12:
        return hours[0]
    # Durations start near zero, and their last sampling interval is often the longest.
    is_duration = hours == ordered and intervals[-1] == max(intervals)
    has_gap = max(intervals) > overnight > 0 and not is_duration
    return ordered[intervals.index(max(intervals)) + 1] if has_gap else None


def _may_cross_midnight(hours: list[Fraction]) -> bool:
    """Whether the distinct clock `hours`, in sample order, are also plausible as a course across midnight."""
    if len(hours) < 2 or max(hours) >= 24:
        return False
    ordered = sorted(hours)
    covers_day = max(b - a for a, b in pairwise(ordered)) >= 24 - ordered[-1] + ordered[0]
    return _find_day_start(hours) is not None or (covers_day and (ordered[0] > 0 or hours != ordered))


def _parse_overrides(time_labels: Any) -> dict[str, str]:
    if isinstance(time_labels, Mapping | pd.Series):
        pairs = list(time_labels.items())
    else:
        pairs = [
            str(item).rpartition("=")[::2] for item in np.ravel([] if time_labels is None else time_labels)
        ]
    if invalid := [f"{label}={time}" for label, time in pairs if label == "" or not parse_label(time)]:
        raise InputError(
            f"Each entry of {format_option('time_labels')} must be a label and a time, as in 'pre=-30m'; "
            f"got {format_names(invalid)}."
        )
    return {str(label).strip().lower(): str(time) for label, time in pairs}


def _compute_unit_ratio(unit: str | None, requested: str | None) -> Fraction:
    if unit == requested:
        return Fraction(1)
    if unit not in SECONDS or requested not in SECONDS:
        raise InputError(
            f"Times in {unit!r} cannot be converted to {requested!r}. Set {format_option('time_unit')} "
            f"to one of {', '.join(SECONDS)}, or omit it."
        )
    return Fraction(SECONDS[unit], SECONDS[requested])

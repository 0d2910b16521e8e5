"""The time and the series of each sample, resolved from the sample metadata."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Array, Floats, Ints
from regulag.design.column_names import (
    SAMPLE_PREFIX,
    HeaderPattern,
    is_design_header,
    is_group_header,
    is_replicate_header,
    is_sample_header,
    is_unit_header,
    match_any,
)
from regulag.design.dates import combine_days_and_hours, parse_time_of_day
from regulag.design.time_labels import (
    SECONDS,
    is_mostly_times,
    is_time_header,
    parse_header_unit,
    parse_label,
    parse_times,
    parse_unit,
)
from regulag.errors import InputError

SEPARATOR = ", "  # between the conditions in a series name
_EVENT_SEPARATOR = r"(?i)[\W_](?:post|after|since)[\W_]"
_is_cycle_header = HeaderPattern(r"(time(point)?)?(zt|ct|zeitgeber|circadian)(time)?(h|hours?)?")
# A word `date` or `day`, unless the header refers to a time of day or to a later laboratory step.
_is_day_header = re.compile(
    r"(?i)(?!.*(time|hour|extract|librar|seq|run|prep|birth|submi))(.*[^a-z]|sampl\w+|collection|harvest)?"
    r"(date|day|datum)s?([^a-z].*)?"
).fullmatch


@dataclass(frozen=True)
class SampleDesign:
    """The time and the conditions of each sample.

    Args:
        times: The time of each sample, NaN where it is missing.
        conditions: The series columns as categorical text, with `""` for a missing cell.
        time_unit: The unit of `times`, if known.
    """

    times: Floats
    conditions: pd.DataFrame
    time_unit: str | None

    @property
    def series(self) -> Array:
        """The series name of each sample."""
        return format_series_names(self.conditions)


def to_column_list(columns: Any) -> list[str]:
    """Convert `columns`, which is None, one name or several names, to a list."""
    if columns is None:
        return []
    return [str(name) for name in columns] if pd.api.types.is_list_like(columns) else [str(columns)]


def find_column(obs: pd.DataFrame, name: str) -> str | None:
    """Find the column `name` of `obs` in any letter case. `time` also matches headers like `Time (min)`."""
    if name in obs:
        return name
    matches = [column for column in obs if str(column).strip().lower() == name.strip().lower()]
    if not matches and is_time_header(name):
        matches = [column for column in obs if is_time_header(str(column))]
        matches = matches if name.lower() == "time" else [column for column in matches if column == "time"]
    if len(matches) > 1:
        fix = f"Set {format_option('time')} to" if is_time_header(name) else "Use"
        raise InputError(
            f"The columns {format_names(matches)} all match {name!r}. {fix} the exact name of one."
        )
    return matches[0] if matches else None


class _LiteralColumn(str):
    """A column selected with the prefix `obs:`, which is neither replaced nor combined with another."""

    __slots__ = ()


def require_column(obs: pd.DataFrame, name: str, role: str) -> str:
    """Find the column `name` of `obs`, or raise an error that cites the option `role`.

    The name `time` also selects a column such as `Hours`, if no column is named like `time` or if that
    column only numbers the time points. `obs:time` selects the column as it is.
    """
    is_literal = isinstance(name, _LiteralColumn) or name.startswith(SAMPLE_PREFIX)
    if is_literal and (column := find_column(obs, name.removeprefix(SAMPLE_PREFIX))):
        return _LiteralColumn(column)
    column = find_column(obs, name)
    candidates = (
        [] if name != "time" else _find_measured_times(obs, column) if column else _find_implicit_times(obs)
    )
    if column and len(candidates) > 1:
        raise InputError(
            f"The column {column!r} holds time indices, and {format_names(candidates)} could each hold the "
            f"measured times. Select one with {format_option('time')}."
        )
    if len(candidates) == 1 or column:
        return candidates[0] if len(candidates) == 1 else str(column)
    fix = f"a sample sheet with {format_option('samples')} that lists the name and the {role} of each sample"
    if len(obs.columns):
        fix = f"Set {format_option(role)} to one of {format_names(obs.columns, 30)}, or provide {fix}."
    else:
        fix = f"Provide {fix}. The samples are {format_names(obs.index)}."
    if role == "time":
        text = [name for name, cells in obs.items() if cells.dtype.kind == "O" and name != "series"]
        if candidates := [name for name in text if is_mostly_times(obs[name].array)]:
            fix += f" The column {format_names(candidates)} looks like times."
        fix += " Data without times requires a static method, such as genie3, aracne or clr."
    raise InputError(f"The data has no {role} column {name!r}. {fix}")


def _find_implicit_times(obs: pd.DataFrame) -> list[str]:
    """Find the columns that hold times although they are not named `time`: `ZT`, `Hours`, or a clock."""
    names = [name for name in obs if isinstance(name, str)]
    clocks = [name for name in names if _is_cycle_header(name)] or list(_find_clock_columns(obs))
    return clocks or [
        name for name in names if len(name) > 2 and parse_unit(re.split(_EVENT_SEPARATOR, name)[0])
    ]


def _find_measured_times(obs: pd.DataFrame, column: str) -> list[str]:
    """Find the columns with measured times, if `column` holds time indices such as `T1, T2, T3`."""
    indices, unit = _try_parse_times(obs, column)
    distinct = np.unique(indices[np.isfinite(indices)])
    if unit or len(distinct) < 2 or distinct[0] not in (0, 1) or (np.diff(distinct) != 1).any():
        return []
    measured = []
    for name, cells in obs.items():
        # D1 and H2 are often plate wells, so a label must start with its number unless the header has a unit.
        starts_with_number = all(str(cell)[:1] in "-0123456789" for cell in cells.iloc[:200].dropna())
        if parse_header_unit(str(name)) or (cells.dtype.kind == "O" and starts_with_number):
            times, unit = _try_parse_times(obs, name)
            ranges = pd.Series(times).groupby(indices).agg(["min", "max"]).to_numpy()
            is_increasing = (ranges[1:, 0] > ranges[:-1, 1]).all()
            # Floats in `time` may be parsed times, which another evenly spaced column does not improve on.
            is_parsed = (
                column == "time"
                and obs[column].dtype.kind == "f"
                and np.allclose(np.diff(ranges[:, 0], 2), 0)
            )
            if (
                unit in SECONDS
                and is_increasing
                and not (is_parsed or np.array_equal(times, indices, equal_nan=True))
            ):
                measured.append(str(name))
    return measured


def _try_parse_times(obs: pd.DataFrame, column: Any) -> tuple[Floats, str | None]:
    """Return the times in `column` and their unit, or NaN if it does not hold times."""
    try:
        return parse_times(obs[column], stated_unit=parse_header_unit(str(column)))
    except InputError:
        return np.full(len(obs), np.nan), None


def describe_time_column_choice(obs: pd.DataFrame, used: str) -> list[str]:
    """Return a note on the time column `used`, if `obs` has both time indices and measured times."""
    if (column := find_column(obs, "time")) is None:
        return [
            f"The times were read from the column {used!r}. To use another, set {format_option('time')}."
        ] * (used in _find_implicit_times(obs))
    if not (measured := _find_measured_times(obs, column)):
        return []
    return [
        f"The column {column!r} numbers the times, and {format_names(measured)} measures them. {used!r} was "
        f"used. To use the other column, set {format_option('time')} to 'obs:{column}'."
    ]


def get_conditions(obs: pd.DataFrame, series: Any, role: str = "series") -> pd.DataFrame:
    """Return columns of `obs` as categorical text.

    Args:
        obs: The sample metadata.
        series: Column names, as a list or comma-separated. None selects the column `role`, if it exists.
        role: The option that error messages cite.
    """
    names = [role] if series is None and find_column(obs, role) else to_column_list(series)
    if len(names) == 1 and not find_column(obs, names[0]):
        names = [name.strip() for name in names[0].split(",")]
    columns = [require_column(obs, name, role) for name in names]
    return pd.DataFrame({column: _to_labels(obs[column]) for column in columns}, index=range(len(obs)))


def _to_labels(column: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(column)
    texts = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in [*distinct, ""]]
    normalized = np.array([unicodedata.normalize("NFKC", text).strip() for text in texts], dtype=object)
    merged_codes, labels = pd.factorize(np.where(normalized == "NA", "", normalized), sort=True)
    return pd.Categorical.from_codes(merged_codes[codes], pd.Index(labels))


def encode_series(conditions: pd.DataFrame) -> Ints:
    """Encode each row of `conditions` as an integer, in alphabetical order of the combinations."""
    codes = np.zeros(len(conditions), dtype=np.int64)
    for _, column in conditions.items():
        codes = pd.factorize(codes * len(column.cat.categories) + column.cat.codes.to_numpy(), sort=True)[0]
    return codes


def format_series_names(conditions: pd.DataFrame) -> Array:
    """Join each row of `conditions` into a series name."""
    _, first_rows, codes = np.unique(encode_series(conditions), return_index=True, return_inverse=True)
    names = [SEPARATOR.join(row) if len(row) else "all" for row in conditions.iloc[first_rows].to_numpy()]
    return np.array(names, dtype=object)[codes]


def read_design(
    adata: AnnData, time: str, series: Any, time_unit: str | None = None, time_labels: Any = None
) -> SampleDesign:
    """Find and parse the time and series columns.

    Args:
        adata: The data, of which `obs` and the time unit are read.
        time: The name of the time column.
        series: The names of the series columns, as in `get_conditions`.
        time_unit: The unit of the result.
        time_labels: Times for labels that cannot be parsed, as in `parse_times`.
    """
    column = require_column(adata.obs, time, "time")
    stored_unit = adata.uns.get(provenance.TIME_UNIT) if is_time_header(column) else None
    stated_unit, labels = parse_header_unit(str(column)) or stored_unit, _get_time_labels(adata.obs, column)
    is_literal = isinstance(column, _LiteralColumn) or time_labels is not None
    if not is_literal and (hours := _combine_time_columns(adata.obs, column)) is not None:
        stated_unit, labels = "h", pd.Series(hours)
    if not stated_unit and (unit_column := _find_unit_column(adata.obs)):
        labels = pd.Series(map(_append_unit, _to_labels(labels), _to_labels(adata.obs[unit_column])))
    times, unit = parse_times(labels, stated_unit=stated_unit, time_unit=time_unit, time_labels=time_labels)
    return SampleDesign(times, get_conditions(adata.obs, series), unit)


def list_time_qualifiers(obs: pd.DataFrame) -> list[str]:
    """List the columns of `obs` that, besides the time column, may determine the times."""
    days, clocks = list(filter(_is_day_header, map(str, obs))), _find_clock_columns(obs)
    combined = [*days, *clocks, *_list_grouping_columns(obs)] if days and clocks else []
    indices = [name for name in obs if is_time_header(str(name)) and _find_measured_times(obs, name)]
    return list(dict.fromkeys(filter(None, [*combined, *indices, _find_unit_column(obs)])))


def _get_time_labels(obs: pd.DataFrame, column: str) -> pd.Series:
    """Return the cells of `column`, with the prefix `ZT` for plain numbers under that header."""
    if not _is_cycle_header(str(column)):
        return obs[column]
    return pd.Series([f"ZT{label}" if label[:1].isdigit() else label for label in _to_labels(obs[column])])


def _find_clock_columns(obs: pd.DataFrame) -> dict[str, Floats]:
    """Map each column that holds times of day to its hours."""
    names = [
        name
        for name in obs
        if _is_cycle_header(str(name))
        or obs[name].iloc[:50].astype(str).str.contains(r"(?i)^(?:[zc]t ?|\d\d?:)\d").any()
    ]
    hours = {name: parse_time_of_day(pd.Series(_to_labels(_get_time_labels(obs, name)))) for name in names}
    return {name: values for name, values in hours.items() if values is not None}


def _list_grouping_columns(obs: pd.DataFrame) -> list[str]:
    predicates = (is_replicate_header, is_group_header, is_sample_header, is_design_header)
    return [name for name in obs if match_any(str(name), *predicates) and not parse_header_unit(str(name))]


def _combine_time_columns(obs: pd.DataFrame, column: str) -> Floats | None:
    """Return elapsed hours, if `column` is one of a day column and a clock column that are both required."""
    day_columns = [name for name in obs if _is_day_header(str(name))]
    clocks = _find_clock_columns(obs) if day_columns else {}
    is_day_selected = column in day_columns
    if not clocks or not (is_day_selected or column in clocks):
        return None
    day_column, clock_column = (column, next(iter(clocks))) if is_day_selected else (day_columns[0], column)
    days = pd.Series(parse_times(obs[day_column], time_unit="d")[0].round(), name=day_column)
    groupings = [pd.Series(_to_labels(obs[name]).codes) for name in _list_grouping_columns(obs)]
    elapsed = combine_days_and_hours(
        days, pd.Series(clocks[clock_column], name=clock_column), groupings, is_day_selected
    )
    is_cycle = _get_time_labels(obs, clock_column).astype(str).str.match("(?i)[zc]t").any()
    return elapsed if elapsed is None or is_cycle else elapsed - np.nanmin(elapsed)


def _find_unit_column(obs: pd.DataFrame) -> str | None:
    for name in obs:
        words = set(_to_labels(obs[name]).categories) - {""} if is_unit_header(str(name)) else set()
        if words and all(parse_unit(word) and word != "M" for word in words):  # M is molar
            return name
    return None


def _append_unit(label: str, unit: str) -> str:
    time = parse_label(label)
    return f"{label} {unit}" if time and time[1] is None else label


def assign_design_columns(adata: AnnData, design: SampleDesign) -> AnnData:
    """Write `design` to `obs["time"]`, `obs["series"]` and the time unit of `adata`, in place."""
    adata.obs["time"], adata.obs["series"] = design.times, design.series
    if design.time_unit:
        adata.uns[provenance.TIME_UNIT] = design.time_unit
    return adata


def check_complete(design: SampleDesign, names: pd.Index) -> None:
    """Reject a `design` with a missing time or series, or a misspelt label. `names` are the sample names."""
    if (is_missing := ~np.isfinite(design.times)).any():
        raise InputError(
            f"The samples {format_names(names[is_missing])} have no time. Add it, or remove them."
        )
    for name, column in design.conditions.items():
        is_filled = (column != "").to_numpy()
        is_missing = ~is_filled & (design.times > max(design.times.min(), 0))
        # With several columns an empty cell may be a condition, unless only the first time has labels.
        is_first_only = (
            column[is_filled].nunique() > 1 and (design.times[is_filled] == design.times.min()).all()
        )
        if is_missing.any() and is_filled.any() and (design.conditions.shape[1] == 1 or is_first_only):
            raise InputError(
                f"The samples {format_names(names[is_missing])} have nothing in the column {name!r}. Add "
                "their labels: only a baseline that all series share may have an empty cell."
            )
        spellings = pd.Series(column.unique().astype(str))
        variants = spellings[spellings.str.lower().str.rstrip(".,;").duplicated(keep=False)]
        time_counts = [len(np.unique(design.times[(column == label).to_numpy()])) for label in variants]
        if min(time_counts, default=np.inf) < len(np.unique(design.times)):  # complete courses are distinct
            raise InputError(
                f"The labels {format_names(variants)} in the column {name!r} differ only in case or "
                "punctuation. Spell them identically."
            )


def describe_design_anomalies(design: SampleDesign, times: Floats, series: Array) -> list[str]:
    """Return notes on likely errors in `design`. `times` and `series` include the shared baselines."""
    notes = []
    ranges = pd.Series(times).groupby(series).agg(["min", "max"])
    if len(single := ranges.index[ranges["min"] == ranges["max"]]) and len(ranges) > 1:
        notes.append(f"The series {format_names(single)} have one time only, and therefore no transitions.")
    if len(late := ranges.index[ranges["min"] > 0]) and (ranges["min"] == 0).any():
        notes.append(
            f"The series {format_names(late)} have no time zero. If they share that of another series, "
            f"name it with {format_option('baseline')}."
        )
    if chained := [name for name in design.conditions if is_replicate_header(str(name))]:
        notes.append(
            f"Each value of {chained[0]!r} was treated as a series, which is valid only for repeated "
            f"measurements of one culture or subject. Otherwise remove it from {format_option('series')}."
        )
    return notes

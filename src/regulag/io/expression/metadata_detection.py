"""Detection of the numeric rows and columns of a table that are not genes or samples."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from regulag._utils.typing import Bools, Floats
from regulag.design import column_names as headers
from regulag.design.column_names import match_headers
from regulag.design.time_labels import is_mostly_times, is_time_header, parse_header_unit, parse_label
from regulag.io.expression.options import LayoutOptions
from regulag.io.tabular.typed_table import TypedTable

_MAX_ROW_NUMBER_COLUMNS = 4
_METRIC_MARKER = (
    rf"^{headers.SAMPLE_PREFIX}|%|(?i)[ _.](rate|pct|frac|fraction|bias|quality|coverage|depth|size)$"
)
_MIN_SEQUENCE_LENGTH = 8  # shorter increasing columns occur by chance


def find_time_column(table: TypedTable, options: LayoutOptions) -> int | None:
    """Return the index of the time column of `table`, which `options` may name."""
    requested = {name.lower() for name in options.time}
    matches = table.find_columns(lambda name: name.lower() in requested) or table.find_columns(is_time_header)
    if matches:
        return matches[0]
    index_header = table.header[0].lower()
    is_unit = index_header == "t" or (parse_header_unit(index_header) and not re.search(r"\d", index_header))
    return 0 if is_unit and not options.has_schema and is_mostly_times(table.get_text(0)) else None


def find_row_number_columns(table: TypedTable, require_header: bool) -> list[int]:
    """Find the leading columns of `table` that number its rows.

    Args:
        table: The table.
        require_header: Whether even consecutive integers need a header such as `No.`, as they may be a gene.
    """
    columns = []
    is_named = [bool(headers.is_row_number_header(name)) for name in table.header[:_MAX_ROW_NUMBER_COLUMNS]]
    for j, values in enumerate(table.values.T[:_MAX_ROW_NUMBER_COLUMNS]):
        offset, steps = 1 in values and 0 not in values, np.diff(values)
        is_permutation = np.array_equal(np.sort(values) - offset, np.arange(len(values)))
        is_sequence = len(values) >= _MIN_SEQUENCE_LENGTH and ((steps >= 1) & (steps % 1 == 0)).all()
        is_leading = all(is_named[: j + 1]) or not require_header
        is_consecutive = is_sequence and (steps == 1).all() and not require_header
        if is_consecutive or (is_named[j] and (is_sequence or (is_permutation and is_leading))):
            columns.append(j)
    return columns


def drop_summary_rows(table: TypedTable, options: LayoutOptions) -> TypedTable:
    """Drop final rows such as `Total` that have no time from `table`, whose rows belong to samples.

    `options` determines the time column. A table with a schema is returned unchanged.
    """
    if options.has_schema:
        return table
    labels, time = table.get_column(0), find_time_column(table, options)
    row_count = len(labels)
    while row_count > 1 and headers.is_summary_header(str(labels.iloc[row_count - 1])):
        if time is not None and parse_label(table.get_column(time).iloc[row_count - 1]):
            break
        row_count -= 1
    return table.truncate(row_count)


def find_metrics(names: Sequence[str], values: Floats) -> Bools:
    """Mark the measurements and quality metrics among `names`, which label the rows of `values`."""
    is_metric = match_headers(names, headers.is_metric_header)
    is_metric |= headers.search_headers(names, _METRIC_MARKER)
    for k in np.flatnonzero(match_headers(names, headers.is_integrity_header)):
        # The scale from 1 to 10 in tenths identifies the metric, if it differs from that of the genes.
        is_distinct = (values[k] % 1 > 0).any() and _is_integrity_scale(values[:200]).mean() < 0.5
        is_metric[k] = _is_integrity_scale(values[[k]])[0] and (is_distinct or is_metric.any())
    return is_metric


def _is_integrity_scale(rows: Floats) -> Bools:
    is_valid = (rows >= 1) & (rows <= 10) & np.isclose(rows, rows.round(1), atol=1e-5, rtol=0)
    return np.all(is_valid | np.isnan(rows), axis=1)


def find_metadata_columns(table: TypedTable, options: LayoutOptions) -> list[int]:
    """Find the metadata columns of `table`, which has a row per sample. `options` may name some."""
    requested = {name.lower() for name in (*options.time, *options.series)}
    is_metadata = ~table.is_numeric | [name.lower() in requested for name in table.header]
    if (time := find_time_column(table, options)) is not None:
        is_metadata[time] = True
    if not options.has_schema:
        patterns = (headers.is_sample_header, headers.is_design_header, headers.is_summary_header)
        is_metadata |= match_headers(table.header, *patterns) | find_metrics(table.header, table.values.T)
        is_metadata[table.find_columns(is_time_header) + find_row_number_columns(table, True)] = True
        is_metadata[0] |= headers.is_index_header(table.header[0]) and table.header[0].lower() != "x"
        for j in table.find_columns(headers.is_group_header):  # rep and run are also gene names
            is_metadata[j] |= np.isin(table.values[:, j], np.arange(len(table.values) + 1)).all()
    return np.flatnonzero(is_metadata).tolist()

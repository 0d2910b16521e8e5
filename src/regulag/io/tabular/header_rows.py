"""Rows that continue the header: column names under group labels, and units."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regulag.design.column_names import is_unit_header, is_value_header
from regulag.design.time_labels import is_mostly_times, is_time_header, parse_label, parse_unit
from regulag.io.tabular.reader import Table

_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|%|a\.?u\.?|rf?u|[nuµμm]?m|\w+/(cell|[nuµμmk]?[lg]|od\d*)|[°º]c|arbitrary.*|.* units?"
    r"|.*(tpm|[fr]pkm|cpm|counts?|intensity)\b.*"
)
_PLACEHOLDER = re.compile(r"(?i)|[-\N{EN DASH}]+|n/?a|none|text|string|id|name|\(\)|\[-?\]")


def merge_header_rows(table: Table) -> Table:
    """Merge into the header of `table` a row of names under merged labels, and then a row of units."""
    if len(table.lines) > 1 and not all(table.header):
        # A time header among names, unlike one that labels a row of times, names a column.
        names = table.get_row(0)
        if any(map(is_time_header, names)) and not is_mostly_times([name for name in names if name][1:]):
            table = _absorb_first_row(table, lambda group, name: name or group)
    return _absorb_first_row(table, _append_unit) if len(table.lines) > 1 and _is_units_row(table) else table


def _absorb_first_row(table: Table, merge: Callable[[str, str], str]) -> Table:
    header, row_count = list(map(merge, table.header, table.get_row(0))), len(table.lines)
    cells = table.cells.filter(np.tile(np.arange(row_count) > 0, len(header)))
    short_lines = [line for line in table.short_lines if line != table.lines[0]]
    return replace(table, header=header, cells=cells, lines=table.lines[1:], short_lines=short_lines)


def _is_units_row(table: Table) -> bool:
    """Whether each cell of the first row is a placeholder, or a unit between a header and a number."""
    unit_count = 0
    for j, name in enumerate(table.header):
        cell, below = (table.cells[j * len(table.lines) + k].as_py().strip() for k in (0, 1))
        if _PLACEHOLDER.fullmatch(cell) or is_unit_header(cell):
            continue
        is_unit = parse_unit(cell.rstrip(".")) or _UNIT.fullmatch(cell) or is_value_header(cell)
        is_repeated = j > 1 and cell == table.cells[(j - 1) * len(table.lines)].as_py().strip()
        if not (name and is_unit and (is_repeated or not below or re.match(r"[-+.]?\d|NA$", below))):
            return False
        unit_count += 1
    return unit_count > 0 or not table.cells[0].as_py().strip(" -")


def _append_unit(name: str, cell: str) -> str:
    if not (unit := parse_unit(cell.strip("()[]."))):
        return name
    if is_time_header(name) and not re.search(r"[(\[]", name):
        return f"{name} ({unit})"
    return f"{name} {unit}" if (time := parse_label(name)) and not time[1] else name

"""Conversion of text cells to numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regulag._utils.formatting import format_option
from regulag._utils.typing import Bools, Floats
from regulag._utils.validation import validate_choice
from regulag.errors import InputError

_MISSING = r"(?i)^(|na|nan|n/a|#n/a|<na>|null|none|n\.?d\.?|[-.?\x{2013}\x{2014}])$"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_SPACES = r"[ '\x{a0}\x{202f}\x{2019}]"
_CAST_CHUNK_SIZE = 2**13  # cells; short columns are cast together


def to_numbers(columns: Sequence[Any], decimal: str | None = None) -> tuple[Floats, Bools]:
    """Apply `parse_cells` with `decimal` to `columns`: Arrow arrays or string lists of equal length."""
    cells = pa.concat_arrays([pa.array(column, pa.string()) for column in columns])
    return parse_cells(cells, len(columns), decimal)


def parse_cells(
    cells: pa.Array, column_count: int, decimal: str | None, delimiter: str = "\t"
) -> tuple[Floats, Bools]:
    """Parse a table of strings as numbers.

    Args:
        cells: The strings in column-major order.
        column_count: The number of columns.
        decimal: The decimal mark, `.` or `,`. None infers it from `cells`.
        delimiter: The delimiter of the file. With semicolons, `1.234` is ambiguous.

    Returns:
        The values, rows by columns, and a mask of the text cells. Text and missing cells are NaN.
    """
    mark = None if decimal is None else validate_choice("decimal", decimal, ".,")
    row_count = len(cells) // column_count
    values = np.empty((column_count, row_count))
    is_text, is_plain = np.zeros(values.shape, dtype=bool), np.zeros(column_count, dtype=bool)
    step = max(1, _CAST_CHUNK_SIZE // max(row_count, 1))
    for start in range(0, column_count, step) if mark != "," and delimiter != ";" and row_count else []:
        chunk, columns = cells[start * row_count : (start + step) * row_count], slice(start, start + step)
        values[columns], is_plain[columns] = _cast_columns(chunk, row_count)
    if not is_plain.all() and row_count:
        plain_mask = np.repeat(is_plain, row_count)
        others = pc.replace_substring(
            pc.utf8_trim_whitespace(cells.filter(~plain_mask)), "\N{MINUS SIGN}", "-"
        )
        is_valid, is_missing = _match_cells(others, _NUMBER), _match_cells(others, _MISSING)
        # Mostly textual columns, which may hold lists such as 1,5,7, are no evidence for the decimal mark.
        is_numeric = _match_cells(others, r"^[+-]?[.,]?\d") | is_missing
        is_informative = np.repeat(is_numeric.reshape(-1, row_count).mean(axis=1) > 0.5, row_count)
        mark = mark or _infer_decimal_mark(others.filter(is_informative), cells, plain_mask, delimiter)
        if mark == "," or not (is_valid | is_missing | ~is_numeric).all():
            others = _normalize_separators(others, mark)
            is_valid = _match_cells(others, _NUMBER)
        values[~is_plain] = (
            pc.if_else(is_valid, others, "nan").cast("float64").to_numpy().reshape(-1, row_count)
        )
        is_text[~is_plain] = (~is_valid & ~is_missing).reshape(-1, row_count)
    if decimal is None:
        _reject_grouped_counts(cells, values)
    return values.T, is_text.T


def _reject_grouped_counts(cells: pa.Array, values: Floats) -> None:
    """Reject columns such as `867, 1.444, 853`, where every point may be a thousands separator."""
    head = values[:500, :500]
    is_fraction = np.isfinite(head) & (head != np.floor(head))
    is_mixed = is_fraction.any(axis=1) & (~is_fraction & (head >= 100)).any(axis=1)
    if not is_mixed.any() or head[is_fraction].min() < 1 or np.nanmax(values[:500][is_mixed]) >= 1000:
        return
    mixed = cells[: len(head) * values.shape[1]].filter(np.repeat(is_mixed, values.shape[1]))
    marked = mixed.filter(_match_cells(mixed, "[.,]"))
    if (
        len(marked)
        and _match_cells(marked, r"^[1-9]\d{0,2}\.\d{3}$").all()
        and _match_cells(mixed, r"^\d{3}$").any()
    ):
        raise _build_separator_error(marked[0].as_py())


def _build_separator_error(example: str) -> InputError:
    return InputError(
        f"The separator in numbers such as {example} may mark decimals or thousands. "
        f"Set {format_option('decimal')} to the file's decimal mark, '.' or ','."
    )


def _cast_columns(cells: pa.Array, row_count: int) -> tuple[Floats, Any]:
    """Cast the columns of `cells`, and mark those that hold only plain numbers."""
    try:
        return cells.cast("float64").to_numpy().reshape(-1, row_count), True
    except pa.ArrowInvalid:
        is_valid = _match_cells(cells, _NUMBER)
        values = pc.if_else(is_valid, cells, "nan").cast("float64").to_numpy()
        return values.reshape(-1, row_count), is_valid.reshape(-1, row_count).all(axis=1)


def _match_cells(cells: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _build_grouped_pattern(separator: str, mark: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{mark}]\d*)?$"


def _infer_decimal_mark(cells: pa.Array, table: pa.Array, plain_mask: Bools, delimiter: str) -> str:
    """Infer the mark from unambiguous `cells`, such as 0,25 or 1,234.5, or the plain cells of `table`."""
    marked = cells.filter(_match_cells(cells, rf"^[+-]?([\d.,]|{_SPACES})*[.,]\d+([eE][+-]?\d+)?$"))
    if delimiter != ";" and not _match_cells(marked, ",").any():
        return "."
    is_ambiguous = _match_cells(marked, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    unambiguous = marked.filter(~is_ambiguous)
    comma_count = _match_cells(unambiguous, rf"^[^,]*,[^,.]*$|{_build_grouped_pattern('[.]', ',')}").sum()
    point_count = _match_cells(unambiguous, rf"^[^.]*\.[^,.]*$|{_build_grouped_pattern(',', '.')}").sum()
    if comma_count or point_count or not is_ambiguous.any() or _match_cells(table, r"\.")[plain_mask].any():
        return "," if comma_count > point_count else "."
    example = marked[0].as_py()
    if is_ambiguous.sum() > 50 and not _match_cells(cells, r"^[+-]?\d+$").any():
        return example[-4]  # counts with thousands separators would include values below 1000
    raise _build_separator_error(example)


def _normalize_separators(cells: pa.Array, mark: str) -> pa.Array:
    """Remove thousands separators, and replace the decimal `mark` with a point."""
    separator = f"([{',' if mark == '.' else '.'}]|{_SPACES})"
    if (is_grouped := _match_cells(cells, _build_grouped_pattern(separator, mark))).any():
        cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, separator, ""), cells)
    return pc.replace_substring(cells, ",", ".") if mark == "," else cells

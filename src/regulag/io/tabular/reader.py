"""Reader of delimited text and worksheets, which locates the table and keeps each cell as a string."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regulag._utils import limits
from regulag._utils.typing import Ints
from regulag.errors import InputError
from regulag.io.tabular import files
from regulag.io.tabular.header_detection import find_header_row, find_mode, is_remark, starts_with_data

_COMMENT = re.compile(r'```|\s*"?(#(?!\d+[,;\t]|N/A|NAME\?|REF!|VALUE!)|![A-Za-z]+_|sep=.\W*$)')
_BLANK = re.compile(r'(?:[\s,;]|"")*+')
_UNCLOSED_CELL = re.compile(r'(^|[\t,;])"(?:[^"]|"")*+$')
_HEAD_LINE_COUNT = 40  # the lines from which the delimiter and the header are detected
_LONG_LINE_LENGTH = 20_000  # three longer lines suffice for that


@dataclass(frozen=True)
class Table:
    """The cells of a file, without its comments, titles and empty rows.

    Args:
        header: The first row, which is data in a file without a header.
        cells: The rows below `header`, as strings in column-major order.
        lines: The line number of each of those rows.
        comments: The comment lines of the file.
        delimiter: The detected delimiter.
        short_lines: The numbers of lines with too few cells, which were padded with empty cells.
        titles: The rows above `header`, restricted to its columns.
    """

    header: list[str]
    cells: pa.Array
    lines: Ints
    comments: list[str]
    delimiter: str
    short_lines: list[int]
    titles: list[list[str]]

    def get_row(self, index: int) -> list[str]:
        """Return the trimmed cells of the row `index` below the header."""
        return [_clean_label(cell) for cell in self.cells[index :: len(self.lines)].to_pylist()]

    def get_column(self, index: int) -> list[str]:
        """Return the trimmed cells of the column `index`."""
        return pc.utf8_trim_whitespace(self.cells.slice(index * len(self.lines), len(self.lines))).to_pylist()

    def to_frame(self, header: bool = True) -> pd.DataFrame:
        """Return the trimmed cells as a DataFrame. With `header=False`, the first row is data."""
        cells = pc.utf8_trim_whitespace(self.cells).to_numpy(zero_copy_only=False)
        rows = cells.reshape(len(self.header), -1).T
        if header:
            return pd.DataFrame(rows, columns=self.header, dtype=object)
        return pd.DataFrame(np.vstack([np.array(self.header, dtype=object), rows]), dtype=object)


def read_table(path: str | Path, *, sheet: str | int | None = None, titles: bool = True) -> Table:
    """Read a worksheet, or text delimited by tabs, commas, semicolons, vertical bars or spaces.

    Args:
        path: The file, which may be compressed with gzip, bzip2 or xz.
        sheet: The worksheet, if the workbook has several.
        titles: Whether leading lines that are narrower than the table are titles.
    """
    is_workbook = files.is_workbook(path)
    text = files.read_worksheet(path, sheet) if is_workbook else files.read_text(path)
    return parse_text(text, path, is_workbook=is_workbook, titles=titles)


def parse_text(
    text: str,
    path: str | Path,
    *,
    is_workbook: bool = False,
    titles: bool = True,
    check_shape: Callable[[list[str], int], None] | None = None,
) -> Table:
    """Locate and split the table in `text`.

    Args:
        text: The content, with Unix line endings.
        path: The name of the source in messages.
        is_workbook: Whether `text` is a worksheet: tab-separated, and with rows of any length.
        titles: As in `read_table`.
        check_shape: Receives the header and the row count before the body is split.
    """
    limits.check_limit("lines of text", text.count("\n"), "Save the data as h5ad or Parquet.")
    all_lines = text.split("\n")
    comments, line_numbers = [], []
    for number, line in enumerate(all_lines, 1):
        if line[:1].isalnum() and not line.startswith("sep="):
            line_numbers.append(number)
        elif _COMMENT.match(line):
            comments.append(line)
        elif not _BLANK.fullmatch(line):
            line_numbers.append(number)
    if not line_numbers:
        raise InputError(f"{path} is empty, or has only comments. Check the path.")
    lines = [all_lines[number - 1] for number in line_numbers]
    _join_wrapped_lines(lines, line_numbers)
    limits.check_limit("columns", max(map(lines[0].count, "\t,; ")), "Save the data as h5ad.")

    with files.translate_errors(path, "a table"):
        delimiter = "\t" if is_workbook else _detect_delimiter(lines[:_HEAD_LINE_COUNT])
        if delimiter == " ":
            lines = [" ".join(line.split()) for line in lines]
        long_lines = [k for k, line in enumerate(lines[:_HEAD_LINE_COUNT]) if len(line) > _LONG_LINE_LENGTH]
        head = [
            _split_line(line, delimiter) for line in lines[: min(long_lines[3:], default=_HEAD_LINE_COUNT)]
        ]
        start = find_header_row(head, line_numbers) if titles else 0
        header, stop = head[start], len(lines)
        while stop > start + 2 and len(header) > 2 and is_remark(_split_line(lines[stop - 1], delimiter)):
            stop -= 1
        previous_line = all_lines[line_numbers[start] - 2] if line_numbers[start] > 1 else ""
        if commented_header := _parse_commented_header(previous_line, head[start:], delimiter):
            header, start = commented_header, start - 1
        if check_shape:
            check_shape(header, stop - start - 1)
        cells, widths, first_lines = _split_body(lines[start + 1 : stop], delimiter)
    row_lines = np.array(line_numbers[start + 1 : stop], dtype=np.int64)[first_lines]

    def take_columns(columns: list[int]) -> pa.Array:
        """Gather `columns` in column-major order, and pad short rows with empty cells."""
        offsets = np.array(columns)[:, None]
        indices = np.cumsum(widths) - widths + offsets
        return cells.take(pa.array(indices.ravel(), mask=(offsets >= widths).ravel())).fill_null("")

    def has_values(column: int) -> bool:
        return any(pc.utf8_trim_whitespace(take_columns([column])).to_pylist())

    width = widths.max(initial=0)
    limits.check_limit("values in a dense matrix", len(widths) * width, "Check the longest line.")
    while width > len(header) and not has_values(width - 1):
        width -= 1
    if is_workbook and not all(header[1:]):
        header = header + [""] * (width - len(header))  # the last label is a merged cell
    if width == len(header) + 1 and (widths > len(header)).all():
        header = ["", *header]  # R writes no header for the row names
    if width > len(header):
        raise InputError(
            f"Line {row_lines[widths.argmax()]} of {path} has {widths.max()} cells, and the header has "
            f"{len(header)}. Quote each cell that contains the delimiter {delimiter!r}."
        )
    if not (used := [j for j, name in enumerate(header) if name or has_values(j)]):
        raise InputError(f"{path} has only empty cells. Check the path.")
    short_lines = [] if is_workbook else row_lines[widths <= used[-1]].tolist()  # workbooks omit empty cells
    rows = [header, *(head[: max(start, 0)] if delimiter != " " else [])]
    header, *title_rows = ([row[j] if j < len(row) else "" for j in used] for row in rows)
    return Table(header, take_columns(used), row_lines, comments, delimiter, short_lines, title_rows)


def _split_line(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if '"' in line else None
    return list(map(_clean_label if "\n" in line else str.strip, cells or line.split(delimiter)))


def _clean_label(cell: str) -> str:
    return " ".join(cell.split()) if "\n" in cell else cell.strip()


def _join_wrapped_lines(lines: list[str], line_numbers: list[int]) -> None:
    """Join, in place, the lines of each row near the header that has a line break in a quoted cell."""
    for row in range(_HEAD_LINE_COUNT):
        if row < len(lines) and lines[row].count('"') % 2 and _UNCLOSED_CELL.search(lines[row]):
            following = range(row + 1, min(len(lines), row + _HEAD_LINE_COUNT))
            stop = next((k for k in following if lines[k].count('"') % 2), row) + 1
            lines[row:stop], line_numbers[row:stop] = ["\n".join(lines[row:stop])], [line_numbers[row]]


def _parse_commented_header(line: str, rows: list[list[str]], delimiter: str) -> list[str] | None:
    """Return the headers in a `line` such as `#gene,s1,s2` or `#,gene,s1`, directly above the data `rows`."""
    if not line.startswith("#") or delimiter == " " or len(rows[0]) < 2:
        return None
    cells = _split_line(line.lstrip("# "), delimiter)
    is_aligned = len(cells) == len(rows[0]) and all(cells[1:]) and f"{delimiter} " not in line
    return cells if is_aligned and starts_with_data(rows) else None


def _detect_delimiter(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "x", line[:_LONG_LINE_LENGTH]).strip(" ") for line in lines]
    candidates = [mark for mark in "\t;,| " if 2 * sum(mark in line for line in unquoted) > len(lines)]
    if "," in candidates and len(candidates) > 1:
        delimited = [line for line in unquoted if re.search(r"(?<!\d),|,(?!\d)|,\d+,|\.\d+,", line)]
        # Rows such as `S1,0 h` resemble decimal commas, but their header has as many commas as they have.
        comma_count = find_mode(line.count(",") for line in unquoted)[0]
        has_header = candidates == [",", " "] and any(line.count(",") == comma_count for line in delimited)
        if 2 * len(delimited) <= len(lines) and not has_header:
            candidates.remove(",")  # the commas are decimal marks
    if "|" in candidates and len({line.count("|") for line in unquoted[len(lines) // 2 :]}) > 1:
        candidates.remove("|")  # the bars join synonyms
    if candidates[:2] == [";", ","]:
        return max(";,", key=lambda mark: find_mode(line.count(mark) for line in unquoted)[1])
    return candidates[0] if candidates else "\t"


def _split_body(lines: list[str], delimiter: str) -> tuple[pa.Array, Ints, Ints]:
    """Return the cells in row-major order, the cell count of each row, and the index of its first line."""
    array = pa.array(lines, pa.string())
    cell = rf'("[^"{delimiter}]*"|[^"{delimiter}]*)'
    has_quotes = any('"' in line for line in lines)
    if not has_quotes or pc.all(pc.match_substring_regex(array, rf"^{cell}([{delimiter}]{cell})*$")).as_py():
        split = pc.split_pattern(pc.replace_substring(array, '"', "") if has_quotes else array, delimiter)
        return split.flatten(), split.value_lengths().to_numpy(), np.arange(len(lines))
    # Quoted delimiters, quotes and line breaks require the slower parser.
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    starts = np.array([0, *ends[:-1]])
    if rows[-1][-1].endswith("\n"):
        raise csv.Error(f"a quotation mark is never closed in the row that starts {lines[starts[-1]][:30]!r}")
    return pa.array(list(chain.from_iterable(rows))), np.array([len(row) for row in rows]), starts

"""Detection of a table's header row among titles and remarks, and of times in the header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from regulag._utils.typing import Floats
from regulag.design.column_names import is_gene_header, is_index_header, match_any
from regulag.design.time_labels import is_mostly_times, is_time_header, parse_label

_REPLICATE_SUFFIX = re.compile(r"(?i)[ _.-]+(rep(licate)?|r)[ _.]?\d+$|(?<=.)_[\da-c]$|(?<=[a-z])[ .-]?\d$")
_NUMBER_START = re.compile(r"[-+.]?\d")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


def find_mode(values: Iterable[int]) -> tuple[int, int]:
    """Return the most frequent of `values`, the largest in a tie, and its frequency."""
    return max(Counter(values).items(), key=lambda item: item[::-1])


def is_remark(cells: list[str]) -> bool:
    """Whether the row `cells` has only a first cell, of several words."""
    return _measure_width(cells) == 1 and " " in cells[0]


def starts_with_data(rows: list[list[str]]) -> bool:
    """Whether the first of `rows` has a number, or has digits in the same columns as the second."""
    patterns = [
        [_has_number([cell]) + bool(re.search(r"\d", cell)) for cell in row[:500]] for row in rows[:2]
    ]
    return _has_number(rows[0]) or patterns[1:] == patterns[:1]


def find_header_row(rows: list[list[str]], line_numbers: list[int]) -> int:
    """Find the index of the header. Titles are narrower than the table, or separated by an empty line.

    Args:
        rows: The first non-empty rows of the file.
        line_numbers: The line number of each row.
    """
    table_width = find_mode(map(_measure_width, rows))[0]
    first_wide = next(k for k, cells in enumerate(rows) if _measure_width(cells) >= table_width)
    is_separated = np.diff(line_numbers[: len(rows)]) > 1
    has_preamble = first_wide > 0 and is_separated[first_wide - 1] and not starts_with_data(rows[first_wide:])
    for k, (cells, following) in enumerate(pairwise(rows)):
        width = _measure_width(cells)
        is_prose = width == 1 or bool(re.search("[ :]", "".join(cells)))
        is_detached = is_separated[k] and width != table_width and any(map(_has_number, rows[k + 2 :]))
        precedes_header = not _has_number(following) and (width == table_width - 1 or is_detached)
        is_narrow = width < table_width - 1 or (sum(map(bool, cells)) == 1 and table_width > 2)
        is_title = is_narrow or (has_preamble and k < first_wide) or (is_prose and precedes_header)
        if not is_title or _is_merged_header(cells, following):
            return k
    return len(rows) - 1


def _is_merged_header(cells: list[str], following: list[str]) -> bool:
    """Whether a narrow row is a header whose last label is merged across several columns."""
    labels = [cell for cell in cells[1:] if cell]
    has_empty_cells = 2 <= len(labels) < _measure_width(cells) - 1
    return has_empty_cells and bool(extract_time_labels(labels) or is_data_row(following[0], following[1:]))


def _measure_width(cells: list[str]) -> int:
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER_START.match, cells))


def extract_time_labels(headers: Sequence[str]) -> list[str] | None:
    """Return `headers` without their replicate suffixes, or None if most are not times."""
    if not is_mostly_times([_strip_replicate_suffix(header) for header in headers[:400]]):
        return None
    return _strip_copy_numbers([_strip_replicate_suffix(header) for header in headers])


def _strip_replicate_suffix(header: str) -> str:
    stem = _REPLICATE_SUFFIX.sub("", header)
    return stem if stem != header and parse_label(stem) else header


def _strip_copy_numbers(labels: list[str]) -> list[str]:
    """Strip the suffixes of duplicate headers: 15, 15.1, 15.2 from R and pandas, or T2.1, T2.2."""
    stems = [re.sub(r"\.\d$", "", label) for label in labels]
    duplicated = {stem for stem, label in zip(stems, labels, strict=True) if stem != label}
    bases = [label if label in duplicated else stem for stem, label in zip(stems, labels, strict=True)]
    suffixes: dict[str, list[int]] = {}
    for base, label in zip(bases, labels, strict=True):
        suffixes.setdefault(base, []).append(0 if label == base else int(label[-1]))
    first, last = min(map(min, suffixes.values())), max(map(max, suffixes.values()))
    runs = [ks for ks in suffixes.values() if len(ks) > 1 and sorted(ks) == [*range(first, first + len(ks))]]
    # Other times may lack a replicate. Suffixes that reach .9 are tenths.
    return bases if first <= 1 and len(runs) > 1 and max(map(max, runs)) == last < 9 else labels


def is_data_row(first_cell: str, cells: Sequence[str]) -> bool:
    """Whether `first_cell` is a gene name and `cells` its values: numbers that are not ordered as times."""
    numbers = [cell.replace(",", ".") for cell in cells if _PLAIN_NUMBER.fullmatch(cell)]
    if 2 * len(numbers) <= len(cells) or match_any(
        first_cell, is_time_header, is_gene_header, is_index_header
    ):
        return False
    values = np.array(_strip_copy_numbers(numbers), dtype=float)
    return not (_is_time_ordered(values) or _is_time_ordered(values[::-1]))


def _is_time_ordered(times: Floats) -> bool:
    """Whether `times` form one increasing run, or several runs that share values."""
    runs = [set(run) for run in np.split(times, np.flatnonzero(np.diff(times) < 0) + 1)]
    if len(runs) == 1:
        return len(runs[0]) > 1
    return min(map(len, runs)) > 2 and sum(map(len, runs)) > len(set(times))

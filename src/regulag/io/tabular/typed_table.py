"""A table from any container, with each column classified as numeric or text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from regulag._utils import limits
from regulag._utils.formatting import format_option
from regulag._utils.typing import Bools, Floats, Ints
from regulag.design.column_names import HeaderPattern, match_headers
from regulag.errors import InputError
from regulag.io.tabular.numbers import parse_cells, to_numbers
from regulag.io.tabular.reader import Table


@dataclass(frozen=True)
class TypedTable:
    """Parsed cells under a header, before genes and samples are identified.

    Args:
        name: The name of the source in messages.
        header: The column headers.
        values: The numbers, rows by columns. Missing and text cells are NaN.
        is_text: A mask of the text cells.
        is_numeric: A mask of the columns that are intended to be numeric.
        get_column: Returns the original cells of the column with a given index.
        lines: The line number of each row of a text file or worksheet, and None for other sources.
    """

    name: str
    header: list[str]
    values: Floats
    is_text: Bools
    is_numeric: Bools
    get_column: Callable[[int], pd.Series]
    lines: Ints | None = None

    @classmethod
    def from_table(cls, table: Table, name: str, decimal: str | None) -> TypedTable:
        """Parse the text `table` from the source `name`, with the decimal mark `decimal`."""
        values, is_text = parse_cells(table.cells, len(table.header), decimal, table.delimiter)
        is_numeric = _is_mostly_numeric(values, is_text)
        if table.short_lines and is_numeric[-1]:
            raise InputError(
                f"Line {table.short_lines[0]} of {name} has fewer cells than the header. "
                "Check that the file is complete, and write NA for a missing value."
            )

        def get_column(index: int) -> pd.Series:
            return pd.Series(_unescape_names(table.get_column(index)), dtype=object)

        return cls(name, _unescape_names(table.header), values, is_text, is_numeric, get_column, table.lines)

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, name: str, decimal: str | None, trust_dtypes: bool
    ) -> TypedTable:
        """Convert a DataFrame.

        Args:
            frame: The table. An index of labels becomes the first column.
            name: The name of the source in messages.
            decimal: The decimal mark of numbers that are stored as text.
            trust_dtypes: Whether text columns remain text even if most of their cells are numbers.
        """
        limits.check_limit("values in a dense matrix", frame.size, "Pass cells as a sparse AnnData.")
        if any(frame.index.names) or not isinstance(frame.index, pd.RangeIndex):
            labels = frame.index.to_frame(index=False)
            labels.columns = pd.Index([level or "" for level in frame.index.names])
            labels = labels.loc[:, ~labels.columns.isin(frame.columns)]
            frame = pd.concat([labels, frame.reset_index(drop=True)], axis="columns")
        is_numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
        values, is_text = np.full(frame.shape, np.nan), np.zeros(frame.shape, dtype=bool)
        values[:, is_numeric] = frame.loc[:, is_numeric].to_numpy(np.float64, na_value=np.nan)
        if len(others := np.flatnonzero(~is_numeric)) and not trust_dtypes:
            is_untyped = is_numeric.sum() < 2
            cells = [to_text(frame.iloc[:, j]) for j in others]
            values[:, others], is_text[:, others] = to_numbers(
                cells, decimal or (None if is_untyped else ".")
            )
            # Strings such as "1" and "2" are sample labels, unless one invalid cell made the column text.
            is_boxed = [infer_dtype(frame.iloc[:, j]) not in ("string", "categorical") for j in others]
            may_be_numeric = is_text[:, others].any(axis=0) | is_untyped | is_boxed
            is_numeric[others] = _is_mostly_numeric(values[:, others], is_text[:, others]) & may_be_numeric
        header = [str(label).strip() for label in frame.columns]
        return cls(
            name, header, values, is_text, is_numeric, lambda j: frame.iloc[:, j].reset_index(drop=True)
        )

    @property
    def is_from_text(self) -> bool:
        """Whether the source is a text file or a worksheet."""
        return self.lines is not None

    @property
    def is_headerless(self) -> bool:
        """Whether the file has only numbers, including its first line."""
        is_all_numeric = self.is_from_text and bool(self.is_numeric.all())
        return is_all_numeric and not np.isnan(to_numbers([self.header], ".")[0]).any()

    def demote_header(self, prefix: str = "sample") -> TypedTable:
        """Convert the header to a data row, and number the columns after `prefix`."""
        values, is_text = to_numbers([self.header], ".")
        return replace(
            self,
            header=[f"{prefix}{j + 1}" for j in range(len(self.header))],
            values=np.vstack([values.T, self.values]),
            is_text=np.vstack([is_text.T, self.is_text]),
            get_column=lambda j: pd.Series([self.header[j], *self.get_column(j)], dtype=object),
            lines=np.r_[1, np.asarray(self.lines)],
        )

    def replace_header(self, header: dict[int, str], row_count: int) -> TypedTable:
        """Select and rename columns by `header`, which maps indices to names, and drop `row_count` rows."""
        columns = list(header)
        return replace(
            self,
            header=list(header.values()),
            values=self.values[row_count:, columns],
            is_text=self.is_text[row_count:, columns],
            is_numeric=self.is_numeric[columns],
            get_column=lambda j: self.get_column(columns[j]).iloc[row_count:].reset_index(drop=True),
            lines=np.asarray(self.lines)[row_count:],
        )

    def truncate(self, row_count: int) -> TypedTable:
        """Keep the first `row_count` rows."""
        return replace(
            self,
            values=self.values[:row_count],
            is_text=self.is_text[:row_count],
            get_column=lambda j: self.get_column(j).iloc[:row_count],
            lines=None if self.lines is None else self.lines[:row_count],
        )

    def find_columns(self, predicate: Callable[[str], object]) -> list[int]:
        """Return the indices of the columns whose header satisfies `predicate`."""
        if isinstance(predicate, HeaderPattern):
            return np.flatnonzero(match_headers(self.header, predicate)).tolist()
        return [j for j, name in enumerate(self.header) if predicate(name)]

    def get_text(self, index: int) -> list[str]:
        """Return the column `index` as strings, with `""` for a missing cell."""
        return to_text(self.get_column(index))

    def get_frame(self, columns: Sequence[int]) -> pd.DataFrame:
        """Return the original cells of `columns`."""
        return pd.DataFrame({self.header[j]: self.get_column(j) for j in columns}, range(len(self.values)))

    def get_numbers(self, columns: Sequence[int], row_mask: Bools | None = None) -> Floats:
        """Return the values in `columns` and the rows in `row_mask`. A text cell raises an error."""
        is_text = self.is_text if row_mask is None else self.is_text & row_mask[:, None]
        for j in np.intersect1d(columns, np.flatnonzero(is_text.any(axis=0)))[:1]:
            row = int(is_text[:, j].argmax())
            raise InputError(
                f"{self.locate_row(row)} has the non-numeric value {self.get_text(j)[row]!r} in the column "
                f"{self.header[j]!r}. Correct it, write NA, or check {format_option('decimal')}."
            )
        return self.values[:, columns] if row_mask is None else self.values[row_mask][:, columns]

    def locate_row(self, row: int) -> str:
        """Describe the position of `row` in the source, for the start of a message."""
        return f"{f'Row {row + 1}' if self.lines is None else f'Line {self.lines[row]}'} of {self.name}"


def to_text(column: pd.Series) -> list[str]:
    """Convert `column` to trimmed strings, with `""` for a missing cell."""
    return [str(cell).strip() for cell in column.astype(object).where(column.notna(), "").tolist()]


def _unescape_names(cells: list[str]) -> list[str]:
    """Remove the leading apostrophe that stops a spreadsheet from converting a name such as 1-Mar."""
    return [cell[1:] if cell[:1] == "'" and cell[-1] != "'" else cell for cell in cells]


def _is_mostly_numeric(values: Floats, is_text: Bools) -> Bools:
    return (~np.isnan(values)).sum(axis=0) >= is_text.sum(axis=0)

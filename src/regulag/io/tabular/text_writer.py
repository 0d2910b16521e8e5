"""Writers of tables as delimited text, with escaping for spreadsheets."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regulag.errors import InputError

_ROW_CHUNK_SIZE = 200_000
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
# Text that a spreadsheet evaluates as a formula, or converts to a date, a Boolean or a different number.
# Leading apostrophes are skipped, so that escaping is always reversible.
_SPREADSHEET_COERCED_PATTERN = re.compile(
    rf"""'*(?: \s*[=+\-@].* | [\t\r].* | \s*(?: true | false | (?![1-9]\d{{0,10}}$)[\d.$(][\d.,:/%$()e+\- ]*
    | \d+[-/ ]?{_MONTH}([-/ ]\d+)? | {_MONTH}[-/ ]?\d+ )\s* )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def write_tsv(table: pd.DataFrame, path: Path, *, header: bool = True) -> None:
    """Write `table` to `path` as tab-separated text without escaping. `header=False` omits the header."""
    _write_delimited(table, path, "\t", _validate_tsv_cell, header)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` to `path` as CSV, escaping text that a spreadsheet would evaluate or convert."""
    _write_delimited(table, path, ",", _escape_for_spreadsheet)


def write_plain_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` to `path` as CSV, with quoting but no other escaping."""
    _write_delimited(table, path, ",", _quote_cell)


def unescape_names(names: pd.Series) -> pd.Series:
    """Return `names` without the apostrophes that `write_csv` prepended."""
    candidates = (name for name in names.unique() if isinstance(name, str) and name[:1] == "'")
    originals = {name: name[1:] for name in filter(_SPREADSHEET_COERCED_PATTERN.fullmatch, candidates)}
    return names.astype(object).map(lambda name: originals.get(name, name)) if originals else names


def unescape_gene_names(edges: pd.DataFrame) -> pd.DataFrame:
    """Apply `unescape_names` to the columns `source` and `target` of `edges`."""
    return edges.assign(source=unescape_names(edges["source"]), target=unescape_names(edges["target"]))


def _write_delimited(
    table: pd.DataFrame, path: Path, separator: str, escape: Callable[[str], str], header: bool = True
) -> None:
    with pa.output_stream(path) as stream:
        if header:
            stream.write((separator.join(escape(str(name)) for name in table) + "\n").encode())
        for start in range(0, len(table), _ROW_CHUNK_SIZE):
            chunk = table.iloc[start : start + _ROW_CHUNK_SIZE]
            columns = [_format_cells(column, escape) for _, column in chunk.items()]
            lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
            stream.writelines([text.as_buffer(), b"\n"])


def _format_cells(column: pd.Series, escape: Callable[[str], str]) -> pa.Array:
    """Convert a column to strings, with null for missing values."""
    if pd.api.types.is_bool_dtype(column):
        return pc.if_else(pa.array(column), "TRUE", "FALSE")
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column).cast(pa.string())
    codes, names = pd.factorize(column)
    return pa.array([escape(str(name)) for name in names], pa.string()).take(pa.array(codes, mask=codes < 0))


def _validate_tsv_cell(text: str) -> str:
    if re.search(r"[\t\r\n]", text):
        raise InputError(
            f"The name {text!r} contains a tab or a line break, which this format cannot represent. "
            "Rename it, or write .parquet or .csv."
        )
    return text


def _quote_cell(text: str) -> str:
    # Semicolons are quoted too, because spreadsheets in many locales use them as the delimiter.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]|^ | $', text) else text


def _escape_for_spreadsheet(text: str) -> str:
    return _quote_cell(f"'{text}" if _SPREADSHEET_COERCED_PATTERN.fullmatch(text) else text)

"""Writing of tables as delimited text, Parquet, Feather or Excel workbooks."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regulag._utils.atomic_write import write_atomically
from regulag.errors import InputError
from regulag.io.tabular.text_writer import write_csv, write_tsv

MAX_WORKSHEET_ROWS = 1_048_576
_MAX_WORKSHEET_COLUMNS = 16_384
_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_CELL_LENGTH = 32_767
_FORMAT_BY_EXTENSION = {"txt": "tsv", "tab": "tsv", "pq": "parquet", "arrow": "feather", "ipc": "feather"}
_NON_DELIMITED_FORMATS = ("parquet", "feather", "xlsx", "graphml")
_to_arrow = partial(pa.Table.from_pandas, preserve_index=False, nthreads=1)


def write_parquet(table: pa.Table, path: Path) -> None:
    """Write `table` to `path` as Parquet."""
    from pyarrow import parquet

    parquet.write_table(table, path)


def write_feather(table: pa.Table, path: Path) -> None:
    """Write `table` to `path` as Feather."""
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(path, table.schema, options=options) as file:
        file.write_table(table)


def write_worksheets(worksheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write `worksheets`, tables by title, to the workbook `path`. Text is never stored as a formula."""
    import xlsxwriter

    for title, table in worksheets.items():
        if len(table) >= MAX_WORKSHEET_ROWS or table.shape[1] > _MAX_WORKSHEET_COLUMNS:
            raise InputError(
                f"The table {title!r} of shape {table.shape} exceeds a worksheet. Write .tsv or .parquet."
            )
        validate_xml_text(table.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel())
    with TemporaryDirectory() as directory:
        workbook = xlsxwriter.Workbook(
            path, {"constant_memory": True, "tmpdir": directory, "use_zip64": True}
        )
        for title, table in worksheets.items():
            worksheet = workbook.add_worksheet(title)
            worksheet.add_write_handler(str, _write_text_cell)
            worksheet.freeze_panes(1, 0)
            worksheet.set_column(0, table.shape[1], 16)
            worksheet.write_row(0, 0, list(map(str, table)))
            columns = [map(_to_cell_value, column.tolist()) for _, column in table.items()]
            for index, row in enumerate(zip(*columns, strict=True), 1):
                worksheet.write_row(index, 0, row)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


def validate_xml_text(texts: Iterable[object]) -> None:
    """Raise an `InputError` if any of `texts` contains a character that XML cannot represent."""
    if invalid := next(filter(_INVALID_XML_CHARACTER.search, map(str, texts)), None):
        raise InputError(
            f"The name {invalid!r} contains a control character or a noncharacter, which is invalid in XML. "
            "Rename it, or write .parquet."
        )


def _to_cell_value(value: Any) -> Any:
    """Convert to a type that a cell can store. An infinity becomes text, and a missing value None."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, str | int | float):
        return value
    return None if value is None or value is pd.NA or value is pd.NaT else str(value)


def _write_text_cell(worksheet: Any, row: int, column: int, text: str, _: Any = None) -> int:
    text = text[:_MAX_CELL_LENGTH]
    if text.startswith("<r>"):  # `write_string` would emit this as unescaped rich-text XML.
        return worksheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return worksheet.write_string(row, column, text)


TABLE_FORMATS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "tsv": write_tsv,
    "csv": write_csv,
    "parquet": lambda table, path: write_parquet(_to_arrow(table), path),
    "feather": lambda table, path: write_feather(_to_arrow(table), path),
    "xlsx": lambda table, path: write_worksheets({"table": table}, path),
}


def write_tables(
    tables: pd.DataFrame | Mapping[str, pd.DataFrame],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
) -> None:
    """Write one or more tables. A failed write leaves an existing file unchanged.

    Args:
        tables: A table, or tables by title. A workbook has one worksheet per table, and any other format
            has only the first table. A named or non-integer index becomes the first column.
        path: The output file. Text formats are compressed if it ends in `.gz`.
        format: One of `TABLE_FORMATS`. By default it is inferred from the extension.
    """
    format = resolve_table_format(path, format)
    tables = {"table": tables} if isinstance(tables, pd.DataFrame) else tables
    tables = {
        title: table.reset_index(drop=table.index.name is None and table.index.dtype.kind == "i")
        for title, table in tables.items()
    }
    with write_atomically(path) as temporary:
        if format == "xlsx":
            write_worksheets(tables, temporary)
        else:
            TABLE_FORMATS[format](next(iter(tables.values())), temporary)


def resolve_table_format(
    path: str | os.PathLike[str], format: str | None = None, among: Collection[str] = TABLE_FORMATS
) -> str:
    """Validate and return the output format, so that an invalid name fails before a long run.

    Args:
        path: The output file.
        format: The requested format. By default it is inferred from the extension.
        among: The valid formats.
    """
    name = Path(path).name.lower()
    extension = Path(name.removesuffix(".gz")).suffix
    resolved = _normalize_format(format or extension)
    if resolved not in among:
        cause = f"There is no format {format!r}" if format else f"The extension of {path} names no format"
        raise InputError(f"{cause} for this output. Choose one of: {', '.join(among)}.")
    if _normalize_format(extension) in set(_NON_DELIMITED_FORMATS) - {resolved}:
        raise InputError(f"format={resolved!r} cannot be written as {extension}. Rename {path}.")
    if resolved in _NON_DELIMITED_FORMATS and name.endswith(".gz"):
        raise InputError(f"A {resolved} file cannot be compressed as .gz. Remove that suffix from {path}.")
    return resolved


def _normalize_format(name: str) -> str:
    name = name.lower().lstrip(".")
    return _FORMAT_BY_EXTENSION.get(name, name)

"""Access to plain and compressed text files, worksheets and Arrow files."""

from __future__ import annotations

import bz2
import csv
import datetime
import fnmatch
import gzip
import io
import lzma
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from regulag._utils import limits
from regulag._utils.formatting import format_names, format_option
from regulag.errors import InputError

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".ods")  # for .xls, see is_workbook
PARQUET_EXTENSIONS = (".parquet", ".pq")
ARROW_EXTENSIONS = (*PARQUET_EXTENSIONS, ".feather", ".arrow", ".ipc")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SIZE_FIX = "Save it as h5ad or Parquet, or keep fewer genes."


def get_extension(path: str | Path) -> str:
    """Return the extension of `path` in lower case, ignoring a compression suffix."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix


def is_workbook(path: str | Path) -> bool:
    """Whether `path` is a workbook. Sequencing providers often give text files the extension `.xls`."""
    if get_extension(path) != ".xls":
        return get_extension(path) in WORKBOOK_EXTENSIONS
    with translate_read_errors(path, "a workbook") as file, file.open("rb") as stream:
        return stream.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


@contextmanager
def translate_errors(path: str | Path, kind: str) -> Iterator[None]:
    """Convert exceptions to an `InputError` that cites `path` and the format `kind`."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # each library has its own types, and Rust's panics are no `Exception`
        raise InputError(
            f"{path} cannot be read as {kind} ({str(error)[:200]}). Check that the file is complete "
            "and that its extension matches its format."
        ) from error


@contextmanager
def translate_read_errors(path: str | Path, kind: str, allow_directory: bool = False) -> Iterator[Path]:
    """Yield the existing `path` under `translate_errors` for `kind`. A directory needs `allow_directory`."""
    path = Path(path).expanduser()
    with translate_errors(path, kind):
        if not path.exists() or (path.is_dir() and not allow_directory):
            raise InputError(f"There is no file {str(path)!r}. Check its name and directory.")
        yield path


def read_bytes(file: Path, compression: str, quantity: str) -> bytearray:
    """Read `file` within the limit on `quantity`. `compression` is a suffix such as `.gz`, or other text."""
    limits.check_limit(quantity, file.stat().st_size, _SIZE_FIX)
    content = bytearray()
    with file.open("rb") as raw, _OPENERS.get(compression, nullcontext)(raw) as stream:
        while block := stream.read(2**24):
            content += block
            limits.check_limit(quantity, len(content), _SIZE_FIX)
            if len(content) > 2**26:
                limits.check_limit("bytes for each compressed byte", len(content) // raw.tell(), _SIZE_FIX)
    return content


def read_text(path: str | Path) -> str:
    """Read the file `path` as text with Unix line endings."""
    with translate_read_errors(path, "text") as file:
        content = read_bytes(file, file.suffix.lower(), "bytes of text")
    text = content.decode() if content.isascii() else _decode_text(bytes(content))
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV, TSV or xlsx, with that extension.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_text(content: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # slow to import, and most tables are ASCII

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_arrow(path: str | Path, check_shape: Callable[[list[str], int], None] | None = None) -> pa.Table:
    """Read the Parquet or Feather file `path`. `check_shape` first receives its header and row count."""
    import pyarrow.dataset

    kind = "parquet" if get_extension(path) in PARQUET_EXTENSIONS else "feather"
    with translate_read_errors(path, kind.title()) as file:
        dataset = pyarrow.dataset.dataset(file, format=kind)
        names = dataset.schema.names
        if check_shape:
            check_shape(names, 0)  # counting the rows is slow with many columns
        row_count = dataset.count_rows()
        limits.check_limit("values in a dense matrix", row_count * len(names), "Save cells as h5ad.")
        if check_shape:
            check_shape(names, row_count)
        table = dataset.to_table(use_threads=False)
        table.validate(full=True)  # corrupt offsets would crash the process on first use
        return table


def list_worksheets(path: str | Path, *, include_all: bool = False) -> list[str]:
    """List the worksheets of the workbook `path`: those with tables, if any, or all with `include_all`."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with _open_workbook(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if include_all or sheet.visible == SheetVisibleEnum.Visible]
        if include_all or len(names) == 1:
            return names
        cell_counts = {
            name: [len(row) - row.count("") for row in _read_rows(book, name, 200)] for name in names
        }
    tables = [name for name, counts in cell_counts.items() if sum(count > 1 for count in counts) > 1]
    return tables or [name for name, counts in cell_counts.items() if any(counts)]


def read_worksheet(path: str | Path, sheet: str | int | None) -> str:
    """Read the worksheet `sheet`, a name or a 1-based index, of the workbook `path` as tab-separated text."""
    names = list_worksheets(path, include_all=sheet is not None)
    matches = [name for name in names if sheet is None or name.lower() == str(sheet).lower()]
    matches = matches or [name for number, name in enumerate(names, 1) if str(number) == str(sheet)]
    if len(matches) != 1:
        problem = f"the worksheets {format_names(names, 20)}. Select one with {format_option('sheet')}"
        raise InputError(f"{path} has {problem}." if names else f"{path} is empty.")
    text = io.StringIO()
    with _open_workbook(path) as book:
        rows = _read_rows(book, matches[0])
        _restore_converted_names(rows)
        _restore_leading_zeros(rows, Path(path).expanduser(), matches[0])
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in rows:
            writer.writerow(map(_format_cell, row))
            limits.check_limit("bytes of text", text.tell(), _SIZE_FIX)
    return text.getvalue()


@contextmanager
def _open_workbook(path: str | Path) -> Iterator[Any]:
    """Check the size of the workbook `path`, and yield it as a `CalamineWorkbook`."""
    from python_calamine import CalamineWorkbook

    with translate_read_errors(path, "a workbook") as file, file.open("rb") as stream:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                _check_workbook_size(archive)
        with CalamineWorkbook.from_filelike(stream) as book:
            yield book


def _check_workbook_size(archive: zipfile.ZipFile) -> None:
    size = sum(part.file_size for part in archive.infolist())
    limits.check_limit("bytes in an expanded workbook", size, "Save the worksheet as CSV.")
    for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        # calamine allocates the whole rectangle, so one stray cell could exhaust the memory.
        with archive.open(name) as part:
            if match := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096)):
                width = sum((letter - 64) * 26**k for k, letter in enumerate(match[1][::-1]))
                limits.check_limit(
                    "cells in a worksheet",
                    width * int(match[2]),
                    "Delete the rows and columns outside the table.",
                )


def _read_rows(book: Any, name: str, row_count: int | None = None) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return sheet.to_python(skip_empty_area=False, nrows=row_count, preserve_errors=True)


def _restore_converted_names(rows: list[list[Any]]) -> None:
    """Format dates among other values as `1-Mar`, in place. Excel converts such gene names to dates."""

    def is_mostly_dates(cells: Sequence[Any]) -> bool:
        return 2 * sum(isinstance(cell, datetime.date) for cell in cells) >= len(cells) - cells.count("")

    is_date_column = cache(lambda j: is_mostly_dates([row[j] for row in rows]))
    for row in (row for row in rows if datetime.date in map(type, row)):
        columns = [j for j, cell in enumerate(row) if type(cell) is datetime.date and cell.year > 1900]
        if len(columns) < 2 or not is_mostly_dates(row):
            for j in (j for j in columns if not is_date_column(j)):
                row[j] = f"{row[j].day}-{row[j]:%b}"


def _restore_leading_zeros(rows: list[list[Any]], file: Path, name: str) -> None:
    """Pad numbers whose format displays them as `0012`, in place. calamine does not expose formats."""
    if get_extension(file) not in (".xlsx", ".xlsm"):
        return
    with zipfile.ZipFile(file) as archive:
        if "xl/styles.xml" not in archive.namelist() or not re.search(
            rb'formatCode="00+"', archive.read("xl/styles.xml")
        ):
            return
    import openpyxl

    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(file, True, data_only=True)) as book,
    ):
        for cell in chain.from_iterable(book[name].rows):
            if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
                rows[cell.row - 1][cell.column - 1] = str(cell.value).zfill(len(cell.number_format))


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.date) and value.year == 1900:  # a day or more, formatted as h:mm
        return f"{24 * value.timetuple().tm_yday + getattr(value, 'hour', 0)}:{value:%M:%S}"
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds() / 60:f} min"
    return str(getattr(value, "value", value))  # an error cell has the value #DIV/0!, for example

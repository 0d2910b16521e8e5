"""Fast readers of the formats that regulag and GENIE3 write. They preserve every gene name exactly."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from regulag.io.tabular.files import list_worksheets, read_text
from regulag.io.tabular.text_writer import unescape_gene_names
from regulag.network.model import EDGE_TYPES

NATIVE_HEADER = ["source", "target", *EDGE_TYPES]
_TOOL_HEADERS = (
    ["TF", "target", "importance"],
    ["Gene1", "Gene2", "EdgeWeight"],
    ["regulatoryGene", "targetGene", "weight"],
    ["source", "target", "weight"],
    ["source", "target", "mor"],
)
# A line of a DREAM prediction. A numeric name could also be a cell of a matrix.
_HEADERLESS_LINE = re.compile(r"[^\t]*[^\t\d.][^\t]*\t[^\t]+\t[01](\.\d+)?(e-\d+)?")
_FLOAT_COLUMNS = ("score", "lag", "delay", "delay_lower", "delay_upper")
_COLUMN_TYPES = dict.fromkeys(_FLOAT_COLUMNS, pa.float64()) | {"called": pa.bool_(), "prior_sign": pa.int8()}


class VerbatimEdges(NamedTuple):
    """An edge table in a machine-written format, where a name with a comma is by default one gene."""

    table: pd.DataFrame


def read_exported_text(path: Path) -> VerbatimEdges | None:
    """Read the text file `path` if it has one of these formats, and otherwise return None.

    No gene name is trimmed, or parsed as a comment, a missing value or a number.
    """
    with pa.input_stream(path) as stream:
        first_line = stream.read(4096).partition(b"\n")[0].decode(errors="replace")
    delimiter = "\t" if "\t" in first_line else ","
    header, options = first_line.split(delimiter), csv.ReadOptions(use_threads=False)
    is_native = header[: len(NATIVE_HEADER)] == NATIVE_HEADER
    if _HEADERLESS_LINE.fullmatch(first_line):
        header = options.column_names = ["source", "target", "weight"]
    elif not is_native and header not in _TOOL_HEADERS:
        return None
    name_type = pa.dictionary(pa.int32(), pa.string())
    types = _COLUMN_TYPES | dict.fromkeys(header[:2], name_type) | {header[2]: pa.float64()}
    is_csv = delimiter == ","
    try:
        table = csv.read_csv(
            path if is_native else pa.py_buffer(read_text(path).encode()),
            options,
            csv.ParseOptions(delimiter=delimiter, quote_char=is_csv and '"', newlines_in_values=is_csv),
            csv.ConvertOptions(column_types=types),
        ).to_pandas(use_threads=False)
    except pa.ArrowInvalid:  # The general reader accepts more layouts, and reports the invalid cell.
        return None
    if table.columns.has_duplicates:
        return None
    if not is_native:
        names = {name for column in header[:2] for name in table[column].unique()}
        return None if _is_hand_edited(names) else VerbatimEdges(table)
    if table["called"].isna().any():
        return None
    return VerbatimEdges(unescape_gene_names(table) if is_csv else table)


def read_native_workbook(path: Path, sheet: str | int | None) -> VerbatimEdges | None:
    """Read the edges in the workbook `path` if `write_network` wrote it and no `sheet` is selected."""
    from python_calamine import CalamineWorkbook

    if sheet is not None or not {"edges", "about"} <= set(list_worksheets(path, include_all=True)):
        return None
    with CalamineWorkbook.from_path(path) as workbook:
        rows = workbook.get_sheet_by_name("edges", load_merged_cells=False).iter_rows()
        header = next(rows)
        table = pd.DataFrame([[None if cell == "" else cell for cell in row] for row in rows], columns=header)
    return VerbatimEdges(table.dropna(how="all"))


def _is_hand_edited(names: set[str]) -> bool:
    """Detect quoted names, commented lines, and padding that is systematic or that splits one gene in two."""
    padded = [name.strip() for name in names if name != name.strip()]
    has_markup = any(re.fullmatch(r'".*"|#\D.*|\s*', name) for name in names)
    return has_markup or len(padded) > max(2, len(names) / 3) or not names.isdisjoint(padded)

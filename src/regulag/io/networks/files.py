"""Parsing of network files into a table, a matrix, a graph or an AnnData."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regulag.design.column_names import is_index_header
from regulag.errors import InputError
from regulag.io.networks.columns import find_column, is_value_column, parse_numbers
from regulag.io.networks.edges import from_edges
from regulag.io.networks.matrix import label_matrix
from regulag.io.networks.roles import find_roles, has_role_headers, is_possible_header
from regulag.io.networks.verbatim import NATIVE_HEADER, read_exported_text, read_native_workbook
from regulag.io.tabular import files
from regulag.io.tabular.reader import read_table
from regulag.io.tabular.text_writer import unescape_gene_names
from regulag.network import Network

# What MSigDB and pySCENIC append to the regulator in the name of a regulon.
_GENE_SET_SUFFIX = re.compile(r"_TARGET_GENES$|_?\([+-]\)$")
_HEADER_WORDS = ("regul", "target", "source", "factor", "gene", "node", "^v1$")


def read_network_file(path: Path, sheet: str | int | None, genes: Sequence[str] | None) -> Any:
    """Return the content of a file as an object that `to_network` accepts.

    Args:
        path: The file. Its extension selects the parser.
        sheet: The worksheet of a workbook.
        genes: The gene names of an unlabelled matrix.
    """
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no network file {path}. Check the path.")
    extension = files.get_extension(path)
    if extension in files.ARROW_EXTENSIONS:
        return files.read_arrow(path)
    with files.translate_read_errors(path, "a network"):
        if extension == ".graphml":
            import networkx as nx

            return nx.read_graphml(path)
        if extension == ".h5ad":
            return _read_h5ad_uns(path)
        if extension == ".sif":
            return _read_sif(path)
        if extension == ".gmt":
            return from_edges(read_gmt(path), directed=True)
        is_workbook = extension in files.WORKBOOK_EXTENSIONS
        edges = read_native_workbook(path, sheet) if is_workbook else read_exported_text(path)
    return _read_delimited(path, sheet, genes) if edges is None else edges


def _read_h5ad_uns(path: Path) -> Any:
    """Return an AnnData with only `uns`, to avoid reading the expression values."""
    import anndata as ad
    import h5py

    with h5py.File(path) as file:
        return ad.AnnData(uns=ad.io.read_elem(file["uns"]) if "uns" in file else {})


def _read_sif(path: Path) -> Network:
    """Parse lines of a gene, an interaction and any number of targets, delimited by tabs or else spaces."""
    text = files.read_text(path)
    delimiter = "\t" if "\t" in text else None
    lines = [line.split(delimiter) for line in text.split("\n")]
    rows = [(line[0], target, line[1]) for line in lines for target in line[2:] if target]
    table = pd.DataFrame(rows, columns=["source", "target", "interaction"])
    return from_edges(table, directed=not (rows and (table["interaction"] == "interacts").all()))


def read_gmt(path: str | Path) -> pd.DataFrame:
    """Return the columns `source` and `target` of the GMT file `path`, whose gene sets are regulons."""
    lines = [[cell.strip() for cell in line.split("\t")] for line in files.read_text(path).split("\n")]
    rows = [(_GENE_SET_SUFFIX.sub("", line[0]), target) for line in lines for target in line[2:] if target]
    if not rows:
        raise InputError(
            f"{path} has no gene set. A GMT line has a name, a description and genes, between tabs."
        )
    return pd.DataFrame(rows, columns=["source", "target"])


def _read_delimited(path: Path, sheet: str | int | None, genes: Sequence[str] | None) -> pd.DataFrame:
    table = read_table(path, sheet=sheet)
    cells = table.to_frame(header=False)
    if _is_unlabelled_matrix(cells, genes):
        return label_matrix(cells, genes)
    header = table.header
    if _has_group_row(cells.head(1000)):
        header, cells = _merge_header_rows(cells.iloc[0], cells.iloc[1]), cells.iloc[1:]
    elif not _has_header(cells.head(1000)):
        return cells
    edges = cells.iloc[1:].reset_index(drop=True).set_axis(header, axis="columns")
    is_native = header[: len(NATIVE_HEADER)] == NATIVE_HEADER and files.get_extension(path) == ".csv"
    return unescape_gene_names(edges) if is_native else edges


def _has_group_row(cells: pd.DataFrame) -> bool:
    """Detect a row of labels that each span several columns, above the header."""
    first = cells.iloc[0]
    if len(cells) < 3 or (first.iloc[1:].all() and first.is_unique):
        return False
    second = cells.iloc[1]
    has_values = any(is_value_column(second[[column]]) for column in cells)
    return not has_values and bool(second[0]) and (is_index_header(second[0]) or _has_header(cells.iloc[1:]))


def _merge_header_rows(groups: pd.Series, names: pd.Series) -> list[str]:
    """Prefix names such as ID with the role of their group, unless they specify both roles themselves."""
    if all(find_column(names, role, tier_count=2) is not None for role in ("source", "target")):
        return [name or group for group, name in zip(groups, names, strict=True)]
    spans = [next(filter(None, groups.iloc[index::-1]), "") for index in range(len(groups))]
    return [
        f"{group} {name}".strip() if find_roles(group) or not name else name
        for group, name in zip(spans, names, strict=True)
    ]


def _is_unlabelled_matrix(cells: pd.DataFrame, genes: Sequence[str] | None) -> bool:
    if cells.shape[0] != cells.shape[1] or np.isnan(parse_numbers(cells.iloc[0])[0]).any():
        return False
    # A list of three weighted edges between numeric identifiers is square too.
    return len(cells) > 3 or genes is not None or not parse_numbers(pd.Series(np.diag(cells)))[0].any()


def _has_header(cells: pd.DataFrame) -> bool:
    first, body = cells.iloc[0], cells.iloc[1:]
    if len(first) > 2 and (not first[0] or any(find_column(first[2:], role) for role in ("score", "sign"))):
        return True
    if list(first) == [str(number) for number in cells] and not is_value_column(body[0]):
        return True  # pandas numbers unnamed columns.
    if has_role_headers(cells):
        return True
    names = body.iloc[:, :2].to_numpy().ravel()
    if len(first) > 1 and set(first[:2]) & set(names) and not is_value_column(body[1]):
        return False  # The row contains a gene, so it is an edge even if its weight is invalid.
    for column in cells.columns[2:]:
        if is_value_column(first[[column]]):
            # The row is data, unless it labels the columns of a matrix with numeric identifiers.
            return len(first) > 3 and len(body) > 1 and set(first[1:]) >= set(body[0]) and body[0].is_unique
        if first[column] and is_value_column(body[column]):
            return True
    endpoint_columns = [find_column(first, role) for role in ("source", "target")]
    if None not in endpoint_columns and not set(endpoint_columns) & set(names):
        return True
    predicates: list[Any] = [is_possible_header, *(re.compile(word, re.I).search for word in _HEADER_WORDS)]
    return any(any(map(is_header, first[:2])) and not any(map(is_header, names)) for is_header in predicates)

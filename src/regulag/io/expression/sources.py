"""Loading of one data set: dispatch on the container, and then on the table layout."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from regulag._utils import limits, provenance
from regulag._utils.anndata_matrix import build_anndata, get_matrix
from regulag._utils.formatting import format_names, format_option
from regulag.errors import InputError
from regulag.io.expression import containers
from regulag.io.expression.geo import parse_geo
from regulag.io.expression.long_table import parse_long_table
from regulag.io.expression.multirow_header import parse_multirow_table
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.orientation import check_gene_names, check_table_shape, parse_table
from regulag.io.expression.single_sample import parse_single_sample
from regulag.io.expression.writer import FORMAT_VERSION, OPTIONAL_FIELDS
from regulag.io.tabular import files
from regulag.io.tabular.header_rows import merge_header_rows
from regulag.io.tabular.reader import parse_text
from regulag.io.tabular.typed_table import TypedTable


def load_dataset(source: Any, options: LayoutOptions, layer: str | None, keep_all_slots: bool) -> AnnData:
    """Load the file or object `source`. `options`, `layer` and `keep_all_slots` are as in `to_anndata`."""
    name, check_shape = "the table", partial(check_table_shape, options=options)
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        name, extension = Path(path).name, files.get_extension(path)  # notes omit the directory
        if extension in (".h5ad", ".zarr"):
            adata = containers.read_anndata(path, layer, keep_all_slots)
            return _convert_anndata(adata, options, None, keep_all_slots)
        if extension == ".mtx" or (path and Path(path).expanduser().is_dir()):
            source = containers.read_10x(path)
        elif extension in containers.R_EXTENSIONS:
            source, options = (
                containers.read_r_data(path, options.sheet),
                replace(options, default_genes_in="rows"),
            )
        elif extension in files.ARROW_EXTENSIONS:
            source = files.read_arrow(path, check_shape)
        elif layer is None:
            is_workbook = files.is_workbook(path)
            text = files.read_worksheet(path, options.sheet) if is_workbook else files.read_text(path)
            return parse_geo(text, name, options) or _convert_text(text, path, options, is_workbook)
    if isinstance(source, AnnData):
        return _convert_anndata(source, options, layer, False)
    if layer is not None:
        raise InputError(f"layer={layer!r}, but only AnnData has layers. Omit {format_option('layer')}.")
    if isinstance(source, pd.DataFrame):
        check_shape(list(map(str, source.columns)), len(source))
        if isinstance(source.columns, pd.MultiIndex):
            return _convert_text(source.to_csv(sep="\t"), name, replace(options, decimal="."), True)
        return _convert_table(TypedTable.from_frame(source, name, options.decimal, False), options)
    if hasattr(source, "__arrow_c_stream__"):
        return _convert_arrow(pa.table(source), name, options)
    raise InputError(
        f"The data, of type {type(source).__name__}, has no gene names. Pass an AnnData, a file, or "
        "a pandas or Arrow table with a row per sample, a column 'time' and a column per gene."
    )


def _convert_text(text: str, path: str, options: LayoutOptions, is_workbook: bool) -> AnnData:
    options = replace(options, default_genes_in="rows")
    check_shape = partial(check_table_shape, options=options)
    cells = merge_header_rows(parse_text(text, path, is_workbook=is_workbook, check_shape=check_shape))
    table = TypedTable.from_table(cells, Path(path).name, options.decimal)
    adata = parse_long_table(table, options) or parse_single_sample(table, options)
    return adata or parse_multirow_table(cells, table, options) or _convert_wide_table(table, options)


def _convert_table(table: TypedTable, options: LayoutOptions) -> AnnData:
    return parse_long_table(table, options) or _convert_wide_table(table, options)


def _convert_wide_table(table: TypedTable, options: LayoutOptions) -> AnnData:
    if options.value_column is not None:
        raise InputError(
            f"value_column={options.value_column!r}, but {table.name} is neither a long table with that "
            f"column nor the file of one sample. Its columns are {format_names(table.header, 10)}."
        )
    return parse_table(table, options)


def _convert_anndata(
    adata: AnnData, options: LayoutOptions, layer: str | None, keep_all_slots: bool
) -> AnnData:
    limits.check_shape(*adata.shape)
    if not keep_all_slots:
        uns = provenance.copy_provenance(adata)
        adata = build_anndata(get_matrix(adata, layer), adata.obs.copy(), adata.var.copy(), uns)
    if (column := options.gene_column) is not None and column not in adata.var:
        raise InputError(f"gene_column={column!r}, but var has the columns {format_names(adata.var, 10)}.")
    if column is not None or not keep_all_slots:
        names = adata.var_names if column is None else pd.Index(adata.var[column].astype(str).tolist())
        check_gene_names(names, "The data")
        adata.var_names = names
    return adata


def _convert_arrow(table: pa.Table, name: str, options: LayoutOptions) -> AnnData:
    check_table_shape(table.column_names, table.num_rows, options)
    try:
        table.validate(full=True)
        metadata = dict(json.loads((table.schema.metadata or {}).get(b"regulag", b"{}")))
        frame = table.to_pandas(use_threads=False)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{name} has invalid Arrow data or metadata ({error}). Write it again.") from error
    kind, version = metadata.get("kind", "time_course"), metadata.get("format_version", 1)
    if (kind, version) != ("time_course", FORMAT_VERSION):
        raise InputError(
            f"{name} holds a {kind} in format version {version}. "
            f"Provide a time course in version {FORMAT_VERSION}, or update regulag."
        )
    options = replace(options, genes_in="columns", has_schema=True) if metadata else options
    adata = _convert_table(TypedTable.from_frame(frame, name, None, options.has_schema), options)
    if metadata.get("time_unit"):
        adata.uns[provenance.TIME_UNIT] = str(metadata["time_unit"])
    adata.uns |= {key: metadata[field] for field, key in OPTIONAL_FIELDS.items() if metadata.get(field)}
    provenance.add_messages(
        adata, provenance.PREPARATION, *map(str, np.ravel(metadata.get("preparation") or []))
    )
    return adata

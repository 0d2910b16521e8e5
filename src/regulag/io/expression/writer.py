"""Writers of a time course: an h5ad file, or a table with a row per sample."""

from __future__ import annotations

import json
import os

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.anndata_matrix import to_dense
from regulag._utils.atomic_write import write_atomically
from regulag._utils.formatting import format_names
from regulag.design.column_names import SAMPLE_PREFIX, is_design_header
from regulag.design.time_labels import parse_times
from regulag.errors import InputError
from regulag.io.tabular.files import ARROW_EXTENSIONS, PARQUET_EXTENSIONS, get_extension
from regulag.io.tabular.numbers import to_numbers
from regulag.io.tabular.typed_table import to_text

FORMAT_VERSION = 1
OPTIONAL_FIELDS = {
    "normalized": provenance.NORMALIZED,
    "value_type": provenance.VALUE_TYPE,
}  # and their `uns` keys
_TEXT_EXTENSIONS = (".tsv", ".txt", ".csv")


def resolve_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Validate `format`, or else the extension of `path`, and return it as an extension."""
    name = os.fspath(path).lower()
    extension = get_extension(name) if format is None else f".{format.lower().lstrip('.')}"
    suffixes = (extension, f"{extension}.gz") if extension in _TEXT_EXTENSIONS else extension
    if extension not in (".h5ad", *ARROW_EXTENSIONS, *_TEXT_EXTENSIONS) or not (
        format or name.endswith(suffixes)
    ):
        raise InputError(
            f"Cannot write a time course to {path}. Use .h5ad, .parquet, .feather, .tsv or .csv."
        )
    return extension


def write(adata: AnnData, path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Save expression data atomically: a failure leaves an existing file unchanged.

    Args:
        adata: Samples by genes. Tables keep `X`, `obs` and the time unit, and h5ad keeps every slot.
        path: Ends in `.h5ad`, `.parquet`, `.feather`, `.tsv` or `.csv`. Text formats may add `.gz`.
        format: One of those formats, which overrides the extension.
    """
    from pyarrow import feather, parquet

    from regulag.io.tabular.text_writer import write_csv, write_tsv

    extension = resolve_format(path, format)
    with write_atomically(path) as temporary:
        if extension == ".h5ad":
            with anndata.settings.override(allow_write_nullable_strings=True):
                _copy_for_h5ad(adata).write_h5ad(temporary)
        elif extension in ARROW_EXTENSIONS:
            write_arrow = parquet.write_table if extension in PARQUET_EXTENSIONS else feather.write_feather
            write_arrow(to_arrow(adata), temporary)
        else:
            frame = to_arrow(adata).to_pandas(use_threads=False).rename(columns=_build_text_headers(adata))
            (write_csv if extension == ".csv" else write_tsv)(frame, temporary)


def _copy_for_h5ad(adata: AnnData) -> AnnData:
    """Copy `adata` into memory, since writing modifies it, with `obs` in types that h5ad can store."""
    copy = adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    for name, column in copy.obs.items():
        if name == "time" and column.dtype.kind == "m":
            copy.obs[name], copy.uns[provenance.TIME_UNIT] = parse_times(column)
        elif column.dtype.kind in "mM" or (column.dtype == object and set(map(type, column)) != {str}):
            copy.obs[name] = pd.Series(to_text(column), column.index).mask(column.isna()).astype("category")
    return copy


def to_arrow(adata: AnnData) -> pa.Table:
    """Convert `adata` to a table with `sample`, `time`, the rest of `obs` as text, and a column per gene."""
    obs = {"sample": pa.array(list(adata.obs_names), pa.string())}
    for name, column in adata.obs.items():
        is_time = name == "time" and column.dtype.kind in "iuf"
        obs[str(name)] = pa.array(column, pa.float64()) if is_time else pa.array(to_text(column), pa.string())
    if conflicts := format_names(gene for gene in adata.var_names if gene in obs):
        raise InputError(f"{conflicts} names both a gene and a column of obs. Rename one, or write .h5ad.")
    entries = provenance.copy_provenance(adata)
    metadata = {
        "format_version": FORMAT_VERSION,
        "kind": "time_course",
        "time_unit": entries.get(provenance.TIME_UNIT),
        "preparation": provenance.get_messages(adata, provenance.PREPARATION),
    } | {field: entries[key] for field, key in OPTIONAL_FIELDS.items() if key in entries}
    columns = [*obs.values(), *map(pa.array, np.ascontiguousarray(to_dense(adata).T))]
    return pa.table(columns, names=[*obs, *adata.var_names], metadata={"regulag": json.dumps(metadata)})


def _build_text_headers(adata: AnnData) -> dict[str, str]:
    """Map `obs` columns to headers that state the time unit and mark numeric metadata."""
    numeric = [
        str(name) for name, column in adata.obs.items() if to_numbers([to_text(column)], ".")[1].mean() <= 0.5
    ]
    headers = {name: f"{SAMPLE_PREFIX}{name}" for name in numeric if not is_design_header(name)}
    unit = adata.uns.get(provenance.TIME_UNIT)
    return headers | {"time": f"time ({unit})" if unit else "time"}

"""Binary containers of expression matrices: h5ad, Zarr, 10x Genomics directories and R data files."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils import limits, provenance
from regulag._utils.anndata_matrix import build_anndata, check_layer, count_stored_values
from regulag._utils.formatting import format_names, format_option
from regulag.errors import InputError
from regulag.io.tabular.files import read_bytes, translate_read_errors

R_EXTENSIONS = (".rds", ".rdata", ".rda")
_R_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz"}  # by magic number
_MAX_IN_MEMORY_VALUES = 2**26  # values; a larger matrix stays on disk, and is read in blocks


def read_anndata(path: str | Path, layer: str | None, keep_all_slots: bool) -> AnnData:
    """Read the h5ad file or Zarr store `path`. `layer` and `keep_all_slots` are as in `to_anndata`."""
    import h5py
    import zarr

    is_zarr = Path(path).suffix.lower() == ".zarr"
    with (
        translate_read_errors(path, "Zarr" if is_zarr else "h5ad", is_zarr) as file,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # on old format versions, and on duplicate names, which are checked
        # The file closes when the last reference to it, which may be a backed matrix, is released.
        store: Any = zarr.open_group(file, mode="r") if is_zarr else h5py.File(file)
        key = "X" if layer is None else f"layers/{layer}"
        check_layer(layer, list(store.get("layers", [])), "X" in store or keep_all_slots)
        if key in store:
            is_dense = hasattr(store[key], "shape")
            shape = store[key].shape if is_dense else store[key].attrs.get("shape", (0, 0))
            limits.check_shape(*shape)
            if is_dense and keep_all_slots:
                limits.check_limit(
                    "values in a dense matrix", math.prod(shape), "Pass the path to pseudobulk."
                )
        if keep_all_slots or hasattr(store["obs"], "shape"):  # old versions store obs as a record array
            adata = ad.read_zarr(file) if is_zarr else ad.read_h5ad(file)
            return adata if layer is None else build_anndata(adata.layers[layer], adata.obs, adata.var, {})
        matrix = store[key] if is_dense else ad.io.sparse_dataset(store[key])
        matrix = (
            ad.io.read_elem(store[key]) if count_stored_values(matrix) <= _MAX_IN_MEMORY_VALUES else matrix
        )
        uns = {k: ad.io.read_elem(store[f"uns/{k}"]) for k in provenance.KEYS if f"uns/{k}" in store}
        return build_anndata(matrix, ad.io.read_elem(store["obs"]), ad.io.read_elem(store["var"]), uns)


def read_10x(path: str | Path) -> AnnData:
    """Read the 10x Genomics directory or `.mtx` file `path`, with its features and barcodes."""
    from scipy.io import mminfo, mmread

    with translate_read_errors(path, "a 10x Genomics matrix", True) as source:
        file = _find_one_file(source, "*matrix.mtx*") if source.is_dir() else source
        prefix = file.name.partition(".mtx")[0].removesuffix("matrix")  # GEO adds the sample's accession
        gene_count, cell_count = mminfo(file)[:2]
        limits.check_shape(cell_count, gene_count)
        features, barcodes = (
            pd.read_csv(
                _find_one_file(file.parent, *patterns), sep="\t", header=None, dtype=str, na_filter=False
            )
            for patterns in ([f"{prefix}features.tsv*", f"{prefix}genes.tsv*"], [f"{prefix}barcodes.tsv*"])
        )
        if (len(features), len(barcodes)) != (gene_count, cell_count):
            raise InputError(
                f"{file} has {gene_count:,} rows and {cell_count:,} columns, but there are {len(features):,} "
                f"features and {len(barcodes):,} barcodes. Use the three files of one run."
            )
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # on the return type
            matrix = sparse.csr_matrix(mmread(file).T)
    identifiers, symbols = features[0], features.get(1, features[0])
    names = symbols.mask(symbols.duplicated(keep=False), identifiers)
    var = pd.DataFrame({"gene_id": identifiers, "symbol": symbols}).set_axis(names.tolist())
    adata = build_anndata(matrix, pd.DataFrame(index=barcodes[0].tolist()), var, {})
    is_gene = (features[2] == "Gene Expression").to_numpy() if 2 in features else np.ones(1, dtype=bool)
    return adata[:, is_gene].copy() if is_gene.any() and not is_gene.all() else adata


def _find_one_file(directory: Path, *patterns: str) -> Path:
    matches = sorted({file for pattern in patterns for file in directory.glob(pattern)})
    # A decompressed copy beside its archive is the same file.
    if len({file.name.removesuffix(".gz") for file in matches}) != 1:
        raise InputError(
            f"The directory {str(directory)!r} has {len(matches)} files named {patterns[0]!r}, and a 10x "
            "Genomics matrix requires one. Pass the path of a data file, or of a .zarr or 10x directory."
        )
    return matches[0]


def read_r_tables(path: str | Path) -> dict[str, pd.DataFrame | AnnData]:
    """Read the matrices and data frames of the R data file `path`, keyed by their R paths."""
    import rdata

    with translate_read_errors(path, "an R data file") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on classes without a converter, which are rejected below
        with file.open("rb") as stream:  # rdata would decompress without a limit
            compression = _R_COMPRESSIONS.get(stream.read(2), "")
        content = bytes(read_bytes(file, compression, "bytes in an R data file"))
        parsed = rdata.parser.parse_data(content, extension=file.suffix.lower())
        tables = _collect_r_tables(rdata.conversion.convert(parsed), "")
    if not tables:
        raise InputError(
            f"{path} has no data frame, and no matrix with dimnames. Save the expression matrix with "
            "saveRDS(), or pass the object to regulag's R package."
        )
    return tables


def read_r_data(path: str | Path, name: str | int | None) -> pd.DataFrame | AnnData:
    """Read a matrix or data frame from the R data file `path`. `name` selects one of several objects."""
    tables = read_r_tables(path)
    if len(matches := [key for key in tables if name in (None, key)]) != 1:
        raise InputError(
            f"{path} has the objects {format_names(tables, 20)}. Select one with {format_option('sheet')}."
        )
    return tables[matches[0]]


def _collect_r_tables(value: Any, name: str) -> dict[str, pd.DataFrame | AnnData]:
    """Convert the data frames and matrices in `value`, keyed by their R paths, such as `dge$counts`."""
    if isinstance(value, Mapping):
        children = (_collect_r_tables(child, f"{name}${key}".lstrip("$")) for key, child in value.items())
        return {key: table for child in children for key, table in child.items()}
    if isinstance(value, pd.DataFrame):
        return {name: value}
    if len(getattr(value, "coords", ())) == 2 == len(value.dims):  # an xarray.DataArray
        return {name: value.to_pandas().rename_axis(index=None, columns=None)}
    if "dgCMatrix" in np.ravel(getattr(value, "class", "")) and all(n is not None for n in value.Dimnames):
        matrix = sparse.csr_matrix((value.x, value.i, value.p), shape=value.Dim[::-1])
        var, obs = (
            pd.DataFrame(index=list(map(str, names)))
            for names in list(getattr(value.Dimnames, "values", lambda: value.Dimnames)())
        )
        return {name: build_anndata(matrix, obs, var, {})}
    return {}

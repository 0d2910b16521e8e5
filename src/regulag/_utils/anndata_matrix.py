"""Access to the matrix of an AnnData: dense, sparse or backed."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils import limits, provenance
from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats, Ints
from regulag.errors import InputError

_VALUES_PER_BLOCK = 2**23


def check_layer(layer: str | None, layers: list[str], has_x: bool) -> None:
    """Raise an error if `layer` is not among `layers`, or is None while `has_x` is false."""
    if (layer is None and not has_x) or (layer is not None and layer not in layers):
        problem = "no matrix X" if layer is None else f"no layer {layer!r}"
        fix = f"Set {format_option('layer')} to one of {format_names(layers, 20)}."
        raise InputError(f"The data has {problem}. {fix if layers else 'It has no layers.'}")


def get_matrix(adata: AnnData, layer: str | None) -> Any:
    """Return `X` or `layer` of `adata`, without copying it or reading it from disk."""
    matrix = adata.X if layer is None else adata.layers.get(layer)
    check_layer(layer, [name for name in adata.layers if name], matrix is not None)
    if matrix.dtype.kind not in "iufb":
        raise InputError(f"The matrix holds values of type {matrix.dtype}. Convert them to numbers.")
    return matrix


def build_anndata(matrix: Any, obs: pd.DataFrame, var: pd.DataFrame, uns: dict[str, Any]) -> AnnData:
    """Build an AnnData from `matrix`, `obs`, `var` and `uns`, without a warning on duplicate names."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Observation|Variable) names are not unique")
        return AnnData(matrix, obs=obs, var=var, uns=uns)


def take_samples(adata: AnnData, rows: Ints) -> AnnData:
    """Return a new AnnData with the samples of `adata` at the ascending indices `rows`."""
    obs = adata.obs.iloc[rows].copy()
    return build_anndata(adata.X[rows], obs, adata.var, provenance.copy_provenance(adata))


def count_stored_values(matrix: Any) -> int:
    """Count the values that `matrix` stores, which excludes the implicit zeros of a sparse matrix."""
    if sparse.issparse(matrix):
        return matrix.nnz
    return matrix.group["data"].shape[0] if hasattr(matrix, "group") else matrix.shape[0] * matrix.shape[1]


def iterate_blocks(matrix: Any) -> Iterator[tuple[slice, slice, Any]]:
    """Yield the row slice, the column slice and the values of blocks of `matrix` that fit in memory."""
    full = slice(None)
    if sparse.issparse(matrix):
        yield full, full, matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
        return
    layout = getattr(matrix, "format", "dense")
    length = matrix.shape[layout == "csc"]
    step = max(1, length * _VALUES_PER_BLOCK // max(count_stored_values(matrix), 1))
    for start in range(0, length, step):
        block = slice(start, start + step)
        rows, columns = (full, block) if layout == "csc" else (block, full)
        values = matrix[rows, columns]
        yield rows, columns, values.compute() if hasattr(values, "compute") else values


def to_dense(adata: AnnData) -> Floats:
    """Return a dense copy of `adata.X`. NaN is a missing value, and infinity raises an error."""
    limits.check_dense_size(*adata.shape)
    values = np.empty(adata.shape)
    for rows, columns, block in iterate_blocks(adata.X):
        values[rows, columns] = block.toarray() if sparse.issparse(block) else block
    if np.isinf(values).any():
        sample, gene = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"The gene {adata.var_names[gene]!r} is infinite in the sample {adata.obs_names[sample]!r}, as "
            "after taking the logarithm of zero. Add 1 before the logarithm, or mark the value as missing."
        )
    return values

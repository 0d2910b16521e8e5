"""AnnData to and from Bioconductor's SummarizedExperiment."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regulag._utils.formatting import format_names
from regulag.errors import InputError
from regulag.r.session import call_r
from regulag.r.tables import decode_table

if TYPE_CHECKING:
    from anndata import AnnData


def to_summarized_experiment(adata: AnnData, *, single_cell: bool | None = None) -> Any:
    """Copy an AnnData into R, as an rpy2 object with genes as rows.

    `X` and the layers become assays, `obs` becomes `colData`, `var` `rowData` and `uns` `metadata`.
    The first assay is named by `uns["X_name"]`, or else "X". Sparse matrices stay sparse.

    Args:
        adata: Samples by genes.
        single_cell: Whether to make a SingleCellExperiment, which also holds `obsm` as `reducedDims`
            and `varp` as `rowPairs`. By default, one is made if either has entries.
    """
    from scipy.sparse import csc_array

    adata = adata.to_memory() if adata.isbacked else adata
    metadata = dict(adata.uns)
    assays = {metadata.pop("X_name", "X"): adata.X} | {key: adata.layers[key] for key in adata.layers if key}
    slots = {
        "assays": {name: matrix.T for name, matrix in assays.items() if matrix is not None},
        "genes": adata.var,
        "samples": adata.obs,
        "metadata": metadata,
    }
    if single_cell is None:
        single_cell = bool(len(adata.obsm) or len(adata.varp))
    if not single_cell:
        return call_r("SummarizedExperiment", "build_experiment", **slots)
    pairs = {name: csc_array(matrix) for name, matrix in adata.varp.items()}
    return call_r(
        "SingleCellExperiment", "build_experiment", **slots, embeddings=dict(adata.obsm), gene_pairs=pairs
    )


def from_summarized_experiment(experiment: Any, *, assay: str | None = None) -> AnnData:
    """Copy a SummarizedExperiment or SingleCellExperiment into an AnnData.

    The inverse of `to_summarized_experiment`. Nested columns, and metadata entries with no Python
    equivalent, are dropped.

    Args:
        experiment: An rpy2 object, or the path of an `.rds` file.
        assay: The assay that becomes `X`, by default the first. The others become layers.
    """
    from anndata import AnnData

    if isinstance(experiment, str | os.PathLike):
        if not Path(experiment).expanduser().is_file():
            raise InputError(f"There is no file {os.fspath(experiment)!r}. Check the path.")
        experiment = os.fspath(experiment)
    slots = call_r("SummarizedExperiment", "extract_slots", experiment=experiment)
    assays = {name: matrix.T for name, matrix in (slots["assays"] or {}).items()}
    x_name = next(iter(assays), "X") if assay is None else assay
    if x_name not in assays:
        raise InputError(
            f"The experiment has no assay {x_name!r}. Its assays are: {format_names(assays, 20)}."
        )
    return AnnData(
        assays.pop(x_name),
        obs=decode_table(slots["samples"]),
        var=decode_table(slots["genes"]),
        layers=assays,
        uns=_drop_r_objects(slots["metadata"]) | ({} if x_name == "X" else {"X_name": x_name}),
        obsm=slots.get("embeddings") or None,
        varp={name: matrix.tocsr() for name, matrix in (slots.get("gene_pairs") or {}).items()},
    )


def _drop_r_objects(metadata: Any) -> dict[str, Any]:
    entries = metadata.items() if isinstance(metadata, Mapping) else ()
    return {
        name: _drop_r_objects(value) if isinstance(value, Mapping) else value
        for name, value in entries
        if name and not hasattr(value, "rclass")
    }

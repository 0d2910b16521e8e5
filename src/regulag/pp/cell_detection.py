"""Detection of single cells, which must not be treated as a long time series."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils.anndata_matrix import count_stored_values, iterate_blocks
from regulag._utils.formatting import format_names, format_option
from regulag.design.sample_design import SampleDesign, encode_series, get_conditions, read_design
from regulag.errors import InputError
from regulag.pp.cells import bin_pseudotime, pseudobulk

_PSEUDOTIME_HEADER = re.compile(r"(?i)pseudo|^dpt|latent.?time|^lineage\d")
_MAX_BULK_TIMES = 50  # few experiments sample more times


def pool_if_cells(
    adata: AnnData,
    columns: list[str],
    series: Any,
    time_unit: str | None,
    time_labels: Any,
    cells: bool | None,
    n_bins: int | None,
    batch: list[str],
) -> AnnData | None:
    """Return `adata` pooled along the time `columns`, or None if its rows are not single cells.

    `batch` lists the batch columns. `series`, `time_unit`, `time_labels`, `cells` and `n_bins` are as in
    `regulag.infer`.
    """
    if cells is False or (cells is None and "n_cells" in adata.obs):
        if len(columns) > 1:
            raise InputError(f"Only cells have several times. Set time to one of {format_names(columns)}.")
        return None
    is_pseudotime_column = _PSEUDOTIME_HEADER.search(columns[0]) and adata.n_obs >= _MAX_BULK_TIMES
    if len(columns) == 1 and n_bins is None and not is_pseudotime_column:
        kind = _classify_rows(adata, read_design(adata, columns[0], series, time_unit, time_labels), cells)
        if kind == "bulk":
            return None
        if kind == "time_points":
            replicate = list(dict.fromkeys([*get_conditions(adata.obs, None, "replicate"), *batch]))
            return pseudobulk(
                adata, columns[0], series, replicate=replicate, time_unit=time_unit, time_labels=time_labels
            )
    if batch:
        raise InputError(
            f"Pseudotime bins mix the cells of all batches. Omit {format_option('batch')}, or add "
            f"{format_names(batch)} to {format_option('series')}."
        )
    return bin_pseudotime(adata, columns, series=series, n_bins=n_bins)


def _classify_rows(
    adata: AnnData, design: SampleDesign, cells: bool | None
) -> Literal["bulk", "time_points", "pseudotime"]:
    """Distinguish bulk samples, cells collected at a few time points, and cells ordered by pseudotime."""
    points = pd.DataFrame({"series": encode_series(design.conditions), "time": design.times})
    sizes = points[np.isfinite(design.times)].value_counts().sort_index()
    if sizes.empty:
        return "bulk"
    mean_group_size = np.average(sizes, weights=sizes)
    times = sizes.loc[sizes.groupby("series").size().idxmax()].index.to_numpy()
    if cells:
        return "pseudotime" if len(times) >= 2 * _MAX_BULK_TIMES or mean_group_size < 3 else "time_points"
    if mean_group_size < 10 and len(times) < _MAX_BULK_TIMES:
        return "bulk"
    is_zero_inflated = _compute_zero_fraction(adata.X) > 0.4
    # An experiment has a few distinct sampling intervals, and a pseudotime has many.
    intervals = np.diff(times)
    is_irregular = len(set(intervals.round(9))) > 20 and intervals.std() > intervals.mean() / 2
    if (is_irregular and len(times) >= 2 * _MAX_BULK_TIMES) or (
        is_zero_inflated and len(times) >= _MAX_BULK_TIMES
    ):
        return "pseudotime"
    return "time_points" if mean_group_size >= (10 if is_zero_inflated else 100) else "bulk"


def _compute_zero_fraction(matrix: Any) -> float:
    size = matrix.shape[0] * matrix.shape[1]
    if count_stored_values(matrix) < size / 2:
        return 1 - count_stored_values(matrix) / size
    blocks = (block.data if sparse.issparse(block) else block for _, _, block in iterate_blocks(matrix))
    return 1 - sum(map(np.count_nonzero, blocks)) / size

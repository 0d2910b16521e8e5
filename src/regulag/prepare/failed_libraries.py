"""Detection of sequencing libraries that failed."""

from __future__ import annotations

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils.anndata_matrix import to_dense
from regulag._utils.typing import Bools
from regulag.design.sample_design import SampleDesign
from regulag.pp.counts import MIN_RELATIVE_LIBRARY_SIZE
from regulag.pp.normalization import MIN_GENES_FOR_SIZE_FACTORS, classify_values


def find_failed_libraries(adata: AnnData, design: SampleDesign) -> Bools:
    """Return which samples of `adata` have under 5% of the reads of both the median and their peers.

    The peers of a sample are its replicates in `design` or, if it has none, the adjacent time points. They
    keep libraries that are small for a biological reason, such as a pathogen's early in an infection.
    """
    is_failed = np.zeros(adata.n_obs, dtype=bool)
    if "n_cells" in adata.obs or adata.n_vars < MIN_GENES_FOR_SIZE_FACTORS:  # a small pool is no failure
        return is_failed
    values = to_dense(adata)
    totals = np.nansum(values, axis=1)
    is_small = totals < MIN_RELATIVE_LIBRARY_SIZE * np.median(totals)
    if not is_small.any() or classify_values(values, adata) != "counts":
        return is_failed
    points = pd.MultiIndex.from_arrays([design.series, np.nan_to_num(design.times, nan=np.inf)])
    by_point = pd.Series(totals, points).groupby(level=[0, 1]).agg(["max", "size"])
    by_series = by_point["max"].groupby(level=0)
    adjacent = np.fmin(by_series.shift(1), by_series.shift(-1)).fillna(np.inf)
    peer_totals = by_point["max"].where(by_point["size"] > 1, adjacent).reindex(points).to_numpy()
    return is_small & ((totals == 0) | (totals < MIN_RELATIVE_LIBRARY_SIZE * peer_totals))

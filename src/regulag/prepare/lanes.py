"""Summation of sequencing lanes that the data stores as separate samples."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils import provenance
from regulag._utils.anndata_matrix import build_anndata, to_dense
from regulag._utils.formatting import format_count, format_names
from regulag._utils.typing import Ints
from regulag.design.column_names import LANE_SUFFIX, HeaderPattern, is_lane_header
from regulag.pp.normalization import classify_values

_MAX_SAMPLE_COUNT = 5000  # more rows are cells
_RUN_ACCESSION = re.compile(r"[SED]RR\d+")
_is_library_header = HeaderPattern(r"(bio)?(sample|library)(id|name)?")


def find_libraries(adata: AnnData) -> Ints | None:
    """Return the library index of each sample of `adata`, or None unless some are lanes of raw counts.

    Lanes share a sample identifier or a name such as `S1_L001`, and all metadata that is not lane-specific.
    """
    obs = adata.obs
    if len(obs) > _MAX_SAMPLE_COUNT:
        return None
    keys = [obs.index.str.replace(LANE_SUFFIX, "", regex=True)]
    # A column such as `run` may also number biological replicates, so only lanes and accessions count.
    lanes = [name for name in obs if re.search("(?i)lane|flow.?cell", str(name))]
    lanes += [name for name, cell in obs.iloc[0].items() if _RUN_ACCESSION.fullmatch(str(cell))]
    identifiers = [name for name in obs if _is_library_header(str(name)) and lanes]
    keys += [obs[name] for name in identifiers if not obs.duplicated([name, *lanes]).any()]
    for key in keys:
        codes, libraries = pd.factorize(key, use_na_sentinel=False)
        if len(libraries) < len(obs) and _has_consistent_metadata(obs, codes):
            return codes if classify_values(to_dense(adata), adata) == "counts" else None
    return None


def _has_consistent_metadata(obs: pd.DataFrame, libraries: Ints) -> bool:
    shared = obs.loc[:, [not is_lane_header(str(name)) and not obs[name].is_unique for name in obs]]
    return not shared.empty and bool((shared.groupby(libraries).nunique() <= 1).all(axis=None))


def sum_lanes(adata: AnnData, libraries: Ints) -> AnnData:
    """Sum the samples of `adata` by their index in `libraries`. A sum has its first lane's metadata."""
    first_lanes = np.unique(libraries, return_index=True)[1]
    indicator = sparse.csr_matrix((np.ones(adata.n_obs), (libraries, np.arange(adata.n_obs))))
    obs, uns = adata.obs.iloc[first_lanes].copy(), provenance.copy_provenance(adata)
    result = build_anndata(indicator @ to_dense(adata), obs, adata.var, uns)
    example = format_names(adata.obs_names[libraries == np.bincount(libraries).argmax()])
    step = f"Summed {adata.n_obs:,} lanes, such as {example}, to {format_count(len(obs), 'sample')}."
    provenance.add_messages(result, provenance.PREPARATION, step)
    return result

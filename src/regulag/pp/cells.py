"""Single cells, aggregated into a time course without densifying the matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import limits, provenance
from regulag._utils.typing import Floats, Ints
from regulag._utils.validation import validate_integer
from regulag.design.column_names import is_branch_header
from regulag.design.sample_design import (
    encode_series,
    format_series_names,
    get_conditions,
    read_design,
    require_column,
    to_column_list,
)
from regulag.design.time_labels import parse_times
from regulag.errors import InputError
from regulag.io.expression.reader import to_anndata
from regulag.pp.mixed_conditions import describe_mixed_conditions


def pseudobulk(
    cells: Any,
    time: str = "time",
    series: str | list[str] | None = None,
    *,
    replicate: str | list[str] | None = None,
    layer: str | None = None,
    samples: Any = None,
    min_cells: int = 1,
    time_unit: str | None = None,
    time_labels: Any = None,
) -> AnnData:
    """Pool the cells of each time, series and replicate into one sample.

    Raw counts are summed, so they stay counts. Other values are averaged.

    Args:
        cells: An AnnData (dense, sparse or backed), a table or a file.
        time: The column with the time at which each cell was collected.
        series: The columns that identify a series, such as the cell type.
        replicate: The columns that identify a replicate, such as the donor. By default, the
            column `replicate` if there is one.
        layer: The layer to use in place of `X`.
        samples: A sheet with a row for each cell.
        min_cells: Pools of fewer cells are omitted.
        time_unit: The unit of the times.
        time_labels: The time of each label that is not a time, such as `{"pre": 0}`.

    Returns:
        A row per pool. `obs` has `time`, `series`, `n_cells` and the columns that were named.
    """
    label_columns = [*to_column_list(series), *to_column_list(replicate)]
    adata = to_anndata(cells, samples=samples, layer=layer, time=[time], series=label_columns)
    design = read_design(adata, time, series, time_unit, time_labels)
    replicates = get_conditions(adata.obs, replicate, "replicate")
    labels = design.conditions.join(replicates.drop(columns=design.conditions.columns, errors="ignore"))
    finite_times = np.where(np.isfinite(design.times), design.times, np.nan)
    time_indices, distinct_times = pd.factorize(finite_times, sort=True)
    if len(distinct_times) > 100 and len(distinct_times) > adata.n_obs / 2:
        raise InputError(
            f"The column {time!r} has {len(distinct_times):,} distinct times for {adata.n_obs:,} cells, as a "
            "pseudotime does. Use bin_pseudotime (regulag bin-pseudotime) instead."
        )
    point_keys = encode_series(design.conditions) * len(distinct_times) + time_indices
    keys = point_keys * adata.n_obs + encode_series(replicates)
    is_unlabeled = (design.conditions == "").any(axis="columns").to_numpy() & (design.times > 0)
    groups = _assign_groups(keys, (time_indices >= 0) & ~is_unlabeled, min_cells)
    members = _find_first_members(groups)
    obs = labels.iloc[members].astype(str).assign(time=design.times[members])
    obs["series"] = format_series_names(design.conditions.iloc[members])
    if (column := require_column(adata.obs, time, "time")).lower() != "time":
        obs[column] = obs["time"] if design.time_unit is None else adata.obs[column].to_numpy()[members]
    requirement = f"time or series, or are in pools of under {min_cells}"
    pooled = _pool_cells(adata, [groups], obs, "pseudobulk samples", requirement)
    notes = describe_mixed_conditions(adata.obs, encode_series(labels), design.times, groups >= 0)
    provenance.add_messages(pooled, provenance.NOTES, *notes)
    if design.time_unit:
        pooled.uns[provenance.TIME_UNIT] = design.time_unit
    return pooled


def bin_pseudotime(
    cells: Any,
    pseudotime: str | list[str] | None = None,
    *,
    series: str | list[str] | None = None,
    n_bins: int | None = None,
    layer: str | None = None,
    samples: Any = None,
) -> AnnData:
    """Pool cells into bins along pseudotime, with a series for each branch.

    Bins hold equal numbers of cells, and cells with the same pseudotime stay together. Raw counts
    are summed, and other values are averaged.

    Args:
        cells: An AnnData (dense, sparse or backed), a table or a file.
        pseudotime: The pseudotime column, or one for each branch that is missing off the branch.
            By default, the columns named like `PseudoTime1`.
        series: Further columns that identify a series, such as a branch's label.
        n_bins: The bins of each series. The default grows with its number of cells.
        layer: The layer to use in place of `X`.
        samples: A sheet with a row for each cell, such as BEELINE's `PseudoTime.csv`.

    Returns:
        A row per bin. `obs` has `time` (the median pseudotime), `series` and `n_cells`.
    """
    n_bins = validate_bin_count(n_bins)
    names = to_column_list(pseudotime)
    adata = to_anndata(cells, samples=samples, layer=layer, time=names, series=to_column_list(series))
    names = names or [str(name) for name in adata.obs if is_branch_header(str(name))] or ["pseudotime"]
    conditions = get_conditions(adata.obs, series)
    codes, is_labeled = encode_series(conditions), (conditions != "").all(axis="columns").to_numpy()
    memberships: list[Ints] = []
    branches: list[pd.DataFrame] = []
    notes: list[str] = []
    for name in names:
        column = require_column(adata.obs, name, "pseudotime")
        pseudotimes = parse_times(adata.obs[column])[0]
        is_included = np.isfinite(pseudotimes) & is_labeled
        bins = np.zeros(adata.n_obs, dtype=np.int64)
        for code in np.unique(codes[is_included]):
            in_series = is_included & (codes == code)
            bins[in_series] = _assign_bins(pseudotimes[in_series], n_bins)
        groups = _assign_groups(codes * adata.n_obs + bins, is_included, 1)
        bin_labels = conditions.iloc[_find_first_members(groups)]
        branch = bin_labels.assign(branch=pd.Categorical([column] * len(bin_labels)))
        branch_obs = bin_labels.astype(str).assign(
            time=pd.Series(pseudotimes[is_included]).groupby(groups[is_included]).median().to_numpy(),
            series=format_series_names(bin_labels if len(names) == 1 and conditions.shape[1] else branch),
        )
        memberships.append(np.where(is_included, groups + sum(map(len, branches)), -1))
        branches.append(branch_obs)
        notes += describe_mixed_conditions(adata.obs, codes, bins, is_included)
    pooled = _pool_cells(adata, memberships, pd.concat(branches), "pseudotime bins", "pseudotime or series")
    provenance.add_messages(pooled, provenance.NOTES, *notes)
    pooled.uns[provenance.TIME_UNIT] = "pseudotime"
    return pooled


def validate_bin_count(n_bins: int | None) -> int | None:
    """Return `n_bins` as an integer or None, or raise an `InputError`."""
    return None if n_bins is None else validate_integer("n_bins", n_bins, 2, limits.LIMITS["samples"])


def _assign_bins(pseudotimes: Floats, n_bins: int | None) -> Ints:
    n_bins = min(n_bins or int(np.clip(round(np.sqrt(len(pseudotimes))), 2, 50)), len(pseudotimes))
    return np.searchsorted(np.sort(pseudotimes), pseudotimes) * n_bins // len(pseudotimes)


def _assign_groups(keys: Ints, is_included: Any, min_cells: int) -> Ints:
    """Return the group index of each cell in the order of `keys`, or -1 for an excluded cell."""
    groups = np.full(len(keys), -1)
    codes = pd.factorize(keys[is_included], sort=True)[0]
    is_large = np.bincount(codes) >= min_cells
    groups[is_included] = np.where(is_large, np.cumsum(is_large) - 1, -1)[codes]
    return groups


def _find_first_members(groups: Ints) -> Ints:
    indices, first_rows = np.unique(groups, return_index=True)
    return first_rows[indices >= 0]


def _pool_cells(
    adata: AnnData, memberships: list[Ints], obs: pd.DataFrame, pool_noun: str, requirement: str
) -> AnnData:
    if obs.empty:
        raise InputError(f"All cells have no {requirement}. Check those columns.")
    limits.check_limit("cells", adata.n_obs, "Aggregate parts of the data separately.")
    limits.check_dense_size(len(obs), adata.n_vars)
    sizes = sum(np.bincount(groups[groups >= 0], minlength=len(obs)) for groups in memberships)
    from regulag.pp.group_sums import aggregate_rows  # imports Numba, which bulk data may not need

    values, is_summed = aggregate_rows(adata.X, memberships, np.asarray(sizes))
    obs = obs.assign(n_cells=sizes).set_axis([f"pool{k + 1}" for k in range(len(obs))])
    pooled = AnnData(values, obs=obs, var=adata.var.copy(), uns=provenance.copy_provenance(adata))
    pooled.uns.pop(provenance.TIME_UNIT, None)
    n_used = int((np.max(memberships, axis=0) >= 0).sum())
    action = "Summed the counts of" if is_summed else "Averaged"
    step = f"{action} {n_used:,} cells into {len(obs):,} {pool_noun} in {obs['series'].nunique()} series."
    provenance.add_messages(pooled, provenance.PREPARATION, step)
    if n_used < adata.n_obs:
        note = f"{adata.n_obs - n_used:,} cells have no {requirement}, and were omitted."
        provenance.add_messages(pooled, provenance.NOTES, note)
    return pooled

"""Normalisation and gene filters for AnnData, and the filter rules that `regulag.prepare` shares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import limits, provenance
from regulag._utils.anndata_matrix import build_anndata, to_dense
from regulag._utils.formatting import format_option
from regulag._utils.typing import Bools, Floats
from regulag._utils.validation import validate_integer, validate_number
from regulag.design.baseline import share_baseline
from regulag.design.sample_design import check_complete, read_design, to_column_list
from regulag.errors import InputError
from regulag.io.expression.reader import to_anndata
from regulag.io.gene_lists import match_genes
from regulag.pp import counts
from regulag.pp.change_test import compute_change_statistics
from regulag.pp.normalization import normalize_values
from regulag.stats.multiple_testing import adjust_pvalues


def normalize(data: Any, *, layer: str | None = None, samples: Any = None) -> AnnData:
    """Normalise raw counts for library size and variance, as `regulag.infer` does by default.

    Args:
        data: An AnnData, a table or a file of counts.
        layer: The layer to use in place of `X`.
        samples: A sample sheet.

    Returns:
        New data on a log2 scale, with each sample's relative library size in `obs["size_factor"]`.
    """
    return _normalize_anndata(to_anndata(data, samples=samples, layer=layer), True)


def _normalize_anndata(adata: AnnData, requested: bool | None) -> AnnData:
    values, size_factors, steps, notes, _ = normalize_values(
        to_dense(adata), adata.obs_names, adata, requested
    )
    return derive_anndata(adata, values, steps, notes, size_factors=size_factors)


def filter_expressed(
    data: Any,
    *,
    min_count: float = 10,
    min_samples: int | None = None,
    layer: str | None = None,
    samples: Any = None,
) -> AnnData:
    """Remove genes with low expression. The values are not changed.

    Args:
        data: An AnnData, a table or a file.
        min_count: The value that a gene must reach. Raw counts are first scaled to the median library size.
        min_samples: The number of samples that must reach `min_count`. The default is 2, which keeps a
            gene that is expressed at one time only.
        layer: The layer to use in place of `X`.
        samples: A sample sheet.
    """
    min_count = validate_number("min_count", min_count)
    adata = to_anndata(data, samples=samples, layer=layer)
    min_samples = 2 if min_samples is None else validate_integer("min_samples", min_samples, 1, adata.n_obs)
    values = to_dense(adata)
    is_selected, step = select_expressed_genes(values, min_count, min_samples)
    return derive_anndata(adata, values, [step], is_selected=is_selected)


def select_expressed_genes(values: Floats, min_count: float, min_samples: int = 2) -> tuple[Bools, str]:
    """Return which columns of `values` reach `min_count` in `min_samples` rows, and the step message."""
    if counts.is_counts(values):
        totals = np.maximum(np.nansum(values, axis=1, keepdims=True), 1)
        values = values * (np.median(totals) / totals)
    is_selected = (values >= min_count).sum(axis=0) >= min_samples
    rule = f"{min_count:g} in at least {min_samples} samples"
    if not is_selected.any():
        raise InputError(
            f"No gene reaches {rule}. Lower {format_option('min_count')}, or filter before normalising."
        )
    return is_selected, f"Kept the {is_selected.sum():,} of {len(is_selected):,} genes that reach {rule}."


def filter_changing(
    data: Any,
    *,
    time: str = "time",
    series: str | list[str] | None = None,
    fdr: float = 0.05,
    top_genes: int | None = None,
    keep: Any = None,
    normalize: bool | None = None,
    layer: str | None = None,
    samples: Any = None,
    time_unit: str | None = None,
    time_labels: Any = None,
) -> AnnData:
    """Keep the genes that change over time within a series.

    Raw counts are normalised first, because the size factors need the stable genes.

    Args:
        data: An AnnData, a table or a file.
        time: The time column.
        series: The columns that identify a series.
        fdr: The false discovery rate among the kept genes.
        top_genes: The maximum number of genes, in order of significance.
        keep: Genes that are exempt from the test, as names or a file.
        normalize: Whether to normalise first. The default is that of `regulag.infer`.
        layer: The layer to use in place of `X`.
        samples: A sample sheet.
        time_unit: The unit of times that have none.
        time_labels: The time of each label that is not a time.

    Returns:
        New data, with each gene's adjusted p-value in `var["change_fdr"]`.
    """
    validate_change_filter(fdr, top_genes)
    adata = to_anndata(data, samples=samples, layer=layer, time=[time], series=to_column_list(series))
    design = read_design(adata, time, series, time_unit, time_labels)
    check_complete(design, adata.obs_names)
    adata, genes = _normalize_anndata(adata, normalize), adata.var_names
    listed, notes = (None, []) if keep is None else match_genes(keep, adata, "listed gene")
    rows, names, _ = share_baseline(design, None)
    is_selected, change_fdr, step = select_changing_genes(
        adata.X[rows],
        design.times[rows],
        names,
        genes,
        fdr,
        top_genes,
        None if keep is None else genes[listed],
    )
    return derive_anndata(adata, adata.X, [step], notes, is_selected=is_selected, change_fdr=change_fdr)


def validate_change_filter(fdr: float | None, top_genes: int | None) -> None:
    """Raise an `InputError` if `fdr` or `top_genes` is neither None nor in its range."""
    if fdr is not None and validate_number("changing", fdr, 0, 1) == 0:
        raise InputError("changing is a false discovery rate and must be above 0.")
    if top_genes is not None:
        validate_integer("top_genes", top_genes, 2, limits.LIMITS["genes"])


def select_changing_genes(
    values: Floats,
    times: Any,
    series: Any,
    genes: pd.Index,
    fdr: float | None,
    top_genes: int | None,
    keep: pd.Index | None,
    consumed_df: int = 0,
) -> tuple[Bools, Floats, str]:
    """Return which genes change over time, their adjusted p-values, and the step message.

    Args:
        values: Samples by genes.
        times: The time of each sample.
        series: The series label of each sample.
        genes: The gene names, which break ties.
        fdr: The false discovery rate, or None for no threshold.
        top_genes: The maximum number of genes that are selected by the test.
        keep: The names of genes that are selected regardless of the test.
        consumed_df: As for `compute_change_statistics`.
    """
    fdr = 1 if fdr is None else fdr
    statistics, p_values = compute_change_statistics(values, times, pd.factorize(series)[0], consumed_df)
    is_varying, adjusted = (statistics > 0) | (p_values < 1), np.ones(len(genes))
    adjusted[is_varying] = adjust_pvalues(p_values[is_varying])
    order = np.lexsort((genes.to_numpy(str), -statistics.astype(np.float32), p_values.astype(np.float32)))
    ranked = order[(is_varying & (adjusted <= fdr))[order]][: int(top_genes or len(genes))]
    if len(ranked) < 2:
        raise InputError(
            f"Only {len(ranked)} genes change over time at a false discovery rate of {fdr:g}. Raise that "
            f"rate, or set it to 1 and limit the number of genes with {format_option('top_genes')}."
        )
    is_selected = np.isin(np.arange(len(genes)), ranked)
    threshold = f" at a false discovery rate of {fdr:g}" if fdr < 1 else ""
    degree = " most significantly" if len(ranked) == top_genes else ""
    step = f"Kept the {len(ranked):,} of {len(genes):,} genes that change{degree} over time{threshold}."
    if keep is not None:
        is_selected |= genes.isin(keep)
        step += f" Kept {is_selected.sum() - len(ranked):,} more because they were listed."
    return is_selected, adjusted, step


def derive_anndata(
    adata: AnnData,
    values: Floats,
    steps: Iterable[str],
    notes: Iterable[str] = (),
    *,
    is_selected: Bools | slice = slice(None),
    size_factors: Floats | None = None,
    change_fdr: Floats | None = None,
) -> AnnData:
    """Return preprocessed values as a new AnnData.

    Args:
        adata: The input, whose `obs`, `var` and provenance are copied.
        values: The preprocessed values of all genes.
        steps: The steps to append to the provenance.
        notes: The notes to append to the provenance.
        is_selected: The genes to keep.
        size_factors: The size factor of each sample, if `values` was normalised.
        change_fdr: The adjusted p-value of each gene, if genes were tested for change.
    """
    obs, var, uns = adata.obs.copy(), adata.var.copy(), provenance.copy_provenance(adata)
    if size_factors is not None:
        obs["size_factor"], uns[provenance.NORMALIZED] = size_factors, True
    if change_fdr is not None:
        var["change_fdr"] = change_fdr
    result = build_anndata(values[:, is_selected], obs, var.loc[is_selected].copy(), uns)
    provenance.add_messages(result, provenance.PREPARATION, *steps)
    provenance.add_messages(result, provenance.NOTES, *notes)
    return result

"""Steady-state data, matched to the genes of a time course."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils.anndata_matrix import build_anndata, to_dense
from regulag._utils.formatting import format_names
from regulag._utils.typing import Ints
from regulag.errors import InputError
from regulag.io.annotation import annotate_genes
from regulag.io.expression.reader import to_anndata
from regulag.io.tabular.typed_table import to_text
from regulag.network.gene_matching import GeneMatcher, get_gene_ids

_UNPERTURBED = ("", "na", "nan", "none", "wt", "wildtype", "wild type", "wild-type", "control", "ctrl", "-")


def read_steady_state(
    source: Any, adata: AnnData, layer: str | None, knockouts: bool, annotation: Any
) -> tuple[AnnData | None, list[str]]:
    """Return the steady-state samples as a dense AnnData, and notes.

    Args:
        source: Any input of `regulag.read`, or None.
        adata: The time course, whose genes become the columns. Absent genes are NaN.
        layer: The layer to use if `source` has it.
        knockouts: As for `regulag.read`.
        annotation: As for `regulag.infer`.
    """
    if source is None:
        return None, []
    layer = layer if isinstance(source, AnnData) and layer in source.layers else None
    steady = to_anndata(source, layer=layer, knockouts=knockouts)
    genes, matcher = adata.var_names, GeneMatcher(adata.var_names, get_gene_ids(adata.var))
    is_transposed = len(matcher.map_names(steady.obs_names)) > len(matcher.map_names(steady.var_names))
    if is_transposed and not isinstance(source, AnnData):
        is_file = isinstance(source, str | os.PathLike | list | tuple)
        steady = to_anndata(source, genes_in="columns" if is_file else "rows", knockouts=knockouts)
    if annotation is not None:
        steady = annotate_genes(steady, annotation)
    indices = GeneMatcher(steady.var_names, None).find_indices(genes)
    if (indices < 0).all():
        raise InputError(
            f"The steady-state data has the genes {format_names(steady.var_names)}, and the time course has "
            f"{format_names(genes)}. Use the same names in both."
        )
    absent = sorted(genes[indices < 0])
    note = f"The steady-state data lacks {len(absent):,} of the genes: {format_names(absent)}."
    values = np.where(indices >= 0, to_dense(steady)[:, indices], np.nan)
    return build_anndata(values, steady.obs, pd.DataFrame(index=genes), {}), [note] if absent else []


def match_perturbed_genes(
    tables: list[pd.DataFrame], genes: pd.Index, selected_genes: pd.Index
) -> tuple[Ints, list[str]]:
    """Return the index in `selected_genes` (or -1) of the gene knocked out in each sample, and notes.

    `tables` are the `obs` of the steady-state samples, and `genes` are all genes of the data.
    """
    columns = [to_text(obs["perturbed"]) if "perturbed" in obs else [""] * len(obs) for obs in tables]
    labels = pd.Index([label for column in columns for label in column], dtype=str)
    unknown = sorted(labels[~labels.isin(genes) & ~labels.str.lower().isin(_UNPERTURBED)].unique())
    if unknown and not labels.isin(genes).any():
        raise InputError(
            f"The column 'perturbed' has {format_names(unknown)}, and the genes are {format_names(genes)}. "
            "Name one gene for each sample, or leave the cell empty."
        )
    note = f"The column 'perturbed' names {format_names(unknown)}, which the data has no values for."
    return selected_genes.get_indexer(labels), [note] if unknown else []

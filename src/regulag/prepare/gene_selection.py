"""Stage 5: apply the gene filters and the gene lists."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_count, format_names
from regulag._utils.typing import Bools, Floats, Ints
from regulag.errors import InputError
from regulag.pp.genes import select_changing_genes
from regulag.prepare.normalization import NormalizedExperiment
from regulag.prepare.options import DataOptions, PreprocessOptions
from regulag.prepare.report import PreparationReport


@dataclass(frozen=True, eq=False)
class GeneSelection:
    """The genes that enter the time course.

    Attributes:
        is_selected: Whether each gene of the input is selected.
        regulators: The candidate regulators, as indices among the selected genes.
        targets: The candidate targets, likewise. A regulator that fails a filter is not one.
        change_fdr: The adjusted p-value of each input gene's change over time, or None without that test.
        report: The steps and notes so far.
    """

    is_selected: Bools
    regulators: Ints
    targets: Ints
    change_fdr: Floats | None
    report: PreparationReport


def select_genes(
    normalized: NormalizedExperiment, options: DataOptions, keep: Ints | None = None
) -> GeneSelection:
    """Select the genes of `normalized` by `options.preprocess`. Gene indices in `keep` need not change."""
    experiment, filters, report = normalized.experiment, options.preprocess, normalized.report
    genes, is_expressed = experiment.adata.var_names, normalized.is_expressed
    is_selected, change_fdr = is_expressed.copy(), None
    if filters.filters_by_change:
        change_fdr = np.full(len(genes), np.nan)
        is_selected[is_expressed], change_fdr[is_expressed], step = select_changing_genes(
            normalized.values[experiment.rows][:, is_expressed],
            experiment.times,
            experiment.series,
            genes[is_expressed],
            filters.changing,
            filters.top_genes,
            None if keep is None else genes[keep],
            0 if experiment.batches is None else len(set(experiment.batches)) - 1,
        )
        report = report.extend([step])
    inputs, is_target, is_regulator = experiment.inputs, is_selected.copy(), is_selected.copy()
    if inputs.targets is not None:
        is_listed = np.isin(np.arange(len(genes)), inputs.targets)
        is_target &= is_listed
        report = report.extend(
            notes=_describe_removed_targets(genes[is_listed & ~is_target], is_listed, filters)
        )
    if inputs.regulators is not None:
        # A regulator's mRNA need not change much. An organism's list also names unexpressed genes.
        is_regulator = np.isin(np.arange(len(genes)), inputs.regulators)
        is_regulator &= is_expressed | (not inputs.has_builtin_regulators)
        if exempt_count := (is_regulator & ~is_selected).sum():
            step = (
                f"Kept {format_count(exempt_count, 'listed regulator')} that did not pass the gene filters."
            )
            report = report.extend([step])
        is_selected |= is_regulator
    regulators, targets = np.flatnonzero(is_regulator[is_selected]), np.flatnonzero(is_target[is_selected])
    return GeneSelection(is_selected, regulators, targets, change_fdr, report)


def _describe_removed_targets(removed: pd.Index, is_listed: Bools, filters: PreprocessOptions) -> list[str]:
    """Return a note on the `removed` targets, or raise an `InputError` if they are the whole list."""
    note = f"The gene filters removed {len(removed):,} of {is_listed.sum():,} targets: "
    note += f"{format_names(sorted(removed))}."
    if len(removed) == is_listed.sum():
        settings = ", ".join(f"{name}={value}" for name, value in vars(filters).items() if value is not None)
        raise InputError(f"{note} Relax {settings}.")
    return [note] if len(removed) else []

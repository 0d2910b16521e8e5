"""The sequence of stages from user input to a `TimeCourse`, and stage 6, which builds it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from anndata import AnnData

from regulag._utils.formatting import format_names
from regulag.design.sample_design import assign_design_columns
from regulag.parallel import Runner
from regulag.pp.genes import derive_anndata
from regulag.prepare.activity import Regulons, estimate_activity
from regulag.prepare.experiment import Experiment, resolve_design
from regulag.prepare.gene_selection import GeneSelection, select_genes
from regulag.prepare.inputs import load_inputs, match_optional_genes
from regulag.prepare.normalization import NormalizedExperiment, normalize_counts
from regulag.prepare.options import DataOptions
from regulag.prepare.report import PreparationReport
from regulag.timecourse import TimeCourse


@dataclass(frozen=True)
class Prepared:
    """The output of the preparation.

    Attributes:
        course: The input of a method.
        genes: Every gene of the input, in input order.
        report: The steps and notes of all stages.
        experiment: The output of `resolve_design`.
    """

    course: TimeCourse
    genes: list[str]
    report: PreparationReport
    experiment: Experiment


def prepare(data: Any, *, needs_times: bool = True, **keywords: Any) -> Prepared:
    """Call `prepare_data` on `data` and `needs_times`, with the `keywords` of `regulag.infer`."""
    return prepare_data(data, DataOptions.from_keywords(**keywords), needs_times)


def prepare_data(
    data: Any, options: DataOptions, needs_times: bool = True, runner: Runner | None = None
) -> Prepared:
    """Run all stages on `data` with `options`, on `runner`. Data without times fails if `needs_times`."""
    return prepare_experiment(
        resolve_design(load_inputs(data, options), options, needs_times), options, runner
    )


def prepare_experiment(
    experiment: Experiment, options: DataOptions, runner: Runner | None = None
) -> Prepared:
    """Run the stages that estimate parameters across `experiment`, with `options`, on `runner`."""
    normalized = normalize_counts(experiment, options)
    regulons = estimate_activity(normalized, runner or Runner())
    return build_time_course(normalized, select_genes(normalized, options), regulons)


def preprocess_data(data: Any, options: DataOptions, keep: Any = None) -> AnnData:
    """Return the normalised values of the selected genes, as `regulag prepare` writes them.

    Args:
        data: As for `regulag.infer`. Cells are not pooled.
        options: The options of the stages.
        keep: Genes that are exempt from the test of change, as names or a file.
    """
    options = replace(options, design=replace(options.design, cells=False))
    inputs = load_inputs(data, options)
    kept_genes, notes = match_optional_genes(keep, inputs.adata, "listed gene")
    experiment = resolve_design(inputs, options, needs_times=False)
    experiment = replace(experiment, report=experiment.report.extend(notes=notes))
    normalized = normalize_counts(experiment, options)
    selection = select_genes(normalized, options, kept_genes)
    result = derive_anndata(
        experiment.adata,
        normalized.values,
        selection.report.steps,
        selection.report.notes,
        is_selected=selection.is_selected,
        size_factors=normalized.size_factors,
        change_fdr=selection.change_fdr,
    )
    if experiment.design is not None:
        result = assign_design_columns(result, experiment.design)
        result.obs.loc[result.obs_names[experiment.steady_rows], "series"] = ""
    return result


def build_time_course(
    normalized: NormalizedExperiment, selection: GeneSelection, regulons: Regulons
) -> Prepared:
    """Build the `TimeCourse` of the genes in `selection` from `normalized`, with the `regulons`."""
    experiment, is_selected = normalized.experiment, selection.is_selected
    adata, values = experiment.adata, normalized.values[experiment.rows][:, is_selected]
    index_map = np.where(is_selected, np.cumsum(is_selected) - 1, -1)
    time_course, notes = normalized.build_time_course(
        is_selected,
        regulators=selection.regulators,
        targets=selection.targets,
        prior=regulons.prior and regulons.prior.remap_targets(index_map),
        activity=regulons.rows,
    )
    notes += regulons.notes
    if constant_genes := time_course.constant_genes:
        notes.append(
            f"{len(constant_genes):,} of {is_selected.sum():,} genes are constant or missing throughout, and "
            f"were excluded: {format_names(constant_genes)}."
        )
    if missing_count := int(np.isnan(values).sum()):
        notes.append(f"{missing_count:,} missing values were imputed from replicates or adjacent times.")
    return Prepared(time_course, list(adata.var_names), selection.report.extend(notes=notes), experiment)

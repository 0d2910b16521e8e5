"""Stage 3: find the expressed genes, normalise the values, and remove batch offsets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from anndata import AnnData

from regulag._utils.anndata_matrix import to_dense
from regulag._utils.formatting import format_option
from regulag._utils.typing import Bools, Floats
from regulag.errors import InputError
from regulag.pp import counts
from regulag.pp.genes import select_expressed_genes
from regulag.pp.normalization import normalize_values
from regulag.prepare.batches import fit_batch_offsets
from regulag.prepare.experiment import Experiment
from regulag.prepare.options import DataOptions
from regulag.prepare.report import PreparationReport
from regulag.prepare.steady_state import match_perturbed_genes
from regulag.timecourse import SteadyState, TimeCourse


@dataclass(frozen=True, eq=False)
class NormalizedExperiment:
    """An experiment with its values on the scale of the analysis.

    Attributes:
        experiment: The output of `resolve_design`.
        values: The samples of `experiment.adata` by all genes.
        steady_values: The samples of `experiment.steady_rows`, then of the option `steady_state`, or None.
        is_expressed: Whether each gene passes `min_count`, which applies to the raw values.
        size_factors: The relative library size of each sample, or None if the values were not normalised.
        transform_samples: Returns the samples of another experiment on this scale, without refitting
            any parameter. An unknown batch gets no offset.
        report: The steps and notes so far.
    """

    experiment: Experiment
    values: Floats
    steady_values: Floats | None
    is_expressed: Bools
    size_factors: Floats | None
    transform_samples: Callable[[Experiment], Floats]
    report: PreparationReport

    def build_time_course(self, is_selected: Bools, **keywords: Any) -> tuple[TimeCourse, list[str]]:
        """Return `TimeCourse.build` of the genes `is_selected` with `keywords`, and notes."""
        experiment, steady_values = self.experiment, self.steady_values
        adata, design, steady_state = experiment.adata, experiment.design, experiment.inputs.steady_state
        genes = adata.var_names[is_selected]
        steady_obs = [adata.obs if design is None else adata.obs.iloc[experiment.steady_rows]]
        steady_obs += [] if steady_state is None else [steady_state.obs]
        perturbed, notes = match_perturbed_genes(steady_obs, adata.var_names, genes)
        return TimeCourse.build(
            self.values[experiment.rows][:, is_selected],
            list(genes),
            experiment.times,
            experiment.series,
            perturbed=perturbed,
            time_unit=None if design is None else design.time_unit,
            steady_state=None
            if steady_values is None
            else SteadyState(steady_values[:, is_selected], perturbed),
            **keywords,
        ), notes


def normalize_counts(experiment: Experiment, options: DataOptions) -> NormalizedExperiment:
    """Apply `min_count` and `normalize` of `options.preprocess` to `experiment` and its steady state."""
    adata, steady_state, report = experiment.adata, experiment.inputs.steady_state, experiment.report
    normalize, min_count = options.preprocess.normalize, options.preprocess.min_count
    values, names, is_expressed = to_dense(adata), adata.obs_names, np.ones(adata.n_vars, dtype=bool)
    if min_count is not None:
        is_expressed, step = select_expressed_genes(values, min_count)
        report = report.extend([step])
    if steady_state is not None:
        if normalize is None:
            _check_same_scale(values, steady_state.X)
        values, names = np.vstack([values, steady_state.X]), names.append(steady_state.obs_names)
    all_values, size_factors, steps, notes, transform = normalize_values(values, names, adata, normalize)
    values, report, batch_offsets = all_values[: adata.n_obs], report.extend(steps, notes), None
    is_cell_sum = (
        "n_cells" in adata.obs and (experiment.is_pooled or normalize is None) and counts.is_counts(values)
    )
    if is_cell_sum:
        values = _divide_by_cell_counts(values, adata)
        report = report.extend(["Divided each sum by its number of cells."])
    if experiment.batches is not None and len(set(experiment.batches)) > 1:
        batch_offsets, notes = fit_batch_offsets(values, experiment)
        values = values - batch_offsets.loc[experiment.batches].to_numpy()
        report = report.extend(
            [f"Removed each gene's offsets between {len(batch_offsets):,} batches."], notes
        )

    def transform_samples(other: Experiment) -> Floats:
        result = transform(to_dense(other.adata))
        result = _divide_by_cell_counts(result, other.adata) if is_cell_sum else result
        if batch_offsets is None:
            return result
        return result - batch_offsets.reindex(other.batches, fill_value=0).to_numpy()

    steady_values = np.vstack([values[experiment.steady_rows], all_values[adata.n_obs :]])
    return NormalizedExperiment(
        experiment=experiment,
        values=values,
        steady_values=steady_values if len(steady_values) else None,
        is_expressed=is_expressed,
        size_factors=None if size_factors is None else size_factors[: adata.n_obs],
        transform_samples=transform_samples,
        report=report,
    )


def _divide_by_cell_counts(values: Floats, adata: AnnData) -> Floats:
    return values / adata.obs["n_cells"].to_numpy(float)[:, None]


def _check_same_scale(values: Floats, steady_values: Floats) -> None:
    if (is_raw := counts.is_counts(values)) != counts.is_counts(steady_values):
        raise InputError(
            f"Only the {'time course' if is_raw else 'steady-state data'} is raw counts. Provide both data "
            f"sets as raw counts, or both on one scale with {format_option('normalize')} turned off."
        )

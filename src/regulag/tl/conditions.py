"""Which genes and regulators differ between two conditions, and when."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats
from regulag._utils.validation import validate_number
from regulag.activity.enrichment import MIN_REGULON_SIZE, score_enrichment
from regulag.design.sample_design import get_conditions, require_column
from regulag.errors import InputError
from regulag.io.tabular.table_writer import write_tables
from regulag.parallel import Runner
from regulag.pp.counts import PSEUDOCOUNT
from regulag.pp.mixed_conditions import detect_series_columns
from regulag.prepare.activity import estimate_activity
from regulag.prepare.experiment import Experiment, list_series_columns, resolve_design
from regulag.prepare.inputs import Inputs, load_inputs
from regulag.prepare.normalization import NormalizedExperiment, normalize_counts
from regulag.prepare.options import DataOptions, RunOptions
from regulag.stats.multiple_testing import adjust_pvalues
from regulag.timecourse import Prior
from regulag.tl.contrast_design import ContrastDesign, build_contrast_design
from regulag.tl.profile_test import ProfileTest, fit_differences

_DEFAULT_MIN_COUNT = 5
_ONSET_PVALUE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class ConditionComparison:
    """The differences between two conditions. Effects are tested minus reference.

    Attributes:
        genes: One row per gene, most significant first: `effect` (the difference at `peak_time`, a log2 fold
            change for counts), `pvalue`, `fdr`, `onset` (the first sampled time of the difference, for
            significant genes) and `peak_time`. Genes that were not tested come last, with NaN.
        regulators: The same columns per regulator, for its activity if `basis` is `"activity"` and otherwise
            for its expression, with `n_targets`, `expression_effect` and `expression_fdr`. The `fdr` of an
            activity also requires that the regulon differs more than other genes do.
        differences: Genes by (series, time): the estimated difference.
        standard_errors: The standard errors of `differences`.
        contrast: The column, the tested label and the reference label.
        fdr: The false discovery rate at which a difference counts as significant.
        time_unit: The unit of the times.
        notes: The preparation steps, and warnings about the data and the design.
    """

    genes: pd.DataFrame
    regulators: pd.DataFrame
    differences: pd.DataFrame
    standard_errors: pd.DataFrame
    contrast: tuple[str, str, str]
    fdr: float
    time_unit: str | None
    notes: list[str]

    def write(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Save the tables.

        Args:
            path: A workbook gets the worksheets `genes`, `regulators` and `about`. A `.tsv`, `.csv`,
                `.parquet` or `.feather` file gets `genes`.
            format: The format, in place of the extension.
        """
        about = dict(zip(("column", "tested", "reference"), self.contrast, strict=True))
        about |= {"fdr": str(self.fdr), "time_unit": self.time_unit or ""}
        rows = pd.DataFrame(
            [*about.items(), *(("note", note) for note in self.notes)], columns=["key", "value"]
        )
        write_tables({"genes": self.genes, "regulators": self.regulators, "about": rows}, path, format=format)

    def __repr__(self) -> str:
        column, tested, reference = self.contrast
        parts = [f"{column}: {tested} against {reference}"]
        tables = {"genes": self.genes}
        if len(self.regulators):
            by_basis = self.regulators.groupby("basis", observed=True)
            tables |= {f"regulators tested by {basis}": table for basis, table in by_basis}
        for noun, table in tables.items():
            if len(table):
                count, tested_count = (table["fdr"] <= self.fdr).sum(), table["fdr"].count()
                head = table.head(10)[["effect", "fdr", "onset", "peak_time"]]
                text = head.to_string(float_format="{:.3g}".format, na_rep="")
                parts.append(
                    f"{count:,} of {tested_count:,} {noun} differ at an FDR of {self.fdr:g}.\n{text}"
                )
        return "\n\n".join([*parts, "\n".join(self.notes)]).rstrip()


def compare_conditions(
    data: Any,
    contrast: Sequence[Any],
    *,
    fdr: float = 0.1,
    n_jobs: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> ConditionComparison:
    """Test each gene and each regulator for a difference between the time profiles of two conditions.

    Args:
        data: As for `regulag.infer`.
        contrast: The column of the conditions, the tested label and the reference label, such as
            `("diet", "HFD", "NC")`. Conditions are compared within each label of the other series columns.
        fdr: The false discovery rate at which a difference gets an `onset` and is counted in the summary.
        n_jobs: As for `regulag.infer`.
        executor: As for `regulag.infer`.
        progress: As for `regulag.infer`.
        seed: The seed of the permutations that test the regulators.
        **options: How to read the data, as for `regulag.infer`: `samples`, `time`, `series`, `batch` and so
            on. `prior` (also an inferred `Network`) or `organism` gives the regulons whose activity is
            compared, `regulators` lists regulators, and `targets` restricts the genes that are tested.

    Raises:
        InputError: The contrast is not in the data, or the design cannot estimate it.
    """
    fdr, run_options = validate_number("fdr", fdr, 0, 1), RunOptions(n_jobs, executor, progress, seed)
    if not pd.api.types.is_list_like(contrast) or len(contrast) != 3:
        raise InputError(f"contrast must be (column, tested, reference), and is {contrast!r}.")
    data_options = DataOptions.from_keywords(**options)
    if data_options.preprocess.filters_by_change:
        raise InputError(
            "changing and top_genes would remove genes that differ by a constant. Omit them, or restrict the "
            f"genes with {format_option('min_count')} or {format_option('targets')}."
        )
    inputs = load_inputs(data, data_options)
    column, tested, reference = _resolve_contrast(inputs.adata.obs, *contrast)
    experiment = _resolve_series(inputs, data_options, column)
    design = build_contrast_design(experiment, column, tested, reference)
    normalized = normalize_counts(experiment, data_options)
    values, genes = normalized.values, experiment.adata.var_names.rename("gene")
    is_tested = normalized.is_expressed.copy()
    if normalized.size_factors is not None and data_options.preprocess.min_count is None:
        is_tested = (values[design.samples] >= np.log2(_DEFAULT_MIN_COUNT + PSEUDOCOUNT)).sum(axis=0) >= 2
    if inputs.targets is not None:
        is_tested &= np.isin(np.arange(len(genes)), inputs.targets)
    if not is_tested.any():
        raise InputError(f"No gene is expressed enough to test. Lower {format_option('min_count')}.")
    result = fit_differences(values[:, is_tested], design)
    gene_table = _tabulate_test(result, design, genes[is_tested], fdr).reindex(genes)
    gene_table = gene_table.sort_index().sort_values("pvalue", kind="stable")
    differences, errors = (
        pd.DataFrame(matrix, genes[is_tested], design.points).reindex(gene_table.index)
        for matrix in (result.differences, result.standard_errors)
    )
    with run_options.open_runner() as runner:
        regulators, notes = _compare_regulators(
            normalized, design, gene_table, differences / errors, fdr, runner
        )
    notes = [*normalized.report.steps, *normalized.report.notes, *design.notes, *notes]
    if inputs.regulators is None and inputs.prior is None:
        notes.append("No regulators were compared. Set organism, prior or regulators.")
    time_unit = None if experiment.design is None else experiment.design.time_unit
    labels = (column, tested, reference)
    return ConditionComparison(gene_table, regulators, differences, errors, labels, fdr, time_unit, notes)


def _resolve_contrast(obs: pd.DataFrame, column: Any, *requested: Any) -> tuple[str, str, str]:
    """Return the column and the two labels as the data spells them."""
    column = require_column(obs, str(column), "contrast")
    labels = sorted(set(get_conditions(obs, [column])[column]) - {""})
    by_text = {label.lower(): label for label in labels} | {label: label for label in labels}
    texts = get_conditions(pd.DataFrame({"label": pd.Series(requested, dtype=object)}), "label")["label"]
    tested, reference = (by_text.get(text) or by_text.get(text.lower()) for text in texts)
    if tested is None or reference is None or tested == reference:
        raise InputError(
            f"contrast needs two different labels of the column {column!r}, and has {format_names(texts)}. "
            f"The labels are {format_names(labels, 20)}."
        )
    return column, tested, reference


def _resolve_series(inputs: Inputs, options: DataOptions, column: str) -> Experiment:
    """Resolve the design with `column` among the series columns, and by default other conditions too."""

    def resolve(columns: list[str]) -> Experiment:
        design_options = replace(options.design, series=list(dict.fromkeys(columns)))
        return resolve_design(inputs, replace(options, design=design_options))

    experiment = resolve([*list_series_columns(inputs.adata.obs, options.design.series), column])
    if options.design.series is not None or experiment.design is None:
        return experiment
    obs = experiment.adata.obs.drop(
        columns=list(get_conditions(inputs.adata.obs, options.design.batch or []))
    )
    detected = detect_series_columns(obs, experiment.design)
    return resolve(experiment.series_columns + detected) if detected else experiment


def _tabulate_test(result: ProfileTest, design: ContrastDesign, names: pd.Index, fdr: float) -> pd.DataFrame:
    rows, times = np.arange(len(names)), design.points.get_level_values("time").to_numpy()
    peak = np.nan_to_num(np.abs(result.differences / result.standard_errors)).argmax(axis=1)
    adjusted = adjust_pvalues(result.pvalues)
    columns = {
        "effect": result.differences[rows, peak],
        "pvalue": result.pvalues,
        "fdr": adjusted,
        "onset": np.where(adjusted <= fdr, _find_onsets(result, design, peak), np.nan),
        "peak_time": np.where(np.isnan(adjusted), np.nan, times[peak]),
    }
    return pd.DataFrame(columns, index=names)


def _find_onsets(result: ProfileTest, design: ContrastDesign, peak: np.ndarray) -> Floats:
    """Return the first time of the earliest run of nominally significant points that contains a clear one.

    A point is clear if it is the peak, or significant after Bonferroni's correction over the points.
    """
    times, strata = design.points.get_level_values("time").to_numpy(), design.points.codes[0]
    in_run = (result.point_pvalues < _ONSET_PVALUE / len(times)) | (np.arange(len(times)) == peak[:, None])
    signs = np.sign(result.differences) * (result.point_pvalues < _ONSET_PVALUE)
    for index in np.flatnonzero(np.diff(strata) == 0)[::-1]:
        in_run[:, index] |= in_run[:, index + 1] & (signs[:, index] * result.differences[:, index + 1] > 0)
    return np.where(in_run, times, np.inf).min(axis=1)


def _compare_regulators(
    normalized: NormalizedExperiment,
    design: ContrastDesign,
    gene_table: pd.DataFrame,
    statistics: pd.DataFrame,
    fdr: float,
    runner: Runner,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the regulators with a regulon, then the other listed ones, and notes on the prior."""
    inputs, regulons = normalized.experiment.inputs, estimate_activity(normalized, runner)
    genes = inputs.adata.var_names
    is_listed = gene_table.index.isin([] if inputs.regulators is None else genes[inputs.regulators])
    table = gene_table[is_listed].assign(basis="expression", n_targets=0)
    if regulons.prior is not None and regulons.samples is not None:
        vectors = statistics.reindex(genes).to_numpy()
        by_activity = _compare_activities(
            regulons.prior, regulons.samples.values, normalized.values, vectors, design, fdr, runner
        )
        table = pd.concat([by_activity, table.drop(index=by_activity.index, errors="ignore")])
    expression = gene_table[["effect", "fdr"]].add_prefix("expression_")
    return table.join(expression).rename_axis("regulator"), list(regulons.notes)


def _compare_activities(
    prior: Prior,
    activities: Floats,
    values: Floats,
    statistics: Floats,
    design: ContrastDesign,
    fdr: float,
    runner: Runner,
) -> pd.DataFrame:
    """Estimate the differences in `activities`, and test each regulon in two ways, which it must both pass.

    Its signed mean of `values` is tested against the replicates. That alone calls most large regulons when
    many genes differ. Its t `statistics` are tested against those of other genes, which alone counts noise
    that targets share as evidence. The activities are not tested, as their smoothing correlates the noise.
    """
    is_tested = ~np.isnan(statistics).all(axis=1)
    prior = prior.remap_targets(np.where(is_tested, np.cumsum(is_tested) - 1, -1))
    has_regulon = prior.regulon_sizes >= MIN_REGULON_SIZE
    frame = pd.DataFrame(values[:, is_tested])
    weights = sparse.csr_array(
        (prior.signed_weight, (prior.target, prior.source)), (frame.shape[1], len(has_regulon))
    )
    regulon_means = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy() @ weights
    regulon_means /= np.where(has_regulon, np.sqrt(prior.regulon_sizes), np.nan)
    result = replace(
        fit_differences(activities, design), pvalues=fit_differences(regulon_means, design).pvalues
    )
    table = _tabulate_test(result, design, pd.Index(prior.regulators), fdr)
    # The inverse hyperbolic sine keeps a few extreme targets from deciding the test.
    vectors = np.arcsinh(np.nan_to_num(statistics[is_tested]) / 3)
    components = np.linalg.svd(vectors, full_matrices=False)[2]
    scores, competitive_fdr = score_enrichment(vectors @ components.T, prior, runner)
    table["fdr"] = np.maximum(table["fdr"], competitive_fdr)
    table["onset"] = table["onset"].where(table["fdr"] <= fdr)
    order = np.lexsort((-scores, table["fdr"]))
    return table.assign(basis="activity", n_targets=prior.regulon_sizes).iloc[order[has_regulon[order]]]

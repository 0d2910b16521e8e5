"""Stage 2: pool single cells, and resolve the time and the series of each sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.anndata_matrix import take_samples
from regulag._utils.formatting import format_count, format_names, format_option
from regulag._utils.typing import Array, Bools, Floats, Ints
from regulag.design.baseline import share_baseline
from regulag.design.column_names import is_branch_header
from regulag.design.sample_design import (
    SampleDesign,
    check_complete,
    describe_design_anomalies,
    describe_time_column_choice,
    encode_series,
    find_column,
    format_series_names,
    get_conditions,
    list_time_qualifiers,
    read_design,
    require_column,
    to_column_list,
)
from regulag.errors import InputError
from regulag.io.tabular.typed_table import to_text
from regulag.pp.cell_detection import pool_if_cells
from regulag.pp.mixed_conditions import check_replicates, describe_mixed_conditions, detect_series_columns
from regulag.prepare.failed_libraries import find_failed_libraries
from regulag.prepare.inputs import Inputs
from regulag.prepare.lanes import find_libraries, sum_lanes
from regulag.prepare.options import DataOptions, DesignOptions
from regulag.prepare.report import PreparationReport


@dataclass(frozen=True, eq=False)
class Experiment:
    """Samples and their design.

    Attributes:
        inputs: The output of `load_inputs`.
        adata: Samples by genes, with cells pooled and failed libraries omitted.
        design: The time and conditions of each sample, or None for data without times.
        rows: The sample index of each time course row. A shared baseline sample has a row in each series.
        series: The series name of each time course row, or None for data without times.
        series_columns: The columns of `adata.obs` that identify a series.
        batches: The batch label of each sample, or None without the option `batch`.
        is_pooled: Whether this stage pooled cells.
        sheet: The columns of the sample sheet that define the design, if a sheet was provided.
        report: The steps and notes so far.
    """

    inputs: Inputs
    adata: AnnData
    design: SampleDesign | None
    rows: Ints
    series: Array | None
    series_columns: list[str]
    batches: Array | None
    is_pooled: bool
    sheet: dict[str, list[str]] | None
    report: PreparationReport

    @property
    def times(self) -> Floats | None:
        """The time of each time course row, or None for data without times."""
        return None if self.design is None else self.design.times[self.rows]

    @property
    def steady_rows(self) -> Ints:
        """The indices of the steady-state samples, which have no time and no row in the time course."""
        return np.setdiff1d(np.arange(self.adata.n_obs), self.rows)

    def select_samples(self, indices: Ints) -> Experiment:
        """Return the experiment restricted to the samples at `indices` of `adata`, in ascending order."""
        indices = np.unique(indices)
        is_kept = np.isin(self.rows, indices)
        return replace(
            self,
            adata=take_samples(self.adata, indices),
            design=None if self.design is None else _subset_design(self.design, indices),
            rows=np.searchsorted(indices, self.rows[is_kept]),
            series=None if self.series is None else self.series[is_kept],
            batches=None if self.batches is None else self.batches[indices],
        )


def resolve_design(inputs: Inputs, options: DataOptions, needs_times: bool = True) -> Experiment:
    """Apply `options.design` to `inputs`. Data without times is an error if `needs_times` is true."""
    adata, design_options = inputs.adata, options.design
    listed_obs, libraries = adata.obs, find_libraries(adata)
    adata = adata if libraries is None else sum_lanes(adata, libraries)
    needs_times = needs_times or options.preprocess.filters_by_change or inputs.steady_state is not None
    columns = _find_time_columns(adata.obs, design_options.time, needs_times)
    batch_columns = list(get_conditions(adata.obs, design_options.batch or [], "batch"))
    if not columns:
        sheet = _extract_sheet(listed_obs, batch_columns, libraries) if inputs.has_sheet else None
        batches, report = _read_batches(adata, batch_columns), _read_report(adata).extend(notes=inputs.notes)
        return Experiment(
            inputs, adata, None, np.arange(adata.n_obs), None, [], batches, False, sheet, report
        )

    is_default_time = to_column_list(design_options.time) == ["time"]
    notes = describe_time_column_choice(adata.obs, columns[0]) if is_default_time else []
    time_format = design_options.time_unit, design_options.time_labels
    default_columns = list(get_conditions(adata.obs, None))
    series_columns, is_inferred = _resolve_series_columns(adata, columns[0], batch_columns, design_options)
    steps = (
        [f"Used {format_names(series_columns)} as the series."]
        if is_inferred and series_columns != default_columns
        else []
    )
    design_columns = [*columns, *series_columns, *batch_columns]
    sheet = _extract_sheet(listed_obs, design_columns, libraries) if inputs.has_sheet else None
    pooled = pool_if_cells(
        adata,
        columns,
        series_columns,
        *time_format,
        design_options.cells,
        design_options.n_bins,
        batch_columns,
    )
    if pooled is None:
        design = read_design(adata, columns[0], series_columns, *time_format)
    else:
        adata, design = pooled, read_design(pooled, "time", None)
    if (
        options.preprocess.normalize in (None, True)
        and (is_failed := find_failed_libraries(adata, design)).any()
    ):
        steps.append(f"Omitted {format_count(is_failed.sum(), 'sample')} whose library failed.")
        notes.append(
            f"The samples {format_names(sorted(adata.obs_names[is_failed]))} have under 5% of the median "
            "library size, and were omitted. To keep them, normalise first with rl.pp.normalize."
        )
        adata, design = take_samples(adata, np.flatnonzero(~is_failed)), _subset_design(design, ~is_failed)

    is_steady = _find_steady_samples(adata.obs, design)
    if is_steady.any():
        notes.append(
            f"{format_count(is_steady.sum(), 'sample')} with no time and no series became the steady state: "
            f"{format_names(sorted(adata.obs_names[is_steady]))}."
        )
    timed_obs, timed_design = (
        adata.obs[~is_steady].drop(columns=batch_columns),
        _subset_design(design, ~is_steady),
    )
    check_complete(timed_design, timed_obs.index)
    if is_inferred and needs_times and pooled is None:
        check_replicates(timed_obs, timed_design)
    rows, series, baseline_steps = share_baseline(timed_design, design_options.baseline)
    notes += describe_design_anomalies(timed_design, timed_design.times[rows], series)
    notes += describe_mixed_conditions(timed_obs, timed_design.series, timed_design.times)
    report = _read_report(adata).extend(steps + baseline_steps, [*inputs.notes, *notes])
    rows, batches = np.flatnonzero(~is_steady)[rows], _read_batches(adata, batch_columns)
    return Experiment(
        inputs, adata, design, rows, series, series_columns, batches, pooled is not None, sheet, report
    )


def _resolve_series_columns(
    adata: AnnData, time_column: str, batch_columns: list[str], options: DesignOptions
) -> tuple[list[str], bool]:
    """Return the series columns, and whether they were inferred because no option or column names them."""
    columns = list_series_columns(adata.obs, options.series)
    if options.series is not None or encode_series(get_conditions(adata.obs, columns)).any():
        return columns, False
    design = read_design(adata, time_column, [], options.time_unit, options.time_labels)
    obs = adata.obs.drop(columns=[time_column, *batch_columns], errors="ignore")
    return detect_series_columns(obs, design) or columns, True


def list_series_columns(obs: pd.DataFrame, series: Any) -> list[str]:
    """Return the columns of `obs` that the option `series` names, where "none" names no column."""
    is_none = to_column_list(series) == ["none"] and not find_column(obs, "none")
    return [] if is_none else list(get_conditions(obs, series))


def _find_steady_samples(obs: pd.DataFrame, design: SampleDesign) -> Bools:
    """Return the samples that have neither a time nor a series, in a design where others have both."""
    is_timed, has_series = np.isfinite(design.times), (design.conditions != "").any(axis="columns").to_numpy()
    # Without series labels, only a knock-out label distinguishes a steady state from a lost time.
    is_labeled = np.array(to_text(obs["perturbed"])) != "" if "perturbed" in obs else False
    return ~is_timed & ~has_series & (has_series.any() | is_labeled) & is_timed.any()


def _subset_design(design: SampleDesign, samples: Array) -> SampleDesign:
    conditions = design.conditions.iloc[samples].reset_index(drop=True)
    return replace(design, times=design.times[samples], conditions=conditions)


def _read_batches(adata: AnnData, columns: list[str]) -> Array | None:
    if not columns:
        return None
    labels = get_conditions(adata.obs, columns, "batch")
    if len(unlabeled := adata.obs_names[(labels == "").any(axis="columns")]):
        raise InputError(f"The samples {format_names(unlabeled)} have no batch in {format_names(columns)}.")
    return format_series_names(labels)


def _read_report(adata: AnnData) -> PreparationReport:
    steps, notes = (provenance.get_messages(adata, key) for key in (provenance.PREPARATION, provenance.NOTES))
    return PreparationReport(tuple(steps), tuple(notes))


def _find_time_columns(obs: pd.DataFrame, time: Any, is_required: bool) -> list[str]:
    """Return the time column, one column per pseudotime branch, or no column."""
    names = to_column_list(time)
    if not names and is_required:
        raise InputError(f"time={time!r}, but this run requires a time column. Set {format_option('time')}.")
    if names == ["time"] and not find_column(obs, "time"):
        branches = [str(name) for name in obs if is_branch_header(str(name))]
        if branches or not is_required:
            return branches
    if len(names) == 1 and not find_column(obs, names[0]):
        names = names[0].split(",")
    return [require_column(obs, name, "time") for name in names]


def _extract_sheet(
    obs: pd.DataFrame, design_columns: list[str], libraries: Ints | None
) -> dict[str, list[str]]:
    columns = [*design_columns, *list_time_qualifiers(obs), *({"perturbed", "replicate"} & set(obs.columns))]
    if libraries is not None:
        obs = obs.assign(library=libraries + 1, lane=obs.groupby(libraries).cumcount() + 1)
        columns += ["library", "lane"]
    return {"sample": list(obs.index)} | {str(name): to_text(obs[name]) for name in sorted(columns)}

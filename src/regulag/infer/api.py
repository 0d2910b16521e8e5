"""Infer a network from data, with any method."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils.formatting import format_option
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.infer.stability import add_stability
from regulag.methods.base import Findings, Method
from regulag.methods.registry import DEFAULT_METHOD, get_method, resolve_method_name
from regulag.network import Network
from regulag.network.gene_matching import GENE_ID_COLUMN
from regulag.parallel.blas import limit_blas_threads
from regulag.parallel.runner import SEED_COUNT, Runner
from regulag.prepare.options import DATA_KEYWORDS, DataOptions, RunOptions
from regulag.prepare.record import build_run_record
from regulag.prepare.report import PreparationReport, describe_activity, describe_design
from regulag.prepare.stages import Prepared, prepare_data
from regulag.timecourse import TimeCourse

_MAX_REFITS = 10_000
_MIN_GENOME_SIZE = 2000

log = logging.getLogger("regulag")


def infer(
    data: Any,
    method: str = DEFAULT_METHOD,
    *,
    time: str | list[str] | None = "time",
    series: str | list[str] | None = None,
    batch: str | list[str] | None = None,
    layer: str | None = None,
    regulators: Any = None,
    targets: Any = None,
    samples: Any = None,
    steady_state: Any = None,
    prior: Any = None,
    organism: str | None = None,
    annotation: Any = None,
    normalize: bool | None = None,
    time_unit: str | None = None,
    time_labels: Any = None,
    baseline: str | bool | None = None,
    cells: bool | None = None,
    n_bins: int | None = None,
    min_count: float | None = None,
    changing: float | None = None,
    top_genes: int | None = None,
    read_options: Mapping[str, Any] | None = None,
    stability: int | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
    seed: int = 0,
    key_added: str | None = None,
    **parameters: Any,
) -> Network:
    """Infer a gene regulatory network from a time course.

    The result does not depend on `n_jobs`, `executor` or `checkpoint`. Only `key_added` modifies `data`.

    Args:
        data: An AnnData of samples by genes, a pandas or Arrow table with a row per sample, or a
            path. A list of these is concatenated, with one series per element.
        method: `kinetic`, `micrat`, `dbncs`, or one of the others that `regulag methods` lists.
        time: The column with each sample's time, as numbers or as labels such as `30m` and `6 h`.
            For cells, it may be one pseudotime column per branch.
        series: The column or columns that identify a time course. Samples of one series and time
            are replicates. The default is the column `series`, or else the columns that hold conditions,
            such as `treatment`. `"none"` makes one series.
        batch: The column with each sample's batch. Batch offsets are removed, and time and series effects
            are kept. A batch that is confounded with time is an error.
        layer: The layer of an AnnData to use in place of `X`.
        regulators: The candidate regulators, as names or a file. The default is all genes.
        targets: The candidate targets, as names or a file. The default is all genes.
        samples: A sample sheet, as a table or a file.
        steady_state: A second data set, without times. Its optional `obs["perturbed"]` names the
            gene knocked out in each sample.
        prior: Known or suspected edges with optional weights, as a table, a network, a file or the name
            of built-in regulons, such as `"collectri"`. False turns off the regulons of `organism`.
        organism: `"human"`, `"mouse"` or another organism of `rl.priors`. It supplies the defaults of
            `regulators` and, for a method that uses a prior, of `prior`.
        annotation: A GTF or GFF file, a table or a mapping that gives the symbol of each gene identifier.
            Genes are then named by symbol, and `gene_table["gene_id"]` keeps the identifiers.
        normalize: Whether to normalise for library size and variance. The default normalises raw counts,
            and takes the logarithm of array intensities and other linear-scale values of a genome.
        time_unit: The unit of the times and of `delay`.
        time_labels: Times for labels that are not times, such as `{"pre": 0}`.
        baseline: The series whose first time point also starts the series that begin later, or False
            for none. The default infers it from the design.
        cells: Whether the rows are single cells, which are then pooled. The default detects them.
        n_bins: The number of bins of each pseudotime.
        min_count: Remove genes that reach this count in fewer than 2 samples.
        changing: Keep only the genes that change over time, at this false discovery rate.
        top_genes: Keep only this many genes, in order of the significance of their change. Listed
            `regulators` are exempt from the three gene filters.
        read_options: Options of `rl.read` for a file, such as `{"sheet": "counts"}`.
        stability: Refit this many times on subsets of series or times, and add the fraction of refits
            that call each edge.
        n_jobs: The number of threads. The default, or -1, is every core that the process may use.
        executor: A `concurrent.futures` executor, a Dask client or cluster, or the address of a Dask
            scheduler, to use in place of threads.
        checkpoint: A directory that stores finished blocks, from which the same call resumes.
        progress: Whether to show progress on standard error. The default shows it on long runs.
        seed: The seed of all random draws.
        key_added: Also store the result in `data.varp[key_added]` (sparse, row = regulator) and
            `data.uns[key_added]`.
        **parameters: The method's own parameters, which `regulag methods NAME` lists.

    Returns:
        The ranked edges, with the parameters of the run.

    Raises:
        InputError: The data or an option is invalid. The message names the cause and the fix.
    """
    arguments = locals()
    options = DataOptions.from_keywords(**{keyword: arguments[keyword] for keyword in DATA_KEYWORDS})
    run_options = RunOptions(n_jobs, executor, progress, seed, checkpoint)
    name, configured = configure_method(method, parameters, options)
    n_refits = validate_integer("stability", stability, 2, _MAX_REFITS) if stability else 0
    if key_added is not None:
        _check_key_added(key_added, data)
    with run_options.open_runner() as runner:
        prepared = prepare_for_methods(data, options, [configured], runner)
        _check_design(name, configured, prepared.course)
        record = build_run_record(data, options, prepared)
        settings = {"method": name, **asdict(configured), "stability": n_refits}
        runner = runner.open_checkpoint("checkpoint", prepared.course, settings)

        def refit(subset: TimeCourse, index: int) -> Findings:
            refit_seed, stage = (runner.seed + index + 1) % SEED_COUNT, f"Refit {index + 1} of {n_refits}, "
            return _fit_method(name, configured, subset, replace(runner, seed=refit_seed, stage=stage))

        net = run_method(name, configured, prepared, runner)
        if n_refits:
            net = add_stability(net, refit, prepared.course, n_refits, runner.seed)
            record["options"]["stability"] = n_refits
    net.info.update(record)
    if key_added is not None:
        from regulag.io.networks.arrow import store_in_anndata

        store_in_anndata(net, data, key_added)
    return net


def configure_method(method: str, parameters: Mapping[str, Any], options: DataOptions) -> tuple[str, Method]:
    """Return the registry key of `method` and its instance with `parameters`, if it can use `options`."""
    name = resolve_method_name(method)
    configured = get_method(name).configure(parameters)
    if keyword := find_unused_input(options, [configured]):
        raise InputError(f"{name} does not use {keyword}. Omit it, or set method='kinetic'.")
    return name, configured


def find_unused_input(options: DataOptions, methods: list[Method]) -> str | None:
    """Return "steady_state" or "prior" if `options` sets it and none of `methods` uses it, or else None."""
    for keyword, value in {"steady_state": options.read.steady_state, "prior": options.read.prior}.items():
        if value is not None and value is not False and not any(keyword in method.uses for method in methods):
            return keyword
    return None


def prepare_for_methods(data: Any, options: DataOptions, methods: list[Method], runner: Runner) -> Prepared:
    """Prepare `data` with `options` on `runner` as the `methods` require, and warn before a long run."""
    if not any("prior" in method.uses for method in methods):
        options = options.without_prior()
    prepared = prepare_data(data, options, any(method.min_transitions for method in methods), runner)
    regulator_count = len(prepared.course.regulators)
    if prepared.experiment.inputs.regulators is not None or regulator_count < _MIN_GENOME_SIZE:
        return prepared
    note = (
        f"No regulator list was provided, so all {regulator_count:,} genes are candidate regulators. That is "
        f"slow, and ranks genes that cannot regulate. Set {format_option('organism')}, such as 'mouse', or "
        f"{format_option('regulators')}."
    )
    log.warning(note)
    return replace(prepared, report=PreparationReport(prepared.report.steps, (note, *prepared.report.notes)))


def run_method(name: str, method: Method, prepared: Prepared, runner: Runner) -> Network:
    """Run the configured `method`, registered as `name`, on `prepared` with `runner`."""
    findings = _fit_method(name, method, prepared.course, runner)
    return build_network(name, method, prepared, findings, runner.seed)


def build_network(name: str, method: Method, prepared: Prepared, findings: Findings, seed: int) -> Network:
    """Convert a method result to a `Network` over all genes of the input.

    Args:
        name: The method's key in the registry.
        method: The configured method.
        prepared: The data that the method ran on.
        findings: The method result.
        seed: The seed of the run.
    """
    time_course = prepared.course
    if "prior" in method.uses:
        time_course = time_course.add_unmeasured_regulators()
    genes = pd.Index(time_course.genes, name="gene")
    all_genes = list(dict.fromkeys([*prepared.genes, *findings.added_genes]))
    input_indices = pd.Index(all_genes).get_indexer(genes)
    edges = findings.edges | {end: input_indices[findings.edges[end]] for end in ("source", "target")}
    notes = [*prepared.report.notes, *findings.notes]
    if time_course.has_times and time_course.steady_state is not None and "steady_state" not in method.uses:
        notes.append(f"{name} does not use a steady state, so those samples were ignored.")
    inputs, gene_columns = prepared.experiment.inputs, dict(findings.genes)
    if inputs.is_annotated:
        gene_columns[GENE_ID_COLUMN] = inputs.adata.var[GENE_ID_COLUMN].reindex(genes).astype(object)
    info: dict[str, Any] = {
        "design": describe_design(time_course),
        "preparation": list(prepared.report.steps),
        "fitted": findings.fitted,
        "notes": notes,
        "citation": method.citation,
    }
    if time_course.prior is not None and "prior" in method.uses:
        sources = time_course.prior.source[np.isin(time_course.prior.target, time_course.targets)]
        info["prior"] = {
            "name": inputs.prior_name,
            "n_edges": len(sources),
            "n_regulators": len(set(sources)),
        }
        info["activity"] = describe_activity(time_course)
    if "lag" in edges:
        edges.setdefault("delay", edges["lag"].astype(np.float64) * time_course.step)
    return Network.from_columns(
        all_genes,
        edges,
        method=name,
        parameters=asdict(method) | {"seed": seed},
        time_unit=time_course.time_unit,
        directed=method.directed,
        candidate_regulators=sorted(genes[time_course.regulators]),
        candidate_targets=sorted(genes[time_course.targets]),
        gene_table=pd.DataFrame(gene_columns, index=genes).sort_index() if gene_columns else None,
        info=info,
    )


def _fit_method(name: str, method: Method, time_course: TimeCourse, runner: Runner) -> Findings:
    _check_design(name, method, time_course)
    with limit_blas_threads():
        return method.run(time_course, runner)


def _check_key_added(key: Any, data: Any) -> None:
    if not isinstance(data, AnnData):
        raise InputError(
            f"key_added stores the result in an AnnData, and the data is a {type(data).__name__}. "
            "Load it with rl.read first, or omit key_added."
        )
    if data.isbacked and data.is_view:
        raise InputError("key_added cannot write to a view of a backed AnnData. Pass data.to_memory().")
    if not isinstance(key, str) or not key or "/" in key:
        raise InputError(f"key_added must be a name without a slash, such as 'regulag', and is {key!r}.")


def _check_design(name: str, method: Method, time_course: TimeCourse) -> None:
    if time_course.n_transitions < method.min_transitions:
        raise InputError(
            f"{name} needs at least {method.min_transitions} transitions from one time to the next, and the "
            f"data has {time_course.n_transitions} usable transitions in {len(time_course.series_names)} "
            "series. Replicates add none. Add times or conditions, or check the time and series columns."
        )
    if (sample_count := len(time_course.samples)) < method.min_samples:
        raise InputError(f"{name} needs at least {method.min_samples} samples, and has {sample_count}.")

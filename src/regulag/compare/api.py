"""Run several methods and score them beside existing networks."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from regulag._utils.formatting import format_names
from regulag.compare.result import Comparison, build_comparison
from regulag.errors import InputError
from regulag.evaluate.api import validate_top
from regulag.evaluate.candidates import Candidates, check_gene_names
from regulag.evaluate.reference import load_reference
from regulag.infer.api import find_unused_input, prepare_for_methods, run_method
from regulag.io.networks.reader import to_network, to_reference
from regulag.methods.base import Method
from regulag.methods.registry import REGISTRY, get_method, resolve_method_name
from regulag.network import Network
from regulag.network.gene_matching import get_gene_ids
from regulag.parallel import Runner
from regulag.prepare.options import DATA_KEYWORDS, DataOptions, RunOptions
from regulag.prepare.record import build_run_record
from regulag.prepare.resources import resolve_regulons
from regulag.prepare.stages import Prepared

DEFAULT_METHODS = ("kinetic", "micrat", "dbncs", "aracne", "genie3", "narromi")

log = logging.getLogger("regulag")


class _MethodEntry(NamedTuple):
    name: str
    method: Method


def compare(
    data: Any = None,
    methods: Any = None,
    *,
    truth: Any = None,
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    directed: bool | None = None,
    incomplete: bool = False,
    top: int | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Run methods, read other tools' results, and score them all on the same candidate pairs.

    An invalid name, parameter or file raises before any method runs. A method that fails later is
    reported in `failures`, and the others still run.

    Args:
        data: As for `infer`. Omit it when no entry is a method: `compare([net, "genie3.csv"])`.
        methods: A list of entries, or a mapping from labels to them. An entry is a method's name, a pair of
            a name and its parameters, or anything that `evaluate` takes as a network.
        truth: A reference, as for `evaluate`.
        parameters: Parameters by label or by method, such as `{"micrat": {"theta": 0.43}}`.
        directed: As for `evaluate`.
        incomplete: As for `evaluate`.
        top: Count this many of each network's best pairs as called, and compare them in `overlap`. By
            default each keeps its own threshold, and `overlap` takes as many as are true, or two per target.
        n_jobs: As for `infer`.
        executor: As for `infer`.
        progress: As for `infer`.
        seed: As for `infer`.
        **options: How to read the data, as for `infer`: `time`, `series`, `organism` and so on.
            `prior` and `steady_state` go to the methods that use them, and are an error if none does.
    """
    if methods is None and isinstance(data, list | tuple | Mapping):
        data, methods = None, data
    entries = _resolve_entries(DEFAULT_METHODS if methods is None else methods, parameters or {})
    top, run_options = validate_top(top), RunOptions(n_jobs, executor, progress, seed)
    if unknown := sorted(set(options) - set(DATA_KEYWORDS)):
        raise InputError(
            f"compare has no option {format_names(unknown)}. Pass a method's parameter as "
            f"parameters={{'method': {{{unknown[0]!r}: ...}}}}."
        )
    data_options = DataOptions.from_keywords(**options)
    networks = {label: entry for label, entry in entries.items() if isinstance(entry, Network)}
    runs = {label: entry for label, entry in entries.items() if isinstance(entry, _MethodEntry)}
    if keyword := find_unused_input(data_options, [run.method for run in runs.values()]):
        raise InputError(f"No method to run uses {keyword}. Omit it, or add 'kinetic' to methods.")
    failures: dict[str, str] = {}
    seconds: dict[str, float] = {}
    if runs:
        prepared, failures = _prepare_shared_data(data, data_options, runs, Runner(n_jobs, seed, progress))
        record = build_run_record(data, data_options, prepared)
        if truth is not None:  # read before the methods run, so that an invalid file fails early
            regulators = [prepared.course.genes[gene] for gene in prepared.course.regulators]
            truth = to_network(
                resolve_regulons(truth, data_options.read.organism),
                known_genes=prepared.genes,
                known_regulators=regulators,
                known_gene_ids=get_gene_ids(prepared.experiment.adata.var),
            )
            check_gene_names(prepared.genes, truth.genes)
        with run_options.open_runner() as runner:
            for label in [label for label in runs if label not in failures]:
                start_time = time.perf_counter()
                try:
                    networks[label] = run_method(*runs[label], prepared, runner)
                    seconds[label] = time.perf_counter() - start_time
                    networks[label].info.update(deepcopy(record))
                except Exception as error:  # one method's failure must not discard the other results
                    failures[label] = str(error) if isinstance(error, InputError) else repr(error)
    elif truth is not None:
        first = next(iter(networks.values()))
        truth = load_reference(truth, first, data_options.read.organism, data_options.read.annotation)
    # Other networks take the gene names of the data, or else of the first network.
    anchors = [networks[label] for label in [*runs, *entries] if label in networks]
    networks = {label: to_reference(networks[label], anchors[0]) for label in entries if label in networks}
    failures |= _find_name_mismatches(networks, truth)
    networks = {label: net for label, net in networks.items() if label not in failures}
    if not networks:
        raise InputError("Every entry failed. " + " ".join(f"{k}: {v}" for k, v in failures.items()))
    for label, message in failures.items():
        log.warning("%s failed: %s", label, message)
    candidates = Candidates.from_networks(list(networks.values()), truth, directed, incomplete)
    return build_comparison(list(entries), networks, failures, seconds, candidates, truth, top)


def _resolve_entries(methods: Any, parameters: Mapping[str, Any]) -> dict[str, _MethodEntry | Network]:
    """Return a configured method or a network for each entry of `methods`, under a unique label."""
    if isinstance(methods, Mapping):
        labeled = [(str(label), entry) for label, entry in methods.items()]
    else:
        is_sequence = isinstance(methods, list | tuple) or getattr(methods, "ndim", 0) == 1
        labeled = [("", entry) for entry in (methods if is_sequence and not _is_pair(methods) else [methods])]
    by_name = {str(name).lower(): values for name, values in parameters.items()}
    entries: dict[str, _MethodEntry | Network] = {}
    unused_names = set(by_name)
    for label, entry in labeled:
        entry, overrides = entry if _is_pair(entry) else (entry, None)
        resolved: _MethodEntry | Network
        if overrides is not None or _is_method_name(entry):
            name = resolve_method_name(entry)
            values = {**by_name.get(name.lower(), {}), **by_name.get(label.lower(), {}), **(overrides or {})}
            unused_names -= {name.lower(), label.lower()}
            resolved = _MethodEntry(name, get_method(name).configure(values))
        else:
            resolved = to_network(entry)
            name = resolved.method if resolved.method != "unknown" else "network"
            name = Path(entry).stem if isinstance(entry, str | os.PathLike) else name
        entries[_make_label_unique(label or name, entries)] = resolved
    if not entries:
        raise InputError("methods is empty, so there is nothing to compare. List methods, networks or files.")
    if unused_names:
        raise InputError(
            f"parameters names {format_names(sorted(unused_names))}, not among the methods to run."
        )
    return entries


def _is_pair(entry: Any) -> bool:
    """Return whether `entry` is a pair of a method name and its parameters."""
    return isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[1], Mapping)


def _is_method_name(entry: Any) -> bool:
    """Return whether `entry` is a string that is in the registry or that cannot be a path."""
    if not isinstance(entry, str):
        return False
    is_registered = entry.strip().lower() in map(str.lower, REGISTRY)
    return is_registered or not (Path(entry).exists() or (Path(entry).suffix and "::" not in entry))


def _make_label_unique(label: str, existing: Mapping[str, Any]) -> str:
    labels = (label if count == 1 else f"{label} {count}" for count in range(1, len(existing) + 2))
    return next(label for label in labels if label not in existing)


def _prepare_shared_data(
    data: Any, options: DataOptions, runs: Mapping[str, _MethodEntry], runner: Runner
) -> tuple[Prepared, dict[str, str]]:
    """Prepare `data` once. If it has no times, return a failure for each method that requires them."""
    if data is None:
        raise InputError(f"Running {format_names(runs)} needs expression data, but data=None.")
    labels = [label for label, run in runs.items() if run.method.min_transitions > 0]
    try:
        return prepare_for_methods(data, options, [run.method for run in runs.values()], runner), {}
    except InputError as error:
        if len(labels) in (0, len(runs)):
            raise
        methods = [run.method for label, run in runs.items() if label not in labels]
        return prepare_for_methods(data, options, methods, runner), dict.fromkeys(labels, str(error))


def _find_name_mismatches(networks: dict[str, Network], truth: Network | None) -> dict[str, str]:
    """Return an error for each network whose gene names differ from the reference's, or else the first's."""
    errors, first = {}, next(iter(networks), "")
    for label, net in networks.items():
        other, role = (networks[first], f"network {first!r}") if truth is None else (truth, "reference")
        try:
            check_gene_names(net.genes, other.genes, role)
        except InputError as error:
            errors[label] = str(error)
    return errors

"""The options, input files, resources and versions that are needed to repeat a run."""

from __future__ import annotations

import hashlib
import json
import os
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import regulag
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import Prepared

IN_MEMORY = "<in memory>"
_FILE_OPTIONS = ("regulators", "targets", "steady_state", "prior", "annotation")
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "anndata")

_get_version = cache(version)


def build_run_record(data: Any, options: DataOptions, prepared: Prepared) -> dict[str, Any]:
    """Return the entries of `Network.info` that describe how `data` and `options` gave `prepared`."""
    samples = (options.read.read_options or {}).get("samples", options.read.samples)
    sources = {"data": data, "samples": samples} | {
        name: getattr(options.read, name) for name in _FILE_OPTIONS
    }
    return {
        "options": _record_options(options, prepared),
        "inputs": [
            {"option": option, "path": path, "sha256": _hash_path(Path(path).expanduser())}
            for option, source in sources.items()
            for path in _list_paths(source)
        ],
        "resources": list(prepared.experiment.inputs.resources),
        "versions": {"regulag": regulag.__version__, "python": platform.python_version()}
        | {name: _get_version(name) for name in _LIBRARIES},
    }


def _record_options(options: DataOptions, prepared: Prepared) -> dict[str, Any]:
    experiment, read = prepared.experiment, options.read
    record = (
        vars(options.design) | vars(options.preprocess) | {"layer": read.layer, "samples": experiment.sheet}
    )
    record["read_options"] = {k: v for k, v in (read.read_options or {}).items() if k != "samples"} or None
    if options.design.series is None and experiment.series_columns not in ([], ["series"]):
        record["series"] = experiment.series_columns
    if hasattr(labels := options.design.time_labels, "items"):
        record["time_labels"] = {str(label): time for label, time in labels.items()}
    gene_lists = {"regulators": experiment.inputs.regulators, "targets": experiment.inputs.targets}
    for name in ("organism", *_FILE_OPTIONS):
        source = getattr(read, name)
        if isinstance(source, str | os.PathLike | bool) or _list_paths(source):
            record[name] = source
        elif source is not None:
            record[name] = experiment.adata.var_names[gene_lists[name]] if name in gene_lists else IN_MEMORY
    if (
        isinstance(listed := record.get("regulators"), pd.Index)
        and (prior := prepared.course.prior) is not None
    ):
        record["regulators"] = list(dict.fromkeys([*listed, *prior.regulators]))  # if unmeasured
    return json.loads(json.dumps(record, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v)))


def _list_paths(source: Any) -> list[str]:
    """Return the regular files and directories in `source`. A pipe cannot be read a second time."""
    items = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    # Path raises on a string that is too long for a file name, such as a list of genes.
    is_stored = [os.path.isfile(path) or os.path.isdir(path) for path in map(os.path.expanduser, paths)]  # noqa: PTH112, PTH113
    return paths if all(is_stored) else []


def _hash_path(path: Path) -> str:
    """Return the SHA-256 of a file or, for a directory, of the names and digests of its files."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = "".join(f"{_hash_path(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

"""Concatenation of several data sets, each of which is one sample, one replicate or one series."""

from __future__ import annotations

import os
import re
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils import provenance
from regulag._utils.formatting import format_names, format_option
from regulag.design.time_labels import parse_times
from regulag.errors import InputError
from regulag.io.expression.sample_names import REPLICATE_MARKER
from regulag.io.expression.single_sample import VALUE_COLUMN


def concatenate_datasets(datasets: list[AnnData], sources: list[Any], repeats: str | None) -> AnnData:
    """Concatenate data sets on their common genes.

    Args:
        datasets: The data sets, which are modified in place.
        sources: The path or object of each. Paths name the samples or the series.
        repeats: `"series"` makes every file a series, and `"replicates"` makes none a series.
    """
    names = _name_sources(sources)
    if len(columns := {dataset.uns.get(VALUE_COLUMN) for dataset in datasets} - {None}) > 1:
        raise InputError(
            f"The files differ in the column that would be read: {format_names(sorted(columns))}. "
            f"Set {format_option('value_column')}, or read each kind of file separately."
        )
    units = [dataset.uns.get(provenance.TIME_UNIT) for dataset in datasets]
    common_unit = next(filter(None, units), None)
    for dataset, unit in zip(datasets, units, strict=True):
        if not isinstance(dataset.X, np.ndarray) and not sparse.issparse(dataset.X):
            dataset.X = dataset.X[:]  # loads a backed matrix
        if unit and unit != common_unit and "time" in dataset.obs:
            dataset.obs["time"] = parse_times(dataset.obs["time"], stated_unit=unit, time_unit=common_unit)[0]
    notes = _label_datasets(datasets, names, repeats)
    separator = "_" if pd.Index(np.concatenate([d.obs_names for d in datasets])).has_duplicates else None
    adata = ad.concat(datasets, join="outer", keys=names, index_unique=separator, merge="same")
    common = reduce(lambda genes, d: genes[genes.isin(d.var_names)], datasets, datasets[0].var_names)
    if common.empty:
        raise InputError(f"The files {format_names(names)} have no gene in common. Use the same identifiers.")
    if len(excluded := adata.var_names.difference(common)):
        notes.append(
            f"{len(excluded):,} genes are not in every file, and were left out: {format_names(excluded)}."
        )
    adata = adata[:, common].copy()
    entries = [provenance.copy_provenance(dataset) for dataset in datasets]
    adata.uns = {key: value for key, value in entries[0].items() if all(e.get(key) == value for e in entries)}
    adata.uns |= {provenance.NORMALIZED: True} if any(map(provenance.is_normalized, datasets)) else {}
    adata.uns |= {provenance.TIME_UNIT: common_unit} if common_unit else {}
    for dataset, key in product(datasets, (provenance.PREPARATION, provenance.NOTES)):
        provenance.add_messages(adata, key, *provenance.get_messages(dataset, key))
    provenance.add_messages(adata, provenance.NOTES, *notes)
    return adata


def _name_sources(sources: list[Any]) -> list[str]:
    """Name each source by its file stem, or by its relative path if stems repeat."""
    paths = [Path(s if isinstance(s, str | os.PathLike) else str(k + 1)) for k, s in enumerate(sources)]
    names = [path.name.partition(".")[0] for path in paths]
    if len(set(names)) < len(names):
        absolute_paths = [path.absolute() for path in paths]
        names = [str(path.relative_to(os.path.commonpath(absolute_paths))) for path in absolute_paths]
    if len(set(names)) < len(names):
        raise InputError(f"A file is listed twice among {format_names(paths, 10)}. List each once.")
    return names


def _label_datasets(datasets: list[AnnData], names: list[str], repeats: str | None) -> list[str]:
    """Derive sample names or the `series` column from the source `names`, and return the notes."""
    if all(dataset.n_obs == 1 for dataset in datasets):
        # The file names or the column headers are equal if each sample has its own directory.
        if len({dataset.obs_names[0] for dataset in datasets}) < len(datasets):
            for dataset, name in zip(datasets, names, strict=True):
                dataset.obs_names = [name]
        return []
    stems = [
        re.sub(r"([ _./-])[ _./-]+", r"\1", REPLICATE_MARKER.sub("", name)).strip(" _./-") for name in names
    ]
    # Files at different times may be unsynchronised courses, unless their names say `rep`.
    times = {frozenset(dataset.obs.get("time", ())) for dataset in datasets}
    is_marked = all("rep" in name.lower() for name in names) or len(times) == 1
    are_replicates = repeats is None and is_marked and len(set(stems)) < len(names)
    labels = ["all"] * len(names) if repeats == "replicates" else stems if are_replicates else names
    for dataset, label in zip(datasets, labels, strict=True):
        obs = dataset.obs
        column = next((column for column in obs if column.lower() == "series"), None)
        if len(set(labels)) > 1:
            obs["series"] = label if column is None else label + ", " + obs.pop(column).astype(str)
    note = (
        f"The files {format_names(names)} were read as replicates, as their names indicate. "
        f"If each follows one culture or subject over time, set {format_option('repeats')} to 'series'."
    )
    return [note] if are_replicates else []

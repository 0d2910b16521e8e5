"""Identification of the genes, samples and times of a table, in either orientation."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import limits, provenance
from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Bools, Floats
from regulag.design import column_names as headers
from regulag.design.column_names import (
    is_gene_header,
    is_index_header,
    is_sample_header,
    match_any,
    match_headers,
)
from regulag.design.time_labels import is_mostly_times, is_time_header, parse_header_unit
from regulag.errors import InputError
from regulag.io.expression.metadata_detection import (
    drop_summary_rows,
    find_metadata_columns,
    find_metrics,
    find_row_number_columns,
    find_time_column,
)
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.series_detection import add_series, try_parse_times
from regulag.io.tabular.header_detection import extract_time_labels, is_data_row
from regulag.io.tabular.typed_table import TypedTable

_UNASSIGNED_READS = r"^(__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous))$"
_ORIENTATION_FIX = f"set {format_option('genes_in')} to 'rows' or 'columns'."


def parse_table(table: TypedTable, options: LayoutOptions) -> AnnData:
    """Convert `table` to an AnnData of samples by genes, using `options` where the layout is ambiguous."""
    if np.isnan(table.values).all():
        raise InputError(
            f"{table.name} has no numbers under its header {format_names(table.header)}. "
            "Provide a table of expression values, with genes in its rows or its columns."
        )
    genes_in = options.genes_in or ("rows" if options.gene_column else _detect_orientation(table, options))
    has_gene_rows = (genes_in or options.default_genes_in) == "rows"
    adata = (_parse_gene_rows if has_gene_rows else _parse_gene_columns)(table, options)
    if has_gene_rows and not genes_in and not options.sample_keys:
        note = (
            f"The rows of {table.name} ({format_names(adata.var_names[:2])}, ...) were read as genes. "
            f"If they are samples, set {format_option('genes_in')} to 'columns'."
        )
        provenance.add_messages(adata, provenance.NOTES, note)
    return adata


def check_table_shape(header: list[str], row_count: int, options: LayoutOptions) -> None:
    """Reject a table that exceeds the limits by its `header` and `row_count`, before its cells are parsed.

    `options` helps to determine whether the genes are in rows or in columns.
    """
    if max(len(header), row_count) <= limits.LIMITS["genes"]:
        return
    is_metadata = match_headers(header, is_sample_header, headers.is_design_header)
    is_metadata |= list(map(is_time_header, header))
    if options.sample_keys:
        has_gene_rows = options.is_listed_sample(header[-1])
    else:
        has_gene_rows = (
            options.default_genes_in == "rows" and not is_metadata.any() and row_count > len(header)
        )
    has_gene_rows = has_gene_rows or bool(match_headers(header[:50], is_gene_header).any())
    if (options.genes_in or ("rows" if has_gene_rows else "columns")) == "columns":
        limits.check_shape(row_count, int((~is_metadata).sum()) - is_index_header(header[0]))
    elif not is_metadata[1:].any() and not match_headers(header, headers.is_value_header).any():
        limits.check_gene_count(row_count)  # it is not a long table


def check_gene_names(genes: pd.Index, source: str) -> None:
    """Raise an error that cites `source` if `genes` has duplicates or exceeds the limit."""
    limits.check_gene_count(len(genes))
    if len(duplicates := genes[genes.duplicated()].unique()):
        raise InputError(
            f"{source} has more than one row or column for the gene {format_names(duplicates)}. Keep one of "
            f"each, sum them, or select a column of unique names with {format_option('gene_column')}."
        )


def make_names_unique(labels: Iterable[object]) -> pd.Index:
    """Convert `labels` to sample names. If any is duplicated, each gets its occurrence number as a suffix."""
    names = pd.Series(list(map(str, labels)), dtype=object)
    if not names.is_unique:
        names = names + "_" + (names.groupby(names).cumcount() + 1).astype(str)
    return pd.Index(names, dtype=str)


def _detect_orientation(table: TypedTable, options: LayoutOptions) -> str | None:
    """Return the axis of the genes, `"rows"` or `"columns"`, or None if the table has no evidence."""
    index_header, numeric = table.header[0], np.flatnonzero(table.is_numeric).tolist()
    if options.sample_keys and numeric:
        label_columns = map(table.get_text, {0, *np.flatnonzero(~table.is_numeric)[:3].tolist()})
        header_fraction, *column_fractions = (
            np.mean([options.is_listed_sample(name) for name in names[:: 1 + len(names) // 1000]])
            for names in ([table.header[j] for j in numeric], *label_columns)
        )
        if max(header_fraction, *column_fractions) > 0.5:
            return "rows" if header_fraction >= max(column_fractions) else "columns"
    time = find_time_column(table, options)
    has_time_headers = extract_time_labels([table.header[j] for j in numeric if j != time]) is not None
    if time == 0 and has_time_headers:
        if not is_mostly_times(table.get_text(0)):
            return "rows"
        if table.is_from_text and re.fullmatch(r"0\.?0*", table.header[1]):
            raise InputError(
                f"The header or the first column of {table.name} may be times: {_ORIENTATION_FIX}"
            )
    if time is not None:
        return "columns"
    has_time_row = not table.is_numeric[0] and any(map(is_time_header, table.get_column(0)[:3].astype(str)))
    if has_time_row or table.find_columns(is_gene_header):
        return "rows"
    if is_sample_header(index_header) or table.find_columns(headers.is_design_header):
        return "columns"
    if table.is_headerless:
        raise InputError(f"{table.name} has no row names or column names. Add them, or {_ORIENTATION_FIX}")
    if table.is_numeric.all():
        return None if is_index_header(index_header) else "columns"
    return "rows" if has_time_headers else None


def _find_gene_column(table: TypedTable, requested: str | None) -> int | None:
    if requested is not None:
        if not (matches := table.find_columns(lambda name: name.lower() == requested.lower())):
            raise InputError(
                f"{table.name} has no column {requested!r}. It has {format_names(table.header, 10)}."
            )
        return matches[0]
    is_text = ~table.is_numeric & ~match_headers(table.header, headers.is_annotation_header)
    candidates = table.find_columns(is_gene_header) + np.flatnonzero(is_text).tolist()
    index = [0] if match_any(table.header[0], is_index_header, is_time_header) else []
    has_row_numbers = table.values[0, 0] in (0, 1) and (np.diff(table.values[:, 0]) == 1).all()
    return next(iter(candidates + index if has_row_numbers else index + candidates), None)


def _parse_gene_rows(table: TypedTable, options: LayoutOptions) -> AnnData:
    gene_column = _find_gene_column(table, options.gene_column)
    table = table.demote_header() if table.is_headerless and gene_column is None else table
    is_empty = np.isnan(table.values).all(axis=0) & table.is_numeric
    is_annotation = match_headers(table.header, headers.is_annotation_header, is_gene_header)
    is_annotation |= ~table.is_numeric | is_empty
    is_annotation[0] |= is_index_header(table.header[0])
    is_annotation[find_row_number_columns(table, not table.is_from_text)] = True
    annotations = [j for j in np.flatnonzero(is_annotation).tolist() if j != gene_column]
    annotations = [j for j in annotations if not options.is_listed_sample(table.header[j])]
    columns = sorted(set(range(len(table.header))) - {gene_column, *annotations})
    genes = (
        [f"G{k + 1}" for k in range(len(table.values))]
        if gene_column is None
        else table.get_text(gene_column)
    )
    if "" in genes:
        raise InputError(f"{table.locate_row(genes.index(''))} has no gene name. Add it, or delete the row.")
    obs, is_gene, notes = _extract_metadata_rows(table, genes, columns)
    if empty := [table.header[j] for j in annotations if is_empty[j]]:
        notes.append(f"The columns {format_names(empty)} have no values, and were left out.")
    var, unit = table.get_frame(annotations).set_axis(genes).drop(columns="", errors="ignore"), None
    if not any(map(is_time_header, obs)) and (labels := extract_time_labels(list(obs.index))):
        index_header = "" if gene_column is None else table.header[gene_column]
        is_labelled = is_time_header(index_header)
        obs["time"], unit = try_parse_times(labels, parse_header_unit(index_header) if is_labelled else None)
        is_in_sheet = all(map(options.is_listed_sample, obs.index))
        if not is_in_sheet and is_data_row(index_header, list(obs.index)):
            raise InputError(
                f"The first line of {table.name} ({format_names(table.header)}) looks like a gene's values. "
                "Add a header with the times or the sample names, and name the column of gene names 'gene'."
            )
        if not options.sample_keys and "series" not in map(str.lower, obs.columns):
            notes += add_series(obs, options.repeats, is_labelled and table.is_from_text, None)
    values = table.get_numbers(columns, None if is_gene.all() else is_gene)
    return _build_dataset(values.T, obs, var[is_gene], unit, notes, table.name)


def _extract_metadata_rows(
    table: TypedTable, names: list[str], columns: list[int]
) -> tuple[pd.DataFrame, Bools, list[str]]:
    """Return the sample metadata among the rows `names`, a mask of the remaining genes, and the notes."""
    is_design = headers.search_headers(names, r"(?i)^(series$|replicate$|time)")
    is_design[is_design] = [
        is_time_header(name) or name[0] not in "Tt" for name in compress(names, is_design)
    ]
    is_summary = match_headers(names, headers.is_summary_header)
    is_summary |= headers.search_headers(names, _UNASSIGNED_READS)
    is_metric = find_metrics(names, table.values[:, columns]) & ~is_summary
    obs = pd.DataFrame(index=[table.header[j] for j in columns])
    for k in np.flatnonzero(is_design | is_metric):
        has_text = is_design[k] or table.is_text[k, columns].any()
        cells = [table.get_column(j)[k] for j in columns] if has_text else table.values[k, columns]
        obs[names[k].removeprefix(headers.SAMPLE_PREFIX)] = cells
    excluded = format_names(compress(names, is_summary | is_metric))
    notes = [f"The rows {excluded} are not genes, and were left out."] if excluded else []
    return obs, ~(is_design | is_summary | is_metric), notes


def _parse_gene_columns(table: TypedTable, options: LayoutOptions) -> AnnData:
    table = table.demote_header("G") if table.is_headerless else drop_summary_rows(table, options)
    time, metadata = find_time_column(table, options), find_metadata_columns(table, options)
    columns = sorted(set(range(len(table.header))) - set(metadata))
    genes = [table.header[j] for j in columns]
    if "" in genes:
        raise InputError(f"Column {columns[genes.index('')] + 1} of {table.name} has no gene name. Add it.")
    obs = table.get_frame(metadata).rename(columns=lambda name: name.removeprefix(headers.SAMPLE_PREFIX))
    for j in metadata:
        is_key = j != time and match_any(table.header[j], is_index_header, is_sample_header)
        if is_key and len(set(labels := table.get_text(j))) == len(obs):
            obs.index = pd.Index(labels)
            break
    obs, unit, notes = obs.drop(columns="", errors="ignore"), None, []
    numeric = [table.header[j] for j in metadata if table.is_numeric[j] and j != time]
    if metrics := [
        name for name in numeric if match_any(name, headers.is_metric_header, headers.is_integrity_header)
    ]:
        notes.append(f"The columns {format_names(metrics)} were read as sample metadata, and not as genes.")
    if time is not None:
        header = table.header[time]
        is_plain = table.is_from_text and not table.is_text[:, time].any()
        times, unit = try_parse_times(
            table.values[:, time] if is_plain else obs[header], parse_header_unit(header)
        )
        others = obs.drop(columns=header)
        obs = (others if is_time_header(header) else obs).assign(time=times)
        if not options.series and not options.sample_keys and "series" not in map(str.lower, obs.columns):
            is_dream = table.is_from_text and not _has_sample_labels(others)
            notes += add_series(obs, options.repeats, is_dream, table.lines)
    return _build_dataset(table.get_numbers(columns), obs, pd.DataFrame(index=genes), unit, notes, table.name)


def _has_sample_labels(obs: pd.DataFrame) -> bool:
    """Whether a column of `obs` labels samples, replicates or conditions. DREAM files have no such column."""
    return any(
        match_any(
            str(name), is_sample_header, is_index_header, headers.is_design_header, headers.is_group_header
        )
        or (1 < cells.nunique() <= len(cells) / 2 and (cells != "").all())
        for name, cells in obs.items()
    )


def _build_dataset(
    values: Floats, obs: pd.DataFrame, var: pd.DataFrame, unit: str | None, notes: list[str], source: str
) -> AnnData:
    if not values.size:
        raise InputError(f"{source} has metadata but no expression values. Provide the expression table.")
    check_gene_names(var.index, source)
    if "time" not in obs and len(duplicates := obs.index[obs.index.duplicated()].unique()):
        raise InputError(f"{source} names the sample {format_names(duplicates)} twice. Rename one.")
    obs, var = obs.set_axis(make_names_unique(obs.index)), var.set_axis(var.index.astype(str))
    adata = AnnData(values, obs=obs, var=var, uns={provenance.TIME_UNIT: unit} if unit else {})
    provenance.add_messages(adata, provenance.NOTES, *notes)
    return adata

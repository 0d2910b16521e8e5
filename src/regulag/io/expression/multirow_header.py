"""Headers of several rows, as in a worksheet with conditions above times above replicates."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.formatting import format_names, format_option
from regulag.design import column_names as headers
from regulag.design.column_names import is_batch_header, is_gene_header, is_replicate_header, match_any
from regulag.design.time_labels import is_mostly_times, is_time_header, parse_header_unit
from regulag.errors import InputError
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.orientation import make_names_unique, parse_table
from regulag.io.expression.series_detection import add_series, get_time_order, try_parse_times
from regulag.io.tabular.header_detection import extract_time_labels
from regulag.io.tabular.reader import Table
from regulag.io.tabular.typed_table import TypedTable

_MAX_HEADER_ROWS = 6
_REPLICATE = re.compile(r"(?i)((bio(logical)?|tech(nical)?)?[ _.-]?rep(licate)?|r)[ _.#-]*(\d+|[a-z])")
_FACTOR_HEADERS = (headers.is_design_header, is_replicate_header, headers.is_dose_header)
_GENE_HEADERS = (headers.is_annotation_header, is_gene_header)


@dataclass(frozen=True)
class _HeaderRow:
    """One header row: its name, and its cells in the sample columns."""

    name: str
    cells: list[str]

    @cached_property
    def labels(self) -> list[str]:
        """The cells, forward-filled because a merged cell stores its label in its first column only."""
        previous = ""
        return [previous := cell or previous for cell in self.cells]

    @property
    def label_count(self) -> int:
        return len(set(self.labels) - {""})

    @property
    def is_enumeration(self) -> bool:
        """Whether the labels only number their columns, as 1, 2, 3 and A, B, C do."""
        distinct = sorted({label.upper() for label in self.labels})
        return any(distinct == list(sequence[: len(distinct)]) for sequence in ("123456789", "ABCDEFGH"))

    @property
    def is_replicate_row(self) -> bool:
        if match_any(self.name, _is_metadata_label, is_batch_header):
            return match_any(self.name, is_replicate_header, is_batch_header)
        # Numbers may skip a failed replicate, as 1, 3 do.
        is_numbered = set(self.labels) <= set("123456789"[: self.label_count + 1]) or (
            self.is_enumeration and not self.name
        )
        return is_numbered or all(map(_REPLICATE.fullmatch, set(self.labels)))


def parse_multirow_table(text: Table, table: TypedTable, options: LayoutOptions) -> AnnData | None:
    """Parse genes in rows under a header of several rows, or return None for any other layout.

    Args:
        text: The cells as strings, with the title rows.
        table: The same cells, parsed.
        options: The caller's knowledge of the layout.
    """
    if options.genes_in == "columns" or _has_time_column(table):
        return None
    numeric = [j for j in np.flatnonzero(table.is_numeric).tolist() if j]
    above = [row for row in text.titles[-_MAX_HEADER_ROWS:] if not any(cell.endswith(":") for cell in row)]
    candidates = range(min(_MAX_HEADER_ROWS, len(table.values) - 1) if numeric else 0)
    below = [
        text.get_row(k) for k in takewhile(lambda k: _is_header_row(text, table, k, numeric), candidates)
    ]
    is_empty = [headers.is_unnamed(table.header[j]) for j in numeric]
    # Most labels must span several columns, as a single empty cell is more likely an omission.
    is_multirow = bool(below) or (3 * sum(is_empty) > len(numeric) and not is_empty[0])
    if not (above or is_multirow):
        return None

    rows = [
        ["" if headers.is_unnamed(cell) else cell for cell in row] for row in (*above, table.header, *below)
    ]
    lowest = [next(filter(None, cells[::-1]), "") for cells in zip(*rows[len(above) :], strict=True)]
    labelled = [
        j for j in numeric if headers.is_mean_header(lowest[j]) or not match_any(lowest[j], *_GENE_HEADERS)
    ]
    derived = _find_derived_columns({j: lowest[j] for j in labelled})
    columns = [j for j in labelled if j not in derived]
    levels = _select_header_rows(rows, len(above), labelled, derived) if columns else []
    if not levels or (len(levels) == 1 and not is_multirow and levels[0].name in ("", table.header[0])):
        return None
    time = _find_time_row(levels, table.name)
    if time is None and (not is_multirow or all(level.label_count == len(columns) for level in levels)):
        return None

    obs, unit, notes = _build_metadata(levels, time, options, table.name)
    header = {
        j: "gene" if _is_metadata_label(name) else name for j, name in enumerate(lowest) if j not in derived
    }
    table = table.replace_header(header | dict(zip(columns, obs.index, strict=True)), len(below))
    if names := format_names(dict.fromkeys(lowest[j] for j in derived)):
        notes.append(f"The columns {names} are not samples, and were left out.")
    adata = parse_table(table, replace(options, genes_in="rows", repeats="replicates"))
    adata.obs = adata.obs.assign(**dict(obs.items()))
    if unit:
        adata.uns[provenance.TIME_UNIT] = unit
    provenance.add_messages(adata, provenance.NOTES, *notes)
    return adata


def _is_time_row_label(name: str) -> bool:
    return is_time_header(name) or bool(re.fullmatch(r"(?i)(minute|hour|day|week)s?", name))


def _is_metadata_label(name: str) -> bool:
    return match_any(name, _is_time_row_label, headers.is_sample_header, *_FACTOR_HEADERS)


def _find_derived_columns(labels: dict[int, str]) -> list[int]:
    """Find the columns of means and deviations. Means without replicate columns are the samples."""
    means = [j for j, label in labels.items() if headers.is_mean_header(label)]
    deviations = [j for j, label in labels.items() if headers.is_deviation_header(label)]
    if not (others := [labels[j] for j in sorted(labels.keys() - {*means, *deviations})]):
        return deviations if means else []
    return sorted(means + deviations) if means or _HeaderRow("", others).is_replicate_row else []


def _has_time_column(table: TypedTable) -> bool:
    is_first = _is_time_row_label(table.header[0]) and is_mostly_times(table.get_text(0))
    return is_first or any(map(is_time_header, table.header[1:]))


def _is_header_row(text: Table, table: TypedTable, k: int, numeric: list[int]) -> bool:
    """Whether row `k` below the first line continues the header over the `numeric` columns."""
    row = text.get_row(k)
    level = _HeaderRow(row[0], [row[j] for j in numeric])
    if match_any(level.name, is_gene_header, _is_time_row_label):
        return True
    if table.is_text[k, numeric].sum() > np.isfinite(table.values[k, numeric]).sum():
        return level.label_count > 1 or _is_metadata_label(level.name)
    has_repeats = level.label_count < len(numeric)
    if is_batch_header(level.name):  # rep and run are also gene names
        return level.is_enumeration
    if level.name:
        is_factor = level.is_enumeration or has_repeats or bool(headers.is_dose_header(level.name))
        return is_factor and _is_metadata_label(level.name)
    has_groups = len({table.header[j] for j in numeric if not headers.is_unnamed(table.header[j])}) < len(
        numeric
    )
    return has_groups and has_repeats and not any(row[j] for j in np.flatnonzero(~table.is_numeric))


def _select_header_rows(
    rows: list[list[str]], title_count: int, columns: list[int], derived: list[int]
) -> list[_HeaderRow]:
    """Select the rows that distinguish samples. A single label such as `Time (min)` names the next row."""
    levels, heading = [], ""
    for k, row in enumerate(rows):
        names = [
            cell for cell in row[: columns[0]] if not match_any(cell, headers.is_index_header, *_GENE_HEADERS)
        ]
        labels = zip(columns, _HeaderRow("", [row[j] for j in columns]).labels, strict=True)
        level = _HeaderRow(
            heading or next(reversed(names), ""), [label for j, label in labels if j not in derived]
        )
        block_count = sum(len(list(run)) > 1 for label, run in groupby(level.labels) if label)
        if level.label_count > 1 and (k >= title_count or block_count >= max(level.label_count - 1, 2)):
            levels.append(level)
        heading = next(filter(_is_time_row_label, level.labels), "")
    return levels


def _find_time_row(levels: list[_HeaderRow], source: str) -> _HeaderRow | None:
    if not (matches := [level for level in levels if _is_time_row_label(level.name)]):
        matches = [level for level in levels if not match_any(level.name, is_batch_header, *_FACTOR_HEADERS)]
        matches = [level for level in matches if extract_time_labels(level.labels)]
        matches = [level for level in matches if re.search("[A-Za-z]", level.labels[-1])] or matches  # a unit
        matches = [level for level in matches if not level.is_enumeration] or matches
    if len(matches) > 1:
        candidates = " and ".join(f"({format_names(dict.fromkeys(level.labels))})" for level in matches)
        raise InputError(
            f"The header of {source} has several rows that may be times: {candidates}. "
            "Write 'time' in the first cell of the time row only."
        )
    return next(iter(matches), None)


def _build_metadata(
    levels: list[_HeaderRow], time: _HeaderRow | None, options: LayoutOptions, source: str
) -> tuple[pd.DataFrame, str | None, list[str]]:
    """Return the sample metadata, the time unit and the notes."""
    others = [level for level in levels if level is not time]
    name_row = next(
        (row for row in others if row.label_count == len(row.labels) and row.name != "series"), None
    )
    parts = (level.labels for level in ([name_row] if name_row else levels))
    obs = pd.DataFrame(index=make_names_unique("_".join(filter(None, p)) for p in zip(*parts, strict=True)))
    conditions: list[str] = []
    replicates: list[str] = []
    for level in (level for level in others if level is not name_row):
        name = level.name or ("replicate" if level.is_replicate_row else "condition")
        name += f" {obs.shape[1] + 1}" * (name in obs)
        obs[name] = level.labels
        (replicates if level.is_replicate_row else conditions).append(name)
    if time is None:
        return obs, None, []

    obs["time"], unit = try_parse_times(
        extract_time_labels(time.labels) or time.labels, parse_header_unit(time.name)
    )
    if "series" in obs.columns.str.lower() or options.repeats == "replicates":
        return obs, unit, []
    phases = [name for name in conditions if _has_disjoint_times(obs, name)]
    notes = [
        f"The header labels {format_names(obs[name].unique())} have disjoint time ranges, and were read as "
        f"phases of one course. If they are separate courses, set {format_option('series')} to {name!r}."
        for name in ([] if options.series else phases)
    ]
    conditions = [name for name in conditions if name not in phases] + replicates * (
        options.repeats == "series"
    )
    if not conditions:
        is_resolved = options.sample_keys or name_row
        return obs, unit, notes + ([] if is_resolved else add_series(obs, options.repeats, False, None))
    for name in conditions:
        _check_label_alignment(obs, name, source)
    obs["series"] = [", ".join(filter(None, labels)) for labels in obs[conditions].to_numpy()]
    note = (
        f"The header labels {format_names(obs['series'].unique())} were read as series. "
        f"If they are replicates, set {format_option('repeats')} to 'replicates'."
    )
    return obs, unit, notes + [note] * (options.repeats is None)


def _has_disjoint_times(obs: pd.DataFrame, column: str) -> bool:
    """Whether the labels in `column` have disjoint time ranges, as growth phases do."""
    ranges = (
        obs.assign(time=get_time_order(obs)).groupby(column)["time"].agg(["min", "max"]).sort_values("min")
    )
    return bool((ranges["min"].to_numpy()[1:] > ranges["max"].to_numpy()[:-1]).all())


def _check_label_alignment(obs: pd.DataFrame, column: str, source: str) -> None:
    """Reject labels that are centred over their columns. An unlabelled shared baseline is valid."""
    times = pd.Series(pd.factorize(obs["time"])[0]).groupby(obs[column].to_numpy())
    if not obs[column].iloc[0] and (times.first() > times.min()).any():
        raise InputError(
            f"The columns under {format_names(filter(None, obs[column].unique()))} in the header of {source} "
            "are ambiguous. Put each label above the first column of its group."
        )

"""Sample sheets, joined to the data on the column that matches its sample names."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Ints
from regulag.design.column_names import is_design_header, is_lane_header, is_replicate_header, match_any
from regulag.design.time_labels import is_time_header, parse_header_unit
from regulag.errors import InputError
from regulag.io.expression.containers import R_EXTENSIONS, read_r_tables
from regulag.io.tabular import files
from regulag.io.tabular.header_rows import merge_header_rows
from regulag.io.tabular.reader import read_table

_MISSING_CELLS = ["", "NA", "N/A", "n/a", "#N/A"]
_FILE_SUFFIX = re.compile(
    r"(?i)(\.(bam|sam|cram|cel|txt|tab|[ct]sv|sf|results|fpkm_tracking)|[._](counts?|htseq)"
    r"|(?=readspergene$|aligned\.\w*\.?out$)[\w.]+)(\.gz)?$"
)
# Suffixes that pipelines append to a sample name, or use as file names. STAR adds no separator.
_TOOL_SUFFIX = re.compile(
    r"(?i)((^|[._-])(sort|out|outs|mark(ed)?_?dups?|md|dedup(ed|licated)?|rmdup|nodups?|filtered|trimmed|unique"
    r"|merged|mapped|aln|accepted_hits|star|hisat2?|bowtie2?|bwa|tophat2?|salmon|kallisto|rsem|htseq"
    r"|(feature)?counts?|quant|abundance|genes|isoforms|sortedbycoord|totranscriptome)"
    r"|[._-]?(aligned|sorted|readspergene))+[._-]?$"
)


def strip_file_suffixes(name: str, strip_tools: bool = True) -> str:
    """Remove the directories and file extensions from a sample name that is a path.

    Args:
        name: A sample name or a path.
        strip_tools: Whether to remove suffixes such as `.sorted`. If nothing remains, the directory is used.
    """
    if not (suffix := _FILE_SUFFIX.search(name)):
        return name
    parts = re.split(r"[/\\]", name[: suffix.start()])
    stems = [_TOOL_SUFFIX.sub("", part).rstrip("._-") for part in reversed(parts) if strip_tools]
    return next(filter(None, stems), parts[-1] or name)


def normalize_sample_name(name: object, strip_tools: bool = True) -> str:
    """Apply `strip_file_suffixes` with `strip_tools`, and drop the case, punctuation and R's X of `name`."""
    text = strip_file_suffixes(unicodedata.normalize("NFKC", str(name)).strip().lower(), strip_tools)
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", text))


def read_sheets(samples: Any, sample_names: str | None = None) -> list[pd.DataFrame]:
    """Read the file or table `samples` as one DataFrame per worksheet. `sample_names` is as in `read`."""
    if isinstance(samples, str | os.PathLike):
        path, extension = os.fspath(samples), files.get_extension(os.fspath(samples))
        if extension in files.ARROW_EXTENSIONS:
            return read_sheets(files.read_arrow(path), sample_names)
        if extension in R_EXTENSIONS:
            tables = [table for table in read_r_tables(path).values() if isinstance(table, pd.DataFrame)]
            return [sheet for table in tables for sheet in read_sheets(table, sample_names)]
        names: list[Any] = files.list_worksheets(path) if files.is_workbook(path) else []
        sheets = [merge_header_rows(read_table(path, sheet=name)).to_frame() for name in names or [None]]
    elif isinstance(samples, pa.Table):
        return read_sheets(samples.to_pandas(), sample_names)
    elif isinstance(samples, pd.DataFrame):
        sheet, index = samples.rename(columns=lambda name: str(name).strip()), samples.index
        if (index.dtype.kind not in "iu" or index.name is not None) and index.name not in samples.columns:
            sheet.insert(0, str(index.name or ""), index.to_flat_index(), allow_duplicates=True)
        sheets = [sheet.reset_index(drop=True)]
    else:
        raise InputError(
            f"Set {format_option('samples')} to a file or a table, not a {type(samples).__name__}."
        )
    return sheets if sample_names is None else [_index_by_template(sheet, sample_names) for sheet in sheets]


def collect_sample_keys(sheets: list[pd.DataFrame]) -> set[str]:
    """Normalise every cell of `sheets` that may be a sample name."""
    return {
        normalize_sample_name(cell) for sheet in sheets for key in _list_key_columns(sheet) for cell in key
    }


def _list_key_columns(sheet: pd.DataFrame) -> list[pd.Series]:
    if sheet.index.name == "sample_names":
        return [sheet.index.to_series()]
    columns = [column for name, column in sheet.items() if not is_time_header(name)]
    rows_per_sample = 16 if any(map(is_lane_header, sheet.columns)) else 2  # at most
    min_name_count = max(len(sheet) / rows_per_sample, min(len(sheet), 2))
    return [column for column in columns if column.dtype.kind != "f" and column.nunique() >= min_name_count]


def join_sheet(adata: AnnData, sheets: list[pd.DataFrame]) -> tuple[pd.DataFrame, Ints]:
    """Join the best match among `sheets` to `adata.obs`. Return the result and the matched sample indices."""
    if not sheets[0].size:
        raise InputError("The sample sheet has no rows. Add a header and a row for each sample.")
    # A sheet may identify a GEO sample by its accession or its title. Supplementary files are named by both.
    has_row_numbers = adata.obs_names[0] == "0"
    aliases = [
        cells
        for name, cells in adata.obs.items()
        if name in ("title", "sample") or (has_row_numbers and cells.dtype.kind == "O" and cells.is_unique)
    ]
    if all(parts := [re.fullmatch(r"(GSM\d+)_(.+)", name) for name in adata.obs_names]):
        aliases += zip(*(match.groups() for match in parts if match), strict=True)
    candidates = [
        (_match_samples(column, names), sheet, column)
        for names in [adata.obs_names, *aliases]
        for sheet in sheets
        for column in _list_key_columns(sheet)
    ]
    if not any(scores := [len(set(indices) - {-1}) for indices, _, _ in candidates]):
        raise InputError(
            f"No column of the sample sheet names the samples, such as {format_names(adata.obs_names[:3])}. "
            f"Its first row is {format_names(sheets[0].iloc[0], 12)}. Add a column with those names, or "
            f"build them with {format_option('sample_names')}, as in '{{plate}}_{{well}}.bam'."
        )
    (indices, sheet, column), *ties = (
        c for c, score in zip(candidates, scores, strict=True) if score == max(scores)
    )
    for other_indices, other_sheet, other_column in ties:
        if other_sheet is not sheet or (other_indices != indices).any():
            raise InputError(
                f"The columns {column.name!r} and {other_column.name!r} of the sample sheet both match the "
                f"samples. Keep one worksheet, or select a column with {format_option('sample_names')}."
            )
    _check_matches(column, indices, adata.obs_names)
    metadata = sheet.loc[:, sheet.columns != ""]
    if len(duplicates := metadata.columns[metadata.columns.duplicated()]):
        raise InputError(f"The sample sheet has two columns named {format_names(duplicates)}. Rename one.")
    metadata = _merge_lanes(metadata, indices, column)
    for name in (name for name in metadata if is_time_header(name) or name.lower() == "series"):
        metadata[name] = metadata[name].mask(metadata[name].isin(_MISSING_CELLS))  # as for a steady state
    replaced = set(metadata.columns.str.lower())
    obs = adata.obs.iloc[np.unique(indices), [str(name).lower() not in replaced for name in adata.obs]]
    return pd.concat([obs, metadata.set_axis(obs.index)], axis=1), np.unique(indices)


def _match_samples(cells: pd.Series, names: Any) -> Ints:
    """Return the index of each of `cells` in `names`, or -1. Exact matches take precedence."""
    labels = [str(cell).strip() for cell in cells.tolist()]
    index_by_name = {str(name).strip(): k for k, name in enumerate(names)}
    indices = np.array([index_by_name.get(label, -1) for label in labels], dtype=np.int64)
    for strip_tools in (False, True):  # A_sorted.bam matches A_sorted in preference to A
        if len(unmatched := np.flatnonzero(indices < 0)):
            keys = [normalize_sample_name(name, strip_tools) for name in names]
            key_counts = Counter(keys)
            index_by_key = {key: k for k, key in enumerate(keys) if key_counts[key] == 1}
            indices[unmatched] = [
                index_by_key.get(normalize_sample_name(labels[k], strip_tools), -1) for k in unmatched
            ]
    return indices


def _check_matches(cells: pd.Series, indices: Ints, names: pd.Index) -> None:
    if (indices < 0).any():
        unlisted = format_names(names.delete(indices[indices >= 0]), 20)
        detail = f" The data has samples that the sheet lacks: {unlisted}." if unlisted else ""
        raise InputError(
            f"The sample sheet's column {cells.name!r} has samples that the data lacks: "
            f"{format_names(cells[indices < 0], 20)}.{detail} Correct the names, or delete those rows."
        )


def _merge_lanes(sheet: pd.DataFrame, indices: Ints, keys: pd.Series) -> pd.DataFrame:
    """Return one row per sample, in the order of `indices`. The rows of a sample's lanes are merged."""
    merged = sheet.iloc[np.unique(indices, return_index=True)[1]].copy()
    if len(merged) == len(sheet):
        return merged
    groups = sheet.astype(str).groupby(indices)
    varying = sheet.columns[(groups.nunique() > 1).any()]
    predicates = (is_time_header, parse_header_unit, is_design_header, is_replicate_header)
    conflicts = [name for name in varying if match_any(name, *predicates)]
    if conflicts or (len(varying) and not any(map(is_lane_header, varying))):
        duplicates = keys[pd.Index(indices).duplicated()].unique()
        raise InputError(
            f"The sample sheet has more than one row for {format_names(duplicates)}, and they differ in "
            f"{format_names(conflicts or varying)}. Correct the names, or keep one row of each."
        )
    return merged.assign(**{name: groups[name].unique().map(";".join).to_numpy() for name in varying})


def _index_by_template(sheet: pd.DataFrame, template: str) -> pd.DataFrame:
    """Index `sheet` by one column, or by the names that a `template` such as `{plate}_{well}.bam` builds."""
    parts = re.split(r"\{(.*?)\}", template if "{" in template else f"{{{template}}}")
    columns = {str(name).lower(): j for j, name in enumerate(sheet.columns)}
    if unknown := [name for name in parts[1::2] if name.lower() not in columns]:
        raise InputError(
            f"The sample sheet has no column {format_names(unknown)}, which {format_option('sample_names')} "
            f"refers to. It has {format_names(sheet.columns, 20)}."
        )
    names = pd.Series("", index=sheet.index)
    for k, part in enumerate(parts):
        names += sheet.iloc[:, columns[part.lower()]].astype(str) if k % 2 else part
    return sheet.set_axis(pd.Index(names, name="sample_names"))

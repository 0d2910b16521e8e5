"""Reading of gene lists, such as the regulators, and matching them to the genes of the data."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats, Ints
from regulag.design.column_names import format_gene_name
from regulag.errors import InputError
from regulag.io.networks.files import read_gmt
from regulag.io.networks.roles import find_roles
from regulag.io.tabular.files import ARROW_EXTENSIONS, get_extension, read_arrow
from regulag.io.tabular.reader import read_table
from regulag.network.gene_matching import UNMATCHED, GeneMatcher, get_gene_ids

_SEPARATOR = re.compile(r",|;(?!\d)")
_FLAGS = dict.fromkeys(("yes", "y", "true", "t", "x", "+", "1", "1.0"), 1)
_FLAGS |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "-", "na", "n/a", ""), 0)
_ROLE_LABELS = dict.fromkeys(("tf", "regulator", "transcriptionfactor"), "regulator")
_ROLE_LABELS |= dict.fromkeys(("target", "targetgene", "nontf"), "target")
_MAX_HEADER_ROWS = 40
_HEADER_PATTERN = re.compile(
    r"(?i)x|(?=\w)((gene|tf|regulator|target|transcription.?factor|hgnc|probe)s?[\W_]?)?((id|name|symbol)s?)?"
)


def read_gene_names(source: Any, known: pd.Index, role: str, gene_ids: pd.Series | None = None) -> list[str]:
    """Return the distinct gene names in `source`, as it spells them.

    Args:
        source: A path, a table, a collection of names, or a string of comma-separated names.
        known: The genes of the data. They select among several columns, and are never split.
        role: `"target"` prefers a column with a target header, and any other role a regulator header.
        gene_ids: Further identifiers of `known`, as for `GeneMatcher`.
    """
    matcher = GeneMatcher(known, gene_ids)
    if isinstance(source, str) and not os.path.exists(source):  # noqa: PTH110 - Path rejects long names
        names = _split_names([source], matcher)
        if matcher.map_names(names) or not (Path(source).suffix or "/" in source):
            return names
    if isinstance(source, str | os.PathLike):
        path, extension = os.fspath(source), get_extension(os.fspath(source))
        if extension in ARROW_EXTENSIONS:
            source = read_arrow(path)
        else:
            source = read_gmt(path) if extension == ".gmt" else _read_columns(path, matcher, role)
    if isinstance(source, pa.Table):
        source = source.to_pandas()
    if isinstance(source, pd.DataFrame):
        source = _select_names(source, matcher, role)
    if not isinstance(source, Iterable):
        raise InputError(f"The {role}s must be gene names or a file, and are {source!r}.")
    return _split_names([format_gene_name(name).strip() for name in source if not pd.isna(name)], matcher)


def read_listed_genes(source: Any, adata: AnnData, role: str) -> pd.Index:
    """Return the names in `source`, whether or not `adata` has them. `match_genes` documents `role`."""
    genes = adata.var_names
    if isinstance(source, np.ndarray | pd.Series) and source.dtype == bool and len(source) == len(genes):
        source = genes[np.asarray(source)]
    gene_ids = get_gene_ids(adata.var)
    names = pd.Index(read_gene_names(source, genes, role, gene_ids), dtype=str)
    if names.empty:
        raise InputError(f"The list of {role}s is empty. Name at least one, or omit it to use every gene.")
    return names


def match_genes(source: Any, adata: AnnData, role: str) -> tuple[Ints, list[str]]:
    """Return the indices of the listed genes in the data, and a note on those that are absent.

    Args:
        source: As for `read_gene_names`, or a Boolean mask of the genes.
        adata: The data. Names are matched to its genes as `GeneMatcher` describes.
        role: The singular noun for the genes in messages, such as `"regulator"`.
    """
    genes, gene_ids, names = adata.var_names, get_gene_ids(adata.var), read_listed_genes(source, adata, role)
    indices = GeneMatcher(genes, gene_ids).find_indices(names)
    absent = names[indices == UNMATCHED]
    hint = _diagnose_mismatch(absent, adata) if len(absent) else ""
    if len(absent) == len(names):
        hint = hint or f"Use the same identifier type in both, or set {format_option('annotation')}."
        raise InputError(
            f"No {role} is a gene of the data. The {role}s are {format_names(names)}, and the genes are "
            f"{format_names(genes)}. {hint}"
        )
    note = (
        f"{len(absent):,} of {len(names):,} {role}s are absent from the data: {format_names(sorted(absent))}."
    )
    return np.unique(indices[indices != UNMATCHED]), [f"{note} {hint}".strip()] if len(absent) else []


def _split_names(texts: list[str], matcher: GeneMatcher) -> list[str]:
    """Split at commas and semicolons, except within a name such as PIP1;2."""
    known = matcher.map_names(filter(_SEPARATOR.search, texts))
    parts = (part for text in texts for part in ([text] if text in known else _SEPARATOR.split(text)))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _select_names(table: pd.DataFrame, matcher: GeneMatcher, role: str) -> Iterable[Any]:
    """Return the column with the genes, restricted to the rows that a yes/no column selects."""
    columns = [column for _, column in table.items()]
    flag_columns = [column for column in columns if _is_flag_column(column, role)]
    columns = [column for column in columns if not any(column is flags for flags in flag_columns)]
    if table.index.dtype.kind == "O":
        columns.append(table.index.to_series())
    if not columns:
        return table.to_numpy().ravel()

    def score_column(column: pd.Series) -> tuple[bool, bool, int]:
        known_count = len(matcher.map_names(map(format_gene_name, column.unique())))
        return known_count > 0, _is_role_header(column.name, role), known_count

    names = max(columns, key=score_column)
    selectors = [column for column in flag_columns if _is_selector_header(column.name, role)]
    for column in columns:  # A column such as `type` may state each gene's role.
        roles = column.map(lambda cell: _ROLE_LABELS.get(re.sub(r"[\W_]", "", str(cell).lower())))
        if column is not names and roles.nunique() == 2 and not selectors:
            return names[roles == ("target" if role == "target" else "regulator")]
    # Under any other header, 0 and 1 may be counts, and a column headed by the role lists only that role.
    ambiguous = [
        column.name for column in flag_columns if column.astype(str).str.fullmatch(r"(?i)no?|false").any()
    ]
    if not selectors and ambiguous and not _is_role_header(names.name, role):
        header = "target" if role == "target" else "regulator"
        raise InputError(
            f"The list of {role}s has the yes/no column {format_names(ambiguous)}. Name it 'include' to use "
            f"only the rows with yes, or name the genes' column {header!r} to use all rows."
        )
    # Of "Is TF?" and "Considered a TF by TFCat?", the shorter header is the verdict.
    selector = min(selectors, key=lambda column: len(str(column.name)), default=None)
    return names if selector is None else names[_parse_flags(selector) == 1]


def _is_flag_column(column: pd.Series, role: str) -> bool:
    """Whether `column` holds yes and no. Under a selector header, a minority such as "maybe" means no."""
    is_other = np.isnan(_parse_flags(column))
    is_mostly_flags = is_other.mean() < 0.5 and column.isin(["yes", "Yes", "YES"]).any()
    return not is_other.any() or bool(is_mostly_flags and _is_selector_header(column.name, role))


def _parse_flags(column: pd.Series) -> Floats:
    """Return 1 for yes, 0 for no or an empty cell, and NaN for other text. An empty column is all NaN."""
    words = column.astype(object).where(column.notna(), "").astype(str).str.strip().str.lower()
    return words.map(_FLAGS if (words != "").any() else {}).to_numpy(float)


def _is_role_header(header: Any, role: str) -> bool:
    return find_roles(header)[:1] == ["target" if role == "target" else "source"]


def _is_selector_header(header: Any, role: str) -> bool:
    is_generic = re.fullmatch(r"(?i)(include|use|keep|select|candidate)e?d?\??", str(header)) is not None
    return is_generic or _is_role_header(header, role)


def _read_columns(path: str, matcher: GeneMatcher, role: str) -> pd.DataFrame:
    table = read_table(path, titles=False)
    cells = table.to_frame(header=False)
    is_known = cells.isin(list(matcher.map_names(pd.unique(cells.to_numpy().ravel()))))
    is_header = cells.head(_MAX_HEADER_ROWS).map(
        lambda cell: bool(_HEADER_PATTERN.fullmatch(cell)) or _is_role_header(cell, role)
    )
    # TF is a human gene too, so a header row needs a header cell that is not the exact name of a gene.
    is_exact = cells.head(_MAX_HEADER_ROWS).isin(matcher.genes)
    is_header_row = (is_header & ~is_exact).any(axis="columns")
    is_known.iloc[: len(is_header)] &= ~is_header.mul(is_header_row, axis="index")
    leading_row_count = max(int(is_known.any(axis="columns").argmax()), int(not is_known.iloc[0].any()))
    for row in reversed(range(min(leading_row_count, len(cells) - 1, len(is_header)))):
        if is_header_row[row]:  # The header may follow a title.
            return cells.iloc[row + 1 :].set_axis(cells.iloc[row].tolist(), axis="columns")
    gene_column_count = (2 * is_known.sum() > (cells != "").sum()).sum()
    if gene_column_count > 1 or len(cells) == 1 or is_known.sum(axis=1).max() > max(2, is_known.sum().max()):
        # The names run along the rows, or there is one column per gene family.
        return pd.DataFrame(
            cells.iloc[int(leading_row_count > 0 and gene_column_count > 0) :].to_numpy().ravel()
        )
    return cells.agg("|".join, axis="columns").to_frame() if table.delimiter == "|" else cells  # synonyms


def _diagnose_mismatch(absent: pd.Index, adata: AnnData) -> str:
    genes = adata.var_names
    if absent.isin(adata.obs_names).any():
        return f"They match the samples, so the matrix is transposed: set {format_option('genes_in')}."
    if len(similar := genes[genes.str.lower().isin(absent.str.lower())]):
        return f"The letter case distinguishes the data's genes, which include {format_names(similar)}."
    for name, column in adata.var.items():
        if column.astype(str).isin(absent).any():
            return f"They match the genes' column {name!r}: select it with {format_option('gene_column')}."
    return ""

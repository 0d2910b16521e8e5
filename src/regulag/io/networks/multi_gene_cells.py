"""Splitting of cells that list several genes, as in a table with one row per regulator."""

import logging
import re
from typing import Any

import pandas as pd

from regulag._utils.formatting import format_names
from regulag.network.gene_matching import GeneMatcher

logger = logging.getLogger("regulag")

_SEPARATOR = re.compile(r"(\s*[,;\n][,;\s]*)")
_POSSIBLE_SEPARATOR = re.compile(r"[\s,;/|]+")
# A separator and a suffix within one name: ARG5,6, CYCD3;1, PIP1;2a, PHO1;H1 and beta-1,4-GalT.
_NAME_SUFFIX = re.compile(r"[,;] ?\d{1,2}([a-zA-Z]?(\.\d+)?|-[a-zA-Z].*)")
_SINGLE_NAME = re.compile(r"(?i:(at|os)?pho1;h?\d+)|[-+]?\d,\d+")


def explode_gene_lists(
    table: pd.DataFrame, columns: list[Any], matcher: GeneMatcher, known_only: bool
) -> pd.DataFrame:
    """Repeat each row for every gene that it lists.

    Args:
        table: The edges.
        columns: The headers of the regulator column and the target column.
        matcher: Matches the known genes, whose names are never split.
        known_only: Split a cell only if it lists a known gene.
    """
    cell_sets = [{cell for cell in table[column].unique() if isinstance(cell, str)} for column in columns]
    candidates = set(filter(_POSSIBLE_SEPARATOR.search, cell_sets[0] | cell_sets[1]))
    if not candidates:
        return table
    parts = {part for cell in candidates for part in _POSSIBLE_SEPARATOR.split(cell)}
    matched = {*matcher.genes, *matcher.map_names(candidates | parts)}
    known = matched | (cell_sets[0] & cell_sets[1])  # A cell in both columns is a single gene.
    for column, cells in zip(columns, cell_sets, strict=True):
        lists = {cell: _split_cell(cell, known) for cell in (cells & candidates) - known}
        if known_only:
            lists = {
                cell: names if matched & {*names} else [] for cell, names in lists.items() if len(names) > 1
            }
        if ambiguous := sorted(cell for cell, names in lists.items() if not names):
            logger.warning(
                "The network has %s, and each was read as one gene. If they are lists, write one row "
                "per edge.",
                format_names(ambiguous),
            )
        if lists := {cell: names for cell, names in lists.items() if names and names != [cell]}:
            table = table.reset_index(drop=True)
            table[column] = pd.Series([lists.get(cell, cell) for cell in table[column]], dtype=object)
            table = table.explode(column, ignore_index=True)
    return table


def _split_cell(cell: str, known: set[str]) -> list[str]:
    """Return the genes in a cell, or an empty list if the cell could also be a description."""
    parts = _SEPARATOR.split(cell.strip(",; \n"))
    names = parts[:1]
    for separator, part in zip(parts[1::2], parts[2::2], strict=True):
        joined = names[-1] + separator + part
        is_suffix = _NAME_SUFFIX.fullmatch(separator + part) and not (names[-1].isdigit() or part in known)
        if joined in known or is_suffix or _SINGLE_NAME.fullmatch(joined):
            names[-1] = joined
        else:
            names.append(part)
    if len(names) == 1 and not re.search("[,;]", cell):
        names = [cell]
    genes = [gene for name in names for gene in _split_known_genes(name, known)]
    return [] if len(names) > 1 and any(" " in gene and gene not in known for gene in genes) else genes


def _split_known_genes(name: str, known: set[str]) -> list[str]:
    """Split at spaces, slashes and bars only if most parts are known genes: many names contain them."""
    parts = [part for part in re.split(r"[\s/|]+", name) if part != "and"]
    is_list = name not in known and sum(part in known for part in parts) > max(len(parts) / 2, 1)
    return list(filter(None, parts)) if is_list else [name]

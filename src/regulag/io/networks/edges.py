"""Construction of a network from a table with one row per edge and arbitrary headers."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names
from regulag._utils.typing import Ints
from regulag.design.column_names import format_gene_name, is_unnamed
from regulag.errors import InputError
from regulag.io.networks.columns import interpret_edge_columns
from regulag.io.networks.multi_gene_cells import explode_gene_lists
from regulag.io.networks.roles import find_endpoint_columns
from regulag.network.gene_matching import GeneMatcher
from regulag.network.model import EDGE_TYPES, Network
from regulag.network.pair_keys import encode_pairs

logger = logging.getLogger("regulag")


def from_edges(
    table: pd.DataFrame,
    *,
    directed: bool | None = None,
    matcher: GeneMatcher | None = None,
    split_known_only: bool = False,
) -> Network:
    """Rank a table of edges. A repeated pair keeps its best score.

    Args:
        table: The edges. The regulator is the first gene column unless the headers specify otherwise.
        directed: As for `build_network`.
        matcher: Matches the known genes. If None, no cell is split into several genes.
        split_known_only: Split a cell only if it lists a known gene.
    """
    # R and pandas write row numbers in unnamed columns.
    if sum(is_named := [not is_unnamed(name) for name in table]) > 1:
        table = table.loc[:, is_named]
    table = table.rename(columns=lambda name: str(name).lower() if str(name).lower() in EDGE_TYPES else name)
    if table.columns.has_duplicates:
        duplicates = format_names(table.columns[table.columns.duplicated()].unique())
        raise InputError(f"The network has more than one column named {duplicates}. Keep one.")
    endpoint_columns = list(find_endpoint_columns(table))
    table = _fill_merged_cells(table, endpoint_columns[0])
    if matcher is not None and not set(EDGE_TYPES) <= set(table):  # Native tables have no gene lists.
        table = explode_gene_lists(table, endpoint_columns, matcher, split_known_only)
    (source, target), genes = _encode_genes(table[endpoint_columns])
    sources, targets = (np.flatnonzero(np.bincount(codes)) for codes in (source, target))
    pair_count = len(sources) * len(targets) - len(np.intersect1d(sources, targets))
    keys = encode_pairs(source, target, len(genes))
    keys_between_genes = keys[source != target]
    lists_all_pairs = (
        len(keys_between_genes) >= pair_count and len(pd.unique(keys_between_genes)) == pair_count
    )
    columns = interpret_edge_columns(
        table.drop(columns=endpoint_columns), lists_all_pairs and len(sources) > 1
    )
    columns |= {"source": source, "target": target}
    if (has_score := ~np.isnan(columns["score"])).size and not has_score.any():
        raise InputError("Every score in the network is missing. Fill the column, or remove it.")
    if not has_score.all():
        logger.warning("%d edges of the network have no score, and are omitted.", (~has_score).sum())
    if not (has_score.all() and np.diff(np.sort(keys)).all()):
        rows = _merge_duplicate_pairs(keys, columns, np.flatnonzero(has_score))
        columns = {name: column[rows] for name, column in columns.items()}
    candidates = {}
    if lists_all_pairs and has_score.all() and not columns["called"].all():  # It labels every candidate pair.
        candidates["candidate_regulators"] = sorted(genes[index] for index in sources)
        candidates["candidate_targets"] = sorted(genes[index] for index in targets)
    return build_network(genes, columns, directed=directed, **candidates)


def build_network(
    genes: Sequence[str], columns: dict[str, Any], *, directed: bool | None, **attributes: Any
) -> Network:
    """Build a network from distinct pairs.

    Args:
        genes: The gene names.
        columns: The edge columns, as for `Network.from_columns`.
        directed: False adds the missing reverse edges. None means undirected if the scores are symmetric.
        **attributes: Other attributes of the `Network`.
    """
    source, target = columns["source"], columns["target"]
    keys, reverse_keys = encode_pairs(source, target, len(genes)), encode_pairs(target, source, len(genes))
    if directed is None:
        directed = not _is_symmetric(columns, keys, reverse_keys)
    elif not directed:
        unpaired = np.flatnonzero(~np.isin(reverse_keys, keys))
        columns = {name: column[np.r_[: len(keys), unpaired]] for name, column in columns.items()}
        columns |= {"source": np.r_[source, target[unpaired]], "target": np.r_[target, source[unpaired]]}
    return Network.from_columns(genes, columns, directed=directed, **attributes)


def _is_symmetric(columns: dict[str, Any], keys: Ints, reverse_keys: Ints) -> bool:
    """Return whether the scores vary, and every edge has a reverse edge with the same score and call."""
    score, called = columns["score"], columns["called"]
    if not len(keys) or (score == score[0]).all():
        return False
    # Most directed networks already fail at their first edge, which avoids sorting.
    if not np.isclose(score[keys == reverse_keys[0]], score[0], rtol=1e-12, atol=0).any():
        return False
    order, reverse_order = np.argsort(keys), np.argsort(reverse_keys)
    return (
        np.array_equal(keys[order], reverse_keys[reverse_order])
        and np.allclose(score[order], score[reverse_order], rtol=1e-12, atol=0)
        and np.array_equal(called[order], called[reverse_order])
    )


def _fill_merged_cells(table: pd.DataFrame, source: Any) -> pd.DataFrame:
    """Forward-fill the regulator column if each regulator appears once, next to its first target."""
    is_blank = table[source].isna() | table[source].isin([""])
    if is_blank.sum() >= max(2, len(table) / 4) and table[source][~is_blank].is_unique:
        table = table.copy()
        table[source] = table[source].mask(is_blank).ffill()
    return table


def _encode_genes(endpoints: pd.DataFrame) -> tuple[Ints, list[str]]:
    """Return the gene indices of the sources and targets, and the gene names in order of appearance."""
    (sources, source_cells), (targets, target_cells) = (
        pd.factorize(column, use_na_sentinel=False) for _, column in endpoints.items()
    )
    codes, cell_indices = pd.factorize(np.column_stack([sources, targets + len(source_cells)]).ravel())
    cells = [*source_cells, *target_cells]
    names = ["" if pd.isna(cells[index]) else format_gene_name(cells[index]) for index in cell_indices]
    is_blank = np.array([not name for name in names], bool)[codes]
    if is_blank.any():
        row = int(is_blank.argmax()) // 2
        edge = format_names(endpoints.iloc[row])
        raise InputError(f"Edge {row + 1} of the network ({edge}) lacks a gene name. Fill or remove it.")
    for column_codes in codes.reshape(-1, 2)[:100].T:
        sample = [names[code] for code in column_codes]
        if 2 * sum(bool(re.fullmatch(r"[-+]|-?\d+[.,]\d+(e-?\d+)?", name)) for name in sample) > len(sample):
            raise InputError(
                f"The network has {format_names(sample)} where genes are expected. It needs a column of "
                "regulators and one of targets, or a matrix with its genes in the first column."
            )
    gene_codes, genes = pd.factorize(np.array(names, dtype=object))
    return gene_codes[codes].reshape(-1, 2).T, list(genes)


def _merge_duplicate_pairs(keys: Ints, columns: dict[str, Any], rows: Ints) -> Ints:
    """Return each pair's best row. It is called if any duplicate is, and unsigned if their signs conflict."""
    rows = rows[np.lexsort((-columns["score"][rows], keys[rows]))]
    starts = np.flatnonzero(np.diff(keys[rows], prepend=-1))
    if len(starts) < len(rows):
        signs = columns["sign"][rows]
        consensus = np.sign(np.maximum.reduceat(signs, starts) + np.minimum.reduceat(signs, starts))
        columns["called"][rows[starts]] = np.logical_or.reduceat(columns["called"][rows], starts)
        columns["sign"][rows[starts]] = consensus
    return rows[starts]

"""Construction of a network from a weight matrix."""

import logging
import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names
from regulag._utils.limits import MAX_LISTED_PAIRS
from regulag._utils.typing import Floats
from regulag.design.column_names import is_summary_header
from regulag.errors import InputError
from regulag.io.networks.columns import find_column, interpret_weights, is_numeric_column, parse_numbers
from regulag.io.networks.edges import build_network
from regulag.io.networks.roles import find_roles
from regulag.network import Network
from regulag.network.gene_matching import GeneMatcher

logger = logging.getLogger("regulag")


def detect_matrix(table: pd.DataFrame) -> pd.DataFrame | None:
    """Return `table` indexed by gene if it is a labelled matrix, or None if it is an edge list."""
    if table.empty or (find_column(table, "source") is not None and _has_target_header(table)):
        return None
    if _has_weight_columns(table):
        if not pd.api.types.is_integer_dtype(table.index) or _axes_share_gene(table):
            return table
        if table.shape[0] == table.shape[1] > 3:  # saved without row names
            return table.set_axis(table.columns)
    if pd.api.types.is_integer_dtype(table.columns) or not _has_weight_columns(table.iloc[:, 1:]):
        return None
    matrix = table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0]))
    # An edge list of numeric identifiers has the same types, but its headers are not genes.
    return matrix if _axes_share_gene(matrix) or not is_numeric_column(table.iloc[:, 0]) else None


def from_matrix(
    matrix: pd.DataFrame, *, directed: bool | None, matcher: GeneMatcher, regulators: Collection[str] | None
) -> Network:
    """Rank the cells of a labelled matrix, except its diagonal, its margins and missing values.

    Args:
        matrix: The weights, with genes as row and column labels.
        directed: None means undirected if the matrix is symmetric.
        matcher: Matches the genes of the data or network that the result will be used with.
        regulators: The regulators among those; None means all. They determine the orientation of the matrix.
    """
    matrix = matrix.loc[tuple([not is_summary_header(str(name)) for name in axis] for axis in matrix.axes)]
    rows, columns = [str(name) for name in matrix.index], [str(name) for name in matrix.columns]
    if list(map(_normalize_r_name, rows)) == list(map(_normalize_r_name, columns)):
        columns = rows
    for names in (pd.Index(rows), pd.Index(columns)):
        if names.has_duplicates:
            duplicates = format_names(names[names.duplicated()].unique())
            raise InputError(f"The weight matrix names {duplicates} twice. Keep one row and column per gene.")
    weights = _parse_weights(matrix)
    if _rows_are_targets(matrix, weights, matcher, regulators):
        rows, columns, weights = columns, rows, weights.T
    all_genes = pd.Index(list(dict.fromkeys(columns + rows)))
    source, target = all_genes.get_indexer(pd.Index(rows)), all_genes.get_indexer(pd.Index(columns))
    is_diagonal = source[:, None] == target
    is_edge = ~is_diagonal & ~np.isnan(weights)
    is_significance = _is_narromi_significance(weights[is_diagonal], weights[is_edge])
    if is_edge.sum() > MAX_LISTED_PAIRS and not is_significance:
        is_edge &= weights != 0
    (row, column), values = np.nonzero(is_edge), weights[is_edge]
    edges = {"score": -values, "called": values < 0.05} if is_significance else interpret_weights(values)
    if directed is None and set(rows) == set(columns):
        square = weights[np.argsort(source)]
        directed = not np.allclose(square, square.T, rtol=1e-12, atol=0, equal_nan=True)
    edges |= {"source": source[row], "target": target[column]}
    candidates = {"candidate_regulators": sorted(rows), "candidate_targets": sorted(columns)}
    return build_network(list(all_genes), edges, directed=directed, **candidates)


def label_matrix(weights: pd.DataFrame, genes: Sequence[str] | None) -> pd.DataFrame:
    """Label both axes of `weights` with `genes`, or by default with G1, G2 and so on, as DREAM does."""
    genes = [f"G{index + 1}" for index in range(len(weights))] if genes is None else list(genes)
    if weights.shape != (len(genes),) * 2:
        raise InputError(
            f"The matrix has {weights.shape[0]} rows and {weights.shape[1]} columns for {len(genes)} genes. "
            "Provide one row and one column per gene, or label the rows and columns."
        )
    return weights.set_axis(genes).set_axis(genes, axis=1)


def _rows_are_targets(
    matrix: pd.DataFrame, weights: Floats, matcher: GeneMatcher, regulators: Collection[str] | None
) -> bool:
    """Detect the orientation. GENIE3 writes one row per regulator, and Inferelator one column."""
    if roles := find_roles(matrix.index.name):  # In "target/TF", the first role describes the rows.
        return roles[0] == "target"
    if roles := find_roles(matrix.columns.name):
        return roles[0] == "source"
    rows, columns = (set(map(str, axis)) for axis in matrix.axes)
    known_axes = [set(matcher.map_names(axis).values()) for axis in (rows, columns)]
    if regulators is not None and all(known_axes):
        rows_are_regulators, columns_are_regulators = (axis <= set(regulators) for axis in known_axes)
        if rows_are_regulators != columns_are_regulators:
            return columns_are_regulators
    if len(rows) <= len(columns):
        return False
    has_fractions = (np.nan_to_num(weights) % 1).any()
    if columns < rows and not has_fractions:
        logger.info("The matrix has columns for a subset of its genes, which were read as the regulators.")
        return True
    if has_fractions and np.allclose(np.nansum(weights, axis=0), 1, atol=1e-3):
        return False  # GENIE3 on a subset of targets normalises each target's weights to a sum of 1.
    raise InputError(
        f"The matrix has {len(rows):,} rows and {len(columns):,} columns, and its orientation is ambiguous. "
        "Write the role of its rows, 'regulator' or 'target', in its top left cell or as the name of its "
        "index (in R, of its dimnames), or provide an edge list."
    )


def _has_target_header(table: pd.DataFrame) -> bool:
    """Detect a target header. In a matrix, a header such as Gene2 would also be a row label."""
    target = find_column(table, "target")
    return target is not None and target not in {*table.index[:1000], *table.iloc[:1000, 0]}


def _has_weight_columns(table: pd.DataFrame) -> bool:
    """Return whether the first columns are numeric, or empty as in a triangular matrix."""
    columns = (column for _, column in table.iloc[:100, :2].items())
    return not table.empty and all(is_numeric_column(c) or not parse_numbers(c)[1].any() for c in columns)


def _axes_share_gene(matrix: pd.DataFrame) -> bool:
    """Return whether the rows and columns share a label, and neither has default integer labels."""
    shared = set(map(str, matrix.index[:100_000])) & set(map(str, matrix.columns))
    return bool(shared) and not any(axis.equals(pd.RangeIndex(len(axis))) for axis in matrix.axes)


def _normalize_r_name(name: str) -> str:
    """Apply R's `make.names`, which data frames apply to column names but not row names, and lower case."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}").lower()


def _parse_weights(matrix: pd.DataFrame) -> Floats:
    weights, is_text = parse_numbers(pd.Series(matrix.to_numpy().ravel()))
    if is_text.any():
        row, column = divmod(int(is_text.argmax()), matrix.shape[1])
        raise InputError(
            f"The weight matrix has {matrix.iat[row, column]!r} in row {matrix.index[row]!r}, column "
            f"{matrix.columns[column]!r}, which must be a number."
        )
    return weights.reshape(matrix.shape)


def _is_narromi_significance(diagonal: Floats, off_diagonal: Floats) -> bool:
    """Detect NARROMI's `sig` (lower is better) by its diagonal of 1 and its maximum in (1, sqrt(2)]."""
    if not (diagonal.size and off_diagonal.size and (diagonal == 1).all()):
        return False
    return bool(off_diagonal.min() >= 0 and 1 + 1e-6 < off_diagonal.max() <= np.sqrt(2) + 1e-6)

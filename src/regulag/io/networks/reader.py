"""Conversion of files and in-memory objects to networks."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regulag.errors import InputError
from regulag.io.networks.alignment import align_gene_names
from regulag.io.networks.arrow import METADATA_KEY, from_arrow, load
from regulag.io.networks.columns import find_column
from regulag.io.networks.edges import from_edges
from regulag.io.networks.files import read_network_file
from regulag.io.networks.matrix import detect_matrix, from_matrix, label_matrix
from regulag.io.networks.verbatim import VerbatimEdges
from regulag.network import Network
from regulag.network.gene_matching import GeneMatcher, get_gene_ids


def read_network(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    sheet: str | int | None = None,
    key: str | None = None,
    genes: Sequence[str] | None = None,
) -> Network:
    """Read a network that regulag wrote, a reference network, or another tool's result.

    An edge list has the regulator first unless its headers specify otherwise, and a cell may list several
    genes. A matrix has row = regulator unless its index header or its shape indicates otherwise.
    Without a column `called`, every pair with a nonzero weight is called.

    Args:
        path: Delimited text, a workbook, Parquet, Feather, GraphML, SIF, GMT or `.h5ad`.
        directed: By default, a network is undirected if its metadata says so or its weights are symmetric.
        sheet: The worksheet of a workbook.
        key: The `key_added` of a network in an `.h5ad` file that contains several.
        genes: The gene names of an unlabelled matrix. The default is G1, G2 and so on.
    """
    return to_network(Path(path), directed=directed, key=key, genes=genes, sheet=sheet)


def to_network(
    source: Any,
    *,
    directed: bool | None = None,
    key: str | None = None,
    genes: Sequence[str] | None = None,
    sheet: str | int | None = None,
    known_genes: Collection[str] = (),
    known_regulators: Collection[str] | None = None,
    known_gene_ids: pd.Series | None = None,
) -> Network:
    """Convert any supported representation of a network to a `Network`.

    Args:
        source: A `Network`, a path, a pandas or Arrow table of edges, a weight matrix with row = regulator,
            a list of (regulator, target) with an optional weight or sign, a networkx graph, or an AnnData
            that contains a network.
        directed: As for `read_network`.
        key: As for `read_network`.
        genes: As for `read_network`.
        sheet: As for `read_network`.
        known_genes: The genes of the data or network that the result will be used with. Matching genes
            are renamed to these. They also distinguish a list of genes from a name that contains a comma.
        known_regulators: The regulators among `known_genes`; None means all. They determine the
            orientation of a matrix.
        known_gene_ids: Further identifiers of `known_genes`, as for `GeneMatcher`.
    """
    matcher = GeneMatcher(known_genes, known_gene_ids)
    is_path = isinstance(source, str | os.PathLike)
    content = read_network_file(Path(source).expanduser(), sheet, genes) if is_path else source
    try:
        content = _unpack_container(content, key)
        if isinstance(content, VerbatimEdges):
            net = from_edges(content.table, directed=directed, matcher=matcher, split_known_only=True)
        elif not isinstance(content, Network):
            table = _to_table(content, genes)
            if (matrix := detect_matrix(table)) is None:
                net = from_edges(table, directed=directed, matcher=matcher)
            else:
                net = from_matrix(matrix, directed=directed, matcher=matcher, regulators=known_regulators)
        elif directed in (None, content.directed):
            net = content
        else:
            net = replace(
                content, edges=from_edges(content.edges, directed=directed).edges, directed=directed
            )
    except InputError as error:
        if is_path:
            raise InputError(f"{source}: {error}") from error
        raise
    return align_gene_names(net, matcher)


def to_reference(source: Any, net: Network) -> Network:
    """Convert `source` as `to_network` does, with its genes renamed to those of the scored network `net`."""
    gene_ids = get_gene_ids(net.gene_table)
    return to_network(
        source, known_genes=net.genes, known_regulators=net.candidate_regulators, known_gene_ids=gene_ids
    )


def _unpack_container(source: Any, key: str | None) -> Any:
    """Convert an AnnData, a graph or an Arrow table to a `Network` or a DataFrame."""
    if _is_instance(source, "anndata", "AnnData"):
        return load(source, key)
    if _is_instance(source, "networkx", "Graph"):
        return _from_graph(source)
    if hasattr(source, "__arrow_c_stream__") and not isinstance(source, pd.DataFrame | pd.Series):
        table = pa.table(source)
        return from_arrow(table) if METADATA_KEY in (table.schema.metadata or {}) else table.to_pandas()
    return source


def _to_table(source: Any, genes: Sequence[str] | None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame | pd.Series):
        table = pd.DataFrame(source)
        index_has_genes = table.index.nlevels > 1 or (table.index.name and "target" in table)
        if index_has_genes and find_column(table, "source") is None:
            return table.reset_index(allow_duplicates=True)
        return table
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf":
        return label_matrix(pd.DataFrame(source), genes)
    if isinstance(source, Iterable) and not isinstance(source, Mapping) and not hasattr(source, "tocsr"):
        rows = list(source)
        if all(isinstance(row, list | tuple | np.ndarray) and len(row) > 1 for row in rows):
            return pd.DataFrame(rows, columns=None if rows else ["source", "target"])
    raise InputError(
        f"Cannot convert {type(source).__name__!r} to a network. Pass a Network, a file, a table of "
        "edges, a named weight matrix or a list of (regulator, target) pairs."
    )


def _from_graph(graph: Any) -> Network:
    # igraph writes node identifiers such as n0, and the genes as the attribute `name`.
    names = {node: node if name is None else name for node, name in graph.nodes(data="name")}
    if not all(re.fullmatch(r"n?\d+", str(node)) for node in graph):
        names = {node: node for node in graph}
    edges = graph.edges(data=True)
    rows = [data | {"source": names[source], "target": names[target]} for source, target, data in edges]
    table = pd.DataFrame(rows, columns=None if rows else ["source", "target"])
    net = from_edges(table, directed=graph.is_directed())
    metadata = {name: graph.graph[name] for name in ("method", "time_unit") if name in graph.graph}
    return replace(net, genes=list(dict.fromkeys([*map(str, names.values()), *net.genes])), **metadata)


def _is_instance(value: Any, module: str, class_name: str) -> bool:
    """Test `isinstance` without importing `module`, which is slow to import."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], class_name))

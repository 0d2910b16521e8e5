"""Conversion of a network to a networkx graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

import networkx as nx
import pandas as pd

from regulag.network.selection import drop_model_columns, drop_reverse_edges

if TYPE_CHECKING:
    from regulag.network.model import Network


def build_graph(net: Network) -> nx.Graph:
    """Return all genes and edges of `net` as a `DiGraph`, or as a `Graph` if it is undirected.

    The columns of `edges` and `gene_table` become attributes, except for the fitted model's parameters.
    """
    graph = nx.DiGraph(method=net.method) if net.directed else nx.Graph(method=net.method)
    if net.time_unit is not None:
        graph.graph["time_unit"] = net.time_unit
    graph.add_nodes_from(net.genes)
    if net.gene_table is not None:
        graph.add_nodes_from(zip(net.gene_table.index, _to_records(net.gene_table), strict=True))
    edges = drop_reverse_edges(net.edges, net.directed)
    attributes = _to_records(edges.drop(columns=["source", "target"]))
    graph.add_edges_from(zip(edges["source"], edges["target"], attributes, strict=True))
    return graph


def _to_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """Convert rows to built-in types, omitting missing values, which graph formats cannot represent."""
    table = drop_model_columns(table)
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    names = list(table)
    return [{key: value for key, value in zip(names, row, strict=True) if value is not None} for row in rows]

"""GraphML export, for Cytoscape, igraph and networkx."""

import math
import sys
from pathlib import Path

from regulag.io.tabular.table_writer import validate_xml_text
from regulag.network import Network


def write_graphml(net: Network, path: Path) -> None:
    """Write all genes and edges of `net` to `path`, with their columns as attributes."""
    import networkx as nx

    from regulag.network.graph import build_graph

    graph = build_graph(net)
    # igraph and Cytoscape label nodes by this attribute, not by their identifiers.
    nx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    elements = [graph.graph, *graph.nodes.values(), *graph.edges.values()]
    for attributes in elements:
        for name, value in attributes.items():
            # Readers disagree on how to spell infinity, and all accept the largest finite number.
            if isinstance(value, float) and math.isinf(value):
                attributes[name] = math.copysign(sys.float_info.max, value)
    validate_xml_text(
        {text for data in elements for text in (*data, *data.values()) if isinstance(text, str)}
    )
    with path.open("wb") as file:
        nx.write_graphml_xml(graph, file, infer_numeric_types=True)

"""Edge selection, node positions and edge curvatures for drawing a network."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulag._display.labels import format_label
from regulag._utils.formatting import format_count
from regulag._utils.typing import Floats
from regulag.network import Network

_MAX_GENES = 50
_MAX_EDGES = 100
_MAX_UNCALLED_EDGES = 30
_CURVE_PARAMETERS = np.linspace(0, 1, 41)
_CURVATURES = np.array([0.1, -0.1, 0.2, -0.2, 0.3, -0.3, 0.42, -0.42])  # in order of preference


@dataclass(frozen=True)
class DisplayedSubgraph:
    """The edges and genes of one drawing, with a caption that states what is omitted."""

    edges: pd.DataFrame
    genes: list[str]
    caption: str

    @classmethod
    def from_network(
        cls, net: Network, genes: str | Iterable[str] | None = None, top: int | None = None
    ) -> DisplayedSubgraph:
        """Select the called edges or, if there are none, the top-ranked ones.

        Args:
            net: The network.
            genes: Restrict the selection to edges incident to these genes.
            top: Select this many top-ranked edges, called or not.
        """
        seeds, scope = [], ""
        if genes is not None:
            seeds = net.checked_genes(genes)
            is_incident = net.edges["source"].isin(seeds) | net.edges["target"].isin(seeds)
            net = Network(edges=net.edges[is_incident], genes=net.genes, directed=net.directed)
            scope = f" around {format_count(len(seeds), 'gene') if seeds[1:] else format_label(seeds[0])}"
        called = net.chosen_edges()
        if top is not None:
            edges = net.chosen_edges(top)
            called_count = edges["called"].sum()
            caption = f"The best {format_count(len(edges), 'edge')}{scope}, {called_count:,} of them called"
        elif len(called):
            edges = _limit_displayed_edges(called)
            caption = f"{format_count(len(called), 'called edge')}{scope}"
            caption = caption if len(edges) == len(called) else f"The best {len(edges)} of {caption}"
        else:
            edges = _limit_displayed_edges(net.chosen_edges(min(_MAX_UNCALLED_EDGES, len(net.genes))))
            caption = f"No edge is called{scope}" + f"; these {len(edges)} rank best" * (len(edges) > 0)
        return cls(edges, sorted({*seeds, *edges["source"], *edges["target"]}), caption)

    def compute_positions(self, sizes: Floats) -> Floats:
        """Lay out the genes in the unit square, so that boxes of `sizes` (width, height) do not overlap."""
        if len(self.genes) < 2:
            return np.full((len(self.genes), 2), 0.5)
        return _remove_overlaps(self._compute_stress_layout(), sizes)

    def compute_curvatures(self, positions: Floats, sizes: Floats) -> Floats:
        """Choose each edge's curvature to avoid other nodes. `positions` and `sizes` share one unit."""
        index = {gene: row for row, gene in enumerate(self.genes)}
        pairs = [(index[edge.source], index[edge.target]) for edge in self.edges.itertuples()]
        curvatures = []
        for source, target in pairs:
            # Reciprocal edges both curve to their right, which separates them.
            candidates = _CURVATURES[_CURVATURES > 0] if (target, source) in pairs else _CURVATURES
            start, end = positions[source], positions[target]
            paths = np.array([sample_arc(start, end, value, _CURVE_PARAMETERS) for value in candidates])
            distance = np.abs((paths[:, :, None] - positions) / (0.75 * sizes)).max(axis=3).min(axis=1)
            distance[:, [source, target]] = 1
            outside = (paths < positions.min(axis=0) - sizes[0]) | (paths > positions.max(axis=0) + sizes[0])
            penalty = np.maximum(1 - distance, 0).sum(axis=1) + outside.any((1, 2))
            curvatures.append(candidates[penalty.argmin()])
        return np.array(curvatures)

    def _compute_stress_layout(self) -> Floats:
        import networkx as nx

        graph = nx.empty_graph(self.genes)
        graph.add_edges_from(zip(self.edges["source"], self.edges["target"], strict=True))
        hops = nx.floyd_warshall_numpy(graph)
        # Components are one hop further apart than the diameter; the exponent lets long paths curl.
        hops = np.where(np.isfinite(hops), hops, max(hops[np.isfinite(hops)].max(), 2) + 1) ** 0.8
        distances = pd.DataFrame(hops, self.genes, self.genes).to_dict()
        layout = nx.kamada_kawai_layout(graph, dist=distances, pos=nx.spring_layout(graph, seed=0))
        positions = np.array(list(layout.values()))
        positions -= positions.mean(axis=0)
        return positions @ np.linalg.svd(positions, full_matrices=False)[2].T  # principal axis horizontal


def sample_arc(start: Floats, end: Floats, curvature: float, parameters: Floats) -> Floats:
    """Evaluate a quadratic Bezier curve from `start` to `end` at `parameters` in [0, 1].

    The control point lies to the right of the chord's midpoint, by `curvature` times the chord's length.
    """
    chord, t = end - start, parameters[:, None]
    return start + t * chord + 2 * curvature * t * (1 - t) * np.array([chord[1], -chord[0]])


def _limit_displayed_edges(edges: pd.DataFrame) -> pd.DataFrame:
    """Return the longest prefix of `edges` within `_MAX_EDGES` and `_MAX_GENES`."""
    edges = edges.head(_MAX_EDGES)
    codes = pd.factorize(edges[["source", "target"]].to_numpy().ravel())[0].reshape(-1, 2)
    return edges[np.maximum.accumulate(codes.max(axis=1, initial=0)) < _MAX_GENES]


def _remove_overlaps(positions: Floats, sizes: Floats) -> Floats:
    """Scale `positions` to the unit square, and repel nodes whose padded boxes intersect."""
    extent = np.ptp(positions, axis=0)
    centered = (positions - positions.min(axis=0) - extent / 2) / np.maximum(extent, 0.2 * extent.max())
    positions = 0.5 + centered * (1 - sizes.max(axis=0))
    positions += np.random.default_rng(0).normal(0, 1e-4, positions.shape)
    min_separation = (sizes[:, None] + sizes[None]) / 2 + min(0.2, 0.55 / np.sqrt(len(positions)))
    for _ in range(200):
        offset = positions[:, None] - positions[None]
        distance = np.maximum(np.linalg.norm(offset / min_separation, axis=2, keepdims=True), 1e-9)
        repulsion = (offset * np.maximum(1 / distance - 1, 0)).sum(axis=1)
        positions = np.clip(positions + 0.25 * repulsion, sizes / 2, 1 - sizes / 2)
    return positions

"""Node-link diagram of a network."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from regulag._display.graph_layout import DisplayedSubgraph, sample_arc
from regulag._display.labels import SIGN_LEGENDS, UNDIRECTED_SIGN_LEGENDS, format_axis_title, format_label
from regulag._display.palette import SIGN_COLORS
from regulag._utils.formatting import format_time
from regulag._utils.typing import Floats
from regulag._utils.validation import validate_integer
from regulag.io.networks.reader import to_network
from regulag.network import Network
from regulag.pl.style import VERBATIM, add_legend_below, prepare_axes

_MAX_TOP = 300
_DELAY_LABEL_PARAMETERS = np.array([0.5, 0.58, 0.42, 0.66, 0.34])  # along an edge, in order of preference
_ARROW_STYLES = {
    1: "-|>,head_length=6,head_width=2.6",
    -1: "|-|,widthA=0,widthB=4.5",
    0: "->,head_length=5,head_width=3",
}
_LEGEND_MARKERS = {1: ">", -1: "|", 0: "4"}
_DASHED = (0, (3, 2))


def network(
    net: Any,
    genes: str | Iterable[str] | None = None,
    *,
    top: int | None = None,
    delays: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the called edges, with arrows for activation, bars for repression, and delays.

    A large network is limited to its top-ranked edges among 50 genes. If no edge is called, the top-ranked
    edges are drawn dashed. For larger graphs, write the network as `.graphml` and open it in Cytoscape.

    Args:
        net: A `Network`, or anything that `rl.read_network` reads.
        genes: Draw only the edges incident to these genes.
        top: Draw this many top-ranked edges, called or not, up to 300.
        delays: Whether to label each edge with its delay.
        ax: The axes to draw on. The default is a new figure.
    """
    net = to_network(net)
    top = None if top is None else validate_integer("top", top, 1, _MAX_TOP)
    subgraph = DisplayedSubgraph.from_network(net, genes, top)
    edges, labels = subgraph.edges, [format_label(gene) for gene in subgraph.genes]
    width = np.sqrt(len(labels) * (max(map(len, labels), default=0) + 14)) / 3.1
    ax = prepare_axes(ax, max(width, 6), max(0.72 * width, 4.5))
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.set_axis_off()
    ax.set_title(subgraph.caption, fontsize=11, **VERBATIM)

    extent = np.array(ax.get_window_extent().size) * 72 / ax.figure.dpi  # in points
    font_size = float(np.clip(np.sqrt(extent.prod() / max(len(labels), 1)) / 6.5, 5, 10))
    sizes = np.array([[0.65 * len(label) + 1, 2] for label in labels]).reshape(-1, 2) * font_size / extent
    positions = subgraph.compute_positions(np.minimum(sizes, 0.5))
    regulators = set(edges["source"]) if net.directed else set()
    nodes = {
        gene: _draw_node(ax, label, position, gene in regulators, font_size)
        for gene, label, position in zip(subgraph.genes, labels, positions, strict=True)
    }
    occupied = list(positions * extent)
    curvatures = subgraph.compute_curvatures(positions * extent, sizes * extent)
    for edge, curvature in zip(edges.itertuples(), curvatures, strict=True):
        source, target = nodes[edge.source], nodes[edge.target]
        _draw_edge(ax, edge, source, target, curvature, net.directed)
        if delays and np.isfinite(edge.delay) and source is not target:
            start, end = source.get_position() * extent, target.get_position() * extent
            candidates = sample_arc(start, end, curvature, _DELAY_LABEL_PARAMETERS)
            clearance = np.linalg.norm(candidates[:, None] - np.array(occupied), axis=2).min(axis=1)
            occupied.append(candidates[np.minimum(clearance, 2 * font_size).argmax()])
            _draw_delay(ax, edge, occupied[-1] / extent, font_size)
    _add_edge_legend(ax, net, edges, delays)
    return ax


def _draw_text(ax: Axes, text: str, position: Floats, **style: Any) -> Text:
    return ax.text(position[0], position[1], text, ha="center", va="center", in_layout=False, **style)


def _draw_node(ax: Axes, label: str, position: Floats, is_regulator: bool, font_size: float) -> Text:
    fill, weight = ("#FBEFC5", "bold") if is_regulator else ("white", "normal")
    box = {"boxstyle": "round,pad=0.3", "fc": fill, "ec": "#555555", "lw": 0.7}
    return _draw_text(ax, label, position, size=font_size, weight=weight, bbox=box, **VERBATIM)


def _draw_delay(ax: Axes, edge: Any, position: Floats, font_size: float) -> None:
    box = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none"}
    # An interval would crowd the graph, so only the upper bound of an unresolved delay is shown.
    prefix, delay = (
        ("\u2264", edge.delay_upper) if getattr(edge, "delay_lower", None) == 0 else ("", edge.delay)
    )
    text = prefix + (format_time(delay) if delay >= 10 else f"{delay:.2g}")
    _draw_text(ax, text, position, size=0.8 * font_size, color=SIGN_COLORS[edge.sign], bbox=box, zorder=2)


def _draw_edge(ax: Axes, edge: Any, source: Text, target: Text, curvature: float, directed: bool) -> None:
    style: dict[str, Any] = {
        "arrowstyle": _ARROW_STYLES[edge.sign] if directed else "-",
        "color": SIGN_COLORS[edge.sign],
        "linestyle": "-" if edge.called else _DASHED,
        "linewidth": 1.3,
        "mutation_scale": float(source.get_fontsize()) / 9,
        "connectionstyle": f"arc3,rad={-1.3 if source is target else curvature}",
    }
    if source is target:
        ax.annotate("", (0.9, 1.35), (0.1, 1.35), source, source, arrowprops=style, zorder=4)
    else:
        ax.add_artist(_NodeArrow(source, target, shrinkA=0, shrinkB=2.5, in_layout=False, **style))


class _NodeArrow(FancyArrowPatch):
    """An arrow that is drawn before the node boxes, yet is clipped to them at any figure size."""

    def __init__(self, source: Text, target: Text, **style: Any) -> None:
        style |= {"patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch(), "clip_on": False}
        super().__init__(source.get_position(), target.get_position(), **style)
        self._nodes = source, target

    def draw(self, renderer: Any) -> None:
        for node in self._nodes:
            node.update_bbox_position_size(renderer)
        super().draw(renderer)


def _add_edge_legend(ax: Axes, net: Network, edges: pd.DataFrame, delays: bool) -> None:
    entries = []
    for sign, label in (SIGN_LEGENDS if net.directed else UNDIRECTED_SIGN_LEGENDS).items():
        if (edges["sign"] == sign).any():
            marker = _LEGEND_MARKERS[sign] if net.directed else ""
            entries.append((Line2D([], [], color=SIGN_COLORS[sign], marker=marker, ms=7, mew=1.3), label))
    if not edges["called"].all():
        entries.append((Line2D([], [], color="black", linestyle=_DASHED), "not called"))
    if delays and edges["delay"].notna().any():
        entries.append((Line2D([], [], linestyle=""), format_axis_title("numbers: delay", net.time_unit)))
    if entries:
        add_legend_below(ax, entries)

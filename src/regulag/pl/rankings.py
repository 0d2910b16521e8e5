"""Plots of rankings: regulators by evidence, and methods against a reference or each other."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from regulag._display.labels import SIGN_LEGENDS, format_label
from regulag._display.palette import CATEGORY_COLORS, SIGN_COLORS
from regulag._utils.formatting import format_count
from regulag._utils.typing import Floats
from regulag._utils.validation import validate_integer
from regulag.compare import Comparison, compare
from regulag.errors import InputError
from regulag.io.networks.reader import to_network
from regulag.network import Network
from regulag.network.regulator_ranking import compute_edge_weights, describe_evidence
from regulag.network.summary import format_delays
from regulag.pl.style import VERBATIM, add_legend, prepare_axes

_LINE_STYLES = ("-", "--", "-.")


def regulators(net: Any, top: int = 20, *, ax: Axes | None = None) -> Axes:
    """Draw the regulator ranking: evidence by sign, the FDR, the called targets and the median delay.

    Args:
        net: A `Network`, or anything that `rl.read_network` reads.
        top: The number of regulators, up to 200.
        ax: The axes to draw on. The default is a new figure.
    """
    net = to_network(net)
    table = net.regulators().head(validate_integer("top", top, 1, 200))
    ax = prepare_axes(ax, 7.5, 1.6 + 0.24 * len(table))
    rows, totals, entries = np.arange(len(table)), np.zeros(len(table)), []
    for sign, widths in _split_evidence_by_sign(net, table).items():
        if widths.any():
            ax.barh(rows, widths, left=totals, color=SIGN_COLORS[sign], height=0.7)
            entries.append((Patch(color=SIGN_COLORS[sign]), SIGN_LEGENDS[sign]))
            totals = totals + widths
    delays = format_delays(table, net.time_unit)
    for row, regulator in enumerate(table.itertuples()):
        fdr = getattr(regulator, "fdr", np.nan)
        text = f"FDR {fdr:.2g}, " if np.isfinite(fdr) else ""
        text += f"{regulator.n_called:,} called" + (
            f", delay {delays[row]}" if np.isfinite(regulator.delay) else ""
        )
        ax.text(totals[row], row, f"  {text}", va="center", size=8, color="#444444", **VERBATIM)
    ax.set_yticks(rows, [format_label(gene) for gene in table.index], **VERBATIM)
    ax.set(ylim=(len(table) - 0.4, -0.6), xlim=(0, 1.7 * totals.max(initial=0) or 1))
    ax.set_xlabel(f"Evidence: {describe_evidence(net)}")
    add_legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return ax


def _split_evidence_by_sign(net: Network, table: pd.DataFrame) -> dict[int, Floats]:
    """Divide each regulator's evidence in `table` among the signs, in proportion to its edge weights."""
    rows = table.index.get_indexer(net.edges["source"])
    weights = np.zeros((3, len(table) + 1))  # the last column collects the regulators that are not drawn
    np.add.at(weights, (net.edges["sign"].to_numpy(), rows), compute_edge_weights(net))
    weights[0, ~weights.any(axis=0)] = 1
    widths = (weights / weights.sum(axis=0))[:, :-1] * table["evidence"].fillna(0).clip(lower=0).to_numpy()
    return {sign: widths[sign] for sign in SIGN_COLORS}


def precision_recall(networks: Any, truth: Any = None, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw each method's precision-recall curve, with a marker at its own threshold.

    Args:
        networks: The result of `rl.compare`, a network, a list of them, or a mapping from names to them.
        truth: The reference network, unless the comparison has one.
        ax: The axes to draw on. The default is a new figure.
        **options: `directed`, `incomplete` and `top`, as for `rl.compare`.
    """
    ax = _draw_curves(_to_comparison(networks, truth=truth, **options), ("recall", "precision"), "aupr", ax)
    ax.set(xlabel="Recall", ylabel="Precision")
    return ax


def roc(networks: Any, truth: Any = None, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw each method's ROC curve, with a marker at its own threshold.

    Args:
        networks: The result of `rl.compare`, a network, a list of them, or a mapping from names to them.
        truth: The reference network, unless the comparison has one.
        ax: The axes to draw on. The default is a new figure.
        **options: `directed`, `incomplete` and `top`, as for `rl.compare`.
    """
    ax = _draw_curves(_to_comparison(networks, truth=truth, **options), ("fpr", "tpr"), "auroc", ax)
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    return ax


def _draw_curves(comparison: Comparison, rates: tuple[str, str], metric: str, ax: Axes | None) -> Axes:
    if comparison.truth is None:
        raise InputError("truth=None, but the curves require a reference network. Set truth.")
    ax = prepare_axes(ax, 7.5, 4.5)
    entries: list[tuple[Artist, str]] = []
    for (name, curve), color, style in zip(
        comparison.curves.items(), cycle(CATEGORY_COLORS), cycle(_LINE_STYLES)
    ):
        metrics = comparison.table.loc[name]
        vertices = curve.drop_duplicates("recall") if metric == "aupr" else curve
        x, y = (vertices[rate].to_numpy() for rate in rates)
        intercept, drawstyle = (y[0], "steps-pre") if metric == "aupr" else (0, "default")
        (line,) = ax.plot(np.r_[0, x], np.r_[intercept, y], color=color, linestyle=style, drawstyle=drawstyle)
        entries.append((line, f"{name}: {metric.upper()} {metrics[metric]:.3f}"))
        if metrics["n_called"]:
            ax.scatter(metrics[rates[0]], metrics[rates[1]], color=color, edgecolors="white", s=55, zorder=3)
    baseline = [metrics["chance"]] * 2 if metric == "aupr" else [0, 1]
    (line,) = ax.plot([0, 1], baseline, color="#777777", linestyle=":")
    entries.append((line, f"chance: {np.mean(baseline):.3g}"))
    if comparison.table["n_called"].any():
        entries.append((ax.scatter([], [], color="#777777", s=40), "the called edges"))
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def overlap(networks: Any, *, top: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the Jaccard index of the top-ranked edges for each pair of methods.

    Args:
        networks: The result of `rl.compare`, a list of networks, or a mapping from names to them.
        top: The number of top-ranked edges per method, as for `rl.compare`.
        ax: The axes to draw on. The default is a new figure.
    """
    comparison = _to_comparison(networks, top=top)
    jaccard, names = comparison.overlap.to_numpy(), list(comparison.overlap.index)
    ax = prepare_axes(ax, 3.5 + 0.6 * len(names), 2.2 + 0.5 * len(names))
    image = ax.imshow(jaccard, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(jaccard):
        color = "white" if value > 0.55 else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=color, size=9)
    ax.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor", **VERBATIM)
    ax.set_yticks(range(len(names)), names, **VERBATIM)
    ax.spines[:].set_visible(False)
    ax.set_title(f"Overlap of the best {format_count(comparison.top, 'edge')}", size=11)
    ax.figure.colorbar(image, ax=ax, label="Edges in both / edges in either", shrink=0.8)
    return ax


def _to_comparison(networks: Any, **options: Any) -> Comparison:
    provided = {name: value for name, value in options.items() if value is not None}
    if isinstance(networks, Comparison):
        if not provided:
            return networks
        networks, provided = networks.networks, {"truth": networks.truth} | provided
    return compare(None, networks, **provided)

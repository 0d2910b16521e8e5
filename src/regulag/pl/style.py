"""Axes, legends and text settings shared by all plots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

# Text properties for user-supplied strings, in which matplotlib would parse dollar signs as mathtext.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepare_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax`, or the axes of a new figure of `width` by `height` inches, with two spines."""
    if ax is None:
        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: Axes, entries: Sequence[tuple[Artist, str]], **options: Any) -> None:
    """Add a legend of (handle, verbatim label) `entries` to `ax`. `options` go to `Axes.legend`."""
    # The leading space prevents matplotlib from skipping labels that start with an underscore.
    handles, labels = [handle for handle, _ in entries], [f" {label}" for _, label in entries]
    for text in ax.legend(handles, labels, frameon=False, fontsize=9, **options).get_texts():
        text.set(**VERBATIM)


def add_legend_below(ax: Axes, entries: Sequence[tuple[Artist, str]], offset: float = 0) -> None:
    """Add a one-row legend of `entries`, `offset` points below `ax`."""
    transform = ax.transAxes + ScaledTranslation(0, -offset / 72, ax.figure.dpi_scale_trans)
    anchor = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": transform}
    add_legend(ax, entries, ncols=len(entries), columnspacing=1, handletextpad=0.3, **anchor)

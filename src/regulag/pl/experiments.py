"""The ranking of knock-out experiments."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regulag._display.labels import format_label
from regulag._display.palette import BLUE
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.pl.style import VERBATIM, prepare_axes


def experiments(table: pd.DataFrame, top: int = 20, *, ax: Axes | None = None) -> Axes:
    """Draw the expected information of each knock-out, with the first three genes to measure.

    Args:
        table: The result of `rl.tl.rank_experiments`.
        top: How many regulators.
        ax: Where to draw.
    """
    if not (isinstance(table, pd.DataFrame) and {"information", "genes"} <= set(table)):
        raise InputError("table must be the result of rl.tl.rank_experiments.")
    shown = table.head(validate_integer("top", top, 1, 200))
    ax, positions = prepare_axes(ax, 7, 1.2 + 0.24 * len(shown)), np.arange(len(shown))
    ax.barh(positions, shown["information"], color=BLUE, height=0.7)
    for position, information, genes in zip(
        range(len(shown)), shown["information"], shown["genes"], strict=True
    ):
        label = ", ".join(map(format_label, genes.split(", ")[:3]))
        ax.text(information, position, f"  {label}", va="center", size=8, color="#444444", **VERBATIM)
    ax.set_yticks(positions, [format_label(gene) for gene in shown.index], **VERBATIM)
    limit = 1.5 * shown["information"].to_numpy().max(initial=0) or 1
    ax.set(
        ylim=(len(shown) - 0.4, -0.6), xlim=(0, limit), xlabel="Expected information of the knock-out (bits)"
    )
    return ax

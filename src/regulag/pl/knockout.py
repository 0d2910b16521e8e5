"""The predicted response to a knock-out."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regulag._display.labels import format_axis_title, format_label
from regulag._display.palette import CATEGORY_COLORS, SIGN_COLORS
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.pl.style import VERBATIM, add_legend, prepare_axes


def knockout(table: pd.DataFrame, top: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the largest predicted changes with their intervals, as bars or as curves over time.

    Args:
        table: The result of `rl.tl.predict_knockout`.
        top: How many genes, besides the perturbed ones. The default is 20 bars or 6 curves.
        ax: Where to draw.
    """
    if not (isinstance(table, pd.DataFrame) and {"change", "lower", "upper", "perturbed"} <= set(table)):
        raise InputError("table must be the result of rl.tl.predict_knockout.")
    has_times = "time" in table
    top = validate_integer("top", (6 if has_times else 20) if top is None else top, 1, 200)
    responses = table[~table["perturbed"]]
    genes = responses.index.unique()[:top]
    shown = responses.loc[genes]
    if has_times:
        ax, entries = prepare_axes(ax, 7, 4), []
        for index, (gene, rows) in enumerate(shown.groupby(level=0, sort=False)):
            color = CATEGORY_COLORS[index % len(CATEGORY_COLORS)]
            ax.fill_between(rows["time"], rows["lower"], rows["upper"], color=color, alpha=0.12, linewidth=0)
            entries.append(
                (ax.plot(rows["time"], rows["change"], ".-", color=color)[0], format_label(str(gene)))
            )
        ax.axhline(0, color="black", linewidth=0.6)
        ax.set_xlabel(format_axis_title("Time", table.attrs.get("time_unit")), **VERBATIM)
        ax.set_ylabel("Predicted change")
        add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    else:
        ax, positions = prepare_axes(ax, 6, 1.4 + 0.24 * len(genes)), np.arange(len(genes))
        ax.barh(
            positions,
            shown["change"],
            color=[SIGN_COLORS[sign] for sign in np.sign(shown["change"])],
            height=0.7,
        )
        ax.hlines(positions, shown["lower"], shown["upper"], color="black", linewidth=1)
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set_yticks(positions, [format_label(gene) for gene in genes], **VERBATIM)
        ax.set(ylim=(len(genes) - 0.4, -0.6), xlabel="Predicted change at steady state")
    actions = {"Knock-out": "knocked_out", "Over-expression": "overexpressed"}
    titles = [
        f"{action} of {', '.join(map(format_label, names))}"
        for action, key in actions.items()
        if (names := table.attrs.get(key))
    ]
    ax.set_title("\n".join(titles), **VERBATIM)
    return ax

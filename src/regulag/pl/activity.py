"""Regulator activity over time."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from regulag._display.labels import format_axis_title, format_label
from regulag._display.palette import CATEGORY_COLORS
from regulag._utils.formatting import format_names
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.pl.style import VERBATIM, add_legend, prepare_axes

_LINE_STYLES = ("-", "--", ":", "-.")


def activity(
    result: AnnData,
    regulators: str | Iterable[str] | None = None,
    *,
    top: int = 5,
    series: str | Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw activities over time, with 95% intervals.

    Args:
        result: The result of `regulag.tl.estimate_activity`.
        regulators: The regulators to draw. The default is the `top` best.
        top: The number of regulators if none are named.
        series: The series to draw. The default is the four in which the activities change most.
        ax: The axes to draw on. The default is a new figure.
    """
    if not isinstance(result, AnnData) or "standard_error" not in result.layers:
        raise InputError("result must be the AnnData that rl.tl.estimate_activity returns.")
    names = _select("regulators", regulators, result.var_names) or list(
        result.var_names[: validate_integer("top", top, 1, 20)]
    )
    keys = [result.obs["series"].astype(str), result.obs["time"]]
    means, errors = (result.to_df(layer)[names].groupby(keys).mean() for layer in (None, "standard_error"))
    by_change = means.groupby(level=0).std().sum(axis=1).nlargest(len(_LINE_STYLES)).index
    shown_series = _select("series", series, means.index.unique(0)) or sorted(by_change)
    ax, entries = prepare_axes(ax, 7, 4), []
    for name, color in zip(names, cycle(CATEGORY_COLORS)):
        for label, style in zip(shown_series, cycle(_LINE_STYLES)):
            mean, margin = means.loc[label, name], 1.96 * errors.loc[label, name]
            times = np.asarray(mean.index, float)
            ax.plot(times, mean, style, color=color, marker="o", markersize=3)
            ax.fill_between(times, mean - margin, mean + margin, color=color, alpha=0.12, linewidth=0)
        entries.append(
            (Line2D([], [], color=color), f"{format_label(name)}, FDR {result.var.loc[name, 'fdr']:.2g}")
        )
    if means.index.unique(0).size > 1:
        styles = zip(shown_series, cycle(_LINE_STYLES))
        entries += [(ax.plot([], [], style, color="grey")[0], format_label(label)) for label, style in styles]
    add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_xlabel(format_axis_title("Time", result.uns.get("time_unit")), **VERBATIM)
    ax.set_ylabel("Activity (SD of the average target)")
    return ax


def _select(option: str, requested: str | Iterable[str] | None, available: pd.Index) -> list[str]:
    names = (
        [requested] if isinstance(requested, str) else [] if requested is None else list(map(str, requested))
    )
    if unknown := [name for name in names if name not in available]:
        raise InputError(
            f"{option} has {format_names(unknown)}, and the result has {format_names(available)}."
        )
    return names

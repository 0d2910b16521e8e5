"""The differences between two conditions over time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from regulag._display.labels import format_axis_title, format_label
from regulag._display.palette import CATEGORY_COLORS
from regulag._utils.formatting import format_names
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.pl.style import VERBATIM, add_legend, prepare_axes

if TYPE_CHECKING:
    from regulag.tl.conditions import ConditionComparison

_LINE_STYLES = ("-", "--", ":", "-.")


def conditions(
    result: ConditionComparison,
    genes: str | Sequence[str] | None = None,
    top: int = 6,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the difference of genes between two conditions over time, with bands of two standard errors.

    Args:
        result: The result of `rl.tl.compare_conditions`.
        genes: The genes to draw. The default is the `top` genes.
        top: The number of genes, in order of significance, up to 50.
        ax: The axes to draw on. The default is a new figure.
    """
    tested_genes = result.genes.index[result.genes["pvalue"].notna()]
    if genes is None:
        genes = tested_genes[: validate_integer("top", top, 1, 50)]
    names = [genes] if isinstance(genes, str) else list(genes)
    if unknown := [name for name in names if name not in tested_genes]:
        raise InputError(f"genes has {format_names(unknown)}, which is absent or was not tested.")
    ax, entries = prepare_axes(ax, 7, 4), []
    strata = result.differences.columns.unique("series")
    for gene, color in zip(names, cycle(CATEGORY_COLORS)):
        for stratum, style in zip(strata, cycle(_LINE_STYLES)):
            difference, error = (
                result.differences.loc[gene, stratum],
                result.standard_errors.loc[gene, stratum],
            )
            (line,) = ax.plot(difference.index, difference, style, color=color, marker="o", markersize=3)
            ax.fill_between(
                difference.index, difference - 2 * error, difference + 2 * error, fc=color, alpha=0.12
            )
            entries.append(
                (line, format_label(gene) + (f", {format_label(stratum)}" if len(strata) > 1 else ""))
            )
    _, tested, reference = result.contrast
    ax.axhline(0, color="#6B6B6B", linewidth=0.8)
    ax.set_xlabel(format_axis_title("Time", result.time_unit), **VERBATIM)
    ax.set_ylabel(f"{format_label(tested)} minus {format_label(reference)}", **VERBATIM)
    add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax

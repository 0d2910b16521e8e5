"""The errors of a cross-validation."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from regulag._display.palette import BLUE, SIGN_COLORS
from regulag.errors import InputError
from regulag.pl.style import prepare_axes
from regulag.tl.validation import MODEL_LABELS, CrossValidation


def validation(result: CrossValidation, *, ax: Axes | None = None) -> Axes:
    """Draw the total forecast error of the network and of each baseline, with a dot per fold.

    Args:
        result: The result of `rl.tl.cross_validate`.
        ax: Where to draw.
    """
    if not isinstance(result, CrossValidation):
        raise InputError(f"result must come from rl.tl.cross_validate, and is a {type(result).__name__}.")
    ax, models, total = prepare_axes(ax, 6, 2.8), list(MODEL_LABELS), result.total
    positions = np.arange(len(models))
    colors = [BLUE if model == "network" else SIGN_COLORS[0] for model in models]
    ax.barh(positions, total[models], color=colors, alpha=0.7, height=0.7)
    ax.plot(result.folds[models].to_numpy().T, positions, ".", color="black", markersize=4)
    ax.set_yticks(positions, list(MODEL_LABELS.values()))
    ax.set(
        ylim=(len(models) - 0.4, -0.6), xlabel=f"Error on held-out {result.hold_out} (standard deviations)"
    )
    ax.set_title(
        f"Gain {total['gain']:.1%} (95% interval {total['gain_lower']:.1%} to {total['gain_upper']:.1%})"
    )
    return ax

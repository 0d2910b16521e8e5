"""False discovery rates of p-values, and the step-up rule."""

import numpy as np

from regulag._utils.typing import Floats


def adjust_pvalues(pvalues: Floats) -> Floats:
    """Return the Benjamini-Hochberg adjustment of `pvalues`. A NaN stays, and does not count as a test."""
    # scipy.stats has this too, but importing it takes a quarter of a short command's run time.
    adjusted, order = pvalues.copy(), np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))][::-1]
    adjusted[order] = np.minimum.accumulate(pvalues[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted


def count_discoveries(false_counts: Floats, fdr: float) -> int:
    """Apply the step-up rule: return the largest k for which `false_counts[k - 1] <= fdr * k`."""
    counts = np.arange(1, len(false_counts) + 1)
    return int(counts[false_counts <= fdr * counts].max(initial=0))

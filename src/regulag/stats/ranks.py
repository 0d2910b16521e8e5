"""Ranks and orders."""

import numpy as np

from regulag._utils.typing import Floats


def compute_centered_ranks(values: Floats) -> Floats:
    """Return twice the centred ranks in each column of `values`: integers, so sums of products are exact."""
    from scipy.stats import rankdata

    return 2 * rankdata(values, axis=0) - (len(values) + 1)


def align_scores(scores: Floats, fdr: Floats) -> tuple[Floats, Floats]:
    """Return `scores` and `fdr` such that both give one order. NaN stays.

    Rates above 0.5 order nothing and become 1. A score is lowered where it exceeds one with a smaller rate.
    """
    fdr = np.where(fdr > 0.5, 1, fdr)
    order, aligned = np.lexsort((-scores, fdr)), np.empty(len(scores))
    aligned[order] = np.fmin.accumulate(scores[order]) * (1 - 1e-9 * np.arange(len(scores)))
    return np.where(np.isnan(scores), np.nan, aligned), fdr

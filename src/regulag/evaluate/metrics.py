"""Ranking and classification metrics of a ranking against a reference."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from regulag._utils.typing import Floats, Ints
from regulag.evaluate.candidates import Ranking


def compute_curves(ranking: Ranking, reference: Ranking) -> pd.DataFrame:
    """Return the table of `curves` for `ranking` and `reference`, which share their candidate pairs."""
    return _build_curve_table(*_compute_cumulative_counts(ranking, reference))


def _build_curve_table(thresholds: Floats, pair_counts: Ints, true_counts: Ints) -> pd.DataFrame:
    false_counts, tpr = pair_counts - true_counts, true_counts / true_counts[-1]
    rates = {"recall": tpr, "tpr": tpr, "fpr": false_counts / (false_counts[-1] or np.nan)}
    return pd.DataFrame({"score": thresholds, "precision": true_counts / pair_counts, **rates})


def compute_metrics(ranking: Ranking, reference: Ranking) -> dict[str, float]:
    """Return the metrics of `evaluate` for `ranking` and `reference`, which share their candidate pairs."""
    thresholds, pair_counts, true_counts = _compute_cumulative_counts(ranking, reference)
    curve = _build_curve_table(thresholds, pair_counts, true_counts)
    n_true, n_pairs = len(reference.pair), ranking.n_pairs
    called = np.flatnonzero(ranking.called)
    _, in_called, in_reference = np.intersect1d(ranking.pair[called], reference.pair, True, True)
    signs = ranking.sign[called[in_called]] * reference.sign[in_reference]
    tp, fp, fn = len(in_called), len(called) - len(in_called), n_true - len(in_called)
    tn = n_pairs - tp - fp - fn
    return {
        "aupr": float(np.diff(curve["tpr"], prepend=0) @ curve["precision"].to_numpy()),
        "chance": n_true / n_pairs,
        "auroc": float(np.trapezoid(np.r_[0, curve["tpr"]], np.r_[0, curve["fpr"]])),
        # Where the threshold falls among tied pairs, this is the mean over their orders.
        "early_precision": float(np.interp(n_true, np.r_[0, pair_counts], np.r_[0, true_counts])) / n_true,
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "tpr": tp / n_true,
        "fpr": _divide_or_zero(fp, fp + tn),
        "precision": _divide_or_zero(tp, tp + fp),
        "recall": tp / n_true,
        "accuracy": (tp + tn) / n_pairs,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "mcc": _divide_or_zero(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "sign_right": int((signs > 0).sum()),
        "sign_wrong": int((signs < 0).sum()),
        "n_pairs": n_pairs,
        "n_left_out": reference.n_left_out,
    }


def _divide_or_zero(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def _compute_cumulative_counts(ranking: Ranking, reference: Ranking) -> tuple[Floats, Ints, Ints]:
    """Return the distinct scores in descending order, and the pairs and true pairs that reach each."""
    negated, inverse, counts = np.unique(-ranking.score, return_inverse=True, return_counts=True)
    true_counts = np.bincount(inverse[np.isin(ranking.pair, reference.pair, True)], minlength=len(negated))
    is_ranked = negated < np.inf  # a score of minus infinity ties with the unlisted pairs
    scores, counts, true_counts = (
        -negated[is_ranked],
        counts[is_ranked].cumsum(),
        true_counts[is_ranked].cumsum(),
    )
    if len(counts) and counts[-1] == ranking.n_pairs:
        return scores, counts, true_counts
    return np.r_[scores, -np.inf], np.r_[counts, ranking.n_pairs], np.r_[true_counts, len(reference.pair)]

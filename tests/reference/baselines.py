"""Reference implementations of ARACNE, CLR and TDBN, as their papers state them."""

from collections import Counter
from itertools import permutations
from math import lgamma

import numpy as np
from scipy.stats import spearmanr


def compute_spearman_information(samples):
    information = -0.5 * np.log(1 - np.minimum(spearmanr(samples).statistic ** 2, 0.999999))
    np.fill_diagonal(information, 0)
    return information


def run_aracne(samples, eps=0.0, mediators=None):
    information = compute_spearman_information(samples)
    kept = information.copy()
    for first, second, third in permutations(range(len(kept)), 3):
        may_mediate = mediators is None or third in mediators
        if (
            may_mediate
            and min(information[[first, second], third]) - information[first, second] > eps + 1e-12
        ):
            kept[first, second] = 0
    return kept


def run_clr(samples):
    information = compute_spearman_information(samples)
    z = np.maximum((information - information.mean(axis=0)) / information.std(axis=0), 0)
    return np.hypot(z, z.T)


def run_tdbn(values, max_lag, max_regulators):
    """Return the selected {(regulator, target): lag}, for an array of series by even times by genes."""
    high = values > values.mean(axis=(0, 1))
    has_changed = np.abs(values - values[:, :1]) > values.std(axis=(0, 1))
    onset = np.where(has_changed.any(axis=1), has_changed.argmax(axis=1), np.nan)
    selected = {}
    for target in range(values.shape[2]):
        lags, parents = {}, {}
        for gene, differences in enumerate(onset[:, target] - onset.T):
            differences = differences[~np.isnan(differences)]
            if gene != target and len(differences) and np.median(differences) >= 0:
                lags[gene] = int(np.clip(np.median(differences) + 0.5, 1, max_lag))
        while lags and len(parents) < max_regulators:
            fits = {
                gene: _compute_log_likelihood(high, target, parents | {gene: lag})
                for gene, lag in lags.items()
            }
            best = max(fits, key=fits.get)
            if fits[best] <= _compute_log_likelihood(high, target, parents) + 1e-9:
                break
            parents[best] = lags.pop(best)
        selected |= {(gene, target): lag for gene, lag in parents.items()}
    return selected


def _compute_log_likelihood(high, target, parents):
    """Cooper and Herskovits's marginal likelihood, for two states."""
    counts = Counter(
        (tuple(series[max(time - lag, 0), gene] for gene, lag in parents.items()), series[time, target])
        for series in high
        for time in range(1, len(series))
    )
    state_counts = [(counts[state, False], counts[state, True]) for state in {state for state, _ in counts}]
    return sum(lgamma(off + 1) + lgamma(on + 1) - lgamma(off + on + 2) for off, on in state_counts)

"""Reference DBNCS: NumPy determinants, every subset, and one `linprog` call for each fit."""

from itertools import combinations, count, permutations

import numpy as np
from numpy.linalg import det, solve
from scipy.optimize import linprog


def compute_mutual_information(x, y):
    covariance = np.cov(x, y)
    return 0.5 * np.log(covariance[0, 0] * covariance[1, 1] / det(covariance))


def compute_cmi2_by_divergence(columns):
    """CMI2 of the first two columns given the others: the mean divergence from cutting either arrow."""
    covariance = np.cov(columns, rowvar=False)
    divergences = []
    for cause, effect in ((0, 1), (1, 0)):
        rest = [cause, *range(2, len(covariance))]
        among_rest = covariance[np.ix_(rest, rest)]
        slopes = solve(among_rest, covariance[rest, effect])
        noise = covariance[effect, effect] - slopes @ covariance[rest, effect]
        # With the arrow cut, the effect follows an independent copy of the cause.
        intervened, retained = covariance.copy(), np.r_[0, slopes[1:]]
        intervened[rest, effect] = intervened[effect, rest] = among_rest @ retained
        intervened[effect, effect] = (
            retained @ among_rest @ retained + slopes[0] ** 2 * covariance[cause, cause] + noise
        )
        trace = np.trace(solve(intervened, covariance))
        divergences.append(0.5 * (trace - len(intervened) + np.log(det(intervened) / det(covariance))))
    return np.mean(divergences)


def compute_cmi2(columns):
    """The same in closed form, with the inverse covariance from cofactors."""
    s = np.cov(columns, rowvar=False)
    no_y = [0, *range(2, len(s))]
    pxx, pyy, pxy = np.array([det(s[1:, 1:]), det(s[no_y][:, no_y]), det(s[1:, no_y])]) / det(s)
    return (np.log1p(s[0, 0] * pxy**2 / pyy) + np.log1p(s[1, 1] * pxy**2 / pxx)) / 4


def build_skeleton(values, theta, *, max_order=8, combine=max, in_place=False):
    """The adjacency and the last value of each pair. `in_place` removes pairs during the scan."""
    n_samples, n_genes = values.shape
    last = np.zeros((n_genes, n_genes))
    for x, y in combinations(range(n_genes), 2):
        last[x, y] = last[y, x] = compute_mutual_information(values[:, x], values[:, y])
    adjacency = (last >= theta) & ~np.eye(n_genes, dtype=bool)
    for order in count(1):
        graph, tested = adjacency if in_place else adjacency.copy(), False
        for x, y in (permutations if in_place else combinations)(range(n_genes), 2):
            if not graph[x, y] or order > min(max_order, n_samples - 3):
                continue
            subsets = combinations(np.flatnonzero(graph[x] & graph[y]), order)
            if cmi2_values := [compute_cmi2(values[:, [x, y, *subset]]) for subset in subsets]:
                last[x, y] = last[y, x] = combine(cmi2_values)
                adjacency[x, y] = adjacency[y, x] = last[x, y] >= theta
                tested = True
        if not tested:
            return adjacency, last


def fit_lad_lasso(y, x, penalty):
    """Minimise sum |y - x b| + penalty sum |b|, with every term split into two positive parts."""
    n_samples, n_columns = x.shape
    costs = np.r_[np.full(2 * n_columns, penalty), np.ones(2 * n_samples)]
    parts = linprog(costs, A_eq=np.hstack([x, -x, np.eye(n_samples), -np.eye(n_samples)]), b_eq=y).x
    return parts[:n_columns] - parts[n_columns : 2 * n_columns]


def fit_recursive_lad_lasso(y, x, penalty, threshold):
    coefficients, kept = np.zeros(x.shape[1]), np.arange(x.shape[1])
    while len(kept):
        coefficients[kept] = fit_lad_lasso(y, x[:, kept], penalty)
        large = np.abs(coefficients[kept]) >= threshold
        if large.all():
            break
        coefficients[kept[~large]] = 0
        kept = kept[large]
    return coefficients


def compute_delay_and_trs(series, x, y, max_lag):
    """The lag with the most information between x and later y, and how their changes agree at it."""
    lags = range(1, max_lag + 1)
    earlier = [np.hstack([s[:-m, x] for s in series]) for m in lags]
    later = [np.hstack([s[m:, y] for s in series]) for m in lags]
    lag = 1 + int(np.argmax(list(map(compute_mutual_information, earlier, later))))
    agreement = sum(np.sign(np.diff(s[:-lag, x])) @ np.sign(np.diff(s[lag:, y])) for s in series)
    return lag, abs(agreement) / sum(len(s) - 1 for s in series)


def run_dbncs(steady, series, theta, *, penalty=1.0, omega=0.3, sigma=0.6, max_lag=5, scale=True):
    """The called edges, as {(source, target): (score, lag)}. Each of `series` is times by genes."""
    adjacency, _ = build_skeleton(steady, theta)
    scaled = (steady - steady.mean(axis=0)) / steady.std(axis=0, ddof=1) if scale else steady
    fitted = np.zeros(adjacency.shape)
    for y, neighbours in enumerate(adjacency):
        fitted[neighbours, y] = fit_recursive_lad_lasso(scaled[:, y], scaled[:, neighbours], penalty, theta)
    both = {}
    for x, y in zip(*np.nonzero((fitted != 0) | (fitted.T != 0)), strict=True):
        lag, trs = compute_delay_and_trs(series, x, y, max_lag)
        correlation = np.sqrt(1 - np.exp(-2 * compute_mutual_information(steady[:, x], steady[:, y])))
        strength = omega * min(abs(fitted[x, y]), 1) + (1 - omega) * correlation
        both[x, y] = np.sqrt(sigma * strength**2 + (1 - sigma) * trs**2), lag
    return {(x, y): edge for (x, y), edge in both.items() if edge[0] > both[y, x][0]}

"""Reference implementations of MIC and MICRAT, from their definitions."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, groupby

import numpy as np


def compute_entropy(*variables):
    counts = Counter(zip(*variables, strict=True)).values()
    return -sum(count / len(variables[0]) * math.log(count / len(variables[0])) for count in counts)


def partition_equally(groups, max_parts):
    """Merge neighbouring lists of samples, wherever that brings a part nearer to its ideal size."""
    remaining, parts = sum(map(len, groups)), [[]]
    ideal_size = remaining / max_parts
    for group in groups:
        size = len(parts[-1])
        if size and abs(size + len(group) - ideal_size) >= abs(size - ideal_size):
            ideal_size = remaining / (max_parts - len(parts))
            parts.append([])
        parts[-1] += group
        remaining -= len(group)
    return parts


def group_ties(values):
    return [list(group) for _, group in groupby(np.argsort(values), key=lambda sample: values[sample])]


def score_best_grid(x, y, max_rows, max_columns, c):
    rows = partition_equally(group_ties(y), max_rows)
    if len(rows) == 1:
        return 0
    row_of = {sample: row for row, samples in enumerate(rows) for sample in samples}

    def get_label(group):
        return row_of[group[0]] if len({row_of[sample] for sample in group}) == 1 else group

    clumps = [[s for group in run for s in group] for _, run in groupby(group_ties(x), key=get_label)]
    if len(clumps) > (max_clumps := max(int(c * max_columns), 1)):
        clumps = partition_equally(clumps, max_clumps)

    @cache
    def compute_cost(start, stop):
        inside = [row_of[sample] for clump in clumps[start:stop] for sample in clump]
        return compute_entropy(inside) * len(inside) / len(x)

    @cache
    def compute_min_cost(stop, n_columns):
        starts = range(1, stop) if n_columns > 1 else []
        return min(
            [
                compute_cost(0, stop),
                *(compute_min_cost(s, n_columns - 1) + compute_cost(s, stop) for s in starts),
            ]
        )

    return max(
        (compute_cost(0, len(clumps)) - compute_min_cost(len(clumps), n_columns))
        / math.log(min(n_columns, len(rows)))
        for n_columns in range(2, max_columns + 1)
    )


def compute_mic(x, y, alpha=0.6, c=15):
    cells = max(len(x) ** alpha, 4)
    return max(
        score_best_grid(a, b, n_rows, int(cells / n_rows), c)
        for a, b in ((x, y), (y, x))
        for n_rows in range(2, int(cells / 2) + 1)
    )


def compute_gaussian_information(x, y, *conditions):
    """The paper's equations 8 and 9."""

    def compute_determinant(*variables):
        return np.linalg.det(np.atleast_2d(np.cov(variables))) if variables else 1

    return 0.5 * math.log(
        compute_determinant(x, *conditions)
        * compute_determinant(y, *conditions)
        / (compute_determinant(*conditions) * compute_determinant(x, y, *conditions))
    )


def run_micrat(series, mics, theta, *, tolerance=0.03, k=1.2, lag=1, binarize_lagged=False, regulators=None):
    """The called edges, for evenly spaced series by times by genes. Every gene is a target."""
    genes = series.reshape(-1, series.shape[2]).T
    regulators = set(range(len(genes)) if regulators is None else regulators)
    graph = {p for p in combinations(range(len(genes)), 2) if mics[p] >= theta and regulators & set(p)}
    for x, y in sorted(graph, key=lambda p: (round(mics[p], 6), abs(np.corrcoef(genes[list(p)])[0, 1]))):
        thirds = [z for z in regulators if {tuple(sorted((x, z))), tuple(sorted((y, z)))} <= graph]
        if any(compute_gaussian_information(genes[x], genes[y], genes[z]) < tolerance for z in thirds):
            graph.remove((x, y))

    binarized = np.abs(series - genes.mean(axis=1)) / genes.std(axis=1) >= k

    def score_direction(x, y):
        a, b = binarized[..., x].ravel(), binarized[..., y].ravel()
        crae = (compute_entropy(a, b) - compute_entropy(a)) / (compute_entropy(b) * 2)
        gaussian = compute_gaussian_information(series[:, :-lag, x].ravel(), series[:, lag:, y].ravel())
        a, b = binarized[:, :-lag, x].ravel(), binarized[:, lag:, y].ravel()
        lagged = (
            compute_entropy(a) + compute_entropy(b) - compute_entropy(a, b) if binarize_lagged else gaussian
        )
        return round(crae + lagged, 9), round(lagged, 9), gaussian  # the later values break ties

    return {
        (x, y)
        for pair in graph
        for x, y in (pair, pair[::-1])
        if x in regulators and (y not in regulators or score_direction(x, y) > score_direction(y, x))
    }

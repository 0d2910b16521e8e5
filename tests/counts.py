"""Simulated counts of independent genes."""

import numpy as np

from tests.designs import build_test_anndata


def simulate_counts(
    n_series=3, n_times=8, n_replicates=3, *, depth="drift", mean=100, dispersion=0.05, seed=0
):
    """Counts of 200 independent genes at depths that span fivefold, and the depths."""
    rng = np.random.default_rng(seed)
    times = np.tile(np.repeat(np.arange(n_times), n_replicates), n_series)
    series = np.repeat(np.arange(n_series), n_times * n_replicates)
    depths = 5 ** (times / times.max() if depth == "drift" else rng.random(len(times))) / np.sqrt(5)
    expected = np.outer(depths, mean * rng.lognormal(0, 1, 200))
    counts = rng.poisson(expected * rng.gamma(1 / dispersion, dispersion, expected.shape))
    return build_test_anndata(counts, times.astype(float), series.astype(str)), depths

"""Simulated data sets in which no gene regulates another."""

import anndata as ad
import numpy as np
import pandas as pd

NULL_DESIGNS = [(10, 21), (1, 30), (3, 8)]  # series, times


def build_test_anndata(values, times, series):
    samples = pd.DataFrame({"time": times, "series": series}, index=[f"s{i}" for i in range(len(values))])
    return ad.AnnData(values, obs=samples, var=pd.DataFrame(index=[f"g{j}" for j in range(values.shape[1])]))


def simulate_autocorrelated(n_series, n_times, *, n_genes=100, autocorrelation=0.8, seed=0):
    """Independent stationary AR(1) genes."""
    values = np.random.default_rng(seed).normal(size=(n_series, n_times, n_genes))
    for t in range(1, n_times):
        values[:, t] = autocorrelation * values[:, t - 1] + np.sqrt(1 - autocorrelation**2) * values[:, t]
    times, series = (
        np.tile(np.arange(n_times, dtype=float), n_series),
        np.repeat(np.arange(n_series), n_times),
    )
    return build_test_anndata(values.reshape(-1, n_genes), times, series.astype(str))


def simulate_stimulus_response(*, n_genes=300, n_conditions=3, n_replicates=3, noise=0.2, seed=0):
    """Unconnected genes that respond to one stimulus with a rise or a pulse, each at its own rate."""
    rng = np.random.default_rng(seed)
    times = np.array([0, 15, 30, 60, 120, 180, 240.0])
    rise = 1 - np.exp(-times[:, None] / np.exp(rng.uniform(np.log(10), np.log(200), n_genes)))
    fall = np.exp(-times[:, None] / rng.uniform(40, 300, n_genes) * (rng.random(n_genes) < 0.5))
    dose = np.linspace(0.5, 1.5, n_conditions)[:, None, None, None]
    means = 8 + dose * (rng.choice([-1, 1], n_genes) * rng.uniform(1, 3, n_genes) * rise * fall)
    values = means + rng.normal(0, noise, (n_conditions, n_replicates, len(times), n_genes))
    series = np.repeat(np.arange(n_conditions), n_replicates * len(times)).astype(str)
    return build_test_anndata(
        values.reshape(-1, n_genes), np.tile(times, n_conditions * n_replicates), series
    )

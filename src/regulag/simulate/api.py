"""Simulated time courses with their true network."""

from __future__ import annotations

from collections.abc import Sequence

import anndata as ad
import numpy as np
import pandas as pd

from regulag._utils.typing import Floats, Ints
from regulag._utils.validation import validate_integer, validate_number
from regulag.errors import InputError
from regulag.network import Network
from regulag.simulate.latent import simulate_latent_regulators
from regulag.simulate.noisy_prior import draw_noisy_prior
from regulag.simulate.transcriptional import draw_wiring, integrate_levels

_MAX_STEPS = 100_000


def simulate(
    n_genes: int = 50,
    *,
    n_series: int = 10,
    times: int | Sequence[float] | Floats = 21,
    n_replicates: int = 1,
    noise: float = 0.05,
    hubs: bool = True,
    max_lag: int = 3,
    n_latent_regulators: int = 0,
    prior_wrong: float | None = None,
    prior_missing: float | None = None,
    seed: int = 0,
) -> tuple[ad.AnnData, Network]:
    """Simulate a sparse, signed network and noisy time courses of it.

    Each gene relaxes towards a saturating function of its regulators' delayed levels and of a
    fluctuating input of its own. Each series starts at rest, and perturbs a fifth of the genes for a
    part of its duration. Delays and decay times scale with the median sampling interval.

    Args:
        n_genes: The number of genes.
        n_series: The number of differently perturbed series.
        times: The sampling times, or how many to take at 0, 1, 2 and so on.
        n_replicates: The number of samples at each time of each series.
        noise: The standard deviation of a measurement, relative to the gene's level.
        hubs: Whether a few genes regulate many, or all are equally likely to regulate.
        max_lag: The longest delay, in median sampling intervals. The shortest is 1.
        n_latent_regulators: If above 0, only the first that many genes regulate, without a delay, through
            a pulse of activity that their mRNA does not show. About 40% of them stay inactive.
            `obsm["activity"]` holds the activities, and `var["onset"]` when each reaches half of its peak.
        prior_wrong: Put a signed prior in `uns["prior"]`, of which this fraction is false.
        prior_missing: Put a signed prior in `uns["prior"]`, which lacks this fraction of the true edges.
        seed: The seed of every random draw.

    Returns:
        The samples, with `obs["time"]` and `obs["series"]`, and a network of the true edges with
        their `sign`, `lag` and `delay`.
    """
    n_genes, n_series = validate_integer("n_genes", n_genes, 2), validate_integer("n_series", n_series, 1)
    n_replicates, max_lag = (
        validate_integer("n_replicates", n_replicates, 1),
        validate_integer("max_lag", max_lag, 1),
    )
    latent_count = validate_integer("n_latent_regulators", n_latent_regulators, 0, n_genes - 1)
    noise = validate_number("noise", noise, 0)
    wrong = validate_number("prior_wrong", prior_wrong or 0, 0, 0.99)
    missing = validate_number("prior_missing", prior_missing or 0, 0, 1)
    grid, step = _build_time_grid(times)
    steps, rng = (grid - grid[0]) / step, np.random.default_rng(validate_integer("seed", seed, 0))

    genes = [f"G{number}" for number in range(1, n_genes + 1)]
    obs = pd.DataFrame(
        {
            "time": np.tile(np.repeat(grid, n_replicates), n_series),
            "series": np.repeat([f"S{number + 1}" for number in range(n_series)], len(grid) * n_replicates),
        },
        index=[f"sample{number + 1}" for number in range(n_series * len(grid) * n_replicates)],
    )
    adata = ad.AnnData(obs=obs, var=pd.DataFrame(index=genes))
    source: Ints
    target: Ints
    lag: Ints
    if latent_count:
        latent = simulate_latent_regulators(n_genes, latent_count, n_series, steps, hubs, rng)
        levels, (source, target) = latent.levels, np.nonzero(latent.weights)
        sign, lag = np.sign(latent.weights[source, target]), np.zeros(len(source), int)
        activity = np.repeat(latent.activity.reshape(-1, latent_count), n_replicates, axis=0)
        adata.obsm["activity"] = pd.DataFrame(activity, obs.index, genes[:latent_count])
        adata.var["onset"] = pd.Series(grid[0] + step * latent.onsets, genes[:latent_count])
    else:
        wiring = draw_wiring(n_genes, hubs, max_lag, rng)
        levels = integrate_levels(wiring, n_genes, n_series, steps, rng)
        source, target, sign, lag = wiring.source, wiring.target, np.sign(wiring.strength), wiring.lag
    levels = np.repeat(levels.reshape(-1, n_genes), n_replicates, axis=0)
    adata.X = levels * np.exp(noise * rng.normal(size=levels.shape))
    edges = {"source": source, "target": target, "sign": sign, "lag": lag, "delay": lag * step}
    truth = Network.from_columns(genes, edges, method="truth")
    if latent_count or prior_wrong is not None or prior_missing is not None:
        adata.uns["prior"] = draw_noisy_prior(truth, wrong, missing, rng)
    return adata, truth


def _build_time_grid(times: int | Sequence[float] | Floats) -> tuple[Floats, float]:
    """Return the sorted sampling times and their median interval."""
    try:
        values = np.asarray(times, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"times must be a count or a list of numbers, and is {times!r}.") from None
    grid = np.arange(float(validate_integer("times", times, 2))) if values.ndim == 0 else np.unique(values)
    if len(grid) < 2 or not np.isfinite(grid).all():
        raise InputError(f"times must hold at least 2 different finite numbers, and is {times!r}.")
    step = float(np.quantile(np.diff(grid), 0.5, method="lower"))
    if grid[-1] - grid[0] > _MAX_STEPS * step:
        raise InputError(f"times may span at most {_MAX_STEPS:,} median sampling intervals of {step:g}.")
    return grid, step

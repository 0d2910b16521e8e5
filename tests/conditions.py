"""Simulated counts of two conditions, in which the first genes differ."""

import anndata as ad
import numpy as np
import pandas as pd

CONTRAST = ("condition", "treated", "control")
TIMES = (0, 0.5, 1, 2, 4, 8)
SHAPES = ("step", "pulse", "constant", "irregular")


def draw_differences(rng, shape, gene_count, time_count):
    """Return times by genes of a difference with a peak of 1."""
    ranks = np.arange(time_count)[:, None]
    centers = rng.integers(1, time_count, gene_count)
    if shape == "irregular":
        values = rng.normal(size=(time_count, gene_count))
        return values / np.abs(values).max(axis=0)
    pulse = np.exp(-0.5 * ((ranks - centers) / 0.8) ** 2)
    return {"step": ranks >= centers, "pulse": pulse, "constant": np.ones_like(pulse)}[shape]


def simulate_conditions(
    replicate_count=3, *, gene_count=2000, different_count=100, shapes=SHAPES, effect=1.0, times=TIMES, seed=0
):
    """Return negative binomial counts, and the true log2 differences as times by genes.

    Every gene has a time profile that both conditions share. Dispersions fall with the mean and vary
    between genes, and library sizes vary by a factor of about 3.
    """
    rng = np.random.default_rng(seed)
    levels = [["control", "treated"], range(len(times)), range(replicate_count)]
    obs = pd.MultiIndex.from_product(levels, names=["condition", "time", "replicate"]).to_frame(index=False)
    differences = np.zeros((len(times), gene_count))
    for index, shape in enumerate(shapes):
        genes = np.arange(index, different_count, len(shapes))
        sizes = effect * rng.uniform(0.75, 1.5, len(genes)) * rng.choice([-1, 1], len(genes))
        differences[:, genes] = sizes * draw_differences(rng, shape, len(genes), len(times))
    means = rng.lognormal(4.5, 1.5, gene_count)
    profiles = rng.normal(size=differences.shape).cumsum(axis=0) * rng.exponential(0.25, gene_count)
    log_changes = (
        profiles[obs["time"]] + (obs[["condition"]] == "treated").to_numpy() * differences[obs["time"]]
    )
    expected = means * 2**log_changes * rng.lognormal(0, 0.3, (len(obs), 1))
    dispersions = (0.04 + 1 / means) * rng.lognormal(0, 0.5, gene_count)
    counts = rng.poisson(expected * rng.gamma(1 / dispersions, dispersions, expected.shape))
    obs = obs.assign(time=np.array(times, float)[obs["time"]]).set_axis([f"s{i}" for i in range(len(obs))])
    var = pd.DataFrame(index=[f"g{index}" for index in range(gene_count)])
    return ad.AnnData(counts, obs=obs, var=var), differences


def permute_labels(adata, seed=0):
    """Return a copy of `adata` with the conditions shuffled among the samples of each time."""
    permuted, rng = adata.copy(), np.random.default_rng(seed)
    permuted.obs["condition"] = adata.obs.groupby("time")["condition"].transform(rng.permutation)
    return permuted

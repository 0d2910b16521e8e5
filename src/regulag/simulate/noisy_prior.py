"""Priors with a stated fraction of false and missing edges."""

from __future__ import annotations

import numpy as np
import pandas as pd

from regulag.network import Network


def draw_noisy_prior(truth: Network, wrong: float, missing: float, rng: np.random.Generator) -> pd.DataFrame:
    """Return a table of `source`, `target` and `sign`.

    Args:
        truth: The true network.
        wrong: The fraction of the result that is false. Each regulator gets false targets in proportion
            to its true ones, as far as there are genes left.
        missing: The fraction of the true edges that the result lacks.
        rng: The source of all draws.
    """
    edges = truth.edges[["source", "target", "sign"]]
    kept = edges.sample(frac=1 - missing, random_state=rng)
    templates = kept.sample(round(len(kept) * wrong / (1 - wrong)), replace=len(kept) > 0, random_state=rng)
    parts = [kept]
    for source, group in templates.groupby("source"):
        others = pd.Index(truth.genes).difference([source, *edges.loc[edges["source"] == source, "target"]])
        targets = rng.permutation(others.to_numpy())[: len(group)]
        parts.append(group.head(len(targets)).assign(target=targets))
    return pd.concat(parts).sort_values(["source", "target"], ignore_index=True)

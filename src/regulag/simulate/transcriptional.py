"""Networks in which each regulator acts through its own mRNA level."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Floats, Ints

_TICKS_PER_STEP = 8
_SETTLING_STEPS = 12
_FLUCTUATION, _FLUCTUATION_STEPS = 0.35, 2.0


@dataclass(frozen=True)
class Wiring:
    """Edges from `source` to `target`, sorted by target, with a signed `strength`, `threshold` and `lag`."""

    source: Ints
    target: Ints
    strength: Floats
    threshold: Floats
    lag: Ints


def draw_wiring(n_genes: int, hubs: bool, max_lag: int, rng: np.random.Generator) -> Wiring:
    """Draw edges among `n_genes` from `rng`, with `hubs` if requested and delays of up to `max_lag` steps."""
    out_degree_weights = rng.permutation(np.arange(1, n_genes + 1) ** (-1.1 if hubs else 0.0))
    targets = np.repeat(np.arange(n_genes), rng.choice(4, n_genes, p=[0.05, 0.5, 0.3, 0.15]))
    sources = rng.choice(n_genes, len(targets), p=out_degree_weights / out_degree_weights.sum())
    # One fixed edge keeps the smallest networks from being empty.
    pairs = np.column_stack([np.append(targets, 1), np.append(sources, 0)])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    target, source = np.unique(pairs[np.unique(np.sort(pairs), axis=0, return_index=True)[1]], axis=0).T
    edge_count = len(source)
    return Wiring(
        source=source,
        target=target,
        strength=rng.choice([-1, 1], edge_count, p=[0.4, 0.6]) * rng.uniform(2, 4, edge_count),
        threshold=rng.uniform(0.4, 0.7, edge_count),
        lag=rng.integers(1, max_lag + 1, edge_count),
    )


def integrate_levels(
    wiring: Wiring, n_genes: int, n_series: int, steps: Floats, rng: np.random.Generator
) -> Floats:
    """Return the levels of `n_series` by `steps` by `n_genes` under `wiring`, with inputs from `rng`."""
    shape = (n_series, n_genes)
    retention = np.exp(-1 / (_TICKS_PER_STEP * rng.uniform(0.2, 0.7, n_genes)))
    persistence = np.exp(-1 / (_TICKS_PER_STEP * _FLUCTUATION_STEPS))
    perturbation = (rng.random(shape) < 0.2) * rng.choice([-1, 1], shape) * rng.uniform(1, 2.5, shape)
    perturbation_end = rng.uniform(0.3, 0.7, (n_series, 1)) * steps[-1] * _TICKS_PER_STEP
    regulated, first_edges = np.unique(wiring.target, return_index=True)

    delay = wiring.lag * _TICKS_PER_STEP
    history = np.full((delay.max() + 1, *shape), 0.55)
    fluctuation = rng.normal(size=shape)
    sampled = np.empty((n_series, len(steps), n_genes))
    ticks = steps * _TICKS_PER_STEP
    for tick in range(-_SETTLING_STEPS * _TICKS_PER_STEP, int(ticks[-1]) + 1):
        fluctuation = persistence * fluctuation + np.sqrt(1 - persistence**2) * rng.normal(size=shape)
        drive = _FLUCTUATION * fluctuation + perturbation * ((tick >= 0) & (tick < perturbation_end))
        delayed = history[(tick - delay) % len(history), :, wiring.source].T
        occupancy = 1 / (1 + (wiring.threshold / delayed) ** 3)
        drive[:, regulated] += np.add.reduceat(wiring.strength * (occupancy - 0.5), first_edges, axis=1)
        before = history[tick % len(history)]
        after = retention * before + (1 - retention) * (0.05 + 1 / (1 + np.exp(-drive)))
        for index in range(*np.searchsorted(ticks, [tick, tick + 1])):
            sampled[:, index] = before + (ticks[index] - tick) * (after - before)
        history[(tick + 1) % len(history)] = after
    return sampled

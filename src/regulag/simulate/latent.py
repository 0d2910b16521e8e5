"""Networks in which regulators are switched by signals that leave their mRNA unchanged."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Floats

_TICK_COUNT = 400
_ACTIVE_PROBABILITY = 0.6
_INPUT_STD = 0.15  # of each gene's own slow input, in natural log units


@dataclass(frozen=True)
class LatentSimulation:
    """A simulated experiment. The regulators are the first genes.

    Attributes:
        weights: Regulators by genes: the effect of each edge on the log level, or 0.
        levels: Series by times by genes.
        activity: Series by times by regulators.
        onsets: The step at which each activity reaches half of its peak, or NaN if it never changes.
    """

    weights: Floats
    levels: Floats
    activity: Floats
    onsets: Floats


def simulate_latent_regulators(
    n_genes: int, n_regulators: int, n_series: int, steps: Floats, hubs: bool, rng: np.random.Generator
) -> LatentSimulation:
    """Simulate genes that follow up to two regulators' activities, each gene at its own rate.

    Args:
        n_genes: The number of genes, regulators included.
        n_regulators: The number of regulators.
        n_series: The number of series, which differ in the amplitude of each activity.
        steps: The sampling times from 0, in median sampling intervals.
        hubs: Whether the regulon sizes differ widely.
        rng: The source of all draws.
    """
    size_weights = rng.permutation(np.arange(1, n_regulators + 1) ** (-0.7 if hubs else 0.0))
    weights = np.zeros((n_regulators, n_genes))
    for gene in range(n_regulators, n_genes):
        count = min(rng.choice(3, p=[0.3, 0.5, 0.2]), n_regulators)
        sources = rng.choice(n_regulators, count, replace=False, p=size_weights / size_weights.sum())
        weights[sources, gene] = rng.choice([-1, 1], count, p=[0.3, 0.7]) * rng.uniform(0.5, 1.2, count)

    ticks = np.union1d(np.linspace(0, steps[-1], _TICK_COUNT), steps)
    onsets = np.quantile(steps, rng.uniform(0.1, 0.6, n_regulators))
    ends = onsets + steps[-1] * rng.uniform(0.25, 1.2, n_regulators)
    width = 0.15 * onsets
    pulses = (
        np.tanh((ticks[:, None] - onsets) / width) - np.tanh((ticks[:, None] - ends) / (0.1 * steps[-1]))
    ) / 2
    is_active = rng.random(n_regulators) < _ACTIVE_PROBABILITY
    amplitudes = rng.choice([-1, 1], (n_series, n_regulators)) * rng.uniform(
        0.2, 1.2, (n_series, n_regulators)
    )
    amplitudes *= is_active * rng.uniform(0.8, 1.5, n_regulators) / np.abs(amplitudes).max(axis=0)
    activity = amplitudes[:, None] * (pulses - pulses[0])

    time_constants = np.exp(rng.uniform(np.log(0.02), np.log(0.4), n_genes)) * steps[-1]
    frequencies, phases = rng.uniform(0, 2 * np.pi, (2, n_series, n_genes))
    log_levels, sampled = np.zeros((n_series, n_genes)), np.zeros((n_series, len(steps), n_genes))
    for index in range(1, len(ticks)):
        own_input = _INPUT_STD * (
            np.sin(2 * frequencies * ticks[index] / steps[-1] + phases) - np.sin(phases)
        )
        fraction = -np.expm1((ticks[index - 1] - ticks[index]) / time_constants)
        log_levels += fraction * (activity[:, index] @ weights + own_input - log_levels)
        sampled[:, steps == ticks[index]] = log_levels[:, None]
    return LatentSimulation(
        weights, np.exp(sampled), activity[:, np.isin(ticks, steps)], np.where(is_active, onsets, np.nan)
    )

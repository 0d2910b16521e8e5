"""Rank knock-out experiments by the information that they are expected to give about the network."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from regulag._utils.typing import Floats, Ints
from regulag._utils.validation import validate_integer
from regulag.dynamics.model import DEFAULT_EFFECT, KineticModel, compute_shapes
from regulag.io.networks.reader import to_network

_TRANSMISSION_RATE = 0.7  # the fraction of true edges that pass a knock-out on; others are redundant
_BACKGROUND_RESPONSE_RATE = 0.05
_HALF_POWER_Z_SCORE = 2.0
_MIN_PATH_SCORE = 0.05
_UNCERTAIN_SCORES = (0.1, 0.9)
_EARLY_RESPONSE, _LATE_RESPONSE = 0.5, 0.9  # fractions of the final change


def rank_experiments(net: Any, *, n_genes: int = 5) -> pd.DataFrame:
    """Rank the regulators by how much their knock-out would reveal about their edges.

    An edge contributes the mutual information between its acting on the target and a detectable response of
    the target. That is large if the edge is untested but plausible, its effect would exceed the target's
    noise, and no indirect path would cause the same response.

    Args:
        net: A network of the method `kinetic`, or its file.
        n_genes: How many genes to name for each regulator.

    Returns:
        A row per regulator, best first. Regulators whose knock-out was part of the inference are omitted.

        - `information`: the expected information in bits, if all genes are measured.
        - `n_uncertain`: how many of its edges have a score from 0.1 to 0.9.
        - `genes`: the most informative genes to measure, separated by commas.
        - `early_time`: the median time after the regulator is removed at which these genes are half-way
          to their new level. Direct targets lead indirect ones at this time.
        - `late_time`: the time at which all of them have made 90% of their change.

    Raises:
        InputError: `net` stores no fitted model.
    """
    n_genes = validate_integer("n_genes", n_genes, 1)
    net = to_network(net)
    model = KineticModel.from_network(net)
    source, target = (model.genes.get_indexer(pd.Index(net.edges[end])) for end in ("source", "target"))
    score, delay, effect = (net.edges[name].to_numpy(float) for name in ("score", "delay", "effect"))
    information = compute_edge_information(
        _TRANSMISSION_RATE * score,
        _compute_power(model, source, target, effect),
        _compute_indirect_rates(len(model.genes), source, target, score),
    )
    edges = pd.DataFrame({"source": source, "target": target, "information": information})
    edges = edges.assign(delay=np.nan_to_num(delay), n_uncertain=pd.Series(score).between(*_UNCERTAIN_SCORES))
    best = edges.sort_values("information", ascending=False, kind="stable").groupby("source").head(n_genes)
    time_constant = 1 / model.decay[best["target"]]
    best = best.assign(
        name=model.genes[best["target"]],
        early=best["delay"] - np.log1p(-_EARLY_RESPONSE) * time_constant,
        late=best["delay"] - np.log1p(-_LATE_RESPONSE) * time_constant,
    )
    advice = best.groupby("source").agg(
        genes=("name", ", ".join), early_time=("early", "median"), late_time=("late", "max")
    )
    table = edges.groupby("source")[["information", "n_uncertain"]].sum().join(advice)
    table = table[~model.was_knocked_out[table.index]]
    table.index = pd.Index(model.genes[table.index], name="regulator")
    table = table.sort_values("information", ascending=False, kind="stable")
    table.attrs = {"time_unit": net.time_unit}
    return table


def compute_edge_information(probability: Floats, power: Floats, false_rate: Floats) -> Floats:
    """Return the mutual information, in bits, between an edge and a response of its target.

    Args:
        probability: The probability of the edge.
        power: The probability that the edge, if it exists, causes a detectable response.
        false_rate: The probability of a response that has another cause.
    """

    def compute_entropy(rate: Floats) -> Floats:
        return (entr(rate) + entr(1 - rate)) / np.log(2)

    true_rate = 1 - (1 - false_rate) * (1 - power)
    marginal = compute_entropy(false_rate + probability * (true_rate - false_rate))
    conditional = probability * compute_entropy(true_rate) + (1 - probability) * compute_entropy(false_rate)
    return np.maximum(marginal - conditional, 0)


def _compute_power(model: KineticModel, source: Ints, target: Ints, effect: Floats) -> Floats:
    """Return the probability that each edge, if it acts, moves its target beyond the noise."""
    # A knock-out removes the regulator at its baseline (input as stored) and over the time course (input 1).
    removed = compute_shapes((model.scale_inputs(model.input_baseline) + 1) / 2)[:, 1]
    ranges = model.upper - model.lower
    signal_to_noise = ranges / np.maximum(model.noise_std, 1e-6 * ranges)
    size = np.minimum(np.abs(np.nan_to_num(effect, nan=DEFAULT_EFFECT)), 1)
    z_score = size * removed[source] * signal_to_noise[target]
    return z_score**2 / (z_score**2 + _HALF_POWER_Z_SCORE**2)


def _compute_indirect_rates(gene_count: int, source: Ints, target: Ints, score: Floats) -> Floats:
    """Return the probability that each target responds through paths of 2 to 4 edges, or by chance."""
    is_step = score >= _MIN_PATH_SCORE
    steps = sparse.csr_array((score[is_step], (source[is_step], target[is_step])), (gene_count, gene_count))
    paths, expected_count = steps, np.zeros(len(score))
    for _ in range(3):
        paths = _TRANSMISSION_RATE * paths @ steps
        paths = paths.multiply(paths >= _MIN_PATH_SCORE**2).minimum(1).tocsr()
        paths.sort_indices()
        expected_count += paths[source, target]
    return 1 - (1 - _BACKGROUND_RESPONSE_RATE) * np.exp(-expected_count)

"""The false discovery proportion of `kinetic` on simulations that violate its assumptions."""

from collections.abc import Callable

import anndata as ad
import numpy as np

import regulag as rl
from benchmarks.common import QUICK, print_table
from tests.designs import build_test_anndata

GENE_COUNT, REGULATOR_COUNT, STEPS_PER_INTERVAL = 36, 6, 20
REGULATORS = [f"g{j}" for j in range(REGULATOR_COUNT)]
SEEDS = range(100, 101 if QUICK else 105)  # none of them was used for tuning
Simulation = tuple[ad.AnnData, set[tuple[str, str]]]


def simulate_cascade(
    rng: np.random.Generator,
    *,
    series_count: int = 4,
    time_count: int = 10,
    replicate_count: int = 2,
    steepness: float = 1.5,
    is_multiplicative: bool = False,
    hidden_input_sd: float = 0.0,
) -> Simulation:
    """Simulate log expression of genes that have one or two regulators, each driven by a random input.

    Args:
        rng: The source of all draws.
        series_count: The number of series, each with its own inputs.
        time_count: The number of evenly spaced times.
        replicate_count: Samples per time.
        steepness: Of the logistic response to a regulator.
        is_multiplicative: Whether the two responses multiply, as in an AND gate, or add up.
        hidden_input_sd: The standard deviation of each gene's loading on one unmeasured input.
    """
    parents = rng.integers(np.clip(np.arange(GENE_COUNT), 1, REGULATOR_COUNT), size=(2, GENE_COUNT))
    is_edge = (rng.random((2, GENE_COUNT)) < [[1], [0.5]]) & (np.arange(GENE_COUNT) >= REGULATOR_COUNT // 2)
    is_edge[1] &= parents[0] != parents[1]
    signs, thresholds = rng.choice([-1, 1], parents.shape), rng.normal(0, 0.3, parents.shape)
    amplitudes, rates = (
        rng.uniform(2.5, 5, GENE_COUNT),
        rng.lognormal(0, 0.6, GENE_COUNT) / STEPS_PER_INTERVAL,
    )
    loadings = np.vstack([np.eye(REGULATOR_COUNT, GENE_COUNT), rng.normal(0, hidden_input_sd, GENE_COUNT)])
    inputs, levels = np.zeros((series_count, REGULATOR_COUNT + 1)), np.zeros((series_count, GENE_COUNT))
    history = []
    for step in range(-10 * STEPS_PER_INTERVAL, (time_count - 1) * STEPS_PER_INTERVAL + 1):
        if step >= 0 and step % STEPS_PER_INTERVAL == 0:
            history.append(levels)
            inputs = 0.6 * inputs + rng.normal(size=inputs.shape)
        responses = 1 / (1 + np.exp(-steepness * signs * (levels[:, parents] - thresholds)))
        if is_multiplicative:
            regulation = (np.where(is_edge, 2 * responses, 1).prod(axis=1) - 1) / 2
        else:
            regulation = (is_edge * (responses - 0.5)).sum(axis=1)
        levels = levels + rates * (amplitudes * regulation + inputs @ loadings - levels)
    means = np.stack(history, axis=1).reshape(-1, GENE_COUNT).repeat(replicate_count, axis=0)
    times = np.tile(np.arange(float(time_count)).repeat(replicate_count), series_count)
    series = np.arange(series_count).repeat(time_count * replicate_count).astype(str)
    edges = {(f"g{parents[slot, target]}", f"g{target}") for slot, target in np.argwhere(is_edge)}
    return build_test_anndata(7 + means + 0.15 * rng.normal(size=means.shape), times, series), edges


def add_artifact(
    build_pattern: Callable[[ad.AnnData], np.ndarray],
) -> Callable[[np.random.Generator], Simulation]:
    """Return a scenario that adds `build_pattern` of the samples times a standard normal loading per gene."""

    def simulate(rng: np.random.Generator) -> Simulation:
        data, edges = simulate_cascade(rng)
        data.X += np.outer(build_pattern(data), rng.normal(size=GENE_COUNT))
        return data, edges

    return simulate


def simulate_heavy_tails(rng: np.random.Generator) -> Simulation:
    data, edges = simulate_cascade(rng)
    data.X += 0.15 * rng.standard_t(2, data.shape)
    return data, edges


def simulate_replicates_as_series(rng: np.random.Generator) -> Simulation:
    data, edges = simulate_cascade(rng, replicate_count=3)
    data.obs["series"] += np.tile(list("abc"), data.n_obs // 3)
    return data, edges


SCENARIOS: dict[str, Callable[[np.random.Generator], Simulation]] = {
    "control": simulate_cascade,
    "switch-like responses": lambda rng: simulate_cascade(rng, steepness=6),
    "AND gates": lambda rng: simulate_cascade(rng, is_multiplicative=True),
    "an unmeasured input to all genes": lambda rng: simulate_cascade(rng, hidden_input_sd=0.5),
    "a batch from the seventh time on": add_artifact(lambda data: data.obs["time"] >= 6),
    "a batch of two series": add_artifact(lambda data: data.obs["series"] < "2"),
    "a batch of one replicate": add_artifact(lambda data: np.arange(data.n_obs) % 2),
    "a linear drift": add_artifact(lambda data: data.obs["time"] / 9),
    "one outlying sample": add_artifact(lambda data: 2.0 * (np.arange(data.n_obs) == 29)),
    "heavy-tailed noise": simulate_heavy_tails,
    "replicates labelled as series": simulate_replicates_as_series,
}


def count_false_calls(simulations: list[Simulation], regulators: list[str] | None) -> str:
    false_count = call_count = 0
    for data, edges in simulations:
        called = rl.infer(data, regulators=regulators, n_jobs=1, progress=False).called
        false_count += len(set(zip(called["source"], called["target"], strict=True)) - edges)
        call_count += len(called)
    return f"{false_count / max(call_count, 1):.0%} ({false_count} of {call_count})"


def main() -> None:
    rows = []
    for name in list(SCENARIOS)[: 1 if QUICK else None]:
        simulations = [SCENARIOS[name](np.random.default_rng(seed)) for seed in SEEDS]
        with_list, without_list = (count_false_calls(simulations, option) for option in (REGULATORS, None))
        rows.append({"scenario": name, "with a regulator list": with_list, "without": without_list})
    print_table("False calls at fdr=0.1, over five networks", rows)


if __name__ == "__main__":
    main()

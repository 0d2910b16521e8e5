"""The figures of docs/micrat.md. Name tables to print only those: dream4, sweep, sos, null."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

import regulag as rl
from benchmarks.common import QUICK, print_table
from regulag.datasets import Dataset
from tests.counts import simulate_counts
from tests.designs import NULL_DESIGNS, simulate_autocorrelated, simulate_stimulus_response

Rows = Iterator[dict[str, object]]
PAPER_THETA = {10: 0.43} if QUICK else {10: 0.43, 100: 0.15}
SEEDS = range(1 if QUICK else 5)


@cache
def load_dream4(size: int) -> list[Dataset]:
    return [rl.datasets.dream4(size, number) for number in range(1, 2 if QUICK else 6)]


def compute_mean_metrics(size: int, names: list[str], **parameters: Any) -> dict[str, str]:
    runs = [
        rl.evaluate(rl.infer(dataset.data, "micrat", **parameters), dataset.truth)
        for dataset in load_dream4(size)
    ]
    mean = pd.DataFrame(runs).mean()
    return {name: f"{mean[name]:.1f}" if name in ("tp", "fp") else f"{mean[name]:.3f}" for name in names}


def score_dream4() -> Rows:
    for size, theta in PAPER_THETA.items():
        runs: dict[str, dict[str, Any]] = {
            f"`theta={theta}`": {"theta": theta},
            'and `lagged_information="marks"`': {"theta": theta, "lagged_information": "marks"},
            "and `cmi_tolerance=0`": {"theta": theta, "cmi_tolerance": 0},
            'and `preset="paper"`': {"theta": theta, "preset": "paper"},
            "defaults": {},
        }
        names = ["tp", "fp", "accuracy", "f1", "mcc", "aupr", "chance"]
        for label, parameters in runs.items():
            yield {"genes": size, "run": label} | compute_mean_metrics(size, names, **parameters)


def sweep_theta() -> Rows:
    for theta in np.linspace(0, 1, 3 if QUICK else 11).round(2):
        row: dict[str, object] = {"theta": f"{theta:g}"}
        for size in PAPER_THETA:
            metrics = compute_mean_metrics(size, ["precision", "recall", "mcc"], theta=theta)
            row |= {f"{size} genes: {name}": value for name, value in metrics.items()}
        yield row


def score_sos() -> Rows:
    runs: dict[str, dict[str, Any]] = {
        "`theta=0.1`": {"theta": 0.1},
        'and `lagged_information="marks"`': {"theta": 0.1, "lagged_information": "marks"},
        "and `cmi_tolerance=0`": {"theta": 0.1, "cmi_tolerance": 0},
        'and `preset="paper"`': {"theta": 0.1, "preset": "paper"},
        "defaults": {},
    }
    loaded = {f"Exp{k}" if k else "all four": rl.datasets.sos(k) for k in (1, 2, 3, 4, None)}
    for label, parameters in runs.items():
        row: dict[str, object] = {"run": label}
        for name, dataset in loaded.items():
            metrics = rl.evaluate(rl.infer(dataset.data, "micrat", **parameters), dataset.truth)
            row[name] = f"{metrics['tp']:g} of {metrics['tp'] + metrics['fp']:g}"
        yield row


def simulate_independent_genes(
    n_series: int, n_times: int, autocorrelation: float | None, seed: int
) -> AnnData:
    adata = simulate_autocorrelated(n_series, n_times, autocorrelation=autocorrelation or 0, seed=seed)
    if autocorrelation is None:
        adata.X = adata.X.reshape(n_series, n_times, -1).cumsum(axis=1).reshape(adata.shape)
    return adata


def count_null_calls() -> Rows:
    def make_row(label: str, loaded: Iterator[AnnData]) -> dict[str, object]:
        counts = [len(rl.infer(adata, "micrat").called) for adata in loaded]
        return {"unrelated genes": label, "edges called, by seed": ", ".join(map(str, counts))}

    for n_series, n_times in NULL_DESIGNS[-1:] if QUICK else NULL_DESIGNS:
        for autocorrelation in (0.5, 0.8, 0.95, None):
            label = f"100, {n_series} x {n_times} times, " + (
                f"AR {autocorrelation}" if autocorrelation else "random walks"
            )
            yield make_row(
                label,
                (simulate_independent_genes(n_series, n_times, autocorrelation, seed) for seed in SEEDS),
            )
    if not QUICK:
        yield make_row(
            "300 that respond to one stimulus", (simulate_stimulus_response(seed=seed) for seed in SEEDS)
        )
        for depth, how in (("drift", "drifts"), ("random", "varies")):
            yield make_row(
                f"200 counted with a library size that {how} fivefold",
                (simulate_counts(depth=depth, seed=s)[0] for s in SEEDS),
            )


def main(names: list[str] | None = None) -> None:
    tables = {"dream4": score_dream4, "sweep": sweep_theta, "sos": score_sos, "null": count_null_calls}
    for name in names or tables:
        print_table(f"MICRAT: {name}", tables[name]())


if __name__ == "__main__":
    main(sys.argv[1:])

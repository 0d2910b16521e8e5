"""AUPR on BEELINE's single cells, beside GENIE3 and chance, and by the number of pseudotime bins."""

import numpy as np

import regulag as rl
from benchmarks.common import QUICK, print_table

SIMULATED = [
    "dyn-LI-500-1",
    "dyn-CY-500-1",
    "dyn-BF-500-1",
    "mCAD-2000-1",
    "GSD-2000-1",
    "GSD-2000-1-50",
    "GSD-repo-example",
]
REAL = "mDC-500TF"


def compute_auprs(name: str) -> dict[str, float]:
    data = rl.datasets.beeline(name)
    regulators = data.truth.called["source"].unique() if name == REAL else None
    runs = {method: {"method": method} for method in ("kinetic", "micrat", "dbncs")} | {
        "genie3 on bins": {"method": "genie3"},
        "genie3 on cells": {"method": "genie3", "time": None, "n_trees": 100},
    }
    results = {
        label: rl.evaluate(rl.infer(data.data, regulators=regulators, progress=False, **options), data.truth)
        for label, options in runs.items()
    }
    return {label: result["aupr"] for label, result in results.items()} | {
        "chance": results["kinetic"]["chance"]
    }


def compute_auprs_by_bin_count(names: list[str]) -> dict[str, float]:
    loaded = [rl.datasets.beeline(name) for name in names]
    return {
        str(n_bins or "default"): float(
            np.mean(
                [
                    rl.evaluate(rl.infer(s.data, n_bins=n_bins, progress=False), s.truth)["aupr"]
                    for s in loaded
                ]
            )
        )
        for n_bins in ([None] if QUICK else [8, 15, 30, 60, 120, None])
    }


def main() -> None:
    names = SIMULATED[:1] if QUICK else SIMULATED
    results = {name: compute_auprs(name) for name in names}
    columns = results[names[0]]
    results["mean of the simulated"] = {c: float(np.mean([results[n][c] for n in names])) for c in columns}
    if not QUICK:
        results[f"{REAL} (real)"] = compute_auprs(REAL)
    print_table("AUPR on BEELINE", ({"data": name} | row for name, row in results.items()))
    print_table(
        "Mean AUPR of kinetic on the simulated sets, by bins per branch", [compute_auprs_by_bin_count(names)]
    )


if __name__ == "__main__":
    main()

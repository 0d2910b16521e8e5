"""Whole genomes: time beside GRNBoost2, peak memory, and scaling with targets, threads and Dask workers."""

import json
import sys
from functools import partial
from typing import Any

import numpy as np
from anndata import AnnData

import regulag as rl
from benchmarks.common import QUICK, ProcessCost, measure_process, measure_seconds, print_table

SHRINK = 25 if QUICK else 1
ROUNDS = 1 if QUICK else 3
THREADS = 2


def load_liver(n_genes: int) -> AnnData:
    """Mouse liver: 15,000 genes at 24 times, or 5,000 genes at 48."""
    data = rl.datasets.genome_scale("liver" if n_genes > 5000 else "liver_hourly").data
    return data[:, : n_genes // SHRINK].copy()


def sample_genes(data: AnnData, count: int, seed: int) -> list[int]:
    """These data have no list of transcription factors, so genes are drawn at random."""
    return sorted(np.random.default_rng(seed).permutation(data.n_vars)[: count // SHRINK].tolist())


def time_inference(method: str, n_genes: int, n_regulators: int, n_targets: int, **options: Any) -> float:
    """The seconds of one run, with its kernels loaded beforehand."""
    data = load_liver(n_genes)
    regulators, targets = (
        data.var_names[sample_genes(data, n, seed)] for seed, n in enumerate((n_regulators, n_targets))
    )
    rl.infer(data[:, :60].copy(), method, progress=False, **options)
    return measure_seconds(
        lambda: rl.infer(data, method, regulators=regulators, targets=targets, progress=False, **options),
        repeats=1,
        warm_up=False,
    )


def time_in_subprocess(*arguments: object) -> ProcessCost:
    """Run `time_inference` in a subprocess, to measure its peak memory."""
    cost = measure_process([sys.executable, "-m", "benchmarks.speed_genome", json.dumps(arguments)])
    return cost._replace(seconds=float(cost.output))


def main() -> None:
    from benchmarks import peers

    boosting = {}
    for n_genes in (15_000, 5000):
        data = load_liver(n_genes)
        regulators = data.var_names[sample_genes(data, n_genes // 10, 0)]
        boosting[n_genes] = peers.estimate_grnboost2_seconds(data.to_df(), regulators, 100) / data.n_vars
    genie3 = time_inference("genie3", 5000, 500, 100, n_jobs=1) / (100 // SHRINK)

    costs = {method: time_in_subprocess(method, 15_000, 1500, 15_000) for method in ("kinetic", "micrat")}
    dbncs, all_pairs = (
        time_in_subprocess("dbncs", 5000, 500, 5000),
        time_in_subprocess("micrat", 15_000, 15_000, 15_000),
    )
    rows = [
        _make_row(method, 15_000, 1500, cost, "GRNBoost2", boosting[15_000]) for method, cost in costs.items()
    ]
    rows += [
        _make_row("dbncs", 5000, 500, dbncs, "genie3", genie3),
        _make_row("dbncs", 5000, 500, dbncs, "GRNBoost2", boosting[5000]),
        _make_row("micrat", 15_000, 15_000, all_pairs),
    ]
    print_table(f"Whole genomes on {THREADS} threads (peers on one core, on 100 sampled targets)", rows)

    rows = [_measure_scaling(method) for method in ("kinetic", "micrat")]
    print_table(f"Scaling, with {1500 // SHRINK:,} regulators (best of {ROUNDS})", rows)


def _measure_scaling(method: str) -> dict[str, object]:
    from distributed import Client

    run = partial(time_inference, method, 15_000, 1500)
    # Interleaving spreads changes in machine load over all configurations.
    configurations = [(1500, THREADS), (15_000, 1), (15_000, THREADS)]
    rounds = [[run(n_targets, n_jobs=n_jobs) for n_targets, n_jobs in configurations] for _ in range(ROUNDS)]
    tenth, one, threads = np.min(rounds, axis=0)
    dask = {}
    for n_workers in (1, 2):  # an idle cluster uses CPU time, so each exists only while timed
        with Client(
            n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as client:
            dask[n_workers] = min(run(15_000, executor=client) for _ in range(ROUNDS))
    return {
        "method": method,
        "targets": f"{15_000 // SHRINK:,}",
        "one thread (s)": one,
        "2 threads over one": one / threads,
        "2 Dask workers over one": dask[1] / dask[2],
        "2 Dask workers over one thread": one / dask[2],
        "time for all targets over a tenth": threads / tenth,
    }


def _make_row(
    method: str, n_genes: int, n_regulators: int, cost: ProcessCost, peer: str = "", peer_seconds: float = 0
) -> dict[str, object]:
    core_seconds = THREADS * cost.seconds / (n_genes // SHRINK)
    row = {
        "method": method,
        "genes by regulators": f"{n_genes // SHRINK:,} by {n_regulators // SHRINK:,}",
        "seconds": cost.seconds,
        "peak MB": cost.peak_mb,
        "core ms per target": 1000 * core_seconds,
    }
    return (
        row
        | {"peer": peer, "peer's core ms": 1000 * peer_seconds, "times as fast": peer_seconds / core_seconds}
        if peer
        else row
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        print(time_inference(*json.loads(sys.argv[1]), n_jobs=THREADS))
    else:
        main()

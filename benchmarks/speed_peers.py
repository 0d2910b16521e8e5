"""regulag beside arboreto, Inferelator and decoupler, as ratios of CPU time on one core.

`python -m benchmarks.speed_peers [ROW]...` prints the named rows, and by default all: dream4, liver, prior,
inferelator, activity, whole-job and first-run. `benchmarks.peers` says how to install the peers. Slow peers
run on the stated sample, and their time is scaled up.
"""

import logging
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import regulag as rl
from benchmarks import peers
from benchmarks.common import QUICK, REGULAG, SHARED, SINGLE_THREAD_ENVIRONMENT, measure_process, print_table

Row = dict[str, object]
REAL = SHARED / "real"
TARGET_SAMPLE_SIZE = 2 if QUICK else 100  # for arboreto
INFERELATOR_TARGET_COUNTS = (3, 9) if QUICK else (5, 65)
ULM_RUN_COUNT, ULM_SAMPLE_SIZE = 100, 1 if QUICK else 5
MAX_GENES = 600 if QUICK else None
SERIAL = {"n_jobs": 1, "progress": False}


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    start = process_time()
    function()
    return process_time() - start


def make_row(work: str, seconds: float, peer: str, peer_seconds: float, sample: str) -> Row:
    times = {"regulag (s)": seconds, "peer (s)": peer_seconds, "times as fast": peer_seconds / seconds}
    return {"work": work, "peer": peer} | times | {"the peer's sample": sample}


def compare_with_arboreto(work: str, seconds: float, expression: pd.DataFrame, regulators: list[str]) -> Row:
    peer_seconds = peers.estimate_grnboost2_seconds(expression, regulators, TARGET_SAMPLE_SIZE)
    sample = f"{TARGET_SAMPLE_SIZE} of {expression.shape[1]:,} targets, {len(regulators):,} regulators"
    return make_row(work, seconds, "arboreto", peer_seconds, sample)


def read_real_set(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the samples-by-genes matrix and the sample sheet of the set `name`."""
    expression = pd.read_csv(REAL / name / "expression.tsv.gz", sep="\t", index_col=0).T
    expression = expression.iloc[:, :: expression.shape[1] // MAX_GENES if MAX_GENES else 1]
    return expression, pd.read_csv(REAL / name / "samples.tsv", sep="\t", index_col=0)


@cache
def load_kernels() -> None:
    """Run once on a small problem, so that no timing includes imports or compilation."""
    data, truth = rl.simulate(30, n_series=3, times=8)
    rl.infer(data, prior=truth, **SERIAL)


def time_dream4() -> Row:
    load_kernels()
    data = rl.datasets.dream4(10 if QUICK else 100, 1).data
    seconds = min(measure_cpu_seconds(lambda: rl.infer(data, **SERIAL)) for _ in range(2))
    return compare_with_arboreto(
        f"`kinetic`, DREAM4, {data.n_vars} genes", seconds, data.to_df(), list(data.var_names)
    )


def time_liver() -> Row:
    load_kernels()
    data = rl.datasets.genome_scale("liver").data[:, : MAX_GENES or 15_000].copy()
    # These data have no list of transcription factors, so the regulators are drawn at random.
    regulators = list(np.random.default_rng(0).permutation(data.var_names)[: data.n_vars // 10])
    seconds = measure_cpu_seconds(lambda: rl.infer(data, regulators=regulators, **SERIAL))
    return compare_with_arboreto(
        f"`kinetic`, liver, {data.n_vars:,} genes", seconds, data.to_df(), regulators
    )


@cache
def run_on_bsubtilis() -> tuple[float, pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the CPU time of `kinetic` with four folds of the reference as its prior, and its inputs."""
    load_kernels()
    expression, samples = read_real_set("bsubtilis")
    regulators = [
        name for name in (REAL / "bsubtilis/regulators.txt").read_text().split() if name in expression
    ]
    regulators = regulators[: 6 if QUICK else None]
    prior = pd.read_csv(REAL / "bsubtilis/reference.tsv.gz", sep="\t").query("fold != 0").drop(columns="fold")
    data = rl.read(expression.T, samples=samples.reset_index())
    seconds = measure_cpu_seconds(lambda: rl.infer(data, regulators=regulators, prior=prior, **SERIAL))
    return seconds, expression, samples, prior, regulators


def time_prior() -> Row:
    seconds, expression, _, _, regulators = run_on_bsubtilis()
    return compare_with_arboreto("`kinetic` with a prior, B. subtilis", seconds, expression, regulators)


def time_inferelator() -> Row:
    seconds, expression, samples, prior, regulators = run_on_bsubtilis()
    genes, sizes = np.random.default_rng(0).permutation(expression.columns), INFERELATOR_TARGET_COUNTS
    # Part of Inferelator's time is independent of the targets, so a line through two sizes is extrapolated.
    times = [
        peers.run_inferelator(expression, samples, prior, regulators, genes[:size]).cpu_seconds
        for size in sizes
    ]
    peer_seconds = float(np.polyval(np.polyfit(sizes, times, 1), expression.shape[1]))
    sample = f"{sizes[0]} and {sizes[1]} of {expression.shape[1]:,} targets"
    return make_row("`kinetic` with a prior, B. subtilis", seconds, "Inferelator", peer_seconds, sample)


def time_activity() -> Row:
    import decoupler

    counts, samples = read_real_set("mouse_lipid_a")
    counts = counts.loc[:, (counts >= 10).sum() >= 3]
    data = rl.pp.normalize(rl.read(counts.T, samples=samples.reset_index()))
    prior = rl.priors.load_regulons("collectri", "mouse")
    edges = prior.edges[prior.edges["target"].isin(data.var_names)]
    regulons = edges[["source", "target"]].assign(weight=edges["sign"].replace(0, 1).astype(float))
    expression, rng = data.to_df(), np.random.default_rng(0)

    def run_shuffled_ulm() -> None:
        relabelled = dict(zip(data.var_names, rng.permutation(data.var_names), strict=True))
        decoupler.mt.ulm(expression, regulons.assign(target=regulons["target"].map(relabelled)), tmin=3)

    # The minimum of several runs omits each program's compilation.
    seconds = min(
        measure_cpu_seconds(lambda: rl.tl.estimate_activity(data, prior, **SERIAL)) for _ in range(2)
    )
    peer_seconds = ULM_RUN_COUNT * min(
        measure_cpu_seconds(run_shuffled_ulm) for _ in range(ULM_SAMPLE_SIZE + 1)
    )
    sample = f"the fastest of {ULM_SAMPLE_SIZE + 1} runs, times {ULM_RUN_COUNT}"
    return make_row(
        "`estimate_activity` with its null, macrophages", seconds, "decoupler", peer_seconds, sample
    )


def time_whole_job() -> Row:
    load_kernels()
    counts, _ = read_real_set("mouse_lipid_a")
    with TemporaryDirectory() as name:
        table, network = Path(name, "counts.tsv"), Path(name, "network.parquet")
        counts.T.to_csv(table, sep="\t")
        options = ["--samples", REAL / "mouse_lipid_a/samples.tsv", "--organism", "mouse", "--jobs", 1]
        commands = [
            ["infer", table, *options, "-o", network],
            ["report", network, "--data", table, "-o", Path(name, "report.html")],
        ]
        costs = [measure_process([*REGULAG, *command], **SINGLE_THREAD_ENVIRONMENT) for command in commands]
        edges = rl.read_network(network).edges
    genes = counts.columns.intersection(pd.concat([edges["source"], edges["target"]]).unique())
    expression = np.log2(1 + 1e6 * counts[genes].div(counts.sum(axis=1), axis=0))
    regulators = list(genes.intersection(edges["source"].unique()))
    seconds = sum(cost.cpu_seconds for cost in costs)
    row = compare_with_arboreto("From raw counts to a report, macrophages", seconds, expression, regulators)
    return row | {"peak MB": max(cost.peak_mb for cost in costs)}


def time_first_run() -> Row:
    table = rl.datasets.path("dream4/insilico_size10_1/insilico_size10_1_timeseries.tsv")
    with TemporaryDirectory() as name:
        command = [
            *REGULAG,
            "infer",
            table,
            "-m",
            "clr" if QUICK else "kinetic",
            "-o",
            Path(name, "network.tsv"),
        ]
        first, *later = (measure_process(command, NUMBA_CACHE_DIR=name).seconds for _ in range(3))
    return {
        "work": "10 genes, as a process",
        "first run (s)": first,
        "later (s)": min(later),
        "ratio": first / min(later),
    }


# Each row's function, and the package that it needs.
ROWS: dict[str, tuple[Callable[[], Row], str]] = {
    "dream4": (time_dream4, "arboreto"),
    "liver": (time_liver, "arboreto"),
    "prior": (time_prior, "arboreto"),
    "inferelator": (time_inferelator, "inferelator"),
    "activity": (time_activity, "decoupler"),
    "whole-job": (time_whole_job, "arboreto"),
    "first-run": (time_first_run, "regulag"),
}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in ROWS]:
        sys.exit(f"Unknown rows: {', '.join(unknown)}. Choose from: {', '.join(ROWS)}.")
    logging.getLogger("regulag").setLevel(logging.ERROR)
    for name in names or ROWS:
        measure, package = ROWS[name]
        if peers.is_peer_installed(package) if package in ("arboreto", "inferelator") else find_spec(package):
            with threadpool_limits(1):
                print_table(name, [measure()])
        else:
            print(f"Omitted: {name}, since {package} is not installed.\n")


if __name__ == "__main__":
    main(sys.argv[1:])

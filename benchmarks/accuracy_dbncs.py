"""The figures of docs/dbncs.md."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

import regulag as rl
from benchmarks.common import QUICK, SHARED, print_table
from tests.designs import NULL_DESIGNS, simulate_autocorrelated

Rows = Iterator[dict[str, object]]
PAPER_THETA = {10: 0.03, 50: 0.023}
OTHER_DREAM3 = [(10, "Ecoli1"), (10, "Ecoli2"), (10, "Yeast2"), (10, "Yeast3"), (50, "Ecoli1")]
SEEDS = range(1 if QUICK else 10)
# The paper's Tables 1 and 3, as regulator, target and lag.
PAPER_DELAYS = {
    10: "7 8 2, 10 7 4, 5 7 4, 3 5 1, 3 1 2, 1 5 4, 1 2 1, 1 4 4, 6 4 1",
    50: "2 1 3, 2 3 3, 4 7 5, 4 8 2, 11 9 1, 13 15 1, 18 28 4, 21 23 5, 22 18 3, 24 40 1, 25 31 3, 25 32 2, "
    "25 35 3, 25 27 3, 26 22 1, 26 30 4, 26 46 3, 26 47 1, 28 20 1, 31 34 5, 33 37 3, 34 23 3, 38 41 1, "
    "38 44 1, 38 45 5, 38 48 2, 38 50 2, 39 36 5, 39 49 2, 41 44 1",
}


def compute_mean_metrics(runs: Iterable[tuple[rl.Network, rl.Network]], **options: Any) -> dict[str, object]:
    """Return the mean metrics of networks against their references."""
    mean = pd.DataFrame([rl.evaluate(net, truth, **options) for net, truth in runs]).mean(numeric_only=True)
    counts = {"true": f"{mean['tp']:g}", "false": f"{mean['fp']:g}"}
    return counts | {name.upper(): f"{mean[name]:.3f}" for name in ("mcc", "auroc", "aupr", "chance")}


def run_on_dream3(
    size: int, name: str, *, perturbed: bool = True, wild_type: bool = False, **parameters: Any
) -> tuple[rl.Network, rl.Network]:
    dataset = rl.datasets.dream3(size, name)
    mutants = dataset.knockouts[0 if wild_type else 1 :].copy()
    if not perturbed:
        del mutants.obs["perturbed"]
    parameters = {"theta": PAPER_THETA[size]} | parameters
    return rl.infer(dataset.data, "dbncs", steady_state=mutants, **parameters), dataset.truth


def score_yeast1() -> Rows:
    variants: dict[str, dict[str, Any]] = {
        "`perturbed`": {},
        "`perturbed`, with `wt`": {"wild_type": True},
        "no `perturbed`": {"perturbed": False},
        "no `perturbed`, with `wt`": {"perturbed": False, "wild_type": True},
        '`preset="paper"`, the paper\'s `omega`': {"preset": "paper"},
        "`perturbed`, default `theta`": {"theta": None},
    }
    for size, omega in ((10, 0.09), (50, 0.9)):
        for label, options in variants.items():
            options = options | ({"omega": omega} if "preset" in options else {})
            yield {"genes": size, "run": label} | compute_mean_metrics(
                [run_on_dream3(size, "Yeast1", **options)]
            )
        dataset = rl.datasets.dream3(size, "Yeast1")
        narromi = rl.infer(dataset.knockouts[1:].copy(), "narromi")
        yield {"genes": size, "run": "`narromi`"} | compute_mean_metrics([(narromi, dataset.truth)])


def score_other_dream3() -> Rows:
    for size, name in OTHER_DREAM3:
        for perturbed in (True, False):
            run = run_on_dream3(size, name, perturbed=perturbed)
            yield {"network": f"{name}, {size} genes", "`perturbed`": perturbed} | compute_mean_metrics([run])
    runs = [run_on_dream3(size, name) for size, name in OTHER_DREAM3]
    yield {"network": "mean", "`perturbed`": True} | compute_mean_metrics(runs)
    for omega in (0.09, 0.3, 0.6, 0.9):
        runs = [run_on_dream3(size, name, perturbed=False, omega=omega) for size, name in OTHER_DREAM3]
        yield {"network": f"mean, omega {omega}", "`perturbed`": False} | compute_mean_metrics(runs)


def score_sos() -> Rows:
    dataset = rl.datasets.sos_steady_state()
    paper = {"preset": "paper", "theta": 0.001, "omega": 0.3, "sigma": 1}
    for method, parameters in (
        ("dbncs", paper),
        ("dbncs", {}),
        ("cmi2ni", {"theta": 0.001}),
        ("narromi", {}),
    ):
        run = rl.infer(dataset.data, method, **parameters), dataset.truth
        yield {"method": method, "parameters": parameters} | compute_mean_metrics([run], directed=False)


def score_paper_delays() -> Rows:
    for size, table in PAPER_DELAYS.items():
        dataset, rows = rl.datasets.dream3(size, "Yeast1"), [row.split() for row in table.split(",")]
        joined = AnnData(dataset.data.X, var=dataset.data.var)
        joined.obs["time"] = 10.0 * np.arange(joined.n_obs)
        for label, data in (
            ("joined", joined),
            ("apart", dataset.data),
            ("second", dataset.data[21:42].copy()),
        ):
            mutants = dataset.knockouts[1:].copy()
            net = rl.infer(data, "dbncs", steady_state=mutants, preset="paper", theta=PAPER_THETA[size])
            edges = net.edges.set_index(["source", "target"]).loc[[(f"G{x}", f"G{y}") for x, y, _ in rows]]
            same = (edges["lag"] == [int(lag) for *_, lag in rows]).sum()
            counts = {"edges": len(rows), "called": edges["called"].sum(), "same delay": same}
            yield {"genes": size, "series": label} | counts


def score_planted_delays() -> Rows:
    designs = {"21 even times": 21, "times 0, 1, 2, 4, 7, 11, 16, 20": [0, 1, 2, 4, 7, 11, 16, 20]}
    for label, times in designs.items():
        loaded = [rl.simulate(times=times, seed=seed) for seed in SEEDS]
        for parameters in ({}, {"theta": 0.03}, {"delay_by": "plain"}):
            runs = [(rl.infer(data, "dbncs", **parameters), truth) for data, truth in loaded]
            true = pd.concat(net.called.merge(truth.edges, on=["source", "target"]) for net, truth in runs)
            right = {"right delay": f"{(true['lag_x'] == true['lag_y']).mean():.0%}"}
            yield {"design": label, "parameters": parameters} | right | compute_mean_metrics(runs)


def score_dream4() -> Rows:
    runs = [("dbncs", {}), ("dbncs", {"theta": 0.03}), ("cmi2ni", {"theta": 0.03}), ("narromi", {})]
    for size in (10,) if QUICK else (10, 100):
        loaded = [rl.datasets.dream4(size, number) for number in range(1, 6)]
        for method, parameters in runs:
            nets = [(rl.infer(dataset.data, method, **parameters), dataset.truth) for dataset in loaded]
            yield {"genes": size, "method": method, "parameters": parameters} | compute_mean_metrics(
                nets, directed=True
            )


def count_null_calls() -> Rows:
    for design in NULL_DESIGNS:
        row: dict[str, object] = {"series by times": "{} by {}".format(*design)}
        for autocorrelation in (0.5, 0.8, 0.95):
            loaded = (
                simulate_autocorrelated(*design, autocorrelation=autocorrelation, seed=seed) for seed in SEEDS
            )
            called = [len(rl.infer(data, "dbncs").called) for data in loaded]
            row[f"AR {autocorrelation}"] = f"{np.mean(called):g}, {max(called)}"
        yield row


def score_search_bounds() -> Rows:
    data, truth = rl.simulate(60 if QUICK else 200)
    for theta in (None, 0.03):
        first = None
        for bound in ({}, {"max_neighbours": 200}, {"max_subsets": 20_000}):
            net = rl.infer(data, "dbncs", theta=theta, **bound)
            called = set(zip(net.called["source"], net.called["target"], strict=True))
            first = first or called
            yield {
                "theta": theta,
                "bound": bound,
                "edges changed": len(called ^ first),
            } | compute_mean_metrics([(net, truth)])


def compare_original_skeletons() -> Rows:
    inputs = {f"dream3_{size}_yeast1_ko": rl.datasets.dream3(size).knockouts[1:].copy() for size in (10, 50)}
    inputs |= {f"dream4_10_{number}": rl.datasets.dream4(10, number).data for number in range(1, 6)}
    inputs["sos_gardner"] = rl.datasets.sos_steady_state().data
    for name, data in inputs.items():
        theta = {"dream3_50_yeast1_ko": 0.023, "sos_gardner": 0.001}.get(name, 0.03)
        file = SHARED / "reference" / "cmi2ni_adjacency" / f"{name}_theta{theta}.tsv"
        original = set(pd.read_csv(file, sep="\t", index_col=0).stack().loc[lambda joined: joined > 0].index)
        called = rl.infer(data, "cmi2ni", theta=theta).called
        ours = set(zip(called["source"], called["target"], strict=True))
        counts = {"both": ours & original, "ours only": ours - original, "original only": original - ours}
        yield {"data": name, "theta": theta} | {label: len(pairs) // 2 for label, pairs in counts.items()}


def main() -> None:
    print_table("DREAM3 Yeast1", score_yeast1())
    print_table("The other DREAM3 networks", score_other_dream3())
    print_table("SOS, 9 genes, as undirected pairs", score_sos())
    print_table("The paper's delays", score_paper_delays())
    print_table("Planted delays", score_planted_delays())
    print_table("DREAM4 time series, mean of five networks", score_dream4())
    print_table("Called edges among 100 independent genes (mean, maximum)", count_null_calls())
    print_table("Lifting the bounds on the search", score_search_bounds())
    if (SHARED / "reference").is_dir():
        print_table("Pairs in the skeleton, beside the original CMI2NI", compare_original_skeletons())


if __name__ == "__main__":
    main()

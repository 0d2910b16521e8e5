"""python -m benchmarks.accuracy_kinetic [targets] [nulls] [real] [planning] [calibration]"""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import regulag as rl
from benchmarks.common import ROOT, print_table
from tests.designs import NULL_DESIGNS, simulate_autocorrelated, simulate_stimulus_response

UNEVEN_STEPS = (0, 1, 2, 4, 7, 11, 16, 20)
NETWORK_NUMBERS = range(1, 6)
Run = tuple[rl.Network, rl.Network]


def subsample_design(data: ad.AnnData, steps: Sequence[int], n_series: int | None = None) -> ad.AnnData:
    series = pd.factorize(data.obs["series"])[0]
    step = data.obs.groupby(series).cumcount()
    return data[step.isin(steps).to_numpy() & (series < (n_series or len(data)))].copy()


def load_cases(name: str) -> Iterator[tuple[ad.AnnData, rl.Network, dict[str, Any]]]:
    family, _, variant = name.partition(", ")
    if family == "simulated 50":
        yield from ((*rl.simulate(50, hubs=not variant, seed=seed), {}) for seed in range(10, 15))
        return
    collection, size = family.split()
    loader = {"DREAM4": rl.datasets.dream4, "DREAM3": rl.datasets.dream3, "GNW": rl.datasets.gnw}[collection]
    for member in {"DREAM3 50": ("Ecoli1", "Yeast1"), "GNW 16": range(1, 11)}.get(family, NETWORK_NUMBERS):
        dataset = loader(int(size), member)
        kept = {
            "uneven": (UNEVEN_STEPS, None),
            "3 uneven series": (UNEVEN_STEPS, 3),
            "short": (UNEVEN_STEPS[:7], 3),
        }.get(variant)
        options = {"steady_state": dataset.knockouts} if variant == "knock-outs" else {}
        yield subsample_design(dataset.data, *kept) if kept else dataset.data, dataset.truth, options


@cache
def infer_cases(name: str, seed: int = 0) -> list[Run]:
    return [(rl.infer(data, seed=seed, **options), truth) for data, truth, options in load_cases(name)]


def join_true_positives(name: str) -> pd.DataFrame:
    """The called edges that are true, with their true signs and lags."""
    return pd.concat(
        net.called.merge(truth.called, on=["source", "target"]) for net, truth in infer_cases(name)
    )


def report_targets() -> None:
    rows = []
    for name in (
        *(
            "DREAM4 100",
            "DREAM4 100, uneven",
            "DREAM4 100, 3 uneven series",
            "DREAM4 100, knock-outs",
            "DREAM4 10",
            "DREAM4 10, short",
        ),
        *("GNW 16", "simulated 50", "simulated 50, no hubs", "GNW 32", "DREAM3 50"),
    ):
        scores = pd.DataFrame(rl.evaluate(net, truth) for net, truth in infer_cases(name))
        called = scores["tp"] + scores["fp"]
        signed, with_lag = (
            join_true_positives(name).query("sign_y != 0"),
            join_true_positives(name).dropna(subset="lag_y"),
        )
        rows.append(
            {
                "data": name,
                "AUPR": scores["aupr"].mean(),
                "chance": scores["chance"].mean(),
                "true / called": f"{scores['tp'].sum()} / {called.sum()}",
                "precision": scores["precision"][called > 0].mean(),
                "recall": scores["tpr"].mean(),
                "correct sign": (signed["sign_x"] == signed["sign_y"]).mean() if len(signed) else None,
                "lag within 1": ((with_lag["lag_x"] - with_lag["lag_y"]).abs() <= 1).mean()
                if len(with_lag)
                else None,
            }
        )
    print_table("Simulated networks", rows)

    def compute_jaccard_index(first: Run, second: Run) -> float:
        one, other = (set(net.called["source"] + " " + net.called["target"]) for net, _ in (first, second))
        return len(one & other) / len(one | other)

    rows = [
        {
            "data": name,
            "shared": np.mean(list(map(compute_jaccard_index, infer_cases(name), infer_cases(name, 1)))),
        }
        for name in ("DREAM4 100", "DREAM4 100, uneven")
    ]
    print_table("Called edges that two seeds share", rows)


def report_nulls() -> None:
    designs = {
        f"100 autocorrelated genes, {n_series} series of {n_times}": [
            simulate_autocorrelated(n_series, n_times, autocorrelation=autocorrelation, seed=seed)
            for seed, autocorrelation in enumerate((0.5, 0.7, 0.8, 0.9, 0.95))
        ]
        for n_series, n_times in NULL_DESIGNS
    }
    designs["300 genes that respond to one stimulus"] = [
        simulate_stimulus_response(noise=noise, seed=seed)
        for seed, noise in enumerate((0.05, 0.1, 0.2, 0.3, 0.5))
    ]
    rows = [
        {"data": name, "edges called": [len(rl.infer(dataset).called) for dataset in data]}
        for name, data in designs.items()
    ]
    print_table("Unconnected genes, five data sets each", rows)


def report_real() -> None:
    rows = []
    data_sets = {"SOS": rl.datasets.sos(), "IRMA": rl.datasets.irma()}
    data_sets |= {"E. coli": rl.datasets.microarray("ecoli"), "yeast": rl.datasets.microarray("cerevisiae")}
    for name, dataset in data_sets.items():
        net = rl.infer(dataset.data, regulators=dataset.regulators)
        forest = rl.infer(dataset.data, "dyngenie3", regulators=dataset.regulators, n_trees=100)
        (aupr, chance), (forest_aupr, _) = (score_network(result, dataset.truth) for result in (net, forest))
        rows.append(
            {
                "data": name,
                "chance": chance,
                "kinetic": aupr,
                "dyngenie3": forest_aupr,
                "called": len(net.called),
            }
        )
    print_table("Real data: AUPR", rows)


def score_network(net: rl.Network, truth: rl.Network) -> tuple[float, float]:
    """Return the AUPR and its chance level. In a large `net`, only the regulators of `truth` count."""
    true = truth.called.query("source != target")[["source", "target"]]
    edges = net.edges[net.edges["source"].isin(true["source"])] if len(net.genes) > 100 else net.edges
    is_true = pd.MultiIndex.from_frame(edges[["source", "target"]]).isin(pd.MultiIndex.from_frame(true))
    return average_precision_score(is_true, edges["score"]), is_true.mean()


def report_planning() -> None:
    sets, rows = [rl.datasets.dream4(100, number) for number in NETWORK_NUMBERS], []
    for n_times in (5, 8, 12, 20):
        row: dict[str, object] = {"times": n_times}
        steps = np.linspace(0, 20, n_times).round().astype(int).tolist()
        for n_series in (1, 3, 10):
            scores = pd.DataFrame(
                rl.evaluate(rl.infer(subsample_design(dataset.data, steps, n_series)), dataset.truth)
                for dataset in sets
            )
            calls = f"{scores['tp'].sum()} / {(scores['tp'] + scores['fp']).sum()}"
            row[f"{n_series} series"] = f"{scores['aupr'].mean():.2f} ({calls})"
        rows.append(row)
    print_table("DREAM4, 100 genes, thinned evenly: AUPR (true / called over five networks)", rows)


def report_calibration() -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    colours = ("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#CC79A7")
    names = ("DREAM4 100", "DREAM4 100, uneven", "GNW 32", "DREAM3 50", "simulated 50, no hubs")
    for name, colour in zip(names, colours, strict=True):
        edges = pd.concat(
            net.edges.merge(truth.called[["source", "target"]].assign(true=1.0), how="left").fillna(
                {"true": 0}
            )
            for net, truth in infer_cases(name)
        )
        bins = edges.groupby(pd.cut(edges["score"], [0, 0.03, 0.1, 0.3, 0.6, 0.9, 1]), observed=True)
        axes.plot(bins["score"].mean(), bins["true"].mean(), "o-", color=colour, label=name)
    axes.set(xlabel="score", ylabel="fraction of edges that are true")
    axes.legend(frameon=False, fontsize=9)
    figure.savefig(ROOT / "docs" / "images" / "calibration.png", dpi=110)


if __name__ == "__main__":
    parts = {
        name.removeprefix("report_"): part for name, part in globals().items() if name.startswith("report_")
    }
    for name in sys.argv[1:] or parts:
        parts[name]()

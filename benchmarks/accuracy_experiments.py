"""Accuracy of the knock-out predictions, the experiment ranking and the cross-validation.

Run `python -m benchmarks.accuracy_experiments [knockouts] [ranking] [validation]`.
"""

import sys
from functools import cache

import anndata as ad
import numpy as np
import pandas as pd

import regulag as rl
from benchmarks.common import QUICK, print_table

NUMBERS = range(1, 2 if QUICK else 6)
SIZE = 10 if QUICK else 100
KNOCKOUT_COUNT = SIZE // 10
RANDOM_SETS = 1 if QUICK else 3
LARGE_CHANGE = 0.15  # a sixth of the range of the values, and three times their typical noise


@cache
def infer_dream(challenge: int, size: int, name: int | str) -> tuple[rl.datasets.Dataset, rl.Network]:
    dataset = (rl.datasets.dream4 if challenge == 4 else rl.datasets.dream3)(size, name)
    return dataset, rl.infer(dataset.data, progress=False)


def score_knockouts(challenge: int, size: int, name: int | str) -> dict[str, float]:
    dataset, net = infer_dream(challenge, size, name)
    mutants, genes = dataset.knockouts.to_df(), net.genes
    tables = [rl.tl.predict_knockout(net, gene).loc[genes] for gene in genes]
    is_pair = ~np.eye(len(genes), dtype=bool)
    change, lower, upper = (
        np.array([table[key] for table in tables])[is_pair] for key in ("change", "lower", "upper")
    )
    # DREAM4 starts each series at the wild type. DREAM3 starts at random, so the mutants' median stands in.
    is_start = dataset.data.obs["time"] == 0
    control = dataset.data[is_start].to_df().mean() if challenge == 4 else mutants.median()
    measured, from_one_sample = (
        (mutants.loc[genes] - level)[genes].to_numpy()[is_pair]
        for level in (control, mutants.loc["wild type"])
    )
    is_covered = (lower <= measured) & (measured <= upper)
    return {
        "correlation": np.corrcoef(change, measured)[0, 1],
        "against one wild-type sample": np.corrcoef(change, from_one_sample)[0, 1],
        "coverage": is_covered.mean(),
        "of large predictions": pd.Series(is_covered)[np.abs(change) > LARGE_CHANGE].mean(),
        "of large measurements": is_covered[np.abs(measured) > LARGE_CHANGE].mean(),
    }


def report_knockouts() -> None:
    groups = {
        f"DREAM4, {size} genes": [(4, size, number) for number in NUMBERS] for size in sorted({SIZE, 10})
    }
    if not QUICK:
        groups["DREAM3, 50 genes"] = [(3, 50, name) for name in ("Ecoli1", "Yeast1")]
        groups["DREAM3, 10 genes"] = [
            (3, 10, name) for name in ("Ecoli1", "Ecoli2", "Yeast1", "Yeast2", "Yeast3")
        ]
    rows = [
        {"data": label, **pd.DataFrame([score_knockouts(*key) for key in keys]).mean()}
        for label, keys in groups.items()
    ]
    print_table("Predicted and measured knock-outs, with 90% intervals", rows)


def score_rankings(number: int) -> dict[str, float]:
    dataset, net = infer_dream(4, SIZE, number)
    rng = np.random.default_rng(number)

    def compute_gain(genes: list[str]) -> float:
        refitted = rl.infer(
            dataset.data, steady_state=dataset.knockouts[["wild type", *genes]].copy(), progress=False
        )
        return rl.evaluate(refitted, dataset.truth)["aupr"] - rl.evaluate(net, dataset.truth)["aupr"]

    random_sets = [rng.choice(net.genes, KNOCKOUT_COUNT, replace=False) for _ in range(RANDOM_SETS)]
    return {
        "rank_experiments": compute_gain(rl.tl.rank_experiments(net).index[:KNOCKOUT_COUNT]),
        "top hubs": compute_gain(net.regulators().index[:KNOCKOUT_COUNT]),
        "random": np.mean([compute_gain(genes) for genes in random_sets]),
    }


def report_ranking() -> None:
    table = pd.DataFrame([score_rankings(number) for number in NUMBERS], NUMBERS)
    table.loc["mean"] = table.mean()
    print_table(
        f"Gain in AUPR from {KNOCKOUT_COUNT} knock-outs",
        table.reset_index(names="network").to_dict("records"),
    )


def simulate_unconnected(series_count: int, time_count: int, *, shares_profiles: bool) -> ad.AnnData:
    """Return 40 independent autoregressive genes, optionally with a profile that all series repeat."""
    rng = np.random.default_rng(7)
    values = rng.normal(size=(series_count + 1, time_count, 40))
    for time in range(1, time_count):
        values[:, time] = 0.8 * values[:, time - 1] + 0.6 * values[:, time]
    values = (values[1:] + 3 * shares_profiles * values[0]).reshape(-1, 40)
    series, times = np.divmod(np.arange(len(values)), time_count)
    design = pd.DataFrame({"series": series.astype(str), "time": times}).rename(index=str)
    return ad.AnnData(values + 0.3 * rng.normal(size=values.shape), obs=design)


def report_validation() -> None:
    simulated = rl.simulate(SIZE // 2, seed=5)[0]
    cases = [("rl.simulate", simulated, "series"), ("rl.simulate", simulated, "times")]
    if not QUICK:
        cases += [
            ("DREAM4, 100 genes, network 2", rl.datasets.dream4(100, 2).data, "series"),
            ("SOS", rl.datasets.sos().data, "series"),
            ("Independent genes, 10 series", simulate_unconnected(10, 21, shares_profiles=False), "series"),
            ("Independent genes, 1 series", simulate_unconnected(1, 21, shares_profiles=False), "times"),
            (
                "Unconnected genes with one stimulus",
                simulate_unconnected(4, 12, shares_profiles=True),
                "series",
            ),
        ]
    rows = [
        {
            "data": label,
            "held out": hold_out,
            **rl.tl.cross_validate(data, hold_out=hold_out, progress=False).total,
        }
        for label, data, hold_out in cases
    ]
    print_table("Cross-validation", rows)


if __name__ == "__main__":
    REPORTS = {"knockouts": report_knockouts, "ranking": report_ranking, "validation": report_validation}
    for part in sys.argv[1:] or REPORTS:
        REPORTS[part]()

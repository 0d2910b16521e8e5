"""The comparisons of the MICRAT and DBNCS papers, with every method in the registry.

Name tables to print only those: `python -m benchmarks.accuracy_papers sos dream3-10`.
"""

import logging
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

import regulag as rl
from benchmarks.common import QUICK, print_table
from regulag.compare.api import Comparison
from regulag.methods.registry import get_method

METHODS = ["aracne", "micrat", "dbncs"] if QUICK else list(rl.methods.REGISTRY)
_COLUMNS = {
    "aupr": "AUPR",
    "auroc": "AUROC",
    "tp": "true",
    "fp": "false",
    "tpr": "TPR",
    "fpr": "FPR",
    "precision": "PPV",
    "accuracy": "ACC",
    "f1": "F",
    "mcc": "MCC",
}


def list_configurations(
    n_trees: int, **as_published: dict[str, Any]
) -> dict[str, tuple[str, dict[str, Any]]]:
    """Every method, and a second row for each whose paper gives settings for this data."""
    configurations = {}
    for name in METHODS:
        declared = {parameter for parameter, _, _ in get_method(name).describe()}
        settings: dict[str, Any] = {"n_trees": n_trees} if "n_trees" in declared else {}
        if "edges_per_target" in declared:  # the papers threshold these rankings without a significance test
            settings["error_rate"] = 1
        configurations[name] = name, settings
        if name in as_published:
            configurations[f"{name}, paper's settings"] = name, {"preset": "paper"} | as_published[name]
    return configurations


def print_mean_metrics(
    title: str, comparisons: Iterable[Comparison], failures: dict[str, str] | None = None
) -> None:
    """Print the mean over the comparisons, for the methods that finished in all of them."""
    comparisons = list(comparisons)
    failures = (failures or {}) | {
        label: reason for item in comparisons for label, reason in item.failures.items()
    }
    stacked = pd.concat([item.table for item in comparisons]).drop(index=list(failures), errors="ignore")
    means = stacked[[*_COLUMNS, "chance"]].groupby("method", sort=False).mean()
    rows = [
        {"method": label}
        | {
            heading: format(row[name], "g" if name in ("tp", "fp") else ".3f")
            for name, heading in _COLUMNS.items()
        }
        for label, row in means.iterrows()
    ]
    print_table(f"{title} (chance AUPR {means['chance'].iloc[0]:.3f})", rows)
    for label, reason in failures.items():
        print(f"Omitted, {label}: {reason}\n")


def compare_on_dream4(size: int, theta: float, n_trees: int) -> None:
    methods = list_configurations(n_trees, micrat={"theta": theta})
    for name, settings in methods.values():
        if size == 100 and name.startswith("bnlearn"):
            settings["max_sx"] = 3  # the subsets to test are otherwise unbounded
    sets = (rl.datasets.dream4(size, number) for number in range(1, 2 if QUICK else 6))
    print_mean_metrics(
        f"DREAM4, {size} genes, mean of five networks, {n_trees} trees",
        (rl.compare(item.data, methods, truth=item.truth) for item in sets),
    )


def compare_on_sos() -> None:
    methods = list_configurations(300, micrat={"theta": 0.1})
    item = rl.datasets.sos(1)
    print_mean_metrics(
        "SOS, 8 genes, first experiment, 300 trees", [rl.compare(item.data, methods, truth=item.truth)]
    )


def compare_on_dream3(size: int, theta: float, omega: float, n_trees: int) -> None:
    """As in the paper, methods that need no times see the knock-outs alone."""
    item = rl.datasets.dream3(size, "Yeast1")
    knockouts = item.knockouts[item.knockouts.obs["perturbed"].isin(item.data.var_names)].copy()
    unlabelled = knockouts.copy()
    del unlabelled.obs["perturbed"]
    networks, failures = {}, {}
    for label, (name, settings) in list_configurations(
        n_trees, dbncs={"theta": theta, "omega": omega}
    ).items():
        method = get_method(name)
        try:
            if "steady_state" in method.uses:
                steady = knockouts if label == name else unlabelled
                networks[label] = rl.infer(item.data, name, steady_state=steady, **settings)
            else:
                networks[label] = rl.infer(
                    item.data if method.min_transitions else knockouts, name, **settings
                )
        except rl.InputError as error:
            failures[label] = str(error)
    comparison = rl.compare(networks, truth=item.truth)
    print_mean_metrics(f"DREAM3 Yeast1, {size} genes, {n_trees} trees", [comparison], failures)


def compare_on_sos_steady_state() -> None:
    methods = list_configurations(300, dbncs={"theta": 0.001, "omega": 0.3, "sigma": 1})
    untimed = {label: entry for label, entry in methods.items() if not get_method(entry[0]).min_transitions}
    item = rl.datasets.sos_steady_state()
    comparison = rl.compare(item.data, untimed, truth=item.truth, directed=False)
    print_mean_metrics("SOS, 9 genes at steady state, undirected, 300 trees", [comparison])


TABLES = {
    "dream4-10": partial(compare_on_dream4, 10, theta=0.43, n_trees=300),
    "dream4-100": partial(compare_on_dream4, 100, theta=0.15, n_trees=20),
    "sos": compare_on_sos,
    "dream3-10": partial(compare_on_dream3, 10, theta=0.03, omega=0.09, n_trees=300),
    "dream3-50": partial(compare_on_dream3, 50, theta=0.023, omega=0.9, n_trees=50),
    "sos-steady": compare_on_sos_steady_state,
}


def main(names: Iterable[str] = ()) -> None:
    logging.getLogger("regulag").setLevel(logging.ERROR)  # failures are printed under each table
    for name in names or [name for name in TABLES if not (QUICK and name.endswith(("50", "100")))]:
        TABLES[name]()


if __name__ == "__main__":
    main(sys.argv[1:])

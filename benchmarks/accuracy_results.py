"""How well the regulator ranking finds the true hubs, and whether stable edges are more often true."""

import pandas as pd

import regulag as rl
from benchmarks.common import QUICK, print_table

METHODS = ["dbncs"] if QUICK else ["kinetic", "dbncs", "micrat"]
NUMBERS = range(1, 2 if QUICK else 6)
TOP_COUNT, REFITS, STABLE = 5, 5, 0.8


def generate_designs():
    for number in NUMBERS:
        dream = rl.datasets.dream4(100, number)
        yield "DREAM4", dream.data, dream.truth
        yield "simulated, 10 series of 21 times", *rl.simulate(100, seed=number)
        short = rl.simulate(100, n_series=3, times=8, n_replicates=3, seed=number)
        yield "simulated, 3 series of 8 times", *short


def print_regulator_ranking() -> None:
    rows = []
    for design, data, truth in generate_designs():
        degree = truth.called["source"].value_counts().reindex(data.var_names, fill_value=0)
        row = {"data": design, "best possible": degree.nlargest(TOP_COUNT).mean(), "chance": degree.mean()}
        for method in METHODS:
            row[method] = degree[rl.infer(data, method).regulators().index[:TOP_COUNT]].mean()
        rows.append(row)
    means = pd.DataFrame(rows).groupby("data", sort=False).mean().reset_index()
    print_table(f"True targets of each of the first {TOP_COUNT} regulators", means.to_dict("records"))


def print_stability() -> None:
    rows = []
    for method in METHODS[:2]:
        tables = []
        for number in NUMBERS:
            dream = rl.datasets.dream4(100, number)
            called = rl.infer(dream.data, method, stability=REFITS).called.set_index(["source", "target"])
            true = called.index.isin(dream.truth.called.set_index(["source", "target"]).index)
            tables.append(pd.DataFrame({"stable": called["stability"].to_numpy() >= STABLE, "true": true}))
        row = {"method": method}
        for stable, edges in pd.concat(tables).groupby("stable")["true"]:
            row[f"stability {'from' if stable else 'below'} {STABLE}"] = f"{edges.mean():.0%} of {len(edges)}"
        rows.append(row)
    print_table(f"Called edges that are true, DREAM4, 100 genes, {REFITS} refits", rows)


def main() -> None:
    print_regulator_ranking()
    print_stability()


if __name__ == "__main__":
    main()

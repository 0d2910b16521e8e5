"""`kinetic` on one core, beside scikit-learn forests of 100 trees that try every regulator at each split."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import regulag as rl
from benchmarks.common import QUICK, measure_seconds, print_table


def measure_case(name: str, data, sampled_count: int = 20) -> dict[str, object]:
    values, gene_count = np.asarray(data.X), data.n_vars
    transitions = np.flatnonzero(np.diff(data.obs["time"]) > 0)
    sampled = range(0, gene_count, max(gene_count // sampled_count, 1))

    def fit_forests() -> None:
        for gene in sampled:
            forest = RandomForestRegressor(100, max_features=None, random_state=0)
            forest.fit(np.delete(values[transitions], gene, axis=1), values[transitions + 1, gene])

    kinetic_seconds = measure_seconds(lambda: rl.infer(data, n_jobs=1))
    forest_seconds = measure_seconds(fit_forests, repeats=1, warm_up=False) * gene_count / len(sampled)
    return {
        "data": name,
        "kinetic, s": kinetic_seconds,
        "forests, s": forest_seconds,
        "times as fast": forest_seconds / kinetic_seconds,
    }


def main() -> None:
    if QUICK:
        rows = [measure_case("simulated, 10 genes", rl.simulate(10)[0], 2)]
    else:
        rows = [
            measure_case("DREAM4, 100 genes", rl.datasets.dream4(100, 1).data),
            measure_case("DREAM4, 10 genes", rl.datasets.dream4(10, 1).data),
            measure_case("simulated, 100 genes, 210 samples", rl.simulate(100, seed=21)[0]),
            measure_case(
                "simulated, 1,000 genes, 24 samples", rl.simulate(1000, n_series=3, times=8, seed=21)[0]
            ),
        ]
    print_table("kinetic against forests, whose time is scaled up from 20 targets", rows)


if __name__ == "__main__":
    main()

"""MIC beside minepy on one core, and on two threads."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.common import QUICK, measure_seconds, print_table
from regulag._utils.typing import Floats
from regulag.stats import mic_matrix

Rows = Iterator[dict[str, object]]
# Samples, and as many genes as minepy does in a few seconds.
SIZES = (
    [(12, 30)]
    if QUICK
    else [(8, 800), (12, 800), (21, 400), (24, 400), (50, 120), (105, 60), (210, 40), (1000, 14)]
)


def simulate_values(n_samples: int, n_genes: int) -> dict[str, Floats]:
    rng = np.random.default_rng(0)
    return {
        "noise": rng.normal(size=(n_samples, n_genes)),
        "random walks": rng.normal(size=(n_samples, n_genes)).cumsum(axis=0),
        "counts, mean 3": rng.poisson(3, (n_samples, max(n_genes, 30))).astype(float),
    }


def compare_with_minepy() -> Rows:
    import minepy

    for n_samples, n_genes in SIZES:
        for kind, values in simulate_values(n_samples, n_genes).items():
            results: list[Floats] = []

            def run_minepy(values: Floats = values, results: list[Floats] = results) -> None:
                results.append(minepy.pstats(values.T.copy(), alpha=0.6, c=15, est="mic_approx")[0])

            theirs, ours = (
                measure_seconds(run_minepy, repeats=1, warm_up=False),
                measure_seconds(partial(mic_matrix, values)),
            )
            difference = mic_matrix(values)[np.triu_indices(values.shape[1], 1)] - results[0]
            yield {
                "samples": n_samples,
                "genes": values.shape[1],
                "values": kind,
                "minepy, µs a pair": 1e6 * theirs / len(difference),
                "regulag, µs a pair": 1e6 * ours / len(difference),
                "times as fast": theirs / ours,
                "largest difference": float(np.abs(difference).max()),
            }


def time_two_threads() -> Rows:
    for n_samples, n_genes in SIZES if QUICK else [(24, 3000), (50, 1000), (210, 200), (1000, 48)]:
        values = simulate_values(n_samples, n_genes)["noise"]
        one, two = (measure_seconds(partial(mic_matrix, values, n_jobs)) for n_jobs in (1, 2))
        yield {
            "samples": n_samples,
            "genes": n_genes,
            "one, s": one,
            "two, s": two,
            "times as fast": one / two,
        }


def main() -> None:
    print_table("MIC on two threads", time_two_threads())
    try:
        print_table("MIC on one core, beside minepy", compare_with_minepy())
    except ImportError:
        print("minepy is missing, so MIC was not timed beside it. Run scripts/install_minepy.py.\n")


if __name__ == "__main__":
    main()

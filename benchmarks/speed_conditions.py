"""The run time of `compare_conditions` beside PyDESeq2, from the same counts, on one core."""

from functools import partial

from benchmarks.accuracy_conditions import run_pydeseq2, run_regulag
from benchmarks.common import QUICK, measure_seconds, print_table
from tests.conditions import simulate_conditions


def measure_size(gene_count: int) -> dict[str, float]:
    adata, _ = simulate_conditions(3, gene_count=gene_count)
    seconds = measure_seconds(partial(run_regulag, adata))
    peer_seconds = measure_seconds(partial(run_pydeseq2, adata), repeats=1, warm_up=False)
    return {
        "genes": gene_count,
        "regulag (s)": seconds,
        "PyDESeq2 (s)": peer_seconds,
        "ratio": peer_seconds / seconds,
    }


def main() -> None:
    print_table(
        "Two conditions, 6 times, 3 replicates", map(measure_size, [100] if QUICK else [2000, 20_000])
    )


if __name__ == "__main__":
    main()

"""False edges among independent genes that were sequenced with unequal library sizes."""

from itertools import product

import regulag as rl
from benchmarks.common import QUICK, print_table
from tests.counts import simulate_counts

DESIGNS = [(3, 8, 3), (1, 30, 1), (4, 12, 1)]  # series, times, replicates
LEVELS = {"1": (1, 0.05), "10": (10, 0.05), "300": (300, 0.1), "300, Poisson": (300, 1e-6)}


def count_max_calls(method: str, mean: float, dispersion: float) -> int:
    cases = list(product(DESIGNS, ["drift", "random"]))[: 1 if QUICK else None]
    data = (
        simulate_counts(*design, depth=depth, mean=mean, dispersion=dispersion)[0] for design, depth in cases
    )
    return max(len(rl.infer(adata, method, progress=False).called) for adata in data)


def main() -> None:
    rows = (
        {"typical count": name}
        | {method: count_max_calls(method, *level) for method in ("kinetic", "micrat", "dbncs")}
        for name, level in list(LEVELS.items())[: 1 if QUICK else None]
    )
    print_table("Maximum number of edges called among 200 independent genes", rows)


if __name__ == "__main__":
    main()

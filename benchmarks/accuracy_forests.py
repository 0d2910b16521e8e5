"""Our GENIE3 and dynGENIE3 beside the originals, on DREAM4 at the same settings."""

import numpy as np

import regulag as rl
from benchmarks.common import QUICK, print_table

# Genes, method, regulators tried per split, trees, and the original's mean AUPR over the five networks
# (GENIE3 1.17.1 and dynGENIE3's R package).
SETTINGS = [
    (10, "genie3", "sqrt", 1000, 0.375),
    (10, "dyngenie3", "sqrt", 1000, 0.519),
    (10, "dyngenie3", "all", 1000, 0.595),
    (100, "genie3", "sqrt", 100, 0.076),
    (100, "dyngenie3", "all", 100, 0.216),
]


def compute_aupr(size: int, number: int, method: str, max_features: str, n_trees: int) -> float:
    dataset = rl.datasets.dream4(size, number)
    return rl.evaluate(
        rl.infer(dataset.data, method, max_features=max_features, n_trees=n_trees, progress=False),
        dataset.truth,
    )["aupr"]


def main() -> None:
    rows = []
    for size, method, max_features, n_trees, original in SETTINGS[:1] if QUICK else SETTINGS:
        n_trees = 10 if QUICK else n_trees
        ours = np.mean([compute_aupr(size, number, method, max_features, n_trees) for number in range(1, 6)])
        settings = {"genes": size, "method": method, "max_features": max_features, "n_trees": n_trees}
        rows.append(settings | {"AUPR": f"{ours:.3f}", "the original's": original})
    print_table("Forests on DREAM4, mean of five networks", rows)


if __name__ == "__main__":
    main()

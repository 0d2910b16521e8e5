"""What R adds to a run, beside the same run in the same Python. Needs `scripts/setup_r.sh`."""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

import regulag as rl
from benchmarks.common import QUICK, ROOT, ProcessCost, measure_process, print_table

IN_R_ENVIRONMENT = ("bash", "-c", 'source scripts/r_env.sh && exec "$@"', "-")
# Method, genes, series and times. 1,000 genes give the longest list of edges, and so the most to convert.
RUNS = [("dbncs", 10, 5, 21), ("kinetic", 100, 10, 21), ("micrat", 300, 10, 21), ("dbncs", 1000, 10, 21)]


def time_in_python(path: str, n_genes: int, n_series: int, n_times: int, method: str, repeats: int) -> None:
    """The Python equivalent of speed_r.R."""
    from anndata import AnnData

    data = AnnData(np.fromfile(path).reshape(-1, n_genes))
    data.var_names = [f"G{gene + 1}" for gene in range(n_genes)]
    data.obs["time"] = np.tile(np.arange(n_times), n_series)
    data.obs["series"] = np.repeat([f"S{series + 1}" for series in range(n_series)], n_times)
    for repeat in range(repeats + 1):
        start = perf_counter()
        rl.infer(data, method, progress=False)
        if repeat:
            print(perf_counter() - start)


def time_both_languages(
    directory: str, method: str, size: list[int], repeats: int
) -> tuple[ProcessCost, ProcessCost]:
    arguments = (f"{directory}/values", *size, method, repeats)
    code = f"from benchmarks.speed_r import time_in_python; time_in_python{arguments!r}"
    python = measure_process([*IN_R_ENVIRONMENT, "python", "-c", code])
    return python, measure_process(
        [*IN_R_ENVIRONMENT, "Rscript", "benchmarks/speed_r.R", *arguments], R_LIBS=directory
    )


def main() -> None:
    if not (ROOT / ".renv").is_dir():
        print("Omitted: R, which scripts/setup_r.sh sets up.", file=sys.stderr)
        return
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        measure_process([*IN_R_ENVIRONMENT, "R", "CMD", "INSTALL", f"--library={directory}", "r_bridge"])
        for method, *size in RUNS[:1] if QUICK else RUNS:
            values = rl.simulate(size[0], n_series=size[1], times=size[2])[0].X
            np.asarray(values, np.float64).tofile(Path(directory, "values"))
            warm = time_both_languages(directory, method, size, 1 if QUICK else 3)
            python, r = (min(map(float, cost.output.split())) for cost in warm)
            cold = time_both_languages(directory, method, size, 0)
            rows.append(
                {
                    "run": f"{method}, {size[0]:,} genes",
                    "Python, warm (s)": python,
                    "R, warm (s)": r,
                    "R adds": f"{r / python - 1:.0%}",
                    "Python, cold (s)": cold[0].seconds,
                    "R, cold (s)": cold[1].seconds,
                    "Python (MB)": cold[0].peak_mb,
                    "R (MB)": cold[1].peak_mb,
                }
            )
    print_table("R beside Python. Warm: the call alone. Cold: a whole process, with kernels cached", rows)


if __name__ == "__main__":
    main()

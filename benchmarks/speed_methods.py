"""Every native method on DREAM4, from Python and the command line, cold and warm."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import regulag as rl
from benchmarks import peers
from benchmarks.common import QUICK, REGULAG, measure_process, measure_seconds, print_table
from regulag.methods.registry import get_method

METHODS = ["clr", "dbncs"] if QUICK else [name for name in rl.methods.REGISTRY if "::" not in name]
_FORESTS = ("genie3", "dyngenie3")
_TREE_COUNT = 10  # their time grows with the trees, for us and for the peer


def get_series_path(size: int) -> Path:
    return rl.datasets.path(f"dream4/insilico_size{size}_1/insilico_size{size}_1_timeseries.tsv")


def build_command(method: str, size: int, directory: str) -> list[object]:
    trees = ["--param", f"n_trees={_TREE_COUNT}"] * (method in _FORESTS)
    return [
        *REGULAG,
        "infer",
        get_series_path(size),
        "-m",
        method,
        *trees,
        "-o",
        Path(directory, "network.tsv"),
    ]


def time_start_up() -> list[dict[str, object]]:
    """The first run has an empty cache. Warm runs alternate with the imports that they are measured by."""
    imports = [sys.executable, "-c", "import anndata, numba"]
    rows: list[dict[str, object]] = [
        {
            "run": "regulag --help",
            "warm (s)": min(measure_process([*REGULAG, "--help"]).seconds for _ in range(3)),
        }
    ]
    for method in METHODS:
        with TemporaryDirectory() as cache:
            run = build_command(method, 10, cache)
            cold = measure_process(run, NUMBA_CACHE_DIR=cache)
            modules = {path.name.split(".")[0] for path in Path(cache).rglob("*.nbc")}
            repeats = 3 if method in ("kinetic", "micrat", "dbncs") and not QUICK else 1
            pairs = [
                (measure_process(run, NUMBA_CACHE_DIR=cache), measure_process(imports))
                for _ in range(repeats)
            ]
        warm, baseline = (min(costs) for costs in zip(*pairs, strict=True))
        rows.append(
            {
                "run": method,
                "warm (s)": warm.seconds,
                "import anndata, numba (s)": baseline.seconds,
                "ratio": warm.seconds / baseline.seconds,
                "peak MB": warm.peak_mb,
                "first run (s)": cold.seconds,
                "compiles": ", ".join(sorted(modules)) or "nothing",
            }
        )
    return rows


def time_on_one_core(size: int) -> list[dict[str, object]]:
    data = rl.read(get_series_path(size))
    boosting = peers.estimate_grnboost2_seconds(data.to_df(), data.var_names, 10)
    rows: list[dict[str, object]] = []
    for method in METHODS:
        parameters = {"n_trees": _TREE_COUNT} if method in _FORESTS else {}
        ours = measure_seconds(
            partial(rl.infer, data, method, n_jobs=1, progress=False, **parameters), repeats=1
        )
        peer, theirs = "GRNBoost2", boosting
        if method in _FORESTS:
            peer = "scikit-learn's forest"
            theirs = peers.estimate_forest_seconds(data.X, _TREE_COUNT, get_method(method)().max_features, 10)
        row = {
            "method": method,
            "Python (s)": ours,
            "peer": peer,
            "peer (s)": theirs,
            "times as fast": theirs / ours,
        }
        if size > 10:
            with TemporaryDirectory() as directory:
                cost = measure_process([*build_command(method, size, directory), "--jobs", 1])
            row |= {"command line (s)": cost.seconds, "peak MB": cost.peak_mb}
        rows.append(row)
    return rows


def main() -> None:
    forests = f"forests of {_TREE_COUNT} trees"
    print_table(f"Start-up: 10 genes from the command line ({forests})", time_start_up())
    for size in (10, 100):
        print_table(f"{size} genes on one core ({forests})", time_on_one_core(size))


if __name__ == "__main__":
    main()

"""Data paths, timers and the table printer of the benchmarks."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
if (SHARED / "data").is_dir():
    os.environ.setdefault("REGULAG_DATA", str(SHARED / "data"))

REGULAG = (sys.executable, "-m", "regulag")
SINGLE_THREAD_ENVIRONMENT = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

# Set by `python -m benchmarks --quick`, which only checks that the benchmarks work.
QUICK = bool(os.environ.get("REGULAG_BENCHMARK_QUICK"))


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def measure_seconds(function: Callable[[], object], *, repeats: int = 3, warm_up: bool = True) -> float:
    """Return the shortest of `repeats` runs, in seconds. The warm-up run compiles and fills caches."""
    if warm_up:
        function()
    seconds = []
    for _ in range(1 if QUICK else repeats):
        start = perf_counter()
        function()
        seconds.append(perf_counter() - start)
    return min(seconds)


def measure_process(command: Sequence[object], **environment: object) -> ProcessCost:
    """Run a command, and return its wall and CPU time, its peak resident memory and its output."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.NamedTemporaryFile("r") as report:
        # A child's peak memory starts at its parent's, so a small intermediate process starts it.
        arguments = [sys.executable, "-S", ROOT / "benchmarks" / "meter.py", report.name, *command]
        process = subprocess.run(
            list(map(str, arguments)), env=variables, cwd=ROOT, capture_output=True, text=True
        )
        if process.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{process.stderr}")
        seconds, cpu_seconds, peak_mb = map(float, report.read().split())
    return ProcessCost(seconds, cpu_seconds, peak_mb, process.stdout)


def print_table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print rows as a Markdown table, whose columns are the rows' keys."""
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        columns,
        ["---"] * len(columns),
        *([_format_cell(row.get(name)) for name in columns] for row in rows),
    ]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)

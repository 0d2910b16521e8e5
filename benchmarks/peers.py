"""Peer programs, run from their own packages on one core.

arboreto and Inferelator are optional: `pip install arboreto inferelator pyarrow`. They run in the
interpreter that the environment variable `REGULAG_PEER_PYTHON` names, and by default in this one.
"""

import math
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import QUICK, ROOT, SINGLE_THREAD_ENVIRONMENT, measure_seconds
from regulag._utils.typing import Floats

PEER_PYTHON = os.environ.get("REGULAG_PEER_PYTHON", sys.executable)


class PeerResult(NamedTuple):
    """A peer's edge ranking, and the CPU time of its inference without imports."""

    scores: pd.DataFrame  # regulators by targets; higher is better
    cpu_seconds: float


def is_peer_installed(package: str) -> bool:
    """Return whether `PEER_PYTHON` has `package`."""
    code = f"import importlib.util, sys; sys.exit(importlib.util.find_spec({package!r}) is None)"
    return subprocess.call([PEER_PYTHON, "-c", code]) == 0


def run_grnboost2(expression: pd.DataFrame, regulators: Sequence[str], targets: Sequence[str]) -> PeerResult:
    """Run arboreto's `infer_partial_network`, with GRNBoost2's settings, for each target.

    Args:
        expression: Samples by genes.
        regulators: The candidate regulators, which are columns of `expression`.
        targets: The columns of `expression` to fit.
    """
    with TemporaryDirectory() as directory:
        np.savez(
            Path(directory, "arrays.npz"),
            inputs=expression[list(regulators)].to_numpy(float),
            outputs=expression[list(targets)].to_numpy(float),
            regulators=np.array(list(regulators), str),
            targets=np.array(list(targets), str),
        )
        return _run_worker("arboreto", Path(directory))


def estimate_grnboost2_seconds(
    expression: pd.DataFrame, regulators: Sequence[str], sample_size: int
) -> float:
    """Return arboreto's CPU time for all genes, scaled from `sample_size` targets, or NaN if it is absent."""
    if not is_peer_installed("arboreto"):
        return math.nan
    targets = np.random.default_rng(0).permutation(expression.columns)[: 2 if QUICK else sample_size]
    return run_grnboost2(expression, regulators, targets).cpu_seconds * expression.shape[1] / len(targets)


def run_inferelator(
    expression: pd.DataFrame,
    samples: pd.DataFrame,
    prior: pd.DataFrame,
    regulators: Sequence[str],
    targets: Sequence[str] | None = None,
) -> PeerResult:
    """Run Inferelator's `tfa` workflow with BBSR and 5 bootstraps, and rank edges by their summed rank.

    Args:
        expression: Samples by genes, on a logarithmic scale.
        samples: The sample sheet, indexed as `expression`, with `series` and `time` in minutes, both missing
            for a steady state. Inferelator takes one sample per time, so each replicate becomes a series.
        prior: Edges, as `source`, `target` and optionally `sign`.
        regulators: The candidate regulators.
        targets: Fit only these genes, while the activities still come from all. The CLR filter's background
            depends on the fitted genes, so the scores differ from those of a complete run.

    Returns:
        Scores of `regulators` by all genes, which are 0 for a gene that Inferelator drops, and the CPU time.
    """
    samples = samples.loc[expression.index]
    keys = samples[["series", "time"]].astype(str)
    group = keys["series"] + "/" + keys.groupby(["series", "time"], dropna=False).cumcount().astype(str)
    metadata = pd.DataFrame({"condName": samples.index, "strain": group, "time": samples["time"]})
    signs = prior.get("sign", pd.Series(1, prior.index)).fillna(1).replace(0, 1)
    matrix = prior.assign(sign=signs).pivot_table("sign", "target", "source", aggfunc="first")
    matrix = matrix.reindex(index=expression.columns, columns=regulators).fillna(0)
    with TemporaryDirectory() as name:
        directory = Path(name)
        expression.to_csv(directory / "expression.tsv", sep="\t")
        metadata.to_csv(directory / "samples.tsv", sep="\t", index=False)
        matrix.to_csv(directory / "prior.tsv", sep="\t")
        (directory / "regulators.txt").write_text("\n".join(regulators))
        (directory / "targets.txt").write_text("\n".join(expression.columns if targets is None else targets))
        scores, seconds = _run_worker("inferelator", directory)
    return PeerResult(scores.reindex(index=regulators, columns=expression.columns).fillna(0), seconds)


def _run_worker(peer: str, directory: Path) -> PeerResult:
    command = [PEER_PYTHON, ROOT / "benchmarks" / "peer_worker.py", peer, directory]
    process = subprocess.run(
        command, env=os.environ | SINGLE_THREAD_ENVIRONMENT, capture_output=True, text=True
    )
    if process.returncode:
        raise RuntimeError(f"{peer} failed in REGULAG_PEER_PYTHON={PEER_PYTHON}:\n{process.stderr}")
    with np.load(directory / "scores.npz") as result:
        scores = pd.DataFrame(result["scores"], result["targets"], result["regulators"])
        return PeerResult(scores.T, float(result["seconds"]))


def estimate_forest_seconds(values: Floats, tree_count: int, max_features: str, sample_size: int) -> float:
    """Return the time of scikit-learn's forest for all columns of `values`, scaled from `sample_size`.

    The Python GENIE3 and dynGENIE3 fit this forest for each target.
    """
    from sklearn.ensemble import RandomForestRegressor

    features = None if max_features == "all" else max_features
    model = RandomForestRegressor(tree_count, max_features=features, random_state=0)
    targets = np.random.default_rng(0).permutation(values.shape[1])[: 2 if QUICK else sample_size]

    def fit_targets() -> None:
        for target in targets:
            model.fit(np.delete(values, target, axis=1), values[:, target])

    return measure_seconds(fit_targets, repeats=1, warm_up=False) * values.shape[1] / len(targets)

"""The real time courses, and the three protocols that score a predictor on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import SHARED

FOLDS = range(5)
MIN_REGULON_SIZE = 3


@dataclass(frozen=True)
class RealSet:
    name: str
    expression: pd.DataFrame  # samples by genes
    samples: pd.DataFrame
    reference: pd.DataFrame | None
    binding_prior: pd.DataFrame | None
    scored_targets: list[str] | None = None  # a slow predictor need not fit the others

    @classmethod
    def load(cls, name: str) -> "RealSet":
        directory = SHARED / "real" / name
        paths = (directory / f"{stem}.tsv.gz" for stem in ("reference", "binding_prior"))
        reference, binding = (pd.read_table(path) if path.exists() else None for path in paths)
        samples = pd.read_table(directory / "samples.tsv", index_col=0, dtype={"series": str})
        return cls(
            name, pd.read_table(directory / "expression.tsv.gz", index_col=0).T, samples, reference, binding
        )

    @property
    def log_expression(self) -> pd.DataFrame:
        return np.log2(self.expression + 1) if self.expression.to_numpy().max() > 200 else self.expression


# Maps a set, a prior or None, and the regulators to edges with `score` and optionally `called`.
Predictor = Callable[[RealSet, pd.DataFrame | None, list[str]], pd.DataFrame]


def to_matrix(
    edges: pd.DataFrame, regulators: list[str], targets: list[str], column: str | None = None
) -> np.ndarray:
    values = pd.Series(
        1.0 if column is None else edges[column].to_numpy(float), edges.set_index(["source", "target"]).index
    )
    return values.unstack().reindex(index=regulators, columns=targets).fillna(0).to_numpy()


def score_edges(
    data: RealSet, predict: Predictor, prior: pd.DataFrame | None, regulators: list[str], targets: list[str]
) -> pd.Series:
    """Return the AUPR over all pairs and within regulators, and the counts of called edges."""
    edges, truth = (
        predict(replace(data, scored_targets=targets), prior, regulators),
        to_matrix(data.reference, regulators, targets),
    )
    scores, sizes = to_matrix(edges, regulators, targets, "score"), truth.sum(axis=1)
    prior_sizes = sizes if prior is None else prior["source"].value_counts().reindex(regulators, fill_value=0)
    rows = np.flatnonzero((np.minimum(sizes, prior_sizes) >= MIN_REGULON_SIZE) & (sizes < len(targets)))
    result = {
        "pooled": average_precision_score(truth.ravel(), scores.ravel()),
        "per regulator": np.mean([average_precision_score(truth[row], scores[row]) for row in rows]),
    }
    if "called" in edges:
        called = to_matrix(edges, regulators, targets, "called")
        result |= {"called": called.sum(), "in reference": (called * truth).sum()}
    return pd.Series(result)


def score_held_out_targets(data: RealSet, predict: Predictor, folds: range = FOLDS) -> pd.Series:
    """Use the reference edges into four folds of the targets as the prior, and score the fifth."""
    reference, results = data.reference, []
    for fold in folds:
        is_held_out = reference["fold"] == fold
        prior, targets = (
            reference[~is_held_out].drop(columns="fold"),
            sorted(set(reference["target"][is_held_out])),
        )
        results.append(score_edges(data, predict, prior, sorted(set(reference["source"])), targets))
    table = pd.DataFrame(results)
    return table.mean().where(~table.columns.isin(["called", "in reference"]), table.sum())


def score_binding_prior(data: RealSet, predict: Predictor) -> pd.Series:
    """Use motifs or binding data as the prior, and score the regulators that the reference shares."""
    regulators = sorted(set(data.reference["source"]) & set(data.binding_prior["source"]))
    targets = sorted(set(data.reference["target"][data.reference["source"].isin(regulators)]))
    return score_edges(data, predict, data.binding_prior, regulators, targets)


def score_without_prior(data: RealSet, predict: Predictor) -> pd.Series:
    """Score the regulators of the reference on all of its targets, from expression alone."""
    return score_edges(
        data, predict, None, *(sorted(set(data.reference[end])) for end in ("source", "target"))
    )

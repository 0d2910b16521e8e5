"""The result of `compare`: several networks, scored on the same candidate pairs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from regulag.compare.consensus import build_consensus, compute_agreement, compute_overlap, lacks_threshold
from regulag.errors import InputError
from regulag.evaluate.candidates import Candidates, Ranking
from regulag.evaluate.metrics import compute_curves, compute_metrics
from regulag.network import Network

_DISPLAYED_COLUMNS = ["aupr", "chance", "auroc", "tpr", "fpr", "precision", "accuracy", "f1", "mcc"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several networks, scored on the same candidate pairs.

    Attributes:
        table: A row per entry, indexed by its label: the metrics of `evaluate` if there is a reference,
            `n_called` and `seconds`. If any entry failed, its row is empty but for the column `error`.
        networks: The network of each entry that succeeded.
        failures: The error message of each entry that failed.
        truth: The reference, or None.
        top: The number of top pairs that `overlap` compares.
        notes: Warnings about the table.
    """

    table: pd.DataFrame
    networks: dict[str, Network]
    failures: dict[str, str]
    truth: Network | None
    top: int
    notes: list[str]
    _candidates: Candidates
    _rankings: dict[str, Ranking]

    @cached_property
    def overlap(self) -> pd.DataFrame:
        """For each two networks, the Jaccard index of their `top` pairs."""
        return compute_overlap(self._rankings, self.top)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """For each two networks, Spearman's correlation of their scores over all candidate pairs."""
        return compute_agreement(self._rankings)

    @cached_property
    def consensus(self) -> Network:
        """Pairs ranked by their mean percentile rank, and called where `votes` is a majority."""
        return build_consensus(self._rankings, self._candidates, self.top)

    @cached_property
    def curves(self) -> dict[str, pd.DataFrame]:
        """Each network's precision-recall and ROC curves, as `curves` in `regulag.evaluate` returns them."""
        if self.truth is None:
            raise InputError("curves requires a reference, but truth=None. Set truth.")
        reference = self._candidates.rank_reference(self.truth)
        return {label: compute_curves(ranking, reference) for label, ranking in self._rankings.items()}

    def __repr__(self) -> str:
        columns = [*_DISPLAYED_COLUMNS, "n_called", "seconds"]
        parts = [self.table.filter(columns).loc[list(self.networks)].round(3).to_string(na_rep="")]
        if self.truth is None:
            parts.append(f"Overlap of the best {self.top:,} pairs\n{self.overlap.round(2)}")
            parts.append(f"Rank agreement\n{self.agreement.round(2)}")
        parts += [f"{label} failed: {message}" for label, message in self.failures.items()]
        return "\n\n".join(parts + self.notes)


def build_comparison(
    labels: list[str],
    networks: dict[str, Network],
    failures: dict[str, str],
    seconds: dict[str, float],
    candidates: Candidates,
    truth: Network | None,
    top: int | None,
) -> Comparison:
    """Score networks on shared candidate pairs.

    Args:
        labels: The label of every entry, in the order of the table.
        networks: The network of each entry that succeeded.
        failures: The error message of each entry that failed.
        seconds: The run time of each method.
        candidates: The pairs to score.
        truth: The reference, or None.
        top: As for `compare`.
    """
    reference = None if truth is None else candidates.rank_reference(truth)
    if candidates.n_pairs == 0:
        raise InputError("The networks have no candidate pair in common. Use the same regulators.")
    rankings = {label: candidates.rank_network(net).call_top(top) for label, net in networks.items()}
    rows, notes = {}, []
    for label, ranking in rankings.items():
        row = {"n_pairs": ranking.n_pairs} if reference is None else compute_metrics(ranking, reference)
        rows[label] = row | {"n_called": int(ranking.called.sum()), "seconds": seconds.get(label, math.nan)}
        if ranking.n_left_out:
            notes.append(
                f"{ranking.n_left_out:,} pairs of {label} are excluded: not all networks share them."
            )
        if reference is not None and top is None and lacks_threshold(ranking):
            notes.append(f"{label} calls nearly every pair. Compare it by aupr and auroc, or set top.")
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(pd.Index(labels, name="method"))
    if failures:
        table["error"] = [failures.get(label, "") for label in labels]
    if top is None:
        default_top = min(2 * int(candidates.is_target.sum()), candidates.n_pairs // 4 + 1)
        top = default_top if reference is None else len(reference.pair)
    return Comparison(table, networks, failures, truth, top, notes, candidates, rankings)

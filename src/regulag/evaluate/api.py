"""Score a network against a reference."""

from __future__ import annotations

from typing import Any

import pandas as pd

from regulag._utils.validation import validate_integer
from regulag.evaluate.candidates import Candidates, Ranking, check_gene_names
from regulag.evaluate.metrics import compute_curves, compute_metrics
from regulag.evaluate.reference import load_reference
from regulag.io.networks.reader import to_network


def evaluate(
    net: Any,
    truth: Any,
    *,
    directed: bool | None = None,
    incomplete: bool = False,
    top: int | None = None,
    organism: str | None = None,
    annotation: Any = None,
) -> dict[str, float]:
    """Score a network's ranking and its called edges against a reference.

    The pairs scored are the network's candidate regulators by its candidate targets, without self-pairs.
    Pairs that the network does not list tie at the bottom of its ranking.

    Args:
        net: A `Network`, a file, a table of edges, a named weight matrix or a list of pairs.
        truth: The reference, in any of those forms: a full 0/1 list, true edges only, or signed edges.
            It may also be the name of built-in regulons, such as `"collectri"`.
        directed: Whether A -> B and B -> A are two pairs. By default they are, unless the reference is
            undirected. Otherwise a pair takes the higher of its two scores.
        incomplete: Score only the regulators that have a target in the reference.
        top: Count this many of the best pairs as called, in place of the network's own threshold.
        organism: The organism of the regulons that `truth` names.
        annotation: As for `infer`. It matches identifiers in one network to symbols in the other.

    Returns:
        For the ranking: `aupr` (average precision), `chance` (its baseline), `auroc` and `early_precision`.
        For the called edges: `tp`, `fp`, `fn`, `tn`, `tpr` (also as `recall`), `fpr`, `precision`,
        `accuracy`, `f1`, `mcc`, and `sign_right` and `sign_wrong` among the true ones. `n_pairs` counts the
        pairs scored, and `n_left_out` the reference's edges that are not among them.
    """
    ranking, reference = _build_rankings(net, truth, directed, incomplete, organism, annotation)
    return compute_metrics(ranking.call_top(validate_top(top)), reference)


def curves(
    net: Any,
    truth: Any,
    *,
    directed: bool | None = None,
    incomplete: bool = False,
    organism: str | None = None,
    annotation: Any = None,
) -> pd.DataFrame:
    """Return the precision-recall and ROC curves.

    Args:
        net: As for `evaluate`.
        truth: As for `evaluate`.
        directed: As for `evaluate`.
        incomplete: As for `evaluate`.
        organism: As for `evaluate`.
        annotation: As for `evaluate`.

    Returns:
        A row for each distinct score, best first: `score`, `precision`, `recall`, `tpr` and `fpr` of the
        pairs that score at least that. Unlisted pairs score minus infinity. The last precision is `chance`.
    """
    return compute_curves(*_build_rankings(net, truth, directed, incomplete, organism, annotation))


def validate_top(top: int | None) -> int | None:
    """Return `top` as a positive integer or None, or raise an `InputError`."""
    return None if top is None else validate_integer("top", top, 1)


def _build_rankings(
    net: Any, truth: Any, directed: bool | None, incomplete: bool, organism: str | None, annotation: Any
) -> tuple[Ranking, Ranking]:
    net = to_network(net)
    truth = load_reference(truth, net, organism, annotation)
    check_gene_names(net.genes, truth.genes)
    candidates = Candidates.from_networks([net], truth, directed, incomplete)
    return candidates.rank_network(net), candidates.rank_reference(truth)

"""Overlap, rank agreement and consensus of several rankings of the same candidate pairs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from regulag._utils.typing import Floats, Ints
from regulag.evaluate.candidates import Candidates, Ranking
from regulag.io.networks.edges import build_network
from regulag.network import Network
from regulag.network.pair_keys import decode_pairs


def compute_overlap(rankings: Mapping[str, Ranking], top: int) -> pd.DataFrame:
    """Return the Jaccard index of the `top` pairs of each two `rankings`."""
    best = [set(ranking.pair[_select_top_pairs(ranking, top)].tolist()) for ranking in rankings.values()]
    jaccard = [[len(one & other) / (len(one | other) or np.nan) for other in best] for one in best]
    return pd.DataFrame(jaccard, index=list(rankings), columns=list(rankings))


def compute_agreement(rankings: Mapping[str, Ranking]) -> pd.DataFrame:
    """Return Spearman's correlation of each two `rankings` over all candidate pairs, or NaN if all tie."""
    listed, ranks, unlisted = _compute_percentile_ranks(list(rankings.values()))
    n_unlisted = next(iter(rankings.values())).n_pairs - len(listed)
    products = (ranks - 0.5) @ (ranks - 0.5).T + n_unlisted * np.outer(unlisted - 0.5, unlisted - 0.5)
    norms = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), np.nan))
    correlations = np.clip(products / np.outer(norms, norms), -1, 1)
    return pd.DataFrame(correlations, index=list(rankings), columns=list(rankings))


def build_consensus(rankings: Mapping[str, Ranking], candidates: Candidates, top: int) -> Network:
    """Rank `candidates` by their mean percentile rank, and call the pairs that most `rankings` call.

    A ranking without a threshold votes for its `top` pairs.
    """
    listed, ranks, _ = _compute_percentile_ranks(list(rankings.values()))
    votes, signs = np.zeros((2, len(listed)), np.int32)
    for ranking in rankings.values():
        indices = np.searchsorted(listed, ranking.pair)
        votes[indices[_select_top_pairs(ranking, top) if lacks_threshold(ranking) else ranking.called]] += 1
        signs[indices] += ranking.sign
    source, target = decode_pairs(listed, len(candidates.genes))
    columns = {
        "source": source,
        "target": target,
        "score": ranks.mean(axis=0),
        "called": 2 * votes > len(rankings),
        "sign": np.sign(signs),
        "votes": votes,
    }
    return build_network(
        list(candidates.genes),
        columns,
        directed=candidates.directed,
        method="consensus",
        parameters={"networks": list(rankings), "top": top},
        candidate_regulators=list(candidates.genes[candidates.is_regulator]),
        candidate_targets=list(candidates.genes[candidates.is_target]),
    )


def lacks_threshold(ranking: Ranking) -> bool:
    """Return whether `ranking` calls nearly every candidate, as a matrix of GENIE3's weights does."""
    return bool(ranking.called.sum() > 0.9 * ranking.n_pairs and ranking.score.min() < ranking.score.max())


def _select_top_pairs(ranking: Ranking, top: int) -> Ints:
    """Return the indices of the `top` pairs, except uncalled pairs that tie at the minimum score."""
    best = ranking.find_top(top)
    return best[ranking.called[best] | (ranking.score[best] > ranking.score.min(initial=np.inf))]


def _compute_percentile_ranks(rankings: Sequence[Ranking]) -> tuple[Ints, Floats, Floats]:
    """Return the pairs that any ranking lists, their percentile ranks, and the rank of all other pairs.

    A percentile rank is the fraction of candidates that score lower, with ties counted as half.
    """
    from scipy.stats import rankdata

    listed = np.unique(np.concatenate([ranking.pair for ranking in rankings]))
    unlisted = np.array([(1 - len(ranking.pair) / ranking.n_pairs) / 2 for ranking in rankings])
    ranks = np.repeat(unlisted[:, None], len(listed), axis=1)
    for row, ranking in zip(ranks, rankings, strict=True):
        lower_counts = ranking.n_pairs - len(ranking.pair) + rankdata(ranking.score) - 0.5
        row[np.searchsorted(listed, ranking.pair)] = lower_counts / ranking.n_pairs
    return listed, ranks, unlisted

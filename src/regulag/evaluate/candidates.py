"""The candidate pairs on which networks are scored, represented without enumerating them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Bools, Floats, Ints
from regulag.errors import InputError
from regulag.network import Network
from regulag.network.pair_keys import encode_pairs


@dataclass(frozen=True)
class Ranking:
    """A network's distinct edges among the candidate pairs, sorted by `pair`.

    Attributes:
        pair: The pair key of each edge.
        score: The score of each edge.
        called: Whether each edge is called.
        sign: The sign of each edge.
        n_pairs: The number of candidate pairs, listed or not.
        n_left_out: The number of listed pairs that are not candidates.
    """

    pair: Ints
    score: Floats
    called: Bools
    sign: Ints
    n_pairs: int
    n_left_out: int

    def find_top(self, count: int) -> Ints:
        """Return the indices of the `count` best pairs. Called edges, then gene names, break ties."""
        return np.lexsort((~self.called, -self.score))[:count]

    def call_top(self, top: int | None) -> Ranking:
        """Return the ranking with its `top` pairs called, or unchanged if `top` is None."""
        if top is None:
            return self
        return replace(self, called=np.isin(np.arange(len(self.pair)), self.find_top(top)))


@dataclass(frozen=True)
class Candidates:
    """Regulators by targets, without self-pairs.

    Attributes:
        genes: The sorted gene names.
        is_regulator: Whether each gene is a candidate regulator.
        is_target: Whether each gene is a candidate target.
        directed: Whether A -> B and B -> A are two pairs.
    """

    genes: pd.Index
    is_regulator: Bools
    is_target: Bools
    directed: bool

    @classmethod
    def from_networks(
        cls, networks: Sequence[Network], truth: Network | None, directed: bool | None, incomplete: bool
    ) -> Candidates:
        """Return the pairs that are candidates in all `networks` and in the reference `truth`.

        An edge list declares no candidates, so every gene of any network counts for it. `directed` and
        `incomplete` are as for `evaluate`.
        """
        all_networks = [*networks] if truth is None else [*networks, truth]
        genes = pd.Index(sorted(set().union(*(net.genes for net in all_networks))), dtype=str)
        masks = {end: np.ones(len(genes), bool) for end in ("source", "target")}
        for end, mask in masks.items():
            for net in all_networks:
                if (declared := _get_declared_candidates(net, end, truth)) is not None:
                    mask &= genes.isin(declared)
        if incomplete and truth is not None:
            masks["source"] &= genes.isin(truth.called.query("source != target")["source"])
        if directed is None:
            directed = any(net.directed for net in networks) if truth is None else truth.directed
        return cls(genes, masks["source"], masks["target"], directed)

    @property
    def n_pairs(self) -> int:
        """The number of candidate pairs."""
        overlap_count = int((self.is_regulator & self.is_target).sum())
        ordered_count = int(self.is_regulator.sum()) * int(self.is_target.sum()) - overlap_count
        return ordered_count if self.directed else ordered_count - overlap_count * (overlap_count - 1) // 2

    def rank_network(self, net: Network) -> Ranking:
        """Return the candidate pairs that `net` lists."""
        return self._build_ranking(net.edges, net.directed)

    def rank_reference(self, truth: Network) -> Ranking:
        """Return the candidate pairs that are true in `truth`."""
        reference = self._build_ranking(truth.called, truth.directed)
        if len(reference.pair):
            return reference
        if not reference.n_left_out:
            raise InputError("The reference has no true edge between two genes. Check the file.")
        raise InputError(
            f"None of the reference's {reference.n_left_out:,} edges is a candidate. Its regulators are "
            f"{format_names(truth.called['source'].unique())}, and the network's are "
            f"{format_names(self.genes[self.is_regulator])}. Check the names and the column order."
        )

    def _build_ranking(self, edges: pd.DataFrame, has_direction: bool) -> Ranking:
        source, target = (self.genes.get_indexer(pd.Index(edges[end])) for end in ("source", "target"))
        score, called, sign = (edges[name].to_numpy() for name in ("score", "called", "sign"))
        rows = np.flatnonzero((source != target) & (source >= 0) & (target >= 0) & ~np.isnan(score))
        source, target = source[rows], target[rows]
        if self.directed and not has_direction:
            source, target, rows = np.r_[source, target], np.r_[target, source], np.r_[rows, rows]
        is_candidate = self.is_regulator[source] & self.is_target[target]
        if not self.directed:
            is_candidate |= self.is_regulator[target] & self.is_target[source]
            source, target = np.minimum(source, target), np.maximum(source, target)
        pair = encode_pairs(source, target, len(self.genes))
        n_left_out = len(np.unique(pair[~is_candidate]))
        pair, rows = pair[is_candidate], rows[is_candidate]
        order = np.lexsort((-score[rows], pair))
        pair, rows = pair[order], rows[order]
        first_rows = np.flatnonzero(np.diff(pair, prepend=-1))
        any_called = np.logical_or.reduceat(called[rows], first_rows)
        best = rows[first_rows]
        return Ranking(pair[first_rows], score[best], any_called, sign[best], self.n_pairs, n_left_out)


def check_gene_names(genes: Sequence[str], other_genes: Sequence[str], role: str = "reference") -> None:
    """Raise an `InputError` if the identifiers in `genes` differ from the `other_genes` of `role`."""
    if len(genes) and len(other_genes) and set(genes).isdisjoint(other_genes):
        raise InputError(
            f"The gene names do not match. The network has {format_names(sorted(genes))}, and the {role} has "
            f"{format_names(sorted(other_genes))}. Set {format_option('annotation')}."
        )


def _get_declared_candidates(net: Network, end: str, truth: Network | None) -> list[str] | None:
    """Return the candidates of `net` at one end of an edge, including its constant genes."""
    declared = net.candidate_regulators if end == "source" else net.candidate_targets
    constant_genes = set(net.info.get("design", {}).get("set_aside", ()))
    if declared is None or not constant_genes:
        return declared
    if len(constant_genes.union(declared)) < len(net.genes):
        # The user provided this list. A constant gene belongs to it if the reference gives it this role.
        constant_genes &= set(() if truth is None else truth.called[end])
    return [*declared, *constant_genes]

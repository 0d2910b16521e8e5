"""The result of every method: ranked edges, with the parameters that produced them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names
from regulag._utils.validation import validate_integer
from regulag.errors import InputError
from regulag.network import summary
from regulag.network.gene_matching import GeneMatcher, get_gene_ids
from regulag.network.methods_text import describe_methods
from regulag.network.pair_keys import encode_pairs
from regulag.network.regulator_ranking import rank_regulators
from regulag.network.selection import restrict_for_export, select_edges

if TYPE_CHECKING:
    import networkx as nx

_FALLBACK_NEIGHBOR_COUNT = 10
EDGE_TYPES = {"score": "float64", "called": "bool", "sign": "int8", "lag": "Int32", "delay": "float64"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network:
    """Ranked edges between genes.

    Attributes:
        edges: One row per ordered pair, best first: `source`, `target`, `score`, `called`, `sign`,
            `lag`, `delay`, and any columns that the method adds. An undirected network lists both
            orders of each pair.
        genes: Every gene of the input, in the input's order.
        method: The name of the method that inferred the network.
        parameters: The method's parameters and the seed.
        time_unit: The unit of `delay`, if the data specifies one.
        directed: Whether `source` regulates `target`, or the two are only associated.
        candidate_regulators: The genes that could be a `source`; None means all.
        candidate_targets: The genes that could be a `target`; None means all.
        gene_table: Estimates for each gene, such as its decay rate, indexed by gene.
        info: JSON values: the resolved `design`, the `preparation` steps, the values that the method
            estimated (`fitted`), and `notes` for the user.
    """

    edges: pd.DataFrame
    genes: list[str]
    method: str = "unknown"
    parameters: dict[str, Any] = field(default_factory=dict)
    time_unit: str | None = None
    directed: bool = True
    candidate_regulators: list[str] | None = None
    candidate_targets: list[str] | None = None
    gene_table: pd.DataFrame | None = None
    info: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_columns(cls, genes: Sequence[str], columns: Mapping[str, Any], **attributes: Any) -> Network:
        """Build a network from edge columns, and sort the edges by score.

        Args:
            genes: The gene names.
            columns: Arrays by column name. Only `source` and `target`, indices into `genes`, are
                required. A NaN in `lag` or `delay` means unknown.
            **attributes: Other attributes of the network.
        """
        names = pd.Index(list(genes), dtype=str)
        source, target = np.asarray(columns["source"], np.int64), np.asarray(columns["target"], np.int64)
        defaults = {"score": 1.0, "called": True, "sign": 0, "lag": np.nan, "delay": np.nan}
        others = {name: column for name, column in columns.items() if name not in ("source", "target")}
        rows = pd.RangeIndex(len(source))
        typed = {name: pd.Series(column, rows, copy=False) for name, column in (defaults | others).items()}
        typed |= {name: typed[name].astype(dtype) for name, dtype in EDGE_TYPES.items()}
        # Break ties by name, so that the ranking is independent of the input order.
        name_rank = np.argsort(names.argsort())
        keys = encode_pairs(name_rank[source], name_rank[target], len(names))
        # Sorting one combined key is several times as fast as sorting by three keys.
        score_rank = np.unique(-typed["score"].to_numpy(), return_inverse=True)[1]
        if 2 * len(keys) * len(names) ** 2 >= 2**63:  # The combined key would overflow.
            keys = np.unique(keys, return_inverse=True)[1]
        key_count = keys.max(initial=0) + 1
        order = np.argsort((2 * score_rank + ~typed["called"].to_numpy()) * key_count + keys)
        endpoints = {"source": names.take(source[order]), "target": names.take(target[order])}
        ranked = {name: column.array.take(order) for name, column in typed.items()}
        return cls(edges=pd.DataFrame(endpoints | ranked, copy=False), genes=list(genes), **attributes)

    @property
    def called(self) -> pd.DataFrame:
        """The edges of the method's final network."""
        return self.edges[self.edges["called"]]

    def chosen_edges(
        self, top: int | None = None, *, top_per_regulator: int | None = None, min_score: float | None = None
    ) -> pd.DataFrame:
        """Select the called edges or, if any argument is set, the ranked edges that meet every criterion.

        Each pair of an undirected network is listed once.

        Args:
            top: The maximum number of edges, best first. It is applied last.
            top_per_regulator: The maximum number of edges from each regulator, best first.
            min_score: The lowest score.
        """
        return select_edges(self, top, top_per_regulator, min_score)

    def regulators(self) -> pd.DataFrame:
        """Rank the regulators by their evidence.

        Returns:
            One row per regulator, best first, indexed by name:

            - `evidence`: the method's own regulator-level statistic, where `gene_table` has one. Otherwise
              a sum over all targets, called or not: of probabilities for `kinetic`, and for other methods of
              weights that decrease from 1 to 0 with each edge's rank.
            - `fdr`: where the method estimates it, the false discovery rate of the list down to this row.
            - `direction`, `onset`, `peak_time`, `n_prior_targets`: with a prior, how and when the
              regulator's activity changes, and the number of its known targets in the data.
            - `n_called`, `n_activated`, `n_repressed`: counts of its called targets.
            - `sign`, `delay`, `top_targets`: the mean sign from -1 to 1, the median delay and the five
              best targets of its called edges or, if it has none, of all its edges weighted by evidence.
              `delay_lower` and `delay_upper` are the medians of the edges' bounds, if they have any.
        """
        return rank_regulators(self)

    def subnetwork(self, genes: str | Iterable[str], *, steps: int = 1) -> Network:
        """Return the subgraph induced by some genes and their neighbours, with all its ranked edges.

        Args:
            genes: One or more gene names.
            steps: How many called edges to follow, upstream and downstream; 0 keeps only `genes`. In a
                network without called edges, each gene's ten best edges are followed.
        """
        kept = set(self.checked_genes(genes))
        for _ in range(validate_integer("steps", steps, 0)):
            if (neighbors := self._find_neighbors(kept)) <= kept:
                break
            kept |= neighbors

        def filter_names(names: list[str] | None) -> Any:
            return None if names is None else [name for name in names if name in kept]

        is_internal = self.edges["source"].isin(kept) & self.edges["target"].isin(kept)
        note = f"This is a part of a network of {len(self.genes):,} genes."
        info: dict[str, Any] = self.info | {"notes": [*self.info.get("notes", []), note]}
        if "design" in info:
            info["design"] = info["design"] | {"set_aside": filter_names(info["design"].get("set_aside", []))}
        return replace(
            self,
            edges=self.edges[is_internal].reset_index(drop=True),
            genes=filter_names(self.genes),
            candidate_regulators=filter_names(self.candidate_regulators),
            candidate_targets=filter_names(self.candidate_targets),
            gene_table=None if self.gene_table is None else self.gene_table[self.gene_table.index.isin(kept)],
            info=info,
        )

    def checked_genes(self, genes: str | Iterable[str]) -> list[str]:
        """Return the network's names of genes, as a list without duplicates.

        Args:
            genes: One or more names, each of which must match a gene as `GeneMatcher` describes.
        """
        names = list(dict.fromkeys([genes] if isinstance(genes, str) else map(str, genes)))
        if not names:
            raise InputError(f"No gene was named. The network has {format_names(self.genes)}.")
        matches = GeneMatcher(self.genes, get_gene_ids(self.gene_table)).map_names(names)
        if unknown := sorted(set(names) - set(matches)):
            folded = {name.strip().casefold() for name in unknown}
            similar = format_names(gene for gene in self.genes if gene.casefold() in folded)
            hint = f"Did you mean {similar}?" if similar else f"It has {format_names(self.genes)}."
            raise InputError(f"The network has no gene {format_names(unknown)}. {hint}")
        return list(dict.fromkeys(matches.values()))

    def prior_network(self) -> pd.DataFrame:
        """Return DBNCS's prior network: the called edges, without their timing."""
        return self.called[["source", "target", "score", "sign"]].reset_index(drop=True)

    def transition_network(self) -> pd.DataFrame:
        """Return DBNCS's transition network, in which the regulator at t - lag acts on the target at t.

        Returns:
            The called edges whose lag is known, with their two nodes named in `from` and `to`, such
            as `lexA(t-2)` and `recA(t)`.
        """
        edges = self.called.dropna(subset="lag").reset_index(drop=True)
        lagged = [f"{gene}(t{-lag or ''})" for gene, lag in zip(edges["source"], edges["lag"], strict=True)]
        nodes = {"from": pd.Series(lagged, dtype=str), "to": edges["target"] + "(t)"}
        return edges[["source", "target", "score", "sign", "lag", "delay"]].assign(**nodes)

    def summary(self) -> str:
        """Describe the called edge count, the design, the preparation, the notes and the top results."""
        return summary.render_text(self)

    def describe_methods(self) -> str:
        """Return a methods paragraph for a paper: design, preparation, prior, parameters and citations."""
        return describe_methods(self)

    def to_networkx(
        self, *, top: int | None = None, top_per_regulator: int | None = None, min_score: float | None = None
    ) -> nx.Graph:
        """Return every gene and the called edges as a networkx graph, with their columns as attributes.

        Args:
            top: As for `chosen_edges`.
            top_per_regulator: As for `chosen_edges`.
            min_score: As for `chosen_edges`.
        """
        from regulag.network.graph import build_graph

        return build_graph(
            restrict_for_export(self, top, top_per_regulator, min_score, default_to_called=True)
        )

    def write(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        top: int | None = None,
        top_per_regulator: int | None = None,
        min_score: float | None = None,
    ) -> None:
        """Write the network. A failed write leaves an existing file unchanged.

        By default GraphML, SIF and decoupler files have the called edges, and other formats have all edges.

        Args:
            path: The output file. Text formats are compressed if it ends in `.gz`.
            format: The name of a format. By default it is inferred from the extension.
            top: As for `chosen_edges`.
            top_per_regulator: As for `chosen_edges`.
            min_score: As for `chosen_edges`.
        """
        from regulag.io.networks import write_network

        write_network(
            self, path, format=format, top=top, top_per_regulator=top_per_regulator, min_score=min_score
        )

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return summary.render_html(self)

    def __eq__(self, other: object) -> bool:
        """Compare the edges, the gene table, the method and its parameters, ignoring the gene order."""
        if not isinstance(other, Network):
            return NotImplemented
        own_table, other_table = (pd.DataFrame(net.gene_table).sort_index() for net in (self, other))
        have_equal_tables = self.edges.equals(other.edges) and own_table.equals(other_table)
        return have_equal_tables and self._get_metadata() == other._get_metadata()

    def _get_metadata(self) -> tuple[object, ...]:
        return sorted(self.genes), self.method, self.parameters, self.time_unit, self.directed

    def _find_neighbors(self, genes: set[str]) -> set[str]:
        any_called = self.edges["called"].any()
        edges = (self.called if any_called else self.edges)[["source", "target"]]
        reversed_edges = edges.rename(columns={"source": "target", "target": "source"})
        incident = pd.concat([table[table["source"].isin(genes)] for table in (edges, reversed_edges)])
        if not any_called:
            incident = (
                incident.sort_index().drop_duplicates().groupby("source").head(_FALLBACK_NEIGHBOR_COUNT)
            )
        return set(incident["target"])

"""Ranking of regulators, by the method's own statistic or by the evidence summed over their targets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from regulag._utils.typing import Array, Bools, Floats, Ints

if TYPE_CHECKING:
    from regulag.network.model import Network

_PROBABILISTIC_METHODS = ("kinetic",)
_TOP_TARGET_COUNT = 5
_ACTIVITY_COLUMNS = ("direction", "onset", "peak_time", "n_prior_targets")
REGULATOR_FDR_THRESHOLD = 0.1


def compute_edge_weights(net: Network) -> Floats:
    """Return the contribution of each edge of `net` to its regulator's evidence, from 0 to 1.

    A probability is used unchanged, so that the sum is the expected number of targets. Any other score
    has a method-specific scale and background, so only its rank is used.
    """
    score = net.edges["score"]
    if net.method in _PROBABILISTIC_METHODS:
        return score.clip(0, 1).fillna(0).to_numpy()
    target_count = len(net.genes if net.candidate_targets is None else net.candidate_targets)
    half_weight_rank = max(target_count * (1 if net.directed else 2), 1)
    weight = 1 / (1 + (score.rank(ascending=False, method="average") / half_weight_rank) ** 2)
    is_unsupported = ~(score > score.min()) & ~net.edges["called"]
    return weight.mask(is_unsupported, 0).fillna(0).to_numpy()


def describe_evidence(net: Network) -> str:
    """Return the definition of the column `evidence` of `net.regulators()`."""
    if _get_regulator_statistics(net) is not None:
        return "strength of the evidence that the regulator acts, from all of its targets jointly"
    if net.method in _PROBABILISTIC_METHODS:
        return "expected number of targets"
    return "number of targets, each weighted by its rank"


def count_significant_regulators(net: Network) -> int | None:
    """Count the regulators of `net` within `REGULATOR_FDR_THRESHOLD`. Return None if it has no such rates."""
    if net.gene_table is None or "regulator_fdr" not in net.gene_table:
        return None
    fdr = net.gene_table["regulator_fdr"].dropna()
    return int((fdr <= REGULATOR_FDR_THRESHOLD).sum()) if len(fdr) else None


def rank_regulators(net: Network) -> pd.DataFrame:
    """Return the table of `net` that `Network.regulators` documents."""
    source, names = pd.factorize(net.edges["source"])
    statistics = _get_regulator_statistics(net)
    if statistics is not None:  # A regulator may have a statistic and no listed edge.
        names = names.append(statistics.index.difference(names))
    weight, called = compute_edge_weights(net), net.edges["called"].to_numpy()
    sign = net.edges["sign"].to_numpy()

    def sum_by_source(values: Array) -> Array:
        return np.bincount(source, values, minlength=len(names))

    table = pd.DataFrame({"evidence": sum_by_source(weight)}, pd.Index(names, dtype=str, name="regulator"))
    for name, mask in {"n_called": True, "n_activated": sign > 0, "n_repressed": sign < 0}.items():
        table[name] = sum_by_source(called & mask).astype(np.int64)

    # Summarise a regulator by its called edges or, if it has none, by all edges weighted by evidence.
    summary_weights = np.where(table["n_called"].to_numpy()[source] > 0, called, weight)
    weight_sums = np.maximum(sum_by_source(summary_weights), np.finfo(float).tiny)
    table["sign"] = sum_by_source(summary_weights * sign) / weight_sums
    for name in ("delay", "delay_lower", "delay_upper"):
        if name in net.edges:
            values = net.edges[name].to_numpy(float)
            table[name] = _compute_weighted_medians(source, values, summary_weights, len(names))
    table["top_targets"] = _list_top_targets(net, source, summary_weights > 0, len(names))
    table = table.sort_values(["evidence", "n_called", "regulator"], ascending=[False, False, True])
    if statistics is None:
        return table
    table = pd.concat([statistics.reindex(table.index), table.drop(columns="evidence")], axis="columns")
    return table.sort_values("evidence", ascending=False, kind="stable")


def _get_regulator_statistics(net: Network) -> pd.DataFrame | None:
    """Return the method's regulator-level columns of `gene_table`, under their names in `regulators()`."""
    if net.gene_table is None or "regulator_evidence" not in net.gene_table:
        return None
    table = net.gene_table.filter(["regulator_evidence", "regulator_fdr", *_ACTIVITY_COLUMNS])
    table = table.dropna(subset="regulator_evidence").rename(
        columns=lambda name: name.removeprefix("regulator_")
    )
    if "n_prior_targets" in table:
        table = table.astype({"n_prior_targets": "Int64"})
    return table if len(table) else None


def _compute_weighted_medians(group: Ints, values: Floats, weights: Floats, group_count: int) -> Floats:
    rows = pd.DataFrame({"group": group, "value": values, "weight": weights})
    rows = rows[np.isfinite(values) & (weights > 0)].sort_values("value", kind="stable")
    by_group = rows.groupby("group")["weight"]
    upper_half = rows[by_group.cumsum() >= by_group.transform("sum") / 2]
    return upper_half.groupby("group")["value"].first().reindex(range(group_count)).to_numpy()


def _list_top_targets(net: Network, source: Ints, mask: Bools, group_count: int) -> list[str]:
    rows = pd.Series(np.flatnonzero(mask)).groupby(source[mask]).head(_TOP_TARGET_COUNT).to_numpy()
    target_lists: list[list[str]] = [[] for _ in range(group_count)]
    for group, target in zip(source[rows], net.edges["target"].take(rows), strict=True):
        target_lists[group].append(target)
    return [", ".join(targets) for targets in target_lists]

"""The edges that the report holds, bounded in number whatever the size of the network."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from regulag._display.labels import SIGN_LEGENDS, UNDIRECTED_SIGN_LEGENDS
from regulag.network import Network
from regulag.report.tables import DELAY_COLUMNS, categorize_delays, encode_table

PRIOR_STATUSES = ("known, supported", "known, opposite sign", "known, not called", "new")
_MAX_RANKED_EDGES = 50_000
_MAX_CALLED_EDGES = 100_000
_MAX_PRIOR_EDGES = 50_000
_MIN_EDGES_PER_GENE = 3
_HIDDEN_COLUMNS = ("lag", *DELAY_COLUMNS, "in_prior", "prior_sign", "contradicts_prior")


def rank_edges(net: Network) -> pd.DataFrame:
    """Return each edge of `net` once, with its `rank` and, if there is a prior, its `prior_status`."""
    edges = net.chosen_edges(len(net.edges))
    edges = edges.assign(rank=np.arange(1, len(edges) + 1))
    if "in_prior" not in edges:
        return edges
    is_known, is_called = edges["in_prior"].to_numpy(bool), edges["called"].to_numpy()
    is_opposite = np.asarray(edges.get("contradicts_prior", False), bool)
    is_supported = is_known & is_called
    codes = np.select([is_supported & ~is_opposite, is_supported, is_known, is_called], [0, 1, 2, 3], -1)
    return edges.assign(prior_status=pd.Categorical.from_codes(codes, pd.Index(PRIOR_STATUSES)))


def select_edges(edges: pd.DataFrame) -> pd.Series:
    """Mark the top-ranked, called and known `edges`, and the top few per gene so that any gene is found."""
    is_selected = edges["rank"] <= _MAX_RANKED_EDGES
    for column, limit in (("called", _MAX_CALLED_EDGES), ("in_prior", _MAX_PRIOR_EDGES)):
        if column in edges:
            is_selected |= edges[column] & (edges[column].cumsum() <= limit)
    for column in ("source", "target"):
        is_selected |= edges.groupby(column, sort=False).cumcount() < _MIN_EDGES_PER_GENE
    return is_selected


def encode_edges(
    edges: pd.DataFrame, net: Network, genes: pd.Index, truth: Network | None
) -> list[dict[str, Any]]:
    """Encode `edges` of `net` with indices into `genes`, and mark those that are in `truth`."""
    legends = SIGN_LEGENDS if net.directed else UNDIRECTED_SIGN_LEGENDS
    table = edges[["rank", "source", "target", "score", "called"]].assign(
        source=genes.get_indexer(edges["source"]),
        target=genes.get_indexer(edges["target"]),
        sign=pd.Categorical.from_codes(edges["sign"] + 1, pd.Index([legends[sign] for sign in (-1, 0, 1)])),
    )
    if edges["delay"].notna().any():
        table["delay_text"] = categorize_delays(edges)
    if "prior_status" in edges:
        table["prior_status"] = edges["prior_status"]
    if truth is not None:
        pairs = set(zip(truth.called["source"], truth.called["target"], strict=True))
        if not (net.directed and truth.directed):
            pairs |= {pair[::-1] for pair in pairs}
        table["in_reference"] = pd.MultiIndex.from_frame(edges[["source", "target"]]).isin(pairs)
    extras = [name for name in edges if name not in table and not str(name).startswith("model_")]
    # "direction" has another meaning in the table of regulators.
    table = table.join(edges[extras].rename(columns={"direction": "orientation"}))
    titles = {"source": "Regulator"} if net.directed else {"source": "Gene", "target": "Partner"}
    return encode_table(table, net.time_unit, _HIDDEN_COLUMNS, titles | {"delay": "Delay estimate"})

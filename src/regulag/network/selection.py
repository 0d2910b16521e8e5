"""Selection of the edges to export or display."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_option
from regulag._utils.typing import Ints
from regulag._utils.validation import validate_integer, validate_number
from regulag.network.pair_keys import encode_pairs

if TYPE_CHECKING:
    from regulag.network.model import Network

logger = logging.getLogger("regulag")


def select_edges(
    net: Network, top: int | None, top_per_regulator: int | None, min_score: float | None
) -> pd.DataFrame:
    """Return the edges of `net` that pass `min_score`, then `top_per_regulator`, then `top`.

    If all three are None, return the called edges. An undirected pair is listed once.
    """
    edges = net.called if (top, top_per_regulator, min_score) == (None, None, None) else net.edges
    if min_score is not None:
        edges = edges[edges["score"] >= validate_number("min_score", min_score)]
    if top_per_regulator is not None:
        edges = edges.groupby("source").head(validate_integer("top_per_regulator", top_per_regulator, 1))
    if top is not None:
        top = validate_integer("top", top, 0)
        edges = edges.head(2 * top)  # An undirected pair has at most two rows.
    return drop_reverse_edges(edges, net.directed).iloc[:top]


def drop_reverse_edges(edges: pd.DataFrame, directed: bool) -> pd.DataFrame:
    """Return `edges` with only the first order of each pair, unless they are `directed`."""
    return edges if directed else edges[~pd.Index(_encode_unordered_pairs(edges)).duplicated()]


def drop_model_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` without the parameters of the fitted model, which only predictions need."""
    return table[[name for name in table if not str(name).startswith("model_")]]


def restrict_for_export(
    net: Network,
    top: int | None,
    top_per_regulator: int | None,
    min_score: float | None,
    *,
    default_to_called: bool,
) -> Network:
    """Return a network with only the edges to export, and log a warning if that leaves none.

    Args:
        net: The network. If it is undirected, both orders of each selected pair are kept.
        top: As for `Network.chosen_edges`.
        top_per_regulator: As for `Network.chosen_edges`.
        min_score: As for `Network.chosen_edges`.
        default_to_called: Whether to export the called edges or all edges if no criterion is set.
    """
    criteria = {"top": top, "top_per_regulator": top_per_regulator, "min_score": min_score}
    description = ", ".join(f"{name}={value}" for name, value in criteria.items() if value is not None)
    if not description and not default_to_called:
        return net
    top = None if top is None else validate_integer("top", top, 1)
    edges = select_edges(net, top, top_per_regulator, min_score)
    if not net.directed:
        keys = pd.Series(_encode_unordered_pairs(net.edges), net.edges.index)
        edges = net.edges[keys.isin(keys.loc[edges.index])]
    if net.edges.empty:
        logger.warning("The export has no edges, because the network has none.")
    elif edges.empty:
        cause = "no edge is called" if min_score is None else f"no score reaches min_score={min_score}"
        logger.warning(
            f"The export has no edges, because {cause}. To export the top-ranked edges, set "
            f"{format_option('top')} or {format_option('top_per_regulator')}, or set "
            f"{format_option('min_score')} below the best score, {net.edges['score'].max():.3g}."
        )
    info = net.info
    if description:
        note = f"This export has {len(edges):,} of {len(net.edges):,} ranked edges ({description})."
        info = info | {"notes": [*info.get("notes", []), note]}
    return replace(net, edges=edges.reset_index(drop=True), info=info)


def _encode_unordered_pairs(edges: pd.DataFrame) -> Ints:
    codes, genes = pd.factorize(edges[["source", "target"]].to_numpy().ravel())
    lower, upper = np.sort(codes.reshape(-1, 2)).T
    return encode_pairs(lower, upper, len(genes))

"""Edge lists in the formats of other tools."""

from pathlib import Path

import numpy as np
import pandas as pd

from regulag._utils.formatting import SIGN_LABELS
from regulag.errors import InputError
from regulag.io.tabular.text_writer import write_plain_csv, write_tsv
from regulag.network import Network
from regulag.network.selection import drop_reverse_edges, restrict_for_export


def to_decoupler(
    net: Network,
    *,
    top: int | None = None,
    top_per_regulator: int | None = None,
    min_score: float | None = None,
) -> pd.DataFrame:
    """Return the called edges as `source`, `target` and a signed `weight`.

    An edge of unknown sign is treated as activating, as in decoupler's own networks.

    Args:
        net: The network.
        top: As for `Network.chosen_edges`.
        top_per_regulator: As for `Network.chosen_edges`.
        min_score: As for `Network.chosen_edges`.
    """
    return _build_regulons(
        restrict_for_export(net, top, top_per_regulator, min_score, default_to_called=True)
    )


def to_pyscenic(
    net: Network,
    *,
    top: int | None = None,
    top_per_regulator: int | None = None,
    min_score: float | None = None,
) -> pd.DataFrame:
    """Return all ranked edges as `TF`, `target` and `importance`.

    Args:
        net: The network.
        top: As for `Network.chosen_edges`.
        top_per_regulator: As for `Network.chosen_edges`.
        min_score: As for `Network.chosen_edges`.
    """
    net = restrict_for_export(net, top, top_per_regulator, min_score, default_to_called=False)
    return _build_ranking(net, ["TF", "target", "importance"])


def write_sif(net: Network, path: Path) -> None:
    """Write the edges of `net` to `path` for Cytoscape, as regulator, interaction and target."""
    edges = drop_reverse_edges(net.edges, net.directed)
    interaction = edges["sign"].map(SIGN_LABELS) if net.directed else "interacts"
    write_tsv(edges.assign(kind=interaction)[["source", "kind", "target"]], path, header=False)


def write_pyscenic(net: Network, path: Path) -> None:
    """Write `net` to `path` as the adjacencies that `pyscenic ctx` reads."""
    _write_by_extension(to_pyscenic(net), path)


def write_decoupler(net: Network, path: Path, weight_column: str = "weight") -> None:
    """Write the edges of `net` to `path` for decoupler. R's decoupleR requires `weight_column="mor"`."""
    _write_by_extension(_build_regulons(net).rename(columns={"weight": weight_column}), path)


def write_beeline(net: Network, path: Path) -> None:
    """Write `net` to `path` as BEELINE's `rankedEdges.csv`, which is tab-separated despite its name."""
    write_tsv(_build_ranking(net, ["Gene1", "Gene2", "EdgeWeight"]), path)


def write_dream(net: Network, path: Path) -> None:
    """Write `net` to `path` as a DREAM prediction: no header, best first, confidences from 0 to 1."""
    table = _build_ranking(net, ["source", "target", "confidence"])
    table["confidence"] /= max(table["confidence"].max(), 1) if len(table) else 1
    write_tsv(table[table["source"] != table["target"]], path, header=False)


def _build_regulons(net: Network) -> pd.DataFrame:
    weight = _make_nonnegative(net.edges["score"]) * np.where(net.edges["sign"] < 0, -1, 1)
    return net.edges[["source", "target"]].assign(weight=weight)


def _build_ranking(net: Network, column_names: list[str]) -> pd.DataFrame:
    table = net.edges[["source", "target"]].assign(score=_make_nonnegative(net.edges["score"]))
    return table.set_axis(column_names, axis=1)


def _make_nonnegative(score: pd.Series) -> pd.Series:
    """Replace scores by ranks if any is negative, because these tools interpret a minus as repression."""
    if not np.isfinite(score).all():
        raise InputError("This format requires finite scores. Remove the edges whose score is infinite.")
    return score.rank(method="dense") / score.nunique() if (score < 0).any() else score


def _write_by_extension(table: pd.DataFrame, path: Path) -> None:
    (write_plain_csv if ".csv" in path.name.lower()[-7:] else write_tsv)(table, path)

"""Selection of the output format, and writing of a network in it."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from regulag._utils.atomic_write import write_atomically
from regulag.io.exports import edge_lists, graphml, workbook
from regulag.io.networks.arrow import to_arrow
from regulag.io.networks.reader import to_network
from regulag.io.tabular import table_writer, text_writer
from regulag.network import Network
from regulag.network.selection import restrict_for_export

FORMATS: dict[str, Callable[[Network, Path], None]] = {
    "tsv": lambda net, path: text_writer.write_tsv(net.edges, path),
    "csv": lambda net, path: text_writer.write_csv(net.edges, path),
    "parquet": lambda net, path: table_writer.write_parquet(to_arrow(net), path),
    "feather": lambda net, path: table_writer.write_feather(to_arrow(net), path),
    "xlsx": workbook.write_workbook,
    "graphml": graphml.write_graphml,
    "sif": edge_lists.write_sif,
    "pyscenic": edge_lists.write_pyscenic,
    "beeline": edge_lists.write_beeline,
    "dream": edge_lists.write_dream,
    "decoupler": edge_lists.write_decoupler,
    "decoupler-r": partial(edge_lists.write_decoupler, weight_column="mor"),
}
_CALLED_EDGE_FORMATS = ("graphml", "sif", "decoupler", "decoupler-r")


def write_network(
    net: Network,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    top: int | None = None,
    top_per_regulator: int | None = None,
    min_score: float | None = None,
) -> None:
    """Write a network. A failed write leaves an existing file unchanged.

    Args:
        net: The network.
        path: The output file. Text formats are compressed if it ends in `.gz`.
        format: One of `FORMATS`. By default it is inferred from the extension.
        top: As for `Network.chosen_edges`.
        top_per_regulator: As for `Network.chosen_edges`.
        min_score: As for `Network.chosen_edges`.
    """
    format = resolve_format(path, format)
    called_only = format in _CALLED_EDGE_FORMATS
    net = restrict_for_export(
        to_network(net), top, top_per_regulator, min_score, default_to_called=called_only
    )
    with write_atomically(path) as temporary:
        FORMATS[format](net, temporary)


def resolve_format(
    path: str | os.PathLike[str], format: str | None = None, among: Collection[str] = FORMATS
) -> str:
    """Validate and return the output format, so that an invalid name fails before a long run.

    Args:
        path: The output file.
        format: The requested format. By default it is inferred from the extension.
        among: The valid formats.
    """
    # R's package decoupleR differs from Python's decoupler only in letter case.
    return table_writer.resolve_table_format(path, "decoupler-r" if format == "decoupleR" else format, among)

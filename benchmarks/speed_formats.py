"""Every reader and writer, compared with the plain library call for the same file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anndata as ad
import networkx as nx
import numpy as np
import pandas as pd

import regulag as rl
from benchmarks.common import QUICK, REGULAG, measure_process, measure_seconds, print_table
from regulag.io.networks import FORMATS

_SLOW_PEERS = ("xlsx", "graphml")  # measured at the small size only, where their peers take seconds
_read_tabs = partial(pd.read_csv, sep="\t")


def _write_graphml(edges: pd.DataFrame, path: Path) -> None:
    nx.write_graphml(nx.from_pandas_edgelist(edges, edge_attr=True, create_using=nx.DiGraph), path)


Pair = tuple[Callable[[pd.DataFrame, Path], Any], Callable[[Path], Any]]
_TABS: Pair = (partial(pd.DataFrame.to_csv, sep="\t", index=False), _read_tabs)
PEERS: dict[str, Pair] = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "feather": (pd.DataFrame.to_feather, pd.read_feather),
    "xlsx": (partial(pd.DataFrame.to_excel, index=False), pd.read_excel),
    "graphml": (_write_graphml, nx.read_graphml),
}


def build_random_network(n_genes: int) -> rl.Network:
    """All ordered pairs, a tenth of them called."""
    rng = np.random.default_rng(0)
    source, target = np.nonzero(~np.eye(n_genes, dtype=bool))
    score, lag = rng.random(len(source)), rng.integers(1, 4, len(source))
    columns = {"score": score, "called": score > 0.9, "sign": rng.choice([-1, 1], len(source)), "lag": lag}
    columns |= {"source": source, "target": target, "delay": 15.0 * lag}
    return rl.Network.from_columns([f"Gene{index}" for index in range(n_genes)], columns)


def measure_networks(net: rl.Network, directory: Path, is_large: bool) -> list[dict[str, object]]:
    """Time each format. The peer writes the table that it read from regulag's file."""
    time_once = partial(measure_seconds, repeats=1, warm_up=not is_large)
    net.write(saved := directory / "saved.feather")
    rows = []
    for format in FORMATS:
        if is_large and format in _SLOW_PEERS:
            continue
        write, read = PEERS.get(format, _TABS)
        own_path, peer_path = (
            directory / f"{name}.{format if format in (*PEERS, 'sif') else 'tsv'}" for name in ("a", "b")
        )
        write_seconds = time_once(partial(net.write, own_path, format=format))
        table = net.called if format == "graphml" else read(own_path)
        row = {
            "format": format,
            "write (s)": write_seconds,
            "peer writes (s)": time_once(partial(write, table, peer_path)),
            "read (s)": time_once(partial(rl.read_network, own_path)),
            "peer reads (s)": time_once(partial(read, own_path)),
        }
        if format in ("tsv", "parquet", *_SLOW_PEERS):
            cost = measure_process([*REGULAG, "export", saved, "-o", own_path])
            row |= {"regulag export (s)": cost.seconds, "peak MB": cost.peak_mb}
        rows.append(row)
    return rows


def measure_expression(n_genes: int, directory: Path, is_large: bool) -> list[dict[str, object]]:
    values = np.random.default_rng(0).lognormal(3, 1, (48, n_genes)).round(3)
    genes = [f"Gene{index}" for index in range(n_genes)]
    data = ad.AnnData(
        values,
        pd.DataFrame({"time": np.arange(48.0)}, [f"s{i}" for i in range(48)]),
        pd.DataFrame(index=genes),
    )
    table = data.to_df().T.rename_axis("gene").reset_index()
    peers: dict[str, Pair] = {"tsv": _TABS, "tsv.gz": _TABS, **PEERS}
    peers["h5ad"] = (lambda _, path: data.write_h5ad(path), ad.read_h5ad)
    rows: list[dict[str, object]] = []
    for format, (write, read) in peers.items():
        if format != "graphml" and not (is_large and format in _SLOW_PEERS):
            write(table, path := directory / f"expression.{format}")
            own_seconds, peer_seconds = (
                measure_seconds(partial(reader, path), repeats=1) for reader in (rl.read, read)
            )
            rows.append({"format": format, "read (s)": own_seconds, "peer reads (s)": peer_seconds})
    return rows


def main() -> None:
    peers = "peers: pandas, networkx and anndata"
    with TemporaryDirectory() as directory:
        for is_large, n_genes in enumerate((20,) if QUICK else (100, 700)):
            net = build_random_network(n_genes)
            print_table(
                f"Networks of {len(net.edges):,} edges ({peers})",
                measure_networks(net, Path(directory), bool(is_large)),
            )
        for is_large, n_genes in enumerate((60,) if QUICK else (500, 15_000)):
            print_table(
                f"Expression of {n_genes:,} genes by 48 samples",
                measure_expression(n_genes, Path(directory), bool(is_large)),
            )


if __name__ == "__main__":
    main()

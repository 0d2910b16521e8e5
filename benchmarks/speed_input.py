"""Reading a table beside pandas, and aggregating cells beside scanpy, with the memory that each adds."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

import regulag as rl
from benchmarks.common import QUICK, measure_seconds, print_table


def measure_added_mb(function: Callable[[], object]) -> float:
    """The peak of what a call allocates through Python and NumPy."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_reading(n_genes: int, n_samples: int) -> list[dict[str, object]]:
    counts = pd.DataFrame(
        np.random.default_rng(0).negative_binomial(2, 0.004, (n_genes, n_samples)),
        index=pd.Index([f"gene{k}" for k in range(n_genes)], name="gene"),
        columns=[f"sample{k}" for k in range(n_samples)],
    )
    tables = {"counts.csv": counts, "logs.csv": np.log2(counts + 1), "counts.csv.gz": counts}
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        for name, table in tables.items():
            table.to_csv(path := Path(directory, name))
            ours, theirs = (
                measure_seconds(partial(rl.read, path)),
                measure_seconds(partial(pd.read_csv, path, index_col=0)),
            )
            rows.append({"file": name, "rl.read (s)": ours, "pandas (s)": theirs, "ratio": ours / theirs})
    return rows


def time_orientations(n_genes: int) -> list[dict[str, object]]:
    """Read one table of 24 samples with its genes in rows, and with its genes in columns."""
    values = np.random.default_rng(0).gamma(2, 50, (24, n_genes)).round(2)
    wide = pd.DataFrame(values, pd.RangeIndex(24, name="time"), [f"gene{k}" for k in range(n_genes)])
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as directory:
        for genes_in, table in {"rows": wide.T.rename_axis("gene"), "columns": wide}.items():
            table.to_csv(path := Path(directory, f"{genes_in}.csv"))
            rows.append({"genes in": genes_in, "rl.read (s)": measure_seconds(partial(rl.read, path))})
    return rows


def simulate_sparse_cells(n_cells: int, n_genes: int, genes_per_cell: int) -> ad.AnnData:
    """Counts of cells from 10 days and 8 cell types, with one gene drawn from each interval of the genes."""
    rng, stride = np.random.default_rng(0), n_genes // genes_per_cell
    genes = rng.integers(stride, size=(n_cells, genes_per_cell), dtype=np.int32)
    genes += np.arange(genes_per_cell, dtype=np.int32) * stride
    counts = rng.integers(1, 6, genes.size, dtype=np.int8).astype(np.float32)
    starts = np.arange(n_cells + 1, dtype=np.int32) * genes_per_cell
    obs = {
        "day": pd.Categorical(rng.integers(10, size=n_cells)),
        "cell_type": pd.Categorical(rng.choice(list("ABCDEFGH"), n_cells)),
        "pseudotime": rng.random(n_cells),
    }
    matrix = sparse.csr_matrix((counts, genes.ravel(), starts), shape=(n_cells, n_genes))
    return ad.AnnData(matrix, obs=pd.DataFrame(obs, index=np.arange(n_cells).astype(str)))


def time_aggregation(cells: ad.AnnData) -> list[dict[str, object]]:
    import scanpy as sc

    calls = {
        "rl.pp.pseudobulk": partial(rl.pp.pseudobulk, cells, time="day", series="cell_type"),
        "rl.pp.bin_pseudotime": partial(rl.pp.bin_pseudotime, cells, "pseudotime"),
        "scanpy.get.aggregate": partial(sc.get.aggregate, cells, ["day", "cell_type"], "sum"),
    }
    return [
        {"call": name, "seconds": measure_seconds(call), "added MB": measure_added_mb(call)}
        for name, call in calls.items()
    ]


def main() -> None:
    n_genes, n_samples, n_cells = (500, 10, 2_000) if QUICK else (20_000, 100, 250_000)
    print_table(f"Reading {n_genes:,} genes by {n_samples} samples", time_reading(n_genes, n_samples))
    print_table(f"Reading {3 * n_genes:,} genes by 24 samples", time_orientations(3 * n_genes))
    cells = simulate_sparse_cells(n_cells, n_genes, n_genes // 20)
    size = (cells.X.data.nbytes + cells.X.indices.nbytes) / 1e6
    print_table(
        f"Aggregating {n_cells:,} cells by {n_genes:,} genes ({size:,.0f} MB)", time_aggregation(cells)
    )


if __name__ == "__main__":
    main()

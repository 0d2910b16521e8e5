"""Every command and R function, on simulated counts of two sizes. R needs `scripts/setup_r.sh`."""

import tempfile
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

import regulag as rl
from benchmarks.common import QUICK, REGULAG, ROOT, measure_process, print_table
from benchmarks.speed_r import IN_R_ENVIRONMENT

SIZES = {"small": (300, 15, 2_000), "large": (10_000, 300, 50_000)}  # genes, regulators, cells
DATA = "@/counts.tsv --samples @/sheet.csv"
MODEL = f"{DATA} --prior @/prior.tsv --regulators @/regulators.txt"
# `@` is the directory of the inputs.
COMMANDS = [
    f"infer {MODEL} -o @/net.parquet",
    f"prepare {DATA} --changing 0.1 -o @/prepared.h5ad",
    f"activity {DATA} --prior @/prior.tsv -o @/activity.tsv",
    f"contrast {DATA} --prior @/prior.tsv --contrast series S1 S2 -o @/contrast.tsv",
    f"validate {MODEL} -o @/validation.tsv",
    f"compare {DATA} --regulators @/regulators.txt -m clr -m aracne --truth @/prior.tsv",
    "regulators @/net.parquet",
    "knockout @/net.parquet G1 -o @/knockout.tsv",
    "experiments @/net.parquet",
    "report @/net.parquet -o @/report.html",
    "describe @/net.parquet",
    "export @/net.parquet -o @/net.tsv",
    "evaluate @/net.parquet --truth @/prior.tsv",
    "pseudobulk @/cells.h5ad -o @/pseudobulk.h5ad",
    "bin-pseudotime @/cells.h5ad -o @/bins.h5ad",
]


def write_inputs(directory: Path, gene_count: int, regulator_count: int, cell_count: int) -> None:
    data, _ = rl.simulate(
        gene_count, n_series=2, times=8, n_replicates=3, n_latent_regulators=regulator_count, prior_wrong=0.3
    )
    rng = np.random.default_rng(0)
    means = data.to_df() * rng.lognormal(5, 1, gene_count)
    means.apply(rng.poisson).T.rename_axis("gene").to_csv(directory / "counts.tsv", sep="\t")
    data.obs.rename_axis("sample").to_csv(directory / "sheet.csv")
    data.uns["prior"].to_csv(directory / "prior.tsv", sep="\t", index=False)
    (directory / "regulators.txt").write_text("\n".join(data.var_names[:regulator_count]))
    counts = sparse.random_array((cell_count, gene_count), density=0.05, dtype=np.float32, rng=rng).tocsr()
    counts.data = np.ceil(5 * counts.data)
    obs = {"time": rng.integers(8, size=cell_count), "pseudotime": rng.random(cell_count)}
    cells = ad.AnnData(counts, pd.DataFrame(obs).rename(index=str), data.var)
    cells.write_h5ad(directory / "cells.h5ad")


def main() -> None:
    commands: dict[str, dict[str, object]] = {}
    functions: dict[str, dict[str, object]] = {}
    for size, counts in list(SIZES.items())[: 1 if QUICK else None]:
        with tempfile.TemporaryDirectory() as directory:
            write_inputs(Path(directory), *counts)
            for name, *arguments in map(str.split, COMMANDS):
                cost = measure_process(
                    [*REGULAG, name, *(word.replace("@", directory) for word in arguments)]
                )
                row = commands.setdefault(name, {"command": f"`{name}`"})
                row |= {f"{size} (s)": cost.seconds, f"{size} (MB)": cost.peak_mb}
            if (ROOT / ".renv").is_dir():
                measure_process(
                    [*IN_R_ENVIRONMENT, "R", "CMD", "INSTALL", f"--library={directory}", "r_bridge"]
                )
                script = [*IN_R_ENVIRONMENT, "Rscript", "benchmarks/speed_interfaces.R", directory]
                for name, seconds in map(
                    str.split, measure_process(script, R_LIBS=directory).output.splitlines()
                ):
                    functions.setdefault(name, {"function": f"`{name}`"})[f"{size} (s)"] = float(seconds)
    print_table("Commands, as whole processes", commands.values())
    print_table("R functions, in one process. The first starts Python", functions.values())


if __name__ == "__main__":
    main()

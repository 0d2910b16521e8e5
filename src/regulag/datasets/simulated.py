"""Simulated time courses, whose networks are known in full."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import anndata as ad
import pandas as pd

from regulag._utils.validation import validate_choice
from regulag.datasets.dataset import Dataset, read_tsv
from regulag.datasets.files import DataDirectory, path
from regulag.io.expression.reader import read
from regulag.io.networks.reader import read_network
from regulag.network import Network

_DREAM3 = {10: ("Ecoli1", "Ecoli2", "Yeast1", "Yeast2", "Yeast3"), 50: ("Ecoli1", "Yeast1")}
_GNW = {16: range(1, 11), 32: range(1, 6)}


def dream4(size: int = 10, number: int = 1, *, folder: DataDirectory = None) -> Dataset:
    """A simulated DREAM4 network, with 5 or 10 series of 21 times and knock-outs.

    Args:
        size: 10 or 100 genes.
        number: 1 to 5.
        folder: A local data directory.
    """
    size = validate_choice("size", size, (10, 100))
    number = validate_choice("number", number, range(1, 6))
    name = f"insilico_size{size}_{number}"
    stem = f"dream4/{name}/{name}"
    mutants = [read_tsv(path(f"{stem}_{kind}.tsv", folder=folder)) for kind in ("wildtype", "knockouts")]
    gold = path(f"dream4/{name}/DREAM4_GoldStandard_InSilico_Size{size}_{number}.tsv", folder=folder)
    return Dataset(
        data=read(path(f"{stem}_timeseries.tsv", folder=folder)),
        truth=_read_signed_reference(gold, path(f"{stem}_goldstandard_signed.tsv", folder=folder)),
        knockouts=_build_knockouts(pd.concat(mutants)),
        credit="Marbach et al. 2010; Schaffter et al. 2011",
    )


def dream3(size: int = 10, name: str = "Yeast1", *, folder: DataDirectory = None) -> Dataset:
    """A simulated DREAM3 network, with 4 or 23 series of 21 times and knock-outs.

    Args:
        size: 10 or 50 genes.
        name: `"Ecoli1"` or `"Yeast1"`; at size 10 also `"Ecoli2"`, `"Yeast2"` or `"Yeast3"`.
        folder: A local data directory.
    """
    size = validate_choice("size", size, _DREAM3)
    name = validate_choice("name", name, _DREAM3[size])
    network = f"InSilicoSize{size}-{name}"
    stem = f"dream3/{network}/{network}"
    gold = path(f"dream3/{network}/DREAM3GoldStandard_InSilicoSize{size}_{name}.txt", folder=folder)
    mutants = read_tsv(path(f"{stem}-null-mutants.tsv", folder=folder))
    return Dataset(
        data=read(path(f"{stem}-trajectories.tsv", folder=folder)),
        truth=_read_signed_reference(gold, path(f"{stem}-signed-network.tsv", folder=folder)),
        knockouts=_build_knockouts(mutants.drop(columns="strain")),
        credit="Prill et al. 2010",
    )


def gnw(size: int = 16, number: int = 1, *, folder: DataDirectory = None) -> Dataset:
    """A GeneNetWeaver network of E. coli genes, with 10 simulated series of 56 times.

    Args:
        size: 16 or 32 genes.
        number: 1 to 10 at size 16, and 1 to 5 at size 32.
        folder: A local data directory.
    """
    size = validate_choice("size", size, _GNW)
    number = validate_choice("number", number, _GNW[size])
    stem = f"gnw/ecoli{size}/Ecoli-{number}"
    return Dataset(
        data=read(path(f"{stem}_dream4_timeseries.tsv", folder=folder)),
        truth=read_network(path(f"{stem}_goldstandard.tsv", folder=folder)),
        credit="Schaffter et al. 2011; da Silva 2024",
    )


def _build_knockouts(values: pd.DataFrame) -> ad.AnnData:
    """Label `values`: the first row is the wild type, followed by one knock-out per column, in order."""
    genes = list(values.columns)
    samples = pd.DataFrame({"perturbed": pd.Categorical([None, *genes])}, index=["wild type", *genes])
    return ad.AnnData(values.to_numpy(float), obs=samples, var=pd.DataFrame(index=genes))


def _read_signed_reference(gold_standard: Path, signs: Path) -> Network:
    truth, pair = read_network(gold_standard), ["source", "target"]
    sign = truth.edges[pair].merge(read_network(signs).edges, how="left", on=pair)["sign"]
    return replace(truth, edges=truth.edges.assign(sign=sign.fillna(0).astype("int8")))

"""Real time courses and steady states, and single cells."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import anndata as ad
import pandas as pd

from regulag._utils.validation import validate_choice
from regulag.datasets.dataset import Dataset, read_tsv
from regulag.datasets.files import DataDirectory, path
from regulag.io.expression.reader import read
from regulag.io.networks.reader import read_network

_MICROARRAY = {
    "ecoli": ("ecoli_gold_standard.txt", "Jozefczuk et al. 2010"),
    "cerevisiae": ("cerevisiae_gold_standard_probe_ids.tsv", "Orlando et al. 2008"),
}
_BEELINE = {
    "GSD-2000-1": "refNetwork.csv",
    "GSD-2000-1-50": "refNetwork.csv",
    "GSD-repo-example": "GroundTruthNetwork.csv",
    "dyn-BF-500-1": "refNetwork.csv",
    "dyn-CY-500-1": "refNetwork.csv",
    "dyn-LI-500-1": "refNetwork.csv",
    "mCAD-2000-1": "refNetwork.csv",
    "mDC-500TF": "mDC_500TF_ChIP-Seq-network.csv",
}
_GENOME_SCALE = {
    "yeast": ([f"orlando2008_WildType_r{number}_trunc.tsv" for number in (1, 2)], "Orlando et al. 2008"),
    "liver": (["hughes2009_liver_experimentA.csv"], "Hughes et al. 2009"),
    "liver_hourly": (["hughes2009_liver_discussionA_2days.csv"], "Hughes et al. 2009"),
}


def sos(experiment: int | None = None, *, self_loop: bool = False, folder: DataDirectory = None) -> Dataset:
    """Promoter activity of 8 E. coli SOS genes at 50 times, in minutes after ultraviolet light.

    Args:
        experiment: 1 to 4. The default loads all four, one series each.
        self_loop: Add lexA's repression of itself to the 8 reference edges, as the MICRAT paper does.
        folder: A local data directory.
    """
    experiment = validate_choice("experiment", experiment, (None, 1, 2, 3, 4))
    numbers = [experiment] if experiment else [1, 2, 3, 4]
    reference = "reference_9_edges_micrat.tsv" if self_loop else "reference_8_edges.tsv"
    return Dataset(
        data=_read_series({f"Exp{k}": path(f"sos_alon/Exp{k}.txt", folder=folder) for k in numbers}),
        truth=read_network(path(f"sos_alon/{reference}", folder=folder)),
        credit="Ronen et al. 2002",
    )


def sos_steady_state(*, folder: DataDirectory = None) -> Dataset:
    """Steady states of 9 E. coli SOS genes, each overexpressed in turn, with 24 undirected edges.

    Args:
        folder: A local data directory. These files cannot be downloaded.
    """
    reference = path("sos_gardner/reference_24_undirected_edges.tsv", folder=folder)
    return Dataset(
        data=read(path("sos_gardner/sos_gardner_labelled.tsv", folder=folder)),
        truth=read_network(reference, directed=False),
        credit="Gardner et al. 2003",
    )


def irma(switch: str | None = None, *, folder: DataDirectory = None) -> Dataset:
    """The synthetic five-gene yeast network IRMA, measured in minutes after a change of sugar.

    Args:
        switch: `"on"` or `"off"`. The default loads both, one series each.
        folder: A local data directory. These files cannot be downloaded.
    """
    switch = validate_choice("switch", switch, (None, "on", "off"))
    switches = [switch] if switch else ["on", "off"]
    return Dataset(
        data=_read_series(
            {name: path(f"irma/irma_switch_{name}_timed.tsv", folder=folder) for name in switches}
        ),
        truth=read_network(path("irma/refNetwork.csv", folder=folder)),
        credit="Cantone et al. 2009",
    )


def microarray(name: str = "ecoli", *, folder: DataDirectory = None) -> Dataset:
    """Real time courses with a list of regulators and an incomplete reference.

    Args:
        name: `"ecoli"` (2,006 genes, 15 series) or `"cerevisiae"` (506 probes, 4 series).
        folder: A local data directory.
    """
    name = validate_choice("name", name, _MICROARRAY)
    reference, credit = _MICROARRAY[name]
    return Dataset(
        data=read(path(f"microarray/{name}/{name}_timeseries.tsv", folder=folder)),
        truth=read_network(path(f"microarray/{name}/{reference}", folder=folder)),
        regulators=path(f"microarray/{name}/{name}_tfs.txt", folder=folder).read_text().split(),
        credit=f"{credit}; Huynh-Thu and Geurts 2018",
    )


def beeline(name: str = "GSD-2000-1", *, folder: DataDirectory = None) -> Dataset:
    """Single cells from BEELINE, with a pseudotime for each branch.

    Args:
        name: `"GSD-2000-1"`, `"GSD-2000-1-50"`, `"GSD-repo-example"`, `"dyn-BF-500-1"`, `"dyn-CY-500-1"`,
            `"dyn-LI-500-1"`, `"mCAD-2000-1"`, or the real `"mDC-500TF"` with its ChIP-seq reference.
        folder: A local data directory.
    """
    name = validate_choice("name", name, _BEELINE)
    pseudotime = pd.read_csv(path(f"beeline/{name}/PseudoTime.csv", folder=folder), index_col=0)
    cells = read(path(f"beeline/{name}/ExpressionData.csv", folder=folder), genes_in="rows")
    cells.obs = pseudotime.loc[cells.obs_names]
    return Dataset(
        data=cells,
        truth=read_network(path(f"beeline/{name}/{_BEELINE[name]}", folder=folder)),
        pseudotime=list(pseudotime.columns),
        credit="Pratapa et al. 2020" + "; Shalek et al. 2014" * name.startswith("mDC"),
    )


def dentate_gyrus(*, folder: DataDirectory = None) -> Dataset:
    """100 real mouse cells by 278 genes, sparse, with `obs["dpt_pseudotime"]`.

    Args:
        folder: A local data directory.
    """
    cells = read(path("h5ad/dentategyrus_adata_100.h5ad", folder=folder))
    return Dataset(data=cells, pseudotime=["dpt_pseudotime"], credit="Hochgerner et al. 2018")


def cryptococcus(*, folder: DataDirectory = None) -> Dataset:
    """Raw RNA-seq counts of Cryptococcus after transfer to fresh medium, with the sample sheet in `obs`.

    Args:
        folder: A local data directory.
    """
    directory = "user_files/featurecounts_cryptococcus"
    sheet = read_tsv(path(f"{directory}/CryptoWakeUpSampleSheetPlusTagsAndRawFilenames.txt", folder=folder))
    sheet.index = pd.Index(sheet["P7"] + "_" + sheet["TagID"] + "_Lall_aln.bam")
    counts = read(path(f"{directory}/counts.txt", folder=folder))[sheet.index].copy()
    counts.obs = sheet
    return Dataset(data=counts, credit="Wallace lab, GEO GSE133067")


def genome_scale(name: str = "liver", *, folder: DataDirectory = None) -> Dataset:
    """Large real time courses without a reference.

    Args:
        name: `"liver"` (15,000 probes, 24 times), `"liver_hourly"` (5,000 probes, 48 times) or `"yeast"`
            (7,704 genes, 2 series of 14 times).
        folder: A local data directory.
    """
    name = validate_choice("name", name, _GENOME_SCALE)
    files, credit = _GENOME_SCALE[name]
    paths = {str(k): path(f"genome_scale/{file}", folder=folder) for k, file in enumerate(files, 1)}
    return Dataset(data=_read_series(paths), credit=credit)


def _read_series(files: Mapping[str, Path]) -> ad.AnnData:
    parts = {name: read(file) for name, file in files.items()}
    spelling = {gene.upper(): gene for part in reversed(parts.values()) for gene in part.var_names}
    for part in list(parts.values())[1:]:  # A few yeast names differ in case between replicates.
        part.var_names = [spelling[gene.upper()] for gene in part.var_names]
    return ad.concat(parts, label="series", index_unique="-", uns_merge="same")

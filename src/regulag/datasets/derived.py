"""Data files that are derived from downloads in another format."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZipFile

Download: TypeAlias = Callable[[str], Path]


def _load_microarray(name: str, download: Download) -> Any:
    """Return the series' values, their times, the genes and the regulators."""
    # `download` verifies the pinned checksum, and that pickle contains only arrays and lists.
    return pickle.loads(download(f"microarray/{name}/{name}_data.pkl").read_bytes(), encoding="latin1")[:4]


def _derive_time_series(name: str, download: Download) -> str:
    series, times, genes, _ = _load_microarray(name, download)
    lines = ["\t".join(["Time", *genes])]
    for values, series_times in zip(series, times, strict=True):
        lines.append("")
        for time, row in zip(series_times, values.tolist(), strict=True):
            lines.append("\t".join(map(str, [float(time), *row])))
    return "\n".join(lines) + "\n"


def _derive_regulators(name: str, download: Download) -> str:
    return "\n".join(_load_microarray(name, download)[3]) + "\n"


def _derive_yeast_reference(download: Download) -> str:
    """Map the gene-level reference to the measured probes."""

    def read_pairs(file: str) -> list[list[str]]:
        rows = map(str.split, download(f"microarray/cerevisiae/{file}").read_text().splitlines())
        return [row for row in rows if len(row) == 2]

    measured = set(_load_microarray("cerevisiae", download)[2])
    probe_by_gene = {
        gene: probe for probe, gene in read_pairs("yeast_mapping_probesets_genes.txt") if probe in measured
    }
    edges = [edge for edge in read_pairs("cerevisiae_gold_standard.txt") if set(edge) <= probe_by_gene.keys()]
    return "".join(
        sorted({f"{probe_by_gene[source]}\t{probe_by_gene[target]}\n" for source, target in edges})
    )


def _derive_sos_with_self_loop(download: Download) -> str:
    return download("sos_alon/reference_8_edges.tsv").read_text() + "\nlexA\tlexA\t1\n"


def _extract_dream3_member(name: str, download: Download) -> str:
    with ZipFile(download("dream3/InSilicoSize50.zip")) as archive:
        return archive.read(f"InSilicoSize50/{name}").decode()


_DREAM3_ZIPPED = [
    ("InSilicoSize50-Ecoli1", "heterozygous"),
    ("InSilicoSize50-Ecoli1", "null-mutants"),
    ("InSilicoSize50-Ecoli1", "trajectories"),
    ("InSilicoSize50-Yeast1", "heterozygous"),
]
DERIVED_FILES: dict[str, Callable[[Download], str]] = {
    "microarray/cerevisiae/cerevisiae_gold_standard_probe_ids.tsv": _derive_yeast_reference,
    "microarray/cerevisiae/cerevisiae_tfs.txt": partial(_derive_regulators, "cerevisiae"),
    "microarray/cerevisiae/cerevisiae_timeseries.tsv": partial(_derive_time_series, "cerevisiae"),
    "microarray/ecoli/ecoli_tfs.txt": partial(_derive_regulators, "ecoli"),
    "microarray/ecoli/ecoli_timeseries.tsv": partial(_derive_time_series, "ecoli"),
    "sos_alon/reference_9_edges_micrat.tsv": _derive_sos_with_self_loop,
}
DERIVED_FILES |= {
    f"dream3/{network}/{network}-{kind}.tsv": partial(_extract_dream3_member, f"{network}-{kind}.tsv")
    for network, kind in _DREAM3_ZIPPED
}

"""Loading of regulator lists and regulons."""

from pathlib import Path

import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.validation import validate_choice
from regulag.errors import InputError
from regulag.io.download import download_file, find_local_file
from regulag.io.networks.edges import from_edges
from regulag.io.tabular.files import read_text, translate_read_errors
from regulag.network import Network
from regulag.priors.catalog import ORGANISMS, REGULON_NAMES, Resource, get_organism


def load_regulators(organism: str) -> list[str]:
    """Return the transcription factors of an organism.

    Args:
        organism: `"human"`, `"mouse"`, `"yeast"`, `"fly"` or `"bsubtilis"`, or a scientific name.
    """
    lines = read_text(_locate_file(get_organism(organism).regulators)).splitlines()
    return list(dict.fromkeys(line.strip(' "') for line in lines if line.strip()))


def load_regulons(name: str, organism: str | None = None) -> Network:
    """Return published regulons as a network in which every edge is called and has the score 1.

    Complexes, such as `NFKB` and `AP1` in human CollecTRI, remain regulators of their own, because their
    evidence identifies no subunit. `info["resources"]` has the version, citation and terms.

    Args:
        name: `"collectri"` (human and mouse), `"yeastract"` (yeast) or `"subtiwiki"` (bsubtilis).
        organism: As for `load_regulators`. It is optional if the regulons exist for only one organism.
    """
    name = validate_choice("name", name, REGULON_NAMES)
    resources = {entry.name: entry.regulons[name] for entry in ORGANISMS if name in entry.regulons}
    candidates = list(resources) if organism is None else [get_organism(organism).name]
    if len(candidates) > 1 or candidates[0] not in resources:
        raise InputError(
            f"The regulons {name!r} exist for {format_names(resources)}, and organism is {organism!r}. "
            f"Set {format_option('organism')} to one of those."
        )
    resource = resources[candidates[0]]
    with translate_read_errors(_locate_file(resource), f"the regulons {name!r}") as path:
        edges = _read_edge_list(path) if resource.file.name.endswith(".csv") else _read_matrix(path)
    net = from_edges(edges.replace(resource.name_corrections), directed=True)
    net.info["resources"] = [resource.describe()]
    return net


def _locate_file(resource: Resource) -> Path:
    return find_local_file(resource.file.name) or download_file(resource.file)


def _read_edge_list(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, usecols=["source", "target", "weight"], keep_default_na=False)


def _read_matrix(path: Path) -> pd.DataFrame:
    """List the nonzero cells of a matrix with one row per target and one column per regulator."""
    matrix = pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False)
    rows, columns = (weights := matrix.to_numpy(float)).nonzero()
    endpoints = {"source": matrix.columns[columns], "target": matrix.index[rows]}
    return pd.DataFrame(endpoints | {"weight": weights[rows, columns]})

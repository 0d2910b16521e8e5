"""Location of the raw files of the data sets."""

from functools import cache
from pathlib import Path
from typing import TypeAlias

from regulag._utils.atomic_write import write_atomically
from regulag.datasets.derived import DERIVED_FILES
from regulag.errors import InputError
from regulag.io.download import RemoteFile, download_file, find_local_file, get_cache_path

DataDirectory: TypeAlias = str | Path | None

_ARCHIVE_ONLY_SOURCES = {
    "irma": "data/dataIRMAon.rda and data/dataIRMAoff.rda of the Bioconductor package TDARACNE",
    "sos_gardner": "Datasets.rar in the GitHub repository haammim/OIPCQ-and-OIPCQ2",
}


def path(relative: str, *, folder: DataDirectory = None) -> Path:
    """Return the path of a raw data file, downloading it if necessary.

    Args:
        relative: The path relative to the data directory, such as `"sos_alon/Exp1.txt"`. A local copy
            may be compressed, with `.gz` appended to its name.
        folder: A local data directory. The default is `REGULAG_DATA` if set, otherwise the download cache.
    """
    name = str(relative).removesuffix(".gz")
    return find_local_file(name, folder) or _fetch_file(name)


@cache
def load_registry() -> dict[str, RemoteFile]:
    """Return the downloadable files by name."""
    lines = Path(__file__).with_name("registry.tsv").read_text(encoding="utf-8").splitlines()
    return {row[0]: RemoteFile(*row) for row in (line.split("\t") for line in lines[1:])}


def _fetch_file(name: str) -> Path:
    if name in DERIVED_FILES:
        text, cache_path = DERIVED_FILES[name](_fetch_file), get_cache_path(name)
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(cache_path) as temporary:
            temporary.write_text(text, encoding="utf-8")
        return cache_path
    if name in load_registry():
        return download_file(load_registry()[name])
    if origin := _ARCHIVE_ONLY_SOURCES.get(name.partition("/")[0]):
        raise InputError(
            f"{name} cannot be downloaded, because it is published only inside {origin}. Save it in a data "
            "directory as docs/datasets.md describes, and set folder= or REGULAG_DATA to that directory."
        )
    raise InputError(f"There is no data file {name!r}. docs/datasets.md lists the data sets.")

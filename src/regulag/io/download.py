"""Location of public data files: a local data directory, or a cache of checksum-verified downloads."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from regulag.errors import InputError

HOST = "https://raw.githubusercontent.com"


class RemoteFile(NamedTuple):
    """A file at a pinned commit of a GitHub repository.

    Attributes:
        name: The path relative to the data directory or the cache.
        sha256: The checksum of the content.
        repository: The repository, as `owner/name`.
        commit: The commit hash.
        path: The path within the repository.
    """

    name: str
    sha256: str
    repository: str
    commit: str
    path: str


def find_local_file(name: str, data_directory: str | Path | None = None) -> Path | None:
    """Return the local copy of a file, or None if no data directory is configured.

    Args:
        name: The path relative to the data directory. The copy may have the additional extension `.gz`.
        data_directory: Overrides the environment variable `REGULAG_DATA`.
    """
    if not (data_directory := data_directory or os.environ.get("REGULAG_DATA")):
        return None
    for candidate in (Path(data_directory).expanduser() / f"{name}{suffix}" for suffix in ("", ".gz")):
        if candidate.is_file():
            return candidate
    raise InputError(
        f"The data directory {data_directory} has no file {name}. Copy it there or, to download it, "
        "unset REGULAG_DATA and pass no data directory."
    )


def get_cache_path(name: str) -> Path:
    """Return the path of the file `name` in the user's download cache."""
    import pooch

    return Path(pooch.os_cache("regulag")) / name


def download_file(file: RemoteFile) -> Path:
    """Return the cached copy of `file`, downloading it if it is missing or its checksum differs."""
    import pooch

    url = f"{HOST}/{file.repository}/{file.commit}/{quote(file.path)}"
    cache_path = get_cache_path(file.name)
    try:
        return Path(pooch.retrieve(url, f"sha256:{file.sha256}", cache_path.name, cache_path.parent))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Check the connection, or save the file as "
            f"{file.name} in a data directory and set REGULAG_DATA to that directory."
        ) from error

"""Save finished blocks in a directory, so that a killed run can resume."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import fields, is_dataclass
from itertools import count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import Any
from zipfile import BadZipFile

import numpy as np

from regulag import __version__
from regulag._utils.atomic_write import write_atomically
from regulag._utils.typing import Columns
from regulag.errors import InputError
from regulag.parallel.workers import Results

# Save at this fraction of the elapsed time, and at least once a minute, so that long runs write few files.
_SAVE_FRACTION = 0.02
_MAX_SAVE_INTERVAL = 60.0
_MAX_UNSAVED_BYTES = 64_000_000


class Checkpoint:
    """A directory with the results of one stage. Files are only added, and all are named `regulag-*`.

    Args:
        directory: The path, which is created if necessary. A checkpoint of a different run is rejected.
        name: The stage of the run, which names its manifest.
        data: The input of the stage, as nested dataclasses and arrays.
        settings: JSON values that identify the run.
    """

    def __init__(self, directory: Any, name: str, data: Any, settings: dict[str, Any]) -> None:
        if not isinstance(directory, str | PathLike) or not str(directory).strip():
            raise InputError(f"checkpoint must be the path of a directory, and is {directory!r}.")
        self._directory = Path(directory).expanduser()
        self._settings = {"version": __version__, **settings, "data": _compute_digest(data)}
        self._call_counter = count()
        self._opened_at = self._saved_at = monotonic()
        try:
            self._check_manifest(self._directory / f"regulag-{name}.json")
        except OSError as error:
            raise InputError(f"Cannot use {directory} as a checkpoint directory: {error.strerror}.") from None

    def resume(self, blocks: Sequence[Any], compute_from: Callable[[int], Results]) -> Results:
        """Yield the saved results of `blocks`, then save and yield those of `compute_from(first_index)`."""
        key = _compute_digest((json.dumps(self._settings, sort_keys=True), next(self._call_counter), blocks))
        stem = self._directory / f"regulag-{key[:24]}"
        saved_count = 0
        while saved_count < len(blocks) and (saved := _load_blocks(f"{stem}-{saved_count}.npz")):
            saved_count += len(saved)
            yield from saved
        if saved_count < len(blocks):
            with closing(compute_from(saved_count)) as results:
                yield from self._save_results(results, stem, saved_count, len(blocks))

    def _save_results(self, results: Results, stem: Path, saved_count: int, block_count: int) -> Results:
        unsaved: list[Columns] = []
        byte_count = 0
        try:
            for result in results:
                unsaved.append({name: np.array(column) for name, column in result.items()})
                byte_count += sum(column.nbytes for column in unsaved[-1].values())
                is_last = saved_count + len(unsaved) == block_count
                if is_last or byte_count > _MAX_UNSAVED_BYTES or self._is_save_due():
                    self._save(f"{stem}-{saved_count}.npz", unsaved)
                    saved_count, unsaved, byte_count = saved_count + len(unsaved), [], 0
                yield result
        finally:
            if unsaved:
                self._save(f"{stem}-{saved_count}.npz", unsaved)

    def _is_save_due(self) -> bool:
        now = monotonic()
        return now - self._saved_at >= min(_SAVE_FRACTION * (now - self._opened_at), _MAX_SAVE_INTERVAL)

    def _save(self, path: str, results: list[Columns]) -> None:
        arrays = {f"{i}/{key}": array for i, result in enumerate(results) for key, array in result.items()}
        with write_atomically(Path(path)) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, n_blocks=len(results), **arrays)
        self._saved_at = monotonic()

    def _check_manifest(self, manifest: Path) -> None:
        self._directory.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=self._directory).close()
        if not manifest.exists():
            with write_atomically(manifest) as temporary:
                temporary.write_text(json.dumps(self._settings, indent=2), encoding="utf-8")
            return
        try:
            stored = dict(json.loads(manifest.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{manifest} is corrupt. Use another checkpoint directory.") from None
        for name, value in self._settings.items():
            if stored.get(name) != value:
                difference = f"with {name}={stored.get(name)}, and this run has {name}={value}"
                if name == "data":
                    difference = "from other data, or with other regulators, targets or preparation"
                raise InputError(
                    f"The checkpoint in {self._directory} was made {difference}. "
                    "Repeat that run exactly to resume it, or use another directory."
                )


def _load_blocks(path: str) -> list[Columns]:
    """Return the blocks in `path`, or none if the file is missing or corrupt."""
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            results: list[Columns] = [{} for _ in range(int(arrays["n_blocks"]))]
            for name in arrays:
                if "/" in name:
                    index, key = name.split("/", 1)
                    results[int(index)][key] = arrays[name]
    except (OSError, BadZipFile, EOFError, KeyError, ValueError, NotImplementedError):
        return []
    return results


def _compute_digest(value: Any) -> str:
    digest = hashlib.sha256()
    for part in _serialize(value):
        digest.update(part)
    return digest.hexdigest()


def _serialize(value: Any) -> Iterator[bytes]:
    """Yield the bytes of nested arrays and scalars. A pickle would also depend on their memory layout."""
    if is_dataclass(value):
        value = [getattr(value, entry.name) for entry in fields(value)]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        yield b"[%d]" % len(value)
        for member in value:
            yield from _serialize(member)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    else:
        yield repr(value).encode()

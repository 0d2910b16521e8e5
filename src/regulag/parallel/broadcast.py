"""Data that many blocks share, stored once for each worker process to fetch once."""

import hashlib
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from regulag import __version__
from regulag.errors import InputError

_CACHE_SIZE = 4
_load_lock = Lock()


@dataclass(frozen=True)
class BroadcastHandle(ABC):
    """The address of a payload, which is sent with each block instead of the payload.

    `version` is the regulag version of the sender, which a worker must share.
    """

    address: str
    version: str = __version__

    @abstractmethod
    def fetch(self) -> bytes:
        """Read the payload, on a worker."""

    @abstractmethod
    def discard(self) -> None:
        """Delete the payload, on the sender."""

    def load(self) -> Any:
        """Return the unpickled payload, which each process fetches once."""
        if self.version != __version__:
            raise InputError(
                f"A worker has regulag {__version__}, and this process has {self.version}. "
                "Install the same version on both."
            )
        with _load_lock:
            return _load_cached(self)


@lru_cache(maxsize=_CACHE_SIZE)
def _load_cached(handle: BroadcastHandle) -> Any:
    return pickle.loads(handle.fetch())


class FileHandle(BroadcastHandle):
    """A file in a private temporary directory."""

    def fetch(self) -> bytes:
        """Read the file, or raise `InputError` if this worker cannot see it."""
        try:
            return Path(self.address).read_bytes()
        except FileNotFoundError:
            raise InputError(
                f"A worker cannot read {self.address}. Set TMPDIR to a directory that all workers share, "
                "or pass a Dask client as the executor."
            ) from None

    def discard(self) -> None:
        """Delete the file."""
        Path(self.address).unlink()


class BroadcastCache:
    """An LRU cache of handles, keyed on the payload's hash so that modified data is sent again.

    Args:
        store_payload: Takes a hash and a payload, stores the payload and returns its handle.
    """

    def __init__(self, store_payload: Callable[[str, bytes], BroadcastHandle]) -> None:
        self._store_payload = store_payload
        self._handles: dict[str, BroadcastHandle] = {}  # least recently used first

    def send(self, shared: Any) -> BroadcastHandle:
        """Return a handle of the object `shared`, storing it unless it is cached."""
        payload = pickle.dumps(shared, pickle.HIGHEST_PROTOCOL)
        digest = hashlib.sha256(payload).hexdigest()
        handle = self._handles.pop(digest, None) or self._store_payload(digest, payload)
        self._handles[digest] = handle
        if len(self._handles) > _CACHE_SIZE:
            self._handles.pop(next(iter(self._handles))).discard()
        return handle

    def close(self) -> None:
        """Delete every stored payload."""
        while self._handles:
            self._handles.popitem()[1].discard()

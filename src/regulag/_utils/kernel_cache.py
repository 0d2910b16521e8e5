"""A disk cache for kernels, keyed on the source of every module that a kernel depends on.

Numba's own key covers only the kernel's file, so it misses a changed callee or constant in another. Its
index file is also unsafe: two processes can assign one data file to different signatures. Here each
signature has one checksummed file and there is no index, so any failed read or write costs one compilation.
"""

import hashlib
import inspect
import os
import pickle
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, serialize

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A kernel can reach only the globals of its module, so imports inside functions do not count.
_IMPORT_PATTERN = re.compile(r"^(?:from|import) regulag\.([\w.]+)(?: import (\([^)]*|.*))?", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def enable_cache(dispatcher: Any) -> None:
    """Cache the machine code of `dispatcher`, unless its source file cannot be read."""
    if function := getattr(dispatcher, "py_func", None):  # absent under NUMBA_DISABLE_JIT
        with suppress(OSError):
            dispatcher._cache = _KernelCache(function)


@cache
def _list_cache_directories(source_path: str) -> list[Path]:
    """Return the cache directories of the kernels in `source_path`, in order of preference."""
    defaults = [_PACKAGE_DIRECTORY / "__pycache__", Path(platformdirs.user_cache_dir("regulag"))]
    # Without a home directory, the user's cache directory is the relative path "~/...".
    roots = [root for root in defaults if root.is_absolute()]
    if configured := os.environ.get("NUMBA_CACHE_DIR"):
        roots = [Path(configured).absolute()]
    return [root / f"kernels-{_hash_sources(Path(source_path))}" for root in roots]


def _hash_sources(path: Path) -> str:
    """Hash the file `path` and every module of the package that it imports, directly or indirectly."""
    sources: dict[Path, str] = {}
    pending = [path]
    while pending:
        if (current := pending.pop()) not in sources:
            sources[current], imported = _read_module(current)
            pending += imported
    return hashlib.sha256("".join([numba.__version__, *sources.values()]).encode()).hexdigest()[:16]


@cache
def _read_module(path: Path) -> tuple[str, list[Path]]:
    """Return the source in `path`, and the files of the package that it imports."""
    source, files = path.read_text(encoding="utf-8"), []
    for module, names in _IMPORT_PATTERN.findall(source):
        stem = _PACKAGE_DIRECTORY.joinpath(*module.split("."))
        for candidate in (stem, *(stem / name for name in re.findall(r"\w+", names) if stem.is_dir())):
            files += [candidate / "__init__.py", candidate.with_suffix(".py")]
    return source, [file for file in files if file.is_file()]


class _EntryFiles:
    """The cache entries of one function. It reads all `directories`, and writes to the first it can."""

    def __init__(self, directories: list[Path], prefix: str) -> None:
        self._directories, self._prefix = directories, prefix

    def load(self, key: Any) -> Any:
        for path in self._list_paths(key):
            with suppress(OSError):
                content = path.read_bytes()
                if content[:_CHECKSUM_SIZE] == hashlib.sha256(content[_CHECKSUM_SIZE:]).digest():
                    return pickle.loads(content[_CHECKSUM_SIZE:])
        return None

    def save(self, key: Any, data: Any) -> None:
        payload = serialize.dumps(data)
        for path in self._list_paths(key):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(hashlib.sha256(payload).digest() + payload)
                return

    def _list_paths(self, key: Any) -> list[Path]:
        name = f"{self._prefix}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"
        return [directory / name for directory in self._directories]


class _Locator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """Create nothing, since `_EntryFiles` chooses the directory."""


class _KernelCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _KernelCache(caching.FunctionCache):
    _impl_class = _KernelCacheImpl

    def __init__(self, function: Any) -> None:
        directories = _list_cache_directories(inspect.getfile(function))
        super().__init__(function)
        self._cache_file = _EntryFiles(directories, self._impl.filename_base)

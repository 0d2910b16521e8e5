"""Atomic file replacement: a failed write leaves the existing file unchanged."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from regulag.errors import InputError


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, which replaces `path` if the block succeeds.

    Raises:
        InputError: The parent directory is missing, read-only or full, or `path` is a directory.
    """
    requested = Path(path).expanduser()
    try:
        if requested.is_dir():
            raise InputError(f"Cannot write {path}: it is a directory. Add a file name.")
        if requested.exists() and not requested.is_file():  # A pipe or a device cannot be replaced.
            yield requested
            return
        destination = requested.resolve()
        if not destination.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: the directory {requested.parent} does not exist. Create it."
            )
        with _unwind_on_sigterm(), _create_staging_directory(destination.parent) as directory:
            temporary = Path(directory, requested.name)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if destination.exists():
                shutil.copymode(destination, temporary)
            temporary.replace(destination)
    except OSError as error:
        advice = "Check the directory's permissions and free space."
        raise InputError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error


@contextmanager
def _create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield a new directory in `parent`, and delete it afterwards."""
    directory = parent / f".regulag-{uuid4().hex[:12]}"
    try:
        # On Windows, mode 0o700 (as in `tempfile`) sets an owner-only access list that the output would keep.
        directory.mkdir(0o777 if os.name == "nt" else 0o700)
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _unwind_on_sigterm() -> Iterator[None]:
    """Run the block's cleanup before SIGTERM terminates the process, unless the program handles it itself."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    is_terminated = False

    def handle_signal(number: int, _: object) -> None:
        nonlocal is_terminated
        is_terminated = True
        signal.signal(number, signal.SIG_IGN)  # A repeated signal must not interrupt the cleanup.
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, handle_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if is_terminated:
            signal.raise_signal(signal.SIGTERM)

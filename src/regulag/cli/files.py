"""Path arguments, which are validated before any computation."""

from __future__ import annotations

import logging
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Any

import click

from regulag.errors import InputError

if TYPE_CHECKING:
    from anndata import AnnData


STANDARD_STREAM = "-"
logger = logging.getLogger("regulag")


class _InputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value).expanduser()
        if ctx and (value == STANDARD_STREAM or path.is_fifo()):
            # Readers need a seekable file.
            copy = Path(ctx.with_resource(TemporaryDirectory(prefix="regulag-")), "piped-input")
            with click.open_file(value, "rb") as pipe, copy.open("wb") as file:
                shutil.copyfileobj(pipe, file)
            return str(copy)
        if not (str(value) and path.exists()):
            raise InputError(f"There is no file {value}. Check the path.")
        # With --key-added, an .h5ad file may be its own output: it keeps every slot and gains the network.
        is_updatable = ctx and isinstance(ctx.params.get("key_added"), str) and path.suffix.lower() == ".h5ad"
        if not (is_updatable and param and param.name == "data"):
            _register_path(path, "input", ctx)
        return str(path)


class _OutputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == STANDARD_STREAM:
            return None
        path = Path(value).expanduser()
        _register_path(path, "output", ctx)
        if path.is_dir() or str(value).endswith(("/", os.sep)):
            raise InputError(f"Cannot write {value}: it is a directory. Add a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {value}: it is read-only. Choose another path.")
        if path.is_file() or not path.exists():
            try:
                TemporaryFile(dir=path.resolve().parent).close()
            except OSError as error:
                raise InputError(f"Cannot write {value}: {error.strerror}. Check its directory.") from error
        return str(path)


INPUT, OUTPUT = _InputPath(), _OutputPath()


def _register_path(path: Path, role: str, ctx: click.Context | None) -> None:
    """Reject an output that is also an input or another output, in any order of the options."""
    registered = ctx.meta.setdefault("regulag.files", []) if ctx else []
    for other, other_role in registered:
        if "output" in (role, other_role) and is_same_file(path, other):
            conflict = "is used for two outputs" if role == other_role else "is both an input and the output"
            raise InputError(f"{path} {conflict}. Choose another output path.")
    registered.append((path, role))


def is_same_file(first: Path, second: Path) -> bool:
    """Whether `first` and `second` are one regular file, or one path that does not exist yet."""
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


def read_expression(paths: tuple[str, ...], keywords: dict[str, Any]) -> tuple[AnnData, dict[str, Any]]:
    """Read the data in `paths`, and return it with the `keywords` that reading has not consumed."""
    from regulag.design.sample_design import to_column_list
    from regulag.io.expression.reader import to_anndata

    remaining = dict(keywords)
    reading = {name: remaining.pop(name, None) for name in ("samples", "layer")}
    time, series, replicate = (to_column_list(keywords.get(name)) for name in ("time", "series", "replicate"))
    reading |= remaining.pop("read_options", {})
    return to_anndata(paths, time=time, series=series + replicate, **reading), remaining

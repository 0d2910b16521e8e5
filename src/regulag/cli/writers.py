"""Writers for each kind of output. Each validates its path when it is created, before any computation."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import regulag as rl
from regulag.cli.files import logger
from regulag.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

    from regulag.network import Network


def create_network_writer(
    output: str | None, format: str | None = None, **selection: Any
) -> Callable[[Network], None]:
    """Return a function that writes the edges in `selection` to `output` or standard output, as `format`."""
    from regulag.io.networks import resolve_format

    format = resolve_format(output or "network.tsv", format)
    if output is not None:
        return lambda net: net.write(output, format=format, **selection)
    if format in ("parquet", "feather", "xlsx") and sys.stdout.isatty():
        raise InputError(f"--format {format} is binary, and standard output is a terminal. Set -o to a file.")
    return lambda net: write_output(None, lambda path: net.write(path, format=format, **selection))


def create_table_writer(output: str | None) -> Callable[[pd.DataFrame], None]:
    """Return a function that writes a table to `output` or standard output."""
    from regulag.io.tabular.table_writer import resolve_table_format, write_tables

    format = resolve_table_format(output) if output and get_extension(output) else "tsv"
    return lambda table: write_output(output, lambda path: write_tables(table, path, format=format))


def create_result_writer(output: str | None, plot: str | None, plot_name: str) -> Callable[[Any], None]:
    """Return a function that writes a result of `regulag.tl` to `output` or standard output.

    Args:
        output: A table or workbook, or for an activity also an .h5ad file.
        plot: The image file, if any.
        plot_name: The function of `regulag.pl` that draws the result.
    """
    from regulag.io.tabular.table_writer import resolve_table_format
    from regulag.tl.result_writer import write_result

    if output and (plot_name, get_extension(output)) != ("activity", ".h5ad"):
        resolve_table_format(output)
    validate_extension(plot, "a plot", ".png", ".pdf", ".svg")

    def write(result: Any) -> None:
        write_output(output, lambda path: write_result(result, path), "output.tsv")
        if plot:
            _write_plot(plot_name, result, plot)

    return write


def _write_plot(name: str, result: Any, output: str) -> None:
    from matplotlib import pyplot

    figure = getattr(rl.pl, name)(result).figure
    write_output(output, partial(figure.savefig, dpi=300, format=get_extension(output)[1:] or "png"))
    pyplot.close(figure)


def create_expression_writer(output: str | None) -> Callable[[AnnData], None]:
    """Return a function that writes data to `output` and logs its provenance."""
    from regulag.io.expression.writer import resolve_format, write

    format = resolve_format(output or "output.tsv")

    def write_expression(adata: AnnData) -> None:
        write_output(output, lambda path: write(adata, path, format=format))
        log_provenance(adata, f"Wrote {adata.n_obs:,} samples of {adata.n_vars:,} genes.")

    return write_expression


def log_provenance(adata: AnnData, summary: str) -> None:
    """Log the preparation steps and the notes of `adata`, and then `summary`."""
    from regulag._utils.provenance import NOTES, PREPARATION, get_messages

    logger.info("\n".join([*get_messages(adata, PREPARATION), *get_messages(adata, NOTES), summary]))


def get_extension(output: str | None) -> str:
    """Return the last extension of `output` in lower case. Standard output and devices have none."""
    return Path(output or "").suffix.lower()


def validate_extension(output: str | None, content: str, *extensions: str) -> None:
    """Reject an `output` path for `content` whose extension is not among `extensions`."""
    if get_extension(output) not in ("", *extensions):
        raise InputError(f"Cannot write {content} as {output}. Use the extension {extensions[0]}.")


def write_output(output: str | None, write: Callable[[Path], object], name: str = "output") -> None:
    """Call `write` on a temporary path, which replaces `output` or is named `name` and copied to stdout."""
    from regulag._utils.atomic_write import write_atomically

    if output is not None:
        with write_atomically(output) as temporary:
            write(temporary)
        return
    with TemporaryDirectory(prefix="regulag-") as directory:
        write(path := Path(directory, name))
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    sys.stdout.flush()

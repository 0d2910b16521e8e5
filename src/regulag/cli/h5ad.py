"""The .h5ad output of `regulag infer`: the input data, with the network in `varp` and `uns`."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import regulag as rl
from regulag.cli.files import is_same_file, read_expression
from regulag.cli.writers import get_extension, write_output


def create_h5ad_writer(
    output: str, key: str | None, paths: tuple[str, ...], keywords: dict[str, Any]
) -> Callable[[rl.Network], None]:
    """Return a function that writes the data and a network to `output`.

    Args:
        output: The .h5ad file. It may be the only member of `paths`.
        key: The name of the network's slots, by default "regulag".
        paths: The expression data. One .h5ad file is copied without being loaded, so it keeps every slot.
        keywords: The keywords of `regulag.infer`, which describe how to read other files.
    """
    from regulag.io.expression.writer import write

    key = "regulag" if key is None else key
    if not key or "/" in key:
        raise rl.InputError(f"--key-added must be a name without a slash, and is {key!r}.")
    if len(paths) > 1 and any(is_same_file(Path(path), Path(output)) for path in paths):
        raise rl.InputError(f"{output} is both one of several inputs and the output. Choose another path.")

    def write_file(net: rl.Network, path: Path) -> None:
        if len(paths) == 1 and get_extension(paths[0]) == ".h5ad":
            shutil.copyfile(paths[0], path)
        else:
            write(read_expression(paths, keywords)[0], path)
        _add_network(net, path, key)

    return lambda net: write_output(output, lambda path: write_file(net, path))


def _add_network(net: rl.Network, path: Path, key: str) -> None:
    import anndata
    import h5py

    from regulag.io.networks.arrow import store_in_anndata

    with h5py.File(path, "r+") as file, anndata.settings.override(allow_write_nullable_strings=True):
        slots = anndata.AnnData(var=anndata.io.read_elem(file["var"]))
        store_in_anndata(net, slots, key)
        for name, slot in (("varp", slots.varp), ("uns", slots.uns)):
            if name not in file:
                anndata.io.write_elem(file, name, {})
            anndata.io.write_elem(file[name], key, slot[key])

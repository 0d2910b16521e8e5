"""`regulag infer`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers
from regulag.cli.files import logger
from regulag.cli.h5ad import create_h5ad_writer
from regulag.cli.methods import CommandWithMethodHelp


@click.command("infer", cls=CommandWithMethodHelp)
@options.data
@options.output
@options.format
@click.option(
    "--key-added",
    metavar="NAME",
    is_eager=True,  # parsed before the paths, because it lets an .h5ad input be the output
    help="The network's key in an .h5ad output, which may then be DATA itself.  [default: regulag]",
)
@options.edge_selection
@options.method
@options.design
@options.evidence
@click.option("--stability", type=int, metavar="N", help="Add each edge's selection frequency in N refits.")
@options.checkpoint
@options.running
def run_command(
    data: tuple[str, ...], output: str | None, format: str | None, key_added: str | None, **cli_options: Any
) -> None:
    """Infer a network from expression data.

    DATA is a table as text, a workbook, Parquet or Feather, an .h5ad or .rds file, or a .zarr or 10x
    directory. Several files are concatenated. An output that ends in .h5ad holds the data and the network.
    """
    keywords = options.collect_keywords(cli_options)
    parameters, selection = options.pop_method_parameters(keywords), options.pop_edge_selection(keywords)
    if output and writers.get_extension(output) == ".h5ad":
        if format or selection:
            raise click.UsageError("An .h5ad output stores every edge, and takes no --format or edge limit.")
        write_network = create_h5ad_writer(output, key_added, data, keywords)
    elif key_added is not None:
        raise click.UsageError("--key-added requires -o with an .h5ad file, which may be DATA itself.")
    else:
        write_network = writers.create_network_writer(output, format, **selection)
    net = rl.infer(options.unwrap_singleton(data), **keywords, **parameters)
    write_network(net)
    logger.info("%s", net)

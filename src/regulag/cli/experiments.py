"""`regulag experiments`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("experiments")
@options.network
@options.plot
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the N best.")
@click.option(
    "--n-genes", type=int, metavar="N", help="The number of genes to measure in each.  [default: 5]"
)
def run_command(
    network: str, output: str | None, key: str | None, plot: str | None, top: int | None, **cli_options: Any
) -> None:
    """Rank knock-outs by the information they would add.

    Each row names a regulator, and the genes and times to measure.
    """
    write_result = writers.create_result_writer(output, plot, "experiments")
    net = rl.read_network(network, key=key)
    write_result(rl.tl.rank_experiments(net, **options.collect_keywords(cli_options)).iloc[:top])

"""`regulag knockout`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import files, options, writers


def _parse_times(text: str) -> list[float]:
    return [float(time) for time in text.split(",")]


@click.command("knockout")
@options.network
@click.argument("genes", nargs=-1)
@options.plot
@click.option("--overexpress", metavar="GENE", multiple=True, help="Over-express this regulator. Repeatable.")
@click.option(
    "--times",
    metavar="T1,T2,...",
    type=_parse_times,
    help="Predict at these times after the perturbation.",
)
@click.option("--series", metavar="NAME", help="Predict a mutant's trajectory in this series of --data.")
@options.repeatable_option("--data", type=files.INPUT, help="The expression data, which --series requires.")
@options.annotation
@click.option("--interval", type=float, metavar="P", help="The coverage of the interval.  [default: 0.9]")
@options.seed
def run_command(
    network: str, output: str | None, key: str | None, plot: str | None, **cli_options: Any
) -> None:
    """Predict the effect of knocking out GENES together.

    NETWORK is a Parquet, Feather or .h5ad file from the method kinetic. By default, the result is each gene's
    change at steady state, with an interval.
    """
    write_result = writers.create_result_writer(output, plot, "knockout")
    net = rl.read_network(network, key=key)
    write_result(rl.tl.predict_knockout(net, **options.collect_keywords(cli_options)))

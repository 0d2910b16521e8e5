"""`regulag report`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import files, options, writers


@click.command("report")
@options.network
@options.repeatable_option("--data", type=files.INPUT, help="The expression data, to plot edge profiles.")
@click.option("--truth", type=files.INPUT, help="A reference network to score against.")
@click.option("--conditions", type=files.INPUT, help="The output of `regulag contrast`.")
@click.option("--validation", type=files.INPUT, help="The output of `regulag validate`.")
@options.repeatable_option(
    "--knockout", type=files.INPUT, help="An output of `regulag knockout`. Repeatable."
)
@options.design
def run_command(network: str, output: str | None, key: str | None, **cli_options: Any) -> None:
    """Write a self-contained HTML report of a network.

    Parquet and Feather files store the options of the run, so only --data must be repeated.
    """
    from regulag.report import write_report

    writers.validate_extension(output, "the report", ".html", ".htm")
    keywords, net = options.collect_keywords(cli_options), rl.read_network(network, key=key)
    writers.write_output(output, lambda path: write_report(net, path, **keywords))

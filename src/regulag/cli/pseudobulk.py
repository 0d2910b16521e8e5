"""`regulag pseudobulk`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options
from regulag.cli.files import read_expression
from regulag.cli.writers import create_expression_writer


@click.command("pseudobulk")
@options.data
@options.output
@options.times
@options.reading
@options.repeatable_option(
    "--replicate", metavar="COLUMN", help="The replicates, such as donors. Repeatable."
)
@click.option("--min-cells", type=int, metavar="N", help="Drop pools of fewer cells.")
def run_command(data: tuple[str, ...], output: str | None, **cli_options: Any) -> None:
    """Pool single cells by time, series and replicate."""
    write_expression = create_expression_writer(output)
    cells, keywords = read_expression(data, {"time": "time"} | options.collect_keywords(cli_options))
    write_expression(rl.pp.pseudobulk(cells, **keywords))

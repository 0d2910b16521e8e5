"""`regulag bin-pseudotime`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options
from regulag.cli.files import read_expression
from regulag.cli.writers import create_expression_writer


@click.command("bin-pseudotime")
@options.data
@options.output
@options.repeatable_option(
    *("--pseudotime", "--time", "time"),
    metavar="COLUMN",
    help="The pseudotime column. Repeat it for each branch.  [default: columns named like PseudoTime1]",
)
@options.n_bins
@options.reading
def run_command(data: tuple[str, ...], output: str | None, **cli_options: Any) -> None:
    """Pool single cells into bins along pseudotime."""
    write_expression = create_expression_writer(output)
    cells, keywords = read_expression(data, options.collect_keywords(cli_options))
    write_expression(rl.pp.bin_pseudotime(cells, keywords.pop("time", None), **keywords))

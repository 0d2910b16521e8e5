"""`regulag validate`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers
from regulag.cli.files import logger
from regulag.cli.methods import CommandWithMethodHelp


@click.command("validate", cls=CommandWithMethodHelp)
@options.data
@options.output
@options.plot
@click.option(
    "--hold-out",
    type=click.Choice(["series", "times"]),
    help="What each fold holds out.  [default: series, if there are at least 3]",
)
@click.option("--n-folds", type=int, metavar="N", help="The maximum number of folds.  [default: 5]")
@options.method
@options.design
@options.evidence
@options.checkpoint
@options.running
def run_command(data: tuple[str, ...], output: str | None, plot: str | None, **cli_options: Any) -> None:
    """Cross-validate an inference on held-out series or times.

    Takes the data and options of `regulag infer`. The output has each gene's forecast error beside three
    baselines. A workbook also has the total and the folds.
    """
    keywords = options.collect_keywords(cli_options)
    parameters = options.pop_method_parameters(keywords)
    write_result = writers.create_result_writer(output, plot, "validation")
    result = rl.tl.cross_validate(options.unwrap_singleton(data), **keywords, **parameters)
    write_result(result)
    logger.info("%s", result)

"""`regulag contrast`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers
from regulag.cli.files import OUTPUT, logger


@click.command("contrast")
@options.data
@click.option(
    "--contrast",
    nargs=3,
    required=True,
    metavar="COLUMN TESTED REFERENCE",
    help="The column of conditions, and the two to compare.",
)
@click.option("--fdr", type=float, metavar="FDR", help="The level of significance.  [default: 0.1]")
@options.output
@click.option("--regulator-output", type=OUTPUT, help="Also write the table of regulators to this file.")
@options.plot
@options.priors
@options.genes_option("--regulators", help="The regulators to report: a file, or names with commas.")
@options.genes_option("--targets", help="The genes to test, likewise.  [default: all]")
@options.design
@options.running
def run_command(
    data: tuple[str, ...], output: str | None, regulator_output: str | None, plot: str | None, **rest: Any
) -> None:
    """Find what differs between two conditions, and when.

    A table lists the genes, best first. A workbook also lists the regulators, whose activity is compared if
    there is an --organism or a --prior.
    """
    write_result = writers.create_result_writer(output, plot, "conditions")
    write_regulators = writers.create_table_writer(regulator_output) if regulator_output else None
    result = rl.tl.compare_conditions(options.unwrap_singleton(data), **options.collect_keywords(rest))
    write_result(result)
    if write_regulators:
        write_regulators(result.regulators)
    logger.info("%s", result)

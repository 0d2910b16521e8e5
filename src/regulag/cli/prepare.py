"""`regulag prepare`."""

from typing import Any

import click

from regulag.cli import options
from regulag.cli.writers import create_expression_writer


@click.command("prepare")
@options.data
@options.output
@options.times
@options.reading
@options.preprocessing
@options.genes_option("--keep", help="Genes exempt from --changing and --top-genes: a file, or names.")
def run_command(data: tuple[str, ...], output: str | None, keep: str | None, **cli_options: Any) -> None:
    """Normalise counts, filter genes and save the time course.

    The output is .h5ad, .parquet, .feather, .tsv or .csv, and `regulag infer` needs no sheet for it.
    """
    from regulag.prepare.options import DataOptions
    from regulag.prepare.stages import preprocess_data

    write_expression = create_expression_writer(output)
    data_options = DataOptions.from_keywords(**options.collect_keywords(cli_options))
    write_expression(preprocess_data(options.unwrap_singleton(data), data_options, keep))

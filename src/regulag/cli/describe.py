"""`regulag describe`."""

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("describe")
@options.network
def run_command(network: str, output: str | None, key: str | None) -> None:
    """Write a methods paragraph for a paper.

    NETWORK must record its run, as Parquet, Feather and .h5ad files do.
    """
    writers.validate_extension(output, "the paragraph", ".txt", ".md")
    paragraph = rl.read_network(network, key=key).describe_methods()
    writers.write_output(output, lambda path: path.write_text(f"{paragraph}\n", encoding="utf-8"))

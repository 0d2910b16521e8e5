"""`regulag regulators`."""

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("regulators")
@options.network
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the N best.")
def run_command(network: str, top: int | None, key: str | None, output: str | None) -> None:
    """Rank the regulators of a network."""
    write_table = writers.create_table_writer(output)
    write_table(rl.read_network(network, key=key).regulators().iloc[:top].reset_index())

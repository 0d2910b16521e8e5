"""`regulag export`."""

from dataclasses import replace
from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("export")
@options.network
@options.format
@click.option("--called", is_flag=True, help="Keep only the called edges.")
@click.option("--around", metavar="GENE", multiple=True, help="Keep this gene's neighbourhood. Repeatable.")
@options.edge_selection
def run_command(
    network: str, output: str | None, key: str | None, called: bool, around: list[str], **cli_options: Any
) -> None:
    """Convert a saved network to another format."""
    write_network = writers.create_network_writer(output, **cli_options)
    net = rl.read_network(network, key=key)
    net = net.subnetwork(around) if around else net
    write_network(replace(net, edges=net.called.reset_index(drop=True)) if called else net)

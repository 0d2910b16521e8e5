"""`regulag evaluate`."""

import json
import math
from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("evaluate")
@options.network
@options.network_option(
    "--truth", required=True, help="The reference: a file, or regulons such as collectri."
)
@click.option("--organism", metavar="NAME", help="The organism of the regulons that --truth names.")
@options.annotation
@options.scoring
@click.option("--json", "as_json", is_flag=True, help="Write JSON instead of a table.")
def run_command(network: str, as_json: bool, key: str | None, output: str | None, **scoring: Any) -> None:
    """Score a network against a reference.

    NETWORK is a result of regulag or of another tool. Compare `aupr` with `chance`, the random baseline.
    """
    import pandas as pd

    if as_json := as_json or writers.get_extension(output) == ".json":
        writers.validate_extension(output, "JSON", ".json", ".txt")
    write_table = writers.create_table_writer(None if as_json else output)
    scores = rl.evaluate(rl.read_network(network, key=key), **scoring)
    if as_json:
        finite = {name: value if math.isfinite(value) else None for name, value in scores.items()}
        writers.write_output(output, lambda path: path.write_text(json.dumps(finite, indent=2) + "\n"))
    else:
        write_table(pd.DataFrame({"measure": list(scores), "value": list(scores.values())}).round(6))

"""`regulag activity`."""

from typing import Any

import click

import regulag as rl
from regulag.cli import options, writers


@click.command("activity")
@options.data
@options.output
@options.plot
@options.priors
@options.design
@options.checkpoint
@options.running
def run_command(data: tuple[str, ...], output: str | None, plot: str | None, **cli_options: Any) -> None:
    """Estimate regulator activity from known targets.

    Requires --organism or --prior. A table lists the regulators, best first, with the FDR, direction, onset
    and peak time of their change. An .h5ad file or workbook also has each sample's activity and its error.
    """
    write_result = writers.create_result_writer(output, plot, "activity")
    keywords = options.collect_keywords(cli_options)
    activity = rl.tl.estimate_activity(options.unwrap_singleton(data), **keywords)
    write_result(activity)
    changing_count = (activity.var["fdr"] <= 0.1).sum()
    writers.log_provenance(
        activity, f"{changing_count:,} of {activity.n_vars:,} regulators change at FDR 0.1."
    )

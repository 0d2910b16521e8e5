"""`regulag compare`."""

from pathlib import Path
from typing import Any

import click

import regulag as rl
from regulag.cli import options
from regulag.cli.files import INPUT, OUTPUT, logger
from regulag.cli.writers import create_network_writer, create_table_writer
from regulag.methods.registry import get_method, resolve_method_name


def _parse_entry(ctx: click.Context, param: click.Parameter, text: str) -> str | Path:
    """Return a method as its name, and a network file as a `Path`."""
    try:
        return resolve_method_name(text)
    except rl.InputError:
        if "::" in text or not (Path(text).suffix or Path(text).exists()):
            raise
        return Path(INPUT.convert(text, param, ctx))


@click.command("compare")
@click.argument("files", nargs=-1, type=INPUT)
@click.option(
    *("-m", "--method", "--network", "entries"),
    metavar="NAME|FILE",
    multiple=True,
    callback=lambda ctx, param, texts: [_parse_entry(ctx, param, text) for text in texts],
    help="A method to run, or a network file. Repeatable.",
)
@options.assignment_option(
    "-p", "--param", metavar="[METHOD.]NAME=VALUE", help="A parameter of one method, or of all that have it."
)
@options.network_option("--truth", help="A reference. Without one, overlap and agreement are shown.")
@options.output
@click.option("--consensus", type=OUTPUT, help="Also write the consensus network to this file.")
@options.scoring
@options.design
@options.evidence
@options.running
def run_command(
    files: tuple[str, ...], entries: list[str | Path], output: str | None, consensus: str | None, **rest: Any
) -> None:
    """Compare methods and networks on the same candidate pairs.

    FILES are the expression data for the methods that --method names. Without a method, one file is data
    for the default methods, and several files are networks.
    """
    from regulag.compare.api import DEFAULT_METHODS

    write_table = create_table_writer(output)
    write_consensus = create_network_writer(consensus) if consensus else None
    if not any(isinstance(entry, str) for entry in entries) and len(files) + len(entries) > 1:
        files, entries = (), [*map(Path, files), *entries]
    elif not (files or entries):
        raise click.UsageError("FILES must be expression data, or networks to compare.")
    entries = entries or list(DEFAULT_METHODS)
    keywords = options.collect_keywords(rest)
    method_names = [entry for entry in entries if isinstance(entry, str)]
    parameters = _group_parameters(keywords.pop("param", {}), method_names)
    result = rl.compare(options.unwrap_singleton(files), entries, parameters=parameters, **keywords)

    table = result.table.convert_dtypes()
    if result.truth is None:
        table = table.join([result.overlap.add_prefix("overlap:"), result.agreement.add_prefix("agreement:")])
    write_table(table.round(6).rename_axis("method").reset_index())
    if write_consensus:
        write_consensus(result.consensus)
    for message in [result] if output else result.notes:
        logger.info("%s", message)


def _group_parameters(parameters: dict[str, str], method_names: list[str]) -> dict[str, dict[str, str]]:
    """Group `--param` values by method. `METHOD.NAME` takes precedence over `NAME`."""
    by_method: dict[str, dict[str, str]] = {}
    for key in sorted(parameters, key=lambda key: "." in key):
        prefix, _, name = key.rpartition(".")
        matches = [each for each in method_names if name in {row[0] for row in get_method(each).describe()}]
        if not (prefix or matches):
            raise rl.InputError(f"None of the methods has a parameter {name!r}. See `regulag methods`.")
        for method in [resolve_method_name(prefix)] if prefix else matches:
            by_method.setdefault(method, {})[name] = parameters[key]
    return by_method

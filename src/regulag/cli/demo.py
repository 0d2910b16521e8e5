"""`regulag demo`: inference and evaluation on simulated data."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import regulag as rl
from regulag.cli import options
from regulag.cli.files import logger
from regulag.cli.writers import write_output
from regulag.methods.registry import DEFAULT_METHOD, resolve_method_name

_GENE_COUNT = 20


@click.command("demo")
@click.option(
    "--save",
    metavar="DIRECTORY",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write expression.tsv, sheet.csv, tfs.txt and gold.tsv here, as input for the other commands.",
)
@click.option("-m", "--method", metavar="NAME", default=DEFAULT_METHOD, show_default=True)
@options.seed
def run_command(save: Path | None, method: str, seed: int) -> None:
    """Infer and score a simulated network."""
    method = resolve_method_name(method)
    data, truth = rl.simulate(n_genes=_GENE_COUNT, seed=seed)
    data.X = data.X.round(5)  # the precision of the saved file, which then reproduces this network
    if save:
        _save_files(_format_files(data, truth), save.expanduser())
    logger.info("Simulated %d genes with %d true edges.", data.n_vars, len(truth.edges))
    net = rl.infer(data, method, seed=seed)
    scores = rl.evaluate(net, truth)
    click.echo(f"{net}\n\nAUPR {scores['aupr']:.2f}, where chance is {scores['chance']:.2f}.")
    click.echo(f"Of {scores['tp'] + scores['fp']} called edges, {scores['tp']} are true.")


def _format_files(data: Any, truth: "rl.Network") -> dict[str, str]:
    sheet = data.obs[["time", "series"]].rename(columns={"series": "strain"}).rename_axis("sample")
    gold = truth.edges[["source", "target", "sign"]]
    return {
        "expression.tsv": data.to_df().T.rename_axis("gene").to_csv(sep="\t", lineterminator="\n"),
        "sheet.csv": sheet.to_csv(float_format="%g", lineterminator="\n"),
        "tfs.txt": "".join(f"{gene}\n" for gene in data.var_names if gene in set(gold["source"])),
        "gold.tsv": gold.to_csv(sep="\t", index=False, lineterminator="\n"),
    }


def _save_files(contents: dict[str, str], directory: Path) -> None:
    for name, text in contents.items():
        # A user's own data may have the same file names.
        if (path := directory / name).exists() and path.read_bytes() != text.encode():
            raise rl.InputError(f"{path} exists and is not the demo's. Set --save to another directory.")
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in contents.items():
        write_output(str(directory / name), partial(Path.write_bytes, data=text.encode()))
    logger.info("Wrote %s in %s.", ", ".join(contents), directory.resolve())

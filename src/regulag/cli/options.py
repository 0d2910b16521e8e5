"""Options that several commands share, as decorators, and their conversion to Python keywords."""

import logging
import os
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import click
from click import Context, Parameter, option

from regulag.cli.files import INPUT, OUTPUT, STANDARD_STREAM, logger
from regulag.methods.registry import DEFAULT_METHOD, REGISTRY, get_method, resolve_method_name


def _combine_options(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def parse_assignments(ctx: Context, param: Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    """Convert `texts`, the values of the repeated `NAME=VALUE` option `param`, to a mapping."""
    values: dict[str, str] = {}
    for text in texts:
        name, _, value = map(str.strip, text.rpartition("="))
        if not (name and value):
            raise click.BadParameter(f"expected {param.metavar}, got {text!r}.")
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is set twice, to {values[name]} and to {value}.")
    return values or None


def unwrap_singleton(texts: tuple[str, ...]) -> str | list[str] | None:
    """Convert `texts`, the values of a repeated argument, to None, one string or a list."""
    return texts[0] if len(texts) == 1 else list(texts) or None


def _parse_file_or_names(ctx: Context, param: Parameter, text: str | None) -> str | None:
    """Validate `text` as an input path if it is one. Anything else names genes or a built-in resource."""
    is_file = text and (text == STANDARD_STREAM or os.path.exists(text))  # noqa: PTH110 - Path rejects long names
    return INPUT.convert(text, param, ctx) if is_file else text


def _store_read_option(ctx: Context, param: Parameter, value: Any) -> None:
    if value:
        ctx.params.setdefault("read_options", {})[param.name] = value


def collect_keywords(cli_options: dict[str, Any]) -> dict[str, Any]:
    """Return the `cli_options` that the user set, so that Python's defaults apply to the rest."""
    keywords = {name: value for name, value in cli_options.items() if value is not None}
    if keywords.pop("quiet", False):
        logger.setLevel(logging.ERROR)
        keywords.setdefault("progress", False)
    for name in ("baseline", "prior"):
        if keywords.pop(f"no_{name}", False) and keywords.setdefault(name, False):
            raise click.UsageError(f"--{name} and --no-{name} are mutually exclusive.")
    return keywords


def pop_edge_selection(keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove the options of `edge_selection` from `keywords`, and return those that are set."""
    return {
        name: keywords.pop(name) for name in ("top", "top_per_regulator", "min_score") if name in keywords
    }


def pop_method_parameters(keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove `--param` from `keywords`, and return its values, which must be parameters of `--method`."""
    parameters = keywords.pop("param", {})
    get_method(keywords["method"]).configure(parameters)  # rejects a parameter named like another keyword
    return parameters


repeatable_option = partial(option, multiple=True, callback=lambda ctx, _, texts: unwrap_singleton(texts))
assignment_option = partial(option, multiple=True, callback=parse_assignments)
genes_option = partial(option, metavar="GENES", callback=_parse_file_or_names)
network_option = partial(option, metavar="NAME|FILE", callback=_parse_file_or_names)
_read_option = partial(option, expose_value=False, callback=_store_read_option)

data = click.argument("data", nargs=-1, required=True, type=INPUT)
output = option("-o", "--output", type=OUTPUT, help="The output file.  [default: standard output]")
format = option(
    "--format",
    metavar="NAME",
    help="tsv, csv, parquet, feather, xlsx, graphml, sif, pyscenic, beeline, dream, decoupler or "
    "decoupler-r.  [default: from the extension]",
)
seed = option("--seed", type=int, default=0, show_default=True, help="The random seed.")
plot = option("--plot", type=OUTPUT, help="Also draw the result into this .png, .pdf or .svg file.")
checkpoint = option(
    "--checkpoint",
    metavar="DIRECTORY",
    type=click.Path(file_okay=False),
    help="Store completed blocks here. The same command then resumes an interrupted run.",
)
annotation = option("--annotation", type=INPUT, help="A GTF, GFF or table that maps identifiers to symbols.")
n_bins = option("--n-bins", type=int, metavar="N", help="The number of pseudotime bins in each series.")

method = _combine_options(
    option(
        *("-m", "--method"),
        metavar="NAME",
        default=DEFAULT_METHOD,
        is_eager=True,  # parsed before --help, which then lists only this method's parameters
        callback=lambda ctx, param, name: resolve_method_name(name),
        help=f"One of {', '.join(REGISTRY)}.  [default: {DEFAULT_METHOD}]",
    ),
    assignment_option("-p", "--param", metavar="NAME=VALUE", help="A method parameter. Repeatable."),
)

network = _combine_options(
    click.argument("network", type=INPUT),
    output,
    option("--key", metavar="NAME", help="The network's key, in an .h5ad file with several."),
)

# The options of `regulag.read` reach a command as one mapping, `read_options`.
reading = _combine_options(
    option("--samples", type=INPUT, help="A sample sheet, with a row per sample or cell."),
    repeatable_option(
        "--series",
        metavar="COLUMN",
        help="The column that identifies each time course. Repeatable. Samples of one series and time "
        "are replicates.  [default: series, if present]",
    ),
    option("--layer", metavar="NAME", help="The layer of an .h5ad file to use instead of X."),
    _read_option("--sheet", metavar="NAME", help="The worksheet, or the object of an .RData file."),
    _read_option("--genes-in", type=click.Choice(["rows", "columns"]), help="The gene axis, if ambiguous."),
    _read_option("--gene-column", metavar="COLUMN", help="The column of gene names."),
    _read_option(
        "--value-column",
        metavar="COLUMN",
        help="The values in a long table or per-sample file, such as TPM; for STAR, unstranded, forward or "
        "reverse.",
    ),
    _read_option("--decimal", metavar="MARK", help="The decimal mark, '.' or ',', if ambiguous."),
    _read_option("--repeats", type=click.Choice(["series", "replicates"]), help="What repeated times are."),
    _read_option(
        "--sample-names",
        metavar="PATTERN",
        help="The sheet's column of sample names, or a pattern such as '{plate}_{well}.bam'.",
    ),
    _read_option("--knockouts", is_flag=True, help="Steady-state row k knocks out gene k, as in DREAM4."),
)

times = _combine_options(
    repeatable_option(
        "--time",
        metavar="COLUMN",
        help="The time column. Repeat it for each branch of a pseudotime.  [default: time]",
    ),
    option("--time-unit", metavar="UNIT", help="The unit of the times and of the delays."),
    assignment_option(
        *("--time-label", "--time-labels", "time_labels"),
        metavar="LABEL=TIME",
        help="The time of a non-numeric label, such as pre=0. Repeatable.",
    ),
)

preprocessing = _combine_options(
    annotation,
    repeatable_option("--batch", metavar="COLUMN", help="The column of batches, whose offsets are removed."),
    option("--normalize/--no-normalize", default=None, help="Normalise.  [default: by value type]"),
    option("--min-count", type=float, metavar="N", help="Drop genes that rarely reach this count."),
    option("--changing", type=float, metavar="FDR", help="Keep genes that change over time, at this FDR."),
    option("--top-genes", type=int, metavar="N", help="Keep the N genes that change most significantly."),
)

design = _combine_options(
    times,
    reading,
    option("--baseline", metavar="SERIES", help="The series whose first time point the others share."),
    option("--no-baseline", is_flag=True, help="Never share a time zero among series."),
    option("--cells/--no-cells", default=None, help="Pool samples as single cells.  [default: detect]"),
    n_bins,
    preprocessing,
)

priors = _combine_options(
    option(
        "--organism",
        metavar="NAME",
        help="Use this organism's regulator list and regulons, such as human, mouse or yeast. They are "
        "downloaded once.",
    ),
    network_option("--prior", help="Known or suspected edges: a file, or regulons such as collectri."),
    option("--no-prior", is_flag=True, help="Do not use the organism's regulons."),
)

evidence = _combine_options(
    priors,
    genes_option("--regulators", help="Candidate regulators: a file, or names with commas.  [default: all]"),
    genes_option("--targets", help="Candidate targets, likewise."),
    option("--steady-state", type=INPUT, help="A second data set without times, such as knock-outs."),
)

running = _combine_options(
    option("-j", "--jobs", "--n-jobs", "n_jobs", type=int, help="Threads.  [default: all available cores]"),
    option("--scheduler", "executor", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    seed,
    option("--progress/--no-progress", default=None, help="Show progress.  [default: on long runs]"),
    option("-q", "--quiet", is_flag=True, help="Print no messages except errors."),
)

edge_selection = _combine_options(
    option("--top", type=click.IntRange(1), metavar="N", help="Write the N best edges, called or not."),
    option("--top-per-regulator", type=click.IntRange(1), metavar="N", help="Write each regulator's N best."),
    option("--min-score", type=float, metavar="SCORE", help="Write the edges with at least this score."),
)

scoring = _combine_options(
    option(
        "--directed/--undirected",
        default=None,
        help="Whether A -> B and B -> A are two pairs.  [default: as in the reference]",
    ),
    option("--incomplete", is_flag=True, help="Score only regulators with a target in the reference."),
    option("--top", type=click.IntRange(1), metavar="N", help="Count the N best pairs as called."),
)

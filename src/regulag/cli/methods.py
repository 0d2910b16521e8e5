"""`regulag methods`: help generated from the method classes."""

import inspect
from collections.abc import Iterable

import click

from regulag.methods.registry import DEFAULT_METHOD, REGISTRY, get_method, resolve_method_name


class CommandWithMethodHelp(click.Command):
    """A command whose help ends with the parameters of the selected method, or of all native methods."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        selected = ctx.params.get("method")
        formatter.write_paragraph()
        formatter.write_text("Parameters for --param, with their defaults:")
        _write_method_help(formatter, [selected] if selected else [n for n in REGISTRY if "::" not in n])


def _write_method_help(formatter: click.HelpFormatter, names: Iterable[str]) -> None:
    """Write to `formatter` the summary, inputs, citation and parameters of each method in `names`."""
    for name in names:
        method = get_method(name)
        summary = (inspect.getdoc(method) or "").split("\n\n")[0]
        with formatter.section(name):
            formatter.write_text(summary + " The default." * (name == DEFAULT_METHOD))
            if flags := [f"--{keyword.replace('_', '-')}" for keyword in method.uses]:
                formatter.write_text(f"Takes {' and '.join(flags)}.")
            if method.citation:
                formatter.write_text(f"Cite: {method.citation}")
            rows = [(f"{key}={_format_default(default)}", text) for key, default, text in method.describe()]
            formatter.write_paragraph()
            formatter.write_dl(rows or [("(no parameters)", "")], col_max=24)


def _format_default(default: object) -> str:
    return "auto" if default is None else str(default).lower() if isinstance(default, bool) else str(default)


@click.command("methods")
@click.argument("names", metavar="[METHOD]...", nargs=-1)
def run_command(names: tuple[str, ...]) -> None:
    """List the methods and their parameters.

    Without a METHOD, all are listed. Those with :: in their name run in R.
    """
    formatter = click.get_current_context().make_formatter()
    _write_method_help(formatter, [resolve_method_name(name) for name in names] or REGISTRY)
    click.echo(formatter.getvalue(), nl=False)

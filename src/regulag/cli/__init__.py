"""The command line. Commands import numerical libraries only when they run, so that `--help` is fast."""

import logging
from importlib import import_module
from typing import Any

import click

from regulag import __version__
from regulag.errors import InputError

INTERRUPTED_EXIT_CODE = 130
# In the order of `--help`. Each module of this package defines its command as `run_command`.
_COMMAND_MODULES = (
    *("demo", "infer", "regulators", "activity", "contrast", "knockout", "validate", "experiments"),
    *(
        "report",
        "describe",
        "export",
        "evaluate",
        "compare",
        "methods",
        "prepare",
        "pseudobulk",
        "bin_pseudotime",
    ),
)


class _CommandGroup(click.Group):
    """Logs to standard error, and converts expected exceptions to one message and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("regulag"), logging.StreamHandler()
        previous_level = logger.level
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click exits without a message
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            message = "Out of memory. Set --regulators or --top-genes, or lower --jobs."
            raise click.ClickException(message) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED_EXIT_CODE)
        finally:
            logger.removeHandler(handler)
            logger.setLevel(previous_level)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "regulag",
    cls=_CommandGroup,
    commands=[import_module(f"{__name__}.{name}").run_command for name in _COMMAND_MODULES],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="regulag %(version)s")
def main() -> None:
    """Infer gene regulatory networks from time-course expression data.

    Start with `regulag demo`. Data goes to standard output and messages to standard error.
    """

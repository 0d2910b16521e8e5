"""Calls to the functions of functions.R. Values are passed as arguments, and never parsed as R code."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from regulag.errors import InputError

FUNCTIONS_PATH = str(Path(__file__).with_name("functions.R"))
_CRAN_PACKAGES = ("bnlearn", "Matrix", "parmigene")

# Set by the R package: a Python that is embedded in R calls back into that session, without rpy2.
host_dispatcher: Callable[[str, dict[str, Any]], dict[str, Any]] | None = None


class MissingRError(InputError, ImportError):
    """R, rpy2 or an R package is missing. The message has the command that installs it."""


def call_r(package: str, function: str, /, **arguments: Any) -> Any:
    """Call `function` of functions.R, which needs the R package `package`, with `arguments`."""
    command = f'install.packages("{package}")'
    if package not in _CRAN_PACKAGES:
        command = f'install.packages("BiocManager"); BiocManager::install("{package}")'
    if host_dispatcher is None and (steps := " ".join(list_installation_steps())):
        raise MissingRError(f"{package} requires R and rpy2. {steps} Then, in R, run: {command}")
    dispatch = host_dispatcher or _dispatch_with_rpy2
    response = dispatch(function, {"package": package, "arguments": arguments})
    if "interrupted" in response:
        raise KeyboardInterrupt
    if "missing" in response:
        raise MissingRError(f"The R package {package} is not installed. In R, run: {command}")
    if "error" in response:
        raise InputError(f"{package} raised an error: {response['error']}")
    return response["value"]


def list_installation_steps() -> Iterator[str]:
    """Locate R, and yield an instruction for each of R and rpy2 that is missing."""
    # rpy2 in a conda environment is linked against that environment's R, even if it is not activated.
    if (conda_r_home := Path(sys.prefix, "lib", "R")).is_dir():
        os.environ.setdefault("R_HOME", str(conda_r_home))
    if not (os.environ.get("R_HOME") or shutil.which("R")):
        yield "Install R (`conda install -c conda-forge r-base` or `apt install r-base`), or set R_HOME."
    if find_spec("rpy2") is None:
        yield "Install rpy2 (`pip install rpy2`)."


def _dispatch_with_rpy2(function: str, request: dict[str, Any]) -> dict[str, Any]:
    from regulag.r.rpy2_conversion import from_r, load_functions, to_r

    dispatch, arguments = load_functions()["dispatch"], to_r(request)
    with _forward_sigint_to_r():
        response = dispatch(function, arguments)
    return from_r(response)


@contextmanager
def _forward_sigint_to_r() -> Iterator[None]:
    """By default, KeyboardInterrupt is raised inside an rpy2 callback, which discards it."""
    from rpy2.rinterface_lib.openrlib import rlib

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    flag, interrupted = "UserBreak" if os.name == "nt" else "R_interrupts_pending", threading.Event()

    def handle_sigint(number: int, frame: object) -> None:
        interrupted.set()
        setattr(rlib, flag, 1)

    previous_handler = signal.signal(signal.SIGINT, handle_sigint)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        if interrupted.is_set():
            setattr(rlib, flag, 0)
            raise KeyboardInterrupt

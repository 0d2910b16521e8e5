"""Kernel compilation: serial, without the GIL, and cached between runs."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from regulag._utils.kernel_cache import enable_cache

Function = TypeVar("Function", bound=Callable[..., Any])
KERNEL_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on its first call, with Numba's `options`. `Runner` supplies the threads."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**KERNEL_OPTIONS, **options)(function)
        enable_cache(dispatcher)
        return cast("Function", dispatcher)

    return decorate


class CompilationListener(event.Listener):
    """Logs the first compilation in a process. Numba sends no event for a kernel that is cached."""

    has_logged = False

    def on_start(self, event: event.Event) -> None:
        """Log once, if `event` is the compilation of a regulag kernel."""
        if not self.has_logged and str(event.data["dispatcher"].py_func.__module__).startswith("regulag."):
            self.has_logged = True
            logging.getLogger("regulag").warning("Compiling on first use. Later runs skip this step.")

    def on_end(self, event: event.Event) -> None:
        """Ignore `event`. Numba requires this method of a listener."""
        pass


event.register("numba:compile", CompilationListener())

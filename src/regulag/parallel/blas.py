"""Limit BLAS to one thread: blocks already fill the cores, and its sums depend on its thread count."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController

_ACCELERATE_PATH = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_BLAS_THREADING_SINGLE_THREADED = 1


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS within the context. Every thread enters it, as some libraries limit per thread."""
    with _find_blas_libraries().limit(limits=1), ExitStack() as stack:
        # threadpoolctl does not support Apple's Accelerate, which has this setting from macOS 15.
        if hasattr(accelerate := _load_accelerate(), "BLASSetThreading"):
            stack.callback(accelerate.BLASSetThreading, accelerate.BLASGetThreading())
            accelerate.BLASSetThreading(_BLAS_THREADING_SINGLE_THREADED)
        yield


@cache
def _find_blas_libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # it has a BLAS of its own, which a kernel would load too late to be found
    return ThreadpoolController().select(user_api="blas")


@cache
def _load_accelerate() -> Any:
    return ctypes.CDLL(_ACCELERATE_PATH) if sys.platform == "darwin" else None

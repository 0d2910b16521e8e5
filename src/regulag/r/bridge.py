"""The entry points that the R package calls through reticulate. They do not need rpy2."""

import inspect
import logging
import sys
import threading
import warnings
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

import regulag
from regulag.errors import InputError
from regulag.io.networks.reader import to_network
from regulag.methods.registry import REGISTRY, get_method
from regulag.r.serialization import decode_value, encode_value

# These modules log the cause of a delay, so their records are printed at once and not after the call.
STATUS_MODULES = ("jit", "dask_workers")


def call_function(name: str, positional: list[Any], named: dict[str, Any] | list[Any]) -> dict[str, Any]:
    """Call a function for R.

    Args:
        name: A key of `_BRIDGE_FUNCTIONS`, or a function below `regulag`, as in `pp.normalize` and `infer`.
        positional: The encoded positional arguments.
        named: The encoded keyword arguments. R sends an empty list for none.

    Returns:
        The encoded `value` or the `error` message of an `InputError`, and the `warnings`.
    """
    module, _, attribute = f"regulag.{name}".rpartition(".")
    function = _BRIDGE_FUNCTIONS.get(name) or resolve_name(f"{module}:{attribute}")
    collector, logger = _WarningCollector(), logging.getLogger("regulag")
    logger.addHandler(collector)
    try:
        with warnings.catch_warnings(record=True) as caught:
            result = _call_checked(function, *decode_value(positional), **decode_value(named) or {})
            response = {"value": encode_value(result)}
    except InputError as error:
        response = {"error": str(error)}
    finally:
        logger.removeHandler(collector)
        _join_worker_threads()
    return response | {"warnings": [*collector.messages, *(str(warning.message) for warning in caught)]}


def _join_worker_threads() -> None:
    """Wait for blocks that an interrupt left running.

    R forks without taking the GIL, so an `mclapply` child deadlocks if such a thread holds it at the fork.
    """
    for thread in threading.enumerate():
        if thread.name.startswith("regulag"):
            thread.join()


class _WarningCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.module in STATUS_MODULES:
            print(record.getMessage(), file=sys.stderr, flush=True)
        else:
            self.messages.append(record.getMessage())


def _call_checked(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """R forwards `...` unchecked, so arguments that do not match the signature are an input error."""
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        keywords = [name for name, entry in signature.parameters.items() if entry.kind is entry.KEYWORD_ONLY]
        raise InputError(f"Invalid arguments: {error}. Valid keywords: {', '.join(keywords)}.") from error
    return function(*args, **kwargs)


def _call_network_method(net: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _call_checked(getattr(to_network(net), name), *args, **kwargs)


def _compare_networks(*args: Any, **kwargs: Any) -> dict[str, Any]:
    comparison = regulag.compare(*args, **kwargs)
    names = ("networks", "failures", "truth", "top", "notes", "consensus")
    tables = {name: getattr(comparison, name).rename_axis(None) for name in ("table", "overlap", "agreement")}
    return tables | {name: getattr(comparison, name) for name in names} | {"text": repr(comparison)}


def _simulate_time_course(*args: Any, **kwargs: Any) -> dict[str, Any]:
    data, truth = _call_checked(regulag.simulate, *args, **kwargs)
    activity = data.obsm["activity"].T.rename_axis(None) if "activity" in data.obsm else None
    return {"data": data, "truth": truth, "prior": data.uns.pop("prior", None), "activity": activity}


def _list_methods() -> pd.DataFrame:
    rows = [
        (name, method.directed, method.min_transitions > 0, (inspect.getdoc(method) or "").split("\n")[0])
        for name, method in zip(REGISTRY, map(get_method, REGISTRY), strict=True)
    ]
    return pd.DataFrame(rows, columns=["method", "directed", "needs_times", "description"])


def _list_parameters(method: str) -> pd.DataFrame:
    table = pd.DataFrame(
        get_method(method).describe(), columns=["parameter", "default", "help"], dtype=object
    )
    r_literals = {"None": "NULL", "True": "TRUE", "False": "FALSE"}
    return table.assign(default=[r_literals.get(str(value), str(value)) for value in table["default"]])


def _draw_plot(name: str, canvas: dict[str, Any], /, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
    """Draw the plot `name` of `regulag.pl` into `canvas["file"]`, or as the pixels of an R native raster."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(canvas["inches"], dpi=canvas["dpi"], layout="constrained")
    renderer = FigureCanvasAgg(figure)
    _call_checked(getattr(regulag.pl, name), *args, **kwargs | {"ax": figure.add_subplot()})
    if canvas["file"] is not None:
        try:
            figure.savefig(canvas["file"])
        except (ValueError, OSError) as error:
            raise InputError(f"Cannot write file={canvas['file']!r}: {error}") from error
        return None
    renderer.draw()
    pixels = np.array(renderer.buffer_rgba()).view(np.int32)
    return {".type": "raster", "shape": list(pixels.shape[:2]), "pixels": pixels.ravel()}


_BRIDGE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "as_network": to_network,
    "call_network_method": _call_network_method,
    "compare_networks": _compare_networks,
    "draw_plot": _draw_plot,
    "list_methods": _list_methods,
    "list_parameters": _list_parameters,
    "simulate_time_course": _simulate_time_course,
}

"""Gene regulatory networks from time-course expression data."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from regulag.errors import InputError

if TYPE_CHECKING:
    from regulag import datasets, io, methods, pl, pp, priors, r, stats, tl
    from regulag.compare.api import compare
    from regulag.evaluate.api import evaluate
    from regulag.infer.api import infer
    from regulag.io.expression.reader import read
    from regulag.io.networks.reader import read_network
    from regulag.network import Network
    from regulag.simulate import simulate
    from regulag.timecourse import TimeCourse

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Network",
    "TimeCourse",
    "compare",
    "datasets",
    "evaluate",
    "infer",
    "io",
    "methods",
    "pl",
    "pp",
    "priors",
    "r",
    "read",
    "read_network",
    "simulate",
    "stats",
    "tl",
]

# Names load on first use, so that `regulag --help` pays for no numerical library.
_MODULE_BY_NAME = {
    "Network": "network",
    "TimeCourse": "timecourse",
    "compare": "compare",
    "evaluate": "evaluate",
    "infer": "infer",
    "read": "io.expression",
    "read_network": "io.networks",
    "simulate": "simulate",
}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name in _MODULE_BY_NAME:
            return getattr(import_module(f"regulag.{_MODULE_BY_NAME[name]}"), name)
        if name in __all__:
            return import_module(f"regulag.{name}")
        raise AttributeError(f"module 'regulag' has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `regulag.infer` must not hide the function of the same name.
        if not (name in _MODULE_BY_NAME and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*__all__, "__version__"]


sys.modules[__name__].__class__ = _Package

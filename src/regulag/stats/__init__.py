"""Statistics that the methods share."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regulag.stats.mic.estimator import mic_matrix

__all__ = ["mic_matrix"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a method which needs no kernel does not import Numba.
    if name == "mic_matrix":
        return resolve_name("regulag.stats.mic.estimator:mic_matrix")
    raise AttributeError(f"module 'regulag.stats' has no attribute {name!r}")

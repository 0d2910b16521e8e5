"""Network inference with any method."""

from regulag.infer.api import infer

__all__ = ["infer"]

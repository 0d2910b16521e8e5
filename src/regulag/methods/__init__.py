"""The inference methods."""

from regulag.methods.registry import REGISTRY

__all__ = ["REGISTRY"]

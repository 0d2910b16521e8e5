"""The ranked edges that a method returns."""

from regulag.network.model import Network

__all__ = ["Network"]

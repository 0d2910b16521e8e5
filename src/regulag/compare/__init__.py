"""Comparison of several methods on the same candidate pairs."""

from regulag.compare.api import compare
from regulag.compare.result import Comparison

__all__ = ["Comparison", "compare"]

"""Simulated networks. No code is shared with `regulag.dynamics`, so they are an independent test."""

from regulag.simulate.api import simulate

__all__ = ["simulate"]

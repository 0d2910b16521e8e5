"""Scores of a network against a reference network."""

from regulag.evaluate.api import curves, evaluate

__all__ = ["curves", "evaluate"]

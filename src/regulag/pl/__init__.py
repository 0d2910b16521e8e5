"""Plots on matplotlib. Each draws on `ax=` or a new figure, and returns the axes."""

from regulag.pl.activity import activity
from regulag.pl.conditions import conditions
from regulag.pl.courses import edge, heatmap
from regulag.pl.experiments import experiments
from regulag.pl.graph import network
from regulag.pl.knockout import knockout
from regulag.pl.rankings import overlap, precision_recall, regulators, roc
from regulag.pl.validation import validation

__all__ = [
    "activity",
    "conditions",
    "edge",
    "experiments",
    "heatmap",
    "knockout",
    "network",
    "overlap",
    "precision_recall",
    "regulators",
    "roc",
    "validation",
]

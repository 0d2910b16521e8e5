"""Analyses that follow or accompany network inference."""

from regulag.tl.activity import estimate_activity
from regulag.tl.conditions import ConditionComparison, compare_conditions
from regulag.tl.experiments import rank_experiments
from regulag.tl.knockout import predict_knockout
from regulag.tl.validation import CrossValidation, cross_validate

__all__ = [
    "ConditionComparison",
    "CrossValidation",
    "compare_conditions",
    "cross_validate",
    "estimate_activity",
    "predict_knockout",
    "rank_experiments",
]

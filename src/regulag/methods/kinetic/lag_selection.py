"""Whether regulation acts at once or after a dead time, decided by a pilot fit.

Including dead times in every fit would be slow, and would fit noise as delayed regulation.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regulag._utils.typing import Floats
from regulag.dynamics.response import Lag
from regulag.methods.kinetic.empirical_bayes import Schedule, fit_pilot
from regulag.methods.kinetic.model_variants import PILOT_VARIANT
from regulag.methods.kinetic.problem_builder import ProblemBuilder
from regulag.parallel import Runner

_MAX_PILOT_TARGETS, _MAX_EXTRA_LAGS = 400, 6
_PILOT_SCHEDULE = Schedule("delays", 5, 5)
_PILOT_PRIOR_WEIGHT = 3.0  # of all dead times together, relative to a default lag
# In median intervals. The target's own decay supplies the rest of a whole interval.
_DEAD_TIME_OFFSET, _TIME_CONSTANT = 0.3, 0.1
_TRANSITIONS_PER_BIT = 3.0  # of the choice of a regulator
_MAX_DEAD_TIME = 0.5  # of a segment's duration
# Fractions of the support: of all dead times, of those after the shortest, and of one that is selected.
_MIN_TOTAL_SUPPORT, _MIN_LONG_SUPPORT, _MIN_LAG_SUPPORT = 0.42, 0.22, 0.06
_MIN_IMMEDIATE_SUPPORT = 0.68
_SUPPORT_PSEUDOCOUNT = 5.0  # edges
_SELECTED_PRIOR_WEIGHT = 5.0  # above 1, since edges between co-targets inflate the default lags' support


class LagSelection(NamedTuple):
    """What the pilot fit says about delays."""

    extra_lags: dict[Lag, float]  # the supported lags with a dead time, each with a prior weight
    is_immediate: bool  # whether most targets follow their regulator with almost no lag


def select_lags(builder: ProblemBuilder, max_lag: int, runner: Runner) -> LagSelection:
    """Compare an immediate response, a first-order lag and dead times in a linear fit.

    Args:
        builder: Builds the pilot problem.
        max_lag: The longest dead time, in median sampling intervals.
        runner: Runs the blocks.
    """
    course, interval = builder.course, builder.design.median_interval
    # With fewer transitions, some regulator fits any target at any dead time, so the support is the prior.
    is_identifiable = course.n_transitions >= _TRANSITIONS_PER_BIT * np.log2(len(course.regulators))
    lags = [
        Lag((count - _DEAD_TIME_OFFSET) * interval, _TIME_CONSTANT * interval)
        for count in range(1, max_lag + 1 if is_identifiable else 0)
        if count * interval >= 0.99 * builder.time_scale
        and (count - _DEAD_TIME_OFFSET) * interval <= _MAX_DEAD_TIME
    ]
    immediate_support, _, *rest = _estimate_support(builder, lags, runner)
    support = np.array(rest)
    if support.sum() < _MIN_TOTAL_SUPPORT and support[1:].sum() < _MIN_LONG_SUPPORT:
        return LagSelection({}, bool(immediate_support >= _MIN_IMMEDIATE_SUPPORT))
    best = np.argsort(-support, kind="stable")[:_MAX_EXTRA_LAGS]
    selected = np.sort(best[support[best] >= _MIN_LAG_SUPPORT])
    return LagSelection({lags[i]: _SELECTED_PRIOR_WEIGHT for i in selected}, is_immediate=False)


def _estimate_support(builder: ProblemBuilder, lags: list[Lag], runner: Runner) -> Floats:
    """Return the fraction of the pilot's edges, weighted by probability, on its default lags and `lags`."""
    weights = {lag: min(_PILOT_PRIOR_WEIGHT / len(lags), 1) for lag in lags}
    problem = builder.build_problem(PILOT_VARIANT, weights, use_decoys=False)
    counts = fit_pilot(builder, problem, _MAX_PILOT_TARGETS, _PILOT_SCHEDULE, runner)
    basis, predictor = np.divmod(counts.candidates, len(problem.predictors.genes))
    edge_probability = np.take_along_axis(counts.edges.toarray()[:-1], predictor, axis=1)
    support = np.bincount(basis.ravel(), (counts.probability * edge_probability).ravel(), len(problem.delays))
    return support / (support.sum() + _SUPPORT_PSEUDOCOUNT)

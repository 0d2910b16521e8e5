"""How much sampling a problem gets: less where the kinetic model explains little."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Ints
from regulag.methods.kinetic.empirical_bayes import Schedule, fit_pilot
from regulag.methods.kinetic.model_variants import ModelVariant
from regulag.methods.kinetic.problem_builder import ProblemBuilder, subsample_evenly
from regulag.parallel import Runner

_MAX_TRAINING_TARGETS, _MIN_TRAINING_TARGETS = 1500, 150
_LARGE_REGULATOR_COUNT, _LARGE_PAIR_COUNT = 500, 1_000_000
_TRAINING_STEPS, _SCORING_STEPS = 8, 18
_MIN_TARGETS_FOR_PILOT, _PILOT_TARGET_COUNT = 1000, 100
_DOMINANT_COEXPRESSION_FRACTION = 0.62  # above it, co-expression has nearly all of the weight in any case
_REDUCED_DECOY_COUNT = 8


@dataclass(frozen=True)
class SamplingPlan:
    """The model variants and the lengths of their chains.

    Attributes:
        variants: The variants to fit.
        training_targets: The targets that the hyperparameters are estimated from.
        training: The chains of that estimation.
        scoring: The chains that score the edges.
        coexpression_fraction: The pilot's estimate if it reduced the plan, which then supports no calls.
    """

    variants: tuple[ModelVariant, ...]
    training_targets: Ints
    training: Schedule
    scoring: Schedule
    coexpression_fraction: float | None = None


def plan_sampling(
    builder: ProblemBuilder, variants: tuple[ModelVariant, ...], effort: float, runner: Runner
) -> SamplingPlan:
    """Plan the chains of `variants` at `effort`, after a pilot on `runner` if `builder` has many targets."""
    course = builder.course
    if len(course.targets) >= _MIN_TARGETS_FOR_PILOT and builder.knockouts is None and effort <= 1:
        fraction = _estimate_coexpression_fraction(builder, variants[0], runner)
        if fraction >= _DOMINANT_COEXPRESSION_FRACTION:
            builder.decoys = builder.decoys[:_REDUCED_DECOY_COUNT]
            targets = subsample_evenly(course.targets, _MIN_TRAINING_TARGETS)
            return SamplingPlan(
                variants[1:2], targets, Schedule("learning", 3, 6), Schedule("scoring", 1, 5), fraction
            )
    # Small problems get more rounds, since weak evidence needs more EM iterations to identify the hubs.
    round_factor = float(np.clip(24000 / (len(course.targets) * (len(course.times) + 30)), 1, 3))
    is_large = len(course.regulators) >= _LARGE_REGULATOR_COUNT or course.n_pairs >= _LARGE_PAIR_COUNT
    training_count = max(len(course.targets) // 4, _MIN_TRAINING_TARGETS) if is_large else len(course.targets)
    training_rounds, scoring_rounds = (
        round(round_factor * count) for count in ((4, 2) if is_large else (5, 3))
    )
    return SamplingPlan(
        variants,
        subsample_evenly(course.targets, min(training_count, _MAX_TRAINING_TARGETS)),
        Schedule("learning", training_rounds, max(round(_TRAINING_STEPS * effort), 2)),
        Schedule("scoring", scoring_rounds, max(round(_SCORING_STEPS * effort), 2)),
    )


def _estimate_coexpression_fraction(builder: ProblemBuilder, variant: ModelVariant, runner: Runner) -> float:
    """Return the fraction of the posterior that a few targets give to genes other than listed regulators."""
    problem = builder.build_problem(variant, {}, use_decoys=False)
    edges = fit_pilot(builder, problem, _PILOT_TARGET_COUNT, Schedule("pilot", 4, 8), runner).edges
    return float(1 - edges[:, : len(builder.course.regulators)].sum() / max(edges.sum(), 1e-12))

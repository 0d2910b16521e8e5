"""The Markov chains of a block of targets, in whichever thread or process runs them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.methods.kinetic.edge_priors import BlockPriorCounts, PredictorSet
from regulag.methods.kinetic.external_evidence import KnockoutEvidence
from regulag.methods.kinetic.model_variants import ModelVariant
from regulag.methods.kinetic.noise import MEASUREMENT_FRACTIONS
from regulag.methods.kinetic.sampler import run_round
from regulag.methods.kinetic.sampler_state import (
    ChainState,
    NoiseCovariance,
    PosteriorSums,
    allocate_workspace,
)
from regulag.methods.kinetic.variable_selection import EMPTY, SLOT_COUNT, allocate_regression
from regulag.timecourse import TimeCourse

SUBSET_SIZE = 48  # candidates in a target's subset, including the intercept
STATE_FIELDS = ("slots", "noise_index", "input_level", "variance")  # of `ChainState`, kept between rounds
_BLOCK_SECONDS, _MAX_BLOCK_SIZE = 0.4, 500


@dataclass(frozen=True)
class Problem:
    """The immutable data and candidate columns of the regressions under one model variant."""

    variant: ModelVariant
    predictors: PredictorSet
    candidate_columns: Floats  # decay rates by points by candidates
    delays: Floats  # of each basis function
    basis_prior: Floats
    values: Floats  # genes by points
    missing: Bools
    replicate_scatter: Floats  # for each gene, the sum of squares and its degrees of freedom
    nuisance_covariances: list[Floats]  # on each time grid, relative to the noise variance
    odds_ratio: float  # multiplies the posterior odds, for designs in which they are overconfident
    segment_count: int
    knockouts: KnockoutEvidence | None

    @cached_property
    def transposed_columns(self) -> Floats:
        """`candidate_columns` with each candidate's points contiguous."""
        return np.ascontiguousarray(self.candidate_columns.mT)

    def create_initial_state(self, target_count: int) -> Columns:
        """Return the `STATE_FIELDS` of `target_count` chains without regulators."""
        noise_index = [2 * len(self.candidate_columns) // 3, len(MEASUREMENT_FRACTIONS) // 2]
        return {
            "slots": np.full((target_count, SLOT_COUNT), EMPTY),
            "noise_index": np.tile(noise_index, (target_count, 1)),
            "input_level": np.full(
                (target_count, self.segment_count), len(self.variant.input_variances) // 2
            ),
            "variance": np.full(target_count, 0.2),
        }


@dataclass(frozen=True)
class SharedData:
    """The data that all blocks share, which is sent to each worker once."""

    course: TimeCourse
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class ChainTask:
    """The state and the hyperparameters of a block of targets under one model variant."""

    variant_index: int
    state: Columns
    noise: NoiseCovariance
    counts: BlockPriorCounts
    step_count: int  # per round
    seed: tuple[int, ...]


def partition_targets(
    rows: Ints, problems: Sequence[Problem], round_count: int, step_count: int
) -> list[Ints]:
    """Split `rows` into an even number of blocks, which are large because a block shares whitened columns.

    The block size follows from the cost of `round_count` rounds of `step_count` steps on all `problems`.
    """
    column_count = sum(
        problem.candidate_columns.shape[2] + 2 * step_count * SUBSET_SIZE for problem in problems
    )
    seconds = len(rows) * round_count * column_count * (problems[0].values.shape[1] + 20) * 3e-10
    block_count = 2 * int(np.ceil(max(seconds / _BLOCK_SECONDS, len(rows) / _MAX_BLOCK_SIZE) / 2))
    return np.array_split(rows, min(block_count, len(rows))) if len(rows) else []


def sample_rounds(shared: SharedData, task: ChainTask) -> Iterator[tuple[PosteriorSums, ChainState]]:
    """Run the chains of `task` on `shared`, yielding each round's posterior estimates and the live state."""
    problem, genes, rng = (
        shared.problems[task.variant_index],
        task.counts.genes,
        np.random.default_rng(task.seed),
    )
    values, missing, variant = problem.values[genes], problem.missing[genes], problem.variant
    draws = {name: task.state[name].copy() for name in STATE_FIELDS}
    state = ChainState(
        values, missing, problem.replicate_scatter[genes], residual=np.zeros_like(values), **draws
    )
    prior = task.counts.build_prior(problem.predictors, variant.hub_prior_strength, problem.knockouts)
    decay_count, point_count, width = problem.candidate_columns.shape
    predictor_count, draw_shape = len(problem.predictors.genes), (len(genes), task.step_count)
    full_regression, subset_regression = (
        allocate_regression(
            point_count, predictor.astype(np.int32), variant.effect_prior_sd, variant.likelihood_exponent
        )
        for predictor in (np.arange(width) % predictor_count, np.zeros(SUBSET_SIZE))
    )
    work = allocate_workspace(
        task.noise, problem.candidate_columns, problem.transposed_columns, subset_regression
    )
    while True:
        sums = PosteriorSums(
            candidate_subset=np.zeros((len(genes), SUBSET_SIZE), np.int64),
            inclusion_probability=np.zeros((len(genes), SUBSET_SIZE), np.float32),
            moments=np.zeros((len(genes), 3, predictor_count), np.float32),
            decay_posterior=np.zeros((len(genes), decay_count)),
        )
        uniforms = rng.random((*draw_shape, SLOT_COUNT + 4 + problem.segment_count))
        normals = rng.standard_normal((*draw_shape, SLOT_COUNT + 2 + missing.sum(axis=1).max()))
        order = np.lexsort(state.noise_index.T)
        run_round(
            task.noise, prior, state, full_regression, work, sums, problem.delays, order, uniforms, normals
        )
        yield sums, state

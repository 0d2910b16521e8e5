"""Empirical Bayes estimation of what the targets share: edge rates, basis functions and noise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Ints
from regulag.methods.edge_selection import concatenate_blocks
from regulag.methods.kinetic.chains import (
    STATE_FIELDS,
    ChainTask,
    Problem,
    SharedData,
    partition_targets,
    sample_rounds,
)
from regulag.methods.kinetic.edge_priors import PooledEdgeCounts
from regulag.methods.kinetic.noise import NoiseModel
from regulag.methods.kinetic.problem_builder import ProblemBuilder, subsample_evenly
from regulag.parallel import Runner


@dataclass(frozen=True)
class Schedule:
    """The length of the chains, and the label of their progress bar."""

    label: str
    round_count: int
    step_count: int  # per round


class HyperparameterState:
    """The hyperparameters of one model variant, and the chain states of its training targets.

    Args:
        builder: Supplies the design and the grid of decay rates.
        shared: The problems.
        variant_index: The index into `shared.problems`.
        targets: Sorted gene indices of the training targets.
    """

    def __init__(
        self, builder: ProblemBuilder, shared: SharedData, variant_index: int, targets: Ints
    ) -> None:
        problem, self._variant_index, self.targets = shared.problems[variant_index], variant_index, targets
        self.noise = NoiseModel(
            builder.design,
            builder.decay_rates,
            np.array(problem.variant.input_variances, float),
            problem.nuisance_covariances,
            builder.initial_variance,
        )
        self.counts = PooledEdgeCounts(problem.predictors, targets, problem.basis_prior)
        self.state = problem.create_initial_state(len(targets))

    @property
    def row_order(self) -> Ints:
        """The rows of `state`, sorted so that targets with the same whitening matrix are adjacent."""
        return np.lexsort(self.state["noise_index"].T)

    def create_task(
        self, genes: Ints, step_count: int, seed: tuple[int, ...], state: Columns | None = None
    ) -> ChainTask:
        """Create a task of `step_count` steps for `genes` with `seed`, from `state` or that of training."""
        state = state or {
            name: self.state[name][np.searchsorted(self.targets, genes)] for name in STATE_FIELDS
        }
        counts, seed = self.counts.select_block(genes), (*seed, self._variant_index)
        return ChainTask(self._variant_index, state, self.noise.covariance, counts, step_count, seed)

    def update_hyperparameters(self, draws: Columns) -> None:
        """Re-estimate the edge priors and the noise model from a round's `draws`, given in `row_order`."""
        rows = np.argsort(self.row_order)
        self.state = {name: column[rows] for name, column in draws.items()}
        self.counts.add_round(self.state["candidate_subset"], self.state["inclusion_probability"])
        self.noise.update_hyperparameters(self.state)


def fit_hyperparameters(
    builder: ProblemBuilder, shared: SharedData, targets: Ints, schedule: Schedule, runner: Runner, seed: int
) -> list[HyperparameterState]:
    """Run stochastic EM: alternate between sampling the training targets and updating their shared priors.

    Args:
        builder: Supplies the design and the grid of decay rates.
        shared: The problems, each of which gets its own hyperparameters.
        targets: Sorted gene indices of the training targets.
        schedule: The number of EM iterations, and of Gibbs steps in each.
        runner: Runs the blocks.
        seed: The seed of the chains.
    """
    fits = [HyperparameterState(builder, shared, index, targets) for index in range(len(shared.problems))]
    for iteration in range(1, schedule.round_count + 1):
        tasks = [
            fit.create_task(targets[rows], schedule.step_count, (seed, iteration, block))
            for fit, problem in zip(fits, shared.problems, strict=True)
            for block, rows in enumerate(partition_targets(fit.row_order, [problem], 1, schedule.step_count))
        ]
        label = f"{schedule.label} {iteration}/{schedule.round_count}"
        results = list(zip(tasks, runner.map(sample_training_block, shared, tasks, label), strict=True))
        for index, fit in enumerate(fits):
            blocks = (draws for task, draws in results if task.variant_index == index)
            fit.update_hyperparameters(concatenate_blocks(blocks))
    return fits


def sample_training_block(shared: SharedData, task: ChainTask) -> Columns:
    """Run the E step of `task` on `shared`: one round, of which the last draw and the subset are returned."""
    sums, state = next(sample_rounds(shared, task))
    draws = {name: getattr(state, name) for name in (*STATE_FIELDS, "residual")}
    return draws | {
        "candidate_subset": sums.candidate_subset,
        "inclusion_probability": sums.inclusion_probability,
    }


def fit_pilot(
    builder: ProblemBuilder, problem: Problem, max_target_count: int, schedule: Schedule, runner: Runner
) -> PooledEdgeCounts:
    """Fit `problem` of `builder` to at most `max_target_count` targets, by `schedule` on `runner`.

    The seed is fixed, so that runs with different seeds make the same decisions.
    """
    shared = SharedData(builder.course, (problem,))
    targets = subsample_evenly(builder.course.targets, max_target_count)
    return fit_hyperparameters(builder, shared, targets, schedule, runner, seed=0)[0].counts

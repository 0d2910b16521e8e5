"""Propagation of a perturbation through a `KineticModel`, as differences from the unperturbed state."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Bools, Floats, Ints
from regulag.dynamics.model import HALF_SATURATIONS, KineticModel, compute_shapes

DRAW_COUNT = 200
_STEADY_STEPS, _AVERAGED_STEPS, _STEADY_RETENTION = 48, 12, 0.4
_MIN_STEPS, _MIN_STEPS_PER_INTERVAL = 96, 4


@dataclass(frozen=True)
class Perturbation:
    """Regulators whose inputs are held constant.

    Attributes:
        genes: Indices into the model's genes.
        inputs: The input u of each.
    """

    genes: Ints
    inputs: Floats


@dataclass(frozen=True)
class Trajectory:
    """The unperturbed state.

    Attributes:
        times: Increasing times. The perturbation starts at the first.
        levels: Times by genes: the expression values.
        inputs: Times by genes: the inputs u.
    """

    times: Floats
    levels: Floats
    inputs: Floats

    @classmethod
    def from_baseline(cls, model: KineticModel, times: Floats) -> Trajectory:
        """Return the baseline of `model`, constant over `times`."""
        states = (model.baseline, model.scale_inputs(model.input_baseline))
        return cls(times, *(np.tile(state, (len(times), 1)) for state in states))


def sample_steady_states(model: KineticModel, perturbation: Perturbation, rng: np.random.Generator) -> Floats:
    """Return draws by genes: the change from the baseline of `model` long after `perturbation`.

    The iteration is damped and ignores delays and decay rates, which do not affect a fixed point. A loop
    that still oscillates contributes its mean. `rng` draws the edges and their weights.
    """
    reference = Trajectory.from_baseline(model, np.arange(_STEADY_STEPS + 1.0))
    retention = np.full((_STEADY_STEPS, len(model.genes)), _STEADY_RETENTION)
    readout = np.zeros((1, _STEADY_STEPS + 1))
    readout[0, -_AVERAGED_STEPS:] = 1 / _AVERAGED_STEPS
    delays = np.zeros(len(model.delay))
    return _sample_changes(model, perturbation, reference, retention, delays, readout, rng)[:, 0]


def sample_trajectories(
    model: KineticModel,
    perturbation: Perturbation,
    reference: Trajectory,
    rng: np.random.Generator,
    first: int = 0,
) -> Floats:
    """Return draws by times by genes: the change from `reference` that `perturbation` causes in `model`.

    `rng` draws the edges and their weights. The result omits the times before the index `first`.
    """
    interval_count = len(reference.times) - 1
    substeps = max(_MIN_STEPS // interval_count, _MIN_STEPS_PER_INTERVAL)
    positions = np.arange(interval_count * substeps + 1) / substeps
    interpolation = np.maximum(1 - np.abs(positions[:, None] - np.arange(interval_count + 1)), 0)
    fine = Trajectory(
        *(interpolation @ array for array in (reference.times, reference.levels, reference.inputs))
    )
    retention = np.exp(-np.outer(np.diff(fine.times), np.nan_to_num(model.decay)))
    readout = (interpolation.T[first:] == 1).astype(float)
    return _sample_changes(model, perturbation, fine, retention, model.delay, readout, rng)


def _sample_changes(
    model: KineticModel,
    perturbation: Perturbation,
    reference: Trajectory,
    retention: Floats,
    delays: Floats,
    readout: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Integrate one network per draw, and apply the matrix `readout` to the steps of each."""
    times, shapes = reference.times, compute_shapes(reference.inputs)
    unique_delays, delay_index = np.unique(delays, return_inverse=True)
    # A step reads each input at its midpoint minus the delay, but never later than its own start.
    read_times = np.minimum((times[:-1] + times[1:])[:, None] / 2 - unique_delays, times[:-1, None])
    read_positions = np.interp(read_times, times, np.arange(len(times)), left=-1)
    slopes = np.where(model.is_regulator & ~model.uses_activity, 1 / model.input_scale, 0)
    slopes[perturbation.genes] = 0
    inputs = reference.inputs.copy()
    inputs[:, perturbation.genes] = perturbation.inputs
    is_perturbed = np.isin(np.arange(len(model.genes)), perturbation.genes)
    bounds = np.fmin(model.lower - reference.levels, 0), np.fmax(model.upper - reference.levels, 0)

    draws = np.empty((DRAW_COUNT, len(readout), len(model.genes)), np.float32)
    # Stratification includes each edge in almost exactly its expected fraction of the draws.
    strata = rng.permuted(np.tile(np.arange(DRAW_COUNT, dtype=np.int16), (len(delays), 1)), axis=1)
    for draw in range(DRAW_COUNT):
        drawn = np.flatnonzero(strata[:, draw] + 0.5 < DRAW_COUNT * model.probability)
        weights = model.weights[drawn] + rng.normal(0, model.weight_std[drawn])[:, None]
        edges = (model.source[drawn], model.target[drawn], delay_index[drawn], weights)
        regulators = (is_perturbed, inputs, slopes, shapes)
        draws[draw] = readout @ integrate_changes(edges, regulators, read_positions, retention, bounds)
    return draws


@kernel()
def integrate_changes(
    edges: tuple[Ints, Ints, Ints, Floats],
    regulators: tuple[Bools, Floats, Floats, Floats],
    read_positions: Floats,
    retention: Floats,
    bounds: tuple[Floats, Floats],
) -> Floats:
    """Return times by genes: the changes in one network, by exponential Euler steps.

    Args:
        edges: The source, target, column of `read_positions` and weights of each edge.
        regulators: Which genes are perturbed; the inputs before any propagation (times by genes); the
            derivative of each input by its gene's level; the shapes of the unperturbed inputs.
        read_positions: Steps by delays: the fractional time index of the input, or -1 before the start.
        retention: Steps by genes: the fraction of a change that persists through the step.
        bounds: Times by genes: the minimum and the maximum change of the production term.
    """
    sources, targets, delay_index, weights = edges
    is_perturbed, inputs, slopes, shapes = regulators
    changes, shape_changes = np.zeros(inputs.shape), np.zeros(shapes.shape)
    is_changed = is_perturbed.copy()
    for step in range(len(retention)):
        for gene in range(len(slopes)):
            if is_perturbed[gene] or changes[step, gene] * slopes[gene] != 0:
                is_changed[gene] = True
                square = max(inputs[step, gene] + slopes[gene] * changes[step, gene], 0) ** 2
                for shape, half in enumerate(HALF_SATURATIONS):
                    shape_changes[step, gene, shape] = square / (square + half**2) - shapes[step, gene, shape]
        production = changes[step + 1]
        for edge, source in enumerate(sources):
            position = read_positions[step, delay_index[edge]]
            if is_changed[source] and position >= 0:
                index, fraction = int(position), position % 1
                for shape in range(weights.shape[1]):
                    earlier, later = (
                        shape_changes[index, source, shape],
                        shape_changes[index + 1, source, shape],
                    )
                    production[targets[edge]] += weights[edge, shape] * (
                        earlier + fraction * (later - earlier)
                    )
        for gene in range(len(slopes)):
            bounded = min(max(production[gene], bounds[0][step + 1, gene]), bounds[1][step + 1, gene])
            changes[step + 1, gene] = bounded + retention[step, gene] * (changes[step, gene] - bounded)
    return changes

"""Propagation of perturbations, against closed forms and SciPy's solver."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from regulag.dynamics.integration import Perturbation, Trajectory, sample_steady_states, sample_trajectories
from regulag.dynamics.model import KineticModel

KNOCKOUT = Perturbation(np.array([0]), np.zeros(1))


def compute_hill(level):
    return np.stack([level**2 / (level**2 + half**2) for half in (0.5, 1, 2)], axis=-1)


def build_model(source, target, weights, *, delay=0.0, probability=1.0, weight_std=0.0):
    """Genes with baseline 1 and range 0 to 3, whose input equals their level."""
    ones, edge_ones = np.ones(max(*source, *target) + 1), np.ones(len(source))
    levels = {"baseline": ones, "lower": 0 * ones, "upper": 3 * ones}
    return KineticModel(
        genes=pd.RangeIndex(len(ones)),
        **dict.fromkeys(("is_regulator", "is_target"), ones > 0),
        **dict.fromkeys(("uses_activity", "was_knocked_out"), ones < 0),
        **dict.fromkeys(("decay", "noise_std", "input_scale"), ones),
        **levels,
        **{f"input_{name}": values for name, values in levels.items()},
        source=np.array(source),
        target=np.array(target),
        delay=delay * edge_ones,
        probability=probability * edge_ones,
        weights=np.array(weights, float),
        weight_std=weight_std * edge_ones,
    )


@pytest.mark.parametrize("seed", range(3))
def test_changes_match_an_ode_solver_on_a_network_with_loops(seed):
    rng = np.random.default_rng(seed)
    source, target = np.array([0, 0, 1, 2, 3, 3]), np.array([1, 2, 2, 3, 1, 4])
    weights = rng.uniform(0.1, 0.5, (6, 3)) * rng.choice([-1, 1], (6, 1))
    model = replace(build_model(source, target, weights), decay=rng.uniform(0.5, 1.5, 5))

    def compute_derivative(_, levels):
        shapes = compute_hill(np.r_[0, levels[1:]]) - compute_hill(1)
        production = 1 + np.bincount(target, (weights * shapes[source]).sum(axis=1), 5)
        return model.decay * (production.clip(0, 3) - levels)

    times = np.linspace(0, 4, 9)
    expected = solve_ivp(compute_derivative, (0, 60), np.ones(5), t_eval=[*times, 60], rtol=1e-8).y.T - 1
    trajectory = sample_trajectories(model, KNOCKOUT, Trajectory.from_baseline(model, times), rng)[0]
    np.testing.assert_allclose(trajectory[:, 1:], expected[:-1, 1:], atol=0.01)
    np.testing.assert_allclose(sample_steady_states(model, KNOCKOUT, rng)[0, 1:], expected[-1, 1:], atol=1e-3)


def test_a_delay_shifts_the_exponential_response():
    model, times = build_model([0], [1], [[0, 1, 0]], delay=2.0), np.arange(7.0)
    draws = sample_trajectories(
        model, KNOCKOUT, Trajectory.from_baseline(model, times), np.random.default_rng(0)
    )
    np.testing.assert_allclose(draws[0, :, 1], 0.5 * np.expm1(-np.maximum(times - 2, 0)), atol=1e-6)


@pytest.mark.parametrize("feedback", [1e6, -1e6])
def test_strong_feedback_stays_within_the_bounds(feedback):
    model = build_model([0, 1, 2], [1, 2, 1], [[-1] * 3, [1e6] * 3, [feedback] * 3])
    rng, reference = np.random.default_rng(0), Trajectory.from_baseline(model, np.array([0, 1, 1e6]))
    for draws in (
        sample_steady_states(model, KNOCKOUT, rng),
        sample_trajectories(model, KNOCKOUT, reference, rng),
    ):
        assert draws.min() >= -1 and 0.1 < draws.max() <= 2


def test_draws_follow_the_probability_and_the_error_of_an_edge():
    model = build_model([0], [1], [[0, 1, 0]], probability=0.6, weight_std=0.05)
    changes = sample_steady_states(model, KNOCKOUT, np.random.default_rng(0))[:, 1]
    assert np.mean(changes != 0) == 0.6
    assert changes[changes != 0].mean() == pytest.approx(-0.5, abs=0.02)
    assert changes[changes != 0].std() == pytest.approx(0.05 * compute_hill(1).sum(), rel=0.2)


def test_mrna_does_not_drive_a_regulator_that_acts_through_its_activity():
    model = replace(build_model([0, 1], [1, 2], [[0, 1, 0]] * 2), uses_activity=np.array([True, True, False]))
    changes = sample_steady_states(model, KNOCKOUT, np.random.default_rng(0))[0]
    np.testing.assert_allclose(changes[1:], [-0.5, 0])

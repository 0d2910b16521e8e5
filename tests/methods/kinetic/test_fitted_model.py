"""The parameters that `kinetic` stores for prediction."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from regulag.dynamics.model import WEIGHT_COLUMNS, compute_shapes
from regulag.methods.kinetic.fitted_model import fit_model
from regulag.parallel import Runner
from regulag.timecourse import TimeCourse


def simulate_pair(threshold, *, replicates=1, noise=0.02):
    """dy/dt = 0.2 + hill(x(t - 1)) - y, for six sinusoidal inputs x between 0.1 and 1.9."""
    times, rows = np.arange(30.0), []
    for phase in range(6):

        def compute_input(time, phase=phase):
            return 1 + 0.9 * np.sin(0.3 * np.maximum(time, 0) + phase)

        def compute_derivative(time, level):
            return 0.2 + 1 / (1 + (threshold / compute_input(time - 1)) ** 2) - level

        levels = solve_ivp(compute_derivative, (0, 29), [0.6], t_eval=times, rtol=1e-6).y[0]
        rows.append(np.c_[compute_input(times), levels, times, np.full(30, phase)])
    table = np.repeat(np.vstack(rows), replicates, axis=0)
    values = table[:, :2] + np.random.default_rng(0).normal(0, noise, (len(table), 2))
    return TimeCourse.build(values, ["x", "y"], table[:, 2], table[:, 3])


def fit_pair(course, effect=1.0, score=1.0):
    row = {"source": course.genes.index("x"), "target": course.genes.index("y"), "sign": 1, "delay": 1.0}
    edges = {name: np.array([value]) for name, value in (row | {"score": score, "effect": effect}).items()}
    return fit_model(course, edges, {"decay": np.ones(2)}, Runner(n_jobs=1))


@pytest.mark.parametrize("threshold", [0.5, 1, 2])
@pytest.mark.parametrize("effect", [1.0, np.nan])
def test_weights_recover_the_transfer_function(threshold, effect):
    course, levels = simulate_pair(threshold), np.array([0, 0.3, 0.6, 1, 1.8])
    edges, genes = fit_pair(course, effect)
    weights, scale = (
        np.ravel([edges[name] for name in WEIGHT_COLUMNS]),
        np.nanmax(genes["model_input_scale"][edges["source"]]),
    )
    weights *= (genes["model_upper"] - genes["model_lower"])[edges["target"]]
    actual, expected = compute_shapes(levels / scale) @ weights, levels**2 / (levels**2 + threshold**2)
    np.testing.assert_allclose(actual, expected, atol=0.08)
    assert edges["effect"][0] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("replicates", [1, 3])
def test_noise_is_estimated_with_and_without_replicates(replicates):
    _, genes = fit_pair(simulate_pair(1, replicates=replicates, noise=0.1))
    np.testing.assert_allclose(genes["model_noise_std"], 0.1, rtol=0.15)


def test_a_network_without_plausible_edges_has_an_empty_model():
    edges, _ = fit_pair(simulate_pair(1), score=1e-6)
    assert [edges[name][0] for name in ("model_probability", *WEIGHT_COLUMNS)] == [0] * 4


def test_redundant_regulators_share_the_response():
    pair, count = simulate_pair(1), 12
    values = pair.samples[:, [pair.genes.index(gene) for gene in "y" + "x" * count]]
    course = TimeCourse.build(values, ["y", *map(str, range(count))], pair.times, pair.series)
    target = course.genes.index("y")
    edges = dict.fromkeys(("score", "sign", "delay", "effect"), np.ones(count))
    edges |= {"source": np.delete(np.arange(count + 1), target), "target": np.full(count, target)}
    edges, genes = fit_model(course, edges, {"decay": np.ones(count + 1)}, Runner(n_jobs=1))
    weights = np.sum([edges[name] for name in WEIGHT_COLUMNS], axis=1)
    scale = genes["model_input_scale"][edges["source"][0]]
    response = compute_shapes(1 / scale) @ weights * (genes["model_upper"] - genes["model_lower"])[target]
    assert response == pytest.approx(0.5, abs=0.1)  # the Hill function at its threshold

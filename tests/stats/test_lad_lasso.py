import highspy
import numpy as np
import pytest

from regulag.stats.lad_lasso import fit_recursive_lad_lasso
from tests.reference import dbncs as reference


def simulate_regressions(seed, n_samples, sizes):
    rng = np.random.default_rng(seed)
    target_index = np.repeat(np.arange(len(sizes)), sizes)
    regulators = rng.normal(size=(len(target_index), n_samples))
    targets = rng.normal(size=(len(sizes), n_samples))
    np.add.at(targets, target_index, regulators * rng.normal(0, 0.5, (len(target_index), 1)))
    return targets, regulators, target_index


@pytest.mark.parametrize(
    ("n_samples", "penalty", "threshold"), [(30, 1, 0.2), (8, 0.3, 0.1), (60, 0, 0.3), (30, 5, 0)]
)
def test_equals_one_primal_program_for_each_fit(n_samples, penalty, threshold):
    targets, regulators, target_index = simulate_regressions(
        n_samples, n_samples, [1, 0, 5, 40, 2, 12, 0, 25]
    )
    actual = fit_recursive_lad_lasso(targets, regulators, target_index, penalty, threshold)
    expected = [
        reference.fit_recursive_lad_lasso(y, regulators[target_index == k].T, penalty, threshold)
        for k, y in enumerate(targets)
    ]
    assert np.count_nonzero(np.concatenate(expected)) > 10
    np.testing.assert_allclose(actual * (np.abs(actual) >= threshold), np.concatenate(expected), atol=1e-7)


@pytest.mark.parametrize("unit", [1e-14, 1e18])
def test_extreme_units_are_solved(unit):
    targets, regulators, target_index = simulate_regressions(0, 20, [4])
    actual = fit_recursive_lad_lasso(targets * unit, regulators * unit, target_index, unit, 0)
    np.testing.assert_allclose(actual, reference.fit_lad_lasso(targets[0], regulators.T, 1), atol=1e-7)


def test_rows_of_zeros_get_no_coefficient():
    line, zeros = np.arange(6.0), np.zeros(6)
    actual = fit_recursive_lad_lasso(
        np.array([zeros, 2 * line]), np.array([line, zeros, line]), [0, 1, 1], 1, 0.1
    )
    assert actual == pytest.approx([0, 0, 2])


def test_runs_beside_a_solver_with_more_threads():
    other_solver = highspy.Highs()
    other_solver.silent()
    other_solver.setOptionValue("threads", 3)
    other_solver.addVariable(0, 1)
    assert other_solver.run() == highspy.HighsStatus.kOk
    line = np.arange(6.0)[None]
    assert fit_recursive_lad_lasso(2 * line, line, [0], 1, 0) == pytest.approx([2])
    assert other_solver.run() == highspy.HighsStatus.kOk
    highspy.Highs.resetGlobalScheduler(True)

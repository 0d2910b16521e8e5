import numpy as np
import pytest

from regulag.stats.gaussian import MAX_INFORMATION, compute_information, compute_std, standardize_rows
from regulag.stats.skeleton.lagged_correlation import LaggedCorrelation, lag_regulators
from regulag.timecourse import TimeCourse
from tests.reference.dbncs import compute_mutual_information


def build_time_course(values, times, series=None):
    return TimeCourse.build(values, [f"g{j}" for j in range(values.shape[1])], times, series)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_information_equals_the_determinant_formula_in_any_unit(unit):
    values = np.random.default_rng(0).normal(size=(30, 2)) @ [[1, 0.5], [0, 1]] + 7
    x, y = standardize_rows(values * [unit, 1])
    assert compute_information(x @ y) == pytest.approx(compute_mutual_information(*values.T), abs=1e-9)


def test_information_is_zero_for_a_constant_and_finite_for_a_duplicate():
    gene = np.arange(7.0)
    rows = standardize_rows(np.column_stack([gene, 3 * gene, np.full(7, 0.1), np.zeros(7)]))
    assert compute_information(rows @ rows[0]) == pytest.approx([MAX_INFORMATION] * 2 + [0, 0], abs=1e-6)


def test_delayed_correlations_are_partial_correlations_within_series():
    values = np.random.default_rng(1).normal(size=(24, 3)).cumsum(axis=0)
    time_course = build_time_course(values, np.tile(np.arange(12), 2), np.repeat([0, 1], 12))
    correlation, index = LaggedCorrelation.from_transitions(
        time_course, lag_regulators(time_course, 3)
    ).find_best_lag(slice(None))
    series = time_course.values.reshape(2, 12, 3)
    for x, y in [(0, 1), (1, 0), (2, 1)]:
        expected = []
        for lag in (1, 2, 3):
            earlier = series[:, np.maximum(np.arange(1, 12) - lag, 0), x]
            inverse = np.linalg.inv(
                np.cov([v.ravel() for v in (earlier, series[:, 1:, y], series[:, :-1, y])])
            )
            expected.append(-inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1]))
        assert index[y, x] == np.argmax(np.abs(expected))
        assert correlation[y, x] == pytest.approx(expected[index[y, x]])


@pytest.mark.parametrize(("n_times", "n_lags"), [(4, 0), (5, 1), (7, 3), (21, 5)])
def test_lags_stop_where_too_few_pairs_are_left(n_times, n_lags):
    time_course = build_time_course(np.random.default_rng(0).normal(size=(n_times, 2)), np.arange(n_times))
    assert len(lag_regulators(time_course, 5)) == n_lags


def test_compute_std_is_exact_in_any_units():
    values, units = np.random.default_rng(0).normal(size=(9, 4)), np.array([1, 1e200, 1e-200, 0])
    np.testing.assert_allclose(compute_std(values * units), values.std(axis=0) * units, rtol=1e-14)
    np.testing.assert_array_equal(compute_std(values), values.std(axis=0))

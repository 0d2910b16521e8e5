import numpy as np
import pytest

from regulag import InputError, TimeCourse


def build_time_course(times, series, values=None):
    """Return a time course whose gene `a` equals the time plus 1000 times the series index."""
    times, series = np.array(times, float), np.array(series)
    values = (
        np.column_stack([times + 1000 * series, np.cos(np.arange(len(times)))]) if values is None else values
    )
    return TimeCourse.build(values, ["a", "b"], times, series)


def get_lagged_pairs(time_course, lag):
    earlier, later = time_course.lagged(lag)
    column = time_course.genes.index("a")
    return sorted(zip(earlier[:, column].round(6), later[:, column], strict=True))


def test_lagged_pairs_stay_within_series():
    time_course = build_time_course([0, 10, 20, 0, 10], [0, 0, 0, 1, 1])
    assert get_lagged_pairs(time_course, 1) == [(0, 10), (10, 20), (1000, 1010)]
    assert get_lagged_pairs(time_course, 2) == [(0, 20)]
    assert get_lagged_pairs(time_course, 3) == []


def test_lag_is_a_fixed_duration_with_uneven_intervals():
    time_course = build_time_course([0, 5, 15, 30, 60], [0] * 5)
    assert time_course.step == 10
    assert get_lagged_pairs(time_course, 1) == [(5, 15), (20, 30), (50, 60)]


def test_replicates_are_averaged():
    values = np.array([[1.0, 0], [3, 1], [5, 0], [9, 2], [10, 1]])
    time_course = build_time_course([0, 0, 1, 2, 2], [0] * 5, values)
    assert time_course.n_transitions == 2
    assert get_lagged_pairs(time_course, 1) == [(2, 5), (5, 9.5)]


def test_missing_values_are_interpolated_and_counted():
    values = np.array([[0.0, 1], [np.nan, 2], [8, 0]])
    time_course = build_time_course([0, 1, 4], [0] * 3, values)
    column = time_course.genes.index("a")
    assert time_course.values[:, column].tolist() == [0, 2, 8]
    assert time_course.observation_counts[:, column].tolist() == [1, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_build_is_invariant_to_order_labels_and_units(seed):
    rng = np.random.default_rng(seed)
    times, series = np.tile(np.repeat([0.0, 1, 3], 2), 3), np.repeat([0, 1, 2], 6)
    values, genes = rng.poisson(3, (18, 8)).astype(float), np.array(list("abcdefgh"))
    rows, columns = rng.permutation(18), rng.permutation(8)
    first = TimeCourse.build(values, genes, times, series)
    second = TimeCourse.build(4 * values[rows][:, columns], genes[columns], times[rows], 7 - series[rows])
    assert first.genes == second.genes
    assert np.array_equal(4 * first.samples, second.samples)


def test_constant_genes_are_excluded():
    values = np.array([[1.0, 0, 5, np.nan], [2, 0, 3, np.nan], [4, 0, 1, np.nan]])
    time_course = TimeCourse.build(values, list("abcd"), np.arange(3))
    assert (sorted(time_course.genes), time_course.constant_genes) == (["a", "c"], ("b", "d"))
    with pytest.raises(InputError, match="Every regulator is constant"):
        TimeCourse.build(values, list("abcd"), np.arange(3), regulators=np.array([1]))
    with pytest.raises(InputError, match="at least 2 genes"):
        TimeCourse.build(values[:, :2], list("ab"), np.arange(3))

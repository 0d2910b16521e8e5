import numpy as np
import pytest

import regulag as rl
from regulag.infer.stability import add_stability
from regulag.methods.base import Findings
from regulag.timecourse import TimeCourse
from regulag.timecourse.splits import resample_time_course
from tests.designs import simulate_autocorrelated
from tests.examples import build_example_network


def build_time_course(n_series, n_times):
    """Return a time course whose gene `clock` encodes each point's time and series."""
    times, series = np.tile(np.arange(n_times), n_series), np.repeat(np.arange(n_series), n_times)
    noise = np.random.default_rng(0).normal(size=(len(times), 2))
    return TimeCourse.build(np.c_[1000 * series + times, noise], ["clock", "a", "b"], times, series)


@pytest.mark.parametrize(("n_series", "n_times"), [(1, 50), (1, 6), (3, 8), (4, 4), (10, 21)])
def test_no_lagged_pair_spans_an_omitted_block(n_series, n_times):
    time_course, omitted_fractions = build_time_course(n_series, n_times), []
    for seed in range(40):
        subset = resample_time_course(time_course, np.random.default_rng(seed))
        clock = subset.values[:, subset.genes.index("clock")]
        assert len(set(clock)) == len(clock) < n_series * n_times
        for rows in subset.series_rows:
            assert (np.diff(clock[rows]) == 1).all()
        earlier, later = subset.lagged(2, clock)
        assert (later - earlier == 2).all()
        omitted_fractions.append(1 - len(clock) / len(time_course.values))
    assert np.mean(omitted_fractions) == pytest.approx(0.2, abs=0.04)


def test_stability_is_the_fraction_of_refits_that_call_an_edge():
    def refit(subset, index):
        if index == 4:
            raise rl.InputError("too short")
        a, b, clock = map(subset.genes.index, ("a", "b", "clock"))
        edges = {"source": [a, b, clock], "target": [b, a, a], "called": [True, index < 1, False]}
        return Findings({name: np.array(column) for name, column in edges.items()})

    net = build_example_network(
        [("a", "b", 3, True, 0, 1), ("clock", "a", 2, True, 0, 1), ("b", "a", 1, False, 0, 1)]
    )
    stable = add_stability(net, refit, build_time_course(2, 10), n_refits=5, seed=0)
    assert stable.edges["stability"].tolist() == [1, 0, 0.25]
    assert "4 refits" in stable.summary()
    assert "stability" not in net.edges


def test_stability_raises_when_all_refits_fail():
    def refit(subset, index):
        raise rl.InputError("needs 3 transitions")

    with pytest.raises(rl.InputError, match=r"too short for stability.*needs 3 transitions"):
        add_stability(
            build_example_network([("a", "b", 1, True, 0, 1)]),
            refit,
            build_time_course(1, 4),
            n_refits=3,
            seed=0,
        )


def test_resampling_keeps_knockout_labels_aligned():
    values = np.random.default_rng(0).uniform(1, 2, (10, 10)) * (1 - np.eye(10))
    time_course = TimeCourse.build(values, list("abcdefghij"), None, perturbed=np.arange(10))
    steady = resample_time_course(time_course, np.random.default_rng(0)).steady_state
    assert steady.values[np.arange(8), steady.perturbed].tolist() == [0] * 8


@pytest.mark.parametrize(("n_series", "n_times"), [(1, 80), (6, 14)])
def test_true_edge_is_stable_for_any_input_order(n_series, n_times):
    data = simulate_autocorrelated(n_series, n_times, n_genes=8, autocorrelation=0.3)
    data.X[1:, 1] = data.X[:-1, 0] + 0.2 * data.X[1:, 1]
    net = rl.infer(data, "dbncs", stability=6, n_jobs=1)
    stability = net.edges.set_index(["source", "target"])["stability"]
    assert stability["g0", "g1"] == 1
    assert stability.drop(("g0", "g1")).mean() < 0.1
    reversed_net = rl.infer(data[::-1, ::-1].copy(), "dbncs", stability=6, n_jobs=1)
    assert reversed_net.edges["stability"].equals(net.edges["stability"])

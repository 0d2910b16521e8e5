import numpy as np

import regulag as rl
from benchmarks.accuracy_confounders import simulate_cascade
from regulag.methods.kinetic.lag_selection import select_lags
from regulag.methods.kinetic.problem_builder import ProblemBuilder
from regulag.parallel import Runner
from regulag.prepare.stages import prepare


def select_delays(data):
    """Return the selected delays in whole sampling intervals, and whether responses are immediate."""
    builder = ProblemBuilder(prepare(data).course)
    lags, is_immediate = select_lags(builder, 5, Runner(1))
    return [round(lag.dead_time / builder.design.median_interval) for lag in lags], is_immediate


def test_the_simulated_delays_are_selected():
    assert select_delays(rl.simulate(40, max_lag=3, seed=2)[0]) == ([1, 2, 3], False)


def test_regulation_without_a_delay_is_immediate():
    assert select_delays(simulate_cascade(np.random.default_rng(0))[0]) == ([], True)


def test_one_short_series_supports_no_dead_time():
    assert select_delays(rl.simulate(100, n_series=1, times=12)[0])[0] == []

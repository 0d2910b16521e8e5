import numpy as np
from scipy.integrate import solve_ivp

from regulag.dynamics.response import build_relaxation_filters


def test_relaxation_filter_matches_numerical_integration():
    times = np.array([0, 1, 2, 4, 6, 7, 9, 12, 14, 16]) / 16
    levels = np.random.default_rng(0).normal(size=len(times))
    expected = solve_ivp(
        lambda t, h: 7 * (np.interp(t, times, levels) - h),
        (0, 1),
        levels[:1],
        t_eval=times,
        rtol=1e-9,
        atol=1e-9,
    )
    actual = build_relaxation_filters(times, np.array([[7.0]]))[0] @ levels
    np.testing.assert_allclose(actual, expected.y[0], atol=1e-6)

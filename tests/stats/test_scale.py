import numpy as np
import pytest

from regulag.stats.scale import stabilize_variance
from regulag.timecourse import SteadyState, TimeCourse


def build_course(values, **options):
    return TimeCourse.build(values, [f"g{j}" for j in range(50)], np.arange(len(values)), **options)


def draw_homoscedastic_values():
    rng = np.random.default_rng(0)
    return (
        4 + 2 * np.sin(np.arange(60)[:, None] / 8 + rng.uniform(0, 7, 50)) + 0.2 * rng.normal(size=(60, 50))
    )


@pytest.mark.parametrize(
    ("inverse", "expected_steps"),
    [
        (np.positive, []),
        (np.square, ["sqrt"]),
        (np.exp2, ["log2"]),
        (lambda x: 2 ** (x**2), ["log2", "sqrt"]),
    ],
)
def test_stabilize_variance_undoes_the_transformation(inverse, expected_steps):
    values = draw_homoscedastic_values()
    course, steps = stabilize_variance(build_course(inverse(values)))
    assert steps == expected_steps
    np.testing.assert_allclose(course.values, build_course(values).values)


def test_logarithm_requires_positive_values_and_clips_the_steady_state():
    values = 2 ** draw_homoscedastic_values()
    course, _ = stabilize_variance(
        build_course(values, steady_state=SteadyState(np.zeros((1, 50)), np.array([0])))
    )
    np.testing.assert_allclose(course.steady_state.values, np.log2(values.min() / 2))
    values[0, 0] = 0
    assert stabilize_variance(build_course(values))[1] == ["sqrt"]


def test_noise_trend_that_no_logarithm_removes_leaves_the_scale_unchanged():
    assert stabilize_variance(build_course(100 + draw_homoscedastic_values() ** 2))[1] == []

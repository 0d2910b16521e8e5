import numpy as np
import pytest

from regulag.methods.kinetic.outliers import winsorize_replicates
from regulag.timecourse import TimeCourse


def build_course(replicate_count, shifted_rows):
    """One gene with noise of SD 0.1 at 20 times, and a shift of 10 in `shifted_rows`."""
    times = np.arange(20.0).repeat(replicate_count)
    values = np.random.default_rng(0).normal(0, 0.1, (len(times), 2))
    values[shifted_rows, 0] += 10
    return TimeCourse.build(values, ["a", "b"], times)


@pytest.mark.parametrize("replicate_count", [2, 3])
def test_one_outlying_replicate_is_clipped(replicate_count):
    course = winsorize_replicates(build_course(replicate_count, [5 * replicate_count]))
    assert abs(course.values[5, 0]) < 0.4


@pytest.mark.parametrize("replicate_count", [1, 2, 3])
def test_a_peak_in_every_replicate_is_kept(replicate_count):
    course = build_course(replicate_count, slice(5 * replicate_count, 6 * replicate_count))
    assert winsorize_replicates(course).values[5, 0] == pytest.approx(10, abs=0.3)

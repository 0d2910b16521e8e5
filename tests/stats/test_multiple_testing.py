import numpy as np
import pytest
from scipy.stats import false_discovery_control

from regulag.stats.multiple_testing import adjust_pvalues


@pytest.mark.parametrize("count", [0, 1, 200])
def test_adjustment_equals_scipy_and_skips_nan(count):
    pvalues = (np.random.default_rng(0).random(count) ** 3).round(2)
    adjusted = adjust_pvalues(np.append(np.nan, pvalues))
    np.testing.assert_allclose(adjusted, np.append(np.nan, false_discovery_control(pvalues)))

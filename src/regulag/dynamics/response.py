"""How a target responds to a regulator: a delay, a saturating transfer function and first-order decay."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Floats


@dataclass(frozen=True, order=True)
class Lag:
    """A pure delay followed by a first-order lag, as when a protein follows its transcript.

    Args:
        dead_time: The pure delay.
        time_constant: The time constant of the first-order lag, in the unit of `dead_time`.
    """

    dead_time: float
    time_constant: float


@dataclass(frozen=True)
class Saturation:
    """The transfer function `height * tanh(slope * (x - centre))`, shifted so that it maps 0 to 0.

    Args:
        centre: The standardised level x at the inflection point.
        slope: The steepness, per standard deviation of x.
        height: Half the range of the output.
    """

    centre: float
    slope: float
    height: float

    def __call__(self, levels: Floats) -> Floats:
        """Apply the transfer function to the standardised `levels`."""
        curve = np.tanh(self.slope * (levels - self.centre)) + np.float32(np.tanh(self.slope * self.centre))
        return self.height * curve


def build_relaxation_filters(times: Floats, rates: Floats) -> Floats:
    """Return matrices H such that h = H x solves dh/dt = rate * (x - h), exactly for piecewise-linear x.

    Args:
        times: The increasing times at which x and h are evaluated. At the first, h equals x.
        rates: One row per matrix, with either one rate or one rate per interval of `times`.
    """
    exponent = np.maximum(rates * np.diff(times), 1e-12)
    retention, end_weight = np.exp(-exponent), 1 + np.expm1(-exponent) / exponent
    filters = np.zeros((len(rates), len(times), len(times)))
    filters[:, 0, 0] = 1
    for k in range(len(times) - 1):
        filters[:, k + 1] = retention[:, k, None] * filters[:, k]
        filters[:, k + 1, k + 1] += end_weight[:, k]
        filters[:, k + 1, k] += 1 - retention[:, k] - end_weight[:, k]
    return filters

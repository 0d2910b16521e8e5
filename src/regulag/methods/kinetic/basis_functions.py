"""The candidate columns: predictor levels, delayed, saturated and low-pass filtered."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from regulag._utils.typing import Floats
from regulag.dynamics.response import Lag, build_relaxation_filters
from regulag.methods.kinetic.time_grid import SegmentedDesign
from regulag.methods.kinetic.variable_selection import LANE_COUNT, allocate_aligned

SUBSTEP_COUNT = 3  # integration steps per sampling interval
_COVARIATE_BANDWIDTHS = (1e-6, 0.5, 1.5)  # in units of `time_scale`

TransferFunction = Callable[[Floats], Floats]


def _build_interpolation_matrix(new_times: Floats, old_times: Floats) -> Floats:
    """Return the matrix of linear interpolation, with constant extrapolation outside `old_times`."""
    position = np.interp(new_times, old_times, np.arange(len(old_times)))
    return np.maximum(1 - np.abs(position[:, None] - np.arange(len(old_times))), 0)


@dataclass(frozen=True)
class ResponseBasis:
    """The basis functions through which a predictor can act: each lag with each transfer function."""

    lags: tuple[Lag, ...]
    transfer_functions: tuple[TransferFunction, ...]
    decay_rates: Floats  # of the target
    time_scale: float
    short_interval: float

    def _compute_responses(self, times: Floats, levels: Floats) -> Iterator[Floats]:
        """Yield each basis function's response to `levels` (segments, `times`, genes) at each decay rate."""
        positions = np.arange((len(times) - 1) * SUBSTEP_COUNT + 1) / SUBSTEP_COUNT
        fine_times = np.interp(positions, np.arange(len(times)), times)
        decay = build_relaxation_filters(fine_times, self.decay_rates[:, None])[:, None, ::SUBSTEP_COUNT]
        # Within a long interval the levels are interpolated, so a time constant grows to half its length.
        constants = np.array([[lag.time_constant] for lag in self.lags])
        fractions = np.minimum(constants / self.short_interval, 0.5)
        constants = np.maximum(constants, fractions * SUBSTEP_COUNT * np.diff(fine_times))
        filters = build_relaxation_filters(fine_times, 1 / constants) @ _build_interpolation_matrix(
            fine_times, times
        )
        for lag, lag_filter in zip(self.lags, filters, strict=True):
            shift = _build_interpolation_matrix(fine_times - lag.dead_time, fine_times)
            delayed = (shift @ lag_filter).astype(np.float32) @ levels
            yield from (decay.astype(np.float32) @ function(delayed) for function in self.transfer_functions)

    def _compute_covariates(self, times: Floats, levels: Floats) -> Iterator[Floats]:
        """Yield one zero-phase smoothing of `levels` per basis function, which models co-expression."""
        for _, bandwidth in zip(self.lags, cycle(_COVARIATE_BANDWIDTHS)):
            kernel = np.exp(-np.abs(times[:, None] - times) / (bandwidth * self.time_scale))
            smoothed = (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32) @ levels
            yield from (function(smoothed) for function in self.transfer_functions)

    def build_columns(
        self, design: SegmentedDesign, causal: Floats, anticausal: Floats, covariates: Floats
    ) -> Floats:
        """Return the candidates as decay rates by points by (basis function, predictor), padded with ones.

        Args:
            design: The segments.
            causal: Levels, points by genes, of the first predictors, which act forwards in time.
            anticausal: Levels of the next predictors, which act backwards in time.
            covariates: Levels of the last predictors, which act without delay or decay.
        """
        basis_count = len(self.lags) * len(self.transfer_functions)
        count = basis_count * (causal.shape[1] + anticausal.shape[1] + covariates.shape[1])
        out = allocate_aligned(
            len(self.decay_rates), design.point_count, (count // LANE_COUNT + 1) * LANE_COUNT
        )
        out[..., count:] = 1
        for grid in design.grids:
            forward, backward, first = grid.points, grid.points[:, ::-1], 0
            generators = [
                (forward, self._compute_responses(grid.times, causal[forward].astype(np.float32))),
                (
                    backward,
                    self._compute_responses(-grid.times[::-1], anticausal[backward].astype(np.float32)),
                ),
                (forward, self._compute_covariates(grid.times, covariates[forward].astype(np.float32))),
            ]
            for points, generator in generators * basis_count:
                columns = next(generator)
                out[:, points, first : first + columns.shape[-1]] = columns
                first += columns.shape[-1]
        return out

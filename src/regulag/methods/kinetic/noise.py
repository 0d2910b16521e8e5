"""The error covariance: measurement and process noise, the unknown initial level, and a latent input."""

from __future__ import annotations

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.kinetic.sampler_state import NoiseCovariance
from regulag.methods.kinetic.time_grid import MAX_SEGMENT_LENGTH, SegmentedDesign

MEASUREMENT_FRACTIONS = np.array([0.15, 0.4, 0.65, 0.85])  # of the noise variance; the rest is process noise
_INITIAL_VARIANCE_RANGE = (4.0, 1000.0)
_INPUT_CORRELATION_TIME = 0.6  # of the prior input covariance
_GRID_PSEUDOCOUNT, _INPUT_PSEUDOCOUNT = 2.0, 3.0
_MIN_INFORMATIVE_VARIANCE = 2.0  # weaker inputs carry little information on the input covariance


class NoiseModel:
    """A segment's errors have covariance variance * (C + initial_variance v v' + input_variance U K U').

    C mixes measurement and process noise, v is the decay of the initial level, and U is the response to
    an input that is constant between knots. `initial_variance`, the input covariance K and the priors on
    the three grids are estimated from all targets together.

    Args:
        design: The segments.
        decay_rates: The grid of decay rates.
        input_variances: The grid of latent input variances.
        nuisance_covariances: Of level shifts and the unobserved history, on each time grid. Part of C.
        initial_variance: The value that its estimation starts from.
    """

    def __init__(
        self,
        design: SegmentedDesign,
        decay_rates: Floats,
        input_variances: Floats,
        nuisance_covariances: list[Floats],
        initial_variance: float,
    ) -> None:
        self._design, self._input_variances = design, input_variances
        self._initial_variance = float(np.clip(initial_variance, *_INITIAL_VARIANCE_RANGE))
        knots = np.unique(np.concatenate([grid.times for grid in design.grids]))
        knots = knots[np.unique(np.linspace(0, len(knots) - 1, MAX_SEGMENT_LENGTH).round().astype(int))]
        distances = _compute_distances((knots[1:] + knots[:-1]) / 2)
        self._input_covariance = self._prior_input_covariance = np.exp(-distances / _INPUT_CORRELATION_TIME)
        self._log_prior = np.zeros((len(decay_rates), len(MEASUREMENT_FRACTIONS)))
        self._log_input_prior: Floats = np.zeros(len(input_variances))

        rate, fraction = decay_rates[:, None, None, None], MEASUREMENT_FRACTIONS[:, None, None]
        mixtures, log_scale = [], np.zeros_like(self._log_prior)
        for grid in design.grids:
            process = np.exp(-rate * _compute_distances(grid.times))
            mixtures.append(fraction * np.diag(1 / grid.replicates) + (1 - fraction) * process)
            log_scale += len(grid.segments) * np.linalg.slogdet(mixtures[-1])[1] / design.point_count
        # With unit determinants, `variance` is comparable across decay rates and fractions.
        scale = np.exp(log_scale)[..., None, None]
        self._mixtures = [
            mixture / scale + nuisance
            for mixture, nuisance in zip(mixtures, nuisance_covariances, strict=True)
        ]
        self._replicate_variance = MEASUREMENT_FRACTIONS / np.exp(log_scale)
        curves = [np.exp(-rate * np.maximum(grid.times[:, None] - knots, 0)) for grid in design.grids]
        self._responses = [(curve[..., :1], np.diff(curve, axis=-1)) for curve in curves]  # v and U
        self.covariance = self._diagonalize()

    def _diagonalize(self) -> NoiseCovariance:
        """Diagonalise the noise and input terms jointly, so that `input_variance` only sets weights."""
        bounds, shape = self._design.bounds, (*self._log_prior.shape, len(self._input_variances))
        whitening = np.zeros((*self._log_prior.shape, bounds[-1], np.diff(bounds).max()), np.float32)
        weights, log_normalizer = (
            np.zeros((*shape, bounds[-1]), np.float32),
            np.zeros((*shape, len(bounds) - 1)),
        )
        for grid, mixture, (initial, inputs) in zip(
            self._design.grids, self._mixtures, self._responses, strict=True
        ):
            inverse_root = np.linalg.inv(
                np.linalg.cholesky(mixture + self._initial_variance * initial * initial.mT)
            )
            whitened = inverse_root @ inputs
            spectrum, basis = np.linalg.eigh(whitened @ self._input_covariance @ whitened.mT)
            precision = 1 / (1 + self._input_variances[:, None] * np.maximum(spectrum, 0)[:, :, None])
            whitening[:, :, grid.points, : len(grid.times)] = (basis.mT @ inverse_root)[:, :, None]
            weights[..., grid.points] = precision[:, :, :, None]
            log_scale = np.log(np.sqrt(precision) * inverse_root.diagonal(0, 2, 3)[:, :, None]).sum(axis=-1)
            log_normalizer[..., grid.segments] = (log_scale + self._log_input_prior)[..., None]
        return NoiseCovariance(
            bounds, whitening, weights, log_normalizer, self._log_prior, self._replicate_variance
        )

    def update_hyperparameters(self, draws: Columns) -> None:
        """Take one stochastic EM step, from `draws` of the training targets' `ChainState` fields."""
        decay, fraction = draws["noise_index"].T
        informative = np.where(self._input_variances >= _MIN_INFORMATIVE_VARIANCE, self._input_variances, 0)
        gradient, observed_squares, expected_squares = np.zeros_like(self._input_covariance), 0.0, 0.0
        for grid, (initial, inputs) in zip(self._design.grids, self._responses, strict=True):
            whitening = self.covariance.whitening[:, :, grid.points[0], : len(grid.times)]
            level = draws["input_level"][:, grid.segments]
            weights = self.covariance.weights[..., grid.points[0]][decay[:, None], fraction[:, None], level]
            weighted_residual = weights * draws["residual"][:, grid.points]

            whitened_initial = (whitening @ initial)[decay, fraction]
            observed_squares += ((weighted_residual @ whitened_initial) ** 2).sum()
            expected_squares += (weights @ whitened_initial**2).sum()

            variance, whitened = informative[level][..., None], whitening @ inputs
            scores = ((np.sqrt(variance) * weighted_residual) @ whitened[decay, fraction]).reshape(
                -1, len(gradient)
            )
            information = np.zeros(whitened.shape[:3])
            np.add.at(information, (decay, fraction), (variance * weights).sum(axis=1))
            gradient += scores.T @ scores - ((whitened * information[..., None]).mT @ whitened).sum(
                axis=(0, 1)
            )

        initial_variance = self._initial_variance * observed_squares / expected_squares
        self._initial_variance = float(np.clip(initial_variance, *_INITIAL_VARIANCE_RANGE))
        old, input_count = self._input_covariance, np.count_nonzero(informative[draws["input_level"]])
        # Twice the EM step, which converges slowly, in a form that keeps the matrix positive semi-definite.
        factor = np.eye(len(old)) + old @ gradient / (input_count + _INPUT_PSEUDOCOUNT)
        new = _INPUT_PSEUDOCOUNT * self._prior_input_covariance + input_count * factor @ old @ factor.T
        self._input_covariance = new / np.diag(new).mean()
        log_decay_prior = _compute_log_counts(decay, len(self._log_prior))
        self._log_prior = log_decay_prior[:, None] + _compute_log_counts(fraction, len(MEASUREMENT_FRACTIONS))
        self._log_input_prior = _compute_log_counts(draws["input_level"], len(informative))
        self.covariance = self._diagonalize()


def _compute_distances(times: Floats) -> Floats:
    return np.abs(times[:, None] - times)


def _compute_log_counts(indices: Ints, grid_size: int) -> Floats:
    """Return the unnormalised log posterior mean of a Dirichlet-categorical model of `indices`."""
    return np.log(np.bincount(indices.ravel(), minlength=grid_size) + _GRID_PSEUDOCOUNT)

"""From a time course to the regression problem under each model variant."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.dynamics.response import Lag
from regulag.errors import InputError
from regulag.methods.kinetic.basis_functions import ResponseBasis
from regulag.methods.kinetic.chains import Problem
from regulag.methods.kinetic.denoising import denoise_levels, estimate_correlation_times
from regulag.methods.kinetic.edge_priors import PredictorSet
from regulag.methods.kinetic.external_evidence import KnockoutEvidence
from regulag.methods.kinetic.level_shifts import estimate_noise_variance, model_level_shifts
from regulag.methods.kinetic.model_variants import ModelVariant
from regulag.methods.kinetic.redundancy import estimate_independent_fraction
from regulag.methods.kinetic.time_grid import SegmentedDesign, summarize_replicates
from regulag.stats.surrogates import draw_surrogates
from regulag.timecourse import TimeCourse

MAX_REGULATOR_VALUES = 5_000_000  # regulators times points; each takes 0.5 to 2 kB
_DECOY_COUNT_RANGE = (50, 200)
_MAX_LISTED_COVARIATES, _MAX_UNLISTED_REGULATORS, _MAX_TIME_SCALE_GENES = 200, 150, 500
_VARIANCE_PRIOR_DEGREES = 8
_MIN_GRID_DECAY = 4.0  # per segment duration: the first of the geometrically spaced decay rates
_STABLE_DECAY = 1.6  # per segment duration: an additional rate for long-lived transcripts
_MAX_GRID_DECAY = 2.6  # per `time_scale`
_DECAY_RATIO, _MAX_DECAY_COUNT = 1.7, 8
_HISTORY_VARIANCE, _HISTORY_CORRELATION = 8.0, 0.6  # the variance is relative to the noise variance
_REFERENCE_POINT_COUNT, _MIN_TEMPERED_POINT_COUNT = 200, 40
_OVERFIT_EXPONENT, _MIN_OVERFIT_RATIO = 0.7, 0.4
_LINEAR_PRIOR_WEIGHT = 2.5  # relative to each saturating transfer function


def subsample_evenly(genes: Ints, max_count: int) -> Ints:
    """Return at most `max_count` evenly spaced elements of `genes`."""
    return genes[np.linspace(0, len(genes), min(max_count, len(genes)), endpoint=False, dtype=int)]


def _build_variance_prior(course: TimeCourse, squares: Floats, noise_variance: float) -> Floats:
    """Return each gene's sum of squares and degrees of freedom for the prior on its measurement variance.

    The replicate `squares` are averaged with the `noise_variance` that the genes share, and their weight is
    bounded, because technical replicates understate the noise of a time point.
    """
    degrees = np.maximum(course.observation_counts - 1, 0).sum(axis=0)
    weight = _VARIANCE_PRIOR_DEGREES / np.maximum(degrees, _VARIANCE_PRIOR_DEGREES)
    return weight[:, None] * np.column_stack([squares + degrees * noise_variance, 2 * degrees])


def _build_history_covariance(times: Floats, lags: list[Lag]) -> Floats:
    """Return the covariance at `times` of responses to the unobserved levels before the first time.

    Such a response lasts for the dead time of one of `lags`.
    """
    is_affected = np.array([lag.dead_time for lag in lags])[:, None] > times
    overlap = is_affected.T @ (is_affected / max(len(lags), 1))
    return _HISTORY_VARIANCE * (
        _HISTORY_CORRELATION * overlap + (1 - _HISTORY_CORRELATION) * np.diag(np.diag(overlap))
    )


class ProblemBuilder:
    """Standardises the data, draws surrogates, and chooses the time scale and the grid of decay rates.

    Args:
        course: The time course.
    """

    def __init__(self, course: TimeCourse) -> None:
        if len(course.regulators) * len(course.times) > MAX_REGULATOR_VALUES:
            raise InputError(
                f"method='kinetic' takes at most {MAX_REGULATOR_VALUES:,} regulators times points; found "
                f"{len(course.regulators):,} by {len(course.times):,}. Set `regulators` or `top_genes`."
            )
        design = SegmentedDesign.from_time_course(course)
        self.course, self.design = course, design
        self._genes: Ints = np.arange(len(course.genes))
        self.knockouts = KnockoutEvidence.from_time_course(course)
        self._unlisted = subsample_evenly(
            np.setdiff1d(self._genes, course.regulators), _MAX_UNLISTED_REGULATORS
        )
        decoy_count = int(np.clip(len(course.regulators) // 2, *_DECOY_COUNT_RANGE))
        self.decoys = subsample_evenly(course.regulators, decoy_count)
        # The surrogates have a fixed seed, so that results for two seeds differ only by Monte Carlo error.
        samples = np.hstack([course.samples, draw_surrogates(course, self.decoys, np.random.default_rng(0))])
        self._values, squares = summarize_replicates(course, samples)
        degrees = np.full(len(squares), (course.replicates - 1).sum())
        self._mean_scatter = np.column_stack([squares / course.replicates.mean(), degrees])
        self._independent_fraction = estimate_independent_fraction(design, self._values[:, self._genes])

        levels = self._values[:, subsample_evenly(self._genes, _MAX_TIME_SCALE_GENES)]
        noise_variance = estimate_noise_variance(design, levels)
        self._values, self._shift_covariances = model_level_shifts(
            design, self._values, len(self._genes), noise_variance
        )
        # EM approaches a large value slowly from below, so it starts high where the initial levels vary.
        start_variance = float(levels[design.bounds[:-1]].var(axis=0).mean())
        self.initial_variance = (start_variance / noise_variance) ** 2
        self._variance_prior = _build_variance_prior(course, squares[self._genes], noise_variance)
        correlation_time = np.exp(np.log(estimate_correlation_times(design, levels)).mean())
        # The response time that lags are scaled to: one sampling interval if that is a third to a sixth of
        # the correlation time, and otherwise from 0.3 to 4 intervals.
        time_scale = np.clip(design.short_interval, correlation_time / 6, correlation_time / 3)
        # Uneven designs are dense where the response is fast, which the correlation time does not reflect.
        min_ratio = min(0.3 * (design.median_interval / design.short_interval) ** 2, 1)
        bounds = design.short_interval * np.array(
            [min_ratio, np.clip(np.diff(design.bounds).max() / 4, 1, 4)]
        )
        self.time_scale = float(np.clip(time_scale, *bounds))
        max_decay = max(_MAX_GRID_DECAY / self.time_scale, 2 * _MIN_GRID_DECAY)
        decay_count = min(
            round(np.log(max_decay / _MIN_GRID_DECAY) / np.log(_DECAY_RATIO)) + 1, _MAX_DECAY_COUNT
        )
        self.decay_rates = np.append(_STABLE_DECAY, np.geomspace(_MIN_GRID_DECAY, max_decay, decay_count))

    @cached_property
    def _denoised_values(self) -> Floats:
        """The values, with the columns of all possible predictors denoised."""
        values, surrogates = self._values.copy(), np.arange(len(self._genes), self._values.shape[1])
        columns = np.concatenate([self.course.regulators, self._unlisted, surrogates])
        values[:, columns] = denoise_levels(self.design, values[:, columns], self._mean_scatter[columns])
        return values

    def build_problem(
        self, variant: ModelVariant, extra_lags: dict[Lag, float], *, use_decoys: bool = True
    ) -> Problem:
        """Build the candidate columns and their prior.

        Args:
            variant: The model variant.
            extra_lags: Additional lags, each with its prior weight relative to a default lag.
            use_decoys: Whether the predictors include decoys.
        """
        course, gene_count = self.course, len(self._genes)
        regulators, unlisted, covariates = course.regulators, self._genes[:0], self._genes[:0]
        decoys = self.decoys if use_decoys else self.decoys[:0]
        if variant.include_covariates:
            unlisted = self._unlisted
            covariates = np.append(subsample_evenly(regulators, _MAX_LISTED_COVARIATES), unlisted)
        columns = np.concatenate([regulators, unlisted, gene_count + np.arange(len(decoys))])
        levels = (self._denoised_values if variant.smooth_predictors else self._values)[:, columns]
        lags = {Lag(0, constant * self.time_scale): 1.0 for constant in variant.time_constants} | extra_lags
        function_weights = [_LINEAR_PRIOR_WEIGHT] + [1] * (len(variant.transfer_functions) - 1)
        basis_prior = np.outer(list(lags.values()), function_weights).ravel()
        delays = np.repeat([lag.dead_time + lag.time_constant for lag in lags], len(function_weights))
        basis = ResponseBasis(
            tuple(lags),
            variant.transfer_functions,
            self.decay_rates,
            self.time_scale,
            self.design.short_interval,
        )
        decoy_levels = levels[:, np.searchsorted(regulators, decoys)]
        return Problem(
            variant=replace(variant, likelihood_exponent=self._adapt_exponent(variant.likelihood_exponent)),
            predictors=PredictorSet(regulators, unlisted, decoys, covariates),
            candidate_columns=basis.build_columns(
                self.design, levels, decoy_levels, self._values[:, covariates]
            ),
            delays=delays.astype(np.float32),
            basis_prior=basis_prior / basis_prior.sum(),
            values=np.ascontiguousarray(self._values[:, :gene_count].T, np.float32),
            missing=np.ascontiguousarray(course.observation_counts.T == 0),
            replicate_scatter=self._variance_prior,
            nuisance_covariances=[
                shifts + _build_history_covariance(grid.times, list(extra_lags))
                for grid, shifts in zip(self.design.grids, self._shift_covariances, strict=True)
            ],
            odds_ratio=self._compute_odds_ratio(),
            segment_count=len(self.design.bounds) - 1,
            knockouts=self.knockouts,
        )

    def _compute_odds_ratio(self) -> float:
        """Return a factor below 1 for more regulators than points, and for very coarse sampling."""
        # In both designs EM finds hubs by chance, and overstates their edge rates.
        points_per_regulator = self.design.point_count / len(self.course.regulators)
        ratio = np.clip(points_per_regulator**_OVERFIT_EXPONENT, _MIN_OVERFIT_RATIO, 1)
        return float(ratio * min(2 * self.time_scale / self.design.short_interval, 1))

    def _adapt_exponent(self, exponent: float) -> float:
        """Lower the likelihood `exponent` for many points, correlated series and coarse sampling."""
        # The effect of model misspecification accumulates over points.
        point_count = max(self.design.point_count, _MIN_TEMPERED_POINT_COUNT)
        exponent = min(exponent * (_REFERENCE_POINT_COUNT / point_count) ** 0.15, 1.0)
        # When genes respond within one interval, a cause and its consequences look alike.
        resolution = min(self.time_scale / self.design.short_interval, 1.0)
        return exponent * self._independent_fraction * resolution**0.45

"""Each regulator's activity in each sample, with a test and the timing of its change."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from regulag._utils.typing import Columns, Floats, Ints
from regulag.activity.deconvolution import deconvolve_activity
from regulag.activity.enrichment import score_enrichment
from regulag.dynamics.decay_filters import DecayFilters
from regulag.parallel import Runner
from regulag.stats.embedding import stack_samples, standardize_columns, whiten_partially
from regulag.stats.gaussian import compute_std
from regulag.stats.multiple_testing import adjust_pvalues
from regulag.stats.ranks import align_scores
from regulag.timecourse import Prior, RegulatorActivity, TimeCourse

_RATE_COUNT = 7
_WHITENING_EXPONENT = 0.75
_MIN_REPLICATE_DEGREES_OF_FREEDOM = 3
_MIN_AUTOCORRELATION_LENGTH = 8  # time points per series
_CHANGE_TEST_FDR, _CHANGE_TEST_WEIGHT = 0.2, 0.75


@dataclass(frozen=True)
class ActivityFit:
    """The result of `fit_activity`.

    Attributes:
        points: The activity at each time point.
        steady_errors: Each regulator's standard error in a sample without a time.
        point_values: The expression at each time point, followed by its mean.
        coefficients: Regulators by genes: the change in activity per unit of expression within a sample.
    """

    points: RegulatorActivity
    steady_errors: Floats
    point_values: Floats
    coefficients: sparse.csr_array

    def project_samples(self, values: Floats, points: Ints) -> RegulatorActivity:
        """Return the activity in `values` (samples by genes), which belong to the time `points` or to -1."""
        deviations = np.nan_to_num(values - self.point_values[points])
        means = np.vstack([self.points.values, np.zeros_like(self.steady_errors)])[points]
        errors = np.vstack([self.points.standard_errors, self.steady_errors])[points]
        return RegulatorActivity(means + (self.coefficients @ deviations.T).T, errors, self.points.statistics)


def fit_activity(time_course: TimeCourse, prior: Prior, runner: Runner) -> ActivityFit:
    """Estimate the activity of the regulators of `prior` in `time_course`, with `runner`."""
    runner = runner.open_checkpoint("activity", (time_course, prior), {})
    unscaled, point_count = stack_samples(time_course), len(time_course.times)
    samples, amplitudes = standardize_columns(unscaled), compute_std(unscaled)
    timed, steady = np.split(samples, [len(time_course.samples)])
    profiles = np.vstack([time_course.point_means(timed), steady])
    row_of_sample = np.r_[time_course.point_of_sample, point_count : len(profiles)]
    deviations = samples - profiles[row_of_sample]
    profiles -= profiles.mean(axis=0)

    filters = DecayFilters.from_time_course(time_course, len(profiles), _RATE_COUNT)
    fit = deconvolve_activity(np.ascontiguousarray(profiles.T), filters, prior, runner)
    shape = (len(prior.regulators), profiles.shape[1])
    coefficients = sparse.csr_array((fit["coefficient"], (prior.source, prior.target)), shape)
    sample_noise = (coefficients @ deviations.T).T
    replicate_freedom = len(timed) - point_count
    # Noise that the targets share does not average out, and only replicates reveal it.
    shared_variance = (sample_noise**2).sum(axis=0) / max(replicate_freedom, 1)
    errors = np.sqrt(fit["variance"].T + shared_variance / np.bincount(row_of_sample)[:, None])

    # An offset between series is no change over time, and may be a batch effect.
    changes = profiles.copy()
    for rows in time_course.series_rows:
        if rows.stop - rows.start > 1:
            changes[rows] -= changes[rows].mean(axis=0)
    vectors = whiten_partially(changes * (amplitudes / amplitudes.max()), _WHITENING_EXPONENT)
    score, fdr = score_enrichment(vectors, prior, runner)
    pvalues = _compute_change_pvalues(time_course, prior, changes, deviations)
    # Both tests must reject, so the weaker one has most of the weight.
    score -= _CHANGE_TEST_WEIGHT * np.maximum(score + np.log10(pvalues + 1e-300), 0)
    is_enriched = fdr <= _CHANGE_TEST_FDR
    pvalues[is_enriched] = adjust_pvalues(pvalues[is_enriched])
    values, (score, fdr) = fit["activity"].T, align_scores(score, np.maximum(fdr, pvalues))
    statistics = {
        "score": score,
        "fdr": fdr,
        **describe_timing(time_course, values[:point_count]),
        "n_targets": prior.regulon_sizes,
    }
    return ActivityFit(
        RegulatorActivity(values[:point_count], errors[:point_count], statistics),
        errors[-1],
        np.vstack([time_course.values, unscaled.mean(axis=0)]),
        sparse.csr_array(coefficients / amplitudes),
    )


def _compute_change_pvalues(
    time_course: TimeCourse, prior: Prior, changes: Floats, deviations: Floats
) -> Floats:
    """Test the signed mean of each regulon for change beyond the noise that its targets share.

    Replicates give an F-test, and long series without them a test of serial correlation. Other designs
    cannot separate change from shared noise, and get p-values of 0.
    """
    shape = (len(prior.regulators), changes.shape[1])
    weights = sparse.csr_array((prior.signed_weight, (prior.source, prior.target)), shape)
    point_count, is_unsigned = (
        len(time_course.times),
        np.bincount(prior.source, prior.sign != 0, shape[0]) == 0,
    )

    # Without signs the mean may cancel, so the squares of the targets are summed instead.
    def sum_squares(rows: Floats) -> Floats:
        return np.where(
            is_unsigned, abs(weights) @ (rows**2).sum(axis=0), ((weights @ rows.T) ** 2).sum(axis=1)
        )

    freedom = time_course.n_transitions + len(changes) - point_count
    replicate_freedom = len(time_course.samples) - point_count
    if replicate_freedom >= _MIN_REPLICATE_DEGREES_OF_FREEDOM and freedom:
        counts = np.r_[time_course.replicates, np.ones(len(changes) - point_count)]
        between = sum_squares(changes * np.sqrt(counts)[:, None]) / freedom
        within = sum_squares(deviations) / replicate_freedom
        return special.fdtrc(freedom, replicate_freedom, between / (within + 1e-300))
    length = point_count / len(time_course.series_names)
    if length >= _MIN_AUTOCORRELATION_LENGTH:
        increments = np.diff(changes[:point_count], axis=0)[np.diff(time_course.series) == 0]
        von_neumann = sum_squares(increments) / (sum_squares(changes[:point_count]) + 1e-300)
        return special.ndtr((von_neumann / 2 - 1) * np.sqrt(time_course.n_transitions + 2))
    return np.zeros(shape[0])


def describe_timing(time_course: TimeCourse, values: Floats) -> Columns:
    """Describe the largest change of each column of `values` from the first time of a series.

    Args:
        time_course: Supplies the times and series.
        values: Time points by regulators.

    Returns:
        `direction` (1 or -1), `peak_time`, and `onset`: the interpolated time at which the change first
        reaches half of its peak. They are 0 and NaN for a column that is constant.
    """
    times, columns = time_course.times, np.arange(values.shape[1])
    changes = values - values[np.searchsorted(time_course.series, time_course.series)]
    peak = np.abs(changes).argmax(axis=0)
    height = changes[peak, columns]
    fractions = changes / np.where(height == 0, np.inf, height)
    after = ((fractions >= 0.5) & (time_course.series[:, None] == time_course.series[peak])).argmax(axis=0)
    low, high = fractions[after - 1, columns], fractions[after, columns]
    onset = times[after - 1] + (times[after] - times[after - 1]) * (0.5 - low) / np.maximum(high - low, 1e-12)
    return {
        "direction": np.sign(height).astype(np.int8),
        "onset": np.where(height == 0, np.nan, onset),
        "peak_time": np.where(height == 0, np.nan, times[peak]),
    }

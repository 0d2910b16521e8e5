import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from regulag.methods.kinetic.denoising import AMPLITUDES, compute_expectations, denoise_levels
from regulag.methods.kinetic.time_grid import SegmentedDesign, summarize_replicates
from regulag.prepare.stages import prepare
from tests.designs import build_test_anndata


def test_expectations_equal_the_dense_gaussian_formulas():
    rng = np.random.default_rng(0)
    curves, factor = rng.normal(size=(3, 2, 5)), rng.normal(size=(5, 5))
    covariance, noise, prior = factor @ factor.T, rng.uniform(0.1, 1, 3), rng.uniform(1, 9, len(AMPLITUDES))
    means, moments = np.zeros_like(curves), np.zeros((5, 5))
    counts, statistics = np.zeros(len(AMPLITUDES)), np.zeros((3, 3))
    for gene, segment in np.ndindex(3, 2):
        curve = curves[gene, segment]
        totals = [amplitude * covariance + noise[gene] * np.eye(5) for amplitude in AMPLITUDES]
        weights = prior * [multivariate_normal(cov=total).pdf(curve) for total in totals]
        weights /= weights.sum()
        counts += weights
        for weight, amplitude, precision in zip(weights, AMPLITUDES, np.linalg.inv(totals), strict=True):
            signal = amplitude * covariance
            mean, variance = signal @ precision @ curve, signal - signal @ precision @ signal
            means[gene, segment] += weight * mean
            moments += weight * (np.outer(mean, mean) + variance) / amplitude
            squares = ((curve - mean) ** 2).sum() + np.trace(variance)
            statistics[:, gene] += weight * np.array([squares, (precision @ curve).sum(), precision.sum()])
    actual = compute_expectations(curves, covariance, noise, prior)
    for value, expected in zip(actual, (means, moments, counts, statistics), strict=True):
        assert_allclose(value, expected, atol=1e-9)


def compute_error_ratio(signal, noise_sd, replicate_count, rng):
    """Return the squared error of the denoised `signal` (series, times, genes), over that of the means."""
    series_count, time_count, gene_count = signal.shape
    samples = signal.reshape(-1, gene_count).repeat(replicate_count, axis=0)
    times = np.tile(np.arange(time_count).repeat(replicate_count), series_count)
    series = np.arange(series_count).repeat(time_count * replicate_count).astype(str)
    data = build_test_anndata(samples + noise_sd * rng.normal(size=samples.shape), times, series)
    course = prepare(data).course
    truth = signal[list(map(int, course.series_names))].reshape(-1, gene_count)
    truth = truth[:, data.var_names.get_indexer(course.genes)]
    truth = (truth - course.values.mean(axis=0)) / course.samples.std(axis=0)
    levels, squares = summarize_replicates(course, course.samples)
    degrees = np.full(gene_count, len(samples) - len(truth))
    scatter = np.column_stack([squares / replicate_count, degrees])
    denoised = denoise_levels(SegmentedDesign.from_time_course(course), levels, scatter)
    return ((denoised - truth) ** 2).sum() / ((levels - truth) ** 2).sum()


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_pulse_is_learnt(seed):
    rng = np.random.default_rng(seed)
    pulse = np.isin(np.arange(12), [3, 4, 5, 6])[:, None]
    signal = pulse * rng.normal(size=(4, 1, 60)) * (rng.random((4, 1, 60)) < 0.5)
    assert compute_error_ratio(signal, 0.3, 1, rng) < 0.3


def test_fast_responses_that_replicates_confirm_are_kept():
    rng = np.random.default_rng(0)
    assert compute_error_ratio(rng.normal(size=(3, 8, 60)), 0.1, 3, rng) < 1.5

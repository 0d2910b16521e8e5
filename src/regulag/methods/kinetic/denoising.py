"""Gaussian process models of a gene's level over time, which remove measurement noise from the predictors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from regulag._utils.typing import Floats, Ints
from regulag.methods.kinetic.time_grid import SegmentedDesign

_CORRELATION_TIMES = np.array([0.03, 0.06, 0.12, 0.25, 0.5, 1])
_NOISE_TO_SIGNAL_RATIOS = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10])
AMPLITUDES = np.array([0.003, 0.03, 0.3, 1, 4])  # variances of a gene's response in one segment
_EM_ITERATIONS = 12
_PRIOR_CORRELATION_TIME, _PRIOR_INITIAL_VARIANCE = 0.3, 0.02
_COVARIANCE_PSEUDOCOUNT = 20.0  # curves
_INITIAL_NOISE_VARIANCE, _NOISE_PRIOR_SQUARES = 0.2, 0.02


def estimate_correlation_times(design: SegmentedDesign, levels: Floats) -> Floats:
    """Fit an Ornstein-Uhlenbeck process plus noise to each gene, by maximum marginal likelihood on a grid.

    Args:
        design: The segments, which are independent realisations of the process.
        levels: Standardised values, points by genes.
    """
    fits = []
    for correlation_time in _CORRELATION_TIMES:
        squares, log_determinant = np.zeros(1), np.zeros(1)
        for grid in design.grids:
            spectrum, basis = np.linalg.eigh(
                np.exp(-np.abs(grid.times[:, None] - grid.times) / correlation_time)
            )
            variances = spectrum + _NOISE_TO_SIGNAL_RATIOS[:, None]
            squares = squares + (1 / variances) @ ((basis.T @ levels[grid.points]) ** 2).sum(axis=0)
            log_determinant = log_determinant + len(grid.segments) * np.log(variances).sum(axis=1)
        fits.append((-len(levels) * np.log(squares + 1e-12) - log_determinant[:, None]).max(axis=0))
    return _CORRELATION_TIMES[np.argmax(fits, axis=0)]


def denoise_levels(design: SegmentedDesign, levels: Floats, replicate_scatter: Floats) -> Floats:
    """Return the posterior means of `levels` (standardised, points by genes) on `design`.

    A gene's curve in a segment is its baseline, plus a Gaussian process with one of `AMPLITUDES`, plus
    noise. EM estimates the covariance of the process from all genes, so it learns when a stimulus starts and
    ends, and a segment in which a gene does not respond shrinks to the baseline.
    `replicate_scatter` holds, for each gene, a sum of squares and its degrees of freedom that estimate the
    noise variance of a point, which tells fast responses from noise.
    """
    points_by_times: dict[tuple[float, ...], list[Ints]] = {}
    for grid in design.grids:  # grids that differ only in their replicates share a covariance
        points_by_times.setdefault(tuple(grid.times), []).extend(grid.points)
    groups = [
        (np.array(points), _build_prior_covariance(np.array(times)))
        for times, points in points_by_times.items()
    ]
    covariances, means = [prior for _, prior in groups], np.empty_like(levels)
    baseline, amplitude_counts = levels[design.bounds[:-1]].mean(axis=0), np.ones(len(AMPLITUDES))
    prior_squares, degrees = (replicate_scatter + np.array([_NOISE_PRIOR_SQUARES, len(levels)])).T
    noise = (_INITIAL_NOISE_VARIANCE * len(levels) + prior_squares) / degrees
    for _ in range(_EM_ITERATIONS):
        steps = []
        for i, (points, prior) in enumerate(groups):
            curves = (levels[points] - baseline).transpose(2, 0, 1)
            step = compute_expectations(curves, covariances[i], noise, amplitude_counts)
            means[points] = step.means.transpose(1, 2, 0) + baseline
            curve_count = step.amplitude_counts.sum() + _COVARIANCE_PSEUDOCOUNT
            covariances[i] = (step.second_moments + _COVARIANCE_PSEUDOCOUNT * prior) / curve_count
            steps.append(step)
        amplitude_counts = 1 + np.sum([step.amplitude_counts for step in steps], axis=0)
        squares, gradient, information = np.sum([step.gene_statistics for step in steps], axis=0)
        noise, baseline = (squares + prior_squares) / degrees, baseline + gradient / information
    return means


class Expectations(NamedTuple):
    """The posterior expectations of one E step, on one time grid."""

    means: Floats  # of the process: genes, segments, times
    second_moments: Floats  # of the process at amplitude 1, summed over the curves
    amplitude_counts: Floats
    gene_statistics: Floats  # the sum of squared noise, and the gradient and information of the baseline


def compute_expectations(
    curves: Floats, covariance: Floats, noise: Floats, amplitude_prior: Floats
) -> Expectations:
    """Run the E step in the eigenbasis of `covariance`, where the times are independent.

    Args:
        curves: Deviations from the baseline: genes, segments, times.
        covariance: Of the process at amplitude 1.
        noise: Each gene's noise variance.
        amplitude_prior: The relative prior probability of each of `AMPLITUDES`.
    """
    spectrum, basis = np.linalg.eigh(covariance)
    rotated, signal = curves @ basis, AMPLITUDES[:, None] * np.maximum(spectrum, 0)
    precision = 1 / (signal + noise[:, None, None])  # genes, amplitudes, eigenvectors
    log_likelihood = 0.5 * (np.log(precision).sum(axis=2)[:, None] - rotated**2 @ precision.mT)
    weights = softmax(np.log(amplitude_prior) + log_likelihood, axis=2)  # genes, segments, amplitudes
    gain = signal * precision
    variances = weights.sum(axis=1)[..., None] * signal * (1 - gain)
    scaled = rotated[:, :, None] * gain[:, None] * np.sqrt(weights / AMPLITUDES)[..., None]
    scaled = scaled.reshape(-1, len(basis))
    moments = scaled.T @ scaled + np.diag((1 / AMPLITUDES) @ variances.sum(axis=0))
    intercept = basis.sum(axis=0)
    weighted_intercept = (weights @ precision) * intercept
    gene_statistics = [
        (rotated**2 * (weights @ (1 - gain) ** 2)).sum(axis=(1, 2)) + variances.sum(axis=(1, 2)),
        (weighted_intercept * rotated).sum(axis=(1, 2)),
        weighted_intercept.sum(axis=1) @ intercept,
    ]
    means = (rotated * (weights @ gain)) @ basis.T
    return Expectations(means, basis @ moments @ basis.T, weights.sum(axis=(0, 1)), np.array(gene_statistics))


def _build_prior_covariance(times: Floats) -> Floats:
    """Return the covariance at `times` of an Ornstein-Uhlenbeck process that starts near its mean."""
    memory = np.exp(-times / _PRIOR_CORRELATION_TIME)
    stationary = np.exp(-np.abs(times[:, None] - times) / _PRIOR_CORRELATION_TIME)
    return (1 + _PRIOR_INITIAL_VARIANCE) * stationary - np.outer(memory, memory)

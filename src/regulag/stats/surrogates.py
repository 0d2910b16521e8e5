"""Surrogate genes, which keep the dynamics of a real gene and are independent of all others."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.fft import dct, idct
from scipy.special import ndtri

from regulag._utils.typing import Array, Floats, Ints
from regulag.stats.gaussian import standardize_rows
from regulag.stats.ranks import compute_centered_ranks
from regulag.timecourse import TimeCourse

_MIN_SHARED_CORRELATION = 0.6  # among a gene's series, for them to count as one shared response
_STIMULUS_GENE_FRACTION, _STIMULUS_GENE_COUNT = 0.25, 30  # more such genes than either imply a stimulus
_MAX_REFERENCE_GENES = 2000


def draw_surrogates(
    time_course: TimeCourse, genes: Ints, rng: np.random.Generator, *, keep_values: bool = True
) -> Floats:
    """Draw one surrogate for each of `genes`.

    A surrogate keeps its gene's marginal distribution, autocorrelation, variance of series means,
    replicate residuals, and the mean response of series with the same times. Series are permuted, and
    each cosine component of the remainder gets a random sign. Those components are independent in white
    noise and random walks, and nearly so in between. Unlike a circular shift, they add no discontinuity.

    Args:
        time_course: The prepared data.
        genes: Gene indices, which may repeat.
        rng: The random number generator.
        keep_values: Map every surrogate to its gene's values by rank. That keeps skew and ties, but
            roughens a very smooth gene. False maps every second surrogate, for scores sensitive to both.

    Returns:
        Samples by `genes`, in the order of `time_course.samples`.
    """
    samples, values, series = time_course.samples[:, genes], time_course.values[:, genes], time_course.series
    starts = np.array([rows.start for rows in time_course.series_rows])
    means = np.add.reduceat(values, starts) / np.bincount(series)[:, None]
    centered = values - means[series]
    sort_keys = rng.random(means.shape)
    means = np.take_along_axis(means, np.argsort(sort_keys, axis=0), axis=0) * rng.choice([-1, 1], len(genes))
    for members, points in _group_series_by_times(time_course):
        block = np.take_along_axis(centered[points], np.argsort(sort_keys[members], axis=0)[:, None], axis=0)
        shared = block.mean(axis=0) if len(members) > 1 else 0
        centered[points] = shared + _flip_components(block - shared, rng.choice([-1, 1], block.shape[1:]))

    surrogates = _add_replicate_residuals(time_course, centered + means[series], samples, values, rng)
    mapped = slice(None, None, 1 if keep_values else 2)
    _match_marginals(surrogates[:, mapped], samples[:, mapped])
    return surrogates


def draw_rank_surrogates(time_course: TimeCourse, genes: Ints, rng: np.random.Generator) -> Floats:
    """Draw surrogates of `genes` of `time_course` from `rng`, for a rank-based score that ignores time.

    Such a score cannot condition on the mean response of the series, so a null that kept it would leave
    no power. Here each series gets independent signs. The exception is a shared stimulus, where many genes
    each follow one profile in all series: such a gene keeps that profile, with each series' mean and gain.
    """
    scores, values = _select_smoother_scale(time_course, genes)
    gene_count, series_count = len(time_course.genes), len(time_course.series_names)
    reference_genes = np.arange(0, gene_count, 1 + gene_count // _MAX_REFERENCE_GENES)
    _, reference_values = _select_smoother_scale(time_course, reference_genes)

    point_values = np.empty(values.shape)
    for members, points in _group_series_by_times(time_course):
        fraction = _fit_shared_response(reference_values[points]).any(axis=(0, 1)).mean()
        has_stimulus = fraction > min(_STIMULUS_GENE_FRACTION, _STIMULUS_GENE_COUNT / gene_count)
        response = _fit_shared_response(values[points]) if has_stimulus else 0
        permutation = np.argsort(rng.random((len(members), 1, len(genes))), axis=0)
        residuals = np.take_along_axis(values[points] - response, permutation, axis=0)
        signs = rng.choice([-1.0, 1.0], residuals.shape)
        signs[:, 0] *= math.sqrt(series_count / max(series_count - 1, 1))  # Bessel's correction of the means
        point_values[points] = response + _flip_components(residuals, signs)

    surrogates = _add_replicate_residuals(time_course, point_values, scores, values, rng)
    _match_marginals(surrogates, time_course.samples[:, genes])
    return surrogates


def _select_smoother_scale(time_course: TimeCourse, genes: Ints) -> tuple[Floats, Floats]:
    """Return samples and point means as z-scores or normal scores, whichever is more autocorrelated.

    Any distortion of a gene's natural scale, by skew or by ranking, lowers its autocorrelation.
    """
    samples = time_course.samples[:, genes]
    normal_scores = ndtri(0.5 + compute_centered_ranks(samples) / (2 * len(samples)))
    scales = np.stack([standardize_rows(samples).T, standardize_rows(normal_scores).T])
    within_series = np.diff(time_course.series[time_course.point_of_sample]) == 0
    roughness = np.square(np.diff(scales, axis=1)[:, within_series]).sum(axis=1)
    scores = np.where(roughness[0] < roughness[1], *scales)
    return scores, time_course.point_means(scores)


def _group_series_by_times(time_course: TimeCourse) -> Iterator[tuple[list[int], Ints]]:
    """Yield each group of series with identical times, and its point indices as series by times."""
    groups: dict[bytes, list[int]] = {}
    for series, rows in enumerate(time_course.series_rows):
        groups.setdefault(time_course.times[rows].tobytes(), []).append(series)
    for members in groups.values():
        yield members, np.flatnonzero(np.isin(time_course.series, members)).reshape(len(members), -1)


def _flip_components(block: Floats, signs: Array) -> Floats:
    """Multiply the cosine components of `block` (series by times by genes) by `signs`."""
    return idct(dct(block, axis=1) * signs, axis=1)


def _fit_shared_response(block: Floats) -> Floats:
    """Regress each series on the mean profile. Return the fit where the series correlate, and 0 elsewhere."""
    count, means = len(block), block.mean(axis=1, keepdims=True)
    centered = block - means
    profile = centered.mean(axis=0)
    profile_squares, total_squares = np.square(profile).sum(axis=0), np.square(centered).sum(axis=(0, 1))
    is_shared = count**2 * profile_squares > (1 + _MIN_SHARED_CORRELATION * (count - 1)) * total_squares
    gains = (centered * profile).sum(axis=1, keepdims=True) / np.where(is_shared, profile_squares, 1)
    return np.where(is_shared & (count > 1), means + gains * profile, 0)


def _add_replicate_residuals(
    time_course: TimeCourse, surrogates: Floats, samples: Floats, means: Floats, rng: np.random.Generator
) -> Floats:
    """Expand points to samples, adding the residuals of `samples` from `means`, permuted within a point."""
    points = time_course.point_of_sample
    permutation = np.argsort(points[:, None] + rng.random(samples.shape), axis=0)
    return surrogates[points] + np.take_along_axis(samples - means[points], permutation, axis=0)


def _match_marginals(surrogates: Floats, samples: Floats) -> None:
    """Replace each surrogate value, in place, by the observed value of the same rank."""
    np.put_along_axis(surrogates, np.argsort(surrogates, axis=0), np.sort(samples, axis=0), axis=0)

"""Detection of raw counts, and their normalisation for library size.

Dividing by the library size is not sufficient. A small library still has more zeros and more noise in
every gene at once, and a method takes that shared pattern for regulation. So each count is mapped to the
same quantile of its gene's negative binomial distribution at a common library size.
"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.jit import kernel
from regulag._utils.typing import Floats, Ints
from regulag.errors import InputError

PSEUDOCOUNT = 4.0  # 1 / (4 dispersion), which stabilises the variance at a typical dispersion of 0.06
NORMALIZATION_STEP = (
    "Normalised raw counts: robust size factors, each count moved to the same quantile at a common library "
    f"size, then log2(count + {PSEUDOCOUNT:g})."
)
_MAX_EXACT_COUNT = 100  # larger counts use a continuous approximation
_MIN_DISPERSION = 1e-6
MIN_RELATIVE_LIBRARY_SIZE = 0.05
MAX_NORMALIZED_SIZE_RATIO = 1.2  # largest over smallest library size in values that are already normalised


def is_counts(values: Floats) -> bool:
    """Return whether `values` are counts. Estimated counts, as from RSEM, are mostly integers too."""
    if (values < 0).any() or not 2 < np.fmax.reduce(values, axis=None) < 1e12:  # up to 2: discrete states
        return False
    # Fractional estimates differ from TPM and FPKM by their totals, which exceed a million and vary.
    is_large = np.median(np.nansum(values, axis=1)) > 3e6
    return is_mostly_integer(values) or bool(
        is_large and compute_size_ratio(values) > MAX_NORMALIZED_SIZE_RATIO
    )


def is_mostly_integer(values: Floats) -> bool:
    """Return whether most of the positive `values` are integers."""
    positive = values[values > 0]
    return bool(np.mean(positive == np.rint(positive)) > 0.5)


def compute_size_ratio(values: Floats) -> float:
    """Return the largest library size over the smallest, or 1 if `values` does not determine it.

    Normalisation equalises either the totals (TPM) or the median gene (DESeq2, arrays), so both must differ.
    """
    # A few genes may all respond together, and small values are logarithms.
    if values.shape[1] < 100 or (values < 0).any() or not (values > 100).any():
        return 1.0
    totals = np.nansum(values, axis=1)
    values, log_sizes = values[totals > 0], [np.log(totals[totals > 0])]
    logs = np.log(values[:, (values > 0).all(axis=0)])
    if logs.shape[1] >= 50:
        log_sizes.append(np.median(logs - logs.mean(axis=0), axis=1))
    return float(np.exp(min(map(np.ptp, log_sizes))))


def normalize_library_sizes(counts: Floats, samples: pd.Index) -> tuple[Floats, Floats, list[str]]:
    """Return `counts` on a log2 scale at a common library size, the size factors of `samples`, and notes."""
    if (counts < 0).any():
        raise InputError(f"The data has negative values, not counts. Omit {format_option('normalize')}.")
    if len(empty := samples[np.nansum(counts, axis=1) == 0]):
        raise InputError(f"The samples {format_names(empty)} have no counts. Remove them from the data.")
    # A gene with a constant count would otherwise become a function of the library size.
    varying = np.flatnonzero(np.fmax.reduce(counts, axis=0) > np.fmin.reduce(counts, axis=0))
    result, factors = counts.copy(), np.ones(len(counts))
    if len(varying) > 1:
        row_hashes, column_hashes = _hash_rows_and_columns(counts[:, varying])
        rows, columns = np.argsort(row_hashes), np.argsort(column_hashes)
        index = np.ix_(rows, varying[columns])
        ordered = np.ascontiguousarray(counts[index])
        factors[rows] = fit_size_factors(ordered)
        draws = (_mix_bits(row_hashes[rows, None] + column_hashes[columns]) >> np.uint64(11)) / 2.0**53
        result[index] = map_quantiles(ordered, factors[rows], *_fit_moments(ordered, factors[rows]), draws)
    notes = []
    if len(small := samples[factors < MIN_RELATIVE_LIBRARY_SIZE * np.median(factors)]):
        notes.append(
            f"The samples {format_names(sorted(small))} have under 5% of the median library size. Remove "
            "them if their libraries failed."
        )
    if counts.shape[1] < 50:
        notes.append(
            f"The values were treated as raw counts, with size factors from only {counts.shape[1]} genes. "
            f"Provide all genes, or turn off {format_option('normalize')} if they are normalised."
        )
    return np.log2(result + PSEUDOCOUNT), factors, notes


def scale_to_reference(counts: Floats, reference: Floats, reference_factors: Floats) -> Floats:
    """Return new samples on the log2 scale of normalised ones, without quantile mapping.

    Args:
        counts: The new samples by genes. Each is scaled independently.
        reference: The counts of the normalised samples.
        reference_factors: Their size factors.
    """
    scaled = pd.DataFrame(reference / reference_factors[:, None])
    means, variances = scaled.mean().fillna(0).to_numpy(), scaled.var(ddof=0).fillna(0).to_numpy()
    weights = means / (variances + means + (0.1 * means) ** 2 + 1)
    factors = (np.nan_to_num(counts) @ weights) / (~np.isnan(counts) @ (weights * means))
    return np.log2(counts / factors[:, None] + PSEUDOCOUNT)


def fit_size_factors(counts: Floats) -> Floats:
    """Return the relative library size of each row of `counts`, with a geometric mean of 1.

    It is a weighted mean of the ratios of counts to their gene means. Weights are inverse variances, so
    responding genes contribute little. Unlike a median of ratios, it is not biased by zeros.
    """
    is_missing = np.isnan(counts)
    observed, factors = np.where(is_missing, 0, counts), np.ones(len(counts))
    for iteration in range(30):
        means, dispersions = _fit_moments(counts, factors)
        # Without a floor, a few genes could determine the factors and then appear stable for that reason.
        floor = np.quantile(dispersions[means >= np.median(means)], 0.25)
        weights = ~is_missing / (1 + np.outer(factors, means * np.maximum(dispersions, floor)))
        previous, expected = factors, np.maximum((weights * means).sum(axis=1), 1e-9)
        factors = np.maximum((weights * observed).sum(axis=1), 1e-9) / expected
        factors /= np.exp(np.log(factors).mean())
        if iteration > 0 and np.abs(factors / previous - 1).max() < 1e-4:
            break
    return factors


def _fit_moments(counts: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """Return each gene's mean at the common library size, and its dispersion over all samples."""
    is_missing = np.isnan(counts)
    observed, sizes = np.where(is_missing, 0, counts), np.where(is_missing, 0, factors[:, None])
    total_size, observation_counts = sizes.sum(axis=0), (~is_missing).sum(axis=0)
    means = observed.sum(axis=0) / total_size
    pearson = ((observed - sizes * means) ** 2 / factors[:, None]).sum(axis=0) / means
    effective_size = total_size - (sizes**2).sum(axis=0) / total_size
    return means, np.maximum((pearson - (observation_counts - 1)) / (means * effective_size), _MIN_DISPERSION)


def _mix_bits(bits: Ints) -> Ints:
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(multiplier)
    return bits


def _hash_rows_and_columns(counts: Floats) -> tuple[Ints, Ints]:
    """Return permutation-invariant hashes, which order the samples and genes and seed the random draws."""
    entries = _mix_bits(np.nan_to_num(counts + 1.0).view(np.uint64))
    row_hashes = _mix_bits(entries + _mix_bits(entries.sum(axis=0))).sum(axis=1)
    return row_hashes, _mix_bits(entries + row_hashes[:, None]).sum(axis=0)


@kernel()
def map_quantiles(
    counts: Floats, factors: Floats, means: Floats, dispersions: Floats, draws: Floats
) -> Floats:
    """Map each count to the same negative binomial quantile at a size factor of 1.

    Args:
        counts: Samples by genes.
        factors: The size factor of each sample.
        means: The mean of each gene at a size factor of 1.
        dispersions: The dispersion of each gene.
        draws: Uniform values that select a quantile within the probability mass of each count.
    """
    result = np.empty_like(counts)
    for i in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            count, mean, dispersion = counts[i, j], means[j], dispersions[j]
            expected = factors[i] * mean
            mapped = -1.0
            if count < _MAX_EXACT_COUNT and count < _MAX_EXACT_COUNT * factors[i]:
                quantile = _compute_randomized_cdf(round(count), expected, dispersion, draws[i, j])
                if 1e-200 < quantile < 1 - 1e-9:
                    mapped = _invert_cdf(quantile, mean, dispersion)
            if mapped < 0:
                # The cube root of a gamma variable is approximately normal (Wilson and Hilferty).
                old_variance, new_variance = (1 / expected + dispersion) / 9, (1 / mean + dispersion) / 9
                centered = (count / expected) ** (1 / 3) - math.exp(-old_variance)
                root = math.exp(-new_variance) + centered * math.sqrt(new_variance / old_variance)
                mapped = 0.0 if root < 0 else mean * root**3
            result[i, j] = mapped
    return result


@kernel()
def _compute_randomized_cdf(count: int, mean: float, dispersion: float, draw: float) -> float:
    mass, cumulative = math.exp(-math.log1p(mean * dispersion) / dispersion), 0.0
    for k in range(count):
        cumulative += mass
        mass *= mean * (1 + k * dispersion) / ((k + 1) * (1 + mean * dispersion))
    return cumulative + draw * mass


@kernel()
def _invert_cdf(quantile: float, mean: float, dispersion: float) -> float:
    mass, cumulative = math.exp(-math.log1p(mean * dispersion) / dispersion), 0.0
    for k in range(10 * _MAX_EXACT_COUNT):
        cumulative += mass
        if cumulative >= quantile:
            return float(k)
        mass *= mean * (1 + k * dispersion) / ((k + 1) * (1 + mean * dispersion))
    return -1.0

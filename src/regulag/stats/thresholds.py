"""Score thresholds that control the false discovery rate (FDR) against a null of surrogate genes."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.surrogates import draw_surrogates
from regulag.timecourse import TimeCourse

# Takes regulators (gene indices) and a samples-by-columns matrix, and returns columns by regulators.
ScoreFunction: TypeAlias = Callable[[Ints, Floats], Floats]
DrawFunction: TypeAlias = Callable[[TimeCourse, Ints, np.random.Generator], Floats]

_INITIAL_PAIR_COUNT = 4096
_PAIR_CHUNK_SIZE = 2**18
_VALUE_CHUNK_SIZE = 2**20
_MIN_EXCEEDANCES = 40  # this many null scores above a threshold give its FDR a relative error of a sixth
_TIE_TOLERANCE = 1e-6


def sample_null_scores(
    time_course: TimeCourse, score: ScoreFunction, draw: DrawFunction, rng: np.random.Generator, count: int
) -> Floats:
    """Return the `score` of at least `count` random pairs of a regulator and a surrogate from `draw`.

    `rng` samples the regulators and targets of `time_course`, and is passed to `draw`.
    """
    chunks = []
    while count > 0:
        size = min(max(count, _INITIAL_PAIR_COUNT), _PAIR_CHUNK_SIZE)
        regulators = rng.permutation(time_course.regulators)[: math.isqrt(size)]
        target_count = min(size // len(regulators), _VALUE_CHUNK_SIZE // len(time_course.samples))
        targets = np.resize(rng.permutation(time_course.targets), target_count + 1)
        chunks.append(score(regulators, draw(time_course, targets, rng))[targets[:, None] != regulators])
        count -= len(chunks[-1])
    return np.concatenate(chunks)


def compute_fdr_threshold(observed: Floats, null: Floats, error_rate: float) -> float:
    """Return the Benjamini-Hochberg threshold, with empirical p-values, or infinity if no score passes.

    Args:
        observed: The scores of all candidate pairs, or of a random sample of them.
        null: Any number of scores of unrelated pairs.
        error_rate: The false discovery rate.
    """
    levels, tie_counts = np.unique(observed, return_counts=True)
    levels, passing_counts, null = levels[::-1], tie_counts[::-1].cumsum(), np.sort(null, axis=None)
    # Scores that differ only by rounding are tied, and must fall on the same side of the threshold.
    thresholds = levels - _TIE_TOLERANCE * np.abs(levels)
    p_values = (1 + len(null) - np.searchsorted(null, thresholds)) / (1 + len(null))
    significant = np.flatnonzero(p_values <= error_rate * passing_counts / np.size(observed))
    return float(thresholds[significant[-1]]) if len(significant) else math.inf


def estimate_null_threshold(
    time_course: TimeCourse,
    score: ScoreFunction,
    observed: Floats,
    error_rate: float,
    seed: int,
    max_pairs: int,
    draw: DrawFunction = draw_surrogates,
) -> float:
    """Return `compute_fdr_threshold` against a null sample that grows until the estimate is precise.

    Args:
        time_course: The prepared data.
        score: Scores regulators against surrogate targets.
        observed: The same score for all candidate pairs, or for a random sample of them.
        error_rate: The false discovery rate.
        seed: The random seed of the surrogates.
        max_pairs: The maximum size of the null sample, which bounds time and memory.
        draw: Draws the surrogates.
    """
    rng = np.random.default_rng(seed)
    # At this size, the minimum p-value is half of what a single significant pair requires.
    max_pairs = min(max_pairs, math.ceil(2 * observed.size / max(error_rate, 1e-9)))
    null = sample_null_scores(time_course, score, draw, rng, _INITIAL_PAIR_COUNT)
    while True:
        threshold = compute_fdr_threshold(observed, null, error_rate)
        if len(null) >= max_pairs or np.count_nonzero(null >= threshold) >= _MIN_EXCEEDANCES:
            return threshold
        count = min(2 * len(null), max_pairs - len(null))
        null = np.append(null, sample_null_scores(time_course, score, draw, rng, count))

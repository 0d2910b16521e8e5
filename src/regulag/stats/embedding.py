"""Genes as vectors whose dot products measure co-regulation."""

from __future__ import annotations

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse

_NEIGHBOUR_COUNT, _MAX_NEIGHBOUR_CANDIDATES, _GENE_CHUNK_SIZE = 10, 5000, 500
_NEIGHBOUR_EXPONENT = 4
_MAX_DIMENSIONS = 300


def stack_samples(time_course: TimeCourse) -> Floats:
    """Return the samples of `time_course`, followed by its steady-state samples without a knock-out."""
    steady = time_course.steady_state
    if steady is None:
        return time_course.samples
    return np.vstack([time_course.samples, steady.values[steady.perturbed < 0]])


def standardize_columns(values: Floats) -> Floats:
    """Give each column of `values` mean 0 and standard deviation 1, or zeros if it is constant."""
    std = compute_std(values)
    return (values - values.mean(axis=0)) / np.where(std > 0, std, np.inf)


def whiten_partially(profiles: Floats, exponent: float) -> Floats:
    """Return a vector per column of `profiles`, with the singular values raised to `exponent`.

    Below 1, `exponent` keeps one dominant response from hiding the others. Components with less than
    the median variance are mostly noise, and are shrunk.
    """
    row_count, gene_count = profiles.shape
    if row_count > gene_count:
        profiles = np.asarray(np.linalg.qr(profiles, mode="r"))
    variances, basis = np.linalg.eigh(profiles @ profiles.T)
    kept = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1]
    if not len(kept):
        return np.zeros((gene_count, 1), np.float32)
    noise_variance, kept = np.median(variances[kept]), kept[:_MAX_DIMENSIONS]
    scales = np.sqrt(variances[kept] ** exponent / (variances[kept] + noise_variance))
    return (profiles.T @ (basis[:, kept] * scales)).astype(np.float32)


def normalize_rows(vectors: Floats) -> Floats:
    """Scale each row of `vectors` to length 1. A row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)


def average_with_neighbours(embedding: Floats, genes: Ints) -> Floats:
    """Denoise the unit rows `genes` of `embedding` with their nearest neighbours, which share signal only."""
    stride = -(-len(embedding) // _MAX_NEIGHBOUR_CANDIDATES)
    candidates, result = embedding[::stride], embedding[genes]
    count = min(_NEIGHBOUR_COUNT, len(candidates) - 1)
    for start in range(0, len(genes), _GENE_CHUNK_SIZE):
        rows = slice(start, start + _GENE_CHUNK_SIZE)
        similarity = result[rows] @ candidates.T
        own_rows = np.flatnonzero(genes[rows] % stride == 0)
        similarity[own_rows, genes[rows][own_rows] // stride] = 0
        nearest = np.argpartition(similarity, -count, axis=1)[:, -count:]
        weights = np.maximum(np.take_along_axis(similarity, nearest, axis=1), 0) ** _NEIGHBOUR_EXPONENT
        weights /= np.sqrt(1 + weights.sum(axis=1, keepdims=True))
        result[rows] += np.einsum("gk,gkd->gd", weights, candidates[nearest])
    return normalize_rows(result)

"""Standardisation, correlation and mutual information (in nats) of Gaussian variables."""

import numpy as np

from regulag._utils.typing import Floats

MAX_INFORMATION = 10.0  # caps the infinite information between a gene and its duplicate
VARIATION_TOLERANCE = 1e-10  # a residual below this fraction of the original norm is rounding error


def compute_std(values: Floats) -> Floats:
    """Return the standard deviation of each column of `values`, even if its squares overflow or underflow."""
    exponent = np.frexp(np.abs(values).max(axis=0))[1]  # scaling by a power of two is exact
    return np.ldexp(np.ldexp(values, -exponent).std(axis=0), exponent)


def standardize_rows(values: Floats) -> Floats:
    """Return one centred row of unit norm per gene, so that dot products are correlations.

    Args:
        values: Samples by genes. A constant gene becomes zeros, and so is uncorrelated with every other.
    """
    magnitude = np.maximum(values.max(axis=0), -values.min(axis=0))
    rows = np.divide(values.T, np.where(magnitude > 0, magnitude, 1)[:, None], order="C")
    rows -= rows.mean(axis=1, keepdims=True)
    return _normalize_rows(rows)


def regress_out(rows: Floats, covariates: Floats) -> Floats:
    """Return the unit-norm residual of each unit-norm row of `rows` on the same row of `covariates`."""
    return _normalize_rows(rows - np.vecdot(rows, covariates)[:, None] * covariates)


def _normalize_rows(rows: Floats) -> Floats:
    """Scale rows of order one to unit norm, in place. Rows that hold only rounding error become zeros."""
    norm = np.sqrt(np.vecdot(rows, rows))
    rows *= 1 / np.where(norm > VARIATION_TOLERANCE, norm, np.inf)[:, None]
    return rows


def compute_information(correlation: Floats) -> Floats:
    """Return the mutual information of two Gaussian variables with this `correlation`."""
    exact = -0.5 * np.log1p(-np.minimum(np.square(correlation), -np.expm1(-2 * MAX_INFORMATION)))
    # Rounding makes a pair and its reverse, and a gene in other units, tie exactly.
    return exact.round(10)

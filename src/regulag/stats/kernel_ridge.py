"""Kernel ridge regression on landmarks (Nystrom), with leave-one-out predictions in closed form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from regulag._utils.typing import Floats

_JITTER = 1e-3
_INTERCEPT_STD = 3.0


@dataclass(frozen=True)
class KernelRidge:
    """A fit of many outputs with one kernel and one ridge penalty.

    Attributes:
        coefficients: Landmarks by outputs.
        intercepts: One per output.
        leverages: The diagonal of the hat matrix, one per training row.
    """

    coefficients: Floats
    intercepts: Floats
    leverages: Floats

    def predict(self, kernel: Floats, labels: Floats, leverages: Floats) -> Floats:
        """Predict the rows of `kernel` (rows by landmarks), each without its own `labels`.

        `leverages` holds each row's entry of `self.leverages`, or 0 for a row that was not trained on.
        """
        leverages = leverages[:, None]
        return (kernel @ self.coefficients + self.intercepts - leverages * labels) / (1 - leverages)


def fit_kernel_ridge(
    kernel: Floats, landmark_kernel: Floats, labels: sparse.csr_array, ridges: Sequence[float]
) -> list[KernelRidge]:
    """Return one fit for each penalty in `ridges`.

    Args:
        kernel: Training rows by landmarks, with a maximum of 1.
        landmark_kernel: Landmarks by landmarks.
        labels: Training rows by outputs.
        ridges: The penalties.
    """
    identity = np.eye(len(landmark_kernel) + 1, dtype=kernel.dtype)
    root = linalg.cholesky(landmark_kernel + _JITTER * identity[1:, 1:], lower=True, check_finite=False)
    features = np.full((len(kernel), len(identity)), _INTERCEPT_STD, kernel.dtype)
    features[:, 1:] = linalg.solve_triangular(root, kernel.T, lower=True, check_finite=False).T
    gram, projections, fits = features.T @ features, (labels.T @ features).T, []
    for ridge in ridges:
        factor = linalg.cholesky(gram + ridge * identity, lower=True, check_finite=False)
        whitened = linalg.solve_triangular(factor, features.T, lower=True, check_finite=False)
        weights = linalg.cho_solve((factor, True), projections, check_finite=False)
        coefficients = linalg.solve_triangular(root, weights[1:], lower=True, trans="T", check_finite=False)
        fits.append(KernelRidge(coefficients, _INTERCEPT_STD * weights[0], (whitened**2).sum(axis=0)))
    return fits

"""Mutual information from Spearman's correlation, as minet's `build.mim` defines it."""

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.ranks import compute_centered_ranks

MAX_R_SQUARED = 0.999999  # keeps the information of identical ranks finite


class Spearman:
    """The ranks of every gene.

    Args:
        samples: Samples by genes.
    """

    def __init__(self, samples: Floats) -> None:
        self.ranks = np.ascontiguousarray(compute_centered_ranks(samples).T)
        self.sums_of_squares = (self.ranks**2).sum(axis=1)

    def compute_r_squared(self, rows: Ints, columns: Ints) -> Floats:
        """Return squared correlations of genes `rows` by `columns`: exactly symmetric, 0 for self-pairs."""
        norms = np.outer(self.sums_of_squares[rows], self.sums_of_squares[columns])
        r_squared = (self.ranks[rows] @ self.ranks[columns].T) ** 2 / norms
        r_squared[rows[:, None] == columns] = 0
        return np.minimum(r_squared, MAX_R_SQUARED, out=r_squared)


def convert_to_information(r_squared: Floats) -> Floats:
    """Return the Gaussian mutual information, in nats, of the squared correlation `r_squared`."""
    return -0.5 * np.log1p(-r_squared)

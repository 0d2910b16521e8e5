"""Dot products of single rows, for kernels that need too few of them to store a matrix of all pairs."""

from regulag._utils.jit import kernel
from regulag._utils.typing import Floats


@kernel(fastmath={"reassoc"})
def dot_rows(matrix: Floats, first: int, second: int) -> float:
    """Return the dot product of the rows `first` and `second` of `matrix`."""
    total = 0.0
    for sample in range(matrix.shape[1]):
        total += matrix[first, sample] * matrix[second, sample]
    return total

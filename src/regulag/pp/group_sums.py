"""Sums of a matrix's rows by group, in one pass and without a copy."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from regulag._utils.anndata_matrix import iterate_blocks
from regulag._utils.jit import kernel
from regulag._utils.typing import Array, Floats, Ints


def aggregate_rows(matrix: Any, memberships: list[Ints], sizes: Ints) -> tuple[Floats, bool]:
    """Return each group's sum if the matrix holds counts, or else its mean, and whether they are sums.

    Args:
        matrix: Dense, sparse or backed. A missing value is imputed with its group's mean.
        memberships: One or more arrays with the group index of each row, or -1.
        sizes: The number of rows in each group.
    """
    sums, missing = np.zeros((2, len(sizes), matrix.shape[1]))
    noninteger_count = 0
    for rows, columns, block in iterate_blocks(matrix):
        arrays = _get_compressed_arrays(block)
        for groups in (membership[rows] for membership in memberships):
            if getattr(block, "format", "csr") == "csr":
                # Visiting a group's rows consecutively keeps its sums in the cache.
                order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
                noninteger_count += add_rows(*arrays, groups, order, sums, missing)
            else:
                noninteger_count += add_columns(*arrays, groups, columns.start or 0, sums, missing)
    if not noninteger_count and not missing.any():
        return sums, True
    observation_counts = sizes[:, None] - missing
    means = np.divide(sums, observation_counts, out=np.full_like(sums, np.nan), where=observation_counts > 0)
    if not noninteger_count:
        return np.rint(means * sizes[:, None]), True
    # The order of the cells changes a sum's last bits, which would break ties differently.
    mantissa, exponent = np.frexp(means)
    return np.ldexp(np.rint(mantissa * 2.0**36), exponent - 36), False


def _get_compressed_arrays(block: Any) -> tuple[Array, Ints, Ints]:
    """Return the data, indices and indptr arrays of `block`, in CSR layout if it is dense."""
    if sparse.issparse(block):
        return block.data, block.indices, block.indptr
    n_rows, n_genes = block.shape
    values = np.asarray(block, np.float32 if block.dtype == np.float32 else np.float64).ravel()
    genes = np.tile(np.arange(n_genes, dtype=np.int32), n_rows)
    return values, genes, np.arange(n_rows + 1, dtype=np.int32) * n_genes


@kernel()
def add_rows(
    data: Array, indices: Ints, indptr: Ints, groups: Ints, order: Ints, sums: Floats, missing: Floats
) -> int:
    """Add the rows in `order` of a CSR block to their groups, and count the values that are not counts.

    `data`, `indices` and `indptr` are the CSR arrays, and `groups` has the group of each row. `sums` and
    `missing`, both groups by genes, accumulate the values and the number of NaNs.
    """
    noninteger_count = 0
    for row in order:
        values, genes = data[indptr[row] : indptr[row + 1]], indices[indptr[row] : indptr[row + 1]]
        total, row_noninteger_count = sums[groups[row]], 0
        for k in range(len(values)):
            row_noninteger_count += values[k] != np.floor(abs(values[k]))
        noninteger_count += row_noninteger_count
        for k in range(len(values)):
            if row_noninteger_count and np.isnan(values[k]):
                missing[groups[row], genes[k]] += 1
                noninteger_count -= 1
            else:
                total[np.uint32(genes[k])] += values[k]
    return noninteger_count


@kernel()
def add_columns(
    data: Array, indices: Ints, indptr: Ints, groups: Ints, offset: int, sums: Floats, missing: Floats
) -> int:
    """Add a CSC block, whose first column is gene `offset`, as `add_rows` does.

    `data`, `indices` and `indptr` are the CSC arrays. `groups`, `sums` and `missing` are as in `add_rows`,
    and a row with a negative group is skipped.
    """
    noninteger_count = 0
    for column in range(len(indptr) - 1):
        for k in range(indptr[column], indptr[column + 1]):
            value, group = np.float64(data[k]), groups[indices[k]]
            if group < 0:
                continue
            if value == value:
                sums[group, offset + column] += value
                noninteger_count += value != np.floor(abs(value))
            else:
                missing[group, offset + column] += 1
    return noninteger_count

"""Ordered gene pairs as single integers, for sorting and set operations."""

import numpy as np

from regulag._utils.typing import Array, Ints


def encode_pairs(source: Array, target: Array, gene_count: int) -> Ints:
    """Return one key per pair of gene indices below `gene_count`. Keys sort by `source`, then `target`."""
    return np.asarray(source, np.int64) * gene_count + target


def decode_pairs(keys: Ints, gene_count: int) -> tuple[Ints, Ints]:
    """Return the source and target indices of `keys` that `encode_pairs` made with `gene_count`."""
    return np.divmod(keys, gene_count)

"""Remove the edges of MICRAT's graph whose genes are conditionally independent in a triangle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from regulag._utils.jit import kernel
from regulag._utils.typing import Array, Bools, Columns, Floats, Ints
from regulag.parallel import Runner
from regulag.parallel.progress import track_progress
from regulag.stats.gaussian import VARIATION_TOLERANCE
from regulag.stats.row_products import dot_rows

_EDGE_CHUNK_SIZE = 2**12
_MIN_BLOCK_EDGES = 2**16


def unpack_endpoints(edges: Array, gene_count: int) -> tuple[Ints, Ints]:
    """Return the gene and the partner in the lowest bits of packed `edges`, for `gene_count` genes."""
    bits = gene_count.bit_length()
    mask = (1 << bits) - 1
    return (edges >> bits & mask).view(np.int64), (edges & mask).view(np.int64)


@dataclass(frozen=True, eq=False)
class Graph:
    """Packed edges, which sort from weakest to strongest. The third gene of a triangle is a regulator."""

    regulator_edges: Array  # between two regulators
    target_edges: list[Array]  # from the other genes to regulators, with all of a gene's edges in one part
    regulators: Ints  # gene indices
    standardized: Floats  # a row per gene, such that dot products are correlations

    @property
    def edge_count(self) -> int:
        """The number of edges, of both kinds."""
        return len(self.regulator_edges) + sum(map(len, self.target_edges))

    def prune_triangles(self, tolerance: float, runner: Runner) -> Array:
        """Remove each edge, weakest first, whose conditional information is below `tolerance`.

        A target edge affects only the edges of its own gene. So once the regulator edges are pruned, blocks
        of genes are pruned independently on `runner`, each replaying the removal of the regulator edges.
        """
        if tolerance == 0:
            return np.concatenate([self.regulator_edges, *self.target_edges])
        self.regulator_edges.sort()
        column = np.full(len(self.standardized), -1)
        column[self.regulators] = np.arange(len(self.regulators))
        pruner = _Pruner(self.regulators, column, self.standardized, -math.expm1(-2 * tolerance))
        adjacency = np.zeros((len(self.standardized), -(-len(self.regulators) // 64)), dtype=np.uint64)
        pruner.add_edges(self.regulator_edges, adjacency)
        masks = pruner.compute_keep_masks(self.regulator_edges, adjacency.copy(), replay=False)
        label, chunk_count = runner.stage + "triangles", len(_split_edges(self.regulator_edges))
        keep_mask = np.concatenate(list(track_progress(masks, label, 0, chunk_count, runner.progress)))
        kept = [self.regulator_edges[keep_mask]]
        if target_edge_count := self.edge_count - len(self.regulator_edges):
            # Size each block to at least twice the number of regulator-regulator edges.
            block_count = target_edge_count // max(2 * len(self.regulator_edges), _MIN_BLOCK_EDGES) + 1
            groups = np.array_split(np.arange(len(self.target_edges)), block_count)
            blocks = [[self.target_edges[index] for index in group] for group in groups if len(group)]
            shared = pruner, adjacency, self.regulator_edges[~keep_mask]
            results = runner.map(_prune_target_edges, shared, blocks, "targets' triangles")
            kept += [result["edges"] for result in results]
        return np.concatenate(kept)


class _Pruner(NamedTuple):
    """Operates on `adjacency`, a bit matrix of genes by regulators."""

    regulators: Ints
    column: Ints  # of each gene among the regulators, or -1
    standardized: Floats
    min_r_squared: float  # the squared partial correlation below which an edge is removed

    def add_edges(self, edges: Array, adjacency: Array) -> None:
        for chunk in _split_edges(edges):
            _toggle_edges(*unpack_endpoints(chunk, len(self.standardized)), self.column, adjacency)

    def compute_keep_masks(self, edges: Array, adjacency: Array, *, replay: bool) -> Iterator[Bools]:
        """Yield the keep mask of the sorted `edges` in chunks, so that Ctrl-C can interrupt."""
        for chunk in _split_edges(edges):
            yield _prune_edges(*unpack_endpoints(chunk, len(self.standardized)), self, adjacency, replay)


def _split_edges(edges: Array) -> list[Array]:
    return np.array_split(edges, len(edges) // _EDGE_CHUNK_SIZE + 1)


def _prune_target_edges(shared: tuple[_Pruner, Array, Array], parts: list[Array]) -> Columns:
    pruner, adjacency, dropped = shared
    adjacency, target_edges = adjacency.copy(), np.concatenate(parts)
    pruner.add_edges(target_edges, adjacency)
    edges = np.sort(np.concatenate([target_edges, dropped]))
    return {"edges": edges[np.concatenate([*pruner.compute_keep_masks(edges, adjacency, replay=True)])]}


@kernel(inline="always")
def _toggle_edge(x: int, y: int, column: Ints, adjacency: Array) -> None:
    for gene, other in ((x, y), (y, x)):
        if column[other] >= 0:
            adjacency[gene, column[other] >> 6] ^= np.uint64(1) << np.uint64(column[other] & 63)


@kernel()
def _toggle_edges(xs: Ints, ys: Ints, column: Ints, adjacency: Array) -> None:
    for edge in range(len(xs)):
        _toggle_edge(xs[edge], ys[edge], column, adjacency)


@kernel()
def _prune_edges(xs: Ints, ys: Ints, pruner: _Pruner, adjacency: Array, replay: bool) -> Bools:
    """Return the keep mask and update `adjacency`. `replay` removes every regulator edge without a test."""
    regulators, column, standardized, min_r_squared = pruner
    keep_mask = np.ones(len(xs), dtype=np.bool_)
    for edge in range(len(xs)):
        x, y = xs[edge], ys[edge]
        if replay and column[x] >= 0:
            keep_mask[edge] = False
            _toggle_edge(x, y, column, adjacency)
            continue
        xy = dot_rows(standardized, x, y)
        for word in range(adjacency.shape[1]):
            common = adjacency[x, word] & adjacency[y, word]
            while common and keep_mask[edge]:
                z = regulators[64 * word + np.int64(trailing_zeros(common))]  # type: ignore[call-arg]
                common &= common - np.uint64(1)
                xz, yz = dot_rows(standardized, x, z), dot_rows(standardized, y, z)
                var_x, var_y = max(1 - xz**2, VARIATION_TOLERANCE), max(1 - yz**2, VARIATION_TOLERANCE)
                keep_mask[edge] = (xy - xz * yz) ** 2 >= min_r_squared * var_x * var_y
            if not keep_mask[edge]:
                _toggle_edge(x, y, column, adjacency)
                break
    return keep_mask

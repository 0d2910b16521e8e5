"""The optimal column partition of a grid, from the cumulative count of each row at each boundary.

With L(k) = k log k, a column costs L(its samples) minus the sum of L(its cells), and a grid's mutual
information is its reduction in cost from a single column. The minimum cost of l columns up to boundary t
is the minimum, over s, of that of l - 1 columns up to s, plus cost(s, t). Only the last boundary needs
the last level, so two columns take linear time.
"""

from typing import Any, NamedTuple

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Floats, Ints
from regulag.stats.mic.simd import TABLE_SIZE, WIDTH, broadcast, k_log_k, load, look_up, store, where

# For kernels that allocate nothing. Reference counting of their many arrays would cost as much as their work.
no_refcount_kernel = kernel(_nrt=False)


class Workspace(NamedTuple):
    """Arrays of slots. A two-dimensional one has `stride` slots per row."""

    rows: Ints  # by sample
    ends: Ints  # by group of x: where the clump that starts there ends, or 0
    cells: Ints  # by rank in x: an index into `counts`
    counts: Ints  # by row and boundary: the samples before it. The row after the last holds their sum
    costs: Ints  # by the boundary where a column starts
    min_cost: Ints  # by level (column count minus one) and boundary
    gains: Ints  # by level: the cost reduction of the optimal columns
    table: Ints  # L of small counts
    lane: Ints  # 0, 1, 2, ...
    last_boundaries: Ints  # each lane's last boundary
    lane_counts: Ints  # one lane of `counts`
    score_scales: Floats  # by level and lane: the score of one unit of cost reduction
    stride: int
    shift: int  # costs are in bits times 2**shift


@kernel(inline="always")
def _compute_k_log_k(k: Any, is_small: bool, table: Ints, shift: int) -> Any:
    return look_up(table, k) if is_small else k_log_k(k, shift)


@no_refcount_kernel
def partition_lanes(n_rows: int, n_columns: int, last: int, row_size: int, workspace: Workspace) -> None:
    """Fill `gains` for sixteen pairs, one per lane.

    The grids have `n_rows` rows of at most `row_size` samples, and up to `n_columns` columns. `last` is the
    highest boundary of any lane, and `workspace` holds the counts and `gains`.
    """
    counts, costs, min_cost, stride = workspace.counts, workspace.costs, workspace.min_cost, workspace.stride
    table, shift, totals_offset = workspace.table, workspace.shift, n_rows * stride
    small_cells, small_columns = row_size < TABLE_SIZE, counts[(totals_offset + last) * WIDTH] < TABLE_SIZE
    for t in range(1, last + 1):
        n_levels = n_columns if t == last else n_columns - 1
        total, low, high = load(counts, totals_offset + t), load(counts, t), load(counts, stride + t)
        for s in range(t if n_levels > 1 else 1):
            cost = _compute_k_log_k(total - load(counts, totals_offset + s), small_columns, table, shift)
            cost = cost - _compute_k_log_k(low - load(counts, s), small_cells, table, shift)
            cost = cost - _compute_k_log_k(high - load(counts, stride + s), small_cells, table, shift)
            for row in range(2, n_rows):
                cell = load(counts, row * stride + t) - load(counts, row * stride + s)
                cost = cost - _compute_k_log_k(cell, small_cells, table, shift)
            store(costs, s, cost)
        best = load(costs, 0)
        store(min_cost, t, best)
        for level in range(1, n_levels):
            for s in range(level, t):
                cost = load(min_cost, (level - 1) * stride + s) + load(costs, s)
                best = where(cost >= best, best, cost)
            store(min_cost, level * stride + t, best)
    for level in range(1, n_columns):
        store(workspace.gains, level, load(costs, 0) - load(min_cost, level * stride + last))


@no_refcount_kernel
def partition_lane(lane: int, n_rows: int, n_columns: int, row_size: int, workspace: Workspace) -> None:
    """Fill one lane of `gains`, vectorised over boundaries and then over levels.

    `lane` is its index. `n_rows`, `n_columns`, `row_size` and `workspace` are as in `partition_lanes`.
    """
    counts, costs, min_cost = workspace.lane_counts, workspace.costs, workspace.min_cost
    last = workspace.last_boundaries[lane]
    n_slots, row_slots = -(-n_columns // WIDTH), counts.shape[1] // WIDTH
    for row in range(n_rows + 1):
        for t in range(last + 1):
            counts[row, t] = workspace.counts[np.uint64((row * workspace.stride + t) * WIDTH + lane)]
    for t in range(1, last + 1):
        n_starts = t if n_columns > 2 or t == last else 1
        for slot in range(-(-n_starts // WIDTH)):
            cost = k_log_k(counts[n_rows, t] - load(counts, n_rows * row_slots + slot), workspace.shift)
            for row in range(n_rows):
                cell = counts[row, t] - load(counts, row * row_slots + slot)
                cost = cost - _compute_k_log_k(cell, row_size < TABLE_SIZE, workspace.table, workspace.shift)
            store(costs, slot, cost)
        # Level l of boundary t comes from level l - 1 of the others, so it is stored at an offset of one.
        for slot in range(n_slots):
            best = broadcast(costs[0])
            for s in range(1, n_starts):
                cost = load(min_cost, s * n_slots + slot) + costs[s]
                best = where(cost >= best, best, cost)
            store(min_cost[1:], t * n_slots + slot, best)
        min_cost[t * n_slots * WIDTH] = costs[0]
    for level in range(1, n_columns):
        workspace.gains[level * WIDTH + lane] = costs[0] - min_cost[last * n_slots * WIDTH + level]

"""One orientation of MIC: y is partitioned into rows of equal size, and x into clumps and then columns.

Sixteen y are scored against the same x, one per lane, so that no step branches on the data.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Floats, Ints
from regulag.stats.mic.column_partition import Workspace, no_refcount_kernel, partition_lane, partition_lanes
from regulag.stats.mic.simd import TABLE_SIZE, WIDTH, broadcast, k_log_k, load, store, where

_MAX_UNCLUMPED_GROUPS = 32  # up to here, finding the clumps costs more than it saves


class SortedGenes(NamedTuple):
    """Genes in rows, each as the order of its samples and its groups of tied values."""

    order: Ints  # sample indices, by ascending value
    bounds: Ints  # group g is order[bounds[g]:bounds[g + 1]]
    n_groups: Ints  # the number of distinct values


def score_best_grids(xs: SortedGenes, ys: SortedGenes, max_columns: Ints, max_clumps: Ints) -> Floats:
    """Score each of `xs` with each of `ys`.

    Entry i of the limits `max_columns` and `max_clumps` is for grids of i + 2 rows.
    """
    n_samples, max_side = xs.order.shape[1], len(max_columns) + 1
    stride = int(min(max_clumps[0], xs.n_groups.max())) + 1
    workspace = Workspace(
        rows=_allocate_slots(n_samples),
        ends=_allocate_slots(n_samples + 1),
        cells=_allocate_slots(n_samples),
        counts=_allocate_slots((max_side + 1) * stride),
        costs=_allocate_slots(stride),
        min_cost=_allocate_slots(max_side * stride),
        gains=_allocate_slots(max_side),
        table=_allocate_slots(TABLE_SIZE // WIDTH),
        lane=np.arange(WIDTH, dtype=np.int32),
        last_boundaries=_allocate_slots(1),
        lane_counts=_allocate_slots((max_side + 1) * (stride // WIDTH + 1)).reshape(max_side + 1, -1),
        score_scales=np.zeros((max_side, WIDTH)),
        stride=stride,
        # No sum of costs exceeds that of a single column, which this keeps within 31 bits.
        shift=int(math.log2(0.99 * 2**31 / (n_samples * math.log2(max_side)))),
    )
    score_scale = np.r_[0, 0, 1 / (2**workspace.shift * n_samples * np.log2(np.arange(2, max_side + 1)))]
    result = np.zeros((len(xs.order), len(ys.order)))
    _fill_scores(xs, ys, max_columns, max_clumps, score_scale, workspace, result)
    return np.minimum(result, 1, out=result)


def _allocate_slots(count: int) -> Ints:
    """Return `count` slots of zeros, aligned to cache lines."""
    buffer = np.zeros((count + 1) * WIDTH, np.int32)
    return buffer[-(buffer.ctypes.data // buffer.itemsize) % WIDTH :][: count * WIDTH]


@no_refcount_kernel
def _fill_scores(
    xs: SortedGenes,
    ys: SortedGenes,
    max_columns: Ints,
    max_clumps: Ints,
    score_scale: Floats,
    workspace: Workspace,
    result: Floats,
) -> None:
    """Fill `result`. `score_scale` is the score of one unit of cost, indexed by a grid's smaller side."""
    for slot in range(len(workspace.table) // WIDTH):
        store(workspace.table, slot, k_log_k(load(workspace.lane, 0) + slot * WIDTH, workspace.shift))
    for first in range(0, len(ys.order), WIDTH):
        n_lanes, completed_group_count = min(WIDTH, len(ys.order) - first), 0
        for grid in range(len(max_columns)):
            n_columns, is_finest = max_columns[grid], True
            # Not plain literals, for which Numba would compile each callee a second time.
            n_rows, max_row_size = int(np.int64(2)), int(np.int64(0))
            for slot in range(ys.order.shape[1]):
                store(workspace.rows, slot, 0)
            for lane in range(n_lanes):
                lane_row_count, row_size = _partition_rows(ys, first + lane, grid + 2, lane, workspace.rows)
                n_rows, max_row_size = max(n_rows, lane_row_count), max(max_row_size, row_size)
                is_finest &= lane_row_count == ys.n_groups[first + lane]
                for level in range(n_columns):
                    workspace.score_scales[level, lane] = score_scale[min(level + 1, lane_row_count)]

            for x in range(len(xs.order)):
                if xs.n_groups[x] <= completed_group_count:
                    continue
                skip_clumps = xs.n_groups[x] <= min(max_clumps[grid], _MAX_UNCLUMPED_GROUPS)
                if skip_clumps:
                    last = _count_groups(xs, x, n_rows, workspace)
                else:
                    last = _count_clumps(xs, x, n_rows, max_clumps[grid], workspace)
                # Idle lanes, and tables that outgrow the cache, make one lane at a time faster.
                if skip_clumps or n_columns == 2 or n_lanes * (last + 80) >= 18 * last:
                    partition_lanes(n_rows, n_columns, last, max_row_size, workspace)
                else:
                    for lane in range(n_lanes):
                        partition_lane(lane, n_rows, n_columns, max_row_size, workspace)
                scores = result[x, first:]
                for level in range(1, n_columns):
                    gains, score_scales = workspace.gains[level * WIDTH :], workspace.score_scales[level]
                    for lane in range(n_lanes):
                        scores[lane] = max(scores[lane], gains[lane] * score_scales[lane])
            if is_finest:
                # Further grids repeat these rows with fewer columns, and are no better unless clumps merge.
                completed_group_count = max(completed_group_count, max_clumps[grid])


@kernel(inline="always")
def _starts_partition(begin: Any, end: Any, part_begin: Any, remaining_parts: Any, n_samples: int) -> Any:
    """Return whether the midpoint of the samples `begin:end` lies past the current part's equal size."""
    return (begin + end - 2 * part_begin) * remaining_parts >= 2 * (n_samples - part_begin)


@no_refcount_kernel
def _partition_rows(ys: SortedGenes, y: int, max_rows: int, lane: int, rows: Ints) -> tuple[int, int]:
    """Fill a lane with each sample's row. Return the number of rows and the size of the largest."""
    row, row_begin, row_size = 0, 0, 0
    for group in range(ys.n_groups[y]):
        begin, end = int(np.int64(ys.bounds[y, group])), int(np.int64(ys.bounds[y, group + 1]))
        if group and _starts_partition(begin, end, row_begin, max_rows - row, ys.order.shape[1]):
            row, row_begin = row + 1, begin
        row_size = max(row_size, end - row_begin)
        for rank in range(begin, end):
            rows[np.uint64(ys.order[y, rank] * WIDTH + lane)] = row
    return row + 1, row_size


@no_refcount_kernel
def _count_groups(xs: SortedGenes, x: int, n_rows: int, workspace: Workspace) -> int:
    """Fill `counts` at the boundaries of x's groups, since no optimal column ends inside a clump."""
    last = xs.n_groups[x]
    for row in range(n_rows):
        count = broadcast(0)
        for group in range(last):
            for rank in range(xs.bounds[x, group], xs.bounds[x, group + 1]):
                count = count + (load(workspace.rows, xs.order[x, rank]) == row)
            store(workspace.counts, row * workspace.stride + group + 1, count)
        store(workspace.counts, row * workspace.stride, 0)
    for t in range(last + 1):
        store(workspace.counts, n_rows * workspace.stride + t, xs.bounds[x, t])
    return last


@no_refcount_kernel
def _count_clumps(xs: SortedGenes, x: int, n_rows: int, max_clumps: int, workspace: Workspace) -> int:
    """Fill `counts` at the boundaries of x's clumps, and return the last boundary of any lane.

    A clump is a run of groups that lie in one row, or a group that lies in several. Where there
    are too many, they are merged into parts of equal size.
    """
    n_samples, n_groups = xs.order.shape[1], xs.n_groups[x]
    counts, stride = workspace.counts, workspace.stride
    end, n_clumps, next_row = broadcast(n_samples), broadcast(0), broadcast(-1)
    for group in range(n_groups - 1, -1, -1):
        begin, stop = xs.bounds[x, group], xs.bounds[x, group + 1]
        row = load(workspace.rows, xs.order[x, begin])
        for rank in range(begin + 1, stop):
            row = where(load(workspace.rows, xs.order[x, rank]) != row, -2 - group, row)
        ends_clump = row != next_row
        store(workspace.ends, group + 1, where(ends_clump, end, 0))
        end, n_clumps, next_row = where(ends_clump, stop, end), n_clumps + ends_clump, row

    keep_all = max_clumps >= n_clumps
    clump, clump_begin = broadcast(0), broadcast(0)
    for group in range(n_groups):
        begin, stop = xs.bounds[x, group], xs.bounds[x, group + 1]
        if group:
            end = load(workspace.ends, group)
            is_full = _starts_partition(begin, end, clump_begin, max_clumps - clump, n_samples)
            starts_clump = (end != 0) & where(keep_all, 1, is_full)
            clump, clump_begin = clump + starts_clump, where(starts_clump, begin, clump_begin)
        for rank in range(begin, stop):
            slot = load(workspace.rows, xs.order[x, rank]) * stride + clump + 1
            store(workspace.cells, rank, slot * WIDTH + load(workspace.lane, 0))
    store(workspace.last_boundaries, 0, clump + 1)
    last = 0
    for lane in range(WIDTH):
        last = max(last, workspace.last_boundaries[lane])

    for row in range(n_rows + 1):
        for t in range(last + 1):
            store(counts, row * stride + t, 0)
    for index in range(n_samples * WIDTH):
        counts[np.uint32(workspace.cells[index])] += 1
    for row in range(n_rows):
        count = broadcast(0)
        for t in range(1, last + 1):
            count = count + load(counts, row * stride + t)
            store(counts, row * stride + t, count)
            store(counts, n_rows * stride + t, load(counts, n_rows * stride + t) + count)
    return last

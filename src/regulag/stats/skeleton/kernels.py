"""Conditional mutual inclusive information (CMI2) of edges, over subsets of their common neighbours."""

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Floats, Ints

RIDGE = 1e-10  # added to each variance, so that duplicate genes leave every matrix invertible
_Options = tuple[float, bool, int]


@kernel()
def _compute_cmi2_ratio(xx: float, yy: float, xy: float) -> float:
    """Return exp(4 CMI2) - 1, from the conditional covariance of two variables with unit variance."""
    xx, yy = max(xx, RIDGE), max(yy, RIDGE)
    ratio = xy * xy / max(xx * yy - xy * xy, RIDGE * xx * yy)
    return ratio * (xx + yy + ratio) / (xx * yy)


@kernel()
def _search_subsets(
    gram: Floats, x: int, neighbors: Ints, order: int, options: _Options, workspace: tuple[Floats, Ints]
) -> float:
    """Combine CMI2 of `x` and the last variable of `gram` over subsets of `neighbors`, in lexical order.

    Row d of each table holds every neighbour conditioned on the subset's first d members. Subsets with the
    same prefix share those rows of the Cholesky factorisation, so the last member costs a few products.
    """
    stop_threshold, geometric, max_subsets = options
    tables, cursors = workspace
    factor, zz, zx, zy = tables[0], tables[1], tables[2], tables[3]
    xx, yy, xy = tables[4, :, 0], tables[4, :, 1], tables[4, :, 2]
    y, size, limit = len(gram) - 1, len(neighbors), np.expm1(4 * stop_threshold)
    xx[0], yy[0], xy[0] = gram[x, x], gram[y, y], gram[x, y]
    for m in range(size):
        z = neighbors[m]
        zz[0, m], zx[0, m], zy[0, m] = gram[z, z], gram[x, z], gram[y, z]
    best, log_sum, subset_count = 0.0, 0.0, 0
    depth, cursors[0] = 0, 0
    while depth >= 0 and subset_count < max_subsets and (geometric or best < limit or subset_count == 0):
        p = cursors[depth]
        if p > size - order + depth:
            depth -= 1
            continue
        cursors[depth] += 1
        inverse = 1 / max(zz[depth, p], RIDGE)
        slope_x, slope_y = zx[depth, p] * inverse, zy[depth, p] * inverse
        residual_xx, residual_yy = xx[depth] - slope_x * zx[depth, p], yy[depth] - slope_y * zy[depth, p]
        residual = residual_xx, residual_yy, xy[depth] - slope_x * zy[depth, p]
        if depth + 1 == order:
            cmi2_ratio = _compute_cmi2_ratio(residual[0], residual[1], residual[2])
            best, subset_count = max(best, cmi2_ratio), subset_count + 1
            if geometric:
                log_sum += np.log(np.log1p(cmi2_ratio) / 4)
            continue
        scale = np.sqrt(inverse)
        for m in range(p + 1, size):
            covariance = gram[neighbors[p], neighbors[m]]
            for i in range(depth):
                covariance -= factor[i, p] * factor[i, m]
            factor[depth, m] = covariance * scale
            zz[depth + 1, m] = zz[depth, m] - covariance * covariance * inverse
            zx[depth + 1, m] = zx[depth, m] - covariance * slope_x
            zy[depth + 1, m] = zy[depth, m] - covariance * slope_y
        depth += 1
        xx[depth], yy[depth], xy[depth] = residual
        cursors[depth] = p + 1
    return np.exp(log_sum / subset_count) if geometric else np.log1p(best) / 4


@kernel(fastmath={"reassoc", "contract"})
def _compute_local_gram(inputs: Floats, columns: Ints, response: Floats, previous: Floats) -> Floats:
    """Return the partial correlations of `inputs[columns]` and, last, `response`, given `previous`."""
    size, n = len(columns), len(response)
    # Observations go down the rows, so that the inner loop runs along a row of the result.
    rows, gram = np.empty((n, size + 1)), np.zeros((size + 1, size + 1))
    for i in range(size):
        projection = 0.0
        for t in range(n):
            projection += inputs[columns[i], t] * previous[t]
        scale = 1 / np.sqrt(max(1 - projection * projection, RIDGE))
        for t in range(n):
            rows[t, i] = (inputs[columns[i], t] - projection * previous[t]) * scale
    for t in range(n):
        rows[t, size] = response[t]
    for i in range(size + 1):
        for t in range(n):
            value = rows[t, i]
            for j in range(i):
                gram[i, j] += value * rows[t, j]
        for j in range(i):
            gram[j, i] = gram[i, j]
        gram[i, i] = 1 + RIDGE
    return gram


@kernel()
def _compute_last_shared_orders(members: Ints, graph: tuple[Ints, ...], member_index: Ints) -> Ints:
    """Return the last order at which each two `members` are adjacent. `member_index` is a buffer of -1s."""
    starts, source, _, last_active_order = graph
    shared_orders = np.zeros((len(members), len(members)), np.int16)
    for i in range(len(members)):
        member_index[members[i]] = i
    for i in range(len(members)):
        for edge in range(starts[members[i]], starts[members[i] + 1]):
            j = member_index[source[edge]]
            if j >= 0 and last_active_order[edge] > shared_orders[i, j]:
                shared_orders[i, j] = shared_orders[j, i] = last_active_order[edge]
    for i in range(len(members)):
        member_index[members[i]] = -1
    return shared_orders


@kernel()
def _sort_neighbors(gram: Floats, x: int, neighbors: Ints, ratios: Floats) -> None:
    """Sort `neighbors` by descending first-order CMI2, so that the search reaches its threshold early."""
    y = len(gram) - 1
    for i in range(len(neighbors)):
        z, j = neighbors[i], i
        xz, yz = gram[x, z], gram[y, z]
        cmi2_ratio = _compute_cmi2_ratio(1 - xz**2, 1 - yz**2, gram[x, y] - xz * yz)
        while j > 0 and ratios[j - 1] < cmi2_ratio:
            neighbors[j], ratios[j] = neighbors[j - 1], ratios[j - 1]
            j -= 1
        neighbors[j], ratios[j] = z, cmi2_ratio


@kernel()
def compute_conditional_values(
    data: tuple[Floats, ...], graph: tuple[Ints, ...], orders: Ints, genes: Ints, options: _Options
) -> Floats:
    """Return CMI2 for each edge into `genes`, or NaN where it is not tested.

    Args:
        data: `columns`, `responses` and `previous_values` of a `LaggedCorrelation`.
        graph: `starts`, `source`, `column` and `last_active_order` of a `Skeleton`.
        orders: The order at which to test each edge, or 0.
        genes: Consecutive gene indices.
        options: The value at which the search for a maximum stops, whether to return the geometric mean
            over subsets instead of the maximum, and the maximum number of subsets per edge.
    """
    inputs, responses, previous_values = data
    starts, source, column, last_active_order = graph
    stop_threshold, geometric, _ = options
    offset = starts[genes[0]]
    values = np.full(starts[genes[-1] + 1] - offset, np.nan)
    member_index = np.full(len(responses), -1)
    for y in genes:
        first, size = starts[y], starts[y + 1] - starts[y]
        max_order = 0
        for i in range(size):
            max_order = max(max_order, orders[first + i])
        if max_order == 0 or size < 2:
            continue
        edges = slice(first, first + size)
        shared_orders = _compute_last_shared_orders(source[edges], graph, member_index)
        gram = _compute_local_gram(inputs, column[edges], responses[y], previous_values[y])
        workspace = np.empty((5, max_order, size + 1)), np.empty(max_order, np.int64)
        neighbors, ratios = np.empty(size, np.int64), np.empty(size)
        for x in range(size):
            order, count = orders[first + x], 0
            if order == 0:
                continue
            for z in range(size):
                if shared_orders[x, z] >= order and last_active_order[first + z] >= order:
                    neighbors[count] = z
                    count += 1
            if count < order:
                continue
            # In a dense graph the first subset usually reaches the threshold, which saves the sorting.
            value = _search_subsets(gram, x, neighbors[:order], order, options, workspace)
            if count > order and (geometric or value < stop_threshold):
                _sort_neighbors(gram, x, neighbors[:count], ratios)
                value = _search_subsets(gram, x, neighbors[:count], order, options, workspace)
            values[first + x - offset] = value
    return values

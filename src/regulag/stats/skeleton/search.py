"""The CMI2NI skeleton: the pairs that remain dependent given every subset of their common neighbours."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.network.pair_keys import encode_pairs
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.gaussian import compute_information
from regulag.stats.skeleton.kernels import compute_conditional_values
from regulag.stats.skeleton.lagged_correlation import LaggedCorrelation
from regulag.timecourse import TimeCourse

_NEVER_REMOVED = np.iinfo(np.int16).max
_MAX_GENE_COUNT = 2**31
_MAX_OBSERVED_PAIRS = 2**22
_MAX_NULL_PAIRS = 2**23
_MAX_SURROGATE_VALUES = 2**24
_PAIR_CHUNK_SIZE = 2**18


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The edges that passed order 0, sorted by target and then source."""

    starts: Ints  # the index of each gene's first incoming edge, and the edge count
    tested_index: Ints  # the edge that is tested for this one; without lags, its reverse shares the test
    source: Ints
    target: Ints
    column: Ints  # the source at its lag, as a row of `LaggedCorrelation.columns`
    value: Floats  # the last information computed
    order: Ints  # the order of that value
    last_active_order: Ints  # the last order at which the edge makes its genes neighbours
    truncated_gene_count: int  # genes that had more than `max_neighbours` edges

    @property
    def is_kept(self) -> Bools:
        """Whether each edge is in the final skeleton."""
        return self.last_active_order == _NEVER_REMOVED


@dataclass(frozen=True, eq=False)
class SkeletonSearch:
    """A path-consistency search.

    Args:
        correlations: The observations.
        theta: The minimum information of a retained edge.
        geometric: Combine subsets by the geometric mean of CMI2 instead of its maximum.
        max_order: The maximum size of a conditioning set.
        max_subsets: The maximum number of subsets per edge and order.
        max_neighbours: The maximum number of incoming edges that a gene keeps after order 0.
    """

    correlations: LaggedCorrelation
    theta: float
    geometric: bool
    max_order: int
    max_subsets: int
    max_neighbours: int

    def build_skeleton(self, time_course: TimeCourse, runner: Runner) -> Skeleton:
        """Run CMI2NI on `time_course`, in blocks on `runner`.

        The neighbours are frozen at each order, so that the gene order has no effect.
        """
        blocks = split_genes(_list_nodes(time_course), self.correlations)
        results = runner.map(_test_marginals, (self, time_course.regulators), blocks, "order 0")
        columns = zip(*(result.values() for result in results), strict=True)
        source, target, column, value, truncated = map(np.concatenate, columns)
        order, last_order = np.zeros(len(source), np.int16), np.full(len(source), _NEVER_REMOVED, np.int16)
        starts = np.searchsorted(target, np.arange(len(time_course.genes) + 1))
        tested = np.arange(len(source))
        if not self.correlations.delayed:
            tested = np.maximum(tested, find_reverse_edges(source, target))
        skeleton = Skeleton(starts, tested, source, target, column, value, order, last_order, truncated.sum())
        # The mean, the pair and a previous value each use a degree of freedom. A higher order is singular.
        max_supported_order = self.correlations.responses.shape[1] - 3 - self.correlations.delayed
        for level in range(1, min(self.max_order, max_supported_order) + 1):
            is_due = skeleton.is_kept & (order == level - 1)
            values = self._test_edges(skeleton, is_due * np.int16(level), runner)
            if not (is_tested := ~np.isnan(values)).any():
                break
            value[is_tested] = values[is_tested]
            order += is_tested
            last_order[values < self.theta] = level
        return skeleton

    def compute_final_values(self, skeleton: Skeleton, runner: Runner) -> Floats:
        """Return the values of `skeleton` without early stopping at the first subset that reaches theta.

        `runner` executes the blocks of tests.
        """
        if self.geometric:
            return skeleton.value
        exhaustive, orders = replace(self, theta=math.inf), skeleton.order * skeleton.is_kept
        return np.fmax(exhaustive._test_edges(skeleton, orders, runner), skeleton.value)

    def _test_edges(self, skeleton: Skeleton, orders: Ints, runner: Runner) -> Floats:
        """Return CMI2 of each edge at its order, or NaN where that is 0."""
        orders = orders * (skeleton.tested_index == np.arange(len(orders)))
        if not orders.any():
            return np.full(len(orders), np.nan)
        degree, max_order = np.diff(skeleton.starts), int(orders.max())
        subset_counts = [min(math.comb(n, max_order), self.max_subsets) for n in range(degree.max() + 1)]
        gram_seconds = degree * (5e-9 + 1e-10 * self.correlations.responses.shape[1])
        blocks = split_by_cost(degree * (gram_seconds + np.array(subset_counts)[degree] * 3e-8))
        results = runner.map(_test_conditionals, (self, skeleton, orders), blocks, f"order {max_order}")
        return np.concatenate([result["value"] for result in results])[skeleton.tested_index]


def find_reverse_edges(source: Ints, target: Ints) -> Ints:
    """Return the index of each edge's reverse, or -1. Edges are sorted by `target` and then `source`."""
    keys = np.append(encode_pairs(target, source, _MAX_GENE_COUNT), _MAX_GENE_COUNT**2)
    reverse_keys = encode_pairs(source, target, _MAX_GENE_COUNT)
    indices = np.searchsorted(keys, reverse_keys)
    return np.where(keys[indices] == reverse_keys, indices, -1)


def add_reverse_edges(source: Ints, target: Ints, regulators: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the unique edges and reverse edges that start at `regulators`, sorted by target and source.

    The third array is each edge's index in the input, plus the input's length if it was reversed.
    """
    source, target = np.r_[source, target], np.r_[target, source]
    _, rows = np.unique(encode_pairs(target, source, _MAX_GENE_COUNT), return_index=True)
    rows = rows[np.isin(source[rows], regulators)]
    return source[rows], target[rows], rows


def locate_incoming_edges(edges: Columns, genes: Ints, regulators: Ints) -> tuple[Ints, tuple[Ints, Ints]]:
    """Return the rows of sorted `edges` into `genes`, and their indices in `genes` and `regulators`."""
    rows = np.arange(*np.searchsorted(edges["target"], [genes[0], genes[-1] + 1]))
    rows = rows[np.isin(edges["target"][rows], genes)]
    source, target = edges["source"][rows], edges["target"][rows]
    return rows, (np.searchsorted(genes, target), np.searchsorted(regulators, source))


def split_genes(genes: Ints, correlations: LaggedCorrelation) -> list[Ints]:
    """Split `genes` into blocks for a pass over their `correlations` with all regulators."""
    lag_count, regulator_count, observation_count = correlations.inputs.shape
    seconds = lag_count * regulator_count * (1e-7 + 2e-10 * observation_count)
    return [genes[block] for block in split_into_blocks(len(genes), seconds)]


def split_by_cost(seconds: Floats) -> list[slice]:
    """Like `split_into_blocks`, for items with individual costs in `seconds`."""
    mean, offsets = float(seconds.mean()), np.cumsum(seconds) - seconds
    starts = np.searchsorted(offsets, [block.start * mean for block in split_into_blocks(len(seconds), mean)])
    return [slice(*ends) for ends in pairwise(np.unique(np.r_[starts, len(seconds)]).tolist())]


def estimate_theta(
    time_course: TimeCourse, correlations: LaggedCorrelation, error_rate: float, seed: int
) -> float:
    """Return the information threshold whose false discovery rate is `error_rate`. It may be infinite.

    The observed `correlations` are compared with those of surrogates of `time_course`, drawn with `seed`.
    """
    # These import SciPy, which an explicit theta does not need.
    from regulag.stats.surrogates import draw_surrogates
    from regulag.stats.thresholds import estimate_null_threshold

    def score_surrogates(regulators: Ints, samples: Floats) -> Floats:
        null_correlations = correlations.replace_targets(time_course, regulators, samples)
        return compute_information(null_correlations.find_best_lag(slice(None))[0])

    time_course, regulators = replace(time_course, targets=_list_nodes(time_course)), time_course.regulators
    rng = np.random.default_rng(seed)
    genes = rng.permutation(time_course.targets)[: _MAX_OBSERVED_PAIRS // len(regulators)]
    chunks = np.array_split(genes, math.ceil(len(genes) * len(regulators) / _PAIR_CHUNK_SIZE))
    strongest = np.concatenate([correlations.find_best_lag(chunk)[0] for chunk in chunks])
    observed = compute_information(strongest[genes[:, None] != regulators])
    max_pairs = min(_MAX_NULL_PAIRS, len(regulators) * _MAX_SURROGATE_VALUES // len(time_course.samples))
    draw = partial(draw_surrogates, keep_values=False)
    return estimate_null_threshold(time_course, score_surrogates, observed, error_rate, seed, max_pairs, draw)


def _list_nodes(time_course: TimeCourse) -> Ints:
    """Return the genes of the skeleton. Regulators that are not targets can be common neighbours."""
    return np.union1d(time_course.targets, time_course.regulators)


def _test_marginals(shared: tuple[SkeletonSearch, Ints], genes: Ints) -> Columns:
    search, regulators = shared
    correlation, lag_index = search.correlations.find_best_lag(genes)
    value = np.where(genes[:, None] != regulators, compute_information(correlation), -1)
    passed = value >= search.theta
    is_truncated = passed.sum(axis=1) > search.max_neighbours
    for row in np.flatnonzero(is_truncated):
        passed[row, np.argsort(-value[row], kind="stable")[search.max_neighbours :]] = False
    rows, columns = np.nonzero(passed)
    return {
        "source": regulators[columns],
        "target": genes[rows],
        "column": lag_index[passed] * len(regulators) + columns,
        "value": value[passed],
        "is_truncated": is_truncated,
    }


def _test_conditionals(shared: tuple[SkeletonSearch, Skeleton, Ints], block: slice) -> Columns:
    search, skeleton, orders = shared
    data = search.correlations.columns, search.correlations.responses, search.correlations.previous_values
    graph = skeleton.starts, skeleton.source, skeleton.column, skeleton.last_active_order
    options = float(search.theta), search.geometric, search.max_subsets
    return {"value": compute_conditional_values(data, graph, orders, np.r_[block], options)}

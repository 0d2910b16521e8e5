"""TDBN: a dynamic Bayesian network whose candidates and lags come from when each gene first changes."""

import math
from dataclasses import dataclass

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Array, Columns, Floats, Ints
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.baselines.correlation_filter import CorrelationFilter, declare_error_rate
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Tdbn(Method):
    """Zou and Conzen's time-delayed dynamic Bayesian network.

    A candidate changes no later than its target, and the difference is the lag. Expression is binarised at
    each gene's mean, and regulators are added greedily while they raise the target's marginal likelihood.
    """

    min_transitions = 3
    citation = "Zou and Conzen (2005), Bioinformatics 21(1):71-79"

    change: float = parameter(1.0, "Minimum change from the first value, in standard deviations.", low=0)
    max_lag: int = parameter(5, "Maximum lag, in sampling steps. Longer lags are clipped.", low=1)
    max_regulators: int = parameter(3, "Maximum number of regulators per target.", low=1, high=10)
    error_rate: float = declare_error_rate(1.0)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Select the lagged regulators of each target of `time_course`, on `runner`."""
        duration = max(np.ptp(time_course.times[rows]) for rows in time_course.series_rows)
        lags = tuple(range(1, min(self.max_lag, int(duration / time_course.step + 1e-6)) + 1))
        # A correlation over a few points is large by chance, and would hide those at the shorter lags.
        transitions = time_course.n_transitions
        is_supported = [2 * len(time_course.lagged(lag, time_course.times)[1]) > transitions for lag in lags]
        filter_lags = tuple(lag for lag in lags if lag == 1 or is_supported[lag - 1])
        edge_filter = CorrelationFilter.fit(time_course, filter_lags, self.error_rate, runner.seed)
        states = np.stack([_binarize_states(time_course, lag) for lag in (0, *lags)])
        shared = edge_filter, _find_onsets(time_course, self.change), states, self.max_regulators
        seconds = len(time_course.regulators) * (5e-7 + 5e-9 * time_course.n_transitions)
        blocks = split_into_blocks(len(time_course.targets), seconds)
        return edge_filter.build_findings(
            concatenate_blocks(runner.map(_score_block, shared, blocks, "tdbn"))
        )


def _find_onsets(time_course: TimeCourse, change: float) -> Floats:
    """Return the time of the first change in steps, or NaN, as genes by series."""
    threshold = change * compute_std(time_course.values) * (1 - 1e-9)
    onsets = []
    for rows in time_course.series_rows:
        has_changed = np.abs(time_course.values[rows] - time_course.values[rows.start]) > threshold
        first_times = time_course.times[rows][has_changed.argmax(axis=0)]
        onsets.append(np.where(has_changed.any(axis=0), first_times, np.nan))
    return np.column_stack(onsets) / time_course.step


def _binarize_states(time_course: TimeCourse, lag: int) -> Array:
    """Return whether a gene was above its mean `lag` steps before each transition's end.

    Before a series starts, each gene holds its first value.
    """
    points = np.arange(len(time_course.times), dtype=float)
    earlier = time_course.values[np.searchsorted(time_course.series, time_course.series)]
    earlier[time_course.lagged(lag, points)[1].astype(int)] = time_course.lagged(lag)[0]
    threshold = time_course.values.mean(axis=0) + 1e-9 * compute_std(time_course.values)
    is_transition_end = np.diff(time_course.series, prepend=-1) == 0
    return np.ascontiguousarray((earlier[is_transition_end] > threshold).T, dtype=np.uint8)


def _score_block(shared: tuple[CorrelationFilter, Floats, Array, int], block: slice) -> Columns:
    edge_filter, onsets, states, max_parents = shared
    regulators, targets = edge_filter.time_course.regulators, edge_filter.time_course.targets[block]
    lags = _estimate_lags(onsets, regulators, targets, len(states) - 1)
    log_factorials = np.array([math.lgamma(count + 1) for count in range(states.shape[2] + 2)])
    gains, selected, sign = _select_regulators(states, regulators, targets, lags, max_parents, log_factorials)
    score = np.logaddexp(0, gains)  # the log Bayes factor where it is large, and above 0 for every candidate
    return edge_filter.select_edges(
        targets, score, selected=selected, sign=sign, lag=np.where(lags > 0, lags, np.nan)
    )


@kernel()
def _estimate_lags(onsets: Floats, regulators: Ints, targets: Ints, max_lag: int) -> Ints:
    """Return the median onset difference over series, clipped to 1..`max_lag`, or 0 for a non-candidate."""
    lags = np.zeros((len(targets), len(regulators)), np.int64)
    differences = np.empty(onsets.shape[1])
    for row, target in enumerate(targets):
        for column, regulator in enumerate(regulators):
            count = 0
            for series in range(onsets.shape[1]):
                difference = onsets[target, series] - onsets[regulator, series]
                if not np.isnan(difference):
                    index, count = count, count + 1
                    while index and differences[index - 1] > difference:
                        differences[index] = differences[index - 1]
                        index -= 1
                    differences[index] = difference
            if count and regulator != target:
                median = (differences[(count - 1) // 2] + differences[count // 2]) / 2 + 1e-6
                if median >= 0:
                    lags[row, column] = min(max(int(median + 0.5), 1), max_lag)
    return lags


@kernel(inline="always")
def _compute_log_evidence(low_count: int, high_count: int, log_factorials: Floats) -> float:
    """Return the log marginal likelihood of binary counts under a uniform prior."""
    return log_factorials[low_count] + log_factorials[high_count] - log_factorials[low_count + high_count + 1]


@kernel()
def _select_regulators(
    states: Array, regulators: Ints, targets: Ints, lags: Ints, max_regulators: int, log_factorials: Floats
) -> tuple[Floats, Array, Array]:
    """Return each candidate's last gain in log marginal likelihood, whether it was selected, and its sign."""
    gains = np.full(lags.shape, -np.inf)
    selected, sign = np.zeros(lags.shape, np.bool_), np.zeros(lags.shape, np.int8)
    sample_count = states.shape[2]
    counts = np.empty(2 << max_regulators, np.int64)
    for row, target in enumerate(targets):
        # The lowest bit of a cell is the target's state, and each selected regulator adds a higher bit.
        cells = states[0, target].astype(np.int64)
        current = _compute_log_evidence(cells.sum(), sample_count - cells.sum(), log_factorials)
        for parent_count in range(max_regulators):
            bit, best, best_gain = 2 << parent_count, -1, 1e-9
            for column, regulator in enumerate(regulators):
                if lags[row, column] == 0 or selected[row, column]:
                    continue
                state = states[lags[row, column], regulator]
                counts[: 2 * bit] = 0
                for sample in range(sample_count):
                    counts[cells[sample] + bit * state[sample]] += 1
                gain = -current
                for cell in range(0, 2 * bit, 2):
                    gain += _compute_log_evidence(counts[cell], counts[cell + 1], log_factorials)
                gains[row, column] = gain
                if parent_count == 0:
                    sign[row, column] = np.sign(counts[0] * counts[3] - counts[1] * counts[2])
                if gain > best_gain:
                    best, best_gain = column, gain
            if best < 0:
                break
            selected[row, best] = True
            current += best_gain
            for sample in range(sample_count):
                cells[sample] += bit * states[lags[row, best], regulators[best], sample]
    return gains, selected, sign

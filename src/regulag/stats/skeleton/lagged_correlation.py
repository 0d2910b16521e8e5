"""Correlations of regulators with targets, at the same time or at the best of several lags."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Floats, Ints
from regulag.stats.gaussian import VARIATION_TOLERANCE, regress_out, standardize_rows
from regulag.timecourse import TimeCourse

MIN_TRANSITIONS = 4  # for a partial correlation given one other variable


class LaggedValues(NamedTuple):
    """The regulators at one lag before each point. Before its start, a series holds its first value."""

    values: Floats  # points by regulators
    valid_points: Ints  # those at least that lag after the start of their series


@dataclass(frozen=True, eq=False)
class LaggedCorrelation:
    """Standardised rows over the same observations. Correlations are partial, given `previous_values`."""

    inputs: Floats  # lags by regulators by observations
    responses: Floats  # genes by observations, with `previous_values` regressed out
    previous_values: Floats  # each gene at its previous time point, or zeros unless `delayed`
    delayed: bool

    @classmethod
    def from_samples(cls, time_course: TimeCourse) -> Self:
        """Use each sample of `time_course` as an observation."""
        rows = standardize_rows(time_course.samples)
        return cls(rows[None, time_course.regulators], rows, np.zeros(rows.shape), delayed=False)

    @classmethod
    def from_transitions(cls, time_course: TimeCourse, lags: list[LaggedValues]) -> Self:
        """Use each transition of `time_course` as an observation, with every regulator at each of `lags`."""
        ends = find_transition_ends(time_course)
        inputs = np.stack([standardize_rows(lag.values[ends]) for lag in lags])
        return cls(inputs, *_standardize_transitions(time_course, time_course.values), delayed=True)

    @property
    def columns(self) -> Floats:
        """The inputs with the lags concatenated."""
        return self.inputs.reshape(-1, self.inputs.shape[2])

    def replace_targets(self, time_course: TimeCourse, regulators: Ints, samples: Floats) -> Self:
        """Restrict the inputs to `regulators` (gene indices), and use the columns of `samples` as targets.

        The rows of `samples` are the samples of `time_course`.
        """
        if self.delayed:
            responses, previous = _standardize_transitions(time_course, time_course.point_means(samples))
        else:
            responses, previous = standardize_rows(samples), np.zeros(samples.T.shape)
        inputs = self.inputs[:, np.searchsorted(time_course.regulators, regulators)]
        return replace(self, inputs=inputs, responses=responses, previous_values=previous)

    def find_best_lag(self, genes: Ints | slice) -> tuple[Floats, Ints]:
        """Return each pair's strongest correlation and the index of its lag, as `genes` by regulators."""
        inputs = self.inputs.transpose(0, 2, 1)
        products = self.responses[genes] @ inputs
        confounding = self.previous_values[genes] @ inputs if self.delayed else np.zeros(products.shape)
        return _select_strongest_lag(products, confounding)


class MarginalCorrelation:
    """The correlation of a regulator with a target's later values, unconditioned.

    Args:
        time_course: The prepared data.
        lags: The regulators at each candidate lag.
    """

    def __init__(self, time_course: TimeCourse, lags: list[LaggedValues]) -> None:
        self._earlier = [standardize_rows(lag.values[lag.valid_points]) for lag in lags]
        self._later = [standardize_rows(time_course.values[lag.valid_points]) for lag in lags]

    def find_best_lag(self, genes: Ints) -> tuple[Floats, Ints]:
        """Return each pair's strongest correlation and the index of its lag, as `genes` by regulators."""
        products = np.stack([y[genes] @ x.T for x, y in zip(self._earlier, self._later, strict=True)])
        return _select_strongest_lag(products, np.zeros(products.shape))


LagSelector = LaggedCorrelation | MarginalCorrelation


@kernel()
def _select_strongest_lag(products: Floats, confounding: Floats) -> tuple[Floats, Ints]:
    """Return the partial correlation of maximum absolute value, and its lag index. The first wins a tie.

    Args:
        products: Dot products of responses and inputs, as lags by genes by regulators.
        confounding: The correlation of each input with the covariate that was regressed out of the response.
    """
    lag_count, row_count, column_count = products.shape
    best, index = np.zeros((row_count, column_count)), np.zeros((row_count, column_count), np.int64)
    for row in range(row_count):
        for lag in range(lag_count):
            for column in range(column_count):
                residual_variance = max(1 - confounding[lag, row, column] ** 2, VARIATION_TOLERANCE)
                correlation = min(max(products[lag, row, column] / np.sqrt(residual_variance), -1.0), 1.0)
                is_better = abs(correlation) > abs(best[row, column]) + VARIATION_TOLERANCE
                best[row, column] = correlation if is_better else best[row, column]
                index[row, column] = lag if is_better else index[row, column]
    return best, index


def find_transition_ends(time_course: TimeCourse) -> Ints:
    """Return the points of `time_course` that follow another in their series."""
    return np.flatnonzero(np.diff(time_course.series) == 0) + 1


def lag_regulators(time_course: TimeCourse, max_lag: int) -> list[LaggedValues]:
    """Lag the regulators of `time_course` by 1 to `max_lag` steps.

    A lag above 1 must leave four pairs and a third of the transitions.
    """
    if time_course.n_transitions < MIN_TRANSITIONS:
        return []
    lags: list[LaggedValues] = []
    series = time_course.series
    indexed = np.column_stack([np.arange(len(series)), time_course.values[:, time_course.regulators]])
    for lag in range(1, max_lag + 1):
        earlier, later = time_course.lagged(lag, indexed)
        if lags and len(later) < max(MIN_TRANSITIONS, time_course.n_transitions / 3):
            break
        valid_points, values = later[:, 0].astype(np.int64), indexed[np.searchsorted(series, series), 1:]
        values[valid_points] = earlier[:, 1:]
        lags.append(LaggedValues(values, valid_points))
    return lags


def _standardize_transitions(time_course: TimeCourse, values: Floats) -> tuple[Floats, Floats]:
    """Return the end of each transition with its start regressed out, and its start."""
    ends = find_transition_ends(time_course)
    previous = standardize_rows(values[ends - 1])
    return regress_out(standardize_rows(values[ends]), previous), previous

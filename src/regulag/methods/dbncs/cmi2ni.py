"""CMI2NI: an undirected network from conditional mutual inclusive information."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from regulag._utils.typing import Columns, Ints
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.edge_selection import concatenate_blocks, format_empty_network_note, select_edges
from regulag.parallel import Runner
from regulag.stats.gaussian import compute_information
from regulag.stats.skeleton.lagged_correlation import LaggedCorrelation
from regulag.stats.skeleton.search import (
    Skeleton,
    SkeletonSearch,
    add_reverse_edges,
    estimate_theta,
    locate_incoming_edges,
    split_genes,
)
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class SkeletonMethod(Method):
    """The parameters and reports of the methods that begin with a CMI2NI skeleton."""

    theta: float | None = parameter(
        None, "Minimum information of a pair, in nats. By default it is estimated at error_rate.", low=0
    )
    error_rate: float = parameter(0.05, "False discovery rate of the default theta.", low=0, high=1)
    max_order: int = parameter(8, "Maximum size of a conditioning set, if the samples support it.", low=0)
    combine: Literal["max", "geometric"] = parameter(
        "max", "Test a pair by the maximum or the geometric mean of CMI2 over the subsets."
    )
    max_subsets: int = parameter(1000, "Maximum number of subsets per pair and order.", low=1, high=1e15)
    max_neighbours: int = parameter(100, "Maximum number of regulators per gene after order 0.", low=1)

    def _create_search(
        self, time_course: TimeCourse, correlations: LaggedCorrelation, runner: Runner
    ) -> SkeletonSearch:
        theta = self.theta
        if theta is None:
            theta = estimate_theta(time_course, correlations, self.error_rate, runner.seed)
        limits = self.max_order, self.max_subsets, self.max_neighbours
        return SkeletonSearch(correlations, theta, self.combine == "geometric", *limits)

    def _summarize_skeleton(self, skeleton: Skeleton, theta: float) -> tuple[dict[str, Any], list[str]]:
        """Return the fitted values, and notes on an empty or truncated skeleton."""
        order, notes = int(skeleton.order.max(initial=0)), []
        if math.isinf(theta):
            cause = f"at order 0 of the skeleton, no pair is significant at error_rate={self.error_rate:g}"
            notes.append(format_empty_network_note(cause, "Add samples, raise error_rate or set theta"))
        elif not skeleton.is_kept.any():
            cause = f"no pair reaches theta={theta:.3g} at order {order} of the skeleton"
            notes.append(format_empty_network_note(cause, "Lower theta"))
        if count := skeleton.truncated_gene_count:
            notes.append(
                f"{count:,} genes had more than max_neighbours={self.max_neighbours} regulators "
                "above theta, and kept the strongest. Raise theta, or list fewer regulators."
            )
        return {"theta": None if math.isinf(theta) else theta, "order": order}, notes


@dataclass(frozen=True, kw_only=True)
class Cmi2ni(SkeletonMethod):
    """Pairs that remain dependent given their common neighbours, by Gaussian information. Undirected."""

    directed = False
    citation = "Zhang et al. 2015, Nucleic Acids Research 43:e31"

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Build and score the undirected skeleton of `time_course`, on `runner`."""
        correlations = LaggedCorrelation.from_samples(time_course)
        search = self._create_search(time_course, correlations, runner)
        skeleton = search.build_skeleton(time_course, runner)
        source, target, rows = add_reverse_edges(skeleton.source, skeleton.target, time_course.regulators)
        values = search.compute_final_values(skeleton, runner)
        columns: Columns = {"value": values, "kept": skeleton.is_kept, "order": skeleton.order}
        tested = {name: np.tile(column, 2)[rows] for name, column in columns.items()}
        shared = time_course, search, tested | {"source": source, "target": target}
        results = runner.map(_score_block, shared, split_genes(time_course.targets, correlations), "cmi2ni")
        fitted, notes = self._summarize_skeleton(skeleton, search.theta)
        return Findings(concatenate_blocks(results), fitted=fitted, notes=notes)


def _score_block(shared: tuple[TimeCourse, SkeletonSearch, Columns], targets: Ints) -> Columns:
    time_course, search, tested = shared
    correlation, _ = search.correlations.find_best_lag(targets)
    # Pairs beyond `max_neighbours` were not tested. They rank just below the skeleton.
    information = compute_information(correlation)
    score = np.minimum(information, search.theta * (1 - 1e-6 / (1 + information)))
    called, order = np.zeros(score.shape, dtype=bool), np.zeros(score.shape, dtype=np.int16)
    rows, cells = locate_incoming_edges(tested, targets, time_course.regulators)
    score[cells], called[cells], order[cells] = (tested[name][rows] for name in ("value", "kept", "order"))
    sign = np.sign(correlation).astype(np.int8)
    return select_edges(time_course, targets, score=score, called=called, sign=sign, order=order)

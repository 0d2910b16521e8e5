"""ARACNE: mutual information, without the weakest edge of every triangle."""

from dataclasses import dataclass

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.baselines.correlation_filter import CorrelationFilter, declare_error_rate
from regulag.methods.baselines.spearman import MAX_R_SQUARED, Spearman, convert_to_information
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.row_products import dot_rows
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Aracne(Method):
    """ARACNE on Spearman's correlation, as in minet. A pair that is indirect scores 0."""

    directed = False
    citation = "Margolin et al. (2006), BMC Bioinformatics 7(Suppl 1):S7"

    eps: float = parameter(0.0, "Tolerance of the data-processing inequality, in nats.", low=0)
    error_rate: float = declare_error_rate(1.0)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `time_course` on `runner`, pruning the weakest edge of each triangle."""
        edge_filter = CorrelationFilter.fit(time_course, (0,), self.error_rate, runner.seed)
        seconds = len(time_course.regulators) * (1e-7 + 1e-9 * len(time_course.samples))
        blocks = split_into_blocks(len(time_course.targets), seconds)
        shared = edge_filter, Spearman(time_course.samples), self.eps
        return edge_filter.build_findings(
            concatenate_blocks(runner.map(_score_block, shared, blocks, "aracne"))
        )


def _score_block(shared: tuple[CorrelationFilter, Spearman, float], block: slice) -> Columns:
    edge_filter, spearman, eps = shared
    regulators, targets = edge_filter.time_course.regulators, edge_filter.time_course.targets[block]
    r_squared = spearman.compute_r_squared(targets, regulators)
    # The squared correlation that lies `eps` nats above each of these.
    thresholds = r_squared - (1 - r_squared) * np.expm1(-2 * eps)
    ranks, squares, order = spearman.ranks, spearman.sums_of_squares, np.argsort(-r_squared, axis=1)
    is_direct = _find_direct_edges(ranks, squares, regulators, r_squared, thresholds, order)
    score = np.where(is_direct, convert_to_information(r_squared), 0)
    return edge_filter.select_edges(targets, score, selected=is_direct)


@kernel()
def _find_direct_edges(
    ranks: Floats, squares: Floats, regulators: Ints, r_squared: Floats, thresholds: Floats, order: Ints
) -> Bools:
    """Return, as targets by regulators, whether no third gene is more correlated with both.

    The genes most correlated with the target are tried first, and one of the first few rejects nearly every
    pair. So the third side of a triangle is computed on demand, and no matrix of all pairs is needed.
    """
    is_direct = np.ones(r_squared.shape, np.bool_)
    for row in range(len(r_squared)):
        for column, gene in enumerate(regulators):
            threshold = thresholds[row, column]
            for candidate in order[row]:
                if r_squared[row, candidate] <= threshold:
                    break
                third = regulators[candidate]
                product = dot_rows(ranks, gene, third)
                third_side = product * product / (squares[gene] * squares[third])
                if min(third_side, MAX_R_SQUARED) > threshold:
                    is_direct[row, column] = False
                    break
    return is_direct

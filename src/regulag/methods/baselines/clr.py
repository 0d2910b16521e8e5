"""CLR: mutual information, measured against the background of both genes."""

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Floats
from regulag.methods.base import Findings, Method
from regulag.methods.baselines.correlation_filter import (
    CorrelationFilter,
    declare_edges_per_target,
    declare_error_rate,
)
from regulag.methods.baselines.spearman import Spearman, convert_to_information
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, split_into_blocks
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Clr(Method):
    """Context likelihood of relatedness, on the mutual information of Spearman's correlation."""

    directed = False
    citation = "Faith et al. (2007), PLoS Biology 5(1):e8"

    edges_per_target: float = declare_edges_per_target()
    error_rate: float = declare_error_rate(0.2)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `time_course` on `runner`, against the background of each gene."""
        spearman = Spearman(time_course.samples)
        seconds = len(time_course.genes) * (1e-7 + 1e-10 * len(time_course.samples))
        blocks = split_into_blocks(len(time_course.genes), seconds)
        background = concatenate_blocks(runner.map(_compute_background, spearman, blocks, "clr background"))
        edge_filter = CorrelationFilter.fit(time_course, (0,), self.error_rate, runner.seed)
        shared = edge_filter, spearman, background["mean"], background["std"]
        blocks = split_into_blocks(len(time_course.targets), seconds)
        edges = concatenate_blocks(runner.map(_score_block, shared, blocks, "clr"))
        return edge_filter.build_findings(edges, per_target=self.edges_per_target)


def _compute_background(spearman: Spearman, block: slice) -> Columns:
    genes = np.arange(len(spearman.ranks))
    values = convert_to_information(spearman.compute_r_squared(genes[block], genes))
    return {"mean": values.mean(axis=1), "std": np.maximum(values.std(axis=1), 1e-12)}


def _score_block(shared: tuple[CorrelationFilter, Spearman, Floats, Floats], block: slice) -> Columns:
    edge_filter, spearman, mean, std = shared
    regulators, targets = edge_filter.time_course.regulators, edge_filter.time_course.targets[block]
    values = convert_to_information(spearman.compute_r_squared(targets, regulators))
    target_z = np.maximum(values - mean[targets, None], 0) / std[targets, None]
    regulator_z = np.maximum(values - mean[regulators], 0) / std[regulators]
    return edge_filter.select_edges(targets, np.sqrt(target_z**2 + regulator_z**2))

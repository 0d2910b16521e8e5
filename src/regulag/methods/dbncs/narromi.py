"""NARROMI: a filter on mutual information, then recursive optimisation."""

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Floats
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.edge_selection import concatenate_blocks, format_empty_network_note, select_edges
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.gaussian import compute_information, standardize_rows
from regulag.stats.lad_lasso import fit_recursive_lad_lasso
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Narromi(Method):
    """Sparse robust regression on the regulators that share information with a target, as published."""

    citation = "Zhang et al. 2013, Bioinformatics 29:106"

    theta: float = parameter(0.05, "Minimum mutual information of a regulator in the fit.", low=0)
    theta0: float = parameter(0.05, "Minimum absolute coefficient that the next fit keeps.", low=0)
    penalty: float = parameter(1.0, "Weight of the L1 penalty (lambda).", low=0)
    omega: float = parameter(0.6, "Weight of the coefficient against the information.", low=0, high=1)
    threshold: float = parameter(0.05, "Minimum score of a called edge.", low=0)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Regress each target of `time_course` on its informative regulators, on `runner`."""
        rows = standardize_rows(time_course.samples)
        seconds = 5e-5 + 5e-7 * len(time_course.regulators) * len(time_course.samples)
        blocks = split_into_blocks(len(time_course.targets), seconds)
        shared = (self, time_course, rows, rows[time_course.regulators])
        edges = concatenate_blocks(runner.map(_fit_targets, shared, blocks, "narromi"))
        if edges["called"].any():
            return Findings(edges)
        cause, fix = f"no pair passes the information filter, theta={self.theta:g}", "Lower theta"
        if (edges["information"] >= self.theta).any():
            cause, fix = f"no score reaches threshold={self.threshold:g}", "Lower threshold"
        return Findings(edges, notes=[format_empty_network_note(cause, fix)])


def _fit_targets(shared: tuple[Narromi, TimeCourse, Floats, Floats], block: slice) -> Columns:
    method, time_course, rows, regulator_rows = shared
    targets = time_course.targets[block]
    correlation = rows[targets] @ regulator_rows.T
    information = compute_information(correlation)
    passed = (information >= method.theta) & (targets[:, None] != time_course.regulators)
    fitted = np.zeros(information.shape)
    target_index, columns = np.nonzero(passed)
    samples = time_course.samples.T
    problems = samples[targets], samples[time_course.regulators[columns]], target_index
    fitted[passed] = fit_recursive_lad_lasso(*problems, method.penalty, method.theta0)
    score = np.where(passed, method.omega * np.abs(fitted) + (1 - method.omega) * information, information)
    sign = np.sign(np.where(fitted != 0, fitted, correlation)).astype(np.int8)
    coefficient = np.where(np.abs(fitted) >= method.theta0, fitted, 0)
    others = {"sign": sign, "coefficient": coefficient, "information": information}
    called = passed & (score >= method.threshold)
    return select_edges(time_course, targets, score=score, called=called, **others)

"""MICRAT: a graph of maximal information coefficients, pruned in triangles and directed by entropy."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from regulag._utils.typing import Array, Columns, Ints
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.edge_selection import concatenate_blocks, format_empty_network_note
from regulag.methods.micrat.direction import MIN_LAGGED_PAIRS, EdgeOrienter, orient_pairs
from regulag.methods.micrat.graph import CandidatePairs, compute_edge_score, unpack_mic
from regulag.methods.micrat.triangles import unpack_endpoints
from regulag.network.pair_keys import encode_pairs
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.mic.estimator import MicEstimator
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Micrat(Method):
    """Joins genes by the maximal information coefficient (MIC), prunes triangles and directs the rest."""

    min_transitions = MIN_LAGGED_PAIRS
    citation = "Yang et al. 2018, BMC Systems Biology 12(Suppl 7):115"
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"lagged_information": "marks", "cmi_tolerance": 0.0}
    }

    preset: Literal["default", "paper"] = parameter(
        "default", "paper binarises before it orients and prunes only at zero. Other parameters override it."
    )
    theta: float | None = parameter(
        None, "Minimum MIC of an edge. By default it is estimated at error_rate.", low=0, high=1
    )
    error_rate: float = parameter(0.05, "False discovery rate of the default theta.", low=0, high=1)
    cmi_tolerance: float = parameter(
        0.03, "Minimum conditional mutual information of an edge in a triangle. 0 keeps all.", low=0
    )
    z_threshold: float = parameter(1.2, "Minimum absolute z-score of a binary 1 (the paper's k).", low=0)
    lag: int = parameter(1, "Delay of the time-series mutual information, in sampling steps.", low=0)
    lagged_information: Literal["gaussian", "marks"] = parameter(
        "gaussian", "Take the time-series mutual information from the values, or from the binarised values."
    )
    alpha: float = parameter(0.6, "MIC's grids have at most samples ** alpha cells.", low=0, high=1)
    c: float = parameter(15.0, "MIC chooses its columns among at most c times as many clumps.", low=0)
    backend: Literal["numba", "minepy"] = parameter(
        "numba", "The MIC implementation. minepy gives the same values more slowly, and must be installed."
    )

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Join the genes of `time_course` by MIC on `runner`, then prune and orient the edges."""
        orienter = EdgeOrienter(time_course, self.lag, self.z_threshold, self.lagged_information == "marks")
        estimator = MicEstimator(self.alpha, self.c, self.backend)
        pairs = CandidatePairs.from_time_course(time_course, estimator, runner)
        theta = pairs.estimate_theta(self.error_rate, runner) if self.theta is None else self.theta
        listed, graph = pairs.build_graph(theta, runner)
        unpruned_count, packed = graph.edge_count, graph.prune_triangles(self.cmi_tolerance, runner)
        del graph  # frees the unpruned edges, which far outnumber the retained ones

        blocks = _split_by_target(time_course, listed, packed)
        edges = concatenate_blocks(
            runner.map(_score_block, (time_course, orienter, self.lag), blocks, "directions")
        )
        fitted_theta = theta if math.isfinite(theta) else None
        fitted = {"theta": fitted_theta, "n_joined": unpruned_count, "n_kept": len(packed)}
        notes = (
            [] if edges["called"].any() else [self._explain_empty_network(edges["mic"].max(), unpruned_count)]
        )
        return Findings(edges, fitted=fitted, notes=notes)

    def _explain_empty_network(self, max_mic: float, unpruned_count: int) -> str:
        # Pruning cannot be the cause, as it drops a target's edge only in favour of another.
        if unpruned_count:
            cause, fix = "the direction step, every edge points away from the targets", "Add targets"
        elif self.theta is None:
            cause = f"the MIC threshold, no pair is significant at error_rate={self.error_rate:g}"
            fix = f"Raise error_rate, or set theta (the maximum MIC is {max_mic:.3f})"
        else:
            cause = f"the MIC threshold, no pair reaches theta={self.theta:g}"
            fix = f"Lower theta (the maximum MIC is {max_mic:.3f})"
        return format_empty_network_note(f"at {cause}", fix)


def _split_by_target(
    time_course: TimeCourse, listed: Columns, packed: Array
) -> list[tuple[Columns, Columns]]:
    """Return the candidate directions of the `packed` edges, and the `listed` pairs, by block of targets."""
    genes, partners = unpack_endpoints(packed, len(time_course.genes))
    graph = {
        "source": np.r_[partners, genes],
        "target": np.r_[genes, partners],
        "mic": np.tile(unpack_mic(packed), 2),
    }
    targets = time_course.targets
    rows = np.flatnonzero(
        np.isin(graph["source"], time_course.regulators) & np.isin(graph["target"], targets)
    )
    rows = rows[np.argsort(graph["target"][rows])]
    graph = {name: column[rows] for name, column in graph.items()}
    seconds = (len(rows) + len(listed["target"])) / len(targets) * (3e-7 + 5e-9 * len(time_course.samples))
    blocks = (targets[block] for block in split_into_blocks(len(targets), seconds))
    return [(_slice_targets(graph, block), _slice_targets(listed, block)) for block in blocks]


def _slice_targets(edges: Columns, targets: Ints) -> Columns:
    rows = slice(*np.searchsorted(edges["target"], [targets[0], targets[-1] + 1]))
    return {name: column[rows] for name, column in edges.items()}


def _score_block(shared: tuple[TimeCourse, EdgeOrienter, int], block: tuple[Columns, Columns]) -> Columns:
    """Merge the graph's edges with the listed pairs, orient them all, and call those of the graph."""
    time_course, orienter, lag = shared
    merged = concatenate_blocks(block)
    _, rows = np.unique(
        encode_pairs(merged["target"], merged["source"], len(time_course.genes)), return_index=True
    )
    edges = {name: column[rows] for name, column in merged.items()}
    orientation = orient_pairs(orienter, edges["source"], edges["target"])
    has_no_reverse = ~np.isin(edges["target"], time_course.regulators)
    called = (rows < len(block[0]["target"])) & (orientation["forward"] | has_no_reverse)
    score = compute_edge_score(edges["mic"], orientation["correlation"])
    return edges | {
        "score": score * (1 + orientation["forward"]) / 4 + called / 2,
        "called": called,
        "sign": orientation["sign"],
        "lag": np.full(len(called), lag),
        "direction": orientation["direction"],
    }

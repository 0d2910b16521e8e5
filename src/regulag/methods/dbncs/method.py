"""DBNCS: a CMI2NI skeleton, pruned by recursive optimisation, with a delay and a direction for each edge."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from regulag._utils.typing import Bools, Columns, Ints
from regulag.errors import InputError
from regulag.methods.base import Findings, parameter
from regulag.methods.dbncs.cliques import Regression, find_cliques
from regulag.methods.dbncs.cmi2ni import SkeletonMethod
from regulag.methods.dbncs.terms import NEUTRAL_EVIDENCE, DelayEstimator, KnockoutResponses
from regulag.methods.edge_selection import concatenate_blocks, format_empty_network_note, select_edges
from regulag.parallel import Runner
from regulag.stats.skeleton.lagged_correlation import (
    MIN_TRANSITIONS,
    LaggedCorrelation,
    LaggedValues,
    MarginalCorrelation,
    lag_regulators,
)
from regulag.stats.skeleton.search import find_reverse_edges, locate_incoming_edges, split_genes
from regulag.timecourse import TimeCourse

_UNLIMITED = 2**31 - 1  # the largest integer of R
_THETA0_FRACTION = 0.8  # of the correlation at theta; less than 1, since the penalty shrinks coefficients


@dataclass(frozen=True, kw_only=True)
class Dbncs(SkeletonMethod):
    """A dynamic Bayesian network with a delay for each edge, from time courses, steady states or both."""

    uses = ("steady_state",)
    citation = "Yu et al. 2017, Oncotarget 8:80373"
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"skeleton": "same_time", "delay_by": "plain", "standardize": False, "knockout_weight": 0.0}
        | dict.fromkeys(["max_order", "max_subsets", "max_neighbours"], _UNLIMITED)
    }

    preset: Literal["default", "paper"] = parameter(
        "default",
        "paper uses same-time samples, unscaled regression, plain delays, no knock-out labels and no limits "
        "on the search. Other parameters override it.",
    )
    skeleton: Literal["auto", "delayed", "same_time"] = parameter(
        "auto",
        "Relate a target to regulators at their delays and given its previous value, or within each sample "
        "as the paper does. auto is delayed, unless theta or steady_state is given.",
    )
    theta0: float | None = parameter(
        None,
        "Minimum coefficient that recursive optimisation keeps. By default a given theta, or 0.8 of the "
        "correlation that corresponds to the default theta.",
        low=0,
    )
    penalty: float = parameter(1.0, "Weight of the L1 penalty in recursive optimisation (lambda).", low=0)
    standardize: bool = parameter(
        True, "Centre and scale genes for recursive optimisation. The paper does not, and depends on units."
    )
    max_lag: int = parameter(5, "Maximum delay, in sampling steps.", low=1)
    delay_by: Literal["auto", "conditional", "plain"] = parameter(
        "auto",
        "Choose a delay by information given the target's previous value, or by plain information as the "
        "paper does. auto is conditional, unless both theta and steady_state are given.",
    )
    omega: float = parameter(0.3, "Weight of the coefficient against the information.", low=0, high=1)
    sigma: float = parameter(0.6, "Weight of those two against the agreement of changes.", low=0, high=1)
    knockout_weight: float = parameter(0.8, "Weight of knock-out responses in the score.", low=0, high=1)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Build the skeleton and cliques of `time_course` on `runner`, then score and orient the edges."""
        lags, steady = lag_regulators(time_course, self.max_lag), time_course.steady_state
        skeleton_data, correlations = self._select_skeleton_data(time_course, lags)
        search = self._create_search(skeleton_data, correlations, runner)
        skeleton = search.build_skeleton(skeleton_data, runner)

        theta0 = self.theta if self.theta0 is None else self.theta0
        if theta0 is None:
            theta0 = _THETA0_FRACTION * math.sqrt(-math.expm1(-2 * search.theta))
        raw = None if self.standardize or correlations.delayed else skeleton_data.samples
        regression = Regression(correlations, raw, skeleton, self.penalty, theta0)
        cliques = find_cliques(regression, time_course.regulators, runner)

        delays = None
        if lags:
            delays = DelayEstimator(
                time_course, lags, self._create_lag_selector(time_course, lags, correlations)
            )
        levels = correlations if steady is not None or delays is None else None
        knockouts = KnockoutResponses.from_time_course(time_course)
        scoring = _ScoringInputs(self, time_course, levels, delays, knockouts, cliques)
        blocks = split_genes(np.union1d(time_course.targets, cliques["target"]), correlations)
        results = runner.map(_score_block, scoring, blocks, "delays and directions")
        edges = _orient_cliques(time_course, concatenate_blocks(results))

        fitted, notes = self._summarize_skeleton(skeleton, search.theta)
        if skeleton.is_kept.any() and not len(cliques["source"]):
            cause = f"recursive optimisation left no coefficient of theta0={theta0:.3g}"
            notes.append(format_empty_network_note(cause, "Lower theta0 or penalty"))
        elif skeleton.is_kept.any() and not edges["called"].any():
            cause = "at the direction step, no edge points to a target"
            notes.append(format_empty_network_note(cause, "Add targets"))
        if time_course.has_times and not lags:
            notes.append(f"Delays are unknown: {_describe_transitions(time_course)}")
        fitted |= {
            "theta0": None if fitted["theta"] is None else theta0,
            "skeleton": "delayed" if correlations.delayed else "same_time",
            "max_lag": len(lags),
        }
        return Findings(edges, fitted=fitted, notes=notes)

    def _create_lag_selector(
        self, time_course: TimeCourse, lags: list[LaggedValues], correlations: LaggedCorrelation
    ) -> LaggedCorrelation | MarginalCorrelation:
        is_published = self.theta is not None and bool(time_course.steady_state) and not correlations.delayed
        if self.delay_by == "plain" or (self.delay_by == "auto" and is_published):
            return MarginalCorrelation(time_course, lags)
        return correlations if correlations.delayed else LaggedCorrelation.from_transitions(time_course, lags)

    def _select_skeleton_data(
        self, time_course: TimeCourse, lags: list[LaggedValues]
    ) -> tuple[TimeCourse, LaggedCorrelation]:
        """Return the observations from which the skeleton and the coefficients are estimated."""
        steady = time_course.steady_state
        if self.skeleton == "delayed" and not lags:
            raise InputError(f"For skeleton='delayed', {_describe_transitions(time_course)}")
        prefers_delayed = bool(lags) and steady is None and self.theta is None
        if self.skeleton == "delayed" or (self.skeleton == "auto" and prefers_delayed):
            return time_course, LaggedCorrelation.from_transitions(time_course, lags)
        if time_course.has_times and steady is not None:
            if len(steady.values) < self.min_samples:
                raise InputError(
                    f"steady_state needs at least {self.min_samples} samples, and has {len(steady.values)}. "
                    "Add samples, omit it, or use skeleton='delayed'."
                )
            indices = np.arange(len(steady.values))
            # Each steady-state sample is a series of one point.
            time_course = replace(
                time_course,
                values=steady.values,
                samples=steady.values,
                times=np.zeros(len(indices)),
                series=indices,
                series_names=tuple(map(str, indices)),
                point_of_sample=indices,
            )
        return time_course, LaggedCorrelation.from_samples(time_course)


def _describe_transitions(time_course: TimeCourse) -> str:
    count = time_course.n_transitions
    return f"{MIN_TRANSITIONS} transitions are required, and the data has {count} usable transitions."


@dataclass(frozen=True, eq=False)
class _ScoringInputs:
    method: Dbncs
    time_course: TimeCourse
    levels: LaggedCorrelation | None  # where the information term comes from, if not from the delays
    delays: DelayEstimator | None
    knockouts: KnockoutResponses | None
    cliques: Columns


def _score_block(scoring: _ScoringInputs, genes: Ints) -> Columns:
    """Score every regulator of `genes`. Both directions of a clique are `called`."""
    method, time_course = scoring.method, scoring.time_course
    shape = (len(genes), len(time_course.regulators))
    coefficient, in_clique = np.zeros(shape), np.zeros(shape, dtype=bool)
    rows, cells = locate_incoming_edges(scoring.cliques, genes, time_course.regulators)
    coefficient[cells], in_clique[cells] = scoring.cliques["coefficient"][rows], True

    lag, terms = np.full(shape, np.nan), {"ro_term": np.minimum(np.abs(coefficient), 1)}
    if scoring.delays is not None:
        correlation, lag[:], terms["trs_term"] = scoring.delays.compute_terms(genes)
    if scoring.levels is not None:
        correlation, _ = scoring.levels.find_best_lag(genes)
    terms["mi_term"], sign = np.abs(correlation), np.sign(correlation.round(10))
    score = method.omega * terms["ro_term"] + (1 - method.omega) * terms["mi_term"]
    if scoring.delays is not None:
        score = np.sqrt(method.sigma * score**2 + (1 - method.sigma) * terms["trs_term"] ** 2)
    if scoring.knockouts is not None:
        terms["knockout_term"], response = scoring.knockouts.compute_terms(genes, shape[1])
        score += method.knockout_weight * (terms["knockout_term"] - score)
        sign = np.where(terms["knockout_term"] > NEUTRAL_EVIDENCE, response, sign)

    others = {"sign": sign.astype(np.int8), "lag": lag, "clique": in_clique} | terms
    edges = select_edges(time_course, genes, score=score.round(10), called=in_clique, **others)
    # A gene that is not a target is scored only to orient its cliques.
    return _filter_rows(edges, edges["called"] | np.isin(edges["target"], time_course.targets))


def _orient_cliques(time_course: TimeCourse, edges: Columns) -> Columns:
    """Call the better direction of each clique, rank it above all other pairs, and keep the candidates."""
    rows = np.flatnonzero(edges["called"])
    source, target, score = (edges[name][rows] for name in ("source", "target", "score"))
    reverse = find_reverse_edges(source, target)
    # Gene indices are derived from the values, so the data also breaks a tie.
    wins: Bools = (reverse < 0) | (score > score[reverse]) | ((score == score[reverse]) & (source < target))
    edges["called"][rows] = wins
    edges["score"][rows] += wins
    return _filter_rows(edges, np.isin(edges["target"], time_course.targets))


def _filter_rows(edges: Columns, mask: Bools) -> Columns:
    return edges if mask.all() else {name: column[mask] for name, column in edges.items()}

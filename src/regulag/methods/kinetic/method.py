"""The default method: each gene relaxes towards a level that a few delayed regulators determine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from regulag._utils.typing import Columns, Floats
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.kinetic.chains import SharedData
from regulag.methods.kinetic.common_regulators import compute_discounts
from regulag.methods.kinetic.empirical_bayes import fit_hyperparameters
from regulag.methods.kinetic.evidence_pooling import pool_evidence
from regulag.methods.kinetic.fdr_control import MIN_TRANSITIONS, DecoyScores, call_edges, withhold_calls
from regulag.methods.kinetic.fitted_model import fit_model
from regulag.methods.kinetic.lag_selection import select_lags
from regulag.methods.kinetic.model_variants import select_variants
from regulag.methods.kinetic.outliers import winsorize_replicates
from regulag.methods.kinetic.problem_builder import ProblemBuilder
from regulag.methods.kinetic.redundancy import merge_redundant_series
from regulag.methods.kinetic.regulator_activity import add_regulator_activity
from regulag.methods.kinetic.regulator_evidence import assess_regulators
from regulag.methods.kinetic.sampling_plan import plan_sampling
from regulag.methods.kinetic.scoring import score_targets
from regulag.methods.kinetic.similarity import choose_similarity_weight
from regulag.parallel import Runner
from regulag.stats.scale import stabilize_variance
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class Kinetic(Method):
    """Bayesian model averaging over delayed, saturating regulation with decay."""

    min_transitions: ClassVar[int] = 3
    uses: ClassVar[tuple[str, ...]] = ("steady_state", "prior")

    fdr: float = parameter(0.1, "The false discovery rate of the called edges.", low=0, high=0.8)
    max_lag: int = parameter(5, "The longest delay, in median sampling intervals.", low=1, high=50)
    effort: float = parameter(1.0, "Multiplies the chain length, and so the run time.", low=0.1, high=100)

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Fit the kinetic model to `course` on `runner`, and pool it with co-expression and regulons."""
        scaled, scale = stabilize_variance(course)
        has_regulators = course.n_pairs > 0  # otherwise every regulator is known by its regulon alone
        merged, notes = merge_redundant_series(winsorize_replicates(scaled))
        findings = self._fit_dynamics(merged, runner) if has_regulators else _build_empty_findings()
        weight = choose_similarity_weight(course, findings.fitted.get("coexpression_share", 0))
        course, findings = add_regulator_activity(
            course, pool_evidence(scaled, findings, weight, self.fdr, runner)
        )
        edges, genes = fit_model(course, findings.edges, findings.genes, runner)
        fitted = findings.fitted | {"square_root": "sqrt" in scale, "scale": ", ".join(scale) or "unchanged"}
        steady = course.steady_state
        if steady and not (weight or course.prior or np.isin(steady.perturbed, course.regulators).any()):
            notes.append(
                "`steady_state` was not used: its column 'perturbed' names no knocked-out regulator."
            )
        return replace(findings, edges=edges, genes=genes, fitted=fitted, notes=notes + findings.notes)

    def _fit_dynamics(self, course: TimeCourse, runner: Runner) -> Findings:
        """Select lags, fit hyperparameters, sample the posterior and call edges in `course`, on `runner`."""
        builder = ProblemBuilder(course)
        lags, is_immediate = select_lags(builder, self.max_lag, runner)
        plan = plan_sampling(builder, select_variants(course, is_immediate=is_immediate), self.effort, runner)
        problems = tuple(builder.build_problem(variant, lags) for variant in plan.variants)
        shared = SharedData(course, problems)
        fits = fit_hyperparameters(builder, shared, plan.training_targets, plan.training, runner, runner.seed)
        posterior = score_targets(shared, fits, plan.scoring, runner)
        has_knockouts, is_reduced = builder.knockouts is not None, plan.coexpression_fraction is not None
        is_testable = (course.n_transitions >= MIN_TRANSITIONS or has_knockouts) and not is_reduced
        null = DecoyScores.from_posterior(posterior, course, builder.decoys)
        if is_reduced:
            calls = withhold_calls(posterior)
        else:
            posterior["discount"] = compute_discounts(posterior, problems[1])
            calls = call_edges(posterior, course, null, self.fdr, is_testable=is_testable)
        edges = {
            "source": posterior["source"],
            "target": posterior["target"],
            "score": calls.scores,
            "called": calls.called,
            "sign": np.sign(posterior["effect"]),
            **_describe_delays(posterior["delay"].astype(np.float64), builder),
            "effect": posterior["effect"].astype(np.float64),
        }
        decay = np.full(len(course.genes), np.nan)
        log_decay = posterior["decay_posterior"] @ np.log(builder.decay_rates)
        decay[posterior["scored_targets"]] = np.exp(log_decay) / builder.design.median_segment_duration
        listed_mass, other_mass = posterior["masses"].sum(axis=0)
        fitted = calls.fitted | {
            "coexpression_share": plan.coexpression_fraction or float(other_mass / (listed_mass + other_mass))
        }
        genes, regulator_notes = assess_regulators(edges, null, course, is_testable=is_testable)
        return Findings(edges, {"decay": decay} | genes, fitted, calls.notes + regulator_notes)


def _build_empty_findings() -> Findings:
    edges: Columns = {
        name: np.zeros(0)
        for name in ("score", "sign", "lag", "delay", "delay_lower", "delay_upper", "effect")
    }
    return Findings(
        edges | {"source": np.zeros(0, int), "target": np.zeros(0, int), "called": np.zeros(0, bool)}
    )


def _describe_delays(delays: Floats, builder: ProblemBuilder) -> Columns:
    """Convert the posterior mean `delays` to multiples of the short interval, with bounds.

    The resolution is `time_scale`, and at least one interval. A shorter delay has only an upper bound.
    """
    design = builder.design
    counts, interval = _round_delay(delays / design.short_interval), design.short_interval_in_data_unit
    resolution = max(int(builder.time_scale / design.short_interval + 1e-6), 1)
    return {
        "lag": _round_delay(counts * interval / builder.course.step),
        "delay": counts * interval,
        "delay_lower": np.maximum(counts - resolution, 0) * interval,
        "delay_upper": np.where(counts > resolution, counts + resolution, resolution) * interval,
    }


def _round_delay(intervals: Floats) -> Floats:
    """Round to a positive integer with an upward bias, since interpolation shortens every fitted delay."""
    return np.maximum(np.ceil(intervals - 0.3), 1)

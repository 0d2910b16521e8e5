"""Posterior edge probabilities: sample every target under each model variant, and pool the variants."""

from __future__ import annotations

from itertools import count, islice
from typing import NamedTuple

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.edge_selection import concatenate_blocks, select_edges
from regulag.methods.kinetic.chains import ChainTask, SharedData, partition_targets, sample_rounds
from regulag.methods.kinetic.edge_priors import DECOY_PRIOR_ODDS_RATIO
from regulag.methods.kinetic.empirical_bayes import HyperparameterState, Schedule
from regulag.methods.kinetic.fdr_control import MIN_CALLED_PROBABILITY
from regulag.parallel import Runner
from regulag.stats.gaussian import standardize_rows

_MIN_PROBABILITY = 1e-9
_SCREENING_THRESHOLD, _MAX_FRACTION_PASSING = 0.1, 0.5
_TYPICAL_EFFECT, _PRIOR_RATIO_RANGE = 0.7, (0.3, 1.15)
_CORRELATION_LOG_ODDS_SLOPE = 4.0
_ACTIVATION_BIAS = 0.2  # activation is somewhat more common than repression


class _Settings(NamedTuple):
    burn_in: int  # rounds
    round_count: int
    max_probability: float = np.inf  # a target with a more probable regulator or decoy is not returned


def score_targets(
    shared: SharedData, fits: list[HyperparameterState], schedule: Schedule, runner: Runner
) -> Columns:
    """Return the listed edges, the highest decoy probabilities and each target's posterior of the decay rate.

    `masses` is each target's expected number of listed regulators, and of other predictors but decoys.

    Args:
        shared: The problems.
        fits: The hyperparameters of each problem, which stay fixed.
        schedule: The length of the chains. Those of targets without training get one round of burn-in.
        runner: Runs the blocks.
    """
    trained, block_numbers = fits[0].targets, count()

    def run_blocks(targets: Ints, variants: list[HyperparameterState], settings: _Settings) -> list[Columns]:
        problems, blocks = shared.problems[: len(variants)], []
        for genes in partition_targets(
            targets, problems, settings.burn_in + settings.round_count, schedule.step_count
        ):
            seed = (runner.seed, 0, next(block_numbers))
            states = [
                problem.create_initial_state(len(genes)) if settings.burn_in else None for problem in problems
            ]
            tasks = [
                fit.create_task(genes, schedule.step_count, seed, state)
                for fit, state in zip(variants, states, strict=True)
            ]
            blocks.append((tasks, settings))
        return list(runner.map(_score_block, shared, blocks, schedule.label)) if blocks else []

    results = run_blocks(trained[fits[0].row_order], fits, _Settings(0, schedule.round_count))
    remaining = np.setdiff1d(shared.course.targets, trained)
    best = fits[0].counts.edges[:, : len(shared.course.regulators)].max(axis=1).toarray()
    if len(fits) > 1 and np.mean(best >= _SCREENING_THRESHOLD) < _MAX_FRACTION_PASSING:
        # Most targets have no probable regulator, and one short chain of one variant shows which.
        screened = run_blocks(remaining, fits[:1], _Settings(1, 1, _SCREENING_THRESHOLD))
        remaining = np.setdiff1d(
            remaining, np.concatenate([trained, *(part["scored_targets"] for part in screened)])
        )
        results += screened
    return concatenate_blocks(results + run_blocks(remaining, fits, _Settings(1, schedule.round_count)))


def _score_block(shared: SharedData, block: tuple[list[ChainTask], _Settings]) -> Columns:
    """Average each variant's rounds, then pool the variants by the geometric mean of the probabilities."""
    tasks, (burn_in, round_count, max_probability) = block
    problems = shared.problems[: len(tasks)]
    genes, regulator_count = tasks[0].counts.genes, len(shared.course.regulators)
    moments, decay_posteriors, masses = [], [], np.zeros((len(genes), 2))
    for task, problem in zip(tasks, problems, strict=True):
        rounds = [sums for sums, _ in islice(sample_rounds(shared, task), burn_in, burn_in + round_count)]
        reported = np.r_[:regulator_count, problem.predictors.decoy_slice]
        means = np.mean([sums.moments for sums in rounds], axis=0)
        moments.append(means[..., reported])
        if problem.variant.include_covariates:
            masses[:, 0] += means[:, 0, :regulator_count].sum(axis=1)
            masses[:, 1] += np.delete(means[:, 0], reported, axis=1).sum(axis=1)
        decay_posteriors += [sums.decay_posterior for sums in rounds]
    probability, effect, delay = np.moveaxis(np.array(moments), 2, 0)
    mean_effect = effect.sum(axis=0) / np.maximum(probability.sum(axis=0), 1e-30)
    real, decoys = np.s_[..., :regulator_count], np.s_[..., regulator_count:]
    # Rescale each decoy's posterior odds to the prior odds of its regulator.
    unscaled = np.minimum(probability[decoys], 1)
    probability[decoys] = unscaled / (unscaled + DECOY_PRIOR_ODDS_RATIO * (1 - unscaled))
    weights = [problem.variant.pooling_weight for problem in problems]
    pooled = np.exp(np.average(np.log(np.clip(probability, _MIN_PROBABILITY, 1)), axis=0, weights=weights))
    pooled = _calibrate_odds(pooled, mean_effect, problems[0].odds_ratio)

    correlation_score = _compute_correlation_scores(shared, genes)
    kept = np.flatnonzero(pooled.max(axis=1) < max_probability)
    genes, pooled, correlation_score, masses = (
        genes[kept],
        pooled[kept],
        correlation_score[kept],
        masses[kept],
    )
    probability, mean_effect, delay = probability[:, kept], mean_effect[kept], delay[:, kept]
    total = np.maximum(probability[real].sum(axis=0), 1e-30)
    edges = select_edges(
        shared.course,
        genes,
        # The weights of the two scores are known only after all blocks, so list the best pairs of either.
        score=np.maximum(pooled[real], correlation_score),
        called=pooled[real] >= MIN_CALLED_PROBABILITY,
        inclusion_probability=pooled[real],
        mean_probability=total / len(weights),
        correlation_score=correlation_score,
        effect=mean_effect[real],
        delay=delay[real].sum(axis=0) / total,
    )
    del edges["score"], edges["called"]
    rows, decoy = np.nonzero(pooled[decoys] >= MIN_CALLED_PROBABILITY)
    edges |= {"decoy": decoy, "decoy_target": genes[rows], "decoy_probability": pooled[decoys][rows, decoy]}
    decay_posterior = np.mean(decay_posteriors, axis=0)[kept]
    return edges | {"scored_targets": genes, "decay_posterior": decay_posterior, "masses": masses}


def _calibrate_odds(probability: Floats, effect: Floats, odds_ratio: float) -> Floats:
    """Multiply the odds of each `probability` by `odds_ratio`, and lower them where `effect` is weak."""
    # A moment prior: under a normal prior, many weak edges only correct the shape of a strong one.
    ratio = odds_ratio * np.clip(np.abs(effect) / _TYPICAL_EFFECT, *_PRIOR_RATIO_RANGE)
    return probability * ratio / (probability * ratio + 1 - probability)


def _compute_correlation_scores(shared: SharedData, genes: Ints) -> Floats:
    """Score edges into `genes` from 0 to 0.5 by marginal correlations, for when the model fits poorly."""
    course, problem = shared.course, shared.problems[0]

    def build_features(rows: Ints) -> list[Floats]:
        levels = problem.values[rows].T.astype(np.float64)
        earlier, later = course.lagged(1, levels)
        return [
            standardize_rows(item).astype(np.float32) for item in (levels, earlier, later, later - earlier)
        ]

    levels, earlier, _, changes = build_features(course.regulators)
    target_levels, _, target_later, target_changes = build_features(genes)
    correlation = (target_levels @ levels.T + target_later @ earlier.T + 2 * target_changes @ changes.T) / 4
    ratio = np.exp(_CORRELATION_LOG_ODDS_SLOPE * (np.abs(correlation) + _ACTIVATION_BIAS * correlation - 0.5))
    odds = ratio / ratio.shape[1]
    if problem.knockouts:
        problem.knockouts.update_odds(odds, genes, np.zeros_like(odds))
    return 0.5 * odds / (1 + odds)

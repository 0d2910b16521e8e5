"""One round of the Gibbs sampler for a block of targets.

For each target, one scan computes every candidate's conditional inclusion probability. The chain then
runs on a random subset of the candidates. One that was drawn with probability q has its prior odds
divided by q (Horvitz-Thompson weighting), so that it represents the candidates that were not drawn.
"""

from regulag._utils.tuple_references import make_reference
from regulag._utils.typing import Floats, Ints
from regulag._utils.whole_program import program_kernel
from regulag.methods.kinetic.noise_updates import (
    update_decay_collapsed,
    update_noise_parameters,
    whiten_columns,
    whiten_response,
)
from regulag.methods.kinetic.sampler_state import (
    ChainState,
    EdgePrior,
    NoiseCovariance,
    PosteriorSums,
    Workspace,
)
from regulag.methods.kinetic.variable_selection import (
    EMPTY,
    SLOT_COUNT,
    Regression,
    f4,
    index,
    sampler_subroutine,
    sweep_slots,
    update_products,
)

_CHUNK_SIZE = 64  # systematic sampling skips a chunk of candidates that contains no draw


@sampler_subroutine
def _compute_prior_odds(prior: EdgePrior, target: int, odds: Floats, scale: Floats) -> None:
    """Set each candidate's prior `odds`, with the target's own basis counts subtracted (leave-one-out)."""
    basis_count, predictor_count = prior.basis_counts.shape
    recent, probability = prior.recent_candidates[target], prior.recent_probability[target]
    for g in range(index(predictor_count)):
        scale[g] = prior.basis_totals[g]
    for i in range(len(recent)):
        scale[recent[i] % predictor_count] -= probability[i]
    for g in range(index(predictor_count)):
        scale[g] = prior.odds[target, g] / scale[g]
    for basis in range(basis_count):
        out, counts = odds[basis * predictor_count :], prior.basis_counts[basis]
        for g in range(index(predictor_count)):
            out[g] = scale[g] * counts[g]
    for i in range(len(recent)):
        odds[recent[i]] -= probability[i] * scale[recent[i] % predictor_count]


@sampler_subroutine
def _draw_candidate_subset(full_regression: Regression, work: Workspace, uniform: float) -> None:
    """Draw `work.subset` by systematic sampling proportional to `importance`, keeping included candidates."""
    regression, subset, importance = work.subset_regression, work.subset, work.importance
    candidate_count, capacity, probability = len(importance) - 1, len(subset) - 1, work.sampling_probability
    # Solve sum(min(1, scale * importance)) = sample_size for `scale` by fixed-point iteration.
    sample_size, scale, size = f4(capacity - SLOT_COUNT - 1), f4(0), 0
    for _ in range(5):
        certain_count, remaining_importance = f4(0), f4(1e-30)
        for j in range(index(candidate_count)):
            is_certain = scale * importance[j] >= 1
            certain_count += f4(1) if is_certain else f4(0)
            remaining_importance += f4(0) if is_certain else importance[j]
        scale = max(scale, (sample_size - certain_count) / remaining_importance)
    for slot in range(SLOT_COUNT):
        candidate = full_regression.slots[slot]
        regression.slots[slot] = EMPTY if candidate == EMPTY else size
        if candidate != EMPTY:
            subset[size], probability[size] = candidate, min(f4(1), scale * importance[candidate])
            importance[candidate] = 0
            size += 1
    cumulative = f4(uniform)
    for start in range(0, candidate_count, _CHUNK_SIZE):
        chunk, mass = importance[start : min(start + _CHUNK_SIZE, candidate_count)], f4(0)
        for j in range(index(len(chunk))):
            mass += min(f4(1), scale * chunk[j])
        if cumulative + mass < 1:
            cumulative += mass
            continue
        for j in range(len(chunk)):
            increment = min(f4(1), scale * chunk[j])
            cumulative += increment
            if cumulative >= 1 and size < capacity:
                cumulative -= f4(1)
                subset[size], probability[size] = start + j, increment
                size += 1
    for i in range(capacity + 1):
        if i >= size:  # pad with the intercept, whose prior odds are 0
            subset[i], probability[i] = candidate_count, 1
        regression.predictor[i] = full_regression.predictor[subset[i]]
        regression.prior_odds[i] = full_regression.prior_odds[subset[i]] / max(probability[i], f4(1e-12))
        regression.inclusion_sums[i] = regression.effect_sums[i] = 0
    for decay in range(len(work.is_whitened)):
        for fraction in range(work.is_whitened.shape[1]):
            work.is_whitened[decay, fraction] = False


@sampler_subroutine
def _scan_candidates(prior: EdgePrior, target: int, regression: Regression, work: Workspace) -> None:
    """Set `work.importance` to each candidate's conditional plus recent inclusion probability."""
    importance = work.importance
    _compute_prior_odds(prior, target, regression.prior_odds, importance)
    for j in range(index(len(importance))):
        regression.inclusion_sums[j] = regression.effect_sums[j] = 0
    update_products(regression, work.weights, work.response)
    sweep_slots(regression, work.weights, work.cumulative_weights[0, 0, :0])
    for j in range(index(len(importance))):
        importance[j] = regression.inclusion_sums[j] + f4(1e-9) if regression.prior_odds[j] > 0 else f4(0)
    for i in range(prior.recent_candidates.shape[1]):
        importance[prior.recent_candidates[target, i]] += prior.recent_probability[target, i]


@sampler_subroutine
def _sum_over_basis(regression: Regression, delays: Floats, moments: Floats) -> None:
    """Marginalise the candidates' sums over the basis functions, into each predictor's `moments`."""
    probability, effect, delay, predictor_count = moments[0], moments[1], moments[2], moments.shape[1]
    for basis in range(len(delays)):
        first = basis * predictor_count
        inclusion_sums, effect_sums = regression.inclusion_sums[first:], regression.effect_sums[first:]
        for g in range(index(predictor_count)):
            probability[g] += inclusion_sums[g]
            effect[g] += effect_sums[g]
            delay[g] += inclusion_sums[g] * delays[basis]


@program_kernel(fastmath=True, _nrt=False)
def run_round(
    noise: NoiseCovariance,
    prior: EdgePrior,
    state: ChainState,
    full_regression: Regression,
    work: Workspace,
    sums: PosteriorSums,
    delays: Floats,
    order: Ints,
    uniforms: Floats,
    normals: Floats,
) -> None:
    """Advance each target's chain by one round: scan all candidates, draw a subset, and sample on it.

    Args:
        noise: The error covariances.
        prior: The prior on the candidates.
        state: The chains, which are updated in place.
        full_regression: Scratch for the regression on all candidates.
        work: The candidate columns, and scratch for the regression on the subset.
        sums: Zeros, which receive the posterior estimates.
        delays: The delay of each basis function.
        order: The rows of `state`. Consecutive rows with equal `noise_index` share whitened columns.
        uniforms: Uniform variates, indexed by target, Gibbs step and draw.
        normals: Standard normal variates, with the same axes.
    """
    noise = make_reference(noise)
    prior = make_reference(prior)
    state = make_reference(state)
    full_regression = make_reference(full_regression)
    work = make_reference(work)
    regression, subset, step_count = work.subset_regression, work.subset, uniforms.shape[1]
    decay = fraction = -1
    for target in order:
        if decay != state.noise_index[target, 0] or fraction != state.noise_index[target, 1]:
            decay, fraction = state.noise_index[target, 0], state.noise_index[target, 1]
            columns = work.candidate_columns[decay]
            whiten_columns(noise.whitening[decay, fraction], noise.bounds, columns, full_regression.columns)
        for slot in range(SLOT_COUNT):
            full_regression.slots[slot] = state.slots[target, slot]
        whiten_response(noise, state, target, work)
        _scan_candidates(prior, target, full_regression, work)
        _draw_candidate_subset(full_regression, work, uniforms[target, 0, -1])
        update_decay_collapsed(noise, state, target, work, uniforms[target, 1, -2:])

        for step in range(step_count):
            step_uniforms, step_normals = uniforms[target, step], normals[target, step]
            update_products(regression, work.weights, work.response)
            sweep_slots(regression, work.weights, step_uniforms[:SLOT_COUNT])
            update_noise_parameters(noise, state, target, work, step_uniforms[SLOT_COUNT:], step_normals)
            whiten_response(noise, state, target, work)
            sums.decay_posterior[target, state.noise_index[target, 0]] += 1 / step_count

        for slot in range(SLOT_COUNT):
            state.slots[target, slot] = (
                EMPTY if regression.slots[slot] == EMPTY else subset[regression.slots[slot]]
            )
        for i in range(len(subset)):
            sums.candidate_subset[target, i] = subset[i]
            sums.inclusion_probability[target, i] = regression.inclusion_sums[i] / step_count
            # For a candidate drawn with probability 1, the chain's estimate is more precise than the scan's.
            if work.sampling_probability[i] >= 1:
                full_regression.inclusion_sums[subset[i]] = regression.inclusion_sums[i] / step_count
                full_regression.effect_sums[subset[i]] = regression.effect_sums[i] / step_count
        _sum_over_basis(full_regression, delays, sums.moments[target])

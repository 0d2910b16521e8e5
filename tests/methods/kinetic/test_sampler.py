import numpy as np
import pytest
from scipy.linalg import block_diag

from regulag import TimeCourse
from regulag._utils.whole_program import program_kernel
from regulag.dynamics.response import build_relaxation_filters
from regulag.methods.kinetic import variable_selection
from regulag.methods.kinetic.noise import MEASUREMENT_FRACTIONS, NoiseModel
from regulag.methods.kinetic.noise_updates import whiten_columns
from regulag.methods.kinetic.sampler import run_round
from regulag.methods.kinetic.sampler_state import ChainState, EdgePrior, PosteriorSums, allocate_workspace
from regulag.methods.kinetic.time_grid import SegmentedDesign
from regulag.methods.kinetic.variable_selection import EMPTY, LANE_COUNT, SLOT_COUNT, allocate_regression
from tests.reference import kinetic as reference

TIMES = np.array([0, 1, 2, 4, 6, 7, 9, 12, 14, 16]) / 16
DECAY_RATES, INPUT_VARIANCES, EFFECT_SD = np.array([4.0, 12.0]), np.array([0.0, 5.0]), 0.6


@program_kernel()
def run_sweeps(regression, weights, y, draws):
    variable_selection.update_products(regression, weights, y)
    for uniforms in draws:
        variable_selection.sweep_slots(regression, weights, uniforms)


@program_kernel()
def run_products(whitening, bounds, columns, regression, weights, y):
    whiten_columns(whitening, bounds, columns, regression.columns)
    variable_selection.update_products(regression, weights, y)


@pytest.mark.parametrize("seed", range(8))
def test_whitened_products_match_dense_algebra(seed):
    rng = np.random.default_rng(seed)
    lengths, width = rng.integers(1, 40, 3), LANE_COUNT * int(rng.integers(1, 4))
    blocks = [rng.normal(size=(length, length)) for length in lengths]
    whitening = np.vstack([np.pad(block, ((0, 0), (0, lengths.max() - len(block)))) for block in blocks])
    columns = rng.normal(size=(lengths.sum(), width)).astype(np.float32)
    weights, y = rng.random((2, lengths.sum()), np.float32)
    regression = allocate_regression(lengths.sum(), np.arange(width, dtype=np.int32), EFFECT_SD, 1)
    filled = np.sort(rng.permutation(SLOT_COUNT)[: seed % (SLOT_COUNT + 1)])
    regression.slots[filled] = rng.permutation(width - 1)[: len(filled)]

    run_products(whitening.astype(np.float32), np.r_[0, lengths.cumsum()], columns, regression, weights, y)
    x = block_diag(*blocks) @ columns
    left = np.column_stack([x[:, regression.slots[filled]], x[:, -1], y])
    expected = np.vstack([left.T * weights @ x, weights @ x**2])
    np.testing.assert_allclose(regression.products[np.r_[filled, -3, -2, -1]], expected, rtol=1e-4, atol=1e-3)


@pytest.fixture
def noise():
    course = TimeCourse.build(np.column_stack([TIMES, np.cos(9 * TIMES)]), ["a", "b"], TIMES)
    return NoiseModel(
        SegmentedDesign.from_time_course(course),
        DECAY_RATES,
        INPUT_VARIANCES,
        [np.zeros(1)],
        initial_variance=4,
    ).covariance


def test_whitening_inverts_the_dense_covariance(noise):
    for decay, fraction, level in np.ndindex(noise.weights.shape[:3]):
        covariance = reference.build_error_covariance(
            TIMES, DECAY_RATES[decay], MEASUREMENT_FRACTIONS[fraction], INPUT_VARIANCES[level]
        )
        whitening = noise.whitening[decay, fraction]
        precision = whitening.T * noise.weights[decay, fraction, level] @ whitening
        np.testing.assert_allclose(precision @ covariance, np.eye(len(TIMES)), atol=1e-4)
        expected = -0.5 * np.linalg.slogdet(covariance)[1]
        assert noise.log_normalizer[decay, fraction, level, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("seed", "exponent"), [(0, 1.0), (1, 0.7), (2, 0.55)])
def test_variable_selection_matches_enumeration(seed, exponent):
    rng = np.random.default_rng(seed)
    predictor = np.append(np.arange(12) % 6, -1).astype(np.int32)
    regression = allocate_regression(17, predictor, EFFECT_SD, exponent)
    columns = regression.columns[0, :, :13]
    columns[:] = rng.normal(size=(17, 13)) + rng.normal(size=(17, 1))
    regression.prior_odds[:-1] = rng.uniform(0.1, 1.5, 12)
    weights = rng.uniform(0.5, 3, 17).astype(np.float32)
    y = (columns[:, [0, 7]] @ [0.6, -0.4] + 0.7 * rng.normal(size=17)).astype(np.float32)

    run_sweeps(regression, weights, y, rng.random((20_000, SLOT_COUNT)))
    columns, covariance = columns.astype(float), np.diag(1 / weights.astype(float))
    expected = reference.compute_conditional_inclusion(
        y, columns, predictor, regression.prior_odds, covariance, EFFECT_SD, exponent, SLOT_COUNT
    )
    np.testing.assert_allclose(regression.inclusion_sums[:-1] / 20_000, expected, atol=0.025)


@pytest.mark.parametrize(("subset_size", "missing"), [(48, []), (48, [3, 6]), (10, [])])
def test_sampler_matches_enumeration(noise, subset_size, missing):
    """A `subset_size` of 10 holds only some of the 5 regulators."""
    rng, chain_count, step_count = np.random.default_rng(3), 200, 20
    columns = np.ones((len(DECAY_RATES), len(TIMES), LANE_COUNT), np.float32)
    filters = build_relaxation_filters(TIMES, DECAY_RATES[:, None])
    columns[..., :5] = filters @ rng.normal(0, 1.5, (len(TIMES), 5))
    y = columns[1, :, :2] @ [1.2, 0.5] + 0.15 * rng.normal(size=len(TIMES))
    y[missing] = np.nan
    odds = np.array([0.3, 0.5, 0.2, 0.4, 0.3])

    def repeat_row(row, dtype=None):
        return np.repeat(np.array([row], dtype), chain_count, axis=0)

    state = ChainState(
        values=repeat_row(np.nan_to_num(y), np.float32),
        missing=repeat_row(np.isnan(y)),
        replicate_scatter=repeat_row([0.0, 0.0]),
        slots=repeat_row([EMPTY] * SLOT_COUNT),
        noise_index=repeat_row([0, 0]),
        input_level=repeat_row([0]),
        variance=repeat_row(0.2),
        residual=repeat_row(y * 0, np.float32),
    )
    ones = np.ones((1, 5), np.float32)
    prior = EdgePrior(
        repeat_row(odds, np.float32), ones, ones[0], repeat_row([0]), repeat_row([0], np.float32)
    )
    full_regression = allocate_regression(len(TIMES), np.arange(LANE_COUNT, dtype=np.int32), EFFECT_SD, 1)
    subset_regression = allocate_regression(len(TIMES), np.zeros(subset_size, np.int32), EFFECT_SD, 1)
    work, order = (
        allocate_workspace(noise, columns, columns.mT.copy(), subset_regression),
        np.arange(chain_count),
    )
    estimates = []
    for _ in range(25):
        subset, moments = (
            np.zeros((chain_count, subset_size), np.int64),
            repeat_row(np.zeros((3, 5)), np.float32),
        )
        sums = PosteriorSums(subset, subset.astype(np.float32), moments, repeat_row([0.0, 0]))
        uniforms = rng.random((chain_count, step_count, SLOT_COUNT + 5))
        normals = rng.normal(size=(chain_count, step_count, SLOT_COUNT + 4))
        run_round(noise, prior, state, full_regression, work, sums, ones[0, :1], order, uniforms, normals)
        estimates.append(moments[:, 0].mean(axis=0))

    expected = reference.compute_marginal_inclusion(
        y, columns[..., :6], odds, TIMES, DECAY_RATES, MEASUREMENT_FRACTIONS, INPUT_VARIANCES, EFFECT_SD
    )
    assert np.ptp(expected) > 0.3
    np.testing.assert_allclose(np.mean(estimates[5:], axis=0), expected, atol=0.02)

import math

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from regulag.stats.gaussian import standardize_rows
from regulag.stats.surrogates import draw_rank_surrogates, draw_surrogates
from regulag.stats.thresholds import compute_fdr_threshold, estimate_null_threshold, sample_null_scores
from regulag.timecourse import TimeCourse
from tests.designs import (
    NULL_DESIGNS,
    build_test_anndata,
    simulate_autocorrelated,
    simulate_stimulus_response,
)

for_each_draw = pytest.mark.parametrize("draw", [draw_surrogates, draw_rank_surrogates])


def build_time_course(adata):
    return TimeCourse.build(adata.X, list(adata.var_names), adata.obs["time"], adata.obs.get("series"))


def draw_all_genes(draw, time_course):
    return draw(time_course, np.arange(len(time_course.genes)), np.random.default_rng(0))


def compute_autocorrelation(series):
    earlier, later = (standardize_rows(v.reshape(-1, v.shape[2])) for v in (series[:, :-1], series[:, 1:]))
    return (earlier * later).sum(axis=1).mean()


def make_correlation_score(time_course):
    return lambda regulators, samples: np.abs(
        standardize_rows(samples) @ standardize_rows(time_course.samples[:, regulators]).T
    )


@for_each_draw
def test_surrogates_keep_marginals_on_a_ragged_design(draw):
    times, series = [0, 0, 1, 1, 1, 5, 0, 1, 5, 2, 3, 7], list("aaaaaabbbccd")
    time_course = build_time_course(
        build_test_anndata(np.random.default_rng(0).poisson(3, (12, 30)) + 0.5, times, series)
    )
    surrogates = draw_all_genes(draw, time_course)
    assert np.array_equal(np.sort(surrogates, axis=0), np.sort(time_course.samples, axis=0))
    assert (surrogates != time_course.samples).any(axis=0).mean() > 0.8


@for_each_draw
@pytest.mark.parametrize("autocorrelation", [0, 0.5, 0.95])
@pytest.mark.parametrize(("n_series", "n_times"), NULL_DESIGNS)
def test_surrogates_keep_autocorrelation_and_variance_of_series_means(
    draw, autocorrelation, n_series, n_times
):
    time_course = build_time_course(
        simulate_autocorrelated(n_series, n_times, n_genes=300, autocorrelation=autocorrelation)
    )
    real, surrogates = (
        v.reshape(n_series, n_times, -1) for v in (time_course.samples, draw_all_genes(draw, time_course))
    )
    assert compute_autocorrelation(surrogates) == pytest.approx(compute_autocorrelation(real), abs=0.1)
    assert surrogates.mean(axis=1).std(axis=0).mean() == pytest.approx(
        real.mean(axis=1).std(axis=0).mean(), rel=0.15
    )


@for_each_draw
def test_surrogates_keep_replicate_variance_and_shared_response(draw):
    time_course = build_time_course(simulate_stimulus_response(n_genes=100, noise=0.05))
    real, surrogates = (
        v.reshape(3, 7, 3, -1) for v in (time_course.samples, draw_all_genes(draw, time_course))
    )
    assert surrogates.std(axis=2).mean() < 2 * real.std(axis=2).mean()
    agreement = (
        standardize_rows(real.mean(axis=(0, 2))) * standardize_rows(surrogates.mean(axis=(0, 2)))
    ).sum(axis=1)
    assert np.median(agreement) > 0.95


@for_each_draw
def test_null_scores_are_low_for_dependent_genes(draw):
    adata = simulate_autocorrelated(6, 15, n_genes=2, autocorrelation=0.5)
    adata.X[:, 1] = adata.X[:, 0] + 0.01 * adata.X[:, 1]
    time_course = build_time_course(adata)
    assert (
        np.median(
            sample_null_scores(
                time_course, make_correlation_score(time_course), draw, np.random.default_rng(0), 1000
            )
        )
        < 0.3
    )


def test_keep_values_false_maps_every_second_surrogate():
    time_course = build_time_course(simulate_autocorrelated(1, 30, n_genes=6))
    surrogates = draw_surrogates(time_course, np.arange(6), np.random.default_rng(0), keep_values=False)
    assert (np.sort(surrogates, axis=0) == np.sort(time_course.samples, axis=0)).all(axis=0).tolist() == [
        True,
        False,
    ] * 3


@pytest.mark.parametrize("error_rate", [0.01, 0.05, 0.3])
def test_threshold_equals_benjamini_hochberg(error_rate):
    rng = np.random.default_rng(0)
    null, observed = (
        rng.normal(size=20_000).round(1),
        np.r_[rng.normal(size=300), rng.normal(4, 1, 40)].round(1),
    )
    p_values = (1 + (null >= observed[:, None]).sum(axis=1)) / (1 + len(null))
    expected = false_discovery_control(p_values) <= error_rate
    assert expected.any()
    assert np.array_equal(observed >= compute_fdr_threshold(observed, null, error_rate), expected)


def test_scores_that_tie_with_the_null_within_rounding_do_not_pass():
    assert compute_fdr_threshold(np.full(10, 1 + 1e-9), np.ones(1000), 0.05) == math.inf


def test_null_sample_is_bounded_by_max_pairs():
    time_course, sizes = build_time_course(simulate_autocorrelated(1, 8, n_genes=2000)), []

    def score(regulators, samples):
        sizes.append(len(regulators) * samples.shape[1])
        return make_correlation_score(time_course)(regulators, samples)

    assert (
        estimate_null_threshold(
            time_course, score, np.zeros(10**6), error_rate=0.05, seed=0, max_pairs=50_000
        )
        == math.inf
    )
    assert 50_000 <= sum(sizes) < 60_000

import numpy as np
import pytest
from scipy.stats import f_oneway

import regulag as rl
from regulag.pp import counts
from regulag.pp.change_test import compute_change_statistics
from tests.counts import simulate_counts
from tests.designs import build_test_anndata, simulate_autocorrelated, simulate_stimulus_response
from tests.reference import counts as reference


@pytest.mark.parametrize(("mean", "tolerance"), [(3, 0), (2000, 0.01)])
def test_map_quantiles_equals_reference(mean, tolerance):
    rng = np.random.default_rng(0)
    factors, means, dispersions = (
        rng.uniform(0.4, 2.5, 20),
        mean * rng.uniform(0.3, 2, 30),
        rng.uniform(0.001, 0.1, 30),
    )
    values = rng.negative_binomial(1 / dispersions, 1 / (1 + np.outer(factors, means) * dispersions)).astype(
        float
    )
    arguments = values, factors, means, dispersions, rng.random(values.shape)
    np.testing.assert_allclose(
        counts.map_quantiles(*arguments), reference.map_to_common_library_size(*arguments), rtol=tolerance
    )


@pytest.mark.parametrize("mean", [1, 300])
def test_normalized_mean_and_variance_are_independent_of_library_size(mean):
    adata, library_sizes = simulate_counts(mean=mean)
    values = rl.pp.normalize(adata).X
    standardized = (values - values.mean(axis=0)) / values.std(axis=0)
    is_large = library_sizes > 1
    assert abs(standardized[is_large].mean() - standardized[~is_large].mean()) < 0.06
    assert standardized[is_large].var() / standardized[~is_large].var() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(
    ("method", "depth", "mean"), [("kinetic", "drift", 2), ("micrat", "random", 300), ("dbncs", "drift", 2)]
)
def test_library_size_creates_no_edges(method, depth, mean):
    net = rl.infer(simulate_counts(depth=depth, mean=mean)[0][:, :100], method, n_jobs=1)
    assert len(net.called) <= 5
    assert net.info["preparation"] == [counts.NORMALIZATION_STEP]


def test_size_factors_are_robust_to_responding_genes():
    adata, library_sizes = simulate_counts(depth="random")
    adata.X[adata.obs["time"].to_numpy() > 3, :60] *= 10
    error = np.log(rl.pp.normalize(adata).obs["size_factor"] / library_sizes)
    assert np.abs(error - error.mean()).max() < 0.12


def test_normalize_is_order_invariant_and_keeps_missing_and_constant_values():
    adata, _ = simulate_counts(1, mean=5)
    adata.X = adata.X.astype(float)
    adata.X[:, 0], adata.X[3, 1] = 7, np.nan
    rng = np.random.default_rng(0)
    result = rl.pp.normalize(adata)
    shuffled = rl.pp.normalize(adata[rng.permutation(24), :][:, rng.permutation(200)])
    np.testing.assert_array_equal(shuffled[adata.obs_names, adata.var_names].X, result.X)
    assert np.argwhere(np.isnan(result.X)).tolist() == [[3, 1]]
    assert np.ptp(result.X[:, 0]) == 0


def test_normalizing_twice_raises_with_the_flag_or_with_the_unflagged_step():
    normalized = rl.pp.filter_expressed(rl.pp.normalize(simulate_counts(1)[0]), min_count=1)
    flagged, unflagged = normalized.copy(), normalized.copy()
    del flagged.uns["regulag_preparation"]
    step = (
        "Normalised raw counts: robust size factors, each count moved to the same quantile at a common "
        "depth, then log2(count + 4)."
    )
    unflagged.uns = {"regulag_preparation": [step]}
    for adata in (flagged, unflagged):
        with pytest.raises(rl.InputError, match="normalised already"):
            rl.pp.normalize(adata)


def test_empty_library_raises():
    adata, _ = simulate_counts(1)
    adata.X[4] = 0
    with pytest.raises(rl.InputError, match="'s4' have no counts"):
        rl.pp.normalize(adata)


def test_filter_expressed_removes_low_counts():
    values = np.array([[100, 0, 9, 50], [100, 0, 9, 0], [100, 30, 9, 0], [100, 30, 9, 0]])
    kept = rl.pp.filter_expressed(build_test_anndata(values, [0, 0, 1, 1], "a"), min_count=15)
    assert kept.X.tolist() == values[:, :2].tolist()


@pytest.mark.parametrize("n_replicates", [1, 3])
def test_filter_changing_controls_the_false_discovery_rate(n_replicates):
    adata = simulate_stimulus_response(n_genes=600, n_replicates=n_replicates, noise=0.1)
    adata.X[:, 100:] = np.random.default_rng(1).normal(8, 0.1, (adata.n_obs, 500))
    kept = rl.pp.filter_changing(adata).var_names
    true = kept.isin(adata.var_names[:100])
    assert true.sum() >= 90 and (~true).mean() <= 0.1
    assert len(rl.pp.filter_changing(adata, top_genes=10, keep=["g599"]).var_names) == 11


@pytest.mark.parametrize("interval", [6, 8])
def test_filter_changing_keeps_daily_rhythms_without_replicates(interval):
    rng, times = np.random.default_rng(0), np.arange(0.0, 72, interval)
    values = rng.normal(8, 0.2, (len(times), 1000))
    values[:, :50] += np.cos(2 * np.pi * (times[:, None] / 24 + rng.random(50)))
    kept = rl.pp.filter_changing(build_test_anndata(values, times, "a")).var_names
    is_rhythmic = kept.isin([f"g{index}" for index in range(50)])
    assert is_rhythmic.sum() >= 45 and (~is_rhythmic).mean() <= 0.1


def test_filter_changing_keeps_weak_rhythms_of_a_common_period_at_the_stated_error_rate():
    rng, times = np.random.default_rng(1), np.arange(0.0, 48, 2)
    values = rng.normal(8, 0.2, (len(times), 3000))
    amplitudes = np.repeat([0.6, 0.25], 200)
    values[:, :400] += amplitudes * np.cos(2 * np.pi * (times[:, None] / 24 + rng.random(400)))
    kept = rl.pp.filter_changing(build_test_anndata(values, times, "a")).var_names.str[1:].astype(int)
    # An F-test at the known period has a power of 0.8 for the weak rhythms, at this threshold.
    assert ((kept >= 200) & (kept < 400)).sum() >= 140 and (kept >= 400).mean() <= 0.08


def test_change_test_with_replicates_equals_one_way_anova():
    adata = simulate_stimulus_response(
        n_genes=5, n_conditions=1
    )  # under 10 genes, variances are not moderated
    times = adata.obs["time"].to_numpy()
    expected = f_oneway(*(adata.X[times == time] for time in np.unique(times)))
    actual = compute_change_statistics(adata.X, times, np.zeros(len(times), int))
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_filter_changing_raises_when_no_gene_is_significant():
    with pytest.raises(rl.InputError, match="top_genes"):
        rl.pp.filter_changing(simulate_autocorrelated(3, 8, autocorrelation=0))

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulag as rl

TIMES = [0, 15, 30, 60, 90, 120, 180, 240]


def simulate(seed=0, **options):
    settings = {"n_series": 1, "times": TIMES, "n_replicates": 3, "noise": 0.2, "prior_wrong": 0.3} | options
    adata, _ = rl.simulate(600, n_latent_regulators=12, seed=seed, **settings)
    adata.X = np.log2(adata.X)
    return adata, adata.uns["prior"]


@pytest.fixture(scope="module")
def estimated():
    adata, prior = simulate()
    return adata, prior, rl.tl.estimate_activity(adata, prior)


def test_active_regulators_are_reported_and_inactive_ones_are_not(estimated):
    adata, _, result = estimated
    assert set(result.var_names[result.var["fdr"] <= 0.1]) == set(adata.var["onset"].dropna().index)
    assert result.var["score"].is_monotonic_decreasing and result.var["fdr"].is_monotonic_increasing
    assert list(result.obs_names) == list(adata.obs_names)


def test_activity_direction_and_interval_follow_the_truth(estimated):
    adata, _, result = estimated
    for name in adata.var["onset"].dropna().index:
        truth, estimate = adata.obsm["activity"][name], result.to_df()[name]
        assert estimate.corr(truth) > 0.9
        assert result.var.loc[name, "direction"] == np.sign(truth[truth.abs().idxmax()])
        residuals = estimate - np.polyval(np.polyfit(truth, estimate, 1), truth)
        assert 0.3 < residuals.std() / result.to_df("standard_error")[name].mean() < 4


def test_onset_error_is_under_half_that_of_the_mean_of_the_targets(estimated):
    adata, prior, result = estimated
    means, errors = adata.to_df().groupby(adata.obs["time"]).mean(), []
    for name, onset in adata.var["onset"].dropna().items():
        edges = prior[prior["source"] == name]
        change = ((means - means.iloc[0])[edges["target"]] @ edges["sign"].to_numpy()).abs()
        plain_onset = np.interp(change.max() / 2, change.cummax(), change.index)
        errors.append([abs(result.var.loc[name, "onset"] - onset), abs(plain_onset - onset)])
    ours, plain = np.mean(errors, axis=0)
    assert ours < plain / 2


def test_regulons_without_signs_are_detected(estimated):
    adata, prior, _ = estimated
    result = rl.tl.estimate_activity(adata, prior[["source", "target"]])
    reported, active = set(result.var_names[result.var["fdr"] <= 0.1]), set(adata.var["onset"].dropna().index)
    assert reported <= active and len(reported) >= len(active) - 1


def test_shuffled_priors_rarely_report_a_regulator(estimated):
    adata, prior, _ = estimated
    rng, report_count = np.random.default_rng(0), 0
    for _ in range(5):
        shuffled = prior.assign(target=rng.permutation(prior["target"])).drop_duplicates(["source", "target"])
        report_count += (rl.tl.estimate_activity(adata, shuffled).var["fdr"] <= 0.1).any()
    assert report_count <= 1


def test_shared_noise_without_a_change_over_time_is_not_reported(estimated):
    adata, prior, _ = estimated
    rng, genes = np.random.default_rng(1), [f"module{index}" for index in range(30)]
    noise = rng.normal(size=(adata.n_obs, 1)) + 0.2 * rng.normal(size=(adata.n_obs, 30))
    extended = ad.AnnData(adata.to_df().join(pd.DataFrame(noise, adata.obs_names, genes)), adata.obs)
    prior = pd.concat([prior, pd.DataFrame({"source": "noise", "target": genes, "sign": 1})])
    assert rl.tl.estimate_activity(extended, prior).var.loc["noise", "fdr"] > 0.1


def test_regulon_that_only_borrows_targets_is_explained_away(estimated):
    adata, prior, result = estimated
    leader = result.var_names[0]
    borrowed = prior[prior["source"] == leader].iloc[::2].assign(source="follower")
    fdr = rl.tl.estimate_activity(adata, pd.concat([prior, borrowed])).var["fdr"]
    assert fdr[leader] < 0.01 and fdr["follower"] > 0.1


def test_result_is_invariant_to_order_and_n_jobs(estimated):
    adata, prior, result = estimated
    other = rl.tl.estimate_activity(adata[::-1, ::-1].copy(), prior[::-1], n_jobs=2)
    pd.testing.assert_frame_equal(other.var, result.var)
    np.testing.assert_allclose(other[result.obs_names].X, result.X)


def test_cells_are_pooled_first(estimated):
    adata, prior, result = estimated
    rows = np.repeat(np.arange(adata.n_obs), 60)
    counts = np.random.default_rng(0).poisson(0.4 * 2 ** adata.X[rows])
    obs = (
        adata.obs.assign(replicate=np.arange(adata.n_obs) % 3)
        .iloc[rows]
        .set_axis(list(map(str, range(len(rows)))))
    )
    pooled = rl.tl.estimate_activity(ad.AnnData(sparse.csr_matrix(counts), obs, adata.var), prior, cells=True)
    assert pooled.n_obs <= adata.n_obs
    assert pooled.var.loc[result.var_names[:3], "fdr"].max() < 0.1


def test_missing_or_unmatched_prior_raises(estimated):
    with pytest.raises(rl.InputError, match="needs regulons"):
        rl.tl.estimate_activity(estimated[0])
    with pytest.raises(rl.InputError, match="No target of the prior"):
        rl.tl.estimate_activity(estimated[0], [("a", "b")])


def test_plot_draws_the_mean_activity_at_each_time(estimated):
    from matplotlib import pyplot

    result = estimated[2]
    line = rl.pl.activity(result, top=2).lines[0]
    expected = result.to_df().iloc[:, 0].groupby(result.obs["time"]).mean()
    np.testing.assert_allclose(line.get_xydata(), np.column_stack([TIMES, expected]))
    pyplot.close("all")
    with pytest.raises(rl.InputError, match="'absent'"):
        rl.pl.activity(result, "absent")

import numpy as np
import pytest

import regulag as rl


def test_design_follows_the_arguments():
    adata, truth = rl.simulate(12, n_series=2, times=[0, 15, 30, 60, 120], n_replicates=3)
    assert adata.shape == (30, 12)
    assert set(adata.obs.groupby(["series", "time"]).size()) == {3}
    assert (adata.X > 0).all()
    assert (truth.edges["delay"] == 15 * truth.edges["lag"]).all()


def test_the_seed_decides_everything():
    (first, truth), (again, same), (other, _) = (rl.simulate(10, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.X, again.X)
    assert truth == same
    assert not np.array_equal(first.X, other.X)


@pytest.mark.parametrize("n_genes", [2, 3, 200])
def test_networks_are_sparse_and_have_no_self_loops(n_genes):
    edges = rl.simulate(n_genes, n_series=1, times=3)[1].edges
    assert 1 <= len(edges) <= 3 * n_genes
    assert (edges["source"] != edges["target"]).all()
    assert not edges.duplicated(["source", "target"]).any()


def test_hubs_gather_targets():
    largest = [
        rl.simulate(200, n_series=1, times=3, hubs=hubs)[1].edges["source"].value_counts().max()
        for hubs in (True, False)
    ]
    assert largest[0] > 4 * largest[1]


def test_planted_signs_and_lags_show_in_the_cross_correlation():
    adata, truth = rl.simulate(40, n_series=1, times=400, noise=0, hubs=False)
    frame = adata.to_df()
    only_inputs = truth.edges.drop_duplicates("target", keep=False)
    assert len(only_inputs) > 10
    for edge in only_inputs.itertuples():
        by_lag = np.array([frame[edge.target].corr(frame[edge.source].shift(lag)) for lag in range(6)])
        peak = np.abs(by_lag).argmax()
        assert np.sign(by_lag[peak]) == edge.sign
        assert peak - edge.lag in (0, 1)


@pytest.mark.parametrize(
    "arguments", [{"n_genes": 1}, {"times": [3]}, {"times": ["a", "b"]}, {"noise": -1}, {"n_series": 1.5}]
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(rl.InputError, match=next(iter(arguments))):
        rl.simulate(**arguments)


def test_prior_has_the_stated_fractions_of_false_and_missing_edges():
    adata, truth = rl.simulate(
        400, n_latent_regulators=10, n_series=1, times=4, prior_wrong=0.4, prior_missing=0.25
    )
    prior = adata.uns["prior"]
    true_count = len(prior.merge(truth.edges, on=["source", "target", "sign"]))
    assert true_count / len(prior) == pytest.approx(0.6, abs=0.01)
    assert true_count / len(truth.edges) == pytest.approx(0.75, abs=0.01)


def test_latent_regulators_act_without_a_change_in_their_mrna():
    adata, truth = rl.simulate(200, n_latent_regulators=6, n_series=2, noise=0)
    log_levels, active = np.log(adata.to_df()), adata.var["onset"].dropna().index
    targets = truth.edges.loc[truth.edges["source"].isin(active), "target"]
    assert log_levels[active].std().max() < log_levels[targets].std().median() / 1.5
    assert set(adata.obsm["activity"].std().loc[lambda std: std > 0].index) == set(active)

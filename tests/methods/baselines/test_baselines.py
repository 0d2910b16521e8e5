import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.tree import DecisionTreeRegressor

import regulag as rl
from regulag.methods import edge_selection
from regulag.methods.baselines.genie3 import _accumulate_importance
from regulag.stats.ranks import compute_centered_ranks
from tests.designs import NULL_DESIGNS, build_test_anndata, simulate_autocorrelated
from tests.reference import baselines as reference
from tests.shared import shared

FAST_OPTIONS = {"aracne": {}, "clr": {}, "tdbn": {}, "genie3": {"n_trees": 4}, "dyngenie3": {"n_trees": 4}}


def to_matrix(net, genes):
    scores = net.edges.pivot(index="source", columns="target", values="score")
    return scores.reindex(index=genes, columns=genes).fillna(0).to_numpy()


def load_dream4(size, number):
    directory = shared(f"data/dream4/insilico_size{size}_{number}")
    data = rl.read(directory / f"insilico_size{size}_{number}_timeseries.tsv")
    return data, rl.read_network(directory / f"DREAM4_GoldStandard_InSilico_Size{size}_{number}.tsv")


def simulate_correlated_genes(seed, n_samples=15, n_genes=9):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(n_samples, n_genes)) @ rng.normal(size=(n_genes, n_genes))).round() + 0.5
    return build_test_anndata(values, np.arange(n_samples, dtype=float), "a")


def test_centered_ranks_average_ties():
    values = np.array([[7.0], [2.0], [7.0], [5.0]])  # ranks 3.5, 1, 3.5, 2, with mean 2.5
    assert compute_centered_ranks(values).ravel().tolist() == [2, -3, 2, -1]


@pytest.mark.parametrize("name", [*(f"10_{number}.tsv" for number in range(1, 6)), "100_1.tsv.gz"])
def test_aracne_equals_minet(name):
    expected = pd.read_csv(shared(f"reference/minet_aracne_spearman/dream4_{name}"), sep="\t", index_col=0)
    net = rl.infer(load_dream4(*name.partition(".")[0].split("_"))[0], "aracne")
    np.testing.assert_allclose(to_matrix(net, expected.index), expected, rtol=0, atol=1e-9)
    assert len(net.called) == np.count_nonzero(expected)
    assert not net.directed


@pytest.mark.parametrize("eps", [0, 0.05])
@pytest.mark.parametrize("seed", range(4))
def test_aracne_equals_reference_on_tied_data(seed, eps):
    data = simulate_correlated_genes(seed)
    actual = to_matrix(rl.infer(data, "aracne", eps=eps), data.var_names)
    np.testing.assert_allclose(actual, reference.run_aracne(data.X, eps), atol=1e-9)


def test_aracne_prunes_only_through_regulators():
    data = simulate_correlated_genes(0)
    actual = to_matrix(rl.infer(data, "aracne", regulators=["g0", "g1", "g2"]), data.var_names)
    np.testing.assert_allclose(actual[:3], reference.run_aracne(data.X, mediators=range(3))[:3], atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_clr_equals_reference(seed):
    data = simulate_correlated_genes(seed)
    np.testing.assert_allclose(
        to_matrix(rl.infer(data, "clr"), data.var_names), reference.run_clr(data.X), atol=1e-9
    )


@pytest.mark.parametrize("seed", range(3))
def test_tdbn_equals_reference(seed):
    data, _ = rl.simulate(n_genes=7, n_series=4, times=21, noise=0.2, seed=seed)
    net = rl.infer(data, "tdbn", max_lag=3, max_regulators=2)
    expected = reference.run_tdbn(np.asarray(data.X, float).reshape(4, 21, 7), 3, 2)
    names = data.var_names
    assert expected
    assert {(edge.source, edge.target): edge.lag for edge in net.called.itertuples()} == {
        (names[source], names[target]): lag for (source, target), lag in expected.items()
    }


def test_tdbn_finds_planted_edges_with_their_signs_and_delays():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.05, (6, 30, 4))
    for series in values:
        for regulator, target, lag, sign in [(0, 1, 2, 1), (2, 3, 3, -1)]:
            pulses = np.r_[np.zeros(rng.integers(2, 8)), np.ones(3), rng.integers(2, size=15).repeat(2)]
            series[:, regulator] += pulses[:30]
            series[lag:, target] += sign * pulses[: 30 - lag]
    data = build_test_anndata(
        values.reshape(-1, 4), np.tile(np.arange(30) * 10.0, 6), np.arange(6).repeat(30)
    )
    best = rl.infer(data, "tdbn").called.head(2).sort_values("source")
    assert best[["source", "target", "sign", "delay"]].to_numpy().tolist() == [
        ["g0", "g1", 1, 20],
        ["g2", "g3", -1, 30],
    ]


def test_importance_equals_scikit_learn_without_bootstrap():
    rng = np.random.default_rng(0)
    inputs, output, total = rng.random((40, 5), np.float32), rng.random((40, 1)), np.zeros(5)
    tree = DecisionTreeRegressor(random_state=0).fit(inputs, output)
    nodes = tree.tree_
    _accumulate_importance(
        total, (nodes.feature, nodes.children_left, nodes.children_right), tree.apply(inputs), output
    )
    np.testing.assert_allclose(total / total.sum(), tree.feature_importances_)


@pytest.mark.parametrize("method", ["genie3", "dyngenie3"])
def test_forests_rank_and_score_as_the_originals_do(method):
    differences = []
    for number in range(1, 6):
        data, truth = load_dream4(10, number)
        original = rl.read_network(shared(f"reference/{method}/dream4_10_{number}.tsv"))
        net = rl.infer(data, method, n_trees=150, max_features="sqrt", n_jobs=1)
        ours, theirs = (to_matrix(each, data.var_names)[~np.eye(10, dtype=bool)] for each in (net, original))
        assert spearmanr(ours, theirs).statistic > 0.9
        assert np.polyfit(theirs, ours, 1)[0] == pytest.approx(1, abs=0.08)
        differences.append(rl.evaluate(net, truth)["aupr"] - rl.evaluate(original, truth)["aupr"])
    assert abs(np.mean(differences)) < 0.03


def test_dyngenie3_takes_decay_from_the_extremes_of_a_series():
    times = np.array([0, 1, 3, 7, 15.0])
    values = np.c_[np.exp(-np.outer(times, [0.1, 0.3])), times] - 4  # the last gene sets the baseline
    decay = rl.infer(build_test_anndata(values, times, "a"), "dyngenie3", n_trees=2).gene_table["decay"]
    np.testing.assert_allclose(decay[["g0", "g1"]], [0.1, 0.3])


@pytest.mark.parametrize("method", FAST_OPTIONS)
def test_network_is_invariant_to_order_units_and_n_jobs(method):
    data, _ = rl.simulate(n_genes=12, n_series=3, times=[0, 5, 15, 30, 60, 90, 120], n_replicates=2)
    rng = np.random.default_rng(0)
    other = data[rng.permutation(data.n_obs)][:, rng.permutation(data.n_vars)].copy()
    other.X = other.X * 1024
    expected = rl.infer(data, method, n_jobs=1, **FAST_OPTIONS[method])
    pd.testing.assert_frame_equal(
        rl.infer(other, method, n_jobs=2, **FAST_OPTIONS[method]).edges, expected.edges
    )


@pytest.mark.parametrize("unit", [2.0**600, 2.0**-600], ids=["huge", "tiny"])
@pytest.mark.parametrize("method", FAST_OPTIONS)
def test_network_is_invariant_to_extreme_units(method, unit):
    data, _ = rl.simulate(n_genes=5, n_series=3, times=7)
    expected = rl.infer(data, method, **FAST_OPTIONS[method])
    data.X = data.X.astype(np.float64) * unit
    actual = rl.infer(data, method, normalize=False, **FAST_OPTIONS[method])
    pd.testing.assert_frame_equal(actual.edges, expected.edges)


@pytest.mark.parametrize("method", FAST_OPTIONS)
def test_runs_with_one_regulator_and_four_times(method):
    edges = rl.infer(
        simulate_correlated_genes(0, n_samples=4, n_genes=3),
        method,
        regulators=["g1"],
        **FAST_OPTIONS[method],
    ).edges
    assert sorted(edges["target"]) == ["g0", "g2"]
    assert np.isfinite(edges["score"]).all()


@pytest.mark.parametrize("design", NULL_DESIGNS)
@pytest.mark.parametrize("method", ["aracne", "dyngenie3", "tdbn"])
def test_error_rate_limits_calls_among_independent_genes(method, design):
    settings = {"n_trees": 1, "max_features": "sqrt"} if method == "dyngenie3" else {}
    assert len(rl.infer(simulate_autocorrelated(*design), method, error_rate=0.05, **settings).called) <= 5


def test_edges_per_target_limits_called_edges():
    net = rl.infer(simulate_correlated_genes(0), "clr", edges_per_target=2, error_rate=1)
    assert net.edges["called"].tolist() == [True] * 18 + [False] * 54


def test_a_large_problem_lists_every_called_edge(monkeypatch):
    data = simulate_correlated_genes(0, n_samples=40, n_genes=30)
    complete = rl.infer(data, "aracne")
    monkeypatch.setattr(edge_selection, "MAX_LISTED_PAIRS", 10)
    monkeypatch.setattr(edge_selection, "_MIN_EDGES_PER_TARGET", 2)
    truncated = rl.infer(data, "aracne")
    assert len(truncated.edges) < len(complete.edges) / 2
    pd.testing.assert_frame_equal(truncated.called, complete.called)

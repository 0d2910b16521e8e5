import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.methods import edge_selection
from regulag.methods.micrat import graph, triangles
from tests.counts import simulate_counts
from tests.designs import (
    NULL_DESIGNS,
    build_test_anndata,
    simulate_autocorrelated,
    simulate_stimulus_response,
)
from tests.minepy_oracle import import_minepy
from tests.reference import micrat as reference
from tests.shared import shared


def infer(data, **options):
    return rl.infer(data, "micrat", **({"n_jobs": 1} | options))


def get_called_pairs(net):
    return set(zip(net.called["source"], net.called["target"], strict=True))


def simulate_dense_network(n_genes=14, seed=0):
    """Genes that mix three sources, so that the graph is full of triangles."""
    adata = simulate_autocorrelated(4, 15, n_genes=n_genes + 3, autocorrelation=0.6, seed=seed)
    values = adata.X[:, :3] @ np.random.default_rng(seed).normal(size=(3, n_genes)) + 0.7 * adata.X[:, 3:]
    return build_test_anndata(values, adata.obs["time"].to_numpy(), adata.obs["series"].to_numpy())


def simulate_chain(times=range(20), n_series=8, n_replicates=1):
    """g0 activates g1, which represses g2, each one unit of time later. Five more genes are independent."""
    trajectories = simulate_autocorrelated(
        n_series, max(times) + 3, n_genes=8, autocorrelation=0.9
    ).X.reshape(n_series, -1, 8)
    trajectories[:, 1:, 1] = trajectories[:, :-1, 0] + 0.2 * trajectories[:, 1:, 1]
    trajectories[:, 1:, 2] = -trajectories[:, :-1, 1] + 0.2 * trajectories[:, 1:, 2]
    values = np.repeat(trajectories[:, np.array(times) + 2].reshape(-1, 8), n_replicates, axis=0)
    values += np.random.default_rng(0).normal(0, 0.05, values.shape)
    series = np.repeat(np.arange(n_series), len(times) * n_replicates).astype(str)
    return build_test_anndata(values, np.tile(np.repeat(times, n_replicates), n_series), series)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("options", "reference_options"),
    [
        ({}, {}),
        ({"cmi_tolerance": 0}, {"tolerance": 0}),
        ({"cmi_tolerance": 0.1, "lag": 3, "z_threshold": 0.8}, {"tolerance": 0.1, "lag": 3, "k": 0.8}),
        ({"lagged_information": "marks"}, {"binarize_lagged": True}),
        ({"preset": "paper"}, {"binarize_lagged": True, "tolerance": 0}),
        ({"cmi_tolerance": 0.03, "preset": "Paper"}, {"binarize_lagged": True}),
        ({"regulators": ["g0", "g3", "g4", "g9"]}, {"regulators": [0, 3, 4, 9]}),
    ],
)
def test_equals_reference(options, reference_options, seed):
    adata = simulate_dense_network(seed=seed)
    expected = reference.run_micrat(
        adata.X.reshape(4, 15, -1), rl.stats.mic_matrix(adata.X), 0.33, **reference_options
    )
    assert len(expected) > 5
    assert get_called_pairs(infer(adata, theta=0.33, **options)) == {(f"g{x}", f"g{y}") for x, y in expected}


def test_pruning_handles_more_than_64_regulators():
    adata = simulate_dense_network(70)
    expected = reference.run_micrat(adata.X.reshape(4, 15, -1), rl.stats.mic_matrix(adata.X), 0.55)
    assert get_called_pairs(infer(adata, theta=0.55)) == {(f"g{x}", f"g{y}") for x, y in expected}


def test_blockwise_pruning_equals_reference(monkeypatch):
    def split_into_single_genes(mic, genes, n_partners):
        return [slice(gene, gene + 1) for gene in range(len(genes))]

    monkeypatch.setattr("regulag.stats.mic.estimator.MicEstimator.split_genes", split_into_single_genes)
    monkeypatch.setattr(triangles, "_MIN_BLOCK_EDGES", 1)
    adata, regulators = simulate_dense_network(70), list(range(0, 70, 7))
    mic = rl.stats.mic_matrix(adata.X)
    expected = reference.run_micrat(adata.X.reshape(4, 15, -1), mic, 0.35, regulators=regulators)
    net = infer(adata, theta=0.35, regulators=[f"g{j}" for j in regulators], n_jobs=2)
    assert net.info["fitted"]["n_joined"] > 1.25 * net.info["fitted"]["n_kept"]
    assert get_called_pairs(net) == {(f"g{x}", f"g{y}") for x, y in expected}


def test_every_pair_has_its_mic_and_called_edges_rank_first():
    adata = simulate_dense_network()
    edges = infer(adata, theta=0.33, alpha=0.5, c=4).edges
    mic = pd.DataFrame(rl.stats.mic_matrix(adata.X, alpha=0.5, c=4), adata.var_names, adata.var_names).stack()
    assert len(edges) == 14 * 13
    assert edges["mic"].to_numpy() == pytest.approx(
        mic[zip(edges.source, edges.target, strict=True)], abs=1e-6
    )
    assert edges["called"].is_monotonic_decreasing
    assert edges["score"].between(0, 1).all()


@pytest.mark.parametrize(
    "design", [{}, {"n_replicates": 2}, {"times": [0, 1, 2, 3, 4, 6, 7, 8, 12, 13, 16, 17], "n_series": 12}]
)
def test_finds_a_chain_with_its_signs_and_delay(design):
    adata = simulate_chain(**design)
    adata.obs["time"] *= 15
    edges = infer(adata).called.head(2).sort_values("source")
    assert edges[["source", "target", "sign", "lag", "delay"]].to_numpy().tolist() == [
        ["g0", "g1", 1, 1, 15],
        ["g1", "g2", -1, 1, 15],
    ]


def test_triangle_of_duplicates_loses_only_one_edge():
    adata = simulate_autocorrelated(2, 10, n_genes=3)
    adata.X[:] = adata.X[:, :1] * [1, 2, 3]
    net = infer(adata, theta=0.9)
    assert len(net.called) == 2
    assert np.isfinite(net.edges["score"]).all()


def test_regulators_that_are_no_targets_still_close_a_triangle():
    options = {"theta": 0.4, "regulators": ["g0", "g1", "g5"], "targets": ["g2"]}
    assert get_called_pairs(infer(simulate_chain(), cmi_tolerance=0, **options)) == {
        ("g0", "g2"),
        ("g1", "g2"),
    }
    net = infer(simulate_chain(), **options)
    assert get_called_pairs(net) == {("g1", "g2")}
    assert len(net.edges) == 3


@pytest.mark.parametrize("regulators", [None, [f"g{j}" for j in range(0, 40, 2)]])
def test_a_large_problem_lists_the_same_called_edges_and_the_best_of_the_rest(monkeypatch, regulators):
    adata = simulate_dense_network(40)
    complete = infer(adata, theta=0.3, cmi_tolerance=0.002, regulators=regulators).edges
    for module in (edge_selection, graph):
        monkeypatch.setattr(module, "MAX_LISTED_PAIRS", 10)
    monkeypatch.setattr(edge_selection, "_MIN_EDGES_PER_TARGET", 2)
    truncated = infer(adata, theta=0.3, cmi_tolerance=0.002, regulators=regulators).edges
    assert len(truncated) < len(complete)
    assert len(truncated.merge(complete)) == len(truncated)
    assert truncated["called"].sum() == complete["called"].sum()
    assert truncated.groupby("target")["mic"].max().equals(complete.groupby("target")["mic"].max())
    assert get_called_pairs(infer(simulate_chain())) == {("g0", "g1"), ("g1", "g2")}


@pytest.mark.parametrize("theta", [None, 0.3])
def test_network_is_invariant_to_order_units_and_n_jobs(theta):
    adata, rng = simulate_dense_network(40), np.random.default_rng(0)
    expected = infer(adata, theta=theta)
    assert len(expected.called)
    assert infer(adata[rng.permutation(60), rng.permutation(40)].copy(), theta=theta, n_jobs=2) == expected
    adata.X = adata.X * rng.uniform(0.01, 100, 40) + 3
    assert get_called_pairs(infer(adata, theta=theta)) == get_called_pairs(expected)


def test_the_minepy_backend_gives_the_same_network():
    import_minepy()
    for options in ({"theta": 0.3}, {"regulators": ["g0", "g1"]}):
        assert get_called_pairs(
            infer(simulate_dense_network(6), backend="minepy", **options)
        ) == get_called_pairs(infer(simulate_dense_network(6), **options))


@pytest.mark.parametrize(
    ("n_series", "n_times", "autocorrelation"),
    [
        (*NULL_DESIGNS[0], 0.9),
        *((*design, m) for design in NULL_DESIGNS[1:] for m in (0.5, 0.8, 0.95, "walk")),
    ],
)
def test_independent_genes_give_at_most_five_edges(n_series, n_times, autocorrelation):
    for seed in range(1 if n_series == 10 else 3):
        adata = simulate_autocorrelated(
            n_series, n_times, autocorrelation=0 if autocorrelation == "walk" else autocorrelation, seed=seed
        )
        if autocorrelation == "walk":
            adata.X = adata.X.reshape(n_series, n_times, -1).cumsum(axis=1).reshape(adata.shape)
        assert len(infer(adata).called) <= 5


@pytest.mark.parametrize("depth", ["drift", "random"])
def test_library_size_differences_give_at_most_five_edges(depth):
    assert len(infer(simulate_counts(1, 8, 3, depth=depth)[0]).called) <= 5


def test_a_shared_stimulus_gives_at_most_five_edges():
    assert len(infer(simulate_stimulus_response(n_genes=60)).called) <= 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"theta": 0.999}, "MIC threshold, no pair reaches theta=0.999"),
        ({"regulators": ["g4", "g5"]}, "MIC threshold, no pair is significant"),
        ({"theta": 0.45, "targets": ["g0"]}, "direction step"),
    ],
)
def test_empty_network_keeps_its_ranking_and_names_the_cause(options, cause):
    net = infer(simulate_chain(), **options)
    assert net.called.empty
    assert net.edges["score"].gt(0).all()
    assert any(cause in note for note in net.info["notes"])


def test_lag_longer_than_the_series_raises():
    with pytest.raises(rl.InputError, match=r"has 0 such usable transitions\. Lower lag"):
        infer(simulate_chain(), lag=20)


@pytest.mark.parametrize(("size", "theta", "min_mcc"), [(10, 0.43, 0.30), (100, 0.15, 0.11), (10, None, 0.2)])
def test_reaches_its_mcc_on_dream4(size, theta, min_mcc):
    datasets = [rl.datasets.dream4(size, number, folder=shared("data")) for number in range(1, 6)]
    assert (
        np.mean([rl.evaluate(infer(dataset.data, theta=theta), dataset.truth)["mcc"] for dataset in datasets])
        >= min_mcc
    )


def test_paper_preset_calls_the_papers_six_sos_edges():
    net = infer(shared("data/sos_alon/Exp1.txt"), preset="paper", theta=0.1)
    assert rl.evaluate(net, shared("data/sos_alon/reference_8_edges.tsv"))["tp"] == 6


def test_calls_three_known_sos_edges():
    net = infer(shared("data/sos_alon/Exp1.txt"), theta=0.1)
    assert rl.evaluate(net, shared("data/sos_alon/reference_8_edges.tsv"))["tp"] >= 3

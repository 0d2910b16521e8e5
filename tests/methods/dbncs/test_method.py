import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

import regulag as rl
from regulag.methods import edge_selection
from tests.designs import (
    NULL_DESIGNS,
    build_test_anndata,
    simulate_autocorrelated,
    simulate_stimulus_response,
)
from tests.methods.dream3 import load_yeast1
from tests.reference import dbncs as reference
from tests.shared import shared

TABLE_1 = {"7 8": 2, "10 7": 4, "5 7": 4, "3 5": 1, "3 1": 2, "1 5": 4, "1 2": 1, "1 4": 4, "6 4": 1}

TABLE_3 = (
    "2 1 3, 2 3 3, 4 7 5, 4 8 2, 11 9 1, 13 15 1, 18 28 4, 21 23 5, 22 18 3, 24 40 1, 25 31 3, 25 32 2, "
    "25 35 3, 25 27 3, 26 22 1, 26 30 4, 26 46 3, 26 47 1, 28 20 1, 31 34 5, 33 37 3, 34 23 3, 38 41 1, "
    "38 44 1, 38 45 5, 38 48 2, 38 50 2, 39 36 5, 39 49 2, 41 44 1"
)  # regulator, target and lag


def index_by_pair(edges):
    return edges.set_index(["source", "target"]).sort_index()


def to_pair_set(edges):
    return set(zip(edges["source"], edges["target"], strict=True))


def simulate_chain(seed=0, *, autocorrelation=0.5):
    """g0 activates g1 two steps later, and g1 represses g2 after three. A step is 10 minutes."""
    values = simulate_autocorrelated(8, 30, n_genes=8, autocorrelation=autocorrelation, seed=seed).X.reshape(
        8, 30, 8
    )
    values[:, 2:, 1] = values[:, :-2, 0] + 0.5 * values[:, 2:, 1]
    values[:, 3:, 2] = -values[:, :-3, 1] + 0.5 * values[:, 3:, 2]
    times, series = np.tile(np.arange(25) * 10.0, 8), np.repeat(np.arange(8), 25).astype(str)
    return build_test_anndata(values[:, 5:].reshape(-1, 8), times, series)


def test_equals_reference():
    trajectories, mutants, _ = load_yeast1(50)
    del mutants.obs["perturbed"]
    called = index_by_pair(rl.infer(trajectories, "dbncs", steady_state=mutants, theta=0.023).called)
    reference_edges = reference.run_dbncs(mutants.X, trajectories.X.reshape(23, 21, 50), 0.023)
    expected = {(f"G{x + 1}", f"G{y + 1}"): edge for (x, y), edge in reference_edges.items()}
    assert set(called.index) == set(expected)
    actual = np.column_stack([called["score"] - 1, called["lag"].astype(int)])
    np.testing.assert_allclose(actual, [expected[pair] for pair in called.index], atol=1e-6)


@pytest.mark.parametrize("wild_type", [False, True])
def test_gives_the_delays_of_table_1(wild_type):
    trajectories, mutants, _ = load_yeast1(10, wild_type=wild_type)
    trajectories.obs = pd.DataFrame({"time": np.arange(84) * 10.0}, index=trajectories.obs_names)
    edges = index_by_pair(rl.infer(trajectories, "dbncs", steady_state=mutants, theta=0.03).edges)
    actual = edges.loc[[tuple(f"G{gene}" for gene in pair.split()) for pair in TABLE_1]]
    assert actual["lag"].tolist() == list(TABLE_1.values())
    assert (actual["delay"] == 10 * actual["lag"]).all() and actual["called"].all()


def test_gives_29_of_the_30_delays_of_table_3_on_the_second_trajectory():
    trajectories, mutants, _ = load_yeast1(50)
    net = rl.infer(trajectories[21:42].copy(), "dbncs", steady_state=mutants, preset="paper", theta=0.023)
    lags, rows = index_by_pair(net.edges)["lag"], map(str.split, TABLE_3.split(","))
    assert sum(lags[f"G{source}", f"G{target}"] == int(lag) for source, target, lag in rows) == 29


def test_paper_preset_equals_unscaled_reference_and_ignores_knockout_labels():
    trajectories, mutants, _ = load_yeast1(10)
    net = rl.infer(trajectories, "dbncs", steady_state=mutants, preset="paper", theta=0.03, omega=0.09)
    edges = reference.run_dbncs(mutants.X, trajectories.X.reshape(4, 21, 10), 0.03, omega=0.09, scale=False)
    expected = {(f"G{x + 1}", f"G{y + 1}"): score for (x, y), (score, _) in edges.items()}
    assert (index_by_pair(net.called)["score"] - 1).to_dict() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("wild_type", [False, True])
@pytest.mark.parametrize(("size", "theta", "mcc"), [(10, 0.03, 0.825), (50, 0.023, 0.397)])
def test_reaches_the_papers_mcc_with_knockout_labels(size, theta, mcc, wild_type):
    trajectories, mutants, truth = load_yeast1(size, wild_type=wild_type)
    with_times = rl.infer(trajectories, "dbncs", steady_state=mutants, theta=theta)
    alone = rl.infer(mutants, "dbncs", theta=theta)
    for net in (with_times, alone):
        scores = rl.evaluate(net, truth)
        assert scores["mcc"] >= mcc
        if size == 50:  # the paper's AUROC on 10 genes, 0.942, is not reached
            assert scores["auroc"] >= 0.848
    assert alone.edges[["lag", "delay"]].isna().all(axis=None)
    assert alone.transition_network().empty and len(alone.prior_network()) == len(alone.called)


def test_knock_outs_give_the_true_signs():
    _, mutants, truth = load_yeast1(10)
    actual = rl.infer(mutants, "dbncs", theta=0.03).called.merge(truth.called, on=["source", "target"])
    assert len(actual) == 9 and (actual["sign_x"] == actual["sign_y"]).all()


@pytest.mark.parametrize(("gene", "level"), [("g0", 0), ("g1", 0), ("g0", 10)])
def test_one_perturbation_with_controls_orients_an_edge(gene, level):
    rng = np.random.default_rng(1)
    values, is_perturbed = rng.normal(5, 1, (60, 4)), np.arange(60) < 6
    values[is_perturbed & (gene == "g0"), 0] = level
    values[:, 1] = 2 * values[:, 0] + rng.normal(0, 0.5, 60)
    values[is_perturbed & (gene == "g1"), 1] = level
    data = build_test_anndata(values, np.zeros(60), np.zeros(60))
    data.obs = pd.DataFrame({"perturbed": np.where(is_perturbed, gene, None)}, index=data.obs_names)
    called = rl.infer(data, "dbncs").called
    assert called[["source", "target", "sign"]].to_numpy().tolist() == [["g0", "g1", 1]]


@pytest.mark.parametrize("size", [10, 100])
def test_beats_narromi_and_cmi2ni_on_dream4(size):
    datasets = [rl.datasets.dream4(size, number, folder=shared("data")) for number in range(1, 6)]

    def compute_mean_aupr(method, **parameters):
        networks = (rl.infer(dataset.data, method, n_jobs=1, **parameters) for dataset in datasets)
        return np.mean(
            [rl.evaluate(n, d.truth, directed=True)["aupr"] for n, d in zip(networks, datasets, strict=True)]
        )

    best_peer = max(compute_mean_aupr("narromi"), compute_mean_aupr("cmi2ni", theta=0.03))
    assert compute_mean_aupr("dbncs") > 1.5 * best_peer


@pytest.mark.parametrize("parameters", [{}, {"theta": 0.03}])
def test_recovers_simulated_delays(parameters):
    data, truth = rl.simulate(seed=0)
    actual = rl.infer(data, "dbncs", **parameters).called.merge(truth.edges, on=["source", "target"])
    assert len(actual) >= 25 and (actual["lag_x"] == actual["lag_y"]).mean() >= 0.8


@pytest.mark.parametrize("autocorrelation", [0, 0.9])
def test_a_chain_gives_both_of_the_papers_networks(autocorrelation):
    net = rl.infer(simulate_chain(autocorrelation=autocorrelation), "dbncs")
    prior = net.prior_network().sort_values("source")
    assert prior[["source", "target", "sign"]].to_numpy().tolist() == [["g0", "g1", 1], ["g1", "g2", -1]]
    transition = net.transition_network().sort_values("source")[["from", "to", "delay"]]
    assert transition.to_numpy().tolist() == [["g0(t-2)", "g1(t)", 20], ["g1(t-3)", "g2(t)", 30]]


def test_uneven_times_and_replicates_keep_the_delay_in_minutes():
    data = simulate_chain(autocorrelation=0.9)
    uneven = data[~data.obs["time"].isin([50, 120, 130, 200])]
    rows = np.repeat(np.arange(uneven.n_obs), 1 + np.arange(uneven.n_obs) % 3)
    values = uneven.X[rows] + np.random.default_rng(0).normal(0, 0.1, (len(rows), 8))
    replicated = build_test_anndata(
        values, *(uneven.obs[name].to_numpy()[rows] for name in ("time", "series"))
    )
    delays = index_by_pair(rl.infer(replicated, "dbncs").called)["delay"]
    assert (delays["g0", "g1"], delays["g1", "g2"]) == (20, 30)


def test_each_clique_calls_the_direction_with_the_higher_score():
    net = rl.infer(rl.simulate(20)[0], "dbncs", theta=0.03, omega=0.7, sigma=0.4)
    edges = index_by_pair(net.edges)
    strength = 0.7 * edges["ro_term"] + 0.3 * edges["mi_term"]
    score = np.sqrt(0.4 * strength**2 + 0.6 * edges["trs_term"] ** 2)
    np.testing.assert_allclose(edges["score"] - edges["called"], score, atol=1e-9)
    cliques = edges[edges["clique"]]
    assert len(cliques) == 2 * len(net.called) > 20
    assert (cliques["called"] == (score[cliques.index] > score[cliques.index.swaplevel()].to_numpy())).all()
    assert cliques["lag"].between(1, 5).all() and cliques["sign"].isin([-1, 1]).all()


@pytest.mark.parametrize("autocorrelation", [0.5, 0.8, 0.95])
@pytest.mark.parametrize("design", NULL_DESIGNS)
def test_independent_genes_give_few_edges(design, autocorrelation):
    assert (
        len(
            rl.infer(
                simulate_autocorrelated(*design, autocorrelation=autocorrelation, seed=3), "dbncs"
            ).called
        )
        <= 5
    )


@pytest.mark.parametrize("shape", ["smooth", "skewed"])
def test_independent_genes_that_are_not_ar1_give_few_edges(shape):
    data = simulate_autocorrelated(1, 70, autocorrelation=0 if shape == "smooth" else 0.9)
    data.X = gaussian_filter1d(data.X, 3, axis=0) if shape == "smooth" else np.exp(data.X)
    data.X += np.random.default_rng(1).normal(0, 0.01, data.shape)
    assert len(rl.infer(data[20:50], "dbncs").called) <= 5


def test_a_shared_stimulus_gives_few_edges():
    assert len(rl.infer(simulate_stimulus_response(), "dbncs").called) <= 5


@pytest.mark.parametrize("pattern", ["shuffled", "drifting"])
def test_library_size_differences_give_few_edges(pattern):
    rng = np.random.default_rng(0)
    data = simulate_autocorrelated(3, 8, n_genes=200)
    library_size = 5 ** (rng.random(24) if pattern == "shuffled" else data.obs["time"].to_numpy() / 7)
    data.X = rng.poisson(library_size[:, None] * np.exp(rng.normal(5, 1, 200) + 0.3 * data.X)).astype(float)
    assert len(rl.infer(data, "dbncs").called) <= 5


@pytest.mark.parametrize("parameters", [{}, {"theta": 0.03}])
def test_network_is_invariant_to_order_units_and_n_jobs(parameters):
    data, rng = rl.simulate(30)[0], np.random.default_rng(0)
    other = data[rng.permutation(data.n_obs), rng.permutation(30)].copy()
    other.X = other.X * 10 ** rng.uniform(-4, 4, 30) + rng.normal(size=30)
    first = rl.infer(data, "dbncs", n_jobs=1, **parameters)
    second = rl.infer(other, "dbncs", n_jobs=2, **parameters)
    assert len(first.called) > 10
    pd.testing.assert_frame_equal(index_by_pair(first.edges), index_by_pair(second.edges), atol=1e-6)


def test_the_published_regression_drops_four_true_edges():
    _, mutants, truth = load_yeast1(10)
    net = rl.infer(mutants, "dbncs", theta=0.03, standardize=False)
    assert len(to_pair_set(net.edges[net.edges["ro_term"] > 0]) & to_pair_set(truth.called)) == 9 - 4


def test_targets_select_rows_and_regulators_determine_directions():
    data = simulate_chain()
    complete, subset = (index_by_pair(rl.infer(data, "dbncs", targets=t).edges) for t in (None, ["g0", "g2"]))
    pd.testing.assert_frame_equal(subset, complete.loc[subset.index])
    assert len(subset) == 14
    called = rl.infer(simulate_chain(autocorrelation=0.9), "dbncs", theta=0.1, regulators=["g1"]).called
    assert to_pair_set(called) == {("g1", "g0"), ("g1", "g2")}


def test_a_large_problem_lists_both_directions_of_every_clique(monkeypatch):
    data = rl.simulate(30)[0]
    complete = rl.infer(data, "dbncs").edges
    monkeypatch.setattr(edge_selection, "MAX_LISTED_PAIRS", 10)
    monkeypatch.setattr(edge_selection, "_MIN_EDGES_PER_TARGET", 2)
    subset = rl.infer(data, "dbncs").edges
    assert len(subset) < len(complete) / 3
    pd.testing.assert_frame_equal(
        index_by_pair(subset[subset["clique"]]), index_by_pair(complete[complete["clique"]])
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"regulators": ["g5", "g6"]}, "no pair is significant"),
        ({"theta": 5}, "at order 0 of the skeleton"),
        ({"theta0": 5}, "recursive optimisation"),
        ({"targets": ["g0"]}, "direction step"),
    ],
)
def test_empty_network_keeps_its_ranking_and_names_the_cause(options, cause):
    net = rl.infer(simulate_chain(), "dbncs", **options)
    assert net.called.empty and net.edges["score"].is_unique
    assert any(cause in note for note in net.info["notes"])


def test_too_few_transitions_give_no_delays():
    times = np.array([0, 0, 0, 1, 1, 1, 2, 2.0])
    data = build_test_anndata(np.random.default_rng(0).normal(size=(8, 5)), times, np.full(8, "a"))
    net = rl.infer(data, "dbncs")
    assert net.edges["lag"].isna().all() and any("2 usable transitions" in note for note in net.info["notes"])
    with pytest.raises(rl.InputError, match="2 usable transitions"):
        rl.infer(data, "dbncs", skeleton="delayed")


def test_too_few_steady_states_raise():
    trajectories, mutants, _ = load_yeast1(10)
    with pytest.raises(rl.InputError, match="steady_state"):
        rl.infer(trajectories, "dbncs", steady_state=mutants[:3].copy())

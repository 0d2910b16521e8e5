import anndata as ad
import numpy as np
import pandas as pd
import pytest

import regulag as rl
from tests.designs import (
    NULL_DESIGNS,
    build_test_anndata,
    simulate_autocorrelated,
    simulate_stimulus_response,
)
from tests.shared import shared


@pytest.fixture(scope="module")
def simulated():
    data, truth = rl.simulate(30, seed=4)
    return data, truth, rl.infer(data)


def load_dream4(size, number):
    return rl.datasets.dream4(size, number, folder=shared("data"))


def test_simulated_edges_signs_and_delays_are_recovered(simulated):
    _, truth, net = simulated
    true_positives = net.called.merge(truth.edges, on=["source", "target"], suffixes=("", "_true"))
    assert net.method == "kinetic"
    assert net.edges["score"].between(0, 1).all()
    assert len(true_positives) >= 0.85 * len(net.called)
    assert len(true_positives) >= 0.6 * len(truth.edges)
    assert (true_positives["sign"] == true_positives["sign_true"]).all()
    assert (np.sign(true_positives["effect"]) == true_positives["sign"]).all()
    assert ((true_positives["lag"] - true_positives["lag_true"]).abs() <= 1).mean() >= 0.9


def test_delay_bounds_cover_the_simulated_delays(simulated):
    _, truth, net = simulated
    edges = net.called.merge(truth.edges, on=["source", "target"], suffixes=("", "_true"))
    assert edges["delay_true"].between(edges["delay_lower"], edges["delay_upper"]).mean() >= 0.9
    assert (edges["delay_upper"] - edges["delay_lower"] <= 2).all()
    assert ((edges["delay_lower"] == 0) == (edges["delay"] == 1)).all()


def test_significant_regulators_have_true_targets(simulated):
    _, truth, net = simulated
    significant = net.regulators().query("fdr <= 0.1").index
    assert truth.edges["source"].value_counts().index[0] in significant
    assert significant.isin(truth.edges["source"]).mean() >= 0.9


def test_false_discovery_proportion_is_at_most_the_default_fdr():
    """Pools over 100 calls, so that the sampling error of the proportion is small."""
    runs = [rl.simulate(20, n_series=6, times=14, seed=seed) for seed in range(7)]
    totals = pd.DataFrame(rl.evaluate(rl.infer(data, effort=0.3), truth) for data, truth in runs).sum()
    assert totals["tp"] >= 100
    assert totals["fp"] <= 0.1 * (totals["tp"] + totals["fp"])


def test_network_is_invariant_to_order_units_and_n_jobs(simulated):
    data, _, net = simulated
    rng = np.random.default_rng(0)
    shuffled = data[rng.permutation(data.n_obs)][:, rng.permutation(data.n_vars)].copy()
    assert rl.infer(shuffled, n_jobs=1) == net
    shuffled.obs["time"] *= 60
    in_seconds = rl.infer(shuffled)
    delays = ["delay", "delay_lower", "delay_upper"]
    assert in_seconds.edges.drop(columns=delays).equals(net.edges.drop(columns=delays))
    assert np.allclose(in_seconds.edges[delays], 60 * net.edges[delays])
    assert np.allclose(60 * in_seconds.gene_table["decay"], net.gene_table["decay"])


def test_two_seeds_call_nearly_the_same_edges(simulated):
    data, _, net = simulated
    first, second = (set(n.called["source"] + n.called["target"]) for n in (net, rl.infer(data, seed=1)))
    assert len(first & second) >= 0.85 * len(first | second)


def test_decay_rates_are_in_the_unit_of_time():
    rng, rates, interval = np.random.default_rng(0), np.array([0.01, 0.04, 0.15]), 10.0
    fine = np.zeros((8, 400, 4))
    for step in range(1, 400):
        fine[:, step, 0] = 0.97 * fine[:, step - 1, 0] + 0.25 * rng.normal(size=8)
        fine[:, step, 1:] = fine[:, step - 1, 1:] + rates * (
            fine[:, max(step - 5, 0), :1] - fine[:, step - 1, 1:]
        )
    values = fine[:, ::10].reshape(-1, 4) + 0.02 * rng.normal(size=(320, 4))
    data = build_test_anndata(values, np.tile(interval * np.arange(40), 8), np.repeat(list("abcdefgh"), 40))
    decay = rl.infer(data, regulators=["g0"]).gene_table["decay"].to_numpy()[1:]
    assert (np.diff(decay) > 0).all()
    assert np.abs(np.log(decay / rates)).max() < np.log(3)


def test_accuracy_with_missing_values_ragged_series_and_replicates():
    data, truth = rl.simulate(20, n_series=8, n_replicates=2, seed=2)
    rng = np.random.default_rng(0)
    data.X[rng.random(data.shape) < 0.1] = np.nan
    data = data[(rng.random(data.n_obs) < 0.7) & ((data.obs["series"] != "S1") | (data.obs["time"] < 6))]
    scores = rl.evaluate(rl.infer(data.copy()), truth)
    assert scores["aupr"] > 5 * scores["chance"]
    assert scores["precision"] >= 0.75


def test_accuracy_on_one_long_log_scaled_series():
    data, truth = rl.simulate(15, n_series=1, times=300, seed=1)
    data.X = np.log2(data.X)
    assert rl.evaluate(rl.infer(data), truth)["aupr"] > 0.8


@pytest.mark.parametrize("design", NULL_DESIGNS)
def test_independent_genes_get_no_edges(design):
    net = rl.infer(simulate_autocorrelated(*design))
    assert len(net.called) <= 2
    assert (net.regulators()["fdr"] <= 0.1).sum() <= 1


@pytest.mark.parametrize("replicates_as_series", [False, True])
def test_shared_stimulus_yields_no_edges(replicates_as_series):
    data = simulate_stimulus_response()
    if replicates_as_series:
        data.obs["series"] = np.repeat(np.arange(9), 7).astype(str)
    assert len(rl.infer(data).called) <= 5


@pytest.mark.parametrize("sample", [0, 5, 9])
def test_gene_detected_in_one_sample_has_finite_scores(sample):
    data = rl.simulate(6, n_series=3, times=10)[0]
    data.X[:, 2] = 0
    data.X[sample, 2] = 2.5
    assert rl.infer(data).edges["score"].between(0, 1).all()


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_network_is_invariant_to_extreme_units(unit):
    data = simulate_autocorrelated(2, 8, n_genes=5)
    baseline = rl.infer(data)
    data.X *= unit
    assert rl.infer(data).edges.equals(baseline.edges)


def test_outlying_time_does_not_inflate_delays():
    data = simulate_autocorrelated(4, 4, n_genes=5)
    data.obs["time"] = data.obs["time"].replace(3, 10_000)
    assert rl.infer(data).edges["delay"].median() == 1


def test_duplicated_series_add_no_evidence():
    original = simulate_autocorrelated(1, 15, n_genes=6)
    tripled = build_test_anndata(
        np.tile(original.X, (3, 1)), np.tile(original.obs["time"], 3), np.repeat(list("abc"), 15)
    )
    assert rl.infer(tripled).called.empty


def test_a_short_design_is_ranked_but_not_called():
    net = rl.infer(rl.simulate(10, n_series=1, times=5)[0])
    assert len(net.edges) == 90
    assert net.edges["score"].nunique() > 80
    assert net.called.empty
    assert any("too short" in note for note in net.info["notes"])
    with pytest.raises(rl.InputError, match="2 usable transitions"):
        rl.infer(rl.simulate(10, n_series=1, times=3, n_replicates=3)[0])


def test_prior_raises_scores_by_weight_and_data_overrides_it(simulated):
    prior = pd.DataFrame({"source": ["g0", "g2"], "target": ["g1", "g3"], "weight": [1.0, 0.2]})
    data = simulate_autocorrelated(1, 6, n_genes=30)
    baseline, with_prior = (
        rl.infer(data, prior=option).edges.set_index(["source", "target"])["score"]
        for option in (None, prior)
    )
    assert with_prior["g0", "g1"] > 3 * baseline["g0", "g1"]
    assert with_prior["g0", "g1"] / baseline["g0", "g1"] > with_prior["g2", "g3"] / baseline["g2", "g3"] > 1

    data, _, net = simulated
    false_prior = net.edges.tail(20)[["source", "target"]]
    assert rl.infer(data, prior=false_prior).called.merge(false_prior).empty


def test_single_knockout_ranks_its_target_first():
    data = simulate_autocorrelated(1, 10, n_genes=12)
    values = np.random.default_rng(0).normal(0, 0.2, (6, 12))
    values[3:, [0, 5]] -= 5
    steady = ad.AnnData(
        values, obs=pd.DataFrame({"perturbed": [""] * 3 + ["g0"] * 3}, index=list("abcdef")), var=data.var
    )
    edges = rl.infer(data, steady_state=steady).edges
    assert edges[edges["source"] == "g0"].iloc[0]["target"] == "g5"


def test_dream4_accuracy_meets_thresholds():
    small = [load_dream4(10, number) for number in range(1, 6)]
    assert np.mean([rl.evaluate(rl.infer(d.data), d.truth)["aupr"] for d in small]) >= 0.73
    large = load_dream4(100, 1)
    metrics = rl.evaluate(rl.infer(large.data), large.truth)
    assert metrics["aupr"] >= 0.53
    assert metrics["precision"] >= 0.85
    assert metrics["tpr"] >= 0.25
    assert (
        rl.evaluate(rl.infer(large.data, steady_state=large.knockouts), large.truth)["aupr"]
        > metrics["aupr"] + 0.05
    )


def test_cell_cycle_yields_no_calls():
    yeast = rl.datasets.microarray("cerevisiae", folder=shared("data"))
    net = rl.infer(yeast.data, regulators=yeast.regulators)
    assert net.called.empty
    assert net.edges["score"].max() < 0.7

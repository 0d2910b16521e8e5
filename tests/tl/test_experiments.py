"""The ranking of knock-out experiments."""

from dataclasses import replace

import numpy as np
import pytest

import regulag as rl
from regulag.tl.experiments import compute_edge_information
from tests.designs import build_test_anndata
from tests.tl.cascade import GENES, compute_steady_state


def replace_scores(net, scores):
    pairs = zip(net.edges["source"], net.edges["target"], strict=True)
    return replace(net, edges=net.edges.assign(score=[scores.get(pair, 0) for pair in pairs], effect=0.5))


def test_information_matches_the_joint_distribution():
    for probability, power, false_rate in np.random.default_rng(0).random((20, 3)):
        rates = np.array([false_rate, power + false_rate - power * false_rate])
        joint = np.c_[rates, 1 - rates] * [[1 - probability], [probability]]
        expected = (joint * np.log2(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum()
        assert compute_edge_information(probability, power, false_rate) == pytest.approx(expected)


def test_the_regulator_with_the_most_open_edges_ranks_first(cascade_network):
    net = replace_scores(cascade_network, {("g4", "g1"): 0.5, ("g4", "g2"): 0.3, ("g5", "g3"): 0.5})
    table = rl.tl.rank_experiments(net, n_genes=2)
    assert list(table.index[:2]) == ["g4", "g5"]
    assert table["n_uncertain"].tolist() == [2, 1] + [0] * 14
    np.testing.assert_allclose(table["information"].iloc[2:], 0, atol=1e-12)
    assert table.loc["g4", "genes"] == "g1, g2"


def test_an_indirect_path_lowers_the_information_of_an_edge(cascade_network):
    scores = {("g4", "g1"): 0.5, ("g4", "g2"): 1.0}
    nets = [replace_scores(cascade_network, scores | {("g2", "g1"): score}) for score in (0, 1)]
    direct, confounded = (rl.tl.rank_experiments(net).loc["g4", "information"] for net in nets)
    assert confounded < direct - 0.05


def test_times_follow_from_the_delay_and_the_decay(cascade_network):
    row = rl.tl.rank_experiments(cascade_network, n_genes=1).loc["g1"]
    delay = cascade_network.edges.set_index(["source", "target"]).loc[("g1", row["genes"]), "delay"]
    decay = cascade_network.gene_table.loc[row["genes"], "decay"]
    responses = [1 - np.exp(-decay * (row[column] - delay)) for column in ("early_time", "late_time")]
    assert responses == pytest.approx([0.5, 0.9])


def test_a_knockout_that_was_measured_is_not_proposed(cascade_data):
    mutants = build_test_anndata(np.array([compute_steady_state(), compute_steady_state(g0=0)]), 0, "")
    mutants.obs = mutants.obs[[]].assign(perturbed=[None, "g0"])
    net = rl.infer(cascade_data, steady_state=mutants, n_jobs=1, effort=0.1)
    assert set(rl.tl.rank_experiments(net).index) == set(GENES[1:])

"""Knock-out predictions, against the steady states of the equations that generated the data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from tests.tl.cascade import GENES, compute_steady_state


@pytest.mark.parametrize("genes", [["g0"], ["g1"], ["g4"], ["g1", "g2"]])
def test_knockouts_match_the_true_steady_state(cascade_network, genes):
    table = rl.tl.predict_knockout(cascade_network, genes)
    assert table["change"].abs().is_monotonic_decreasing
    assert sorted(table.index[table["perturbed"]]) == genes == table.attrs["knocked_out"]
    expected, table = (
        compute_steady_state(**dict.fromkeys(genes, 0)) - compute_steady_state(),
        table.loc[GENES],
    )
    np.testing.assert_allclose(table["change"], expected, atol=0.2)
    assert ((table["lower"] - 0.02 <= expected) & (expected <= table["upper"] + 0.02)).all()


def test_overexpression_combines_with_a_knockout(cascade_network):
    table = rl.tl.predict_knockout(cascade_network, "g1", overexpress="g0").loc[GENES]
    expected = compute_steady_state(g0=table["baseline"].iloc[0] + table["change"].iloc[0], g1=0)
    np.testing.assert_allclose(table["change"].iloc[1:4], (expected - compute_steady_state())[1:4], atol=0.2)


def test_a_trajectory_passes_down_the_cascade_and_ends_at_the_steady_state(cascade_network):
    table = rl.tl.predict_knockout(cascade_network, "g0", times=[40, 0, 2])
    changes = table.pivot(columns="time", values="change")
    assert (changes.loc[GENES[1:], 0] == 0).all()
    assert changes.loc["g1", 2] < -0.15 < changes.loc["g3", 2]
    steady_state = rl.tl.predict_knockout(cascade_network, "g0")["change"]
    np.testing.assert_allclose(changes.loc[GENES, 40], steady_state[GENES], atol=0.01)


def test_a_mutant_strain_loses_the_variation_that_the_regulator_caused(cascade_network, cascade_data):
    table = rl.tl.predict_knockout(cascade_network, "g0", series="S3", data=cascade_data)
    wild_type = cascade_data[cascade_data.obs["series"] == "S3"].to_df()
    np.testing.assert_allclose(table.loc["g2", "baseline"], wild_type["g2"])
    mutant = table["baseline"] + table["change"]
    np.testing.assert_allclose(mutant["g0"], 0, atol=1e-6)
    np.testing.assert_allclose(mutant["g2"], compute_steady_state(g0=0)[2], atol=0.2)
    assert mutant["g2"].std() < 0.7 * wild_type["g2"].std()  # its own fluctuations remain


def test_a_saved_network_predicts_the_same(cascade_network, tmp_path):
    cascade_network.write(tmp_path / "network.parquet")
    tables = (rl.tl.predict_knockout(net, "g0") for net in (cascade_network, tmp_path / "network.parquet"))
    pd.testing.assert_frame_equal(*tables)


def test_a_subnetwork_predicts_its_genes(cascade_network):
    table = rl.tl.predict_knockout(cascade_network.subnetwork(["g0", "g2"], steps=0), "g0")
    assert table["change"].to_dict() == pytest.approx({"g0": -0.5, "g2": 0.5}, abs=0.15)


def test_a_knockout_of_counts_ends_at_the_value_of_a_zero_count(cascade_data):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.c_[500 * cascade_data.X, np.full((cascade_data.n_obs, 20), 300)])
    data = pd.DataFrame(counts, cascade_data.obs_names).add_prefix("g").join(cascade_data.obs)
    net = rl.infer(data, regulators=["g0", "g1"], targets=GENES, n_jobs=1, effort=0.1)
    table = rl.tl.predict_knockout(net, "g0")
    assert set(table.index) == set(GENES)
    assert table.loc["g0", ["baseline", "change"]].sum() == pytest.approx(np.log2(0 + 4))
    assert table.loc["g1", "change"] < -1 and table.loc["g2", "change"] > 0.3
    with pytest.raises(rl.InputError, match="'g2' was not a candidate regulator"):
        rl.tl.predict_knockout(net, "g2")


@pytest.mark.parametrize("function", [lambda net: rl.tl.predict_knockout(net, "g0"), rl.tl.rank_experiments])
def test_a_network_without_the_model_asks_for_a_rerun(cascade_network, function, tmp_path):
    edges = cascade_network.edges.filter(regex="^(?!model_)")
    replace(cascade_network, edges=edges, gene_table=cascade_network.gene_table[["decay"]]).write(
        tmp_path / "old.parquet"
    )
    with pytest.raises(rl.InputError, match="Rerun infer"):
        function(rl.read_network(tmp_path / "old.parquet"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"genes": []}, "both empty"),
        ({"genes": "unknown"}, "no gene 'unknown'"),
        ({"overexpress": "g0"}, "in both"),
        ({"times": [-1, 2]}, "times must be a number"),
        ({"times": 0}, "above 0"),
        ({"series": "S1"}, "both series and data"),
        ({"interval": 95}, "interval must be"),
        ({"time": 3}, "only together with data"),
    ],
)
def test_invalid_arguments_raise(cascade_network, arguments, message):
    with pytest.raises(rl.InputError, match=message):
        rl.tl.predict_knockout(cascade_network, **{"genes": "g0"} | arguments)


def test_a_regulator_without_mrna_is_knocked_out_through_its_activity():
    data, truth = rl.simulate(80, n_series=2, times=10, n_latent_regulators=4, prior_wrong=0.1, seed=1)
    regulator = data.var_names[data.obsm["activity"].std(axis=0).argmax()]
    prior, data = data.uns["prior"], data[:, data.var_names != regulator].copy()
    net = rl.infer(data, prior=prior, n_jobs=1, effort=0.1)
    signs = truth.edges.set_index(["source", "target"]).loc[regulator, "sign"]
    steady_state = rl.tl.predict_knockout(net, regulator)
    assert set(steady_state.index) == set(data.var_names)
    trajectory = rl.tl.predict_knockout(net, regulator, series="S1", data=data, prior=prior)
    for changes in steady_state["change"], trajectory.groupby("gene")["change"].mean():
        assert np.mean(np.sign(changes[signs.index]) == -signs) > 0.85
        assert changes[signs.index].abs().mean() > 3 * changes.drop(signs.index).abs().mean()

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, spearmanr

import regulag as rl
from regulag.methods.baselines.clr import Clr


@pytest.fixture(scope="module")
def simulated():
    return rl.simulate(n_genes=8, n_series=3, times=10)


def test_metrics_equal_evaluate_for_methods_networks_and_files(simulated, tmp_path):
    data, truth = simulated
    net = rl.infer(data, "tdbn")
    net.write(tmp_path / "saved.parquet")
    table = rl.compare(data, ["ARACNE", "tdbn", net, tmp_path / "saved.parquet"], truth=truth).table
    assert list(table.index) == ["aracne", "tdbn", "tdbn 2", "saved"]
    expected = rl.evaluate(net, truth)
    for label in table.index[1:]:
        assert table.loc[label, list(expected)].to_dict() == expected
    assert table["seconds"].gt(0).tolist() == [True, True, False, False]


def test_parameters_apply_by_label_and_method(simulated):
    entries = {"plain": "aracne", "loose": "aracne", "own": ("aracne", {"eps": 0.3})}
    result = rl.compare(simulated[0], entries, parameters={"aracne": {"eps": 0.1}, "loose": {"eps": 0.2}})
    assert [net.parameters["eps"] for net in result.networks.values()] == [0.1, 0.2, 0.3]


def test_prior_and_steady_state_require_a_method_that_uses_them(simulated):
    data, truth = simulated
    for keyword, value in {"prior": truth, "steady_state": data}.items():
        with pytest.raises(rl.InputError, match=f"No method to run uses {keyword}"):
            rl.compare(data, ["clr", "aracne"], **{keyword: value})
    result = rl.compare(data, ["clr", "dbncs"], steady_state=data, prior=False)
    assert list(result.networks) == ["clr", "dbncs"]


def test_networks_are_scored_on_shared_candidates(simulated):
    data, truth = simulated
    few = rl.infer(data, "clr", regulators=list(truth.edges["source"].unique()[:2]))
    result = rl.compare(data, ["aracne", few], truth=truth)
    assert result.table["n_pairs"].tolist() == [14, 14]
    assert "42 pairs of aracne are excluded" in str(result)


def test_failed_entry_keeps_other_results(simulated, monkeypatch):
    data, truth = simulated
    monkeypatch.setattr(Clr, "run", lambda *_: 1 / 0)
    untimed = data.copy()
    del untimed.obs["time"]
    result = rl.compare(untimed, ["clr", "tdbn", "aracne", [("x", "y")]], truth=truth)
    assert list(result.networks) == ["aracne"]
    assert "ZeroDivisionError" in result.failures["clr"]
    assert "time" in result.failures["tdbn"]
    assert "do not match" in result.table.loc["network", "error"]
    assert result.table["aupr"].notna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        (["aracnee"], {}, "no method 'aracnee'"),
        (["absent.tsv"], {}, "no network file"),
        (["clr"], {"parameters": {"aracne": {"eps": 1}}}, "not among the methods"),
        (["aracne"], {"eps": 1}, "no option 'eps'"),
        ([], {}, "nothing to compare"),
    ],
)
def test_invalid_arguments_raise(simulated, methods, options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.compare(simulated[0], methods, **options)


def test_methods_require_data():
    with pytest.raises(rl.InputError, match="needs expression data"):
        rl.compare(["aracne"])


def test_agreement_and_consensus_equal_dense_reference():
    genes = list("abcdef")
    source, target = np.nonzero(~np.eye(6, dtype=bool))
    scores = np.random.default_rng(0).integers(-3, 6, (3, 30)).clip(-1)  # -1 is not listed
    networks = {
        f"n{number}": rl.Network.from_columns(
            genes,
            {
                "source": source[row >= 0],
                "target": target[row >= 0],
                "score": row[row >= 0],
                "called": row[row >= 0] > 2,
            },
        )
        for number, row in enumerate(scores)
    }
    result = rl.compare(networks)
    np.testing.assert_allclose(result.agreement, spearmanr(scores.T).statistic)
    edges = result.consensus.edges.sort_values(["source", "target"])
    listed = (scores >= 0).any(axis=0)
    np.testing.assert_allclose(edges["score"], ((rankdata(scores, axis=1) - 0.5) / 30).mean(axis=0)[listed])
    np.testing.assert_array_equal(edges["called"], ((scores > 2).sum(axis=0) >= 2)[listed])


def test_gene_names_of_networks_match_in_any_letter_case():
    result = rl.compare({"one": [("Abc", "Def")], "other": [("ABC", "DEF")]})
    assert result.overlap.loc["one", "other"] == 1


def test_overlap_is_the_jaccard_index_of_top_pairs():
    one = [("a", "b", 3), ("b", "c", 2), ("c", "a", 1)]
    other = [("a", "b", 3), ("c", "a", 2), ("b", "c", 1)]
    result = rl.compare({"one": one, "other": other}, top=2)
    np.testing.assert_allclose(result.overlap, [[1, 1 / 3], [1 / 3, 1]])
    assert "Overlap of the best 2 pairs" in str(result)


def test_ranking_without_threshold_is_reported_and_votes_for_top_pairs():
    weights = pd.DataFrame(np.arange(1, 17).reshape(4, 4), index=list("abcd"), columns=list("abcd"))
    result = rl.compare({"forest": weights}, truth=[("d", "c"), ("a", "b")])
    assert "forest calls nearly every pair" in result.notes[0]
    assert result.consensus.called["target"].tolist() == ["c", "b"]

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import regulag as rl
from regulag.evaluate.api import curves
from tests.designs import simulate_autocorrelated
from tests.shared import shared

GENES = [f"g{number}" for number in range(9)]


def draw_ranking(seed):
    """Return a partial ranking with ties, a reference, and matrices in which unlisted pairs score -1."""
    rng = np.random.default_rng(seed)
    score = rng.integers(-1, 6, (9, 9)).astype(float)
    called, true = (score > 0) & (rng.random((9, 9)) < 0.4), rng.random((9, 9)) < 0.2
    source, target = np.nonzero(score >= 0)
    columns = {"score": score[source, target], "called": called[source, target]}
    net = rl.Network.from_columns(GENES, {"source": source, "target": target, **columns})
    return net, [(GENES[one], GENES[other]) for one, other in np.argwhere(true)] * 2, score, called, true


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_metrics_equal_scikit_learn(seed, directed):
    net, truth, *matrices = draw_ranking(seed)
    if directed:
        score, called, true = (matrix[~np.eye(9, dtype=bool)] for matrix in matrices)
    else:
        score, called, true = (np.maximum(matrix, matrix.T)[np.triu_indices(9, 1)] for matrix in matrices)
    tn, fp, fn, tp = metrics.confusion_matrix(true, called).ravel()
    expected = {
        "aupr": metrics.average_precision_score(true, score),
        "auroc": metrics.roc_auc_score(true, score),
        "chance": true.mean(),
        "tpr": metrics.recall_score(true, called),
        "fpr": fp / (fp + tn),
        "precision": metrics.precision_score(true, called),
        "accuracy": metrics.accuracy_score(true, called),
        "f1": metrics.f1_score(true, called),
        "mcc": metrics.matthews_corrcoef(true, called),
    } | {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    actual = rl.evaluate(net, truth, directed=directed)
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=1e-12)
    points = curves(net, truth, directed=directed)
    fpr, tpr, _ = metrics.roc_curve(true, score, drop_intermediate=False)
    np.testing.assert_allclose(points[["fpr", "tpr"]], np.c_[fpr, tpr][1:])
    np.testing.assert_allclose(points["precision"], metrics.precision_recall_curve(true, score)[0][-2::-1])


def test_early_precision_averages_over_ties():
    net = [("a", "b", 3), ("a", "c", 2), ("b", "c", 2), ("c", "a", 2)]
    assert rl.evaluate(net, [("a", "b"), ("b", "c")])["early_precision"] == pytest.approx((1 + 1 / 3) / 2)


def test_signs_are_counted_among_true_positives():
    net = [("a", "b", 0.9), ("a", "c", -0.8), ("b", "c", -0.7), ("c", "a", 0.1)]
    actual = rl.evaluate(net, [("a", "b", "+"), ("a", "c", "-"), ("b", "c", "+")])
    assert (actual["sign_right"], actual["sign_wrong"]) == (2, 1)


def test_top_replaces_the_threshold():
    actual = rl.evaluate([("a", "b", 3), ("a", "c", 2), ("b", "c", 1)], [("a", "c")], top=2)
    assert (actual["tp"], actual["fp"]) == (1, 1)
    with pytest.raises(rl.InputError, match="top"):
        rl.evaluate([("a", "b")], [("a", "b")], top=0)


def test_edge_list_counts_absent_genes_as_false_negatives():
    actual = rl.evaluate([("a", "b")], [("a", "b"), ("c", "d")])
    assert (actual["tp"], actual["fn"], actual["n_pairs"]) == (1, 1, 12)


def test_empty_network_scores_the_random_baseline():
    actual = rl.evaluate([], [("a", "b"), ("b", "c")])
    assert (actual["aupr"], actual["auroc"], actual["mcc"]) == (pytest.approx(1 / 3), 0.5, 0)


def test_candidates_include_constant_genes():
    data = simulate_autocorrelated(2, 8, n_genes=5)
    data.X[:, 4] = 1.5
    truth = [("g0", "g4"), ("g1", "g2"), ("g3", "g0"), ("g0", "unmeasured")]
    unrestricted = rl.evaluate(rl.infer(data, "clr"), truth)
    assert (unrestricted["n_pairs"], unrestricted["tp"] + unrestricted["fn"], unrestricted["n_left_out"]) == (
        20,
        3,
        1,
    )
    restricted = rl.evaluate(rl.infer(data, "clr", regulators=["g0", "g1"]), truth)
    assert (restricted["n_pairs"], restricted["tp"] + restricted["fn"], restricted["n_left_out"]) == (8, 2, 2)


def test_metrics_are_equal_after_tsv_round_trip(tmp_path):
    data, truth = rl.simulate(n_genes=12)
    net = rl.infer(data, "tdbn", regulators=list(truth.edges["source"].unique()[:3]))
    net.write(tmp_path / "net.tsv")
    assert rl.evaluate(tmp_path / "net.tsv", truth) == rl.evaluate(net, truth)


def test_incomplete_reference_scores_only_its_regulators():
    net, *_ = draw_ranking(0)
    assert rl.evaluate(net, [("g0", "g1"), ("g2", "g2")], incomplete=True)["n_pairs"] == 8


def test_complete_reference_restricts_the_candidates():
    net, *_ = draw_ranking(0)
    assert rl.evaluate(net, [("g0", "g1", 1), ("g1", "g0", 0)])["n_pairs"] == 2


def test_undirected_reference_makes_pairs_unordered():
    truth = pd.DataFrame([[0, 1, 0], [1, 0, 0], [0, 0, 0]], index=list("abc"), columns=list("abc"))
    actual = rl.evaluate([("b", "a")], truth)
    assert (actual["n_pairs"], actual["tp"], actual["fn"]) == (3, 1, 0)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ([("b4043", "b2699")], "network has 'lexA', 'recA'.*reference has 'b2699', 'b4043'"),
        ([("lexA", "lexA")], "no true edge"),
    ],
)
def test_unusable_reference_raises(truth, message):
    with pytest.raises(rl.InputError, match=message):
        rl.evaluate([("lexA", "recA")], truth)


def test_reference_matches_in_any_letter_case():
    assert rl.evaluate([("lexA", "recA")], [("LEXA", "RECA")])["tp"] == 1


def test_candidate_pairs_are_not_enumerated():
    genes = [f"g{number}" for number in range(100_000)]
    net = rl.Network.from_columns(genes, {"source": [0, 1], "target": [1, 2]})
    actual = rl.evaluate(net, [("g0", "g1"), ("g5", "g6")])
    assert actual["n_pairs"] == 100_000 * 99_999
    assert (actual["aupr"], actual["mcc"]) == pytest.approx((0.25, 0.5), abs=1e-6)


def test_narromi_metrics_equal_the_dbncs_paper():
    net = shared("reference/narromi_value_interior_point/dream3_50_yeast1_ko.tsv")
    truth = shared("data/dream3/InSilicoSize50-Yeast1/DREAM3GoldStandard_InSilicoSize50_Yeast1.txt")
    actual = rl.evaluate(net, truth, top=189)
    published = {
        "tpr": 0.532,
        "fpr": 0.062,
        "precision": 0.217,
        "accuracy": 0.925,
        "mcc": 0.307,
        "auroc": 0.839,
    }
    assert {name: actual[name] for name in published} == pytest.approx(published, abs=1e-3)

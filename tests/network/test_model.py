from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.network.summary import format_delay
from tests.examples import SPECIAL_NAMES, build_example_network

EDGES = [
    ("A", "B", 0.9, True, 1, 1),
    ("A", "C", 0.8, True, -1, 3),
    ("A", "D", 0.7, True, -1, 3),
    ("D", "E", 0.6, True, 1, None),
    ("F", "B", 0.4, False, -1, 2),
    ("F", "C", 0.3, False, -1, 2),
    ("F", "A", 0.1, False, 1, 5),
    ("A", "F", 0.05, False, 1, 9),
    ("B", "C", 0.0, False, 0, None),
]


def test_regulators_sums_probabilities_and_summarizes_called_edges():
    table = build_example_network(EDGES, method="kinetic").regulators()
    assert list(table.index) == ["A", "F", "D", "B"]
    assert table["evidence"].tolist() == pytest.approx([2.45, 0.8, 0.6, 0])
    assert table.loc["A", ["n_called", "n_activated", "n_repressed"]].tolist() == [3, 1, 2]
    assert table.loc["A", ["sign", "delay"]].tolist() == pytest.approx([-1 / 3, 30])
    assert table.loc["A", "top_targets"] == "B, C, D"
    assert np.isnan(table.loc["D", "delay"])


def test_regulator_without_called_edges_is_summarized_by_evidence():
    row = build_example_network(EDGES, method="kinetic").regulators().loc["F"]
    assert (row["n_called"], row["delay"], row["top_targets"]) == (0, 20, "B, C, A")
    assert row["sign"] == pytest.approx((0.1 - 0.7) / 0.8)


@pytest.mark.parametrize("rescale", [lambda score: score - 5, lambda score: np.exp(40 * score)])
def test_regulators_is_invariant_to_the_scale_of_other_scores(rescale):
    rescaled = [(source, target, rescale(score), *rest) for source, target, score, *rest in EDGES]
    pd.testing.assert_frame_equal(
        build_example_network(rescaled).regulators(), build_example_network(EDGES).regulators()
    )


def test_a_high_background_does_not_outweigh_a_few_strong_edges():
    genes = [f"g{k}" for k in range(60)]
    strong = {("g0", gene) for gene in genes[1:12]}
    level = dict.fromkeys(genes, 0.3) | {"g0": 0.0, "g1": 0.31}
    rng = np.random.default_rng(0)
    pairs = [(a, b) for a in genes for b in genes if a != b]
    edges = [
        (a, b, 0.9 if (a, b) in strong else rng.normal(level[a], 0.05), False, 0, None) for a, b in pairs
    ]
    assert build_example_network(edges).regulators().index[0] == "g0"


def test_subnetwork_follows_called_edges_both_ways():
    net = build_example_network(EDGES)
    assert net.subnetwork("D").genes == ["A", "D", "E"]
    assert net.subnetwork("D", steps=2).genes == ["A", "B", "C", "D", "E"]
    subnetwork = net.subnetwork(["F", "A"], steps=0)
    assert subnetwork.edges[["source", "target"]].to_numpy().tolist() == [["F", "A"], ["A", "F"]]


def test_subnetwork_without_calls_follows_the_ten_best_edges():
    net = build_example_network([("hub", f"t{k:02}", -k, False, 0, None) for k in range(30)])
    assert net.subnetwork("hub").genes == ["hub", *(f"t{k:02}" for k in range(10))]
    assert net.subnetwork("HUB").genes == net.subnetwork("hub").genes


@pytest.mark.parametrize(("genes", "message"), [([], "No gene"), ("Z", "no gene 'Z'")])
def test_unknown_genes_are_rejected(genes, message):
    with pytest.raises(rl.InputError, match=message):
        build_example_network(EDGES).subnetwork(genes)


def test_prior_and_transition_networks():
    net = build_example_network([*EDGES, ("E", "F", 0.5, True, 1, 0)])
    assert len(net.prior_network()) == 5
    steps = net.transition_network()[["from", "to"]].to_numpy().tolist()
    assert steps == [["A(t-1)", "B(t)"], ["A(t-3)", "C(t)"], ["A(t-3)", "D(t)"], ["E(t)", "F(t)"]]
    assert set(net.to_networkx().edges) == set(zip(net.called["source"], net.called["target"], strict=True))


def test_summary_gives_count_design_preparation_and_notes():
    series = [{"name": "wt", "times": [0, 15, 60], "replicates": [3, 3, 2]}]
    design = {"n_samples": 8, "n_transitions": 2, "series": series}
    info = {"design": design, "preparation": ["Took logarithms."], "notes": ["An example note."]}
    net = build_example_network(EDGES, method="kinetic", time_unit="min", info=info)
    assert repr(net) == net.summary()
    for text in (repr(net), net._repr_html_()):
        for part in (
            "4 edges called",
            "0, 15, 60 min",
            "2 to 3 replicates",
            "Took logarithms.",
            "An example note.",
        ):
            assert part in text


def test_an_undirected_pair_counts_once():
    net = build_example_network([("A", "B", 1, True, 0, None), ("B", "A", 1, True, 0, None)], directed=False)
    assert "1 undirected edge called" in repr(net)


def test_empty_network_has_a_summary():
    net = rl.Network.from_columns(["A", "B"], {"source": [], "target": []})
    assert "0 edges called" in repr(net)
    assert "0 edges called" in net._repr_html_()
    assert net.regulators().empty
    assert net.transition_network().empty


def test_notebook_summary_escapes_names():
    edges = [(name, "B", 1, True, 1, 1) for name in SPECIAL_NAMES]
    page = build_example_network(
        edges, method="<script>", time_unit="<script>", info={"notes": ["<script>"]}
    )._repr_html_()
    assert "<script" not in page
    assert "&lt;/script&gt;" in page
    assert "mathjax_ignore" in page


def test_equality_compares_the_gene_table_in_any_gene_order():
    table = pd.DataFrame({"decay": [0.1, np.nan]}, index=["A", "B"])
    net = build_example_network(EDGES, gene_table=table)
    assert net == replace(net, gene_table=table[::-1])
    assert net != replace(net, gene_table=table * 2)
    assert net != replace(net, gene_table=None)


def build_network_with_prior(fdr):
    columns = {"regulator_evidence": [1.0, np.nan, 9.0, -2.0], "regulator_fdr": fdr, "decay": 0.1}
    columns |= {"direction": [1, 0, -1, 1], "onset": [10, np.nan, 20, 30]}
    net = build_example_network(
        EDGES, method="kinetic", time_unit="min", gene_table=pd.DataFrame(columns, list("ABFE"))
    )
    index = net.edges.index
    extras = {
        "in_prior": index != 1,
        "contradicts_prior": index == 2,
        "delay_lower": 0.0,
        "delay_upper": 10.0,
    }
    return replace(net, edges=net.edges.assign(**extras))


def test_regulators_are_ranked_by_the_statistics_in_the_gene_table():
    net = build_network_with_prior([0.3, np.nan, 0.01, 0.6])
    table = net.regulators()
    assert list(table.index) == ["F", "A", "E", "D", "B"]
    assert list(table)[:5] == ["evidence", "fdr", "direction", "onset", "n_called"]
    assert table.loc["F", ["evidence", "fdr", "direction", "onset", "delay_upper"]].tolist() == [
        9,
        0.01,
        -1,
        20,
        10,
    ]
    assert table.loc["E", ["n_called", "top_targets"]].tolist() == [0, ""]
    for part in (
        "1 with fdr <= 0.1",
        "F (fdr 0.01, 0 called)",
        "≤ 10 min",
        "3 in the prior and 1 new; 1 with",
    ):
        assert part in net.summary()


def test_summary_states_that_no_regulator_is_significant():
    assert "No regulator has fdr <= 0.1" in build_network_with_prior([0.3, np.nan, 0.11, 0.6]).summary()
    assert "fdr" not in build_example_network(EDGES).summary()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((5, 0, 10), "≤ 10 h"),
        ((20, 15, 30), "20 h (15 to 30)"),
        ((20, 20, 20), "20 h"),
        ((20,), "20 h"),
        ((np.nan,), "?"),
    ],
)
def test_format_delay(values, expected):
    assert format_delay(*values, unit="h") == expected


def test_describe_methods_reports_only_what_the_network_records():
    info = {
        "design": {
            "n_samples": 6,
            "n_transitions": 2,
            "series": [{"times": [0, 5, 9], "replicates": [2, 2, 2]}],
        },
        "preparation": ["Took logarithms.", "Kept 6 genes."],
        "prior": {"name": "atlas", "n_edges": 1200, "n_regulators": 3},
        "resources": [{"name": "Atlas", "version": "2", "citation": "Doe 2020", "terms": "CC0"}],
        "versions": {"regulag": "9.9", "numpy": "2.1"},
        "citation": "Roe 2019",
    }
    net = replace(build_network_with_prior([0.3, np.nan, 0.01, 0.6]), info=info, parameters={"seed": 7})
    assert net.describe_methods() == (
        "The data comprised 6 samples in 1 series, at times 0, 5, 9 min; 2 replicates; 2 transitions. "
        "Preparation: (1) took logarithms; (2) kept 6 genes. A directed network was inferred with the method "
        "kinetic (Roe 2019) in regulag 9.9, with the parameters seed=7. The prior network (atlas) "
        "contributed 1,200 edges from 3 regulators. The run used Atlas (version 2; Doe 2020). "
        "The network has 4 called edges. 1 regulator reached a false discovery rate of 0.1 or less. "
        "Software: numpy 2.1."
    )
    expected = "The network records no inference method. The network has 4 called edges."
    assert build_example_network(EDGES).describe_methods() == expected

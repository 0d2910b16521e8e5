import io
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.patches import ArrowStyle, FancyArrowPatch
from scipy.stats import zscore

import regulag as rl
from tests.designs import build_test_anndata, simulate_autocorrelated
from tests.examples import SPECIAL_NAMES, build_example_network
from tests.report.examples import ACTIVITY, build_small_data, build_small_network


@pytest.fixture(autouse=True)
def use_agg_backend():
    matplotlib.use("Agg")
    yield
    pyplot.close("all")


def render_texts(ax):
    """Every piece of text in the figure, as it is rendered."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    texts = ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")
    return [(text.text or "").strip() for text in texts]


def get_arrows(ax):
    return [patch for patch in ax.get_children() if isinstance(patch, FancyArrowPatch)]


def test_network_draws_signs_and_delays():
    net = build_example_network(
        [("A", "B", 3, True, 1, 2), ("B", "C", 2, True, -1, 7), ("C", "D", 1, False, 1, 1)]
    )
    ax = pyplot.subplots()[1]
    assert rl.pl.network(net, ax=ax) is ax
    assert [type(arrow.get_arrowstyle()) for arrow in get_arrows(ax)] == [
        ArrowStyle.CurveFilledB,
        ArrowStyle.BarAB,
    ]
    assert {text.get_text() for text in ax.texts} == {"A", "B", "C", "20", "70"}


@pytest.mark.parametrize("name", ["G{}", "ENSMUSG000000{:05}"])
@pytest.mark.parametrize("shape", ["star", "pairs", "ring"])
def test_labels_do_not_overlap_at_50_genes(name, shape):
    pairs = {
        "star": [(0, k) for k in range(1, 50)],
        "pairs": [(k, k + 1) for k in range(0, 50, 2)],
        "ring": [(k, (k + 1) % 50) for k in range(50)] + [(k % 3, k) for k in range(5, 50)],
    }[shape]
    ax = rl.pl.network(
        build_example_network([(name.format(a), name.format(b), 1, True, 1, None) for a, b in pairs])
    )
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) == 50
    assert min(text.get_size() for text in ax.texts) >= 8
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_network_caption_states_truncation():
    edges = [("hub", f"t{k}", -k, k < 200, 1, 1) for k in range(300)]
    assert rl.pl.network(build_example_network(edges)).get_title() == "The best 49 of 200 called edges"
    around = rl.pl.network(build_example_network(edges), "t250")
    assert around.get_title().startswith("No edge is called around t250")
    assert [arrow.get_linestyle() != "-" for arrow in get_arrows(around)] == [True]


def test_network_draws_empty_graph_and_self_loop():
    empty = rl.Network.from_columns(["A", "B"], {"source": [], "target": []})
    assert "No edge is called" in render_texts(rl.pl.network(empty))
    assert "A" in render_texts(rl.pl.network(build_example_network([("A", "A", 1, True, -1, 1)])))
    assert not rl.pl.regulators(empty).patches


def test_edge_shifts_regulator_by_delay():
    times = np.arange(0, 400.0, 10)
    wave = np.sin(2 * np.pi * np.c_[times, times - 30] / 100)
    data = build_test_anndata(wave, times, ["s"] * len(times))
    regulator, target, measured = rl.pl.edge(build_example_network([("g0", "g1", 1, True, 1, 3)]), data).lines
    assert regulator.get_xdata() - measured.get_xdata() == pytest.approx(30)
    assert regulator.get_xydata()[:-3] == pytest.approx(target.get_xydata()[3:], abs=1e-6)


def test_edge_applies_recorded_options():
    data = simulate_autocorrelated(2, 12, n_genes=4)
    data.obs = data.obs.rename(columns={"time": "hour", "series": "strain"})
    net = rl.infer(data, "tdbn", time="hour", series="strain", n_jobs=1)
    assert {"series 0", "series 1"} <= set(render_texts(rl.pl.edge(net, data, "g2", "g3")))
    with pytest.raises(rl.InputError, match="no edge from g2 to g2"):
        rl.pl.edge(net, data, "g2", "g2")
    with pytest.raises(rl.InputError, match="among '0', '1'"):
        rl.pl.edge(net, data, show="7")


def test_heatmap_is_ordered_by_half_response_time():
    times, midpoints = np.array([0, 15, 30, 60, 120, 180.0]), np.array([100, 10, 150, 45])
    values = np.array([1, -1, -1, 1]) / (1 + np.exp((midpoints - times[:, None]) / 8))
    ax = rl.pl.heatmap(build_test_anndata(values, times, ["s"] * 6))
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["g1", "g3", "g0", "g2"]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["0", "15", "30", "60", "120", "180"]


def test_regulator_bars_sum_to_evidence():
    edges = [("A", "B", 0.9, True, 1, 1), ("A", "C", 0.5, False, -1, 1), ("B", "C", 0.2, False, -1, 1)]
    ax = rl.pl.regulators(build_example_network(edges, method="kinetic"))
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.9, 0, 0.5, 0.2])


def test_curves_and_overlap_of_several_methods():
    pairs = [("A", "B"), ("B", "C"), ("A", "C"), ("B", "A"), ("C", "A"), ("C", "B")]
    right, wrong = (
        build_example_network([(*pair, -rank, rank < 2, 0, None) for rank, pair in enumerate(order)])
        for order in (pairs, pairs[::-1])
    )
    networks = {"right": right, "$wrong$": wrong}
    # The two true edges come fifth and sixth: (1/5 + 2/6) / 2.
    assert {"right: AUPR 1.000", "$wrong$: AUPR 0.267"} <= set(
        render_texts(rl.pl.precision_recall(networks, pairs[:2]))
    )
    comparison = rl.compare(networks, truth=pairs[:2])
    assert {"right: AUROC 1.000", "$wrong$: AUROC 0.000"} <= set(render_texts(rl.pl.roc(comparison)))
    assert {"0.33", "$wrong$"} <= set(render_texts(rl.pl.overlap(comparison, top=4)))
    with pytest.raises(rl.InputError, match="reference"):
        rl.pl.roc(right)


def test_names_are_not_parsed_as_mathtext():
    data = simulate_autocorrelated(1, 8, n_genes=len(SPECIAL_NAMES))
    data.var_names = SPECIAL_NAMES
    net = build_example_network(
        [(name, SPECIAL_NAMES[k - 1], 1, True, 1, 0) for k, name in enumerate(SPECIAL_NAMES)]
    )
    for ax in (rl.pl.network(net), rl.pl.regulators(net), rl.pl.heatmap(data)):
        assert set(SPECIAL_NAMES) <= set(render_texts(ax))
    assert {r"$\no$", "$x$"} <= set(render_texts(rl.pl.edge(net, data, r"$\no$")))
    assert "_hidden" in render_texts(rl.pl.edge(net, data, "_hidden"))


@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_heatmap_draws_z_scores_in_any_units(unit):
    values = np.array([[1.0, 0], [3, 0], [3, 4], [1, 4]]) * unit
    ax = rl.pl.heatmap(build_test_anndata(values, np.arange(4), "a"), normalize=False)
    np.testing.assert_allclose(ax.images[0].get_array(), [[-1, 1, 1, -1], [-1, -1, 1, 1]])


def test_unresolved_delays_are_drawn_as_upper_bounds():
    net, data = build_small_network(), build_small_data()
    assert {"\u226410", "20", "40"} <= {text.get_text() for text in rl.pl.network(net).texts}
    ax = rl.pl.edge(net, data, "crp", show="UV")
    assert "delay \u2264 10 min" in ax.get_title()
    assert list(ax.lines[0].get_xdata()) == [0, 10, 20, 40, 80]
    assert rl.pl.regulators(net).texts[2].get_text().strip() == "FDR 0.6, 1 called, delay \u2264 10 min"


def test_regulator_bars_show_the_recorded_evidence():
    ax = rl.pl.regulators(build_small_network())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["lexA", "NFKB", "crp"]
    widths = np.array([bar.get_width() for bar in ax.patches]).reshape(-1, 3)
    assert widths.sum(axis=0) == pytest.approx([9, 6, 1])


def test_regulator_without_expression_is_drawn_by_its_activity():
    net, data = build_small_network(), build_small_data()
    expected = zscore(ACTIVITY["NFKB"])
    ax = rl.pl.edge(net, data, "NFKB", show="UV")
    assert ax.lines[0].get_ydata() == pytest.approx(expected[:5])
    assert "NFKB activity, shifted by 40 min" in render_texts(ax)
    ax = rl.pl.heatmap(data, ["NFKB", "SEPT2"], net=net)
    row = [tick.get_text() for tick in ax.get_yticklabels()].index("NFKB (activity)")
    np.testing.assert_allclose(ax.images[0].get_array()[row], np.roll(expected, 5))  # "dark" comes first

    del net.info["activity"]
    ax = rl.pl.edge(net, data, "NFKB", show="UV")
    assert np.isnan(ax.lines[0].get_ydata()).all()
    assert np.isfinite(ax.lines[1].get_ydata()).all()
    assert [
        tick.get_text() for tick in rl.pl.heatmap(data, ["NFKB", "SEPT2"], net=net).get_yticklabels()
    ] == ["SEPT2"]

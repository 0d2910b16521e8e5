"""The report in Chromium, by mouse and by keyboard. Loading a page is the main cost, so tests share them."""

import os
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import openpyxl
import pytest

import regulag as rl
from regulag.report import write_report
from tests.designs import simulate_autocorrelated
from tests.examples import SPECIAL_NAMES, build_example_network
from tests.report import examples
from tests.report.browser import CHROMIUM, open_browser, wait_for_layout
from tests.report.examples import format_ensembl_id

SMALL_PAIRS = [edge[:2] for edge in examples.SMALL_EDGES]
HUB, FIRST_TARGET = format_ensembl_id(0), format_ensembl_id(20)


@pytest.fixture(scope="module")
def open_report(tmp_path_factory):
    """Open a report, which must request nothing but itself and raise no error or dialog."""
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("REGULAG_REQUIRE_ALL") else pytest.skip)("chromium is not on PATH")

    @contextmanager
    def open_page(net, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        write_report(net, path, **options)
        with context.new_page() as page:
            page.path, page.errors = path, []
            page.on(
                "request", lambda request: request.url == path.as_uri() or page.errors.append(request.url)
            )
            page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
            page.on("pageerror", lambda error: page.errors.append(error))
            page.on("dialog", lambda dialog: page.errors.append(dialog))
            page.goto(path.as_uri())
            wait_for_layout(page)
            yield page
        assert page.errors == []

    with open_browser() as context:
        yield open_page


@pytest.fixture(scope="module")
def small_page(open_report):
    options = {"data": examples.build_small_data(), "truth": SMALL_PAIRS[:2], **examples.build_analyses()}
    with open_report(examples.build_small_network(), **options) as page:
        yield page


@pytest.fixture(scope="module")
def genome_page(open_report):
    net, data = examples.build_genome()
    with open_report(net, data=data) as page:
        page.net = net
        yield page


def reuse_page(page):
    yield page
    page.evaluate("getSelection().removeAllRanges(); document.getElementById('clear').click()")
    assert page.errors == []


@pytest.fixture
def small(small_page):
    yield from reuse_page(small_page)


@pytest.fixture
def genome(genome_page):
    yield from reuse_page(genome_page)


@pytest.fixture(params=["small", "genome"])
def page(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["mouse", "keyboard"])
def activate(request):
    return lambda locator: locator.click() if request.param == "mouse" else locator.press("Enter")


def get_rows(page, table="edges"):
    script = """async (selector) => {
      await new Promise(setTimeout);  // DataTables sorts in a zero-delay timeout
      const rows = [...document.querySelectorAll(selector)];
      return rows.map(row => [...row.cells].map(cell => cell.textContent));
    }"""
    return page.evaluate(script, f"#{table}-table tr[data-row]")


def get_pairs(page):
    return [tuple(row[1:3]) for row in get_rows(page)]


def get_traces(page, selector):
    return page.eval_on_selector(selector, "chart => chart.data")


def evaluate_graph(page, expression):
    wait_for_layout(page)
    return page.eval_on_selector("#network", f"({{network}}) => {expression}")


def get_graph_labels(page):
    return evaluate_graph(page, "network.body.data.nodes.map(node => node.label)")


def get_focused_text(page):
    return page.evaluate("document.activeElement.cells?.[0].textContent ?? document.activeElement.tagName")


def read_clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def download_cells(page, table="edges"):
    with page.expect_download() as download:
        page.press(f"#{table}-download", "Enter")
    with download.value.path().open("rb") as file:
        return list(openpyxl.load_workbook(file).active.rows)


def test_keys_move_through_rows_and_leave_the_table(page):
    page.locator("#edges-table thead button").last.focus()
    for _ in range(2):  # the last header's sort control, then the first row
        page.keyboard.press("Tab")
    assert get_focused_text(page) == "1"
    for key, rank in [("ArrowDown", 2), ("End", len(get_rows(page))), ("Home", 1), ("ArrowUp", 1)]:
        page.keyboard.press(key)
        assert get_focused_text(page) == str(rank)
        assert get_pairs(page)[rank - 1][1] in page.inner_text("#profiles-caption")
    page.keyboard.press("Control+C")
    assert read_clipboard(page).split("\t") == get_rows(page)[0]
    page.evaluate("getSelection().selectAllChildren(document.activeElement.cells[2])")
    page.keyboard.press("Control+C")
    assert read_clipboard(page).strip() == get_pairs(page)[0][1]
    page.keyboard.press("Tab")
    assert get_focused_text(page) == "SELECT"


def test_arrow_keys_cross_pages(genome):
    for key, rank in [("End", "50"), ("ArrowDown", "51"), ("ArrowUp", "50")]:
        genome.press("#edges-table tr[aria-current]", key)
        assert get_focused_text(genome) == rank


def test_headers_sort(page, activate):
    control = page.locator("#edges-table th", has_text="Effect").locator(".dt-column-order")
    unsorted = get_rows(page)
    activate(control)
    ascending = [float(row[-1]) for row in get_rows(page)]
    activate(control)
    descending = [float(row[-1]) for row in get_rows(page)]
    activate(control)
    effects = page.net.edges["effect"] if hasattr(page, "net") else [edge[8] for edge in examples.SMALL_EDGES]
    assert ascending == sorted(effects)[:50]
    assert descending == sorted(effects, reverse=True)[:50]
    assert get_rows(page) == unsorted


def test_filters_combine(small):
    small.fill("#search", "lexa")
    small.select_option("[name=direction]", "in")
    assert get_pairs(small) == [("crp", "lexA")]
    small.select_option("[name=direction]", "out")
    small.press("[name=sign]", "r")
    assert get_pairs(small) == [("lexA", "recN"), ("lexA", "sulA")]
    small.fill("[name=minScore]", "0.95")
    assert get_pairs(small) == [("lexA", "recN")]
    assert small.inner_text("#status") == "1 edge, 1 called. The filters hide 3 more."
    small.click("#clear")
    small.press("#called-only", "Space")
    assert get_pairs(small) == SMALL_PAIRS[:4]


def test_download_and_copy_keep_names_as_text(small):
    header, *rows = download_cells(small)
    assert [cell.value for cell in header[:4]] == ["Rank", "Regulator", "Target", "Score"]
    assert [(row[1].value, row[2].value) for row in rows] == SMALL_PAIRS
    assert {(row[2].data_type, row[2].number_format) for row in rows} == {("s", "@")}
    assert [row[3].value for row in rows] == [edge[2] for edge in examples.SMALL_EDGES]
    small.click("#edges-table td:text-is('=SUM(A1)')")
    small.keyboard.press("Control+C")
    assert read_clipboard(small).split("\t")[2] == "'=SUM(A1)"


def test_download_holds_every_filtered_row(genome):
    genome.check("#called-only")
    assert [row[2].value for row in download_cells(genome)[1:]] == list(genome.net.called["target"])


def test_graph_has_a_top_control_and_zoom(genome):
    assert evaluate_graph(genome, "network.body.data.edges.length") == 25
    genome.press("#top", "ArrowRight")
    assert evaluate_graph(genome, "network.body.data.edges.length") == 26
    assert "the best 26 of" in genome.inner_text("#network-caption")
    genome.press("#top", "ArrowLeft")
    scale = evaluate_graph(genome, "network.getScale()")
    genome.hover("#network")
    genome.mouse.wheel(0, -200)
    genome.wait_for_function(f"() => document.getElementById('network').network.getScale() > {scale}")
    genome.click("#fit")
    assert evaluate_graph(genome, "network.getScale()") == pytest.approx(scale)
    genome.focus("#network .vis-network")
    genome.keyboard.down("Minus")
    genome.wait_for_function(f"() => document.getElementById('network').network.getScale() < {scale}")
    genome.keyboard.up("Minus")


def test_graph_responds_to_clicks(small):
    def click_point(expression):
        small.locator("#network").click(position=evaluate_graph(small, f"network.canvasToDOM({expression})"))

    click_point("network.body.edges[3].edgeType.getPoint(0.5)")
    assert small.inner_text("#profiles-caption").startswith("NFKB activates SEPT2")
    click_point("network.getPosition(network.body.data.nodes.get().find(node => node.label == 'recN').id)")
    assert (small.input_value("#search"), get_pairs(small)) == ("recN", [("lexA", "recN")])


def test_search_shows_the_neighborhood_and_one_of_its_edges(small):
    small.fill("#search", "nfkb")
    assert set(get_graph_labels(small)) == {"NFKB", "SEPT2"}
    assert small.inner_text("#network-caption") == "Around NFKB: 1 edge"
    caption = "NFKB activates SEPT2, delay 40 min (20 to 80) (score 0.8, called)"
    assert small.inner_text("#profiles-caption") == caption
    # NFKB has no expression values, so its activity is drawn. The series "dark" comes first.
    activity = get_traces(small, "#profiles")[0]
    assert activity["customdata"] == examples.ACTIVITY["NFKB"][5:]
    assert activity["x"] == [time + 40 for time in examples.TIMES]
    small.fill("#search", "crp")
    assert "delay \u2264 10 min" in small.inner_text("#profiles-caption")
    assert get_traces(small, "#profiles")[0]["x"] == examples.TIMES  # an unresolved delay causes no shift


def test_search_states_every_truncation(genome):
    gene = format_ensembl_id(19)
    genome.fill("#search", gene.lower().removesuffix(".26"))
    held_count = int(genome.inner_text("#status").split()[0].replace(",", ""))
    assert genome.inner_text("#network-caption") == f"Around {gene}: the best 25 of {held_count:,} edges"
    assert f"omits {14_980 - held_count:,} lower-ranked edges" in genome.inner_text("#status")
    assert genome.inner_text("#profiles-caption").startswith(gene)


def test_profiles_show_the_data_of_the_lowest_ranked_gene(genome):
    genome.fill("#search", f"{HUB} {format_ensembl_id(14_999)}")
    regulator, _, target, _ = get_traces(genome, "#profiles")[:4]
    expected = simulate_autocorrelated(4, 6, n_genes=15_000).X[:6, [0, -1]]
    assert np.c_[regulator["customdata"], target["customdata"]] == pytest.approx(expected, abs=1e-3)


def test_search_explains_its_result(small):
    for query, pairs, status in [
        ("lexa, recn", [("lexA", "recN")], "1 edge, 1 called."),
        ("recn -> lexa", [("lexA", "recN")], "1 edge, 1 called."),
        ("a,b", [("crp", "a,b")], "1 edge, 0 called."),
        ("rec", SMALL_PAIRS[1:3], "matches 2 genes"),
        ("crp lexa sula", [("crp", "lexA"), ("lexA", "sulA")], "2 edges, 1 called."),
        ("crp, recn", [], "crp and recN are both in the network, which ranks no edge between them."),
        ("idle", [], "idle is in the network, but in no ranked edge"),
        ("lexa, qqq", [], "The network has no gene named \u201cqqq\u201d."),
    ]:
        small.fill("#search", query)
        assert get_pairs(small) == pairs
        assert status in small.inner_text("#status")


def test_misspelled_gene_gets_a_suggestion(small, activate):
    small.fill("#search", "lexa, sulla")
    assert small.inner_text("#profiles-caption") == "No edge is selected"
    activate(small.locator("#status button", has_text="sulA"))
    assert get_pairs(small) == [("lexA", "sulA")]


def test_omitted_pair_differs_from_unranked_pair_and_unknown_gene(genome):
    last = format_ensembl_id(14_999)
    for first, status in [
        (format_ensembl_id(19), "this page omits the pair"),
        (FIRST_TARGET, "ranks no edge between them"),
        (HUB.replace("MUS", "MSU"), f"Did you mean: {HUB}"),
    ]:
        genome.fill("#search", f"{first}, {last}")
        assert status in genome.inner_text("#status")


def test_regulator_opens_its_best_target(small, activate):
    small.fill("[name=minScore]", "0.99")
    activate(small.locator("#regulators-table button", has_text="lexA"))
    # The edge from crp into lexA ranks higher.
    assert small.inner_text("#profiles-caption").startswith("lexA represses recN")
    activate(small.locator("#cards button", has_text="NFKB"))
    assert get_pairs(small) == [("NFKB", "SEPT2")]


def test_regulator_row_opens_its_best_target_in_a_genome(genome):
    genome.press("#regulators-table tr[tabindex='0']", "ArrowDown")
    genome.keyboard.press("Enter")
    best = genome.net.edges.query(f"source == '{format_ensembl_id(1)}'").iloc[0]
    assert get_pairs(genome)[0] == (best.source, best.target)
    assert best.target in genome.inner_text("#profiles-caption")


def test_terms_are_defined_in_place(small, activate):
    for term, phrase in [("Called", "threshold"), ("Score", "probability"), ("Effect", "standard deviation")]:
        activate(small.locator("#edges-table").get_by_label(f"Define {term}"))
        assert phrase in small.inner_text(":popover-open")
        small.keyboard.press("Escape")
    assert get_pairs(small) == SMALL_PAIRS  # no header sorted
    text = small.text_content("main")
    assert "Edges that pass the false discovery rate by the decoy regulators" in text
    assert not any(key in text for key in ("edges_by_null", "model_shape", "Model shape", "delay_lower"))


def test_ensembl_identifiers_are_whole_and_fit(genome):
    assert {HUB, FIRST_TARGET} <= set(get_graph_labels(genome))
    boxes = evaluate_graph(
        genome,
        "Object.values(network.body.nodes).map(n => [n.x, n.y, n.shape.width, n.shape.height])",
    )
    for a, b in combinations(np.array(boxes), 2):
        assert (np.abs(a[:2] - b[:2]) >= (a[2:] + b[2:]) / 2).any()
    assert genome.eval_on_selector_all(
        "table", "tables => tables.every(table => table.getBoundingClientRect().right <= 1280)"
    )
    assert genome.evaluate("document.documentElement.scrollWidth") <= 1280
    assert genome.path.stat().st_size < 14e6
    assert genome.evaluate("document.querySelectorAll('*').length") < 5000


def test_controls_and_view_agree_after_back(small):
    small.fill("#search", "lexa")
    small.check("#called-only")
    small.goto("about:blank")
    small.go_back()
    wait_for_layout(small)
    assert (small.input_value("#search"), small.is_checked("#called-only")) == ("lexa", True)
    assert get_pairs(small) == SMALL_PAIRS[:3]
    assert small.inner_text("#network-caption") == "Around lexA: 3 edges"


def test_report_leads_with_activity_and_intervals(small):
    answer = "2 of 3 regulators have a false discovery rate of 10% or less: lexA, NFKB."
    assert small.locator("main section").first.locator(".answer").inner_text() == answer
    assert small.inner_text("#cards figcaption") == "lexA down, half-way at 10 min, FDR 0.001"
    assert get_rows(small, "regulators")[1][:5] == ["NFKB", "0.05", "up", "20", "40"]
    _, _, band, line = get_traces(small, "#cards .chart")
    values = np.array(examples.ACTIVITY["lexA"][:5])
    assert (line["x"], line["y"]) == (examples.TIMES, list(values))
    assert band["y"] == pytest.approx([*values + 1.96 * 0.5, *values[::-1] - 1.96 * 0.5])
    small.press("#card-series", "End")
    assert [trace["y"] for trace in get_traces(small, "#cards .chart")][1:] == [list(values)]
    small.press("#card-series", "Home")
    assert small.locator(".warning").count() == 0


def test_tiles_list_known_and_new_edges(small, activate):
    for tile, rows in zip(small.locator("#prior .tiles button").all(), [[1, 3], [2], [4], [0]], strict=True):
        assert tile.locator("b").inner_text() == str(len(rows))
        activate(tile)
        assert get_pairs(small) == [SMALL_PAIRS[row] for row in rows]


def test_analysis_sections(small, activate):
    activate(small.locator("nav a", has_text="Conditions"))
    assert small.inner_text(":target .answer").startswith("2 of 3 tested genes and 1 of 2 tested")
    (volcano,) = get_traces(small, "#conditions-chart")
    assert volcano["x"] == [2, -1, 0.1]
    assert volcano["y"] == pytest.approx(-np.log10([3e-5, 0.015, 0.7]), abs=1e-5)
    small.fill("#conditions-genes-table_wrapper input", "sept")
    small.wait_for_selector("#conditions-genes-table td:text-is('recN')", state="detached")
    assert get_rows(small, "conditions-genes") == [["SEPT2", "-1", "0.01", "0.015", "20"]]
    activate(small.locator("#conditions-regulators-table button", has_text="lexA"))
    assert small.input_value("#search") == "lexA"
    activate(small.locator("nav a", has_text="Validation"))
    assert "gain 43.8%, 95% interval 30.0% to 55.0%" in small.inner_text(":target .answer")
    assert [row[-1] for row in get_rows(small, "validation-genes")] == ["0.5", "0.2", "-0.1"]
    activate(small.locator("nav a", has_text="Knock-out"))
    assert "knock-out of lexA, the model predicts 0 genes down and 1 up" in small.inner_text(
        ":target .answer"
    )
    (trace,) = get_traces(small, "#knockout-0-chart")
    assert (trace["x"], trace["error_x"]["array"], trace["error_x"]["arrayminus"]) == (
        [2, -0.5],
        [1, 0.75],
        [0.5, 0.5],
    )


def test_sample_checks(small, genome):
    counts = examples.build_small_data().X
    dark, ultraviolet = get_traces(small, "#library-sizes")
    assert [*ultraviolet["y"], *dark["y"]] == list(counts.sum(axis=1))
    traces = get_traces(small, "#pca")
    assert [trace["name"] for trace in traces] == ["dark", "UV"]
    assert traces[0]["marker"]["color"] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert genome.locator("#pca .scatterlayer .point").count() == 24
    assert "no library sizes" in genome.inner_text("#samples")


def test_methods_paragraph_is_copied(small, activate):
    small.evaluate("navigator.clipboard.writeText('')")
    activate(small.get_by_text("Copy the paragraph"))
    assert read_clipboard(small).strip() == small.inner_text("#methods-text")
    assert "4 called edges" in read_clipboard(small)
    assert "ToyDB, version 3: Doe et al. 2020" in small.inner_text("#citations")


def test_names_stay_text_and_a_poor_score_is_stated_first(open_report):
    names = [*SPECIAL_NAMES, "a\x01_x0041_"]
    data = simulate_autocorrelated(2, 6, n_genes=len(names))
    data.var_names, data.obs["series"] = names, np.repeat(["<i>wt</i>", "</script>"], 6)
    edges = [(name, names[k - 1], -k, True, 1, 1) for k, name in enumerate(names)]
    net = build_example_network(
        edges, method="<script>alert(1)</script>", time_unit="<u>", info={"notes": SPECIAL_NAMES}
    )
    net.edges["<img src=x>"] = "<img src=y>"
    with open_report(net, data=data, truth=[(names[0], names[3])]) as page:
        assert "scores below chance" in page.inner_text("header .warning")
        assert get_pairs(page) == [edge[:2] for edge in edges]
        assert set(get_graph_labels(page)) == set(names)
        assert {"<i>wt</i>", "Time (<u>)"} <= set(page.locator("#profiles text").all_text_contents())
        assert page.locator("script").count() == 4
        assert page.locator("img, u, main i").count() == 0
        # openpyxl leaves the escapes of ECMA-376 in inline strings.
        cells = [openpyxl.utils.escape.unescape(row[1].value) for row in download_cells(page)[1:]]
        assert cells == names
        page.locator("#regulators-table button.gene").nth(2).click()
        assert page.inner_text("#network-caption") == 'Around a"b: 1 edge'


def test_undirected_network_without_times(open_report):
    net = build_example_network(
        [("g0", "g1", 1, True, 0, None), ("g1", "g0", 1, True, 0, None)], directed=False
    )
    data = simulate_autocorrelated(1, 9, n_genes=2)
    data.obs = data.obs[[]]
    with open_report(net, data=data) as page:
        page.click("#regulators-table button:text-is('g1')")
        assert get_pairs(page) == [("g0", "g1")]
        assert page.locator("#profiles .point").count() == 9


def test_network_without_edges_or_data(open_report):
    with open_report(rl.Network.from_columns(["A", "B"], {"source": [], "target": []})) as page:
        assert page.inner_text("#status") == "0 edges, 0 called."
        assert page.inner_text(".answer").startswith("No regulator stands out")

import csv
import json
import sys
from dataclasses import fields, replace

import anndata as ad
import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import regulag as rl
from regulag.io.exports import to_decoupler, workbook
from regulag.io.networks import FORMATS
from regulag.io.networks.arrow import from_arrow, load, store_in_anndata, to_arrow
from regulag.io.networks.reader import to_network
from regulag.io.tabular import text_writer

SPECIAL_NAMES = [
    "<script>",
    "=1+1",
    'a"b',
    "NA",
    "0012",
    "1-Mar",
    "'=x",
    "'y",
    "#1",
    " é,;&",
    "SEPT2",
    "7157",
    '"q',
    "<r>x</r>",
]


SERIES = [{"name": "wt", "times": [0, 7.5], "replicates": [3, 2]}]
DESIGN = {"n_samples": 5, "n_transitions": 1, "step": 7.5, "series": SERIES}
RESOURCE = {"name": "Atlas", "version": "2", "citation": "Doe 2020", "terms": "CC0"}


def build_network(genes=SPECIAL_NAMES, **attributes):
    rng = np.random.default_rng(0)
    source, target = np.nonzero(~np.eye(len(genes), dtype=bool))
    score, lag = rng.random(len(source)), rng.choice([1, 2, np.nan], len(source))
    columns = {"source": source, "target": target, "score": score, "called": score > 0.3, "lag": lag}
    extras = {"sign": rng.integers(-1, 2, len(source)), "delay": lag * 7.5, "stability": score / 3}
    extras |= {"in_prior": score > 0.5, "prior_sign": np.int8(score > 0.5), "delay_lower": lag * 0}
    return rl.Network.from_columns(genes, columns | extras, **attributes)


@pytest.fixture
def net():
    estimates = {"decay": [0.1, np.nan, np.inf], "n": [1, 2, 3], "direction": ["up", np.nan, "down"]}
    estimates |= {"gene_id": ["E1;E2", "E3", "E4"], "n_prior_targets": pd.array([4, None, 0], "Int32")}
    return build_network(
        method="made",
        parameters={"theta": 0.1, "cut": None, "seed": 0, "effort": 1},
        time_unit="min",
        candidate_regulators=sorted(SPECIAL_NAMES),
        candidate_targets=sorted(SPECIAL_NAMES),
        gene_table=pd.DataFrame(estimates, index=pd.Index(SPECIAL_NAMES[:3], name="gene")),
        info={
            "notes": ["=A note."],
            "design": DESIGN,
            "preparation": ["Took logarithms."],
            "resources": [RESOURCE],
        },
    )


def assert_identical(actual, expected):
    for name in (entry.name for entry in fields(expected)):
        if isinstance(getattr(expected, name), pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(actual, name), getattr(expected, name), check_exact=True)
        else:
            assert getattr(actual, name) == getattr(expected, name)


def list_rows(edges, columns=("source", "target")):
    return sorted(map(tuple, edges[list(columns)].to_numpy().tolist()))


@pytest.mark.parametrize("n_edges", [None, 0])
@pytest.mark.parametrize(
    ("name", "read"), [("n.parquet", parquet.read_table), ("n.feather", feather.read_table)]
)
def test_arrow_files_round_trip_with_r_compatible_types(net, tmp_path, name, read, n_edges):
    net = replace(net, edges=net.edges.iloc[:n_edges])
    net.write(tmp_path / name)
    assert_identical(rl.read_network(tmp_path / name), net)
    schema = read(tmp_path / name).schema
    assert schema.field("source").type == schema.field("target").type == pa.string()
    assert json.loads(schema.metadata[b"regulag"], parse_constant=pytest.fail)["format_version"] == 1


@pytest.mark.parametrize(("metadata", "message"), [('{"format_version": 2}', "Upgrade"), ("{", "damaged")])
def test_invalid_or_newer_metadata_is_rejected(net, metadata, message):
    with pytest.raises(rl.InputError, match=message):
        from_arrow(to_arrow(net).replace_schema_metadata({"regulag": metadata}))


@pytest.mark.parametrize("n_edges", [None, 0])
def test_stored_network_round_trips_through_h5ad(net, tmp_path, n_edges):
    net = replace(net, edges=net.edges.iloc[:n_edges])
    genes = pd.Index(SPECIAL_NAMES[::-1], dtype=object)
    adata = ad.AnnData(obs=pd.DataFrame(index=genes[:2]), var=pd.DataFrame(index=genes))
    store_in_anndata(net, adata, "grn")
    adata.write_h5ad(tmp_path / "data.h5ad")
    adata = ad.read_h5ad(tmp_path / "data.h5ad")
    assert_identical(load(adata, "grn"), net)
    assert_identical(rl.read_network(tmp_path / "data.h5ad"), net)
    scores = pd.DataFrame(adata.varp["grn"].toarray(), index=genes, columns=genes)
    assert all(scores.loc[edge.source, edge.target] == edge.score for edge in net.edges.itertuples())


@pytest.mark.parametrize("name", ["n.tsv", "n.csv", "n.TSV.gz", "n.csv.gz", "n.xlsx"])
def test_tables_round_trip_the_edges(net, tmp_path, name, monkeypatch):
    monkeypatch.setattr(text_writer, "_ROW_CHUNK_SIZE", 50)
    net.write(tmp_path / name)
    tolerance = 1e-15 if name == "n.xlsx" else 0  # A workbook stores 16 significant digits.
    edges = rl.read_network(tmp_path / name).edges
    pd.testing.assert_frame_equal(edges, net.edges, rtol=tolerance, atol=0, check_dtype=name != "n.xlsx")


def test_csv_escapes_names_that_a_spreadsheet_would_convert(net, tmp_path):
    net.write(tmp_path / "n.csv")
    with (tmp_path / "n.csv").open(encoding="utf-8") as file:
        written = {row["source"] for row in csv.DictReader(file)}
    changed = {"=1+1", "0012", "1-Mar", "'=x", "SEPT2"}
    assert written == {f"'{name}" if name in changed else name for name in SPECIAL_NAMES}


@pytest.mark.parametrize("format", ["tsv", "sif", "pyscenic", "beeline", "dream", "decoupler"])
def test_tool_formats_keep_names_verbatim(net, tmp_path, format):
    net.write(tmp_path / "n.txt", format=format)
    lines = (tmp_path / "n.txt").read_text(encoding="utf-8").splitlines()
    assert {line.split("\t")[0] for line in lines[1:]} == set(SPECIAL_NAMES)


def test_workbook_stores_names_as_text(net, tmp_path):
    net.write(tmp_path / "n.xlsx")
    written = openpyxl.load_workbook(tmp_path / "n.xlsx")
    assert written.sheetnames == ["edges", "regulators", "genes", "design", "about"]
    assert {(cell.value, cell.data_type) for cell in written["edges"]["A"][1:]} == {
        (name, "s") for name in SPECIAL_NAMES
    }
    assert [cell.value for cell in written["edges"]["C"][1:]] == pytest.approx(
        net.edges["score"].tolist(), rel=1e-15
    )
    assert all(cell.data_type != "f" for sheet in written for row in sheet for cell in row)


def test_full_worksheet_keeps_called_edges_and_records_the_omitted_count(net, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_WORKSHEET_ROWS", 11)
    net.edges["called"] = net.edges.index == 155
    net.write(tmp_path / "n.xlsx")
    sheets = pd.read_excel(tmp_path / "n.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["edges"]["called"].tolist() == [False] * 9 + [True]
    assert str(len(net.edges) - 10) in sheets["about"]["value"].astype(str).tolist()


def test_graphml_read_by_networkx_equals_to_networkx(net, tmp_path):
    net.write(tmp_path / "n.graphml")
    graph = nx.read_graphml(tmp_path / "n.graphml")
    assert sorted(graph.edges) == list_rows(net.called)
    assert dict(graph.nodes(data="name")) == {name: name for name in SPECIAL_NAMES}
    assert nx.utils.edges_equal(graph.edges(data=True), net.to_networkx().edges(data=True))
    assert dict(graph.nodes(data="decay"))["<script>"] == 0.1
    restored = rl.read_network(tmp_path / "n.graphml")
    pd.testing.assert_frame_equal(restored.edges, net.called, check_exact=True, check_dtype=False)
    assert (restored.genes, restored.method, restored.time_unit) == (SPECIAL_NAMES, "made", "min")


@pytest.mark.parametrize("name", ["n.tsv", "n.graphml", "n.sif", "n.parquet"])
def test_undirected_network_round_trips(tmp_path, name):
    net = to_network([("a", "b", 2), ("c", "b", 1)], directed=False)
    net.write(tmp_path / name)
    restored = rl.read_network(tmp_path / name)
    assert not restored.directed
    assert list_rows(restored.edges) == [("a", "b"), ("b", "a"), ("b", "c"), ("c", "b")]


@pytest.mark.parametrize(
    ("format", "name", "first_line"),
    [
        ("pyscenic", "adjacencies.csv", "TF,target,importance"),
        ("pyscenic", "adjacencies.tsv", "TF\ttarget\timportance"),
        ("beeline", "rankedEdges.csv", "Gene1\tGene2\tEdgeWeight"),
        ("dream", "prediction.txt", "b\ta\t1"),
    ],
)
def test_ranking_formats_are_complete_and_sorted(tmp_path, format, name, first_line):
    columns = {"source": [0, 1, 2], "target": [1, 0, 0], "score": [-3, 40, 2], "called": [False, True, False]}
    rl.Network.from_columns(list("abc"), columns).write(tmp_path / name, format=format)
    assert (tmp_path / name).read_text().splitlines()[0] == first_line
    assert rl.read_network(tmp_path / name).edges["source"].tolist() == ["b", "c", "a"]


@pytest.mark.parametrize("format", ["sif", "decoupler", "decoupler-r"])
def test_signed_formats_keep_called_edges_and_signs(tmp_path, format):
    net = build_network(["a b", "c", "d", "e"])
    net.edges["sign"] = net.edges["sign"].replace(0, 1)
    path = tmp_path / ("n.sif" if format == "sif" else "n.csv")
    net.write(path, format=format)
    columns = ("source", "target", "sign")
    assert list_rows(rl.read_network(path).edges, columns) == list_rows(net.called, columns)


@pytest.mark.filterwarnings("ignore")  # decoupler's own imports
def test_decoupler_finds_the_active_regulator_from_our_export(tmp_path):
    import decoupler

    genes = [f"g{number}" for number in range(14)]
    columns = {"source": [0] * 6 + [1] * 6, "target": range(2, 14), "sign": [1, -1] * 6}
    net = rl.Network.from_columns(genes, columns | {"called": False})
    net.write(tmp_path / "n.csv", format="decoupler", top_per_regulator=5)
    expression = pd.DataFrame([[0.1, 0.2, *[3, -3] * 3, *[-2, 2] * 3]], index=["sample"], columns=genes)
    activity, _ = decoupler.mt.ulm(expression, pd.read_csv(tmp_path / "n.csv"))
    assert activity.loc["sample", "g0"] > 0 > activity.loc["sample", "g1"]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_accepts_an_empty_network(net, tmp_path, format):
    replace(net, edges=net.edges.iloc[:0]).write(tmp_path / "n", format=format)
    assert (tmp_path / "n").is_file()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("n.tsv", "tab or a line break"),
        ("n.xlsx", "control"),
        ("n.pdf", "names no format"),
        ("n.parquet.gz", "gz"),
    ],
)
def test_rejected_write_keeps_the_existing_file(tmp_path, name, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(rl.InputError, match=message):
        build_network(["a\tb\x01", "c"]).write(tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier"


def test_noncharacter_is_rejected_in_graphml(tmp_path):
    with pytest.raises(rl.InputError, match="noncharacter"):
        build_network(["a\uffff", "b"]).write(tmp_path / "n.graphml")


def test_igraph_reads_names_and_attributes_and_its_own_graphml_is_read_back(net, tmp_path):
    net.write(tmp_path / "n.graphml", top=20)
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "n.graphml"))
    assert graph.vs["name"] == SPECIAL_NAMES
    assert graph.vs["decay"][0:3:2] == [0.1, sys.float_info.max]
    edges = [
        (edge.source_vertex["name"], edge.target_vertex["name"], edge["score"], edge["in_prior"])
        for edge in graph.es
    ]
    assert sorted(edges) == list_rows(net.edges.head(20), ("source", "target", "score", "in_prior"))
    del graph.vs["id"], graph.vs["decay"]
    graph.write_graphml(str(tmp_path / "igraph.graphml"))
    assert list_rows(rl.read_network(tmp_path / "igraph.graphml").edges) == list_rows(net.edges.head(20))


def test_workbook_has_the_ranking_design_and_preparation_with_their_types(net, tmp_path):
    net.write(tmp_path / "n.xlsx")
    sheets = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "n.xlsx")}
    assert [row[0] for row in sheets["regulators"]] == ["regulator", *net.regulators().index]
    assert sheets["design"] == [("series", "time", "replicates"), ("wt", 0, 3), ("wt", 7.5, 2)]
    metadata = dict(sheets["about"])
    assert [repr(metadata[name]) for name in ("effort", "directed", "theta")] == ["1", "True", "0.1"]
    assert (metadata["preparation"], metadata["resource"]) == ("Took logarithms.", "Atlas, 2, Doe 2020, CC0")


def get_file_name(format):
    return f"n.{format if format in ('csv', 'parquet', 'feather', 'xlsx', 'graphml', 'sif') else 'tsv'}"


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_applies_the_selection_and_round_trips_names(tmp_path, format):
    genes = ["x", "y", "a", "a,b", " c", "d;e", "NA"]
    columns = {"source": [0, 0, 0, 1, 1, 1], "target": [3, 4, 2, 5, 6, 2], "called": False}
    net = rl.Network.from_columns(genes, columns | {"score": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]})
    pairs = [("x", "a,b"), ("x", " c"), ("x", "a"), ("y", "d;e"), ("y", "NA")]
    for criteria, expected in [
        ({"top": 2}, pairs[:2]),
        ({"top_per_regulator": 1}, pairs[::3]),
        ({"min_score": 0.5}, pairs),
        ({"top": 3, "top_per_regulator": 2, "min_score": 0.1}, [*pairs[:2], pairs[3]]),
    ]:
        net.write(path := tmp_path / get_file_name(format), format=format, **criteria)
        assert list_rows(rl.read_network(path).edges) == sorted(expected)
        assert sorted(net.to_networkx(**criteria).edges) == list_rows(to_decoupler(net, **criteria))


def test_top_counts_an_undirected_pair_once_and_exports_both_orders(tmp_path):
    net = to_network([("a", "b", 3), ("c", "b", 2), ("c", "d", 1)], directed=False)
    net.write(tmp_path / "n.parquet", top=2)
    restored = rl.read_network(tmp_path / "n.parquet")
    assert list_rows(restored.edges) == [("a", "b"), ("b", "a"), ("b", "c"), ("c", "b")]
    assert restored.info["notes"] == ["This export has 4 of 6 ranked edges (top=2)."]


@pytest.mark.parametrize(
    "criteria", [{"top": 0}, {"top": True}, {"top_per_regulator": 1.5}, {"min_score": "high"}]
)
def test_invalid_selection_is_rejected(net, tmp_path, criteria):
    with pytest.raises(rl.InputError, match=f"{next(iter(criteria))} must be"):
        net.write(tmp_path / "n.tsv", **criteria)


def test_every_empty_export_logs_how_to_fill_it(net, tmp_path, caplog):
    net.write(tmp_path / "n.sif")
    assert not caplog.records
    net.edges["called"] = False
    net.write(tmp_path / "n.sif")
    net.write(tmp_path / "n.tsv", min_score=2)
    assert net.to_networkx().number_of_edges() == len(to_decoupler(net)) == 0
    assert ["--top" in record.getMessage() for record in caplog.records] == [True] * 4


def test_model_parameters_are_stored_but_not_exported_for_reading(net, tmp_path):
    net.edges["model_slope"] = 2.0
    for name, expected in {"n.parquet": True, "n.xlsx": False, "n.graphml": False}.items():
        net.write(tmp_path / name, top=3)
        assert ("model_slope" in rl.read_network(tmp_path / name).edges) == expected


@pytest.mark.parametrize(
    ("var_names", "gene_ids", "expected"),
    [
        (["b", "c", "a"], None, [[0, 0, 0], [0, 0, 0], [2, 0, 0]]),
        (["a", "b"], None, [[0, 2], [0, 0]]),
        (["p1", "p2", "p3"], ["p1", "p2;p3", None], [[0, 2, 2], [0, 0, 0], [0, 0, 0]]),
        (["p2", "p1"], ["p1", "p2", None], [[0, 0], [2, 0]]),
    ],
)
def test_anndata_stores_unmeasured_regulators_and_merged_probes(var_names, gene_ids, expected):
    genes = ["a", "b", "NFKB"]
    gene_table = gene_ids and pd.DataFrame({"gene_id": gene_ids}, genes)
    columns = {"source": [0, 2], "target": [1, 0], "score": [2, 1]}
    net = rl.Network.from_columns(genes, columns, gene_table=gene_table)
    adata = ad.AnnData(var=pd.DataFrame(index=var_names))
    store_in_anndata(net, adata, "grn")
    assert adata.varp["grn"].toarray().tolist() == expected
    assert load(adata) == net

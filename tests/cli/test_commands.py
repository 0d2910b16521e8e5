import inspect
import json
from io import StringIO
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import regulag as rl
from regulag.cli import main
from regulag.io.networks import FORMATS
from regulag.methods.registry import get_method

DATA = "expression.tsv --samples sheet.csv --series strain"


def parse_table(result, **options):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(StringIO(result.stdout), sep="\t", **options)


def infer_in_python(method, **options):
    return rl.infer("expression.tsv", method, **{"samples": "sheet.csv", "series": "strain"} | options)


def test_demo_saves_scored_files_and_preserves_existing_ones(regulag):
    result = regulag("demo --method dbncs --save new/directory")
    scores = rl.evaluate("network.parquet", "new/directory/gold.tsv")
    assert f"AUPR {scores['aupr']:.2f}, where chance is {scores['chance']:.2f}." in result.stdout
    assert list(rl.read("new/directory/expression.tsv").var_names) == [f"G{n}" for n in range(1, 21)]

    Path("sheet.csv").write_text("mine")
    Path("expression.tsv").unlink()
    assert "sheet.csv exists and is not the demo's" in regulag("demo --save .").stderr
    assert (Path("sheet.csv").read_text(), Path("expression.tsv").exists()) == ("mine", False)


def test_infer_has_a_flag_for_every_python_keyword():
    flags = {parameter.name for parameter in main.commands["infer"].params}
    keywords = {*inspect.signature(rl.infer).parameters, *inspect.signature(rl.read).parameters}
    assert keywords - flags == {"path", "read_options", "parameters"}


@pytest.mark.parametrize(
    ("cli_options", "options"),
    [
        ("", {}),
        ("--param theta=0.1 -p max_lag=2 --seed 3 -j 2", {"theta": 0.1, "max_lag": 2, "seed": 3}),
        (
            "--regulators tfs.txt --targets 'G2, G5,G7'",
            {"regulators": "tfs.txt", "targets": ["G2", "G5", "G7"]},
        ),
        ("--time-unit min --no-normalize", {"time_unit": "min", "normalize": False}),
        ("--stability 2 --checkpoint kept", {"stability": 2}),
        ("--steady-state expression.tsv", {"steady_state": "expression.tsv"}),
    ],
)
def test_infer_matches_python(cli_options, options, regulag):
    assert regulag(f"infer {DATA} --method DBNCS {cli_options} -o out.parquet").stdout == ""
    assert rl.read_network("out.parquet") == infer_in_python("dbncs", **options)


def test_time_labels_and_multiple_series_columns(regulag):
    sheet = pd.read_csv("sheet.csv")
    sheet["when"] = sheet.pop("time").astype(str).replace("0", "pre")
    sheet["odd"], sheet["pair"] = np.divmod(pd.factorize(sheet.pop("strain"))[0], 2)[::-1]
    sheet.to_csv("labels.csv", index=False)
    design = "--samples labels.csv --time when --time-label pre=0 --series odd --series pair"
    regulag(f"infer expression.tsv {design} -m dbncs -o out.parquet")
    assert rl.read_network("out.parquet") == rl.read_network("network.parquet")


def test_each_input_file_is_one_series(regulag):
    data = rl.read("expression.tsv", samples="sheet.csv")
    for strain, rows in data.obs.groupby("strain", observed=True):
        data[rows.index].to_df().assign(time=rows["time"]).to_csv(f"{strain}.csv", index=False)
    regulag(f"infer {' '.join(f'{name}.csv' for name in set(data.obs['strain']))} -m dbncs -o out.parquet")
    assert rl.read_network("out.parquet") == rl.read_network("network.parquet")


def test_data_goes_to_standard_output_and_messages_to_standard_error(regulag):
    result = regulag(f"infer {DATA} -m dbncs")
    assert parse_table(result)["score"].tolist() == pytest.approx(
        infer_in_python("dbncs").edges["score"].tolist()
    )
    assert "20 genes" in result.stderr
    quiet = regulag(f"infer {DATA} -m dbncs --quiet -o -")
    assert (quiet.stdout, quiet.stderr) == (result.stdout, "")


def test_evaluate_agrees_with_scikit_learn(regulag):
    edges, gold = rl.read_network("network.parquet").edges, pd.read_csv("gold.tsv", sep="\t")
    is_true = (edges["source"] + " " + edges["target"]).isin(gold["source"] + " " + gold["target"])
    piped = regulag("export network.parquet").stdout
    printed = parse_table(regulag("evaluate - --truth gold.tsv", input=piped), index_col="measure")["value"]
    as_json = json.loads(regulag("evaluate network.parquet --truth gold.tsv --json").stdout)
    for scores in (printed, as_json):
        assert scores["aupr"] == pytest.approx(average_precision_score(is_true, edges["score"]), abs=1e-6)
        assert (scores["tp"], scores["n_pairs"]) == ((is_true & edges["called"]).sum(), 380)
    other = json.loads(
        regulag("evaluate network.parquet --truth gold.tsv --json --undirected --top 7").stdout
    )
    assert (other["n_pairs"], other["tp"] + other["fp"]) == (190, 7)


def test_compare_mixes_methods_and_files(regulag):
    entries = "-m dbncs -m cmi2ni -m network.parquet -p theta=0.2 -p dbncs.theta=0.1"
    aupr = parse_table(regulag(f"compare {DATA} --truth gold.tsv {entries}"), index_col="method")["aupr"]
    nets = [infer_in_python("dbncs", theta=0.1), infer_in_python("cmi2ni", theta=0.2), "network.parquet"]
    assert list(aupr.index) == ["dbncs", "cmi2ni", "network"]
    assert aupr.tolist() == pytest.approx(
        [rl.evaluate(net, "gold.tsv", directed=True)["aupr"] for net in nets], abs=1e-6
    )


def test_compare_without_a_reference_or_data(regulag):
    regulag("export network.parquet -o copy.tsv")
    rows = parse_table(regulag("compare network.parquet copy.tsv --consensus both.tsv"), index_col="method")
    assert rows.loc["network", ["overlap:copy", "agreement:copy"]].tolist() == [1, 1]
    assert len(rl.read_network("both.tsv").edges) == 380


def test_compare_continues_after_a_method_fails(regulag):
    result = regulag("compare expression.tsv -m clr -m micrat --truth gold.tsv")
    rows = parse_table(result, index_col="method")
    assert rows["aupr"].notna().tolist() == rows["error"].isna().tolist() == [True, False]
    assert "micrat failed" in result.stderr


def test_regulators_writes_the_ranking(regulag):
    best = rl.read_network("network.parquet").regulators().head(3)
    assert (
        parse_table(regulag("regulators network.parquet --top 3"), index_col=0)["n_called"].to_dict()
        == best["n_called"].to_dict()
    )
    regulag("regulators network.parquet -o list.csv")
    assert pd.read_csv("list.csv").iloc[:3, 0].tolist() == best.index.tolist()


def test_export_selects_format_and_edges(regulag):
    net = rl.read_network("network.parquet")
    called = set(zip(net.called["source"], net.called["target"], strict=True))
    assert set(nx.parse_graphml(regulag("export network.parquet --format graphml").stdout).edges) == called
    assert len(parse_table(regulag("export network.parquet --called"))) == len(called)
    gene = net.called["target"].iloc[0]
    neighbors = {end for pair in called if gene in pair for end in pair}
    assert set(parse_table(regulag(f"export network.parquet --around {gene}"))["source"]) == neighbors


@pytest.mark.parametrize("command", ["export network.parquet", f"infer {DATA} -m dbncs"])
def test_edge_limits_select_from_the_whole_ranking(command, regulag):
    edges = rl.read_network("network.parquet").edges
    threshold = (edges["score"][29] + edges["score"][30]) / 2
    for flags, expected in {
        "--top 200": edges[:200],
        "--top-per-regulator 1": edges.drop_duplicates("source"),
        f"--min-score {threshold}": edges[edges["score"] >= threshold],
    }.items():
        graph = nx.parse_graphml(regulag(f"{command} --format graphml {flags}").stdout)
        assert set(graph.edges) == set(zip(expected["source"], expected["target"], strict=True))


def test_describe_writes_the_methods_paragraph(regulag):
    paragraph = regulag("describe network.parquet").stdout
    assert paragraph == rl.read_network("network.parquet").describe_methods() + "\n"
    assert "dbncs" in paragraph.lower()


def test_report_reuses_the_options_stored_in_the_network(regulag):
    assert regulag("report network.parquet --data expression.tsv -o short.html").exit_code == 0
    explicit = regulag(f"report network.parquet --data {DATA}")
    assert explicit.stdout_bytes == Path("short.html").read_bytes()
    assert explicit.stdout != regulag("report network.parquet").stdout


def test_help_names_every_method_parameter_and_format(regulag):
    methods_help, infer_help = regulag("methods").stdout, regulag("infer --help").stdout
    for name in rl.methods.REGISTRY:
        assert f"\n{name}:\n" in f"\n{methods_help}"
        for parameter, _, _ in get_method(name).describe():
            assert f" {parameter}=" in (methods_help if "::" in name else infer_help)
    assert all(name in infer_help for name in FORMATS)
    for line in ("methods narromi", "infer --method narromi --help"):
        assert ("narromi:" in regulag(line).stdout, "dbncs:" in regulag(line).stdout) == (True, False)

"""The report's content that needs no browser."""

import json
import shlex
import subprocess
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from sklearn.decomposition import PCA

import regulag as rl
from regulag.cli import main
from regulag.io.tabular.table_writer import write_tables
from regulag.methods.registry import get_method
from regulag.report import write_report
from regulag.report.command import build_command
from regulag.report.findings import describe_poor_scores
from regulag.report.sample_checks import compute_principal_components
from tests.conditions import CONTRAST, simulate_conditions
from tests.designs import simulate_autocorrelated
from tests.examples import build_example_network
from tests.report import examples
from tests.tl.cascade import GENES, simulate_cascade


@pytest.fixture
def render(tmp_path):
    """Write a report, and parse it up to the embedded libraries."""

    def render_page(net, **options):
        write_report(net, tmp_path / "report.html", **options)
        text = (tmp_path / "report.html").read_text(encoding="utf-8")
        return BeautifulSoup(text[text.index("<body>") : text.index("<script>")], "html.parser")

    return render_page


def test_command_repeats_the_run(render, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, name = simulate_autocorrelated(2, 10, n_genes=5), "my data; $(touch x).tsv"
    data.to_df().T.to_csv(name, sep="\t")
    hours = data.obs["time"].astype(int).astype(str).replace("0", "pre")
    pd.DataFrame({"sample": data.obs_names, "hour": hours, "it's": data.obs["series"]}).to_csv(
        "sheet.csv", index=False
    )
    options = {"samples": "sheet.csv", "time": "hour", "series": "it's", "time_labels": {"pre": 0}}
    options |= {"normalize": False, "regulators": ["g0", "g3"], "read_options": {"genes_in": "rows"}}
    net = rl.infer(name, "tdbn", change=0.5, seed=3, n_jobs=1, **options)
    net.write("network.parquet")
    page = render("network.parquet", data=name)
    assert "20 samples in 2 series" in page.select_one("#design").text
    assert get_method("tdbn").citation in page.select_one("#citations").text
    checksums = {cell.text for cell in page.select("#inputs code")}
    assert checksums == {sha256((tmp_path / file).read_bytes()).hexdigest() for file in (name, "sheet.csv")}

    script = 'regulag() { printf "%s\\0" "$@"; }\n' + page.select_one("#command").text
    arguments = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
    result = CliRunner().invoke(main, [*arguments.split("\0")[:-1], "--jobs=1"])
    assert result.exit_code == 0, result.output
    assert rl.read_network("repeated.parquet") == net
    assert not (tmp_path / "x").exists()


def test_command_has_placeholders_for_inputs_in_memory():
    data = simulate_autocorrelated(1, 8, n_genes=3)
    data.var_names = ["a,b", "c", "d"]
    command, placeholders = build_command(rl.infer(data, "tdbn", regulators=["a,b"], n_jobs=1))
    assert placeholders == ["DATA_FILE", "REGULATORS_FILE"]
    assert {"DATA_FILE", "--regulators=REGULATORS_FILE"} <= set(shlex.split(command))


@pytest.mark.parametrize("extension", ["xlsx", "csv", "tsv", "parquet"])
def test_saved_analyses_give_the_same_tables(render, tmp_path, extension):
    analyses, net = examples.build_analyses(), build_example_network([("A", "B", 1, True, 1, 1)])
    paths = {name: tmp_path / f"{name}.{extension}" for name in analyses}
    for name, tables in analyses.items():
        write_tables(tables, paths[name])
    actual, expected = (
        json.loads(render(net, **one).select_one("#data").text)["tables"] for one in (paths, analyses)
    )
    if extension != "xlsx":
        del expected["conditions-regulators"]
    assert actual == expected


def test_results_of_tl_and_their_workbooks_give_the_same_sections(render, tmp_path):
    data = simulate_cascade(np.random.default_rng(0))
    net = rl.infer(data, n_jobs=1, effort=0.1)
    counts = simulate_conditions(gene_count=200, different_count=20, effect=2)[0]
    results = {
        "conditions": rl.tl.compare_conditions(counts, CONTRAST, series="condition", fdr=0.05, n_jobs=1),
        "validation": rl.tl.cross_validate(data, "clr", n_folds=2, n_jobs=1),
        "knockout": rl.tl.predict_knockout(net, GENES[0]),
    }
    paths = {name: tmp_path / f"{name}.xlsx" for name in results}
    results["conditions"].write(paths["conditions"])
    results["validation"].write(paths["validation"])
    write_tables(results["knockout"], paths["knockout"])
    page, saved = render(net, **results), render(net, **paths)
    assert saved.main.text == page.main.text
    fdr = results["conditions"].genes["fdr"].dropna()
    assert f"{(fdr <= 0.05).sum()} of {len(fdr)} tested genes" in page.select_one("#conditions").text
    assert "between treated and control (condition) at a false discovery rate of 5%" in page.main.text
    assert f"gain {results['validation'].total['gain']:.1%}" in page.select_one("#validation").text
    assert f"knock-out of {GENES[0]}," in page.select_one("#knockout-0").text


def test_result_of_another_function_is_rejected(render):
    with pytest.raises(
        rl.InputError, match=r"conditions has no table of genes with the columns 'effect', 'fdr'"
    ):
        render([("A", "B")], conditions=examples.build_analyses()["knockout"])


def test_validation_without_gain_is_stated_first(render):
    validation = examples.build_analyses()["validation"]
    validation["total"]["gain_lower"] = -0.01
    assert "no better than" in render([("A", "B")], validation=validation).select_one("header .warning").text


@pytest.mark.parametrize(
    ("aupr", "auroc", "level"),
    [
        (0.09, 0.55, "below chance against"),
        (0.2, 0.45, "below chance by AUROC"),
        (0.11, 0.55, "barely above"),
        (0.1, 0.5, "at chance"),
    ],
)
def test_poor_scores_are_named(aupr, auroc, level):
    assert level in describe_poor_scores({"aupr": aupr, "chance": 0.1, "auroc": auroc})


@pytest.mark.parametrize("unit", [1, 1e200])
def test_principal_components_match_scikit_learn(unit):
    values = np.random.default_rng(0).normal(size=(12, 600)) * np.r_[np.full(500, 1), np.full(100, 0.01)]
    reference = PCA(2, svd_solver="full")
    expected = reference.fit_transform(values[:, :500])
    components, fractions = compute_principal_components(values * unit)
    assert np.abs(components) / unit == pytest.approx(np.abs(expected))
    assert fractions == pytest.approx(reference.explained_variance_ratio_)


def test_other_data_is_rejected_or_noted(render):
    data = simulate_autocorrelated(2, 10, n_genes=5)
    net = rl.infer(data, "tdbn", n_jobs=1)
    assert "another design than the network" in render(net, data=data[:10].copy()).text
    data.var_names = list("abcde")
    with pytest.raises(rl.InputError, match="none of the network's genes"):
        render(net, data=data)


def test_missing_design_is_taken_only_from_data_with_times(render):
    data = simulate_autocorrelated(2, 10, n_genes=5)
    untimed = data.copy()
    untimed.obs = untimed.obs[[]]
    delayed = build_example_network([("g0", "g1", 1, True, 1, 1)])
    with pytest.raises(rl.InputError, match=r"has delays.*--samples"):
        render(delayed, data=untimed)
    assert "20 samples in 2 series" in render(delayed, data=data).text
    text = render([("g0", "g1")], data=untimed).text
    assert "does not record its design" in text
    assert "samples without times" not in text

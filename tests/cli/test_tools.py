"""The commands of `rl.tl`, against the Python functions and planted effects."""

from io import StringIO
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import regulag as rl
from tests.shared import shared

DEMO = "expression.tsv --samples sheet.csv --series strain"
PLANTED = "planted.csv --samples planted_sheet.csv --series diet --prior prior.csv"


def parse_table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_table(StringIO(result.stdout), index_col=0)


def assert_same_table(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, check_index_type=False)


def is_png(path):
    return Path(path).read_bytes().startswith(b"\x89PNG")


@pytest.fixture(scope="module")
def fitted_network():
    return rl.infer(data := rl.simulate(5, n_series=3, times=8)[0], n_jobs=1), data


@pytest.fixture
def net(fitted_network, regulag):
    """A network of `kinetic`, saved as `fitted.parquet` with its data in `fitted.h5ad`."""
    net, data = fitted_network
    net.write("fitted.parquet")
    rl.io.expression.write(data, "fitted.h5ad")
    return net


@pytest.fixture
def planted_files(regulag):
    """The ten targets of R0 rise from time 3, on the fat diet only. Each batch has an offset."""
    sheet = pd.MultiIndex.from_product([["fat", "chow"], range(6), ["a", "b"]], names=["diet", "time", "run"])
    sheet = sheet.to_frame(index=False).rename(index="s{}".format).rename_axis("sample")
    rng, genes = np.random.default_rng(0), [f"g{index}" for index in range(200)]
    values = pd.DataFrame(rng.normal(8, 0.2, (200, 24)), genes, sheet.index)
    values.loc[genes[:10], (sheet["diet"] == "fat") & (sheet["time"] >= 3)] += 2
    values.loc[:, sheet["run"] == "b"] += rng.normal(0, 0.3, (200, 1))
    values.rename_axis("gene").to_csv("planted.csv")
    sheet.to_csv("planted_sheet.csv")
    regulators = [f"R{index // 10}" for index in range(80)]
    pd.DataFrame({"source": regulators, "target": genes[:80], "sign": 1}).to_csv("prior.csv", index=False)


def test_activity_writes_a_table_a_workbook_and_an_h5ad_file(planted_files, regulag):
    table = parse_table(regulag(f"activity {PLANTED} --batch run --plot activity.png"))
    assert (table.index[0], table["direction"].iloc[0], is_png("activity.png")) == ("R0", 1, True)
    for extension in ("h5ad", "xlsx"):
        assert regulag(f"activity {PLANTED} --batch run -o activity.{extension}").exit_code == 0
    activity = ad.read_h5ad("activity.h5ad")
    worksheets = pd.read_excel("activity.xlsx", None, index_col=0, engine="openpyxl")
    assert_same_table(worksheets["regulators"], table)
    assert list(activity.var_names) == list(table.index)
    np.testing.assert_allclose(worksheets["activity"].T, activity.X)
    np.testing.assert_allclose(worksheets["standard_error"].T, activity.layers["standard_error"])


def test_contrast_finds_the_planted_genes_and_regulator(planted_files, regulag):
    outputs = "--regulator-output regulators.tsv --plot contrast.png"
    genes = parse_table(regulag(f"contrast {PLANTED} --batch run --contrast diet fat chow {outputs}"))
    assert set(genes.index[:10]) == {f"g{index}" for index in range(10)}
    assert (genes["effect"][:10] > 0).all() and (genes["onset"][:10] <= 3).all()
    assert pd.read_table("regulators.tsv", index_col=0).index[0] == "R0"
    assert is_png("contrast.png")


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("G1 G2 --interval 0.5 --seed 1", {"genes": ["G1", "G2"], "interval": 0.5, "seed": 1}),
        ("--overexpress G1 --times 1,2.5", {"overexpress": "G1", "times": [1, 2.5]}),
        ("G1 --series S1 --data fitted.h5ad", {"genes": "G1", "series": "S1", "data": "fitted.h5ad"}),
    ],
)
def test_knockout_matches_python(flags, keywords, net, regulag):
    actual = parse_table(regulag(f"knockout fitted.parquet {flags}"))
    assert_same_table(actual, rl.tl.predict_knockout(net, **keywords))


def test_experiments_matches_python(net, regulag):
    actual = parse_table(regulag("experiments fitted.parquet --top 3 --n-genes 2 --plot experiments.png"))
    assert_same_table(actual, rl.tl.rank_experiments(net, n_genes=2)[:3])
    assert is_png("experiments.png")


def test_validate_matches_python(regulag):
    result = regulag(f"validate {DEMO} -m dbncs -p max_lag=1 --n-folds 2 --plot validation.png")
    design = {"samples": "sheet.csv", "series": "strain"}
    expected = rl.tl.cross_validate("expression.tsv", "dbncs", max_lag=1, n_folds=2, **design)
    assert_same_table(parse_table(result), expected.genes)
    assert expected.summary() in result.stderr and is_png("validation.png")


def test_report_shows_saved_results(net, planted_files, regulag):
    commands = {
        "conditions": f"contrast {PLANTED} --contrast diet fat chow",
        "validation": "validate fitted.h5ad -m clr --n-folds 2",
        "knockout": "knockout fitted.parquet G1",
    }
    flags, pages = "", [regulag("report fitted.parquet").stdout]
    for name, command in commands.items():
        assert regulag(f"{command} -o {name}.xlsx").exit_code == 0
        flags += f" --{name} {name}.xlsx"
        pages.append(regulag(f"report fitted.parquet {flags}").stdout)
    assert all(np.diff(list(map(len, pages))) > 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("knockout network.parquet G1", "kinetic"),
        ("knockout network.parquet G1 -o out.h5ad", "out.h5ad"),
        ("experiments network.parquet --plot out.docx", "out.docx"),
        (f"activity {DEMO}", "--organism"),
        (f"activity {DEMO} --prior gold.tsv -o out.pdf", "out.pdf"),
        (f"contrast {DEMO} --contrast strain S1 absent", "absent"),
        (f"validate {DEMO} -p seed=1", "no parameter 'seed'"),
    ],
)
def test_invalid_input_gives_one_message_and_no_file(line, message, regulag):
    result = regulag(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr and not list(Path().glob("out.*"))


def test_organism_and_annotation_select_the_regulators(regulag, monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(shared("data")))
    symbols = {"G1": "Rela", "G2": "Fos", "G3": "Alb"} | {
        f"G{number}": f"Gm{number}" for number in range(4, 21)
    }
    pd.Series(symbols, name="symbol").rename_axis("gene_id").to_csv("genes.csv")
    edges = parse_table(regulag(f"infer {DEMO} -m clr --annotation genes.csv --organism mouse --no-prior"))
    assert set(edges.index) == {"Rela", "Fos"}

import json
from io import StringIO
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

READERS = {
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
    "parquet": pd.read_parquet,
    "feather": pd.read_feather,
    "csv": pd.read_csv,
    "csv.gz": pd.read_csv,
    "tsv.gz": pd.read_table,
}
COMMANDS = [
    "regulators network.parquet",
    "evaluate network.parquet --truth gold.tsv",
    "compare network.parquet gold.tsv",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_table_has_the_format_of_its_extension(regulag, command):
    expected = pd.read_table(StringIO(regulag(command).stdout))
    for extension, read in READERS.items():
        assert regulag(f"{command} -o out.{extension}").exit_code == 0
        actual = pd.read_csv(StringIO(read(f"out.{extension}").to_csv(index=False)))
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{command} -o out.{extension}" for command in COMMANDS for extension in ("xls", "xlsx.gz", "sif")),
        f"{COMMANDS[1]} --json -o out.xlsx",
        "export network.parquet --format pyscenic -o out.xlsx",
        "report network.parquet -o out.pdf",
    ],
)
def test_unsupported_extension_is_rejected(regulag, line):
    result = regulag(line)
    assert result.exit_code == 1
    assert line.split()[-1] in result.stderr
    assert not list(Path().glob("out.*"))


def test_json_extension_selects_json(regulag):
    regulag("evaluate gold.tsv --truth gold.tsv -o out.json")
    assert json.loads(Path("out.json").read_text())["aupr"] == 1


def test_workbook_contains_no_formula(regulag):
    Path("net.tsv").write_text("source\ttarget\tscore\t=A1\n=1+1\tSEPT2\t2\tx\n")
    for command in ("regulators", "export"):
        regulag(f"{command} net.tsv -o out.xlsx")
        sheet = openpyxl.load_workbook("out.xlsx").worksheets[0]
        assert sheet["A2"].value == "=1+1"
        assert all(cell.data_type != "f" for row in sheet for cell in row)

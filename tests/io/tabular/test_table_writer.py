import numpy as np
import openpyxl
import pandas as pd
import pytest

import regulag as rl
from regulag.io.tabular import table_writer
from regulag.io.tabular.table_writer import write_tables

GENES = pd.DataFrame(
    {"effect": [np.inf, np.nan], "n": pd.array([1, None])}, pd.Index(["=A1", "SEPT2"], name="gene")
)
TABLES = {"genes": GENES, "total": pd.DataFrame({"error": [0.5]})}


def test_workbook_has_every_table_with_its_index(tmp_path):
    write_tables(TABLES, tmp_path / "a.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert list(workbook["genes"].values) == [
        ("gene", "effect", "n"),
        ("=A1", "inf", 1),
        ("SEPT2", None, None),
    ]
    assert list(workbook["total"].values) == [("error",), (0.5,)]
    assert workbook["genes"]["A2"].data_type == "s"


def test_other_formats_have_the_first_table(tmp_path):
    write_tables(TABLES, tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text() == "gene\teffect\tn\n=A1\tinf\t1\nSEPT2\t\t\n"


def test_table_that_exceeds_a_worksheet_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "MAX_WORKSHEET_ROWS", 2)
    with pytest.raises(rl.InputError, match="exceeds a worksheet"):
        write_tables(GENES, tmp_path / "a.xlsx")

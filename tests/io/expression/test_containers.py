import datetime
import gzip
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather
from scipy import sparse

import regulag as rl
from regulag._utils import limits
from regulag._utils.anndata_matrix import to_dense
from regulag.design.sample_design import read_design
from regulag.io.expression import write
from regulag.io.expression.reader import to_anndata
from regulag.io.tabular import reader

DATA = Path(__file__).parent / "data"
EXPECTED = pd.DataFrame([[1.0, 2, 3], [4, 5, 6]], ["s1", "s2"], ["g1", "g2", "g3"])


def build_anndata(scale=1, **slots):
    return ad.AnnData(EXPECTED.to_numpy() * scale, EXPECTED[[]], EXPECTED.T[[]], **slots)


def assert_expected_matrix(adata):
    assert (list(adata.obs_names), list(adata.var_names)) == (list(EXPECTED.index), list(EXPECTED))
    np.testing.assert_array_equal(to_dense(adata), EXPECTED)


@pytest.mark.parametrize("name", ["matrix.rds", "frame.rds", "sparse.rds", "workbook.xls"])
def test_binary_file_is_read_with_genes_in_rows(name):
    assert_expected_matrix(rl.read(DATA / name))


def test_r_workspace_requires_object_name():
    with pytest.raises(rl.InputError, match=r"'counts', 'sheet'.*--sheet"):
        rl.read(DATA / "workspace.RData")
    assert_expected_matrix(rl.read(DATA / "workspace.RData", sheet="counts"))
    with pytest.raises(rl.InputError, match="dimnames"):
        rl.read(DATA / "unnamed.rds")


def test_text_file_with_xls_extension(read):
    assert_expected_matrix(read(EXPECTED.T.to_csv(sep="\t"), "counts.xls"))


@pytest.mark.parametrize("name", ["matrix.rds", "workbook.xls"])
def test_truncated_binary_file_is_rejected(read, name):
    content = (DATA / name).read_bytes()
    with pytest.raises(rl.InputError, match="cannot be read"):
        read(content[: len(content) // 3], name)


@pytest.mark.filterwarnings("ignore:.*zarr")
def test_zarr_store_and_layer(tmp_path):
    adata = build_anndata(2, layers={"raw": sparse.csr_matrix(EXPECTED)})
    adata.write_zarr(path := tmp_path / "course.zarr")
    assert_expected_matrix(to_anndata(path, layer="raw"))
    np.testing.assert_array_equal(rl.read(path).X, EXPECTED * 2)


@pytest.mark.parametrize(("prefix", "features"), [("", "features.tsv.gz"), ("GSM1_", "genes.tsv.gz")])
def test_10x_directory(write_file, prefix, features):
    entries = "1 1 1\n2 1 2\n3 1 3\n4 1 9\n1 2 4\n2 2 5\n3 2 6\n"
    contents = {
        "matrix.mtx.gz": f"%%MatrixMarket matrix coordinate integer general\n4 2 7\n{entries}",
        features: "e1\tg1\tGene Expression\ng2\tx\tGene Expression\ng3\tx\tGene Expression\n"
        "ab\tCD4\tAntibody Capture\n",
        "barcodes.tsv.gz": "s1\ns2\n",
    }
    paths = [
        write_file(f"run/{prefix}{name}", gzip.compress(text.encode())) for name, text in contents.items()
    ]
    assert_expected_matrix(rl.read(paths[0].parent))
    assert list(rl.read(paths[0], gene_column="gene_id").var_names) == ["e1", "g2", "g3"]
    paths[2].unlink()
    with pytest.raises(rl.InputError, match="barcodes"):
        rl.read(paths[0].parent)


def test_workbook_keeps_date_columns_and_reports_error_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time", "a"], [datetime.date(2024, 3, 1), 1], [datetime.date(2024, 3, 3), 2]):
        book.active.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert list(rl.read(path).obs["time"]) == [0, 48]
    book.active["B3"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(rl.InputError, match="#DIV/0!"):
        rl.read(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(rl.InputError, match="cells in a worksheet"):
        rl.read(path)


def test_feather_with_corrupt_offsets_is_rejected(tmp_path):
    path = tmp_path / "course.feather"
    feather.write_feather(pa.table({"sample": ["abc", "def", "ghi"], "a": [1, 2, 3]}), path, "uncompressed")
    valid, corrupt = (np.array(offsets, "<i4").tobytes() for offsets in ([0, 3, 6, 9], [0, 3, 0, 9]))
    path.write_bytes(path.read_bytes().replace(valid, corrupt))
    with pytest.raises(rl.InputError, match="cannot be read"):
        rl.read(path)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_gene_limit_is_checked_before_cells_are_split(read, monkeypatch, genes_in):
    frame = EXPECTED.T.rename_axis("gene") if genes_in == "rows" else EXPECTED.rename_axis("sample")
    monkeypatch.setitem(limits.LIMITS, "genes", 3)
    assert_expected_matrix(read(frame.to_csv()))
    monkeypatch.setitem(limits.LIMITS, "genes", 2)
    monkeypatch.delattr(reader, "_split_body")
    with pytest.raises(rl.InputError, match="limit of 2 genes"):
        read(frame.to_csv())


def test_cell_limit_is_checked_before_obs_is_read(tmp_path):
    with h5py.File(path := tmp_path / "cells.h5ad", "w") as file:
        file.create_group("X").attrs["shape"] = (20_000_001, 5)
    with pytest.raises(rl.InputError, match="20,000,000 cells"):
        rl.read(path)


@pytest.mark.parametrize("extension", ["h5ad", "parquet", "tsv"])
@pytest.mark.parametrize(
    "times",
    [
        pd.to_timedelta([0, 300], "min"),
        pd.to_datetime(["2024-03-31 00:00", "2024-03-31 06:00"]).tz_localize("Europe/Berlin"),
    ],
)
def test_durations_and_zoned_datetimes_round_trip(tmp_path, extension, times):
    adata = build_anndata()
    adata.obs["time"] = times
    write(adata, path := tmp_path / f"course.{extension}")
    for data in (adata, rl.read(path)):
        design = read_design(data, "time", None)
        assert (design.times.tolist(), design.time_unit) == ([0, 5], "h")


@pytest.mark.parametrize("is_view", [False, True])
def test_backed_anndata_is_written(tmp_path, is_view):
    write(build_anndata(), source := tmp_path / "source.h5ad")
    backed = ad.read_h5ad(source, backed="r")
    write(backed[:2] if is_view else backed, path := tmp_path / "copy.h5ad")
    assert_expected_matrix(rl.read(path))
    assert_expected_matrix(backed)


def test_r_data_provides_the_sheet_and_is_limited_after_decompression(tmp_path, monkeypatch):
    import rdata

    sheet = pd.DataFrame({"sample": pd.array(["s2", "s1"], "string[python]"), "time": [5.0, 0.0]})
    rdata.write_rds(tmp_path / "sheet.rds", sheet)
    assert rl.read(EXPECTED, samples=tmp_path / "sheet.rds").obs["time"].tolist() == [0, 5]
    (tmp_path / "large.rds").write_bytes(gzip.compress(bytes(5000)))
    monkeypatch.setitem(limits.LIMITS, "bytes in an R data file", 1000)
    with pytest.raises(rl.InputError, match="1,000 bytes in an R data file"):
        rl.read(tmp_path / "large.rds")

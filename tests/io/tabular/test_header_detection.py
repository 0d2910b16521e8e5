import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import regulag as rl
from regulag.io.tabular.reader import read_table

GENES = ["thrL", "thrA", "thrB", "thrC"]
COUNTS = np.random.default_rng(0).integers(0, 500, (4, 6))
SHEET = [["Sample", "Time (h)", "Strain"], ["S1", "0", "WT"], ["S2", "1", "WT"], ["S3", "0", "KO"]]


@pytest.fixture(params=[".csv", ".xlsx"])
def write_table(request, tmp_path):
    def write_rows(rows):
        path, width = tmp_path / f"data{request.param}", max(map(len, rows))
        frame = pd.DataFrame([row + [None] * (width - len(row)) for row in rows])
        (frame.to_csv if request.param == ".csv" else frame.to_excel)(path, header=False, index=False)
        return path

    return write_rows


def build_rows(header, counts=COUNTS):
    return [
        header,
        *([gene, *map(str, row[: len(header) - 1])] for gene, row in zip(GENES, counts, strict=True)),
    ]


def test_header_cells_with_line_breaks(write_table):
    adata = rl.read(write_table(build_rows(["Gene", *(f"{t} h\nrep{k}" for t in (0, 2, 4) for k in (1, 2))])))
    assert (list(adata.var_names), list(adata.obs["time"])) == (GENES, [0, 0, 2, 2, 4, 4])
    np.testing.assert_array_equal(adata.X, COUNTS.T)
    table = read_table(write_table([["Sample", "Time\n(h)", "Strain"], *SHEET[1:]]))
    assert [table.header, *map(table.get_row, range(3))] == SHEET


def test_hash_header_over_row_numbers_is_not_a_comment(write_table):
    rows = build_rows(["Gene", "0h", "1h", "2h"])
    adata = rl.read(write_table([[str(k or "#"), *row] for k, row in enumerate(rows)]))
    assert (list(adata.var_names), list(adata.obs["time"])) == (GENES, [0, 1, 2])
    np.testing.assert_array_equal(adata.X, COUNTS.T[:3])


def test_commented_header_above_text_rows(write_table):
    table = read_table(write_table([["#Sample", "Time"], ["S1", "T0"], ["S2", "T1"]]))
    assert (table.header, table.get_row(0)) == (["Sample", "Time"], ["S1", "T0"])


def test_preamble_above_empty_row_is_skipped(write_table):
    table = read_table(write_table([["Project", "Heat"], ["Operator", "Anna"], [], *SHEET]))
    assert [table.header, *map(table.get_row, range(3))] == SHEET


@pytest.mark.parametrize("values", [[206, 164, 204, 202, 214, 217], [0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 2]])
def test_headerless_counts_are_not_parsed_as_times(write_table, values):
    with pytest.raises(rl.InputError, match="looks like a gene's values"):
        rl.read(write_table(build_rows(["yaaX", *map(str, values)])))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("T0.1 T0.2 T4.2 T8.1 T8.2", [0, 0, 4, 8, 8]),
        ("0 0.1 4.1 8 8.1", [0, 0, 4, 8, 8]),
        ("0 0.5 1 1.5 2 2.5", [0, 0.5, 1, 1.5, 2, 2.5]),
        ("0 0.1 0.2 1 1.1 2.5", [0, 0.1, 0.2, 1, 1.1, 2.5]),
    ],
)
def test_copy_numbers_are_stripped_with_missing_replicate(write_table, header, times):
    assert list(rl.read(write_table(build_rows(["gene", *header.split()]))).obs["time"]) == times


@pytest.mark.parametrize(
    ("name", "preamble", "line"),
    [
        ("{}.txt", "", "{}\t{}\n"),
        ("{}.counts", "N_unmapped\t7\t7\t7\nN_multimapping\t3\t3\t3\n", "{}\t{}\t1\t2\n"),
        ("{}/counts.txt", "", "{}\t{}\n"),
    ],
)
def test_single_sample_files_are_concatenated(tmp_path, name, preamble, line):
    samples = [f"S{k}" for k in range(6)]
    paths = [tmp_path / name.format(sample) for sample in samples]
    for path, counts in zip(paths, COUNTS.T, strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(preamble + "".join(map(line.format, GENES, counts)))
    adata = rl.read(paths[::-1], samples=pd.DataFrame({"sample": samples, "time": range(6)}))
    assert (list(adata.var_names), list(adata.obs)) == (GENES, ["sample", "time"])
    np.testing.assert_array_equal(adata.X[np.argsort(adata.obs["time"].to_numpy())], COUNTS.T)


@pytest.mark.parametrize("groups", [["Names", "Design", ""], ["Design", "", "Other"]])
def test_sheet_with_merged_group_header(write_table, groups):
    data = pd.DataFrame(COUNTS[:, :3], GENES, ["S3", "S2", "S1"])
    adata = rl.read(data, samples=write_table([groups, *SHEET]))
    assert adata.obs.to_numpy().tolist() == SHEET[:0:-1]


def test_workbook_durations_exceed_24_hours(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time"], [datetime.time(6)], [1], [2.5]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "h:mm"
    book.save(tmp_path / "clock.xlsx")
    assert read_table(tmp_path / "clock.xlsx").to_frame()["time"].tolist() == [
        "06:00:00",
        "24:00:00",
        "60:00:00",
    ]

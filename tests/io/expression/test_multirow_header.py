import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regulag as rl

GENES = ["rep", "NA", "1-Mar", "lexA", "recA"]
VALUES = np.arange(60).reshape(5, 12) ** 1.5 % 7 + 0.25
SERIES = ["WT"] * 6 + ["KO"] * 6
TIMES = [0, 0, 30, 30, 60, 60] * 2


def format_body(values=VALUES):
    return "".join(f"{gene},{','.join(map(str, row))}\n" for gene, row in zip(GENES, values, strict=True))


def write_file(directory, text, extension):
    path = directory / f"data{extension}"
    if extension == ".csv":
        path.write_text(text)
        return path
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append(line.rstrip(",").split(","))
    book.save(path)
    return path


def read_csv(directory, text, **options):
    return rl.read(write_file(directory, text, ".csv"), **options)


def assert_expected_dataset(adata):
    assert list(adata.var_names) == GENES
    np.testing.assert_allclose(adata.X, VALUES.T)
    assert (list(adata.obs["series"]), list(adata.obs["time"])) == (SERIES, TIMES)


MERGED, FILLED = ",WT,,,,,,KO,,,,,\n", f",{','.join(SERIES)}\n"
EACH_TIME, MERGED_TIMES = ",0,0,30,30,60,60" * 2 + "\n", ",0,,30,,60," * 2 + "\n"
HEADERS = {
    "merged": f"{MERGED}gene{EACH_TIME}",
    "merged, index header in first row": f"gene{MERGED}{EACH_TIME}",
    "with an empty row": f"{MERGED}\ngene{EACH_TIME}",
    "filled": f"{FILLED}gene{EACH_TIME}",
    "named": f"strain{FILLED}time{EACH_TIME}",
    "times first": f"time{EACH_TIME}genotype{MERGED}",
    "numbered replicates": f"{MERGED}{MERGED_TIMES}gene{',1,2' * 6}\n",
    "named replicates": f"{FILLED}{MERGED_TIMES}gene{',Rep A,Rep B' * 6}\n",
    "unknown index header": f"{MERGED}{MERGED_TIMES}Gen{',r1,r2' * 6}\n",
    "sample names": f"{MERGED}{MERGED_TIMES}gene,{','.join('abcdefghijkl')}\n",
    "merged times on the lowest row": f"strain{MERGED}Time{MERGED_TIMES}",
    "merged times under no name": f"{MERGED}gene{MERGED_TIMES}",
    "with batches": f"{MERGED}gene{EACH_TIME}Batch{',1,1,2' * 4}\n",
    "under a title": f"Heat shock\nDate:,May,,,By:,Ann\n{MERGED}gene{EACH_TIME}",
    "rewritten by pandas": f"Unnamed: 0,WT{',Unnamed: 2' * 5},KO{',Unnamed: 9' * 5}\ngene{EACH_TIME}",
}


@pytest.mark.parametrize("layout", HEADERS)
def test_header_rows_provide_series_and_times(tmp_path, layout):
    assert_expected_dataset(read_csv(tmp_path, HEADERS[layout] + format_body()))


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.permutations(range(3)), st.sampled_from([".csv", ".xlsx"]))
def test_read_round_trips_pandas_multiindex(tmp_path_factory, order, extension):
    columns = pd.MultiIndex.from_arrays([SERIES, TIMES, [1, 2] * 6], names=["strain", "time", "replicate"])
    frame = pd.DataFrame(VALUES, pd.Index(GENES, name="gene"), columns.reorder_levels(order))
    path = tmp_path_factory.mktemp("levels") / f"data{extension}"
    (frame.to_csv if extension == ".csv" else frame.to_excel)(path)
    assert_expected_dataset(rl.read(path))


@pytest.mark.parametrize("layout", HEADERS)
def test_trailing_empty_worksheet_cells_are_missing_values(tmp_path, layout):
    short_row = ",".join(map(str, ["uvrA", *range(11)]))
    adata = rl.read(write_file(tmp_path, HEADERS[layout] + format_body() + short_row, ".xlsx"))
    assert_expected_dataset(adata[:, :-1])
    np.testing.assert_array_equal(adata.X[:, -1], [*range(11), np.nan])


@pytest.mark.parametrize(
    ("first_row", "repeats", "n_series"),
    [
        (",Rep 1,,,,,,Rep 2,,,,,\n", None, 0),
        (",Rep 1,,,,,,Rep 2,,,,,\n", "series", 2),
        (MERGED, "replicates", 0),
        ("Experiment,Heat shock,,,Operator,Ann,Lab,Smith\n", None, 0),
    ],
)
def test_replicate_and_title_rows_are_not_series(tmp_path, first_row, repeats, n_series):
    obs = read_csv(tmp_path, f"{first_row}gene{EACH_TIME}{format_body()}", repeats=repeats).obs
    assert (len(set(obs.get("series", []))), list(obs["time"])) == (n_series, TIMES)


def test_heading_row_provides_time_unit(tmp_path):
    adata = read_csv(tmp_path, f"{MERGED},Time (min){',' * 11}\ngene{EACH_TIME}{format_body()}")
    assert_expected_dataset(adata)
    assert adata.uns["time_unit"] == "min"


def test_sheet_matches_sample_names_in_lowest_header_row(tmp_path):
    sheet = pd.DataFrame({"sample": list("abcdefghijkl"), "time": TIMES})[::-1]
    adata = read_csv(
        tmp_path, f"series{FILLED}gene,{','.join('abcdefghijkl')}\n{format_body()}", samples=sheet
    )
    assert_expected_dataset(adata)


def test_gene_named_rep_is_not_a_replicate_row(tmp_path):
    counts = np.arange(60).reshape(5, 12) % 4 * 3
    adata = read_csv(tmp_path, f"gene{EACH_TIME}{format_body(counts)}")
    np.testing.assert_array_equal(adata.X, counts.T)


@pytest.mark.parametrize(
    ("first_row", "message"),
    [
        (",10,,,,,,50,,,,,\n", "several rows that may be times"),
        (",,,WT,,,,,,KO,,,\n", "above the first column"),
    ],
)
def test_ambiguous_header_error_names_cause(tmp_path, first_row, message):
    with pytest.raises(rl.InputError, match=message):
        read_csv(tmp_path, f"{first_row}gene{EACH_TIME}{format_body()}")


@pytest.mark.parametrize("extension", [".csv", ".xlsx"])
@pytest.mark.parametrize("index_header", ["Gene", "Time (h)", "", "Gen"])
@pytest.mark.parametrize("n_replicates", [2, 3, 4, 6])
def test_single_row_of_merged_times_keeps_all_genes(tmp_path, extension, index_header, n_replicates):
    counts, times = (VALUES * 100).astype(int), range(12 // n_replicates)
    header = index_header + "".join(f",{time}" + "," * (n_replicates - 1) for time in times)
    adata = rl.read(write_file(tmp_path, f"{header}\n{format_body(counts)}", extension))
    assert list(adata.var_names) == GENES
    np.testing.assert_array_equal(adata.X, counts.T)
    np.testing.assert_array_equal(adata.obs["time"], np.repeat(times, n_replicates))


@pytest.mark.parametrize(
    ("first_row", "times", "series"),
    [
        ("Virus,,,,,,,,,,Mock,", [0, 0, 1, 1, 2, 2, 4, 4, 8, 8, 8, 8], ["Virus"] * 10 + ["Mock"] * 2),
        ("WT,,,,,,KO,,,,,", [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11], SERIES),
        ("lag,,,,,,log,,,,,", list(range(12)), []),
    ],
)
def test_conditions_are_series_unless_time_ranges_are_disjoint(tmp_path, first_row, times, series):
    adata = read_csv(tmp_path, f",{first_row}\ngene,{','.join(map(str, times))}\n{format_body()}")
    assert (list(adata.obs.get("series", [])), list(adata.obs["time"])) == (series, times)
    assert ("phases of one course" in adata.uns["regulag_notes"][0]) == (not series)


@pytest.mark.parametrize(
    ("labels", "expected_columns"),
    [
        ("Rep1,Rep2,Mean,SD", [0, 1]),
        ("Mean,SEM,a,b", [2, 3]),
        ("1,2,3,Avg", [0, 1, 2]),
        ("R1,R2,R3,SD", [0, 1, 2]),
        ("SD,Mean,CV,SE", [1]),
        ("SD,LD,LL,DD", [0, 1, 2, 3]),
    ],
)
def test_mean_and_deviation_columns_are_excluded(tmp_path, labels, expected_columns):
    adata = read_csv(tmp_path, f"gene,0h,,,,1h,,,,2h,,,\n{f',{labels}' * 3}\n{format_body()}")
    np.testing.assert_allclose(
        adata.X, VALUES.T[[4 * time + k for time in range(3) for k in expected_columns]]
    )
    assert list(adata.obs["time"]) == [time for time in range(3) for _ in expected_columns]


def test_dose_row_provides_series(tmp_path):
    adata = read_csv(tmp_path, f"gene{EACH_TIME}IPTG (mM){',0' * 6}{',5' * 6}\n{format_body()}")
    assert (list(adata.var_names), list(adata.obs["series"])) == (GENES, ["0"] * 6 + ["5"] * 6)


def test_time_row_with_units_takes_precedence(tmp_path):
    adata = read_csv(
        tmp_path, f",0h,,,,1h,,,,2h,,,\ngene,{','.join(map(str, range(1, 13)))}\n{format_body()}"
    )
    assert list(adata.obs["time"]) == [0] * 4 + [1] * 4 + [2] * 4

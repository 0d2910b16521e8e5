import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regulag as rl
from regulag._utils import limits
from regulag.io.expression.reader import to_anndata
from regulag.io.expression.writer import to_arrow, write
from tests.designs import simulate_stimulus_response

GENES = ["lexA", "NA", "1-Mar", "0012"]
VALUES = np.array([[1.5, 20, 3], [4, 0.25, 6], [7, 8, 1200.5], [0, 11, 12]])
ROWS = [["gene", "a", "b", "c"], *([gene, *map(str, row)] for gene, row in zip(GENES, VALUES, strict=True))]


def join_rows(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


PLAIN_CSV = join_rows(ROWS)


DIALECTS = {
    "tabs": join_rows(ROWS, "\t"),
    "aligned with spaces": join_rows(ROWS, "   "),
    "spaces after commas": join_rows(ROWS, ", "),
    "decimal commas": join_rows(ROWS, ";").replace(".", ","),
    "spaces and decimal commas": join_rows(ROWS, " ").replace(".", ","),
    "quoted decimal commas": join_rows([[f'"{cell}"' for cell in row] for row in ROWS]).replace(".", ","),
    "thousands": join_rows(ROWS, "\t").replace("1200.5", "1,200.5"),
    "Windows": "\ufeff" + PLAIN_CSV.replace("\n", "\r\n"),
    "UTF-16": join_rows(ROWS, "\t").encode("utf-16"),
    "Windows-1252": f"# 37 \N{DEGREE SIGN}C\n{PLAIN_CSV}".encode("cp1252"),
    "titles": f"My experiment, final\n\n# by me\nExported:,today,,\n{PLAIN_CSV},,,\nSource: our lab\n",
    "empty rows and columns": join_rows([["", *row, ""] for row in ROWS]).replace("\n", "\n,,,,,\n"),
    "R's short header": PLAIN_CSV.removeprefix("gene,"),
    "R's row numbers": join_rows([[str(k or ""), *row] for k, row in enumerate(ROWS)]),
    "commented header": "#" + PLAIN_CSV,
    "names last": join_rows([[*row[1:], row[0]] for row in ROWS]),
    "transposed": join_rows(zip(*ROWS, strict=True)).replace("gene", "sample"),
    "featureCounts": join_rows(
        [
            [row[0], *(["1;1", "5;90", "+", "773"] if k else ["Chr", "Start", "Strand", "Length"]), *row[1:]]
            for k, row in enumerate(ROWS)
        ]
    ),
    "HTSeq's summary": PLAIN_CSV + "__no_feature,9,9,9\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_read_is_invariant_to_dialect(read, dialect):
    adata = read(DIALECTS[dialect])
    assert (list(adata.var_names), list(adata.obs_names)) == (GENES, ["a", "b", "c"])
    np.testing.assert_array_equal(adata.X, VALUES.T)


def test_short_utf8_file_is_decoded_as_utf8(read):
    adata = read("gene,a,b\nTGF\N{GREEK SMALL LETTER BETA},\N{MINUS SIGN}0.5,1\n")
    assert adata.to_df().loc["a", "TGF\N{GREEK SMALL LETTER BETA}"] == -0.5


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from("\t,; "),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    time=st.sampled_from(["time", "Time", "TIME"]),
    extension=st.sampled_from([".txt", ".txt.gz"]),
    transposed=st.booleans(),
)
def test_read_round_trips_pandas_csv(
    tmp_path_factory, seed, separator, decimal, line_end, time, extension, transposed
):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(0, 1e3, (5, 4)), pd.Index(rng.permutation(5) * 7.5, name=time), GENES)
    path = tmp_path_factory.mktemp("table") / f"data{extension}"
    saved = table.T.rename_axis(time) if transposed else table
    saved.to_csv(path, sep=separator, decimal=decimal, lineterminator=line_end)
    adata = rl.read(path, genes_in="rows" if transposed else None)
    assert (list(adata.var_names), list(adata.obs["time"])) == (GENES, list(table.index))
    np.testing.assert_array_equal(adata.X, table)


def test_read_selects_worksheet_and_keeps_displayed_names(tmp_path):
    import datetime

    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    worksheet = book.create_sheet("Counts")
    for row in (ROWS[0], [datetime.datetime(2024, 3, 1), 1, 2, 3], [12, 4, 5.5, 6]):
        worksheet.append(row)
    worksheet["A2"].number_format, worksheet["A3"].number_format = "d-mmm", "0000"
    book.save(path := tmp_path / "book.xlsx")
    assert rl.read(path).to_df().loc["b"].to_dict() == {"1-Mar": 2, "0012": 5.5}
    book.copy_worksheet(worksheet)["C2"] = 9
    book.save(path)
    with pytest.raises(rl.InputError, match=r"'Counts', 'Counts Copy'.*sheet"):
        rl.read(path)
    assert rl.read(path, sheet="counts copy").X[1, 0] == rl.read(path, sheet=3).X[1, 0] == 9


@pytest.mark.parametrize(
    "header", ["0,0,1h,1h", "0,1h,0,1h", "0h_rep1,0h_rep2,1h_rep1,1h_rep2", "X0,X0.1,X1,X1.1", "0,1,0.1,1.1"]
)
def test_repeated_times_as_headers_are_replicates(read, header):
    adata = read(f"gene,{header}\nA,1,2,3,4\nB,5,6,7,8\n")
    assert sorted(adata.obs["time"]) == [0, 0, 1, 1]
    assert "series" not in adata.obs and adata.obs_names.is_unique


def format_course(times, extra=""):
    lines = ["" if time is None else f"{time},{k}.5,1.25{extra and f',s{k}'}" for k, time in enumerate(times)]
    return "\n".join([f"Time,A,B{extra and ',' + extra}", *lines])


@pytest.mark.parametrize(
    ("content", "options", "series"),
    [
        (format_course([0, 1, 2, 0, 1, 2]), {}, "111222"),
        (format_course([0, 1, None, 2, 0, 1, 2]), {}, "111222"),
        (format_course([1, 0, 2, None, 0, 2, 1]), {}, "111222"),
        (format_course([0, 2, 4, None, 1, 3, 5]), {}, "111222"),
        (format_course([0, 1, 2, 0, 1, 2], "comment"), {}, "111222"),
        (format_course([0, 1, 2, 0, 1, 2], "sample"), {"repeats": "series"}, "111222"),
        (format_course([0, 1, 2, 0, 1, 2], "sample"), {}, ""),
        (format_course([0, 1, 2, 0, 1, 2]), {"repeats": "replicates"}, ""),
        (format_course([0, 0, 1, 1, 2, 2]), {}, ""),
        (format_course([1, 0, 2, 2, 0, 1]), {}, ""),
        (format_course([3, 4, 5, 0, 1, 2]), {}, ""),
    ],
)
def test_restarting_times_are_series_only_in_dream_layout(read, content, options, series):
    assert "".join(read(content, **options).obs.get("series", "")) == series


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("gene\ta\tb\nA\t1,234\t5\nB\t12\t7\n", {"decimal": "."}, [1234, 12]),
        ("gene\ta\tb\nA\t1.234\t5\nB\t812\t7\n", {"decimal": ","}, [1234, 812]),
        ("gene;a;b\nA;1.234;5\nB;12;7\n", {"decimal": ","}, [1234, 12]),
        ("0.5\t0.25\n1.5\t2.5\n3.5\t4.5\n", {"genes_in": "rows"}, [0.5, 1.5, 3.5]),
        ("time,0,10\n7157,1,2\n4609,3,4\n", {"genes_in": "rows"}, [1, 3]),
        ("symbol,id,a,b\nA,e1,1,2\nA,e2,3,4\n", {"gene_column": "id"}, [1, 3]),
    ],
)
def test_ambiguous_file_error_names_resolving_option(read, content, options, expected):
    with pytest.raises(rl.InputError, match=next(iter(options))):
        read(content)
    assert read(content, **options).X[0].tolist() == expected


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("gene,a,b\n", "a.csv", "no numbers"),
        ("gene,time,count\n", "a.csv", "no numbers"),
        (PLAIN_CSV[:-12], "a.csv", "Line 5 .* fewer cells"),
        (PLAIN_CSV + "x,1,2,3,4\n", "a.csv", "Line 6 .* 5 cells"),
        (PLAIN_CSV + '"x,1,2,3\n', "a.csv", "never closed"),
        (PLAIN_CSV.replace("0.25", "#DIV/0!"), "a.csv", "Line 3 .*#DIV/0!.*'b'"),
        (PLAIN_CSV + "lexA,1,2,3\n", "a.csv", "gene 'lexA'"),
        (PLAIN_CSV.replace(",c", ",a"), "a.csv", "sample 'a' twice"),
        ("lexA,0.31,0.12,0.7\nrecA,0.4,0.1,0.9\n", "a.csv", "looks like a gene's values"),
        (gzip.compress(PLAIN_CSV.encode(), mtime=0)[:-9], "a.csv.gz", "complete"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a.csv", "not a text file"),
        ("N_unmapped\t7\t7\t7\n", "a.tab", "no numbers"),
        ("<html><body>Not found</body></html>", "a.csv", "no numbers"),
        ("!series_matrix_table_begin\nID_REF\tGSM1\nA\t1\n", "a.txt", "truncated before the end"),
        *((PLAIN_CSV, f"a.{kind}", "cannot be read") for kind in ("h5ad", "parquet", "feather", "xlsx")),
    ],
)
def test_invalid_file_error_names_cause(read, content, name, message):
    with pytest.raises(rl.InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("quantity", ["bytes of text", "genes", "columns"])
def test_read_rejects_input_over_limit(read, monkeypatch, quantity):
    monkeypatch.setitem(limits.LIMITS, quantity, 1000)
    wide = join_rows([["time", *(f"g{k}" for k in range(1001))], ["1"] * 1002])
    with pytest.raises(rl.InputError, match=f"limit of 1,000 {quantity}"):
        read(gzip.compress(wide.encode()), "a.csv.gz")


def test_time_and_series_rows_become_metadata(read):
    adata = read("sample,a,b\nTime,0,1h\nseries,wt,ko\ntimeless,1,2\nper,3,4\nclk,5,6\n")
    assert adata.obs.to_dict("list") == {"time": [0, 1], "series": ["wt", "ko"]}
    assert adata.X.tolist() == [[1, 3, 5], [2, 4, 6]]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    end=st.integers(0, len(PLAIN_CSV)),
    offset=st.integers(0, len(PLAIN_CSV)),
    insertion=st.text('",\t\n; #.x', max_size=2),
)
def test_corrupt_text_raises_only_input_error(tmp_path_factory, end, offset, insertion):
    path = tmp_path_factory.mktemp("table") / "data.csv"
    path.write_text((PLAIN_CSV[:offset] + insertion + PLAIN_CSV[offset:])[:end])
    try:
        adata = rl.read(path)
    except rl.InputError:
        return
    assert adata.var_names.is_unique and adata.X.size


def test_read_rejects_excessive_compression_ratio(read):
    with pytest.raises(rl.InputError, match="each compressed byte"):
        read(gzip.compress(b"0" * 2**24) * 200, "a.csv.gz")


def test_geo_characteristics_become_metadata(read):
    lines = [
        '!Sample_title\t"first"\t"second"',
        '!Sample_characteristics_ch1\t"time: 1 h"\t"strain: KO"',
        '!Sample_characteristics_ch1\t"strain: WT"\t"time: 2 h"',
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n10\t1\tnull\n20\t3\t4\n!series_matrix_table_end',
    ]
    adata = read("\n".join(lines), "a.txt")
    assert adata.obs.loc["GSM2"].to_dict() == {"title": "second", "time": "2 h", "strain": "KO"}
    np.testing.assert_array_equal(adata[:, "10"].X, [[1], [np.nan]])


def test_knockouts_fill_perturbed_column(read):
    assert list(read("strain,G1,G2\nwt,1,2\nG2(-/-),3,0\n").obs["perturbed"]) == ["", "G2"]
    assert list(read("Perturbed,G1,G2\nG1,0,2\n,3,1\n").obs["perturbed"]) == ["G1", ""]
    assert list(read("G1,G2\n0,2\n3,0\n", knockouts=True).obs["perturbed"]) == ["G1", "G2"]


def test_multiple_files_become_series_with_common_unit(tmp_path):
    (tmp_path / "a.csv").write_text("time (min),0,30\nA,1,2\nB,3,4\n")
    (tmp_path / "b.csv").write_text("time (h),B,A\n0,7,5\n1,8,6\n")
    adata = rl.read([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert adata.obs.to_dict("list") == {"time": [0, 30, 0, 60], "series": ["a", "a", "b", "b"]}
    assert adata.X.tolist() == [[1, 3], [2, 4], [5, 7], [6, 8]]


@pytest.mark.parametrize("extension", ["h5ad", "parquet", "feather", "tsv", "csv", "csv.gz"])
def test_write_round_trips(tmp_path, extension):
    adata = simulate_stimulus_response(n_genes=4)
    adata.var_names = ["=1+1", *GENES[1:]]
    adata.obs["litres"], adata.uns["time_unit"] = np.arange(adata.n_obs) % 3 + 5, "min"
    before = adata.obs.copy()
    write(adata, path := tmp_path / f"course.{extension}")
    restored = rl.read(path)
    pd.testing.assert_frame_equal(adata.obs, before)
    assert (list(restored.var_names), list(restored.obs_names)) == (
        list(adata.var_names),
        list(adata.obs_names),
    )
    assert restored.obs[list(before)].astype(str).to_dict() == before.astype(str).to_dict()
    assert restored.uns["time_unit"] == "min"
    np.testing.assert_array_equal(restored.X, adata.X)
    assert extension != "csv" or ",=1+1" not in path.read_text()


def test_arrow_metadata_marks_numeric_columns_as_genes():
    metadata = json.loads(to_arrow(simulate_stimulus_response(n_genes=2)).schema.metadata[b"regulag"])
    assert (metadata["format_version"], metadata["kind"]) == (1, "time_course")
    table = pa.table(
        {"time": [0, 1], "rep": [1, 2], "id": [2, 1]}, metadata={"regulag": json.dumps(metadata)}
    )
    assert list(to_anndata(table).var_names) == ["rep", "id"]
    with pytest.raises(rl.InputError, match="holds a network"):
        to_anndata(table.replace_schema_metadata({"regulag": '{"kind": "network"}'}))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("0h 1,0h 2,2h1,2h2", [0, 0, 2, 2]),
        ("T0.1,T0.2,T4.1,T4.2", [0, 0, 4, 4]),
        ("15.1,0,15,0.1", [15, 0, 15, 0]),
        ("0,0.1,0.5,0.5.1,1,1.1", [0, 0, 0.5, 0.5, 1, 1]),
        ("0,0.1,0.2,0.5,1", [0, 0.1, 0.2, 0.5, 1]),
        (",".join(f"{k / 10:g}" for k in range(21)), [k / 10 for k in range(21)]),
    ],
)
def test_replicate_suffixes_are_distinguished_from_decimals(read, header, times):
    assert read(f"gene,{header}\na{',1.5' * len(times)}\n").obs["time"].tolist() == times


@pytest.mark.parametrize("name", ["Total reads", "Mean", "no_feature", "N_unmapped", "replicate"])
def test_summary_row_is_excluded_from_genes(read, name):
    adata = read(f"gene,0,5\nMAX,1,2\n{name},1,2\n")
    assert list(adata.var_names) == ["MAX"]
    assert adata.obs["time"].tolist() == [0, 5]


def test_total_and_second_time_column_are_excluded_from_genes(read):
    assert list(read("time,timepoint,a,b,Total\n0,1,1,2,3\n5,2,3,4,7\n").var_names) == ["a", "b"]


@pytest.mark.parametrize("name", ["Unnamed: 0", "...1", "X", "No."])
def test_row_number_column_is_excluded(read, name):
    assert list(read(f",{name},time,a,b\n0,1,0,1.5,2\n1,2,5,3,4\n").var_names) == ["a", "b"]
    assert list(read(f",{name},gene,s,u\n0,1,a,1.5,2\n1,2,b,3,4\n").obs_names) == ["s", "u"]
    assert list(read("time,X,Y\n0,1,1.5\n5,2,3\n").var_names) == ["X", "Y"]


@pytest.mark.parametrize(
    "content", ["time,OD600,a,b\n0,0.1,1,2\n5,0.2,3,4\n", "gene,0,5\na,1,3\nOD 600,0.1,0.2\nb,2,4\n"]
)
def test_optical_density_is_excluded_from_genes(read, content):
    assert read(content).to_df().to_dict("list") == {"a": [1, 3], "b": [2, 4]}


def test_empty_sample_is_excluded_with_note(read):
    adata = read("gene,0,5,10\na,1,,3\nb,2,NA,4\n")
    assert list(adata.obs["time"]) == [0, 10]
    assert "The columns '5' have no values, and were left out." in adata.uns["regulag_notes"]


def test_runs_with_a_condition_label_get_no_note_on_replicates(read):
    rows = "".join(f"{time},{genotype},1.5,2.5\n" for genotype in ("WT", "KO") for time in (0, 1, 2))
    assert not read("time,genotype,a,b\n" + rows).uns.get("regulag_notes")


def test_group_labels_and_units_around_the_column_names(read):
    adata = read("Design,,Genes,\nstrain,time,a,b\n,min,TPM,TPM\nWT,0,1.5,2\nWT,5,2.5,3\nWT,9,3.5,4\n")
    assert (list(adata.var_names), adata.obs["time"].tolist()) == (["a", "b"], [0, 5, 9])
    assert adata.uns["time_unit"] == "min"

import pandas as pd
import pytest

import regulag as rl
from regulag.io.expression import write
from regulag.io.gene_lists import read_gene_names

COUNTS = pd.DataFrame([[1, 2, 3], [4, 5, 6]], index=["A", "B"], columns=["wt-1", "wt-2", "3ko"])


@pytest.fixture
def read(tmp_path):
    def read_with_sheet(sheet, counts=COUNTS, **options):
        (tmp_path / "sheet.csv").write_text(sheet)
        counts.to_csv(tmp_path / "counts.csv")
        return rl.read(tmp_path / "counts.csv", samples=tmp_path / "sheet.csv", **options)

    return read_with_sheet


@pytest.mark.parametrize(
    "counts",
    [
        COUNTS,
        COUNTS.T,
        COUNTS.set_axis(["wt.1", "wt.2", "X3ko"], axis=1),
        COUNTS.add_prefix("bam/").add_suffix(".sorted.bam"),
    ],
)
def test_key_column_is_detected_by_matching(read, counts):
    adata = read("Time,id,Library,note\n6 h,1,3ko,late\n0,2,wt-1\n30m,3,WT-2\n", counts)
    assert list(adata.obs["Time"]) == ["0", "30m", "6 h"]
    assert adata.X.tolist() == [[1, 4], [2, 5], [3, 6]]


@pytest.mark.parametrize(
    "pattern",
    [
        "star/{}/Aligned.sortedByCoord.out.bam",
        "{}/star/Aligned.out.bam",
        "{}Aligned.sortedByCoord.out.bam",
        "{}_Aligned.sortedByCoord.out",
        "{}.markdup.sorted.bam",
        "{}_sorted_dedup.bam",
        "{}/accepted_hits.bam",
        "{}_ReadsPerGene",
        "{}.ReadsPerGene.out.tab",
        "{}/quant.sf",
        "{}.htseq.txt",
        "{}.genes.results",
    ],
)
def test_pipeline_file_names_match_sample_names(read, pattern):
    counts = COUNTS.set_axis([pattern.format(name) for name in ("S10", "S1", "knockout")], axis=1)
    assert list(read("sample,time\nS1,0\nknockout,1\nS10,2\n", counts).obs["time"]) == ["2", "0", "1"]
    with pytest.raises(rl.InputError, match="data lacks: 'S'"):
        read("sample,time\nS,0\nknockout,1\nS10,2\n", counts)


def test_exact_stem_takes_precedence_over_stripped_tool_suffix(read):
    counts = COUNTS.set_axis(["A_sorted.bam", "A.bam", "B.bam"], axis=1)
    assert list(read("sample,time\nA,0\nA_sorted,1\nB,2\n", counts).obs["time"]) == ["1", "0", "2"]
    with pytest.raises(rl.InputError, match="data lacks: 'A'"):
        read("sample,time\nA,0\nB,2\n", counts.rename(columns={"A.bam": "A.dedup.bam"}))


def test_dataframe_index_is_key_column():
    sheet = pd.DataFrame({"time": [9, 0, 1]}, index=["3ko", "wt-1", "wt-2"])
    assert list(rl.read(COUNTS, samples=sheet).obs["time"]) == [0, 1, 9]


def test_numeric_sample_names_are_not_parsed_as_times(read):
    counts = COUNTS.set_axis([1, 2, 3], axis=1)
    assert list(read("sample,time\n3,1\n1,2\n2,3\n", counts).obs["time"]) == ["2", "3", "1"]
    assert "time" not in read("sample,hours\n3,0\n1,5\n2,9\n", counts).obs


def test_unmatched_samples_are_reported(read):
    with pytest.raises(rl.InputError, match=r"data lacks: 'wt-9'.*sheet lacks: 'wt-2'"):
        read("sample,time\nwt-1,0\nwt-9,1\n3ko,2\n")
    with pytest.warns(UserWarning, match="'wt-2'"):
        assert read("sample,time\nwt-1,0\n3ko,2\n").X.tolist() == [[1, 4], [3, 6]]


def test_conflicting_rows_and_ambiguous_key_columns_are_rejected(read):
    with pytest.raises(rl.InputError, match="more than one row for 'wt-1'"):
        read("sample,time\nwt-1,0\nwt-1,1\nwt-2,1\n3ko,2\n")
    swapped = "a,b,time\nwt-1,wt-2,0\nwt-2,wt-1,1\n3ko,3ko,2\n"
    with pytest.raises(rl.InputError, match="sample_names"):
        read(swapped)
    assert list(read(swapped, sample_names="B").obs["time"]) == ["1", "0", "2"]


@pytest.mark.parametrize(
    "content",
    [
        "A\nNA\n0012\n",
        "\ufeff# factors\r\nSymbol\r\nA \r\n\r\nNA\r\n0012\r\nA",
        "A, NA, 0012",
        '"","x"\n"1","A"\n"2","NA"\n"3","0012"\n',
        "family\tgene\nbZIP\tA\nHLH\tNA\nHLH\t0012\n",
        "A, NA\n0012\n",
        "Table 2,\n\nTarget,TF\nB,A\nA,NA\nNA,0012\n0012,A\n",
        "Target,TF\nB,A\nA,NA\nNA,0012\n0012,A\n",
    ],
)
def test_gene_list_is_invariant_to_layout(tmp_path, content):
    (tmp_path / "tfs.txt").write_text(content, encoding="utf-8")
    known = pd.Index(["0012", "A", "B", "NA"])
    assert read_gene_names(str(tmp_path / "tfs.txt"), known, "regulator") == ["A", "NA", "0012"]


def test_gene_list_with_column_per_family(tmp_path):
    (tmp_path / "tfs.csv").write_text("bZIP,MYB\nA,D\nB,E\nC,\n")
    assert sorted(read_gene_names(tmp_path / "tfs.csv", pd.Index(list("ABCDEF")), "regulator")) == list(
        "ABCDE"
    )


def test_stored_note_without_flag_is_issued_as_warning(tmp_path):
    adata = rl.read(COUNTS.T)
    adata.uns["regulag_notes"] = ["These samples have no row in the sample sheet, and were left out: 'x'."]
    write(adata, tmp_path / "stored.h5ad")
    with pytest.warns(UserWarning, match="'x'"):
        rl.read(tmp_path / "stored.h5ad", samples=pd.DataFrame({"sample": COUNTS.columns}))


@pytest.mark.parametrize("header", ["sample,time", "sample id,time (h)"])
def test_two_column_sheet_with_spaces_in_times(read, header):
    adata = read(f"{header}\n101,0 h\n102,2 h\n103,4 h\n", COUNTS.set_axis([101, 102, 103], axis=1))
    assert list(adata.obs.iloc[:, -1]) == ["0 h", "2 h", "4 h"]


def test_units_row_provides_time_unit(read):
    adata = read("sample,time,dose\n,min,mM\nwt-1,0,1\nwt-2,5,1\n3ko,9,1\n")
    assert list(adata.obs["time (min)"]) == ["0", "5", "9"]


def test_rows_of_lanes_are_merged(read):
    rows = [f"{name}_L{k}.fq,{name},{k},{time}" for k in range(4) for time, name in enumerate(COUNTS)]
    adata = read("\n".join(["fastq_1,sample,lane,time", *rows]))
    assert (list(adata.obs["time"]), set(adata.obs["lane"])) == (["0", "1", "2"], {"0;1;2;3"})
    with pytest.raises(rl.InputError, match=r"'wt-1'.*differ in 'time'"):
        read("\n".join(["fastq_1,sample,lane,time", *rows, "x.fq,wt-1,4,7"]))


def test_empty_time_and_series_are_missing(read, tmp_path):
    adata = read("sample,series,time\nwt-1,a,0\nwt-2,b,5\n3ko,,\n")
    write(adata, tmp_path / "course.h5ad")
    for obs in (adata.obs, rl.read(tmp_path / "course.h5ad").obs):
        assert obs[["series", "time"]].isna().to_numpy().tolist() == [[False] * 2, [False] * 2, [True] * 2]

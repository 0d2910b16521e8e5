import numpy as np
import pandas as pd
import pytest

import regulag as rl

GENES = ["Rin1", "PCT1", "Pctp", "depp1", "MAP3K1", "thread", "dup", "Nfe2", "SERRATE"]
WIDE = pd.DataFrame(np.random.default_rng(1).uniform(2, 9, (3, 9)).round(2), ["0h", "1h", "2h"], GENES)
METRICS = {
    "RIN": [8.1, 9.0, 7.4],
    "Uniquely mapped reads": [2e7, 3e7, 1e7],
    "% rRNA": [1.2, 3.4, 2.2],
    "norm.factors": [0.9, 1.1, 1],
    "percent.mt": [2, 3, 4],
    "nCount_RNA": [900, 800, 700],
    "A260/280": [2.01, 1.9, 2],
    "exonic_rate": [0.8, 0.7, 0.9],
    "obs:anything": [4, 5, 6],
}


def format_both_orientations(frame):
    return frame.rename_axis("time").to_csv(), frame.T.rename_axis("gene").to_csv()


@pytest.mark.parametrize("name", METRICS)
def test_quality_metric_is_sample_metadata(read, name):
    for content in format_both_orientations(WIDE.assign(**{name: METRICS[name]})):
        adata = read(content)
        assert list(adata.var_names) == GENES
        assert adata.obs[name.removeprefix("obs:")].astype(float).tolist() == METRICS[name]


@pytest.mark.parametrize("values", [[530, 12, 9], [8.13, 7.25, 9.01], [2, 7, 4]])
def test_gene_named_rin_is_kept(read, values):
    for content in format_both_orientations(WIDE.assign(RIN=values)):
        assert list(read(content).var_names) == [*GENES, "RIN"]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("SPOT", np.arange(9)[::-1] * 7), ("No.", np.arange(9) * 3 + 5), ("Zeile", np.arange(9) + 101)],
)
def test_spot_or_row_number_column_is_not_a_sample(read, name, numbers):
    frame = WIDE.T.rename_axis("gene").reset_index()
    frame.insert(0, name, numbers)
    adata = read(frame.to_csv(index=False))
    assert (list(adata.var_names), list(adata.obs["time"])) == (GENES, [0, 1, 2])


@pytest.mark.parametrize(
    "content",
    [
        "gene,0,5\n,min,min\na,1,3\nb,2,4\n",
        "gene,0min,5min\nunits,log2(TPM+1),log2(TPM+1)\na,1,3\nb,2,4\n",
        "gene,description,0min,5min\n-,-,(a.u.),(a.u.)\na,x,1,3\nb,y,2,4\n",
        "time (min),a,b\n,-,-\n0,1,2\n5,3,4\nTotal,4,6\n",
        "time,a,b\n[min],FPKM,FPKM\n0,1,2\n5,3,4\n",
    ],
)
def test_units_and_total_rows_are_dropped(read, content):
    adata = read(content)
    assert adata.to_df().to_dict("list") == {"a": [1, 3], "b": [2, 4]}
    assert (list(adata.obs["time"]), adata.uns["time_unit"]) == ([0, 5], "min")


def test_multiindex_columns_provide_design():
    columns = pd.MultiIndex.from_product([["wt", "ko"], [0, 10], [1, 3]], names=["strain", "time", None])
    adata = rl.read(pd.DataFrame(np.arange(16).reshape(2, 8) / 7, ["a", "b"], columns))
    assert (list(adata.obs["series"]), list(adata.obs["time"])) == (
        ["wt"] * 4 + ["ko"] * 4,
        [0, 0, 10, 10] * 2,
    )
    np.testing.assert_array_equal(adata.X, np.arange(16).reshape(2, 8).T / 7)

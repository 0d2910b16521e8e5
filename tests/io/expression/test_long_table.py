import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import regulag as rl

GENES = ["sox2", "NA", "rep", "tbx6"]
OBS = pd.DataFrame(
    [(f"lib{strain}{time}{k}", strain, time, k) for strain in "xy" for time in (0, 15, 45) for k in (1, 2)],
    columns=["sample", "strain", "time", "replicate"],
)
VALUES = np.random.default_rng(0).integers(1, 900, (len(OBS), len(GENES))).astype(float)
LONG = OBS.join(pd.DataFrame(VALUES, columns=GENES)).melt(list(OBS), var_name="gene")


def list_rows(adata):
    return sorted(zip(adata.obs["strain"], adata.obs["time"], adata[:, GENES].X.tolist(), strict=True))


EXPECTED = sorted(zip(OBS["strain"], OBS["time"], VALUES.tolist(), strict=True))
LAYOUTS = {
    "complete": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0).iloc[:, ::-1],
    "total row": pd.concat([LONG, pd.DataFrame({"sample": ["Total"], "value": [VALUES.sum()]})]).set_index(
        "sample"
    ),
    "no sample names": LONG.drop(columns="sample"),
    "unlabelled replicates": LONG.drop(columns=["sample", "replicate"]),
    "unknown gene header": LONG.rename(columns={"gene": "peptide", "value": "norm_intensity"}),
    "unknown value header": LONG.rename(columns={"value": "ddCt"}),
    "unknown headers": LONG.rename(columns={"gene": "analyte", "value": "Cq"}),
    "wells": LONG.drop(columns=["sample", "replicate"]).assign(well=[f"w{k}" for k in range(len(LONG))]),
    "column per replicate": LONG.pivot_table("value", ["gene", "strain", "time"], "replicate").add_prefix(
        "rep"
    ),
    "column per time": LONG.pivot_table("value", ["gene", "strain", "replicate"], "time").add_suffix("h"),
    "deviation": LONG.assign(sd=np.arange(len(LONG)) / 7).rename(columns={"value": "mean"}),
    "annotations": LONG.assign(
        symbol=LONG["gene"] + "p", length=LONG["gene"].str.len(), depth=LONG["time"] + 9
    ),
    "detection flag": LONG.assign(call=np.where(LONG["value"] > 400, "P", "A")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_long_table_is_pivoted(read, layout):
    frame = LAYOUTS[layout]
    for adata in (
        read(frame.to_csv()),
        rl.read(frame),
        rl.read(pa.table(frame.reset_index(drop=not any(frame.index.names)))),
    ):
        assert adata.shape == VALUES.shape
        assert list_rows(adata) == EXPECTED


def test_long_table_is_joined_to_sample_sheet(read):
    adata = read(LONG[["gene", "sample", "value"]].to_csv(index=False), samples=OBS)
    assert list_rows(adata) == EXPECTED


def test_several_value_columns_require_value_column(read):
    content = LONG.assign(tpm=LONG["value"] / 3).to_csv(index=False)
    with pytest.raises(rl.InputError, match=r"'value', 'tpm'.*value_column"):
        read(content)
    np.testing.assert_allclose(read(content, value_column="TPM").X, VALUES / 3)


def test_absent_row_is_missing_and_duplicate_row_is_rejected():
    assert np.argwhere(np.isnan(rl.read(LONG.drop(13)).X)).tolist() == [[1, 1]]
    with pytest.raises(rl.InputError, match="more than one row per sample for the gene 'sox2'"):
        rl.read(pd.concat([LONG, LONG[:1]]))


def test_wide_table_with_repeated_labels_is_not_pivoted(read):
    wide = OBS.drop(columns="sample").join(pd.DataFrame(VALUES[:, :2], columns=GENES[:2]))
    assert list(read(wide.to_csv(index=False)).var_names) == GENES[:2]
    assert list(rl.read(wide.assign(gene=wide["strain"].map({"x": "sox2", "y": ""}))).var_names) == GENES[:2]
    assert rl.read(wide.assign(TF=wide["time"] + 0.5)).shape == (12, 3)
    assert rl.read(wide.rename(columns={"strain": "medium", "sox2": "CPM"})).shape == (12, 2)
    with pytest.raises(rl.InputError, match="value_column='tpm'"):
        rl.read(wide, value_column="tpm")


def test_the_sheet_identifies_the_sample_column_of_a_melted_matrix(read):
    rows = "".join(f"{gene},s{k},{k + offset}\n" for k in range(3) for gene, offset in (("a", 10), ("b", 20)))
    adata = read(
        "Var1,Var2,value\n" + rows, samples=pd.DataFrame({"id": ["s2", "s1", "s0"], "time": [4, 2, 0]})
    )
    assert adata.X.tolist() == [[10, 20], [11, 21], [12, 22]] and adata.obs["time"].tolist() == [0, 2, 4]


def test_one_misspelt_label_does_not_lose_the_condition(read):
    rows = [f"g{j},s{k},{k % 2},{'WT' if k < 2 else 'KO'},{j + k}\n" for j in range(8) for k in range(4)]
    adata = read("gene,sample,time,genotype,value\n" + "".join(rows).replace("WT", "wt", 1))
    assert adata.obs["genotype"].tolist() == ["WT", "WT", "KO", "KO"]

from pathlib import Path

import anndata as ad
import numpy as np
import pytest

import regulag as rl
from regulag.io.expression import write

INFER = "infer --series strain -m dbncs"


@pytest.fixture
def adata(regulag):
    """The demo's data as `data.h5ad`, with slots that regulag does not use."""
    adata = rl.read("expression.tsv", samples="sheet.csv")
    adata.obsm["pca"], adata.layers["other"], adata.uns["lab"] = adata.X[:, :2], -adata.X, "ours"
    write(adata, "data.h5ad")
    return adata


def test_a_table_is_written_with_its_sheet_and_network(regulag):
    regulag(f"{INFER} expression.tsv --samples sheet.csv -o out.h5ad")
    expected, actual = rl.read_network("network.parquet"), ad.read_h5ad("out.h5ad")
    assert rl.read_network("out.h5ad", key="regulag") == expected
    np.testing.assert_array_equal(actual.X, rl.read("expression.tsv").X)
    assert {"time", "strain"} <= set(actual.obs)
    source, target = actual.var_names.get_indexer(expected.edges.loc[0, ["source", "target"]])
    assert actual.varp["regulag"][source, target] == expected.edges["score"][0]


def test_key_added_updates_the_input_and_keeps_every_slot(adata, regulag):
    assert regulag(f"{INFER} data.h5ad -o data.h5ad --key-added first").exit_code == 0
    assert regulag(f"{INFER} -o data.h5ad --key-added second data.h5ad --top-genes 5").exit_code == 0
    actual = ad.read_h5ad("data.h5ad")
    assert (set(actual.varp), actual.uns["lab"]) == ({"first", "second"}, "ours")
    np.testing.assert_array_equal(actual.X, adata.X)
    np.testing.assert_array_equal(actual.layers["other"], -adata.X)
    np.testing.assert_array_equal(actual.obsm["pca"], adata.X[:, :2])
    assert rl.read_network("data.h5ad", key="first") == rl.read_network("network.parquet")


@pytest.mark.parametrize(
    "arguments",
    [
        "data.h5ad",
        "data.h5ad expression.tsv --key-added net",
        "expression.tsv --samples sheet.csv --steady-state data.h5ad --key-added net",
        "data.h5ad --key-added a/b",
    ],
)
def test_other_overwrites_of_an_input_are_rejected(arguments, adata, regulag):
    original = Path("data.h5ad").read_bytes()
    assert regulag(f"{INFER} {arguments} -o data.h5ad").exit_code == 1
    assert Path("data.h5ad").read_bytes() == original

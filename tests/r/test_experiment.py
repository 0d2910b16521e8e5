import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulag as rl

GENES = ["NA", "1-Mar", '\N{GREEK SMALL LETTER ALPHA}"b']


@pytest.fixture(autouse=True)
def require_bioconductor(require_package):
    require_package("SingleCellExperiment")


@pytest.fixture
def adata():
    samples = pd.DataFrame(
        {
            "time (min)": [0, 0.5],
            "strain": pd.Categorical(["wt", None], ["wt", "ko"], ordered=True),
            "note": ["NA", None],
            "lane": pd.array([None, 2], dtype="Int32"),
            "kept": [True, False],
            "depth": [2.0**40, np.nan],
        },
        index=["a", "b"],
    )
    return ad.AnnData(
        np.array([[1, 2, 3], [4, 5, np.nan]]),
        obs=samples,
        var=pd.DataFrame({"length": np.int32([10, 20, 30])}, index=GENES),
        layers={"counts": sparse.csr_matrix([[0, 7, 0], [8, 0, 9.0]])},
        uns={"time_unit": "min", "about": {"steps": ["a", "b"], "size": 1.5}},
    )


def test_each_slot_is_converted_to_r(adata, r):
    checks = r(
        """library(SummarizedExperiment) |> suppressMessages()
        list(
          class = class(se) == "SummarizedExperiment",
          names = identical(dimnames(se), list(c("NA", "1-Mar", "\\u03b1\\"b"), c("a", "b"))),
          x = identical(unname(assay(se, "X")[1, ]), c(1, 4)),
          sparse = is(assay(se, "counts"), "dgCMatrix") && assay(se, "counts")["1-Mar", "a"] == 7,
          time = identical(se$`time (min)`, c(0, 0.5)),
          factor = identical(se$strain, ordered(c("wt", NA), c("wt", "ko"))),
          text = identical(se$note, c("NA", NA)),
          integer = identical(se$lane, c(NA, 2L)),
          logical = identical(se$kept, c(TRUE, FALSE)),
          genes = identical(rowData(se)$length, c(10L, 20L, 30L)),
          metadata = identical(metadata(se)$about, list(steps = c("a", "b"), size = 1.5))
        )""",
        se=rl.r.to_summarized_experiment(adata),
    )
    assert [name for name, passed in checks.items() if not passed] == []


def test_each_slot_survives_the_round_trip(adata):
    adata.obsm["pca"] = np.array([[1.0, 2], [3, 4]])
    adata.varp["net"] = sparse.csr_matrix(([0.5], ([0], [2])), shape=(3, 3))
    restored = rl.r.from_summarized_experiment(rl.r.to_summarized_experiment(adata))
    np.testing.assert_array_equal(restored.X, adata.X)
    np.testing.assert_array_equal(restored.obsm["pca"], adata.obsm["pca"])
    assert (restored.layers["counts"] != adata.layers["counts"]).nnz == 0
    assert (restored.varp["net"] != adata.varp["net"]).nnz == 0
    pd.testing.assert_frame_equal(restored.obs, adata.obs)
    pd.testing.assert_frame_equal(restored.var, adata.var)
    assert restored.uns["time_unit"] == "min"
    assert list(restored.uns["about"]["steps"]) == ["a", "b"]


def test_a_stored_network_survives_the_round_trip(r):
    adata = rl.simulate(5, n_series=2)[0]
    net = rl.infer(adata, "clr", key_added="net")
    experiment = rl.r.to_summarized_experiment(adata)
    best = net.edges.iloc[0]
    pairs = r("as.matrix(SingleCellExperiment::rowPair(se, 'net', asSparse = TRUE))", se=experiment)
    assert (
        pairs[adata.var_names.get_loc(best["source"]), adata.var_names.get_loc(best["target"])]
        == best["score"]
    )
    assert rl.io.networks.load(rl.r.from_summarized_experiment(experiment), "net") == net


def test_rds_file_is_read(r, tmp_path):
    r(
        """counts <- matrix(c(1L, NA, 3L, 4L), 2, dimnames = list(c("x", "y"), NULL))
        samples <- S4Vectors::DataFrame(day = as.Date("2020-01-01") + 0:1, nested = I(list(1, 2:3)))
        assays <- list(counts = counts, log = log(counts))
        se <- SummarizedExperiment::SummarizedExperiment(assays, colData = samples)
        S4Vectors::metadata(se) <- list(design = ~day, call = quote(stop("ran")), lab = "ours")
        saveRDS(se, path)""",
        path=str(path := tmp_path / "se.rds"),
    )
    adata = rl.r.from_summarized_experiment(path)
    np.testing.assert_array_equal(adata.X, [[1, np.nan], [3, 4]])
    assert list(adata.var_names) == ["x", "y"]
    assert adata.obs.to_dict("list") == {"day": ["2020-01-01", "2020-01-02"]}
    assert adata.uns == {"lab": "ours", "X_name": "counts"}
    assert rl.r.from_summarized_experiment(path, assay="log").X[1, 0] == pytest.approx(np.log(3))
    with pytest.raises(rl.InputError, match="Its assays are: 'counts', 'log'"):
        rl.r.from_summarized_experiment(path, assay="tpm")


def test_other_objects_and_missing_files_are_rejected(r, tmp_path):
    with pytest.raises(rl.InputError, match="is a matrix, and must be a SummarizedExperiment"):
        rl.r.from_summarized_experiment(r("diag(2)", raw=True))
    with pytest.raises(rl.InputError, match="There is no file"):
        rl.r.from_summarized_experiment(tmp_path / "absent.rds")

import tracemalloc

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulag as rl
from regulag._utils import anndata_matrix
from regulag.io.expression import containers
from regulag.io.expression.writer import write
from regulag.prepare.stages import prepare
from tests.designs import simulate_autocorrelated
from tests.reference.counts import aggregate_groups


def simulate_cells(n=600, n_genes=30):
    rng = np.random.default_rng(0)
    obs = {"day": rng.choice([0, 2, 10], n), "type": rng.choice(["B", "T"], n), "donor": rng.choice(2, n)}
    frame = pd.DataFrame(obs | {"order": rng.random(n)}, index=[f"c{k}" for k in range(n)])
    return ad.AnnData(rng.poisson(0.5, (n, n_genes)).astype(np.float32), obs=frame)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize(("transform", "aggregation"), [(np.asarray, "sum"), (np.log1p, "mean")])
def test_pseudobulk_equals_groupby(tmp_path, monkeypatch, container, backed, transform, aggregation):
    monkeypatch.setattr(anndata_matrix, "_VALUES_PER_BLOCK", 2000)
    adata = simulate_cells()
    values = transform(adata.X)
    groups = [adata.obs[name].to_numpy() for name in ("type", "day", "donor")]
    adata.X = container(values)
    if backed:
        write(adata, tmp_path / "cells.h5ad")
        adata = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    result = rl.pp.pseudobulk(adata, time="day", series="type", replicate="donor")
    adata.file.close()
    np.testing.assert_allclose(
        result.X, aggregate_groups(values.astype(float), groups, aggregation), rtol=1e-9
    )
    assert list(result.obs["time"]) == [0, 0, 2, 2, 10, 10] * 2
    assert (result.obs["n_cells"].sum(), result.uns["time_unit"]) == (600, "d")


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_matrix])
def test_pseudobulk_omits_missing_values_and_labels(container):
    adata = simulate_cells()
    values = np.log1p(adata.X)
    values[5, 2] = np.nan
    adata.X, adata.obs["day"] = container(values), adata.obs["day"].where(np.arange(600) != 9)
    result = rl.pp.pseudobulk(adata, "day")
    np.testing.assert_allclose(
        result.X, aggregate_groups(values.astype(float), adata.obs["day"].to_numpy(), "mean")
    )
    assert "1 cells" in result.uns["regulag_notes"][0]


def test_bin_pseudotime_shares_trunk_cells_and_keeps_ties_together():
    obs = pd.DataFrame(
        {"PseudoTime1": [0, 0, 0, 2, None, None], "PseudoTime2": [0, 1, None, None, 5, 3]},
        index=list("abcdef"),
    )
    result = rl.pp.bin_pseudotime(ad.AnnData(np.arange(6.0)[:, None] + 0.5, obs=obs), n_bins=2)
    assert result.obs.to_dict("list") == {
        "time": [0, 2, 0.5, 4],
        "series": ["PseudoTime1"] * 2 + ["PseudoTime2"] * 2,
        "n_cells": [3, 1, 2, 2],
    }
    assert result.X.ravel().tolist() == [1.5, 3.5, 1, 5]


@pytest.mark.parametrize(("time", "step", "n_points"), [("day", "pseudobulk", 6), ("order", "bins", 34)])
def test_default_pooling_is_invariant_to_cell_order(time, step, n_points):
    adata = simulate_cells()
    prepared = prepare(adata, time=time, series="type")
    assert step in prepared.report.steps[0]
    assert len(prepared.course.samples) == pytest.approx(n_points, abs=1)
    shuffled = prepare(adata[np.random.default_rng(1).permutation(600)], time=time, series="type")
    np.testing.assert_array_equal(shuffled.course.values, prepared.course.values)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_large_h5ad_is_aggregated_from_disk(tmp_path, monkeypatch, container):
    monkeypatch.setattr(containers, "_MAX_IN_MEMORY_VALUES", 0)
    adata = simulate_cells()
    expected = aggregate_groups(adata.X, adata.obs["day"].to_numpy(), "sum")
    adata.layers["raw"], adata.X = container(adata.X), None
    paths = [tmp_path / "a.h5ad", tmp_path / "b.h5ad"]
    for path in paths:
        write(adata, path)
    np.testing.assert_array_equal(rl.pp.pseudobulk(paths[0], "day", layer="raw").X, expected)
    np.testing.assert_array_equal(rl.pp.pseudobulk(paths, "day", layer="raw").X, np.vstack([expected] * 2))
    adata.write_h5ad(paths[0])  # the file was closed


@pytest.mark.parametrize(("n_genes", "normalize"), [(5, None), (30, False)])
def test_unnormalized_sums_are_divided_by_cell_count(n_genes, normalize):
    adata = simulate_cells(n_genes=n_genes)
    time_course = prepare(adata, time="day", normalize=normalize).course
    expected = aggregate_groups(
        adata[:, list(time_course.genes)].X.astype(float), adata.obs["day"].to_numpy(), "mean"
    )
    np.testing.assert_allclose(time_course.values, expected)


def test_long_bulk_time_course_is_not_pooled():
    assert prepare(simulate_autocorrelated(1, 1000, n_genes=3)).course.n_transitions == 999
    assert (
        prepare(simulate_autocorrelated(1, 1000, n_genes=3), cells=True, n_bins=9).course.n_transitions == 8
    )
    assert prepare(simulate_cells(), time="order", cells=False).course.n_transitions == 599


def test_sparse_cells_are_aggregated_without_densifying():
    n, n_genes = 270_000, 2000
    rng = np.random.default_rng(0)
    values = sparse.csr_matrix(
        (rng.integers(1, 9, n).astype(np.float32), rng.integers(n_genes, size=n), np.arange(n + 1)),
        (n, n_genes),
    )
    adata = ad.AnnData(values, obs=pd.DataFrame({"time": np.arange(n) % 6}, index=np.arange(n).astype(str)))
    prepare(simulate_cells(), time="day")  # exclude compilation from the measurement
    tracemalloc.start()
    time_course = prepare(adata).course
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert time_course.values.shape == (6, n_genes)
    assert peak < 100e6  # dense, the cells would take 2 GB
    with pytest.raises(rl.InputError, match="pseudobulk"):
        prepare(adata, cells=False)

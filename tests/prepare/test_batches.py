import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.prepare.experiment import resolve_design
from regulag.prepare.inputs import load_inputs
from regulag.prepare.normalization import normalize_counts
from regulag.prepare.options import DataOptions
from tests.counts import simulate_counts
from tests.designs import simulate_stimulus_response


def normalize(adata, **keywords):
    options = DataOptions.from_keywords(**keywords)
    return normalize_counts(resolve_design(load_inputs(adata, options), options), options)


def add_batches(adata, labels):
    codes = pd.factorize(np.asarray(labels))[0]
    shifted = adata.copy()
    shifted.obs["run"] = np.asarray(labels)
    shifted.X = adata.X + np.random.default_rng(1).normal(0, 2, (codes.max() + 1, adata.n_vars))[codes]
    return shifted


def test_offsets_equal_least_squares_with_unbalanced_batches_and_missing_values():
    rng, adata = np.random.default_rng(0), simulate_stimulus_response(n_genes=5)
    is_late = adata.obs["time"].to_numpy() > 60
    adata = add_batches(adata, np.where(rng.random(adata.n_obs) < 0.2 + 0.6 * is_late, "a", "b"))
    adata.X[[3, 20], [1, 2]] = np.nan
    actual = normalize(adata, batch="run").values
    is_b = (adata.obs["run"] == "b").to_numpy()
    design = np.c_[is_b, pd.get_dummies(adata.obs["series"] + adata.obs["time"].astype(str))].astype(float)
    for gene, values in enumerate(adata.X.T):
        rows = ~np.isnan(values)
        offset = np.linalg.lstsq(design[rows], values[rows])[0][0]
        np.testing.assert_allclose(actual[:, gene], values - offset * (is_b - is_b.mean()), atol=1e-5)


def test_batch_per_series_is_removed_and_keeps_the_response():
    adata = simulate_stimulus_response(n_genes=5, noise=0.01)
    normalized = normalize(add_batches(adata, adata.obs["series"]), batch="run")
    assert np.ptp(normalized.values - adata.X, axis=0).max() < 0.05
    assert "first time point" in normalized.report.notes[0]


def test_batch_confounded_with_time_raises():
    adata = simulate_stimulus_response(n_genes=5)
    with pytest.raises(rl.InputError, match="'early', 'late' cannot be separated from time"):
        normalize(add_batches(adata, np.where(adata.obs["time"] > 60, "late", "early")), batch="run")


def test_absent_batch_column_or_label_raises():
    adata = simulate_stimulus_response(n_genes=5)
    with pytest.raises(rl.InputError, match="no batch column 'run'"):
        normalize(adata, batch="run")
    with pytest.raises(rl.InputError, match="'s0' have no batch"):
        normalize(add_batches(adata, ["", *"ab" * 31]), batch="run")


def test_cells_are_pooled_within_batches():
    adata = simulate_stimulus_response(n_genes=5, n_replicates=20, noise=0.01)
    shifted = add_batches(adata, np.random.default_rng(0).choice(["a", "b"], adata.n_obs))
    values = normalize(shifted, batch="run", cells=True).values
    np.testing.assert_allclose(values[::2], values[1::2], atol=0.05)
    with pytest.raises(rl.InputError, match="Pseudotime bins"):
        normalize(shifted, batch="run", n_bins=4)


@pytest.mark.parametrize(("is_counts", "tolerance"), [(False, 1e-12), (True, 0.1)])
def test_transform_samples_reproduces_the_training_scale(is_counts, tolerance):
    adata = (
        simulate_counts(1, 7, 3, mean=2000)[0]
        if is_counts
        else simulate_stimulus_response(n_genes=5, n_conditions=1)
    )
    adata.obs["run"] = list("aab" * 7)
    normalized = normalize(adata, batch="run")
    actual = normalized.transform_samples(normalized.experiment.select_samples(np.array([2, 4])))
    np.testing.assert_allclose(actual, normalized.values[[2, 4]], atol=tolerance)

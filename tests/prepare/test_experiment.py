"""Series inference, steady-state samples in a timed sheet, and failed libraries."""

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import prepare, preprocess_data
from tests.counts import simulate_counts
from tests.designs import build_test_anndata
from tests.shared import shared


def build_dataset(times, **columns):
    adata = build_test_anndata(np.random.default_rng(0).normal(size=(len(times), 4)), times, "")
    adata.obs = adata.obs.drop(columns="series").assign(**columns)
    return adata


def get_series_names(adata, **options):
    return sorted(prepare(adata, **options).course.series_names)


@pytest.mark.parametrize(
    ("column", "times", "labels", "expected"),
    [
        ("treatment", [1, 2, 4, 24, 0, 24], "virus virus virus virus mock mock", ["mock", "virus"]),
        ("Strain", [0, 1, 2, 0, 3, 6], "a a a b b b", ["a", "b"]),
        ("arm", [0, 1, 2, 0, 1, 2], "DMSO DMSO DMSO x x x", ["DMSO", "x"]),
        ("genotype", [0, 2, 4, 1, 3, 5], "a a a b b b", ["a", "b"]),
        ("diet", [1, 2, 3, 4, 5, 6], "starved starved starved refed refed refed", ["all"]),
        ("treatment", [0, 0, 1, 1, 2, 2], "none none x x x x", ["all"]),
        ("group", [0, 0, 1, 1, 2, 2], "x0 x0 x1 x1 x2 x2", ["all"]),
        ("sex", [0, 1, 2, 0, 1, 2], "male male male female female female", ["all"]),
        ("tube", [0, 1, 2, 0, 1, 2], "R1 R1 R1 R2 R2 R2", ["all"]),
        ("batch", [0, 1, 2, 0, 1, 2], "may may may june june june", ["all"]),
    ],
)
def test_condition_column_becomes_the_series(column, times, labels, expected):
    assert get_series_names(build_dataset(times, **{column: labels.split()})) == expected


def test_crossed_conditions_are_combined_and_recorded():
    design = pd.MultiIndex.from_product([["wt", "ko"], ["x", "y"], range(3)]).to_frame(index=False)
    labels = {"strain": design[0].values, "drug": design[1].values}
    adata = build_dataset(design[2].values, **labels, condition=(design[0] + design[1]).values)
    net = rl.infer(adata.to_df().T, "clr", samples=adata.obs)
    assert [series["name"] for series in net.info["design"]["series"]] == ["ko, x", "ko, y", "wt, x", "wt, y"]
    assert net.info["options"]["series"] == ["strain", "drug"]
    assert rl.infer(adata.to_df().T, "clr", **net.info["options"]) == net


@pytest.mark.parametrize(
    ("column", "labels"),
    [("light", "red red red blue blue blue"), ("oxygen", "5 5 5 21 21 21"), ("group", "a0 a1 a2 b0 b1 b2")],
)
def test_ambiguous_column_raises_until_an_option_resolves_it(column, labels):
    adata = build_dataset([0, 1, 2] * 2, **{column: labels.split()})
    with pytest.raises(rl.InputError, match=f"'{column}'.*--series.*series='none'"):
        prepare(adata)
    assert get_series_names(adata, series="none") == get_series_names(adata, series=[]) == ["all"]


@pytest.mark.parametrize("options", [{"cells": True}, {"n_bins": 3}])
def test_condition_column_of_cells_becomes_the_series(options):
    adata = build_dataset([0, 1, 2] * 20, genotype=["wt", "ko"] * 30, phase=["G1", "G1", "S", "S"] * 15)
    assert get_series_names(adata, **options) == ["ko", "wt"]


def test_samples_without_time_and_series_equal_the_steady_state_option():
    adata, _ = simulate_counts(2, 4, 2)
    adata.obs.iloc[-4:] = np.nan
    adata.obs["perturbed"] = [""] * 14 + ["g3", "g5"]
    actual = prepare(adata)
    expected = prepare(adata[:-4], steady_state=adata[-4:]).course
    np.testing.assert_array_equal(actual.course.values, expected.values)
    np.testing.assert_array_equal(actual.course.steady_state.values, expected.steady_state.values)
    np.testing.assert_array_equal(actual.course.steady_state.perturbed, expected.steady_state.perturbed)
    assert "4 samples with no time" in actual.report.notes[0]
    assert len(prepare(adata, steady_state=adata[:3]).course.steady_state.values) == 7
    saved = preprocess_data(adata, DataOptions.from_keywords())
    np.testing.assert_array_equal(prepare(saved).course.steady_state.values, expected.steady_state.values)
    assert "clr does not use a steady state" in rl.infer(adata[:, :12], "clr").info["notes"][-1]


@pytest.mark.parametrize("columns", [{"series": "a"}, {}])
def test_lost_time_raises(columns):
    with pytest.raises(rl.InputError, match="'s2' have no time"):
        prepare(build_dataset([0, 1, np.nan, 3], **columns))


def test_real_steady_state_samples_are_separated():
    directory = shared("real/yeast_stress")
    time_course = prepare(directory / "expression.tsv.gz", samples=directory / "samples.tsv").course
    assert (len(time_course.series_names), len(time_course.steady_state.values)) == (18, 46)


@pytest.mark.parametrize("replicate_count", [1, 3])
@pytest.mark.parametrize("fraction", [0, 0.005])
def test_failed_library_is_omitted(replicate_count, fraction):
    adata, _ = simulate_counts(2, 5, replicate_count)
    adata.X[3] = np.random.default_rng(0).binomial(adata.X[3], fraction)
    actual = prepare(adata)
    np.testing.assert_array_equal(
        actual.course.samples, prepare(adata[adata.obs_names != "s3"]).course.samples
    )
    assert "'s3'" in actual.report.notes[0]
    assert len(prepare(adata, normalize=False).course.samples) == adata.n_obs


def test_small_libraries_of_a_whole_time_point_are_kept():
    adata, _ = simulate_counts(1, 5, 3, mean=5000)
    adata.X[:3] //= 100
    prepared = prepare(adata)
    assert len(prepared.course.samples) == 15 and "under 5%" in prepared.report.notes[0]

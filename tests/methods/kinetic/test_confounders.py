import anndata as ad
import numpy as np
import pytest

import regulag as rl
from benchmarks.accuracy_confounders import REGULATORS, simulate_cascade
from regulag import TimeCourse
from regulag.methods.kinetic.level_shifts import model_level_shifts
from regulag.methods.kinetic.redundancy import merge_redundant_series
from regulag.methods.kinetic.time_grid import SegmentedDesign
from tests.designs import build_test_anndata


def build_course(data):
    return TimeCourse.build(data.X, list(data.var_names), data.obs["time"], data.obs["series"].to_numpy(str))


def list_calls(net):
    return set(zip(net.called["source"], net.called["target"], strict=True))


@pytest.mark.parametrize("replicate_count", [1, 3])
def test_copied_series_are_merged_and_distinct_series_are_kept(replicate_count):
    data = simulate_cascade(np.random.default_rng(0), replicate_count=replicate_count)[0]
    original = build_course(data)
    assert merge_redundant_series(original) == (original, [])
    copy = data[data.obs["series"] == "0"].copy()
    copy.obs["series"] = "copy"
    merged, notes = merge_redundant_series(build_course(ad.concat([data, copy], index_unique="-")))
    assert len(merged.series_names) == len(original.series_names)
    np.testing.assert_allclose(np.sort(merged.values, axis=None), np.sort(original.values, axis=None))
    np.testing.assert_allclose(merged.point_means(merged.samples), merged.values)
    assert "copy" in notes[0]


@pytest.mark.parametrize(("differing_gene_count", "expected_series_count"), [(0, 1), (20, 2)])
def test_series_are_merged_only_if_no_gene_differs(differing_gene_count, expected_series_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 1, 1000)) + 0.3 * rng.normal(size=(2, 8, 3, 1000))
    values[1, 4:, :, :differing_gene_count] += 2
    data = build_test_anndata(
        values.reshape(48, -1), np.tile(np.arange(8).repeat(3), 2), np.repeat(["a", "b"], 24)
    )
    assert len(merge_redundant_series(build_course(data))[0].series_names) == expected_series_count


@pytest.mark.parametrize("shift", ["none", "step", "offset", "stimulus"])
def test_level_shifts_enter_the_covariance(shift):
    rng, times, series = np.random.default_rng(0), np.tile(np.arange(10), 3), np.repeat(list("abc"), 10)
    patterns = {
        "none": 0 * times,
        "step": times >= 6,
        "offset": series == "b",
        "stimulus": (times > 0) & (times < 6),
    }
    values = 0.1 * rng.normal(size=(30, 200)) + np.outer(patterns[shift], rng.normal(size=200))
    design = SegmentedDesign.from_time_course(build_course(build_test_anndata(values, times, series)))
    corrected, (covariance,) = model_level_shifts(design, values, 200, 0.01)
    assert (covariance[0, 0] > 10) == (shift == "offset")
    assert np.flatnonzero(np.diff(covariance.diagonal())).tolist() == [5] * (shift == "step")
    assert (corrected.std() < 0.15) == (shift in ("none", "step"))


def test_common_regulator_test_removes_edges_between_co_targets(monkeypatch):
    design = {"series_count": 8, "time_count": 16, "replicate_count": 1}
    simulations = [simulate_cascade(np.random.default_rng(seed), **design) for seed in range(3)]

    def count_true_and_false_calls():
        results = [(list_calls(rl.infer(data, effort=0.5)), truth) for data, truth in simulations]
        return np.sum([(len(calls & truth), len(calls - truth)) for calls, truth in results], axis=0)

    true_count, false_count = count_true_and_false_calls()
    monkeypatch.setattr("regulag.methods.kinetic.common_regulators._MAX_DISCOUNT", 0)
    untested_true_count, untested_false_count = count_true_and_false_calls()
    assert false_count < untested_false_count
    assert true_count >= 0.9 * untested_true_count > 30


def test_exponentiated_values_give_the_same_calls():
    data = simulate_cascade(np.random.default_rng(1))[0]
    net = rl.infer(data, regulators=REGULATORS)
    data.X = 2**data.X
    exponentiated = rl.infer(data, regulators=REGULATORS)
    assert (net.info["fitted"]["scale"], exponentiated.info["fitted"]["scale"]) == ("unchanged", "log2")
    assert len(list_calls(net) & list_calls(exponentiated)) >= 0.9 * len(net.called) > 10

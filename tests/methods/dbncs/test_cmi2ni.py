import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

import regulag as rl
from tests.methods.dream3 import load_yeast1, read_reference, to_matrix
from tests.reference import dbncs as reference
from tests.shared import shared


def make_untimed_data(values):
    samples, genes = (
        pd.DataFrame(index=[f"{c}{i}" for i in range(n)]) for c, n in zip("sg", values.shape, strict=True)
    )
    return ad.AnnData(values, obs=samples, var=genes)


def simulate_mixture(seed, n_samples=40, n_genes=8):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_samples, n_genes)) @ (np.eye(n_genes) + rng.normal(0, 0.5, (n_genes, n_genes)))


@pytest.mark.parametrize("n_genes", [3, 4, 7])
def test_cmi2_equals_its_definition(n_genes):
    values = simulate_mixture(n_genes, n_genes=n_genes) * np.arange(1, n_genes + 1)
    # With theta 0 nothing is removed, so each pair ends conditioned on all other genes.
    actual = to_matrix(rl.infer(make_untimed_data(values), "cmi2ni", theta=0), "score")[0, 1]
    assert actual == pytest.approx(reference.compute_cmi2_by_divergence(values), abs=1e-7)
    assert reference.compute_cmi2(values) == pytest.approx(reference.compute_cmi2_by_divergence(values))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("name", "combine"), [("max", max), ("geometric", gmean)])
@pytest.mark.parametrize(("n_samples", "max_order"), [(40, 8), (40, 2), (40, 0), (6, 8)])
def test_equals_reference(seed, name, combine, n_samples, max_order):
    values = simulate_mixture(seed, n_samples)
    net = rl.infer(make_untimed_data(values), "cmi2ni", theta=0.02, combine=name, max_order=max_order)
    adjacency, last = reference.build_skeleton(values, 0.02, combine=combine, max_order=max_order)
    np.testing.assert_array_equal(to_matrix(net, "called"), adjacency)
    np.testing.assert_allclose(to_matrix(net, "score"), last, atol=1e-5, rtol=1e-4 * (n_samples == 6))
    assert net.info["fitted"]["order"] <= min(max_order, n_samples - 3)


@pytest.mark.parametrize("suffix", ["", "_wt"])
def test_equals_the_original_on_ten_null_mutants(suffix):
    net = rl.infer(load_yeast1(10, wild_type=bool(suffix))[1], "cmi2ni", theta=0.03)
    expected = read_reference(f"cmi2ni_adjacency/dream3_10_yeast1_ko{suffix}_theta0.03.tsv")
    np.testing.assert_array_equal(to_matrix(net, "called"), expected)
    assert not net.directed and net.info["fitted"]["order"] == 1


@pytest.mark.parametrize(
    ("name", "theta", "load"),
    [
        ("dream3_50_yeast1_ko", 0.023, lambda: load_yeast1(50)[1]),
        ("dream4_10_1", 0.03, lambda: rl.datasets.dream4(10, 1, folder=shared("data")).data),
        ("dream4_10_2", 0.03, lambda: rl.datasets.dream4(10, 2, folder=shared("data")).data),
    ],
)
def test_differs_from_the_original_only_by_frozen_neighbours(name, theta, load):
    data = load()
    adjacency, last = reference.build_skeleton(data.X, theta, in_place=True)
    np.testing.assert_array_equal(adjacency, read_reference(f"cmi2ni_adjacency/{name}_theta{theta}.tsv"))
    np.testing.assert_allclose(last, read_reference(f"cmi2ni_value/{name}_theta{theta}.tsv"), atol=1e-5)
    net = rl.infer(data, "cmi2ni", theta=theta)
    np.testing.assert_array_equal(to_matrix(net, "called"), reference.build_skeleton(data.X, theta)[0])


def test_first_subset_has_maximum_cmi2():
    values = simulate_mixture(0)
    net = rl.infer(make_untimed_data(values), "cmi2ni", theta=0.02, max_order=1, max_subsets=1)
    np.testing.assert_allclose(
        to_matrix(net, "score"), reference.build_skeleton(values, 0.02, max_order=1)[1], atol=1e-6
    )


def test_duplicate_genes_give_finite_symmetric_scores():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 1)) + 0.1 * rng.normal(size=(30, 60))
    values[:, 1], values[:, 2] = 2 * values[:, 0], values[:, 3] + values[:, 4]
    net = rl.infer(make_untimed_data(values), "cmi2ni", theta=0.01, max_neighbours=20, max_subsets=50)
    score, called = to_matrix(net, "score"), to_matrix(net, "called")
    assert np.isfinite(net.edges["score"]).all() and called[0, 1]
    np.testing.assert_allclose(score, score.T, rtol=1e-9)
    np.testing.assert_array_equal(called, score >= 0.01)
    assert any("max_neighbours" in note for note in net.info["notes"])


def test_default_theta_finds_a_chain_among_noise():
    values = np.random.default_rng(0).normal(size=(100, 20))
    values[:, :3] = values[:, :3].cumsum(axis=1)
    called = rl.infer(make_untimed_data(values), "cmi2ni").called
    assert set((called["source"] + called["target"])[:4]) == {"g0g1", "g1g0", "g1g2", "g2g1"}
    assert len(called) <= 8

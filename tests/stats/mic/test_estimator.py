import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulag as rl
from regulag.stats import mic_matrix
from regulag.stats.mic.estimator import MicEstimator
from tests.minepy_oracle import import_minepy
from tests.reference import micrat as reference
from tests.shared import shared


def simulate_mixed_genes(n_samples, n_genes, seed=0):
    """Noise, functions of one gene, random walks, counts, mostly zeros, and a constant."""
    rng = np.random.default_rng([seed, n_samples])
    driver = rng.normal(size=n_samples)
    kinds = [
        lambda: rng.normal(size=n_samples),
        lambda: np.sin(rng.uniform(0.5, 4) * driver) + rng.normal(0, rng.choice([0, 0.3]), n_samples),
        lambda: rng.normal(size=n_samples).cumsum(),
        lambda: rng.poisson(rng.choice([0.3, 2, 30]), n_samples),
        lambda: np.maximum(driver + rng.normal(size=n_samples), 0.5),
        lambda: np.round(driver * rng.choice([1, 20])),
    ]
    return np.column_stack([np.ones(n_samples), *(kinds[j % len(kinds)]() for j in range(n_genes - 1))])


def compute_with_minepy(values, alpha=0.6, c=15):
    return import_minepy().pstats(np.ascontiguousarray(values.T, float), alpha=alpha, c=c, est="mic_approx")[
        0
    ]


def get_upper_triangle(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


@pytest.mark.parametrize("n_samples", [*range(2, 42), 50, 63, 64, 65, 105])
def test_equals_minepy(n_samples):
    values = simulate_mixed_genes(n_samples, 19)
    assert get_upper_triangle(mic_matrix(values)) == pytest.approx(compute_with_minepy(values), abs=1e-6)


@pytest.mark.parametrize(("n_samples", "n_genes"), [(210, 18), (400, 3), (1000, 7)])
def test_equals_minepy_on_long_series(n_samples, n_genes):
    values = simulate_mixed_genes(n_samples, n_genes)
    assert get_upper_triangle(mic_matrix(values)) == pytest.approx(compute_with_minepy(values), abs=1e-6)


@pytest.mark.parametrize(
    ("alpha", "c"), [(0.3, 15), (0.8, 2), (1, 1), (0.6, 0.4), (0.7, 1000), (9, 5), (99, 3)]
)
@pytest.mark.parametrize("n_samples", [9, 30, 70])
def test_equals_minepy_with_other_settings(n_samples, alpha, c):
    values = simulate_mixed_genes(n_samples, 8)
    assert get_upper_triangle(mic_matrix(values, alpha=alpha, c=c)) == pytest.approx(
        compute_with_minepy(values, alpha, c), abs=1e-6
    )


@pytest.mark.parametrize(("mean", "c"), [(0.5, 15), (2, 15), (2, 1), (20, 15)])
def test_equals_minepy_on_counts(mean, c):
    values = np.random.default_rng(0).poisson(mean, (300, 18))
    assert get_upper_triangle(mic_matrix(values, c=c)) == pytest.approx(
        compute_with_minepy(values, c=c), abs=1e-6
    )


@pytest.mark.parametrize(("n_samples", "c"), [(4, 15), (11, 15), (24, 15), (24, 2), (45, 15), (70, 4)])
def test_equals_reference(n_samples, c):
    values = simulate_mixed_genes(n_samples, 7)
    expected = [[reference.compute_mic(x, y, c=c) for y in values.T] for x in values.T]
    assert mic_matrix(values, c=c) == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize(
    "name", ["dream4_10_1.tsv", "dream4_100_1.tsv.gz", *(f"sos_alon_exp{k}.tsv" for k in "1234")]
)
def test_equals_the_stored_reference(name):
    expected = pd.read_csv(shared(f"reference/minepy_mic/{name}"), sep="\t", index_col=0)
    if name.startswith("sos"):
        table = pd.read_csv(shared(f"data/sos_alon/Exp{name[-5]}.txt"), sep="\t", index_col=0).T
    else:
        network = f"insilico_size{len(expected)}_1"
        table = pd.read_csv(shared(f"data/dream4/{network}/{network}_timeseries.tsv"), sep="\t")
    assert get_upper_triangle(mic_matrix(table[expected.columns])) == pytest.approx(
        get_upper_triangle(expected.to_numpy()), abs=1e-6
    )


def test_is_invariant_to_order_gene_subset_and_n_jobs():
    values, rng = simulate_mixed_genes(60, 70), np.random.default_rng(1)
    expected, genes = mic_matrix(values), rng.permutation(70)[:41]
    assert np.array_equal(
        mic_matrix(rng.permutation(values)[:, genes], n_jobs=2), expected[np.ix_(genes, genes)]
    )
    assert np.array_equal(MicEstimator().compute_pairwise(values.T[:3], values.T), expected[:3])


def test_takes_any_container_and_any_scale():
    values = np.random.default_rng(0).poisson(3, (20, 4))
    expected = mic_matrix(values.astype(float))
    for equivalent in (
        values,
        values.tolist(),
        sparse.csr_array(values),
        np.asfortranarray(values),
        (values - 5) * 2e307,
    ):
        assert np.array_equal(mic_matrix(equivalent), expected)


def test_the_minepy_backend_agrees():
    import_minepy()
    values = simulate_mixed_genes(30, 8)
    assert mic_matrix(values, backend="minepy") == pytest.approx(mic_matrix(values), abs=1e-6)


def test_missing_minepy_raises(monkeypatch):
    monkeypatch.setitem(sys.modules, "minepy", None)
    with pytest.raises(rl.InputError, match="needs minepy"):
        mic_matrix(simulate_mixed_genes(10, 3), backend="minepy")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.arange(5.0), {}, "samples-by-genes"),
        (np.ones((1, 3)), {}, "2 samples"),
        ([[1, 2], [3, np.nan]], {}, "column 1"),
        ([["a", "b"], ["c", "d"]], {}, "numbers only"),
        (np.eye(4), {"alpha": 2}, "alpha"),
        (np.eye(4), {"c": 0}, "c must"),
        (np.eye(4), {"backend": "c"}, "backend"),
        (np.eye(4), {"n_jobs": 0}, "n_jobs"),
        (np.eye(40_000, 2), {"alpha": 1}, "too large"),
    ],
)
def test_invalid_input_raises(values, options, message):
    with pytest.raises(rl.InputError, match=message):
        mic_matrix(values, **options)


def test_a_processor_without_wide_vectors_gets_the_same_values(tmp_path):
    values = simulate_mixed_genes(40, 20)
    np.save(tmp_path / "values.npy", values)
    code = "import numpy, regulag; numpy.save('mic.npy', regulag.stats.mic_matrix(numpy.load('values.npy')))"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert np.load(tmp_path / "mic.npy") == pytest.approx(mic_matrix(values), abs=1e-6)

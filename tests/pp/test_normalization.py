import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.pp.normalization import classify_values
from regulag.prepare.stages import prepare
from tests.counts import simulate_counts
from tests.designs import build_test_anndata
from tests.shared import shared


def classify(values, genes=None, **uns):
    adata = build_test_anndata(values, np.arange(len(values)), "a")
    adata.var_names, adata.uns = genes or adata.var_names, uns
    return classify_values(adata.X, adata)


def draw_intensities(gene_count=2000):
    rng = np.random.default_rng(0)
    return 2 ** (rng.normal(10, 2, gene_count) + rng.normal(0, 0.2, (8, gene_count)))


def test_counts_are_distinguished_from_transformed_values():
    raw = simulate_counts(1, mean=20_000)[0].X.astype(float)
    raw[:, :10] = 0
    assert classify(raw) == classify(raw * 1.013) == "counts"
    assert classify(raw / 70, regulag_value_type="counts") == "counts"
    for other in (np.log1p(raw), raw / raw.sum(axis=1, keepdims=True) * 1e6, raw % 2, raw - 5):
        assert classify(other) == classify(other, regulag_value_type="counts") == "other"


def test_intensities_are_not_counts():
    values = draw_intensities()
    assert classify(values.round()[:, :20], regulag_value_type="intensities") == "intensities"
    assert classify(values.round(), [f"{index}_s_at" for index in range(2000)]) == "intensities"
    assert classify(values * np.linspace(1, 2, 8)[:, None]) == "intensities"
    assert classify(np.log2(values), regulag_value_type="intensities") == "other"


def test_arrays_of_unequal_brightness_are_scaled_and_logged():
    values = draw_intensities()
    time_course = prepare(
        build_test_anndata(values * np.linspace(1, 2, 8)[:, None], np.arange(8), "a")
    ).course
    assert np.ptp(time_course.values.mean(axis=1)) < 0.03
    assert np.median(time_course.values.std(axis=0, ddof=1)) == pytest.approx(0.2, abs=0.03)


def test_linear_values_of_a_genome_are_logged_in_any_unit():
    adata = build_test_anndata(draw_intensities() / 100, np.arange(8), "a")
    first, second = prepare(adata), prepare(build_test_anndata(8 * adata.X, np.arange(8), "a"))
    np.testing.assert_allclose(second.course.values - first.course.values, 3)
    assert prepare(adata, normalize=False).report.steps == prepare(adata[:, :100]).report.steps == ()


def test_rescaled_counts_of_responding_genes_are_not_normalized_again():
    factors = np.random.default_rng(0).uniform(0.6, 1.6, (8, 1))
    induced = draw_intensities() * np.linspace(1, 2, 8)[:, None]
    assert classify((induced * factors).round() / factors) == "linear"


def test_real_normalized_counts_are_logged_without_the_count_model():
    directory = shared("real/arabidopsis_nitrogen")
    prepared = prepare(directory / "expression.tsv.gz", samples=directory / "samples.tsv")
    assert prepared.report.steps[-1].startswith("Transformed linear-scale values")
    assert prepared.course.values.max() < 25


def test_estimated_counts_are_distinguished_from_normalized_values():
    adata, library_sizes = simulate_counts(1, mean=20_000)
    adata.X = estimated = adata.X + np.random.default_rng(0).random(adata.shape)
    assert "estimated counts" in prepare(adata).report.notes[0]
    assert np.ptp(np.log(rl.pp.normalize(adata).obs["size_factor"] / library_sizes)) < 0.15
    scaled = estimated / library_sizes[:, None]
    scaled[:6, 0] *= 500  # one induced gene changes the totals
    for other in (scaled, estimated / estimated.sum(axis=1, keepdims=True) * 1e7, np.log2(estimated)):
        assert classify(other) == "other"
    adata.X = estimated / 10
    assert "overall level" in prepare(adata).report.notes[0]


def test_integer_intensities_remain_intensities_under_gene_symbols():
    values = np.random.default_rng(0).integers(40, 4000, (6, 30))
    table = pd.DataFrame(values, columns=[f"14{index:05}_at" for index in range(30)]).assign(time=range(6))
    net = rl.infer(table, "clr", annotation={probe: f"g{k}" for k, probe in enumerate(table.columns[:30])})
    assert "array intensities" in net.info["preparation"][-1]

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regulag as rl
from regulag.tl import compare_conditions, profile_test
from tests.conditions import CONTRAST, TIMES, permute_labels, simulate_conditions
from tests.shared import shared


def simulate_logs(replicate_count=3, gene_count=5, noise=0.1):
    """Return Gaussian values without any difference."""
    adata, _ = simulate_conditions(replicate_count, gene_count=gene_count, different_count=0)
    adata.X = 8 + np.random.default_rng(0).normal(0, noise, adata.shape) + np.sin(adata.obs[["time"]].values)
    return adata


def add_step(adata, gene, start, size):
    adata.X[((adata.obs["condition"] == "treated") & (adata.obs["time"] >= start)).to_numpy(), gene] += size


def count_calls(adata, differences, **options):
    is_called = compare_conditions(adata, CONTRAST, **options).genes["fdr"][adata.var_names] <= 0.1
    return np.array([(is_called & differences.any(axis=0)).sum(), is_called.sum()])


def test_estimates_and_joint_test_equal_least_squares_with_batches_and_missing_values(monkeypatch):
    adata = simulate_logs()[2:].copy()  # under 10 genes, variances are not moderated
    adata.obs["run"] = np.random.default_rng(1).choice(["a", "b"], adata.n_obs)
    adata.X[5, 1] = np.nan
    monkeypatch.setattr(profile_test, "combine_pvalues", lambda pvalues: pvalues[:, -2])
    result = compare_conditions(adata, CONTRAST, batch="run")
    times = pd.get_dummies(adata.obs["time"]).to_numpy(float)
    reduced = np.c_[times, adata.obs["run"] == "a"]
    full = np.c_[reduced, times * (adata.obs[["condition"]] == "treated").to_numpy()]
    for gene, values in adata.to_df().items():
        rows = values.notna().to_numpy()
        coefficients, (residual,), *_ = np.linalg.lstsq(full[rows], values[rows])
        df, explained = rows.sum() - 13, np.linalg.lstsq(reduced[rows], values[rows])[1][0] - residual
        errors = np.sqrt(np.linalg.inv(full[rows].T @ full[rows]).diagonal() * residual / df)
        np.testing.assert_allclose(result.differences.loc[gene], coefficients[7:], atol=1e-4)
        np.testing.assert_allclose(result.standard_errors.loc[gene], errors[7:], rtol=1e-3)
        expected = stats.f.sf(explained / 6 / (residual / df), 6, df)
        assert result.genes.loc[gene, "pvalue"] == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize(("replicate_count", "min_true_count"), [(1, 15), (2, 45), (3, 58)])
def test_false_discovery_rate_holds_on_counts(replicate_count, min_true_count):
    datasets = (simulate_conditions(replicate_count, seed=seed) for seed in range(20, 23))
    true_count, call_count = sum(count_calls(*dataset) for dataset in datasets)
    assert true_count >= 3 * min_true_count
    assert call_count - true_count <= stats.binom.ppf(0.95, call_count, 0.1)


def test_permuted_labels_give_no_calls():
    adata = simulate_conditions(4, shapes=("constant",))[0]
    assert not (compare_conditions(permute_labels(adata), CONTRAST).genes["fdr"] <= 0.1).any()


def test_repeated_measures_keep_the_false_discovery_rate():
    adata, differences = simulate_conditions(3, seed=20)
    subjects = adata.obs.groupby(["condition", "replicate"]).ngroup()
    adata.X = np.rint(adata.X * 2 ** np.random.default_rng(0).normal(0, 0.4, (6, adata.n_vars))[subjects])
    true_count, call_count = count_calls(adata, differences)
    assert true_count >= 15 and true_count >= 0.8 * call_count


def test_different_sampling_times_are_interpolated():
    adata, differences = simulate_conditions(2, times=np.arange(12.0), shapes=("constant",), effect=1.5)
    adata = adata[(adata.obs["time"] % 2 == 0) == (adata.obs["condition"] == "control")]
    true_count, call_count = count_calls(adata, differences)
    assert true_count >= 50 and true_count >= 0.85 * call_count


def test_effect_and_onset_with_a_shared_time_zero():
    adata = simulate_logs(gene_count=20)
    add_step(adata, 0, start=2, size=-1.5)
    add_step(adata, 1, start=0.5, size=1)
    adata = adata[(adata.obs["time"] > 0) | (adata.obs["condition"] == "control")].copy()
    adata.X[:, 2] = 3
    result = compare_conditions(adata, ("Condition", "TREATED", "control"))
    assert list(result.differences.columns.get_level_values("time")) == list(TIMES[1:])
    assert result.genes.loc[["g0", "g1"], "onset"].tolist() == [2, 0.5]
    np.testing.assert_allclose(result.genes.loc[["g0", "g1"], "effect"], [-1.5, 1], atol=0.2)
    assert set(result.genes.index[:2]) == {"g0", "g1"} and result.genes.loc["g2"].isna().all()


def test_conditions_are_compared_within_strata():
    adata = simulate_logs(replicate_count=4)
    adata.obs["strain"] = np.where(adata.obs.pop("replicate") < 2, "a", "b")
    adata.X[(adata.obs["strain"] == "b").to_numpy()] += 5
    adata.X[((adata.obs["strain"] == "b") & (adata.obs["condition"] == "treated")).to_numpy(), 0] += 1
    means = compare_conditions(adata, CONTRAST).differences.loc["g0"].groupby("series").mean()
    assert means.to_dict() == pytest.approx({"a": 0, "b": 1}, abs=0.1)


@pytest.mark.parametrize(
    ("contrast", "options", "message"),
    [
        ("condition", {}, "must be .column, tested, reference"),
        (("diet", "a", "b"), {}, "no contrast column 'diet'"),
        (("condition", "treated", "mock"), {}, "labels are 'control', 'treated'"),
        (("condition", "treated", "treated"), {}, "two different labels"),
        (CONTRAST, {"batch": "run"}, "cannot be separated from 'condition'"),
        (CONTRAST, {"top_genes": 3}, "differ by a constant"),
    ],
)
def test_invalid_contrast_raises(contrast, options, message):
    adata = simulate_logs()
    adata.obs["run"] = adata.obs["condition"]
    with pytest.raises(rl.InputError, match=message):
        compare_conditions(adata, contrast, **options)


def test_result_is_written_and_drawn(tmp_path):
    adata = simulate_logs()
    add_step(adata, 3, start=1, size=2)
    result = compare_conditions(adata, CONTRAST, regulators=["g1", "g3"])
    assert list(result.regulators.index) == ["g3", "g1"] and "1 of 5 genes differ" in repr(result)
    result.write(tmp_path / "result.xlsx")
    tables = pd.read_excel(tmp_path / "result.xlsx", sheet_name=None, index_col=0, engine="openpyxl")
    np.testing.assert_allclose(tables["genes"], result.genes)
    assert (
        list(tables["regulators"].index) == ["g3", "g1"] and tables["about"].loc["tested"].item() == "treated"
    )
    line = rl.pl.conditions(result, top=1).lines[0]
    np.testing.assert_allclose(line.get_xydata(), np.c_[TIMES, [0, 0, 2, 2, 2, 2]], atol=0.25)
    with pytest.raises(rl.InputError, match="'g9'"):
        rl.pl.conditions(result, "g9")


def test_regulator_differs_in_activity_without_a_change_in_its_expression():
    adata = simulate_logs(gene_count=400, noise=0.3)
    signs = np.where(np.arange(15) % 3, 1, -1)
    prior = [(f"g{380 + k}", f"g{15 * k + j}", signs[j]) for k in range(20) for j in range(15)]
    for gene, sign in enumerate(signs):
        add_step(adata, gene, start=2, size=-sign)
    regulators = compare_conditions(adata, CONTRAST, prior=prior, n_jobs=1).regulators
    assert list(regulators.index[regulators["fdr"] <= 0.1]) == ["g380"]
    best = regulators.iloc[0]
    assert best["effect"] < 0 and best["onset"] in (1, 2) and best["expression_fdr"] > 0.1
    assert (best["basis"], best["n_targets"]) == ("activity", 15)


def test_gat201_differs_between_media_in_cryptococcus(monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(shared("data")))
    result = compare_conditions(rl.datasets.cryptococcus().data, ("Medium", "RPMI+", "YPD"), time="Time")
    gene = result.genes.loc["CNAG_01551"]
    assert gene["fdr"] < 0.1 and gene["effect"] > 1

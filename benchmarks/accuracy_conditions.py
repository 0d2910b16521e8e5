"""Power and false discovery rate of `compare_conditions`, beside PyDESeq2 and a plain F-test.

`python -m benchmarks.accuracy_conditions` scores simulated counts. `benchmarks.speed_conditions` times them.
"""

import warnings
from functools import partial

import numpy as np
from anndata import AnnData
from scipy import stats

import regulag as rl
from benchmarks.common import QUICK, SHARED, print_table
from tests.conditions import CONTRAST, SHAPES, permute_labels, simulate_conditions

FDR = 0.1
SEEDS = range(1 if QUICK else 10)
PYDESEQ2_SEEDS = SEEDS[:3]
SIZES = {"gene_count": 100, "different_count": 20} if QUICK else {}


def run_regulag(adata: AnnData) -> np.ndarray:
    """Return each gene's adjusted p-value."""
    return rl.tl.compare_conditions(adata, CONTRAST, n_jobs=1).genes["fdr"][adata.var_names].to_numpy()


def run_f_test(adata: AnnData) -> np.ndarray:
    """Test one mean per condition and time against one per time, on median-of-ratios log counts."""
    logs = np.log(adata.X[:, (adata.X > 0).all(axis=0)])
    size_factors = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    values = np.log2(adata.to_df().div(size_factors, axis="index") + 1)
    times, conditions = adata.obs["time"], adata.obs["condition"]
    reduced, full = (
        ((values - values.groupby(keys).transform("mean")) ** 2).sum()
        for keys in (times, [times, conditions])
    )
    model_df, residual_df = times.nunique(), adata.n_obs - 2 * times.nunique()
    pvalues = stats.f.sf((reduced - full) / model_df / (full / residual_df), model_df, residual_df)
    return stats.false_discovery_control(np.nan_to_num(pvalues, nan=1))


def run_pydeseq2(adata: AnnData, interaction: bool = True) -> np.ndarray:
    """Return Wald tests of `~ time + condition`, or a joint Wald test of the condition at all times.

    PyDESeq2 has no likelihood-ratio test, so the joint test is computed from its fitted model.
    """
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    metadata = adata.obs[["condition", "time"]].astype(str)
    design = "~ time + time:condition" if interaction else "~ time + condition"
    with warnings.catch_warnings(action="ignore"):
        dataset = DeseqDataSet(counts=adata.to_df(), metadata=metadata, design=design, n_cpus=1, quiet=True)
        dataset.deseq2()
        if not interaction:
            result = DeseqStats(dataset, contrast=list(CONTRAST), alpha=FDR, n_cpus=1, quiet=True)
            result.summary()
            return result.results_df["padj"].to_numpy()
    matrix, coefficients = dataset.obsm["design_matrix"], dataset.varm["LFC"].fillna(0).to_numpy()
    terms, matrix = np.flatnonzero(matrix.columns.str.contains("condition")), matrix.to_numpy(float)
    means = np.exp(coefficients @ matrix.T) * dataset.obs["size_factors"].to_numpy()
    weights = means / (1 + means * dataset.var["dispersions"].fillna(1).to_numpy()[:, None])
    covariances = np.linalg.inv(np.einsum("gs,si,sj->gij", weights, matrix, matrix))[:, terms[:, None], terms]
    wald = np.einsum(
        "gi,gij,gj->g", coefficients[:, terms], np.linalg.inv(covariances), coefficients[:, terms]
    )
    return stats.false_discovery_control(stats.chi2.sf(wald, len(terms)))


def score_method(method, replicate_count: int, seeds: range, shapes=SHAPES) -> dict[str, float]:
    """Return the mean true calls, the false fraction of all calls, and the true calls at 10% false."""
    counts = []
    for seed in seeds:
        adata, differences = simulate_conditions(replicate_count, shapes=shapes, seed=seed, **SIZES)
        adjusted, is_true = method(adata), differences.any(axis=0)
        true_counts = is_true[np.argsort(adjusted, kind="stable")].cumsum()
        is_valid = true_counts >= (1 - FDR) * np.arange(1, len(is_true) + 1)
        # Ties in the adjusted p-values must not be cut, as the true genes come first among them.
        is_valid &= np.diff(np.sort(adjusted), append=np.inf) > 0
        is_called = adjusted <= FDR
        counts.append([(is_called & is_true).sum(), is_called.sum(), true_counts[is_valid].max(initial=0)])
    true_count, call_count, valid_count = np.mean(counts, axis=0)
    false_fraction = 1 - true_count / call_count if call_count else 0.0
    return {"true calls": true_count, "false fraction": false_fraction, "true at 10% false": valid_count}


def count_permuted_calls(replicate_count: int) -> list[int]:
    datasets = (permute_labels(simulate_conditions(replicate_count, seed=s, **SIZES)[0], s) for s in SEEDS)
    return [int((run_regulag(adata) <= FDR).sum()) for adata in datasets]


def describe_result(name: str, result) -> dict[str, object]:
    genes, regulators = result.genes, result.regulators.query("basis == 'activity' and fdr <= @FDR")
    counts = {"tested": genes["fdr"].count(), "called": (genes["fdr"] <= FDR).sum()}
    return {"data": name, **counts, "top genes": list(genes.index[:3]), "regulators": list(regulators.index)}


def compare_real_data() -> list[dict[str, object]]:
    counts = rl.datasets.cryptococcus().data
    result = rl.tl.compare_conditions(counts, ("Medium", "RPMI+", "YPD"), time="Time")
    rows = [describe_result("Cryptococcus", result) | {"GAT201": result.genes.loc["CNAG_01551"].to_dict()}]
    directory = SHARED / "real" / "mouse_liver_diet"
    liver = rl.read(directory / "expression.tsv.gz", samples=directory / "samples.tsv")
    liver.obs["condition"] = liver.obs["series"].astype(str)
    datasets = {"liver": liver} | {
        f"liver, permutation {seed}": permute_labels(liver, seed) for seed in SEEDS[:5]
    }
    for name, adata in datasets.items():
        result = rl.tl.compare_conditions(
            adata, ("condition", "HFD", "NC"), series="condition", organism="mouse"
        )
        rows.append(describe_result(name, result))
    return rows


def main() -> None:
    methods = {
        "regulag": run_regulag,
        "F-test": run_f_test,
        "PyDESeq2, joint test": run_pydeseq2,
        "PyDESeq2, ~ time + condition": partial(run_pydeseq2, interaction=False),
    }
    rows = (
        {"replicates": count, "method": name} | score_method(method, count, PYDESEQ2_SEEDS)
        for count in (2, 3)
        for name, method in methods.items()
    )
    print_table(f"All shapes, {len(PYDESEQ2_SEEDS)} data sets", rows)
    rows = (
        {"replicates": count, "shape": shape}
        | score_method(run_regulag, count, SEEDS, (shape,))
        | {"F-test true calls": score_method(run_f_test, count, SEEDS, (shape,))["true calls"]}
        for count in (2, 3)
        for shape in SHAPES
    )
    print_table(f"By shape, {len(SEEDS)} data sets", rows)
    rows = ({"replicates": count, "calls": count_permuted_calls(count)} for count in (2, 3))
    print_table("Labels permuted within each time", rows)
    print_table("Real data", compare_real_data())


if __name__ == "__main__":
    main()

"""Run one peer and report its CPU time: `python peer_worker.py arboreto|inferelator DIRECTORY`.

This script does not import regulag, so that it can run in an interpreter with the peers' dependencies.
It reads the files that `benchmarks.peers` writes to DIRECTORY, and writes `scores.npz` there.
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

BOOTSTRAP_COUNT = 5


def run_arboreto(directory: Path) -> tuple[pd.DataFrame, float]:
    """Return GRNBoost2's importances as targets by regulators, and its CPU seconds without Dask."""
    from arboreto.core import SGBM_KWARGS, infer_partial_network

    with np.load(directory / "arrays.npz") as arrays:
        inputs, outputs = arrays["inputs"], arrays["outputs"]
        regulators, targets = arrays["regulators"].tolist(), arrays["targets"].tolist()
    start = process_time()
    networks = [
        infer_partial_network("GBM", SGBM_KWARGS, inputs, regulators, target, output)
        for target, output in zip(targets, outputs.T, strict=True)
    ]
    seconds = process_time() - start
    edges = pd.concat(networks)
    if edges.empty:  # arboreto turns an error into a warning and an empty network
        raise RuntimeError("infer_partial_network returned no edges for any target.")
    scores = edges.pivot(index="target", columns="TF", values="importance")
    return scores.reindex(index=targets, columns=regulators).fillna(0), seconds


def run_inferelator(directory: Path) -> tuple[pd.DataFrame, float]:
    """Return the summed ranks of the `tfa` workflow with BBSR as targets by regulators, and CPU seconds."""
    from inferelator import MPControl, inferelator_workflow

    MPControl.set_multiprocess_engine("local")
    workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
    workflow.set_file_paths(
        input_dir=str(directory),
        expression_matrix_file="expression.tsv",
        meta_data_file="samples.tsv",
        priors_file="prior.tsv",
        gold_standard_file="prior.tsv",  # required, and used only for Inferelator's own metrics
        tf_names_file="regulators.txt",
    )
    workflow.set_file_properties(expression_matrix_columns_are_genes=True, metadata_handler="nonbranching")
    workflow.set_run_parameters(num_bootstraps=BOOTSTRAP_COUNT, random_seed=0)
    workflow.create_output_dir = lambda: None  # skips the result files and plots
    start = process_time()
    workflow.startup()  # reads the files and estimates the activities
    workflow.response.trim_genes(False, (directory / "targets.txt").read_text().splitlines())
    workflow.priors_data = workflow.priors_data.loc[workflow.response.gene_names]
    workflow.startup = lambda: None
    scores = workflow.run().combined_confidences
    return scores, process_time() - start


if __name__ == "__main__":
    peer, directory = sys.argv[1], Path(sys.argv[2])
    scores, seconds = {"arboreto": run_arboreto, "inferelator": run_inferelator}[peer](directory)
    names = {"targets": scores.index.to_numpy(str), "regulators": scores.columns.to_numpy(str)}
    np.savez(directory / "scores.npz", scores=scores.to_numpy(float), seconds=seconds, **names)

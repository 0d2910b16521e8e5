"""The activity of regulators, from the expression of their known targets."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.anndata_matrix import build_anndata
from regulag._utils.formatting import format_option
from regulag.design.sample_design import assign_design_columns
from regulag.errors import InputError
from regulag.prepare import activity
from regulag.prepare.experiment import resolve_design
from regulag.prepare.inputs import load_inputs
from regulag.prepare.normalization import normalize_counts
from regulag.prepare.options import DataOptions, RunOptions


def estimate_activity(
    data: Any,
    prior: Any = None,
    *,
    n_jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> AnnData:
    """Estimate each regulator's activity in each sample, and test whether it changes.

    Args:
        data: As for `regulag.infer`. Single cells are pooled first.
        prior: The regulons, as for `regulag.infer`. The default is those of `organism`.
        n_jobs: As for `regulag.infer`.
        executor: As for `regulag.infer`.
        checkpoint: As for `regulag.infer`.
        progress: As for `regulag.infer`.
        seed: The seed of the permutations.
        **options: The keywords of `regulag.infer` that describe the data, such as `samples`, `series` and
            `organism`. `changing` and `top_genes` have no effect, as the test needs the other genes too.

    Returns:
        Samples by regulators, best regulator first, in standard deviations of the average target.
        `layers["standard_error"]` is that of the sample's time point, and `obs` has `time` and `series`.
        `var` has `score`, `fdr`, `direction` (1 or -1), `onset` (the time at which the change reaches half
        of its peak), `peak_time` and `n_targets`.

    Raises:
        InputError: There is no prior, or the data or an option is invalid.
    """
    data_options, run_options = (
        DataOptions.from_keywords(prior=prior, **options),
        RunOptions(n_jobs, executor, progress, seed, checkpoint),
    )
    inputs = load_inputs(data, data_options)
    if inputs.prior is None:
        raise InputError(
            f"estimate_activity needs regulons. Set {format_option('prior')} or {format_option('organism')}."
        )
    experiment = resolve_design(inputs, data_options, needs_times=True)
    normalized = normalize_counts(experiment, data_options)
    with run_options.open_runner() as runner:
        regulons = activity.estimate_activity(normalized, runner)
    if regulons.prior is None or regulons.samples is None or experiment.design is None:
        raise InputError(
            "No called edge of the prior leads from a candidate regulator to a gene that varies."
        )
    var = pd.DataFrame(regulons.samples.statistics, pd.Index(regulons.prior.regulators, name="regulator"))
    order = np.lexsort((var["fdr"], -var["score"]))
    report = normalized.report.extend(notes=regulons.notes)
    uns = {provenance.PREPARATION: list(report.steps), provenance.NOTES: list(report.notes)}
    result = build_anndata(
        regulons.samples.values[:, order], experiment.adata.obs.copy(), var.iloc[order], uns
    )
    result.layers["standard_error"] = regulons.samples.standard_errors[:, order]
    return assign_design_columns(result, experiment.design)

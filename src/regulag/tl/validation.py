"""Cross-validation of a whole inference on held-out series or times."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from regulag._utils.formatting import format_count, format_time
from regulag._utils.typing import Floats
from regulag._utils.validation import validate_choice, validate_integer
from regulag.errors import InputError
from regulag.infer.api import configure_method, run_method
from regulag.methods.base import Method
from regulag.methods.registry import DEFAULT_METHOD
from regulag.parallel import Runner
from regulag.prepare.activity import estimate_activity
from regulag.prepare.experiment import resolve_design
from regulag.prepare.gene_selection import select_genes
from regulag.prepare.inputs import load_inputs
from regulag.prepare.normalization import normalize_counts
from regulag.prepare.options import DATA_KEYWORDS, DataOptions, RunOptions
from regulag.prepare.stages import build_time_course
from regulag.stats.gaussian import compute_std
from regulag.tl.forecast import MODELS, forecast_points
from regulag.tl.held_out import Split, split_experiment

MODEL_LABELS = dict(zip(MODELS, ("network", "no regulators", "persistence", "mean profile"), strict=True))
_BASELINES = list(MODELS[1:])
_MIN_CLEAR_GAIN = 0.05


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation:
    """The errors of forecasts of held-out time points.

    Attributes:
        genes: A row per gene, largest gain first. `network`, `no_regulators`, `persistence` and
            `mean_profile` are root mean squared errors on the scale of the prepared values. `gain` is the
            fraction of the best baseline's squared error that the network removes. `n_predictions` counts
            the gene's forecasts.
        total: The four errors over all genes, in standard deviations of each gene, with `gain` and its 95%
            interval from `gain_lower` to `gain_upper`.
        folds: A row per fold: what was `held_out`, `n_genes`, the edges called (`n_called`), errors and gain.
        observed: The held-out points by genes. A gene is NaN in the folds that did not select it.
        predicted: The network's forecasts of `observed`.
        hold_out: "series" or "times".
        method: The inference method.
        notes: The notes on the input and its design.
    """

    genes: pd.DataFrame
    total: pd.Series
    folds: pd.DataFrame
    observed: pd.DataFrame
    predicted: pd.DataFrame
    hold_out: str
    method: str
    notes: list[str]

    def summary(self) -> str:
        """Return the total errors and the conclusion, as text."""
        total = self.total
        conclusion = "These data do not show that the network improves on the baselines."
        if total["gain_lower"] > 0 and total["gain"] >= _MIN_CLEAR_GAIN:
            conclusion = "The network improves on every baseline."
        elif total["gain_lower"] > 0:
            conclusion = "The gain is small: unconnected genes that share a stimulus can reach it."
        lines = [
            f"Cross-validation of {self.method}: {format_count(len(self.genes), 'gene')}, "
            f"{len(self.folds)} folds of held-out {self.hold_out}.",
            "Forecast error, in standard deviations:",
            *(f"  {label:<14}{total[name]:.3f}" for name, label in MODEL_LABELS.items()),
            f"Gain over the best baseline: {total['gain']:.1%} (95% interval {total['gain_lower']:.1%} to "
            f"{total['gain_upper']:.1%}). {conclusion}",
        ]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def write(self, path: str | Path) -> None:
        """Save `genes` as the table `path`. A workbook also gets the worksheets `total` and `folds`."""
        from regulag.io.tabular.table_writer import write_tables

        write_tables({"genes": self.genes, "total": self.total.to_frame().T, "folds": self.folds}, path)

    def __repr__(self) -> str:
        return self.summary()


@dataclass(frozen=True)
class _FoldResult:
    observed: pd.DataFrame
    predicted: pd.DataFrame
    gene_sums: pd.DataFrame  # of squared errors, by model, with the column `count`
    point_sums: pd.DataFrame  # the same in standard deviations
    called_count: int


def cross_validate(
    data: Any,
    method: str = DEFAULT_METHOD,
    *,
    hold_out: str | None = None,
    n_folds: int = 5,
    n_jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> CrossValidation:
    """Test whether a network forecasts data that it was not inferred from.

    Each fold repeats the normalisation, the activities, the gene selection and the inference without its
    held-out samples. It then forecasts each held-out point from the earlier points of its series.

    Args:
        data: As for `rl.infer`.
        method: As for `rl.infer`.
        hold_out: "series", or "times" for the later half of the times, each fold of which trains on the
            earlier times. The default is "series" if there are at least 3.
        n_folds: The maximum number of folds. Each costs one inference.
        n_jobs: As for `rl.infer`.
        executor: As for `rl.infer`.
        checkpoint: As for `rl.infer`. Each fold uses a subdirectory.
        progress: As for `rl.infer`.
        seed: As for `rl.infer`.
        **options: The keywords of `rl.infer` that read and prepare data, and the method's parameters.

    Returns:
        The errors of the network and of three baselines, for each gene and in total.

    Raises:
        InputError: The data or an option is invalid, or a fold leaves too little data.
    """
    data_options = DataOptions.from_keywords(
        **{key: options.pop(key) for key in DATA_KEYWORDS if key in options}
    )
    name, configured = configure_method(method, options, data_options)
    if "prior" not in configured.uses:
        data_options = data_options.without_prior()
    run_options = RunOptions(n_jobs, executor, progress, seed)
    n_folds = validate_integer("n_folds", n_folds, 2)
    hold_out = None if hold_out is None else validate_choice("hold_out", hold_out, ("series", "times"))
    experiment = resolve_design(load_inputs(data, data_options), data_options)
    hold_out, splits = split_experiment(experiment, hold_out, n_folds)
    labels = [", ".join(map(str if hold_out == "series" else format_time, split.units)) for split in splits]
    results = []
    with run_options.open_runner() as runner:
        for number, split in enumerate(splits, 1):
            directory = None if checkpoint is None else Path(checkpoint) / f"fold-{number}"
            fold_runner = replace(
                runner, stage=f"Fold {number} of {len(splits)}, ", checkpoint_directory=directory
            )
            try:
                results.append(_run_fold(split, hold_out, data_options, name, configured, fold_runner))
            except InputError as error:
                raise InputError(
                    f"Fold {number}, without the {hold_out} {labels[number - 1]}: {error}"
                ) from error

    gene_sums = pd.concat([result.gene_sums for result in results]).groupby(level=0).sum()
    gene_sums = gene_sums[gene_sums["count"] > 0].rename_axis("gene")
    genes = _summarize_errors(gene_sums).assign(n_predictions=gene_sums["count"].astype(int))
    point_sums = pd.concat([result.point_sums for result in results])
    folds = pd.DataFrame(
        {
            "held_out": labels,
            "n_genes": [len(result.gene_sums) for result in results],
            "n_called": [result.called_count for result in results],
        }
    ).join(_summarize_errors(pd.DataFrame([result.point_sums.sum() for result in results])))
    return CrossValidation(
        genes=genes.sort_values("gain", ascending=False, kind="stable"),
        total=_summarize_total(point_sums.groupby("series" if hold_out == "series" else "time").sum()),
        folds=folds.set_axis(pd.RangeIndex(1, len(folds) + 1, name="fold")),
        observed=pd.concat([result.observed for result in results]).sort_index().sort_index(axis=1),
        predicted=pd.concat([result.predicted for result in results]).sort_index().sort_index(axis=1),
        hold_out=hold_out,
        method=name,
        notes=list(experiment.report.notes),
    )


def _run_fold(
    split: Split, hold_out: str, options: DataOptions, name: str, method: Method, runner: Runner
) -> _FoldResult:
    normalized = normalize_counts(split.select_training(), options)
    regulons = estimate_activity(normalized, runner)
    prepared = build_time_course(normalized, select_genes(normalized, options), regulons)
    course = prepared.course
    if not course.n_transitions:
        raise InputError("No series has 2 times left. Add times.")
    runner = runner.open_checkpoint("checkpoint", course, {"method": name, **asdict(method)})
    net = run_method(name, method, prepared, runner)
    history, is_query = split.average_history(normalized)
    history = history[list(course.genes)]
    forecasts = forecast_points(net, course, history, is_query, hold_out, runner)

    observed, trained = history.iloc[is_query, course.targets], course.values[:, course.targets]
    std = compute_std(course.samples[:, course.targets])
    # The held-out values enter the unit of the total, or a gene that moves only in them would dominate it.
    variance = np.maximum(np.nanvar(np.vstack([trained, observed]) / std, axis=0), 1)
    squares = {model: ((observed - forecast) / std) ** 2 for model, forecast in forecasts.items()}
    gene_sums = pd.DataFrame({model: table.sum() * std**2 for model, table in squares.items()})
    point_sums = pd.DataFrame({model: (table / variance).sum(axis=1) for model, table in squares.items()})
    return _FoldResult(
        observed,
        pd.DataFrame(forecasts["network"], observed.index, observed.columns),
        gene_sums.assign(count=observed.count()),
        point_sums.assign(count=observed.count(axis=1)),
        int(net.edges["called"].sum()),
    )


def _summarize_errors(sums: pd.DataFrame) -> pd.DataFrame:
    """Convert rows of summed squared errors to root mean squared errors and the gain."""
    errors = sums[list(MODELS)].div(sums["count"], axis=0) ** 0.5
    return errors.assign(gain=1 - sums["network"] / sums[_BASELINES].min(axis=1))


def _summarize_total(unit_sums: pd.DataFrame) -> pd.Series:
    """Return the total errors, with a jackknife interval of the gain over the held-out series or times."""
    total = _summarize_errors(unit_sums.sum().to_frame().T).iloc[0].rename(None)
    log_ratios: Floats = np.log1p(-_summarize_errors(unit_sums.sum() - unit_sums)["gain"].to_numpy())
    degrees_of_freedom = len(log_ratios) - 1
    factor = np.exp(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(degrees_of_freedom * log_ratios.var()))
    total["gain_lower"], total["gain_upper"] = (
        1 - (1 - total["gain"]) * factor,
        1 - (1 - total["gain"]) / factor,
    )
    return total

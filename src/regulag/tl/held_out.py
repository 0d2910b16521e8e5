"""Splits of an experiment, and held-out samples on the scale that the training samples define."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regulag._utils.typing import Array, Bools
from regulag.errors import InputError
from regulag.prepare.experiment import Experiment
from regulag.prepare.normalization import NormalizedExperiment


@dataclass(frozen=True)
class Split:
    """One fold of an experiment. The masks have an entry per row of the experiment's time course.

    Attributes:
        experiment: The whole experiment.
        units: The held-out series names or times.
        is_training: The rows that the fit uses.
        is_history: The rows that are forecast, and the earlier rows of their series.
    """

    experiment: Experiment
    units: Array
    is_training: Bools
    is_history: Bools

    def select_training(self) -> Experiment:
        """Return the experiment with only the training rows and their samples."""
        rows, series = self.experiment.rows[self.is_training], np.asarray(self.experiment.series)
        omitted = np.setdiff1d(self.experiment.rows, rows)  # steady-state samples have no row, and stay
        samples = np.delete(np.arange(self.experiment.adata.n_obs), omitted)
        return replace(self.experiment, rows=rows, series=series[self.is_training]).select_samples(samples)

    def average_history(self, training: NormalizedExperiment) -> tuple[pd.DataFrame, Bools]:
        """Return the points of the history by all genes on the scale of `training`, and which to forecast.

        The index has the levels `series` and `time`. The first point of a series is not forecast, and
        neither is a point with a sample in `training`, such as a shared baseline.
        """
        rows, design = self.experiment.rows, _tabulate_rows(self.experiment)
        design["has_past"] &= ~np.isin(rows, rows[self.is_training])
        design = design[self.is_history]
        samples, sample_of_row = np.unique(rows[self.is_history], return_inverse=True)
        history = self.experiment.select_samples(samples)
        index = pd.MultiIndex.from_frame(design[["series", "time"]])
        values = pd.DataFrame(
            training.transform_samples(history)[sample_of_row], index, history.adata.var_names
        )
        is_query = design.groupby(["series", "time"])["has_past"].all()
        return values.groupby(["series", "time"]).mean(), is_query.to_numpy()


def split_experiment(experiment: Experiment, hold_out: str | None, n_folds: int) -> tuple[str, list[Split]]:
    """Split the series, or the later half of the times, of `experiment` into at most `n_folds` folds.

    A fold of times trains on earlier times only. With later ones, any gene that happens to resemble a target
    before and after the held-out time would also resemble it at that time, and appear to predict it.

    Returns:
        `hold_out`, with None resolved by the number of series, and the folds.
    """
    design = _tabulate_rows(experiment)
    names, times = (np.unique(design.loc[design["has_past"], column]) for column in ("series", "time"))
    if hold_out == "series" or (hold_out is None and len(names) >= 3):
        if len(names) < 2:
            raise InputError(
                f"hold_out='series' requires 2 series of several times, and the data has {len(names)}. "
                "Set hold_out='times'."
            )
        folds = [names[start::n_folds] for start in range(min(n_folds, len(names)))]
        masks = [design["series"].isin(fold).to_numpy() for fold in folds]
        return "series", [
            Split(experiment, fold, ~mask, mask) for fold, mask in zip(folds, masks, strict=True)
        ]
    if len(times) < 3:
        raise InputError(f"hold_out='times' requires 3 times after the first, and the data has {len(times)}.")
    later_times, row_times = times[-max(len(times) // 2, 2) :], design["time"].to_numpy()
    folds = np.array_split(later_times, min(n_folds, len(later_times)))
    return "times", [Split(experiment, fold, row_times < fold[0], row_times <= fold[-1]) for fold in folds]


def _tabulate_rows(experiment: Experiment) -> pd.DataFrame:
    design = pd.DataFrame({"series": np.asarray(experiment.series).astype(str), "time": experiment.times})
    return design.assign(has_past=design["time"] > design.groupby("series")["time"].transform("min"))

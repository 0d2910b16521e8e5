"""Stage 4: match the prior to the data, and estimate the activity of its regulators."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names
from regulag._utils.typing import Bools
from regulag.errors import InputError
from regulag.network import Network
from regulag.parallel import Runner
from regulag.prepare.normalization import NormalizedExperiment
from regulag.timecourse import Prior, RegulatorActivity, TimeCourse


@dataclass(frozen=True, eq=False)
class Regulons:
    """The prior of an experiment, and what it reveals.

    Attributes:
        prior: The usable edges, with targets indexing all genes of the input. None if there are none.
        rows: The activity at the time point of each time course row.
        samples: The activity in each sample of the experiment.
        notes: Warnings about the prior.
    """

    prior: Prior | None = None
    rows: RegulatorActivity | None = None
    samples: RegulatorActivity | None = None
    notes: tuple[str, ...] = ()


def estimate_activity(normalized: NormalizedExperiment, runner: Runner) -> Regulons:
    """Estimate activities from all expressed genes of `normalized`, on `runner`."""
    experiment, network = normalized.experiment, normalized.experiment.inputs.prior
    if network is None or experiment.times is None or experiment.series is None:
        return Regulons()
    from regulag.activity.estimation import fit_activity

    genes = experiment.adata.var_names
    course = normalized.build_time_course(normalized.is_expressed)[0]
    columns = genes.get_indexer(pd.Index(course.genes))
    index_map = pd.Index(course.genes).get_indexer(genes)
    prior, notes = match_prior(network, genes, index_map >= 0)
    if prior is None:
        return Regulons(notes=notes)
    fit = fit_activity(course, prior.remap_targets(index_map), runner)
    points = _find_points(course, experiment.series, experiment.times)
    point_of_sample = np.full(len(normalized.values), -1)
    point_of_sample[experiment.rows] = points
    samples = fit.project_samples(normalized.values[:, columns], point_of_sample)
    return Regulons(prior, fit.points.select_rows(points), samples, notes)


def match_prior(network: Network, genes: pd.Index, is_usable: Bools) -> tuple[Prior | None, tuple[str, ...]]:
    """Return the called edges of `network` into the `genes` that are `is_usable`, and notes.

    Weights above 1 are divided by the largest. A regulator need not be among `genes`.
    """
    edges = network.called
    target = genes.get_indexer(pd.Index(edges["target"]))
    if len(edges) and (target < 0).all():
        raise InputError(
            f"No target of the prior is a gene of the data. It has {format_names(edges['target'].unique())}, "
            f"and the genes are {format_names(genes)}. Use the same names in both, or set annotation."
        )
    absent_count = np.count_nonzero(target < 0)
    notes = (f"{absent_count:,} of {len(edges):,} edges of the prior have a target that is absent.",) * bool(
        absent_count
    )
    weight = edges["score"].fillna(1).abs().to_numpy()
    is_kept = (target >= 0) & is_usable[target] & (weight > 0) & np.isfinite(weight)
    is_kept &= (edges["source"] != edges["target"]).to_numpy()
    if not is_kept.any():
        return None, (
            *notes,
            "The prior has no called edge from a regulator to a varying gene.",
        )
    source, regulators = pd.factorize(edges["source"][is_kept], sort=True)
    weight = weight[is_kept] / max(weight[is_kept].max(), 1)
    return Prior(tuple(regulators), source, target[is_kept], weight, edges["sign"].to_numpy()[is_kept]), notes


def _find_points(course: TimeCourse, series: np.ndarray, times: np.ndarray) -> np.ndarray:
    points = pd.MultiIndex.from_arrays([np.array(course.series_names)[course.series], course.times])
    return points.get_indexer(pd.MultiIndex.from_arrays([series.astype(str), times]))

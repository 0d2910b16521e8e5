"""Expression profiles of a network's genes, prepared as they were for inference."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from regulag._display.labels import to_natural_sort_key
from regulag._utils.formatting import format_names
from regulag._utils.typing import Floats
from regulag.errors import InputError
from regulag.network import Network
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import Prepared, prepare_data
from regulag.stats.gaussian import compute_std
from regulag.timecourse import TimeCourse


def prepare_as_recorded(net: Network | None, data: Any, **options: Any) -> Prepared:
    """Prepare `data` with the options that `net` recorded, unless `options` override them."""
    needs_times = net is not None and bool(net.info.get("design", {}).get("series"))
    prepared = prepare_data(data, DataOptions.from_network(net, **options), needs_times)
    course = prepared.course
    if net is not None and set(net.genes).isdisjoint(course.genes):
        raise InputError(
            f"The data has none of the network's genes: it has {format_names(sorted(course.genes), 3)}, "
            f"and the network {format_names(net.genes, 3)}. Pass the data that it was inferred from."
        )
    return prepared


def sort_series(course: TimeCourse) -> dict[str, slice]:
    """Map each series of `course` to its time points, in natural order of the names (S2 before S10)."""
    items = zip(course.series_names, course.series_rows, strict=True)
    return dict(sorted(items, key=lambda item: to_natural_sort_key(item[0])))


def compute_activity_z_scores(net: Network, course: TimeCourse, regulator: str) -> Floats | None:
    """Return the activity of `regulator` at the time points of `course`, or None if `net` records none."""
    activity = net.info.get("activity")
    if not activity or regulator not in activity["regulators"]:
        return None
    values = np.array(activity["values"][activity["regulators"].index(regulator)], float)
    z_scores = (values - values.mean()) / (values.std() or 1)
    by_point = dict(zip(zip(activity["series"], activity["times"], strict=True), z_scores, strict=True))
    points = zip(np.array(course.series_names)[course.series], course.times, strict=True)
    return np.array([by_point.get(point, np.nan) for point in points])


def compute_z_scores(course: TimeCourse, genes: list[str]) -> tuple[Floats, Floats]:
    """Return the replicate means and the samples of `genes` in `course`, as z-scores of the samples."""
    columns = pd.Index(course.genes).get_indexer(pd.Index(genes))
    if missing := [gene for gene, column in zip(genes, columns, strict=True) if column < 0]:
        raise InputError(
            f"{format_names(missing)} is constant, filtered out or absent in data. "
            f"Choose non-constant genes, such as {format_names(sorted(course.genes), 3)}."
        )
    samples = course.samples[:, columns]
    mean, std = samples.mean(axis=0), compute_std(samples)
    return (course.values[:, columns] - mean) / std, (samples - mean) / std

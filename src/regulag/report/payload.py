"""The JSON values that the report's script reads."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np
import pandas as pd

from regulag._display.labels import format_axis_title, to_natural_sort_key
from regulag._display.palette import CATEGORY_COLORS, SIGN_COLORS
from regulag._display.profiles import sort_series
from regulag._utils.formatting import SIGN_LABELS
from regulag.evaluate import curves
from regulag.network import Network
from regulag.network.regulator_ranking import REGULATOR_FDR_THRESHOLD
from regulag.report.edge_table import encode_edges, select_edges
from regulag.report.findings import DIRECTION_LABELS, describe_regulator
from regulag.report.tables import categorize_delays, encode_table, round_numbers
from regulag.timecourse import TimeCourse

_MAX_CARDS = 30
_MAX_PROFILE_VALUES = 8_000_000
_CURVE_POINT_COUNT = 1_000
_MAX_LEVEL = 2**16 - 1
_REGULATOR_COLUMNS = (
    *("regulator", "fdr", "direction", "onset", "peak_time", "evidence", "n_prior_targets"),
    *("n_called", "n_activated", "n_repressed", "delay_text", "top_targets"),
)


def build_payload(
    net: Network,
    edges: pd.DataFrame,
    regulators: pd.DataFrame,
    course: TimeCourse | None,
    truth: Network | None,
) -> dict[str, Any]:
    """Encode a network and its data.

    Args:
        net: The network.
        edges: The result of `rank_edges(net)`.
        regulators: The result of `net.regulators()`.
        course: The prepared data, if provided.
        truth: The reference network, if provided.
    """
    genes = pd.Index(sorted(net.genes, key=to_natural_sort_key), dtype=object)
    is_selected = select_edges(edges)
    selected, omitted = edges[is_selected], edges[~is_selected]
    table = regulators.assign(delay_text=categorize_delays(regulators)).reset_index()
    hidden: tuple[str, ...] = ()
    if "direction" in table:  # the table is then too wide for the counts by sign
        table["direction"], hidden = table["direction"].map(DIRECTION_LABELS), ("n_activated", "n_repressed")
    cards = _select_cards(net, regulators)
    columns = [name for name in _REGULATOR_COLUMNS if name in table and table[name].notna().any()]
    return {
        "genes": genes.tolist(),
        "directed": net.directed,
        "timeUnit": net.time_unit,
        "timeTitle": format_axis_title("Time", net.time_unit),
        "signLabels": SIGN_LABELS,
        "signColors": SIGN_COLORS,
        "categoryColors": CATEGORY_COLORS,
        "tables": {
            "edges": encode_edges(selected, net, genes, truth),
            "regulators": encode_table(table[columns or ["regulator"]], net.time_unit, hidden),
        },
        "omittedOut": omitted["source"].value_counts().reindex(genes, fill_value=0).tolist(),
        "omittedIn": omitted["target"].value_counts().reindex(genes, fill_value=0).tolist(),
        "cards": [
            {
                "name": name,
                "caption": describe_regulator(row, net.time_unit),
                "isWeak": bool(row.get("fdr", 0) > REGULATOR_FDR_THRESHOLD),
            }
            for name, row in cards.iterrows()
        ],
        "activity": net.info.get("activity"),
        "profiles": None if course is None else _encode_profiles(course, genes, cards.index, selected),
        "curves": None if truth is None else _downsample_curves(net, truth),
    }


def _select_cards(net: Network, regulators: pd.DataFrame) -> pd.DataFrame:
    """Return the `regulators` to chart: the best or, with a prior, those significant or with an activity."""
    if activity := net.info.get("activity"):
        is_significant = regulators.get("fdr", 1) <= REGULATOR_FDR_THRESHOLD
        regulators = regulators[regulators.index.isin(activity["regulators"]) | is_significant]
    return regulators.head(_MAX_CARDS)


def _encode_profiles(
    course: TimeCourse, genes: pd.Index, regulators: pd.Index, edges: pd.DataFrame
) -> dict[str, Any]:
    """Quantise the samples of the top-ranked genes to 16 bits, which exceeds any screen resolution."""
    endpoints = edges[["source", "target"]].to_numpy(object).ravel()
    names = pd.unique(np.r_[regulators.to_numpy(object), endpoints])
    columns = pd.Index(course.genes).get_indexer(pd.Index(names))
    included = np.flatnonzero(columns >= 0)[: max(2, _MAX_PROFILE_VALUES // len(course.samples))]
    samples = course.samples[:, columns[included]].T
    low, step = samples.min(axis=1), np.ptp(samples, axis=1) / _MAX_LEVEL
    levels = np.rint((samples - low[:, None]) / step[:, None]).astype("<u2")
    series = sort_series(course) if course.has_times else {}
    return {
        "genes": genes.get_indexer(pd.Index(names[included])).tolist(),
        "low": low.tolist(),
        "step": step.tolist(),
        "levels": base64.b64encode(levels.tobytes()).decode(),
        "pointOfSample": course.point_of_sample.tolist(),
        "times": course.times.tolist(),
        "series": [{"name": name, "start": rows.start, "stop": rows.stop} for name, rows in series.items()],
    }


def _downsample_curves(net: Network, truth: Network) -> dict[str, list[Any]]:
    curve = curves(net, truth)
    ranks = np.concatenate(
        [space(1, len(curve), _CURVE_POINT_COUNT) for space in (np.geomspace, np.linspace)]
    )
    curve = curve.iloc[np.unique(ranks.round().astype(int)) - 1]
    return {rate: round_numbers(curve[rate]) for rate in ("precision", "recall", "fpr")}

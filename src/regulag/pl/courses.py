"""Plots of expression over time: the two genes of an edge, and a heat map of many genes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from regulag._display.labels import format_axis_title, format_duration, format_label
from regulag._display.palette import BLUE, ORANGE
from regulag._display.profiles import (
    compute_activity_z_scores,
    compute_z_scores,
    prepare_as_recorded,
    sort_series,
)
from regulag._utils.formatting import SIGN_LABELS, format_names, format_time
from regulag._utils.typing import Floats, Ints
from regulag.errors import InputError
from regulag.io.networks.reader import to_network
from regulag.network import Network
from regulag.network.summary import format_delays
from regulag.pl.style import VERBATIM, add_legend_below, prepare_axes
from regulag.timecourse import TimeCourse

_DEFAULT_SERIES_COUNT = 4
_MAX_GENE_LABELS = 60
_MAX_SERIES_LABELS = 15


def edge(
    net: Any,
    data: Any,
    source: str | None = None,
    target: str | None = None,
    *,
    show: str | Iterable[str] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw a regulator and its target over time, with the regulator shifted by the edge's delay.

    The regulator's activity is drawn in place of its expression if `net` records one. A delay that the
    sampling does not resolve causes no shift.

    Args:
        net: A `Network`, or anything that `rl.read_network` reads.
        data: The data that `net` was inferred from. It is prepared with the recorded options.
        source: The regulator. The default is that of the top-ranked edge.
        target: The target. The default is the regulator's top-ranked target.
        show: The series to draw, side by side. The default is the four with the largest regulator range.
        ax: The axes to draw on. The default is a new figure.
        **options: Data options of `rl.infer`, such as `samples`, which override the recorded ones.
    """
    net = to_network(net)
    selected = _find_top_edge(net, source, target)
    row = selected.iloc[0]
    course = prepare_as_recorded(net, data, **options).course
    activity = compute_activity_z_scores(net, course, row.source)
    uses_expression = activity is None and (row.source in course.genes or not course.has_times)
    means, samples = compute_z_scores(course, [row.source if uses_expression else row.target, row.target])
    if not uses_expression:
        means[:, 0], samples[:, 0] = np.nan if activity is None else activity, np.nan
    source, target = format_label(row.source), format_label(row.target)
    shift = row.delay if np.isfinite(row.delay) and row.get("delay_lower") != 0 else 0.0
    has_delay = shift or row.get("delay_upper", 0) > 0
    delay = f", delay {format_delays(selected, net.time_unit)[0]}" if has_delay else ""

    panels = _select_series(course, np.nan_to_num(means[:, 0]), show) if course.has_times else {}
    ax = prepare_axes(ax, 6 + 1.2 * len(panels), 4)
    title = f"{source} {SIGN_LABELS[row.sign] if net.directed else 'is associated with'} {target}"
    status = f"score {row.score:.3g}, {'called' if row.called else 'not called'}"
    ax.set_title(f"{title}{delay} ({status})", size=11, pad=20, **VERBATIM)
    if not course.has_times:
        ax.scatter(samples[:, 0], samples[:, 1], color=BLUE, s=14)
        ax.set_xlabel(f"{source} (z-score)", **VERBATIM)
        ax.set_ylabel(f"{target} (z-score)", **VERBATIM)
        return ax

    ticks: dict[float, str] = {}
    start, lines = 0.0, []
    locator = MaxNLocator(max(2, 8 // len(panels)), steps=[1, 2, 3, 5, 6, 10])
    for name, rows in panels.items():
        first, last = course.times[rows][[0, -1]]
        span = max(last - first + shift, course.step if course.n_transitions else 1)
        lines = _draw_profiles(ax, course, rows, start - first, shift, means, samples)
        tick_times = locator.tick_values(first, first + span)
        ticks |= {start + time - first: f"{time:g}" for time in tick_times if first <= time <= first + span}
        if len(course.series_names) > 1:
            _label_series(ax, start + span / 2, f"series {name}" if name.isdigit() else format_label(name))
        if start:
            ax.axvline(start - 0.1 * span, color="#CCCCCC", linewidth=0.8)
        start += 1.2 * span
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xlabel(format_axis_title("Time", course.time_unit), **VERBATIM)
    ax.set_ylabel("Expression (z-score)" if activity is None else "Activity, expression (z-score)")
    if not uses_expression:
        source += " (no values)" if activity is None else " activity"
    shifted = f"{source}, shifted by {format_duration(shift, net.time_unit)}" if shift else source
    labels = [shifted, target, f"{source}, unshifted"]
    add_legend_below(ax, list(zip(lines, labels, strict=False)), offset=32)
    return ax


def _find_top_edge(net: Network, source: str | None, target: str | None) -> pd.DataFrame:
    edges = net.edges
    for column, gene in (("source", source), ("target", target)):
        if gene is not None:
            edges = edges[edges[column] == net.checked_genes(str(gene))[0]]
    if edges.empty:
        raise InputError(f"net.edges has no edge from {source or 'any gene'} to {target or 'any gene'}.")
    return edges.head(1)


def _select_series(course: TimeCourse, regulator: Floats, show: Any) -> dict[str, slice]:
    series = sort_series(course)
    if show is None:
        by_range = sorted(series, key=lambda name: -np.ptp(regulator[series[name]]))
        return {name: rows for name, rows in series.items() if name in by_range[:_DEFAULT_SERIES_COUNT]}
    names = [str(name) for name in ([show] if isinstance(show, str | int) else show)]
    if not names or not set(names) <= series.keys():
        raise InputError(f"show must name series among {format_names(series, 10)}, and is {show!r}.")
    return {name: series[name] for name in names}


def _draw_profiles(
    ax: Axes, course: TimeCourse, rows: slice, offset: float, shift: float, means: Floats, samples: Floats
) -> list[Artist]:
    """Draw one series, as lines through the replicate means and a marker per sample."""
    in_series = (course.point_of_sample >= rows.start) & (course.point_of_sample < rows.stop)
    times, sample_times = course.times[rows], course.times[course.point_of_sample[in_series]]
    lines: list[Artist] = []
    for gene, x, color, marker in ((0, offset + shift, ORANGE, "o"), (1, offset, BLUE, "s")):
        lines += ax.plot(times + x, means[rows, gene], color=color, linewidth=1.8)
        ax.scatter(sample_times + x, samples[in_series, gene], color=color, marker=marker, s=9, linewidths=0)
    if shift:
        lines += ax.plot(times + offset, means[rows, 0], color=ORANGE, linewidth=1, linestyle=":")
    return lines


def _label_series(ax: Axes, x: float, label: str, is_rotated: bool = False) -> None:
    style: dict[str, Any] = {"ha": "left", "rotation": 30} if is_rotated else {"ha": "center"}
    ax.text(x, 1.005, label, size=9, va="bottom", transform=ax.get_xaxis_transform(), **style, **VERBATIM)


def heatmap(
    data: Any,
    genes: Iterable[str] | None = None,
    *,
    net: Network | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw genes over time, series side by side, ordered by half-response time.

    A gene's half-response time is when it first reaches half of its largest deviation from the start of a
    series. Up to 60 genes are labelled. A regulator of `net` without expression values is drawn by its
    activity, or omitted if `net` records none.

    Args:
        data: Anything that `rl.infer` takes.
        genes: The genes to draw. The default is all non-constant genes.
        net: A network inferred from `data`, whose recorded options then apply.
        ax: The axes to draw on. The default is a new figure.
        **options: Data options of `rl.infer`, such as `time` and `series`.
    """
    course = prepare_as_recorded(net, data, **options).course
    if not course.has_times:
        raise InputError("heatmap requires a time column, and data has none. Set time.")
    genes = sorted(course.genes) if genes is None else [genes] if isinstance(genes, str) else genes
    if not (names := list(dict.fromkeys(genes))):
        raise InputError("genes is empty. Name at least one gene, or pass genes=None to draw all.")
    names, means = _collect_heatmap_rows(net, course, names)
    order = np.argsort(_compute_half_response_times(course, means), kind="stable")
    series = sort_series(course)
    columns = np.r_[tuple(series.values())]

    labels = [names[gene] for gene in order] if len(names) <= _MAX_GENE_LABELS else []
    height = max(3, 1.6 + 0.15 * len(labels)) if labels else 7
    ax = prepare_axes(ax, float(np.clip(4 + 0.12 * len(columns), 6, 11)), height)
    matrix = means[np.ix_(columns, order)].T
    image = ax.imshow(matrix, aspect="auto", cmap="RdBu_r", vmin=-2.5, vmax=2.5, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Expression (z-score)", shrink=0.6, aspect=25, pad=0.02)
    ax.set_yticks(range(len(labels)), labels, size=8, **VERBATIM)
    ax.set_ylabel(f"{len(names):,} genes, earliest first")
    ax.set_xlabel(format_axis_title("Time", course.time_unit), **VERBATIM)
    _annotate_heatmap_columns(ax, course, series, columns)
    return ax


def _collect_heatmap_rows(
    net: Network | None, course: TimeCourse, genes: list[str]
) -> tuple[list[str], Floats]:
    """Return the row labels and the z-scores (time points by rows) of `genes`."""
    unmeasured = set() if net is None else set(net.edges["source"].unique()) - set(course.genes)
    activities = {
        f"{format_label(gene)} (activity)": values
        for gene in genes
        if net is not None
        and gene in unmeasured
        and (values := compute_activity_z_scores(net, course, gene)) is not None
    }
    # If nothing is left to draw, compute_z_scores raises the error that names the genes.
    measured = [gene for gene in genes if gene not in unmeasured] or ([] if activities else genes)
    means = np.column_stack([compute_z_scores(course, measured)[0], *activities.values()])
    return [*map(format_label, measured), *activities], means


def _compute_half_response_times(course: TimeCourse, means: Floats) -> Floats:
    """Interpolate when each gene first reaches half of its largest deviation, in the series that has it."""
    genes = np.arange(means.shape[1])
    starts = np.array([rows.start for rows in course.series_rows])[course.series]
    deviation = np.abs(means - means[starts])
    peak = deviation.argmax(axis=0)
    half = deviation[peak, genes] / 2
    after = ((deviation >= half) & (starts[:, None] == starts[peak])).argmax(axis=0)
    before = np.maximum(after - 1, starts[peak])
    rise = np.maximum(deviation[after, genes] - deviation[before, genes], 1e-12)
    times = course.times - course.times[starts]
    crossing = times[before] + (half - deviation[before, genes]) / rise * (times[after] - times[before])
    return np.where(half > 0, crossing, np.inf)


def _annotate_heatmap_columns(ax: Axes, course: TimeCourse, series: dict[str, slice], columns: Ints) -> None:
    ticks: list[int] = []
    stride, start = -(-len(columns) // 24), 0
    for name, rows in series.items():
        length, label = rows.stop - rows.start, format_label(name)
        ticks += range(start, start + max(1, length - stride // 2), stride)
        if start:
            ax.axvline(start - 0.5, color="black", linewidth=0.6)
        if 1 < len(series) <= _MAX_SERIES_LABELS:
            _label_series(ax, start + length / 2 - 0.5, label, len(label) > 70 * length / len(columns))
        start += length
    ticks = ticks[:: -(-len(ticks) // 32)]
    labels = [format_time(time) for time in course.times[columns[ticks]]]
    ax.set_xticks(ticks, labels, size=8, rotation=90 if len(ticks) > 12 else 0)

"""Short descriptions of a network for a terminal, a notebook and the report."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from regulag._utils.formatting import format_count, format_time
from regulag.network.regulator_ranking import REGULATOR_FDR_THRESHOLD, count_significant_regulators

if TYPE_CHECKING:
    from regulag.network.model import Network

_PREVIEW_ROW_COUNT = 5


def format_headline(net: Network) -> str:
    """Return the method, the gene count and the called edge count of `net`."""
    method = "" if net.method == "unknown" else f" by {net.method}"
    called = format_count(len(net.chosen_edges()), "edge" if net.directed else "undirected edge")
    ranked = f", of {len(net.edges):,} ranked" if net.directed else ""
    return f"Network of {format_count(len(net.genes), 'gene')}{method}: {called} called{ranked}"


def list_summary_fields(net: Network) -> list[tuple[str, str]]:
    """Return (label, text) pairs for the design, preparation, prior, main findings and notes of `net`."""
    design = net.info.get("design", {})
    fields = [("Design", format_design(design, net.time_unit))] if design else []
    if net.candidate_regulators is not None and net.candidate_targets is not None:
        regulators = format_count(len(net.candidate_regulators), "regulator")
        fields.append(
            ("Candidates", f"{regulators} and {format_count(len(net.candidate_targets), 'target')}")
        )
    if "preparation" in net.info:
        steps = " ".join(f"{step.removesuffix('.')}." for step in net.info["preparation"])
        fields.append(("Preparation", steps or "Values used as given"))
    if "in_prior" in net.edges:
        fields.append(("Prior", _describe_prior(net)))
    if (count := count_significant_regulators(net)) == 0:
        text = (
            f"No regulator has fdr <= {REGULATOR_FDR_THRESHOLD}, so their ranking is not reliable evidence."
        )
        fields.append(("Regulators", text))
    elif count:
        fields.append(("Regulators", f"{count:,} with fdr <= {REGULATOR_FDR_THRESHOLD}"))
    return fields + [("Note", note) for note in net.info.get("notes", [])]


def format_times(times: list[float], max_count: int = 12) -> str:
    """Join `times`. If there are more than `max_count`, keep the first three and the last."""
    labels = list(map(format_time, times))
    return ", ".join(labels if len(labels) <= max_count else [*labels[:3], "...", labels[-1]])


def format_delay(
    delay: float, lower: float = math.nan, upper: float = math.nan, unit: str | None = None
) -> str:
    """Format a delay as "20 min", "20 min (15 to 30)", "≤ 10 min", or "?" if it is unknown.

    Args:
        delay: The estimate.
        lower: The lower bound, if known. Zero means that the sampling cannot resolve the delay.
        upper: The upper bound, if known.
        unit: The time unit, if known.
    """
    suffix = f" {unit}" if unit else ""
    if lower == 0 and 0 < upper < math.inf:
        return f"≤ {format_time(upper)}{suffix}"
    if math.isnan(delay):
        return "?"
    interval = f" ({format_time(lower)} to {format_time(upper)})" if lower < upper else ""
    return f"{format_time(delay)}{suffix}{interval}"


def format_delays(table: pd.DataFrame, unit: str | None) -> list[str]:
    """Apply `format_delay` with `unit` to each row of `table`, which has edges or ranked regulators."""
    rows = table.reindex(columns=["delay", "delay_lower", "delay_upper"]).to_numpy(float, na_value=math.nan)
    return [format_delay(delay, lower, upper, unit) for delay, lower, upper in rows]


def format_design(design: dict[str, Any], unit: str | None, max_time_count: int = 12) -> str:
    """Describe the samples, series, times, replicates and transitions.

    Args:
        design: The value of `Network.info["design"]`.
        unit: The time unit, if known.
        max_time_count: A longer list of times is abbreviated.
    """
    samples, all_series = format_count(design["n_samples"], "sample"), design["series"]
    if not all_series:
        return f"{samples} without times"
    times = format_times(sorted({time for series in all_series for time in series["times"]}), max_time_count)
    replicates = [count for series in all_series for count in series["replicates"]]
    replicate_range = " to ".join(map(str, sorted({min(replicates), max(replicates)})))
    return (
        f"{samples} in {len(all_series):,} series, at times {times}{f' {unit}' if unit else ''}; "
        + (f"{replicate_range} replicates; " if max(replicates) > 1 else "")
        + format_count(design["n_transitions"], "transition")
    )


def render_text(net: Network) -> str:
    """Return the summary of `net` for a terminal."""
    lines = [format_headline(net), *(f"  {label}: {text}" for label, text in _list_all_fields(net))]
    if len(net.edges):
        lines += ["Best edges:", _build_edge_preview(net).to_string(index=False)]
    return "\n".join(lines)


def render_html(net: Network) -> str:
    """Return the summary of `net` for a notebook."""
    items = "".join(f"<li><b>{label}:</b> {escape(text)}</li>" for label, text in _list_all_fields(net))
    table = _build_edge_preview(net).to_html(index=False, border=0) if len(net.edges) else ""
    # These classes stop MathJax from parsing dollar signs in gene names as formulas.
    opening_tag = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening_tag}<p><b>{escape(format_headline(net))}</b></p><ul>{items}</ul>{table}</div>"


def _describe_prior(net: Network) -> str:
    called = net.chosen_edges()
    known_count = int(called["in_prior"].sum())
    text = f"Of the called edges, {known_count:,} in the prior and {len(called) - known_count:,} new"
    if conflict_count := int(called["contradicts_prior"].sum()) if "contradicts_prior" in called else 0:
        text += f"; {conflict_count:,} with the opposite sign to the prior's"
    return text


def _list_all_fields(net: Network) -> list[tuple[str, str]]:
    table = net.regulators()
    top = table.query("fdr >= 0" if "fdr" in table else "evidence > 0").head(_PREVIEW_ROW_COUNT)
    rates = [f"fdr {fdr:.2g}, " for fdr in top["fdr"]] if "fdr" in top else [""] * len(top)
    rows = zip(top.index, rates, top["n_called"], strict=True)
    names = ", ".join(f"{gene} ({rate}{count:,} called)" for gene, rate, count in rows)
    label = "Top regulators" if net.directed else "Top hubs"
    return list_summary_fields(net) + ([(label, names)] if names else [])


def _build_edge_preview(net: Network) -> pd.DataFrame:
    top = net.chosen_edges(_PREVIEW_ROW_COUNT)
    preview = top[["source", "target"]].assign(
        score=[f"{score:.3g}" for score in top["score"]],
        called=top["called"],
        sign=top["sign"].map({1: "+", -1: "-", 0: "?"}),
    )
    if top["delay"].notna().any():
        preview["delay"] = format_delays(top, net.time_unit)
    if "in_prior" in top:
        preview["in_prior"] = top["in_prior"]
    return preview

"""Assemble the report's sections and render its template."""

from __future__ import annotations

import json
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from regulag import __version__, methods
from regulag._display.profiles import prepare_as_recorded
from regulag._utils.atomic_write import write_atomically
from regulag._utils.formatting import format_count, format_time
from regulag.errors import InputError
from regulag.evaluate import evaluate
from regulag.io.networks.reader import to_network, to_reference
from regulag.methods.registry import get_method
from regulag.network import Network, summary
from regulag.prepare.normalization import normalize_counts
from regulag.prepare.options import DataOptions
from regulag.prepare.report import describe_design
from regulag.prepare.stages import Prepared
from regulag.report import analyses, findings
from regulag.report.assets import load_libraries
from regulag.report.command import build_command
from regulag.report.edge_table import PRIOR_STATUSES, rank_edges
from regulag.report.glossary import build_glossary, get_title
from regulag.report.payload import build_payload
from regulag.report.sample_checks import build_sample_checks
from regulag.report.tables import encode_table

_MAX_SERIES = 100
_OPTIONS_HINT = (
    "repeat the options that read the data for the network, such as --samples, --time and --series, or save "
    "the network as .parquet, which records them"
)


def write_report(
    net: Any,
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    truth: Any = None,
    conditions: Any = None,
    validation: Any = None,
    knockout: Any = None,
    **options: Any,
) -> None:
    """Write one offline HTML page with a network's regulators, edges, design and methods.

    Args:
        net: A `Network`, or anything that `rl.read_network` reads.
        path: The HTML file to write.
        data: The data that `net` was inferred from, for the profiles of each edge and the sample checks. The
            report then contains those expression values. It is prepared with the recorded options.
        truth: A reference network, to score against.
        conditions: The result of `rl.tl.compare_conditions`, or the file that it was written to.
        validation: The result of `rl.tl.cross_validate`, or the file that it was written to.
        knockout: A result of `rl.tl.predict_knockout` or its file, or a list of these.
        **options: Data options of `rl.infer`, which override the recorded ones.
    """
    net = to_network(net)
    truth = None if truth is None else to_reference(truth, net)
    sections = {}
    if conditions is not None:
        sections["conditions"] = analyses.summarize_conditions(conditions)
    if validation is not None:
        sections["validation"] = analyses.summarize_validation(validation)
    knockouts = knockout if isinstance(knockout, list | tuple) else [] if knockout is None else [knockout]
    sections |= {f"knockout-{index}": analyses.summarize_knockout(one) for index, one in enumerate(knockouts)}
    course = sample_checks = None
    if data is not None:
        prepared = prepare_as_recorded(net, data, **options)
        normalized = normalize_counts(prepared.experiment, DataOptions.from_network(net, **options))
        net, course = _reconcile_design(net, prepared), prepared.course
        sample_checks = build_sample_checks(normalized)

    edges, regulators = rank_edges(net), net.regulators()
    payload = build_payload(net, edges, regulators, course, truth)
    payload["samples"] = sample_checks
    payload["charts"] = {name: section.chart for name, section in sections.items() if name != "validation"}
    for prefix, section in sections.items():
        for name, table in section.tables.items():
            payload["tables"][f"{prefix}-{name}"] = encode_table(table, net.time_unit)
    scores = None if truth is None else evaluate(net, truth)
    warnings = [scores and findings.describe_poor_scores(scores), *(one.warning for one in sections.values())]
    page = _load_template().render(
        net=net,
        version=__version__,
        headline=summary.format_headline(net),
        warnings=list(filter(None, warnings)),
        answer=findings.describe_regulators(net, regulators),
        prior_counts=edges["prior_status"].value_counts(sort=False).tolist()
        if "prior_status" in edges
        else [],
        prior_statuses=PRIOR_STATUSES,
        edge_count=len(edges),
        sections=sections,
        scores=scores,
        summary_fields=summary.list_summary_fields(net),
        series=net.info.get("design", {}).get("series", [])[:_MAX_SERIES],
        method=get_method(net.method) if net.method in methods.REGISTRY else None,
        command=build_command(net),
        glossary=build_glossary(net),
        payload=payload,
        # Without any "<", no name can close the script element that holds the data.
        payload_json=json.dumps(payload, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
        **load_libraries(),
    )
    with write_atomically(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _load_template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters.update(number=_format_value, times=summary.format_times, counted=format_count)
    environment.globals.update(
        get_title=get_title, read_asset=lambda name: loader.get_source(environment, name)[0]
    )
    return environment.get_template("page.html")


def _reconcile_design(net: Network, prepared: Prepared) -> Network:
    """Take the design from `prepared` if `net` records none, and add a note if the two differ."""
    design = describe_design(prepared.course)
    if "design" not in net.info:
        if not prepared.course.has_times and (net.edges[["lag", "delay"]] > 0).any(axis=None):
            raise InputError(
                "The network has delays, but the data was read without times, and the network's file does "
                f"not record its design. To draw the profiles, {_OPTIONS_HINT}."
            )
        note = (
            "The network's file does not record its design, so this page shows the data as read for the "
            f"report. If the network was made otherwise, {_OPTIONS_HINT}."
        )
        notes = [*net.info.get("notes", []), note, *prepared.report.notes]
        info = net.info | {"preparation": list(prepared.report.steps), "notes": notes}
        if prepared.course.has_times:  # without times, a sample sheet may only be missing
            info["design"] = design
        return replace(net, info=info, time_unit=net.time_unit or prepared.course.time_unit)
    if all(design[key] == net.info["design"].get(key) for key in ("n_samples", "series")):
        return net
    note = (
        "The profiles come from data with another design than the network's: "
        f"{summary.format_design(design, prepared.course.time_unit)}."
    )
    return replace(net, info=net.info | {"notes": [*net.info.get("notes", []), note]})


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else format_time(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

"""A methods paragraph for a paper, built only from what a network records."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from regulag._utils.formatting import format_count
from regulag.network.regulator_ranking import REGULATOR_FDR_THRESHOLD, count_significant_regulators
from regulag.network.summary import format_design

if TYPE_CHECKING:
    from regulag.network.model import Network


def describe_methods(net: Network) -> str:
    """Return the paragraph for `net`. A fact that `net.info` does not record is omitted."""
    info = net.info
    sentences = []
    if design := info.get("design"):
        sentences.append(f"The data comprised {format_design(design, net.time_unit, max_time_count=50)}")
    if "preparation" in info:
        steps = [step[:1].lower() + step[1:].removesuffix(".") for step in info["preparation"]]
        numbered = "; ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))
        sentences.append(f"Preparation: {numbered}" if steps else "The values were used as given")
    sentences += _describe_inference(net)
    if info.get("options", {}).get("steady_state") is not None:
        sentences.append("Steady-state samples were used in addition to the time course")
    if prior := info.get("prior"):
        edges, regulators = (
            format_count(prior["n_edges"], "edge"),
            format_count(prior["n_regulators"], "regulator"),
        )
        sentences.append(f"The prior network ({prior['name']}) contributed {edges} from {regulators}")
    if "activity" in info:
        sentences.append(
            "The activity of those regulators was estimated from the expression of their targets"
        )
    if resources := info.get("resources"):
        entries = (
            f"{entry['name']} (version {entry['version']}; {entry['citation']})" for entry in resources
        )
        sentences.append(f"The run used {' and '.join(entries)}")
    sentences += _describe_results(net)
    if versions := {name: version for name, version in info.get("versions", {}).items() if name != "regulag"}:
        sentences.append(f"Software: {', '.join(f'{name} {version}' for name, version in versions.items())}")
    return " ".join(f"{sentence}." for sentence in sentences)


def _describe_inference(net: Network) -> list[str]:
    if net.method == "unknown":
        return ["The network records no inference method"]
    software = " ".join(filter(None, ["regulag", net.info.get("versions", {}).get("regulag")]))
    citation = f" ({net.info['citation'].removesuffix('.')})" if net.info.get("citation") else ""
    network = "A directed network" if net.directed else "An undirected network"
    sentences = [f"{network} was inferred with the method {net.method}{citation} in {software}"]
    if net.parameters:
        sentences[0] += f", with the parameters {_format_parameters(net.parameters)}"
    if net.candidate_regulators is not None and net.candidate_targets is not None:
        regulators = format_count(len(net.candidate_regulators), "regulator")
        sentences.append(
            f"The candidates were {regulators} and {format_count(len(net.candidate_targets), 'target')}"
        )
    return sentences


def _describe_results(net: Network) -> list[str]:
    sentences = [f"The network has {format_count(len(net.chosen_edges()), 'called edge')}"]
    if "stability" in net.edges:
        sentences.append(
            "The stability of an edge is the fraction of refits on subsets of the data that call it"
        )
    if (count := count_significant_regulators(net)) is not None:
        regulators = format_count(count, "regulator")
        sentences.append(f"{regulators} reached a false discovery rate of {REGULATOR_FDR_THRESHOLD} or less")
    return sentences


def _format_parameters(parameters: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items())

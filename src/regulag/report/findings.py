"""The sentences that lead the report."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from regulag._display.labels import format_duration
from regulag._utils.formatting import format_count
from regulag.network import Network
from regulag.network.regulator_ranking import REGULATOR_FDR_THRESHOLD

DIRECTION_LABELS = {1: "up", -1: "down"}
_MAX_NAMED_REGULATORS = 5
_MIN_AUPR_RATIO = 1.2  # a ranking below this multiple of chance is of no practical use


def describe_regulators(net: Network, regulators: pd.DataFrame) -> str:
    """State which `regulators` of `net` stand out, or that none does."""
    if "fdr" in regulators and regulators["fdr"].notna().any():
        selected = regulators[regulators["fdr"] <= REGULATOR_FDR_THRESHOLD]
        criterion = f"a false discovery rate of {REGULATOR_FDR_THRESHOLD:.0%} or less"
    else:
        selected, criterion = regulators[regulators["n_called"] > 0], "a called edge"
    noun = "regulator" if net.directed else "gene"
    if selected.empty:
        return (
            f"No {noun} stands out: none has {criterion}. The order below is a list of leads, not findings."
        )
    count = f"{len(selected):,} of {format_count(len(regulators), noun)}"
    names = ", ".join(selected.index[:_MAX_NAMED_REGULATORS])
    separator = ", led by" if len(selected) > _MAX_NAMED_REGULATORS else ":"
    return f"{count} {'has' if len(selected) == 1 else 'have'} {criterion}{separator} {names}."


def describe_regulator(row: pd.Series, time_unit: str | None) -> str:
    """Caption a regulator's `row`, in `time_unit`, as in "up, half-way at 15 min, FDR 0.002"."""
    values = row.dropna()
    if values.get("fdr", 0) > REGULATOR_FDR_THRESHOLD:
        text = "not significant"
    elif "onset" in values:
        onset = format_duration(float(f"{values['onset']:.3g}"), time_unit)
        text = f"{DIRECTION_LABELS.get(values['direction'], 'changes')}, half-way at {onset}"
    else:
        text = format_count(values["n_called"], "called target")
    return f"{text}, FDR {values['fdr']:.2g}" if "fdr" in values else text


def describe_poor_scores(scores: Mapping[str, float]) -> str | None:
    """Return a warning if the `scores` of `evaluate` are below or near chance."""
    aupr, chance, auroc = scores["aupr"], scores["chance"], scores["auroc"]
    if chance == 1 or (aupr >= min(_MIN_AUPR_RATIO * chance, (1 + chance) / 2) and auroc > 0.5):
        return None
    if aupr < chance:
        level = "below chance"
    else:
        level = (
            "below chance by AUROC"
            if auroc < 0.5
            else "barely above chance"
            if aupr > chance
            else "at chance"
        )
    return (
        f"This network scores {level} against the reference: AUPR {aupr:.3g} (chance {chance:.3g}), AUROC "
        f"{auroc:.3g} (chance 0.5). Do not choose experiments from its regulators or edges without other "
        "evidence."
    )

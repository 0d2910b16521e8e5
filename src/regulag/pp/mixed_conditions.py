"""Detection of conditions that a design merges although they may need separate series."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Array, Bools, Ints
from regulag.design.baseline import CONTROL_LABELS
from regulag.design.column_names import is_batch_header, is_replicate_header
from regulag.design.sample_design import SampleDesign, encode_series, get_conditions
from regulag.errors import InputError

_CONDITION_HEADER = re.compile(
    r"(?i)(?<![a-z])(condition|treat(ment|ed)?|strain|genotype|mutant|group|drug|dose|stimul(us|ation)"
    r"|infection|medium|media|diet|tissue|cell.?line|cultivar|ecotype|agent|compound|perturbation"
    r"|temp(erature)?)s?(?![a-z])"
)
_CONDITION_LABEL = re.compile(rf"(?i)wt|wild.?type|ko|{CONTROL_LABELS}")
_COVARIATE_HEADER = re.compile(
    r"(?i)(?<![a-z])(rep(licate)?|batch|donor|subject|patient|individual|animal|mouse|litter|cage|culture"
    r"|flask|well|plate|lane|run|flow.?cell|library|kit|instrument|operator|date|sex|gender|age|rin)s?(?![a-z])"
)


def detect_series_columns(obs: pd.DataFrame, design: SampleDesign) -> list[str]:
    """Return the columns of `obs` that hold experimental conditions which `design` would merge."""
    columns: list[str] = []
    if not (is_timed := np.isfinite(design.times)).any():
        return columns
    obs, times, series = obs[is_timed], design.times[is_timed], encode_series(design.conditions)[is_timed]
    is_later = _is_after_baseline(times)
    for name in [name for name in obs if _is_condition(obs[name])]:
        codes = get_conditions(obs, [name])[name].cat.codes.to_numpy(np.int64)
        outcome = _classify_merge(codes, series, times)
        # Labels that follow each other in blocks, such as starved and refed, are phases of one series.
        ordered = codes[is_later][np.argsort(times[is_later])]
        is_interleaved = np.count_nonzero(np.diff(ordered)) >= len(np.unique(ordered))
        # Labels such as WT_2h, which hold at one time only, identify no series.
        spans_times = pd.Series(times).groupby(codes).transform("nunique").gt(1).mean() >= 0.5
        if spans_times and (outcome == "averaged" or (outcome == "concatenated" and is_interleaved)):
            columns.append(name)
            series = pd.factorize(series * (codes.max() + 1) + codes)[0]
    return columns


def check_replicates(obs: pd.DataFrame, design: SampleDesign) -> None:
    """Raise an `InputError` if replicates in `design` differ in a column of `obs` that may be a condition."""
    for name in _find_merged_columns(obs, encode_series(design.conditions), design.times)["averaged"]:
        labels = sorted(set(get_conditions(obs, [name])[name]) - {""})
        if _is_condition(obs[name]) or not (_COVARIATE_HEADER.search(str(name)) or _is_enumeration(labels)):
            raise InputError(
                f"Samples of one time differ in the column {name!r} ({format_names(labels)}). If these are "
                f"conditions, name the column with {format_option('series')}. If they are replicates, set "
                f"series={','.join(design.conditions) or 'none'!r}, and optionally batch={name!r}."
            )


def describe_mixed_conditions(
    obs: pd.DataFrame, series: Array, times: Array, cells: Bools | None = None
) -> list[str]:
    """Return notes on columns whose labels were averaged, or concatenated in one series.

    Args:
        obs: The annotations of the samples or cells.
        series: The series of each row.
        times: The time of each row.
        cells: For single cells, the rows that were pooled. Cells differ in many annotations, so only
            columns with a condition header are checked.
    """
    if cells is not None:
        columns = [name for name in obs if _CONDITION_HEADER.search(str(name))]
        if not columns or not cells.any():
            return []
        obs, series, times = obs.loc[cells, columns], series[cells], times[cells]
    rows, averaged = ("Samples", "averaged as replicates") if cells is None else ("Cells", "pooled")
    outcomes = {"averaged": averaged, "concatenated": "joined into one time course"}
    return [
        f"{rows} that differ in {format_names(names)} were {outcomes[outcome]}. If they are different "
        f"conditions, add the column to {format_option('series')}."
        for outcome, names in _find_merged_columns(obs, pd.factorize(series)[0], times).items()
        if names
    ]


def _find_merged_columns(obs: pd.DataFrame, series: Ints, times: Array) -> dict[str, list[Any]]:
    columns = {name: pd.factorize(obs[name], use_na_sentinel=False) for name in obs}
    replicates = [codes for name, (codes, _) in columns.items() if is_replicate_header(str(name))]
    merged: dict[str, list[Any]] = {"averaged": [], "concatenated": []}
    for name, (codes, labels) in columns.items():
        if _is_condition(obs[name]):
            if outcome := _classify_merge(codes, series, times):
                merged[outcome].append(name)
        elif _is_factor(obs[name]) and not is_batch_header(str(name)):
            is_mixed = _varies_within(codes, _encode_points(series, times))
            is_filled = np.array([pd.notna(label) and label != "" for label in labels], dtype=bool)
            spans_times = (_varies_within(times, codes) & is_filled).sum() > 1
            is_replicate = any(np.array_equal(codes, other) for other in replicates)
            if not is_replicate and (is_mixed.mean() >= 0.5 or (is_mixed.any() and spans_times)):
                merged["averaged"].append(name)
    return merged


def _classify_merge(codes: Ints, series: Ints, times: Array) -> Literal["averaged", "concatenated"] | None:
    """Return how the design merges the labels `codes`, or None if it keeps them apart."""
    if _varies_within(codes, _encode_points(series, times)).any():
        return "averaged"
    is_later = _is_after_baseline(times)
    codes, series, times = codes[is_later], series[is_later], times[is_later]
    return (
        "concatenated" if _varies_within(codes, series).any() and _varies_within(times, codes).any() else None
    )


def _is_condition(column: pd.Series) -> bool:
    """Return whether `column` has the header of a condition, or is a factor with a control label."""
    if _CONDITION_HEADER.search(str(column.name)):
        return True
    is_text = column.dtype.kind == "O"
    return is_text and _is_factor(column) and any(map(_CONDITION_LABEL.fullmatch, map(str, column.unique())))


def _is_factor(column: pd.Series) -> bool:
    return column.nunique(dropna=False) - 1 < len(column) / 3


def _is_enumeration(labels: list[str]) -> bool:
    """Return whether `labels` differ only in a final letter or a small number, as R1, R2, R3 do."""
    matches = [re.fullmatch(r"(.*?)(\d+|(?<![a-zA-Z])[a-hA-H])", label) for label in labels]
    stems = {match[1] if match else label for match, label in zip(matches, labels, strict=True)}
    numbers = [int(match[2]) for match in matches if match and match[2].isdigit()]
    # Bare numbers that are not 1, 2, 3 are measurements, such as temperatures.
    return len(stems) == 1 and (
        stems != {""} or not numbers or sorted(numbers) == [*range(1, len(labels) + 1)]
    )


def _is_after_baseline(times: Array) -> Bools:
    """Return the rows after time zero. An untreated baseline can belong to any series."""
    return times > max(times.min(), 0)


def _encode_points(series: Ints, times: Array) -> Ints:
    return pd.factorize(series * (len(times) + 1) + pd.factorize(times)[0])[0]


def _varies_within(values: Array, groups: Ints) -> Bools:
    """Return whether each group has more than one distinct value."""
    return pd.Series(values).groupby(groups).nunique().to_numpy() > 1

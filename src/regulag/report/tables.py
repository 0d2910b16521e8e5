"""Encode tables for the report's script."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from regulag._display.labels import format_axis_title, to_natural_sort_key
from regulag.network.summary import format_delay
from regulag.report.glossary import get_title

DELAY_COLUMNS = ["delay", "delay_lower", "delay_upper"]
_TIME_COLUMNS = ("delay", "delay_text", "onset", "peak_time", "time")


def encode_table(
    table: pd.DataFrame,
    time_unit: str | None,
    hidden: Collection[str] = (),
    titles: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """Return the columns of `table` as JSON values. Text becomes codes into sorted levels.

    Args:
        table: The rows, in their default order. The index is not encoded.
        time_unit: The unit to add to the titles of time columns.
        hidden: The columns that appear only in the download.
        titles: Titles in place of the glossary's.
    """
    columns = []
    for key, column in table.rename(columns=str).items():
        term = str(key).removesuffix("_text")
        title = (titles or {}).get(key) or get_title(term)
        title = format_axis_title(title, time_unit if key in _TIME_COLUMNS else None)
        columns.append({"key": key, "term": term, "title": title, "hidden": key in hidden} | _encode(column))
    return columns


def categorize_delays(table: pd.DataFrame) -> pd.Categorical:
    """Format each distinct delay and interval in `table` once, with categories in order of delay."""
    groups = table.reindex(columns=DELAY_COLUMNS).groupby(DELAY_COLUMNS, dropna=False)
    labels = [None if np.isnan(delay[0]) else format_delay(*delay) for delay in groups.size().index]
    codes, categories = pd.factorize(np.array(labels, object))
    return pd.Categorical.from_codes(codes[groups.ngroup()], pd.Index(categories))


def round_numbers(values: Any) -> list[float | None]:
    """Return `values` with four significant digits, and None for those that are not finite."""
    distinct, inverse = np.unique(np.asarray(values, float), return_inverse=True)
    rounded = [float(f"{value:.4g}") if math.isfinite(value) else None for value in distinct.tolist()]
    return np.array(rounded, object)[inverse].tolist()


def _encode(column: pd.Series) -> dict[str, Any]:
    if column.dtype.kind == "f":
        return {"values": round_numbers(column.to_numpy(float, na_value=np.nan))}
    if column.dtype.kind in "iu":
        return {"values": column.to_numpy(object, na_value=None).tolist()}
    if column.dtype.kind == "b":
        return _encode(column.astype("Int8")) | {"levels": ["no", "yes"]}
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, levels = column.cat.codes.to_numpy(), list(map(str, column.cat.categories))
    else:
        text = column.astype("string")
        levels = sorted(text.dropna().unique(), key=to_natural_sort_key)
        codes = pd.Index(levels).get_indexer(text)
    return {"values": [None if code < 0 else code for code in codes.tolist()], "levels": levels}

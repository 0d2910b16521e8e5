"""Interpretation of the score, sign and flag columns of another tool's edge table."""

from __future__ import annotations

import logging
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regulag._utils.typing import Array, Bools, Floats
from regulag.errors import InputError
from regulag.io.tabular.numbers import to_numbers
from regulag.network.model import EDGE_TYPES

logger = logging.getLogger("regulag")

# Header patterns by role, most specific first: next to "TF", a column "source" names a database.
_HEADER_PATTERNS = {
    "source": ("regulator|regulatory|tf|transcriptionfactor", "source|src|from|parent|(gene|node)[1a]"),
    "target": ("target|regulated", "to|child|(gene|node)[2b]", "gene"),
    "score": (
        "score",
        "(edge)?weight|importance",
        "mor",
        "confidence|probability|value|strength|mi|corr?(elation)?",
    ),
    "sign": ("sign", "mor", "type|effect|mode|interaction|regulation"),
    "called": ("called",),
    "presence": (
        "(is|has|true)?(edge|link|interaction|regulation)s?|exists?|present|label|class|truth|gold.*|effect|input",
    ),
    "activation": ("(is)?(stimulation|activation|activator)",),
    "repression": ("(is)?(inhibition|repression|repressor)",),
    "label": ("(edge|row)?id|index|pmids?|pubmed(id)?s?|year|dist(ance)?.*|.*(start|end|position|length)",),
    "rank": ("rank|p|q|[pq]val(ue)?|padj|adjpval(ue)?|fdr",),
}
_SIGN_PATTERNS = {
    1: r"\+|-+>|activat.*|stimulat.*|induc.*|positive|up",
    -1: r"[-\u2212\u2013]|-+\||repress.*|inhibit.*|negative|down",
    0: r"\?|\+/?-|dual|unknown|regulates|interacts|p[pd]",
}
_FLAG_PATTERNS = {1: r"true|t|yes|1(\.0+)?", 0: r"false|f|no|0(\.0+)?"}
_NUMBER_PATTERN = r"(?i)([<>≤≥]=? *)?[-+\u2212]?[\d.,][\d.,e+-]*|na|nan|-?inf"
_SAMPLE_SIZE = 1000


def find_column(names: Iterable[Hashable], role: str, tier_count: int | None = None) -> Any:
    """Return the header that matches a role best, or None.

    Args:
        names: The headers.
        role: A key of `_HEADER_PATTERNS`.
        tier_count: Try only this many of the role's patterns, most specific first.
    """
    keys = {name: re.sub(r"[\W_]", "", str(name).lower()) for name in names}
    suffix = "(gene|node)?(name|id|symbol)?s?" if role in ("source", "target") else ""
    patterns = [f"({pattern}){suffix}" for pattern in _HEADER_PATTERNS[role][:tier_count]]
    return next((name for pattern in patterns for name in keys if re.fullmatch(pattern, keys[name])), None)


def parse_numbers(column: pd.Series) -> tuple[Floats, Bools]:
    """Return `column` as floats, and a mask of its non-numeric text. Text and missing cells become NaN.

    A bound such as `<0.001` is read as its number.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("float64").to_numpy(), np.zeros(len(column), bool)
    cells = column.astype(object)
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        cells = cells.map(
            lambda cell: "" if pd.isna(cell) else str(+cell if isinstance(cell, bool) else cell)
        )
    texts = pa.array(cells.to_numpy(object), pa.string())
    try:
        values, is_text = to_numbers([pc.replace_substring_regex(texts, r"^[<>≤≥]=? *([-\d.,])", r"\1")])
    except InputError as error:
        raise InputError(
            "The network has numbers such as 1,234, which may be decimals or thousands. Save it with decimal "
            "points and no thousands separators."
        ) from error
    return values[:, 0], is_text[:, 0]


def is_numeric_column(column: pd.Series) -> bool:
    """Return whether the first cells of `column` contain more numbers than text."""
    values, is_text = parse_numbers(column.head(_SAMPLE_SIZE))
    return bool((~np.isnan(values)).sum() > is_text.sum())


def is_value_column(column: pd.Series) -> bool:
    """Return whether `column` contains mostly weights, signs or flags, as opposed to names or headers."""
    column = column.head(_SAMPLE_SIZE)
    is_keyword = ~np.isnan(
        np.fmax(_decode_words(column, _SIGN_PATTERNS), _decode_words(column, _FLAG_PATTERNS))
    )
    is_number = column.astype(str).str.fullmatch(_NUMBER_PATTERN).to_numpy(bool)
    return bool(2 * (is_keyword | is_number).sum() > (column != "").sum())


def is_relation_column(column: pd.Series) -> bool:
    """Return whether every cell of `column` is an interaction type, such as "activates" or "->"."""
    return not np.isnan(_decode_words(column.head(_SAMPLE_SIZE), _SIGN_PATTERNS)).any()


def interpret_weights(weights: Floats) -> dict[str, Array]:
    """Score `weights` by magnitude, and call the nonzero ones. They are signed if any is negative."""
    sign = np.sign(np.nan_to_num(weights)) * (weights < 0).any()
    return {"score": np.abs(weights), "called": weights != 0, "sign": sign}


def interpret_edge_columns(table: pd.DataFrame, lists_all_pairs: bool) -> dict[str, Any]:
    """Derive `score`, `called` and `sign` from the columns of an edge table, and keep the others.

    Args:
        table: The columns other than the regulator and the target.
        lists_all_pairs: Whether there is a row for every pair of the table's regulators and targets, in
            which case a zero under an unknown header means that there is no edge.
    """
    numeric = [name for name in table if is_numeric_column(table[name])]
    roles = _assign_roles(table, numeric, lists_all_pairs)
    sign, called, rank = roles["sign"], roles["called"], roles["rank"]
    score = roles["evidence"] if roles["score"] is None else roles["score"]
    columns = _compute_scores(table, score, rank)
    columns["called"] |= roles["evidence"] is not None
    if sign is not None:
        signs = _parse_signs(table[sign])
        columns["sign"] = np.where(np.isnan(signs), columns["sign"], signs)
        is_only_value = score is None and rank is None and sign in numeric and list(table) == [sign]
        if sign == score and not lists_all_pairs:  # In a column of signs, a zero is an unknown sign.
            columns |= {
                "score": np.where(signs == 0, 1, columns["score"]),
                "called": np.ones(len(table), bool),
            }
        if is_only_value and sign != "sign" and (lists_all_pairs or find_column([sign], "presence")):
            columns["called"] = signs != 0
    elif None not in (flag_columns := (roles["activation"], roles["repression"])):
        activates, represses = (_decode_words(table[name], _FLAG_PATTERNS) == 1 for name in flag_columns)
        columns["sign"] = activates.astype(float) - represses
    if called is not None:
        flags = _decode_words(table[called], _FLAG_PATTERNS)
        _reject_invalid_cells(table[called], np.isnan(flags), "TRUE or FALSE")
        columns["called"] = flags == 1
    for name in table:
        if name in ("lag", "delay"):
            columns[name] = _require_numbers(table[name])
        elif isinstance(name, str) and name not in (score, sign, called, *columns, "source", "target"):
            columns[name] = _convert_extra_column(table[name]) if name in numeric else table[name].array
    if "lag" in columns:
        lag = np.nan_to_num(columns["lag"])
        _reject_invalid_cells(table["lag"], (lag != np.rint(lag)) | (np.abs(lag) >= 2**31), "an integer")
    return columns


def _assign_roles(table: pd.DataFrame, numeric: list[Any], lists_all_pairs: bool) -> dict[str, Any]:
    """Return the header for each role, or None. `evidence` is a score whose zeros are edges too."""
    roles = {role: find_column(table, role) for role in ("sign", "called", "activation", "repression")}
    scores = [name for name in table if name in numeric or name in ("score", "weight")]
    roles |= {"score": find_column(scores, "score"), "rank": find_column(numeric, "rank"), "evidence": None}
    unknown = [
        name
        for name in table.columns.difference([*roles.values(), *EDGE_TYPES], sort=False)
        if not _is_label_column(table[name]) and (name in numeric or is_value_column(table[name]))
    ]
    for name in unknown:  # The values determine the role.
        flags = None if name in numeric else _decode_words(table[name], _FLAG_PATTERNS)
        role = "score" if flags is None else "sign" if np.isnan(flags).all() else "called"
        superseding_roles = {"score": ("rank", "evidence"), "called": ("score", "evidence"), "sign": ()}[role]
        if any(roles[other] is not None for other in (role, *superseding_roles)):
            continue
        values = parse_numbers(table[name])[0] if flags is None else flags
        # A listed pair is an edge, unless the table is known to list non-edges too.
        is_presence = not isinstance(name, str) or find_column([name], "presence") is not None
        if is_presence or (lists_all_pairs and len(unknown) == 1) or not (values == 0).any():
            roles[role] = name
            continue
        logger.warning(
            "Every row of the network is read as an edge. If a zero or a no in column %r means that there "
            "is none, name that column 'called' or 'weight'.",
            name,
        )
        if (values % 1 > 0).any():
            roles["evidence"] = name
        elif roles["sign"] is None and (values < 0).any():
            roles["sign"] = name
    return roles


def _parse_signs(column: pd.Series) -> Floats:
    values, is_text = parse_numbers(column)
    if pd.api.types.is_numeric_dtype(column):
        return np.sign(values)
    signs = np.where(np.isnan(values), _decode_words(column, _SIGN_PATTERNS), np.sign(values))
    if str(column.name).lower() in ("sign", "mor"):
        _reject_invalid_cells(column, np.isnan(signs) & is_text, "+1, -1 or 0")
    return signs


def _is_label_column(column: pd.Series) -> bool:
    """Detect row numbers, PubMed identifiers (which have no header in TRRUST) and genomic positions."""
    if isinstance(column.name, str):
        return find_column([column.name], "label") is not None
    return column.head(_SAMPLE_SIZE).astype(str).str.fullmatch(r"\d{7,8}(;\d+)*").mean() > 0.9


def _compute_scores(table: pd.DataFrame, score: Hashable, rank: Hashable) -> dict[str, Array]:
    weights = np.ones(len(table)) if score is None else _require_numbers(table[score])
    columns = interpret_weights(weights)
    if score is None and rank is not None:
        columns["score"] = -_require_numbers(table[rank])  # Lower is better.
    elif str(score).lower() == "score" and ("called" in table or not np.isin(weights, (-1, 0, 1)).all()):
        columns |= {"score": weights, "sign": np.zeros(len(table))}  # Higher is better.
    return columns


def _decode_words(column: pd.Series, patterns: dict[int, str]) -> Floats:
    """Return the key of the pattern that each cell matches, or NaN."""
    codes, words = pd.factorize(column)
    values = np.full(len(words) + 1, np.nan)
    for value, pattern in patterns.items():
        values[:-1][[bool(re.fullmatch(pattern, str(word).strip().lower())) for word in words]] = value
    return values[codes]


def _require_numbers(column: pd.Series) -> Floats:
    values, is_text = parse_numbers(column)
    _reject_invalid_cells(column, is_text, "a number")
    return values


def _convert_extra_column(column: pd.Series) -> Any:
    """Parse a column of numeric text as floats. A column with a numeric type or other text is unchanged."""
    column = column.infer_objects()
    values, is_text = parse_numbers(column)
    return column.array if is_text.any() or pd.api.types.is_numeric_dtype(column) else values


def _reject_invalid_cells(column: pd.Series, is_invalid: Array, expected: str) -> None:
    if is_invalid.any():
        row, name = int(is_invalid.argmax()), column.name
        label = int(name) + 1 if isinstance(name, int | np.integer) else name
        raise InputError(
            f"Edge {row + 1} of the network has {str(column.iloc[row])!r} in column "
            f"{label!r}, which must be {expected}. Correct or remove it."
        )

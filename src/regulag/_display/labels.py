"""Text of labels and legends."""

import re

from regulag._utils.formatting import SIGN_LABELS, format_time

SIGN_LEGENDS = SIGN_LABELS | {0: "sign unknown"}
UNDIRECTED_SIGN_LEGENDS = {1: "positively associated", -1: "negatively associated", 0: "associated"}
_MAX_LABEL_LENGTH = 20


def format_label(name: str) -> str:
    """Return `name` on one line, with an ellipsis for its middle if it is too long to draw."""
    name, half = " ".join(name.split()), _MAX_LABEL_LENGTH // 2
    return name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: half - 1]}\u2026{name[-half:]}"


def to_natural_sort_key(name: str) -> str:
    """Return a key for `name` that ignores letter case and orders S2 before S10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def format_axis_title(quantity: str, unit: str | None) -> str:
    """Append `unit`, if known, to `quantity`, as in "Time (min)"."""
    return f"{quantity} ({unit})" if unit else quantity


def format_duration(duration: float, unit: str | None) -> str:
    """Format `duration` with its `unit`, if known, as in "10 min"."""
    return f"{format_time(duration)} {unit or ''}".rstrip()

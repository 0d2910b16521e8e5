"""Text formats that messages, summaries, plots and the report share."""

from collections.abc import Iterable

SIGN_LABELS = {1: "activates", -1: "represses", 0: "regulates"}


def format_names(names: Iterable[object], max_count: int = 5) -> str:
    """Quote the first `max_count` of `names`, and count the rest."""
    quoted = [repr(str(name)[:100]) for name in names]
    shown = ", ".join(quoted[:max_count])
    return f"{shown} and {len(quoted) - max_count:,} more" if len(quoted) > max_count else shown


def format_option(name: str) -> str:
    """Spell the keyword `name` together with its command-line flag."""
    return f"the option {name} (--{name.replace('_', '-')})"


def format_count(count: int, noun: str) -> str:
    """Join `count` and `noun`, as in "1 gene" and "1,200 genes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_time(time: float) -> str:
    """Format `time` with four significant digits, or as an integer from 1,000."""
    return f"{time:.0f}" if abs(time) >= 1000 else f"{time:.4g}"

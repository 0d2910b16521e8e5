"""Resolution of names such as "collectri" to built-in regulons."""

from typing import Any

from regulag import priors


def is_regulon_name(source: Any) -> bool:
    """Return whether `source` is the name of built-in regulons, in any letter case."""
    return isinstance(source, str) and source.lower() in priors.REGULON_NAMES


def resolve_regulons(source: Any, organism: str | None) -> Any:
    """Return the regulons of `organism` if `source` names them, and otherwise `source` itself."""
    return priors.load_regulons(source, organism) if is_regulon_name(source) else source

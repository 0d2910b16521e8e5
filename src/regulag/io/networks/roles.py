"""Detection of the regulator column and the target column of a table."""

import re
from collections.abc import Hashable
from itertools import product
from typing import Any

import pandas as pd

from regulag._utils.formatting import format_names
from regulag.design.column_names import is_gene_header
from regulag.errors import InputError
from regulag.io.networks.columns import find_column, is_numeric_column, is_relation_column, is_value_column

_ROLES = ("source", "target")
# Each group is named after its role. "Regulated by" comes first, because it denotes the regulator.
_ROLE_PATTERN = re.compile(
    r"\b(?:(?P<source>(?:regulated|targeted|controlled|bound|activated|repressed) by|regulat(?:ors?|ory|ing)"
    r"|regulons?|tfs?|(?:transcription |sigma )?factors?|activators?|repressors?|upstream|source)"
    r"|(?P<target>targets?|targeted|tgs?|regulated|regulatees?|regulates|downstream))\b"
)
_IDENTIFIER_QUALIFIER = re.compile(
    r"(gene|node|name|id|identifier|symbol|locus|loci|tag|orf|protein|accession|agi|entrez|ensembl|uniprot"
    r"|systematic|standard|common|putative|predicted|candidate|known|direct)s?"
)
_ATTRIBUTE_QUALIFIER = re.compile(
    r"(score|weight|rank|count|number|type|class|family|effect|mode|sign|evidence|reference|description"
    r"|function|expression|distance|site|motif|sequence|data|database|is|n)s?"
)
# The regulator is the bait of a pull-down assay, but the prey of a one-hybrid assay.
_AMBIGUOUS_HEADERS = ("bait", "prey")
# Match levels of a header, best first: "TF", "TF locus", "source", "TF (ChIP)" and "gene".
_EXACT, _QUALIFIED, _CONVENTIONAL, _PARTIAL, _GENERIC = range(5)


def find_roles(name: Hashable) -> list[str]:
    """Return the roles in the header `name`, in order. A word with a digit, such as TF1, is no role."""
    return list(dict.fromkeys(str(match.lastgroup) for match in _ROLE_PATTERN.finditer(_split_words(name))))


def find_endpoint_columns(table: pd.DataFrame) -> tuple[Any, Any]:
    """Return the regulator and target headers of `table`. Without role headers, the regulator is first."""
    sources, targets = (_match_columns(table, role) for role in _ROLES)
    pairs = product([*sources, None], [*targets, None])
    source, target = min(
        (pair for pair in pairs if pair[0] != pair[1] or pair[0] is None),
        key=lambda pair: _compute_pair_cost(pair, (sources.get(pair[0]), targets.get(pair[1]))),
    )
    if source is not None and target is not None:
        return source, target
    others = [name for name in table if name not in (source, target)]
    if target is None and table.shape[1] > 2 and is_relation_column(table.iloc[:, 1]):
        others = [name for name in others if name != table.columns[1]]  # as in SIF: A activates B
    if len(others) < (source is None) + (target is None):
        raise InputError(
            f"A network needs a column of regulators and one of targets, and has only {format_names(table)}. "
            "Name them source and target."
        )
    if source is None and target is None:
        pair = others[0], others[1]
        is_ambiguous = any(find_roles(name) or _split_words(name) in _AMBIGUOUS_HEADERS for name in pair)
    else:
        matched, levels = (target, targets) if source is None else (source, sources)
        # Prefer a column of the same type, which excludes row numbers and weights.
        other = min(
            others, key=lambda name: is_numeric_column(table[name]) != is_numeric_column(table[matched])
        )
        pair = (other, target) if source is None else (source, other)
        if levels[matched] == _GENERIC:  # A generic header must not override the default order.
            is_ambiguous = bool(find_roles(other)) or list(table).index(matched) < list(table).index(other)
        else:
            is_ambiguous = levels.get(other, _GENERIC) <= levels[matched]
    if is_ambiguous and not any(is_relation_column(table[name]) for name in pair):
        raise InputError(
            f"The headers {format_names(name for name in table if name in pair)} do not say which column "
            "contains the regulators and which the targets. Name them regulator and target."
        )
    return pair


def list_name_columns(table: pd.DataFrame, role: str) -> list[Any]:
    """Return the headers of `table` that denote a name or an identifier of the genes of `role`."""
    return [name for name in table if _get_match_level(name, role) not in (None, _PARTIAL)]


def has_role_headers(cells: pd.DataFrame) -> bool:
    """Return whether the first row of `cells` names both roles, even if TF or TG is also a gene below."""
    first, body = cells.iloc[0], cells.iloc[1:]
    sources, targets = (
        [column for column, name in first.items() if _get_match_level(name, role) in (_EXACT, _QUALIFIED)]
        for role in _ROLES
    )
    is_edge = is_value_column(first.iloc[2:3]) or any(first[index] in set(body[index]) for index in sources)
    return bool(sources and targets) and not is_edge


def is_possible_header(name: str) -> bool:
    """Return whether `name` denotes a role or an identifier type. TF and TG are also human genes."""
    has_role = bool(find_roles(name)) and name.upper() not in ("TF", "TG") and not re.search(r"\d", name)
    return has_role or is_gene_header(name) or name.lower() in _AMBIGUOUS_HEADERS


def _split_words(name: Hashable) -> str:
    """Convert punctuation and camel case to space-separated lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _list_qualifiers(name: Hashable) -> list[str]:
    return _ROLE_PATTERN.sub("", _split_words(name)).split()


def _get_match_level(name: Hashable, role: str) -> int | None:
    for tier_count, level in enumerate((_EXACT, _CONVENTIONAL, _GENERIC), 1):
        if find_column([name], role, tier_count) is not None:
            return level
    qualifiers = _list_qualifiers(name)
    if find_roles(name) != [role] or any(map(_ATTRIBUTE_QUALIFIER.fullmatch, qualifiers)):
        return None
    return _QUALIFIED if all(map(_IDENTIFIER_QUALIFIER.fullmatch, qualifiers)) else _PARTIAL


def _match_columns(table: pd.DataFrame, role: str) -> dict[Any, int]:
    """Return the match levels for `role`. Numbers under a partial match are attributes, not genes."""
    levels = {name: level for name in table if (level := _get_match_level(name, role)) is not None}
    return {
        name: level for name, level in levels.items() if level != _PARTIAL or not is_value_column(table[name])
    }


def _compute_pair_cost(pair: tuple[Any, Any], levels: tuple[int | None, int | None]) -> tuple[int, bool, int]:
    """Prefer the best match levels, and then two headers with the same identifier type."""
    source, target = (_GENERIC + 2 if level is None else level for level in levels)
    if target == _GENERIC and levels[0] is not None:
        target = _CONVENTIONAL  # Next to a regulator column, "gene" conventionally denotes the target.
    types_differ = _list_qualifiers(pair[0]) != _list_qualifiers(pair[1])
    level_cost = max(source, _QUALIFIED) + max(target, _QUALIFIED) + (levels[1] == _GENERIC)
    return level_cost, types_differ, source + target

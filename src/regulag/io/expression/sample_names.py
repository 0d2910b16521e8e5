"""Times, conditions and replicates that are encoded in sample names such as `WT_0h_rep1`."""

from __future__ import annotations

import re
from collections import Counter

from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.formatting import format_names, format_option
from regulag.design.column_names import LANE_SUFFIX
from regulag.design.time_labels import parse_label
from regulag.io.expression.sample_sheets import strip_file_suffixes
from regulag.io.expression.series_detection import try_parse_times
from regulag.io.tabular.header_detection import extract_time_labels

REPLICATE_MARKER = re.compile(
    r"(?i)(?:(?:bio(?:logical)?|tech(?:nical)?)[ _.-]?|(?<![a-z])|(?-i:(?=R)))"  # not the end of `prep1`
    r"rep(?:l|licate)?[ _.#-]?(\d+|[a-h])(?![a-z\d])|(?<![a-z\d])(?:b?r|(?-i:n))(\d+)(?![a-z\d])"
)
_AMOUNT = r"(?:(?<![^ _])-)?\d+(?:\.\d+)?"
_SUFFIX = r"m|min(?:ute)?s?|h|hrs?|hours?|d|days?|wks?|weeks?|[mhd]p[a-z]|[hd]a[fgipst]"
_PREFIX = r"tp?|time|[zc]t|d|day|week|wk"
_TIME_PATTERNS = (
    re.compile(rf"(?i)(?<!\d)(?:(?<![a-z])t)?{_AMOUNT}[ _-]?(?:{_SUFFIX})(?![a-z])"),
    re.compile(rf"(?i)(?<![a-z\d])(?:{_PREFIX})[ _]?{_AMOUNT}(?!\d|\.\d|[a-z]{{2}}|[hmd](?![a-z]))"),
)
_UNITLESS_ZERO = re.compile(r"(?i)(?<![^\W_])t?0+(?![^\W_])")
_AFFIXES = re.compile(rf"^X(?=\d+(\.\d+)?[a-z])|{LANE_SUFFIX}")  # R prefixes names that start with a digit
_MIN_TIME_COUNT = 3
_MAX_SAMPLE_COUNT = 2000  # more names are cell barcodes


def add_design_from_names(adata: AnnData, repeats: str | None, add_series: bool) -> None:
    """Set the time, series and replicate of each sample in place, if its name or GEO title encodes them.

    Args:
        adata: Data without a time column.
        repeats: `"replicates"` ignores the conditions, and `"series"` makes each replicate a series.
        add_series: Whether the names also define the series, instead of only the times.
    """
    if adata.n_obs > _MAX_SAMPLE_COUNT:
        return
    has_titles = "title" in adata.obs
    sources = (
        [adata.obs["title"]]
        if has_titles
        else [adata.obs_names, *(adata.obs[c] for c in adata.obs if str(c).lower() == "sample")]
    )
    fields = (
        _find_time_fields([_AFFIXES.sub("", strip_file_suffixes(str(name))) for name in names])
        for names in sources
    )
    if not (matches := next(filter(None, fields), None)):
        return
    labels = [match[0] for match in matches]
    times, unit = try_parse_times(extract_time_labels(labels) or labels, None)
    if has_titles and not unit:  # titles such as T1 are indices more often than times
        return
    conditions, replicates = _split_replicates(
        [f"{m.string[: m.start()]}_{m.string[m.end() :]}" for m in matches]
    )
    columns = {"time": times} | (
        {"replicate": replicates} if any(replicates) and "replicate" not in adata.obs else {}
    )
    if repeats == "series":
        conditions = [", ".join(filter(None, pair)) for pair in zip(conditions, replicates, strict=True)]
    note = f"The times were read from sample names such as {matches[-1].string!r}"
    if add_series and repeats != "replicates" and len(set(conditions)) > 1:
        columns["series"] = conditions
        note += f", as were the series {format_names(dict.fromkeys(conditions))}"
    adata.obs = adata.obs.assign(**columns)
    if unit:
        adata.uns[provenance.TIME_UNIT] = unit
    provenance.add_messages(
        adata, provenance.NOTES, f"{note}. To override this, set {format_option('samples')}."
    )


def _find_time_fields(names: list[str]) -> list[re.Match[str]] | None:
    """Return the time field of each of `names`, if exactly one field is a time that varies among them."""
    # The point after a replicate marker is replaced, so that `rep1.2h` is not 1.2 hours.
    names = [re.sub(r"(?i)((?:rep|(?<![a-z])r)\d+)\.", r"\1_", name) for name in names]
    fields = []
    for pattern in _TIME_PATTERNS:
        matches = [list(pattern.finditer(name)) for name in names]
        field_count = max(map(len, matches))
        for name, name_matches in zip(names, matches, strict=True):
            if len(name_matches) < field_count and (zero := _UNITLESS_ZERO.search(name)):
                name_matches[:] = sorted([*name_matches, zero], key=re.Match.start)
        if min(map(len, matches)) == field_count:
            fields += [list(field) for field in zip(*matches, strict=True)]
    varying = [field for field in fields if len({match[0] for match in field}) > 1]
    if len(varying) != 1:
        return None
    labels = {match[0] for match in varying[0]}
    # In WT.1.2h, the point may be a separator as well as a decimal mark.
    is_ambiguous = all(re.search(r"\.\d+[ _-]?[A-Za-z]", label) for label in labels)
    return (
        None
        if is_ambiguous or len(labels) < _MIN_TIME_COUNT or not all(map(parse_label, labels))
        else varying[0]
    )


def _split_replicates(names: list[str]) -> tuple[list[str], list[str]]:
    """Split `names`, from which the times were removed, into conditions and replicate labels."""
    markers = [REPLICATE_MARKER.search(name) for name in names]
    replicates = [match[1] or match[2] if match else "" for match in markers]
    fields = [
        re.findall(r"[^\s_.,;:()/-]+(?:\.\d+[A-Za-z]+)?", REPLICATE_MARKER.sub("_", name)) for name in names
    ]
    counts = Counter(field for parts in fields for field in set(parts))
    identifiers = {field for field, count in counts.items() if count == 1 and re.search(r"\d", field)}
    fields = [[field for field in parts if field not in identifiers] for parts in fields]
    while all(fields) and len({parts[-1] for parts in fields}) == 1:  # a common suffix, such as L001
        fields = [parts[:-1] for parts in fields]
    if not any(replicates) and all(fields):
        stems, suffixes = zip(*(re.findall(r"^(.*?)(\d*)$", parts[-1])[0] for parts in fields), strict=True)
        last = [parts[-1] for parts in fields]
        # Trailing letters label replicates, and leading letters label conditions.
        is_lettered = all(re.search(r"_.*[A-Ha-h]$", name) for name in names) and _is_enumeration(
            last, "abcdefgh"
        )
        is_lettered = is_lettered or {"I", "II"} <= set(last) <= {"I", "II", "III", "IV"}
        if is_lettered or (_is_enumeration(suffixes, "123456789") and (len(set(stems)) > 1 or not stems[0])):
            replicates = last if is_lettered else list(suffixes)
            fields = [
                [*parts[:-1], "" if is_lettered else stem] for parts, stem in zip(fields, stems, strict=True)
            ]
    return ["_".join(filter(None, parts)) for parts in fields], replicates


def _is_enumeration(labels: tuple[str, ...] | list[str], sequence: str) -> bool:
    """Whether `labels` are the first members of `sequence`, of which one may be absent."""
    distinct = {label.lower().lstrip("0") for label in labels}
    return distinct <= set(sequence[: len(distinct) + 1])

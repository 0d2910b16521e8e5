"""Report sections for the results of `rl.tl`, provided as objects or as saved files."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regulag._utils.formatting import format_count, format_names, format_time
from regulag.errors import InputError
from regulag.io.tabular import files
from regulag.io.tabular.text_writer import unescape_names
from regulag.report.tables import round_numbers

_DEFAULT_FDR = 0.1  # for files that hold only the table of genes
_MIN_FDR = 1e-300  # keeps the logarithm finite
_MAX_VOLCANO_GENES = 2_000
_MAX_KNOCKOUT_GENES = 15
_ERROR_COLUMNS = ["network", "no_regulators", "persistence", "mean_profile"]


@dataclass(frozen=True)
class Analysis:
    """The content of one section.

    Attributes:
        summary: The result in a sentence or two.
        tables: The tables by name, each with its identifying column first.
        chart: The JSON values of the section's chart, if it has one.
        warning: A statement for the top of the page, if the result calls for one.
    """

    summary: str
    tables: dict[str, pd.DataFrame]
    chart: dict[str, Any] = field(default_factory=dict)
    warning: str | None = None


def summarize_conditions(result: Any) -> Analysis:
    """Summarise `result`, which is that of `tl.compare_conditions` or its file."""
    members = _load_members(result)
    tables = _get_tables(members, "conditions", ["gene", "effect", "fdr"], "regulators")
    tables = {name: table.rename(columns={"effect": "difference"}) for name, table in tables.items()}
    about = dict(members["about"].to_numpy()) if "about" in members else dict(members)
    about |= dict(zip(("column", "tested", "reference"), members.get("contrast", ()), strict=False))
    fdr = float(about.get("fdr", _DEFAULT_FDR))
    counts = [
        f"{(table['fdr'] <= fdr).sum():,} of {format_count(table['fdr'].count(), f'tested {name[:-1]}')}"
        for name, table in tables.items()
    ]
    scope = "{tested} and {reference} ({column})".format(**about) if "tested" in about else "the conditions"
    summary = f"{' and '.join(counts)} differ between {scope} at a false discovery rate of {100 * fdr:g}%."
    if "basis" in (regulators := tables.get("regulators", pd.DataFrame())):
        activity_count = ((regulators["fdr"] <= fdr) & (regulators["basis"] == "activity")).sum()
        summary += f" Of those regulators, {activity_count:,} differ in activity, and the rest in expression."
    top = tables["genes"].nsmallest(_MAX_VOLCANO_GENES, "fdr").dropna(subset="fdr")
    chart = {
        "names": top["gene"].tolist(),
        "difference": round_numbers(top["difference"]),
        "significance": (-np.log10(top["fdr"].clip(lower=_MIN_FDR))).round(6).tolist(),
        "threshold": round(-np.log10(max(fdr, _MIN_FDR)), 6),
    }
    return Analysis(summary, dict(reversed(tables.items())), chart)


def summarize_validation(result: Any) -> Analysis:
    """Summarise `result`, which is that of `tl.cross_validate` or its file."""
    tables = _get_tables(_load_members(result), "validation", ["gene", "gain", *_ERROR_COLUMNS], "total")
    genes = tables["genes"]
    summary = (
        f"It beats the baselines for {(genes['gain'] > 0).sum():,} of {format_count(len(genes), 'gene')}."
    )
    if "total" not in tables:
        return Analysis(
            f"The network was tested on held-out data. {summary} An .xlsx file also holds the total.", tables
        )
    total = tables.pop("total").iloc[0]
    gain = f"gain {total['gain']:.1%}, 95% interval {total['gain_lower']:.1%} to {total['gain_upper']:.1%}"
    has_gain = total["gain_lower"] > 0
    comparison = "better" if has_gain else "no better"
    conclusion = f"The network predicts held-out data {comparison} than the best baseline ({gain})."
    return Analysis(
        f"{conclusion} {summary}", tables, total[_ERROR_COLUMNS].to_dict(), None if has_gain else conclusion
    )


def summarize_knockout(result: Any) -> Analysis:
    """Summarise `result`, which is that of `tl.predict_knockout` or its file."""
    table = _get_tables(_load_members(result), "knockout", ["gene", "change", "lower", "upper", "perturbed"])[
        "genes"
    ]
    scope = "at steady state"
    if "time" in table:
        scope = f"at the last predicted time, {format_time(table['time'].max())}"
        table = table[table["time"] == table["time"].max()].drop(columns="time")
    table = table.sort_values("change", key=abs, ascending=False, kind="stable")
    is_perturbed = table["perturbed"].astype(bool)
    perturbations = [
        f"{'over-expression' if row.change > 0 else 'knock-out'} of {row.gene}"
        for row in table[is_perturbed].itertuples()
    ]
    table = table[~is_perturbed].drop(columns="perturbed")
    up_count, down_count = (table["lower"] > 0).sum(), (table["upper"] < 0).sum()
    summary = (
        f"After {' and '.join(perturbations) or 'the perturbation'}, the model predicts "
        f"{format_count(down_count, 'gene')} down and {up_count:,} up {scope}, counting the intervals that "
        "exclude zero."
    )
    top = table.head(_MAX_KNOCKOUT_GENES)
    chart = {name: round_numbers(top[name]) for name in ("change", "lower", "upper")}
    return Analysis(summary, {"genes": table}, chart | {"names": top["gene"].tolist()})


def _load_members(result: Any) -> Mapping[str, Any]:
    """Return the tables and other attributes of `result` by name."""
    if isinstance(result, str | os.PathLike):
        return _read_tables(Path(result))
    if isinstance(result, pd.DataFrame):
        return {"genes": result}
    return result if isinstance(result, Mapping) else getattr(result, "__dict__", {})


def _get_tables(
    members: Mapping[str, Any], keyword: str, columns: list[str], other: str = ""
) -> dict[str, pd.DataFrame]:
    """Return the table `genes`, which must have `columns`, and the table `other` if it has rows."""
    tables = {}
    for name in ("genes", other):
        table = members.get(name)
        table = table.to_frame().T if isinstance(table, pd.Series) else table
        if isinstance(table, pd.DataFrame) and len(table):
            tables[name] = table.reset_index(drop=table.index.name is None)
    if missing := [name for name in columns if name not in tables.get("genes", ())]:
        raise InputError(
            f"{keyword} has no table of genes with the columns {format_names(missing, 10)}. Pass the result "
            "of the matching rl.tl function, or the file that it was written to."
        )
    return tables


def _read_tables(path: Path) -> dict[str, pd.DataFrame]:
    """Read the tables that `write_tables` saved. The first is named `genes`."""
    extension = files.get_extension(path)
    with files.translate_read_errors(path, "a saved result") as file:
        if extension in files.WORKBOOK_EXTENSIONS:
            names = files.list_worksheets(file, include_all=True)
            tables = {name: _parse_table(files.read_worksheet(file, name), "\t") for name in names}
            return {"genes": tables[names[0]]} | tables
        if extension in files.ARROW_EXTENSIONS:
            return {"genes": files.read_arrow(file).to_pandas()}
        table = _parse_table(files.read_text(file), "," if extension == ".csv" else "\t")
    if extension == ".csv" and "gene" in table:
        table["gene"] = unescape_names(table["gene"])
    return {"genes": table}


def _parse_table(text: str, separator: str) -> pd.DataFrame:
    """Parse `text`, in which names such as NA and 2310009E13 remain strings."""
    dtypes = {"gene": str, "regulator": str}
    return pd.read_csv(io.StringIO(text), sep=separator, dtype=dtypes, keep_default_na=False, na_values=[""])

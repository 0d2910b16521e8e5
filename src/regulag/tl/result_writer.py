"""One writer for every result of `regulag.tl`, shared by the command line and the R package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from regulag.io.tabular.table_writer import write_tables


def write_result(result: Any, path: str | Path) -> None:
    """Save a result of `regulag.tl`. A workbook holds all of its tables, and other formats the first.

    Args:
        result: A table, an object with a `write` method, or an activity as an AnnData.
        path: A table file or workbook or, for an activity, an .h5ad file.
    """
    if isinstance(result, pd.DataFrame):
        write_tables(result, path)
    elif hasattr(result, "write_h5ad"):
        _write_activity(result, path)
    else:
        result.write(path)


def _write_activity(activity: Any, path: str | Path) -> None:
    from regulag.io.expression.writer import write

    if Path(path).suffix.lower() == ".h5ad":
        write(activity, path)
        return
    tables = {
        "regulators": activity.var.rename_axis("regulator"),
        "activity": activity.to_df().T.rename_axis("regulator"),
        "standard_error": activity.to_df("standard_error").T.rename_axis("regulator"),
        "samples": activity.obs.rename(columns={"sample": "obs:sample"}).rename_axis("sample"),
    }
    write_tables(tables, path)

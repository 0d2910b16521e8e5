"""Excel workbook export."""

from pathlib import Path

import numpy as np
import pandas as pd

from regulag.io.tabular.table_writer import MAX_WORKSHEET_ROWS, write_worksheets
from regulag.network import Network
from regulag.network.regulator_ranking import describe_evidence
from regulag.network.selection import drop_model_columns
from regulag.network.summary import list_summary_fields


def write_workbook(net: Network, path: Path) -> None:
    """Write the edges, regulator ranking, gene table, design and metadata of `net` to `path`."""
    edges = drop_model_columns(net.edges)
    rows = [("method", net.method), ("directed", net.directed), ("time_unit", net.time_unit)]
    rows += net.parameters.items()
    if len(edges) >= MAX_WORKSHEET_ROWS:
        kept_rows = np.argsort(~edges["called"].to_numpy(), kind="stable")[: MAX_WORKSHEET_ROWS - 1]
        rows.append(("edges omitted (worksheet row limit)", len(edges) - len(kept_rows)))
        edges = edges.iloc[np.sort(kept_rows)]
    rows += [("preparation", step) for step in net.info.get("preparation", ())]
    rows += [(label.lower(), text) for label, text in list_summary_fields(net) if label != "Preparation"]
    rows += [("resource", ", ".join(entry.values())) for entry in net.info.get("resources", ())]
    rows += [("evidence", describe_evidence(net)), ("methods", net.describe_methods())]

    worksheets = {"edges": edges, "regulators": net.regulators().reset_index()}
    if net.gene_table is not None:
        worksheets["genes"] = drop_model_columns(net.gene_table).reset_index()
    if all_series := net.info.get("design", {}).get("series"):
        design = pd.DataFrame(all_series)[["name", "times", "replicates"]].explode(["times", "replicates"])
        worksheets["design"] = design.rename(columns={"name": "series", "times": "time"})
    worksheets["about"] = pd.DataFrame(rows, columns=["item", "value"], dtype=object)
    write_worksheets(worksheets, path)

"""Files that quantify one sample, as HTSeq, STAR, salmon, kallisto, RSEM and StringTie write them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.formatting import format_option
from regulag.design import column_names as headers
from regulag.io.expression.long_table import select_value_column
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.orientation import parse_table
from regulag.io.tabular.header_detection import is_data_row
from regulag.io.tabular.typed_table import TypedTable

VALUE_COLUMN = "regulag_value_column"  # in `uns`: the column that was read, if the file has several
_STRANDS = ["unstranded", "forward", "reverse"]
_MIN_STRAND_FRACTION = 0.8  # of the reads in both strand columns; unstranded libraries have about 0.5
_MAX_COLUMN_COUNT = 20
_UNNAMED_VALUE = "expression"
_is_count_header = headers.HeaderPattern(r"(est|expected|raw|read)?counts?|(num)?reads")
_is_quantity_header = headers.HeaderPattern(
    rf"{_is_count_header.regex}|(pme)?(tpm|[fr]pkm|cpm)(uq)?(unstranded|ci.*bound|conf(lo|hi)|coefficient.*)?"
    r"|cov(erage)?|isopct.*|posterior.*count"
    rf"|{_UNNAMED_VALUE}|unstranded|stranded(first|second)"
)


def parse_single_sample(table: TypedTable, options: LayoutOptions) -> AnnData | None:
    """Read `table` with `options` as one sample named after its file, or return None for other layouts."""
    if options.genes_in == "columns" or len(table.header) > _MAX_COLUMN_COUNT or not len(table.values):
        return None
    table = _add_missing_header(table)
    numeric = np.flatnonzero(table.is_numeric & ~np.isnan(table.values).all(axis=0)).tolist()
    other = (headers.is_annotation_header, headers.is_gene_header, headers.is_index_header)
    numeric = [j for j in numeric if not headers.match_any(table.header[j], *other)]
    quantities = [j for j in numeric if table.header[j] != "Reference"]  # StringTie's chromosome
    is_quantity = [_is_quantity_header(table.header[j]) or table.header[j] in _STRANDS for j in quantities]
    if not quantities or not all(is_quantity) or len(set(table.header)) < len(table.header):
        return None
    counts, tpm, fpkm = (
        [j for j in quantities if is_header(table.header[j])]
        for is_header in (_is_count_header, headers.HeaderPattern("tpm"), headers.HeaderPattern("fpkm"))
    )
    candidates = counts or tpm or fpkm or quantities
    if len(quantities) >= 3 and table.header[quantities[0]] == _STRANDS[0]:
        candidates = [_detect_strand(table, quantities[:3])]
    column = select_value_column(
        table, quantities if options.value_column else candidates, options.value_column
    )
    header = {j: name for j, name in enumerate(table.header) if j not in numeric} | {column: table.name}
    adata = parse_table(table.replace_header(header, 0), replace(options, genes_in="rows"))
    if column in counts or table.header[column] in _STRANDS:
        adata.uns[provenance.VALUE_TYPE] = "counts"  # estimated counts are fractional
    if len(quantities) > 1:
        adata.uns[VALUE_COLUMN] = table.header[column]
        note = f"Read the column {table.header[column]!r}. For another, set {format_option('value_column')}."
        provenance.add_messages(adata, provenance.NOTES, *([] if options.value_column else [note]))
    return adata


def _add_missing_header(table: TypedTable) -> TypedTable:
    """Name the columns of a headerless file: STAR's three strands, or HTSeq's attributes and count."""
    first, *attributes, last = [*table.header, ""][: max(len(table.header), 2)]
    if table.is_headerless or not is_data_row(first, [last]):
        return table
    if first == "N_unmapped" and len(attributes) == 2 and np.ptp(table.values[0, 1:]) == 0:
        names = _STRANDS  # the unassigned reads are equal for each strand, unlike in merged samples
    elif not (table.is_numeric[1:-1] & ~np.isnan(table.values[:, 1:-1]).all(axis=0)).any():
        names = [*(f"attribute{k + 1}" for k in range(len(attributes))), _UNNAMED_VALUE]
    else:
        return table
    return table.demote_header().replace_header(dict(enumerate(["gene", *names])), 0)


def _detect_strand(table: TypedTable, columns: list[int]) -> int:
    """Select among the unstranded, forward and reverse `columns` by the reads assigned to genes."""
    is_gene = [not name.startswith("N_") for name in table.get_text(0)]
    totals = np.nansum(table.values[is_gene][:, columns[1:]], axis=0)
    is_stranded = totals.max() > _MIN_STRAND_FRACTION * totals.sum()
    return columns[1 + int(totals.argmax())] if is_stranded else columns[0]

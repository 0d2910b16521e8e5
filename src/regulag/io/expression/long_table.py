"""Long tables, which repeat each gene in one row per sample."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import limits
from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Array, Ints
from regulag.design import column_names as headers
from regulag.design.time_labels import is_time_header
from regulag.errors import InputError
from regulag.io.expression.metadata_detection import drop_summary_rows, find_metadata_columns
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.orientation import parse_table
from regulag.io.expression.sample_names import REPLICATE_MARKER
from regulag.io.tabular.header_detection import extract_time_labels
from regulag.io.tabular.typed_table import TypedTable

_MAX_COLUMN_COUNT = 60
_MAX_DISTINCT_FRACTION = 0.75  # of the gene names; a wide table may also have some duplicates
_MIN_LABEL_AGREEMENT = 0.95  # of the rows; a column with less describes measurements, such as a flag
_is_key_header = headers.HeaderPattern(
    rf"{headers.is_gene_header.regex}|variable|(target|mirna|protein|tf|assay)(id|name)?"
)


def parse_long_table(table: TypedTable, options: LayoutOptions) -> AnnData | None:
    """Pivot `table` to samples by genes with `options`, or return None if it is not a long table."""
    if len(table.header) > _MAX_COLUMN_COUNT or options.genes_in or not table.values.size:
        return None
    if not (roles := _find_roles(table, options)):
        return None
    table, (gene_column, numeric) = drop_summary_rows(table, options), roles
    names = table.get_text(gene_column)
    gene_codes, genes = pd.factorize(np.array(names, dtype=object))
    has_time = bool(table.find_columns(is_time_header))
    if len(genes) > _MAX_DISTINCT_FRACTION * len(names) or set(genes) & set(table.header):
        return None  # the second case is a row per sample, with a column that names a perturbed gene
    others = sorted(
        {*range(len(table.header))}
        - {gene_column, *numeric, *table.find_columns(headers.is_deviation_header)}
    )
    labels = pd.DataFrame(
        {table.header[j]: table.get_text(j) for j in others if table.header[j]}, dtype=object
    )
    counts = labels.nunique()
    annotations = [name for name in labels if counts[name] > 1 and _is_determined(labels[name], gene_codes)]
    # A label of samples occurs with many genes, unlike a well or a transcript.
    max_label_count = len(names) / max(len(genes) / 2, 2)
    keys = [name for name in labels if name not in annotations and counts[name] <= max_label_count]
    if not keys or any(headers.is_sample_header(name) and counts[name] == len(names) for name in labels):
        return None
    if "" in genes:
        raise InputError(f"{table.locate_row(names.index(''))} has no gene name. Add it, or delete the row.")
    sample_codes = _encode_samples(labels[keys], gene_codes, genes, table.name)
    obs = _collect_sample_labels(labels[keys], sample_codes)

    if not options.value_column and (
        level := _parse_value_headers([table.header[j] for j in numeric], has_time)
    ):
        obs = obs.merge(pd.DataFrame(level), how="cross")
    else:
        # Per-gene and per-sample numbers, such as a length or a library size, are not expression values.
        groupings = () if options.value_column else (gene_codes, sample_codes)
        varying = [j for j in numeric if not any(_is_determined(table.values[:, j], c) for c in groupings)]
        numeric = [select_value_column(table, varying or numeric, options.value_column)]
    limits.check_dense_size(len(obs), len(genes))
    values = np.full((sample_codes.max() + 1, len(numeric), len(genes)), np.nan)
    values[sample_codes, :, gene_codes] = table.get_numbers(numeric)
    wide = pd.concat(
        [obs.reset_index(drop=True), pd.DataFrame(values.reshape(len(obs), -1), columns=genes)], axis=1
    )
    wide_options = replace(
        options,
        genes_in="columns",
        gene_column=None,
        has_schema=True,
        repeats=options.repeats or "replicates",
    )
    adata = parse_table(TypedTable.from_frame(wide, table.name, None, True), wide_options)
    var = labels[annotations].set_axis(names)
    adata.var = var[~var.index.duplicated()].loc[adata.var_names]
    return adata


def select_value_column(table: TypedTable, candidates: list[int], requested: str | None) -> int:
    """Return the column `requested` among the `candidates` of `table`, or else the only candidate."""
    matches = [j for j in candidates if requested is None or table.header[j].lower() == requested.lower()]
    if len(matches) != 1:
        raise InputError(
            f"{table.name} has the value columns {format_names((table.header[j] for j in candidates), 12)}. "
            f"Set {format_option('value_column')} to one of them, or, if they are genes, set "
            f"{format_option('genes_in')} to 'columns'."
        )
    return matches[0]


def _find_roles(table: TypedTable, options: LayoutOptions) -> tuple[int, list[int]] | None:
    """Return the gene column and the candidate value columns, if the header is that of a long table."""
    # A numeric column holds gene identifiers only under a header such as `gene_id`: TF may be a gene.
    keys = [
        j
        for j in table.find_columns(_is_key_header)
        if not table.is_numeric[j] or headers.is_gene_header(table.header[j])
    ]
    if requested := options.gene_column:
        keys = table.find_columns(lambda name: name.lower() == requested.lower())
    # Here `reads` and `mean` label values, whereas beside gene columns they are metadata.
    is_value = headers.match_headers(table.header, headers.is_value_header, headers.is_mean_header)
    is_candidate = table.is_numeric & ~headers.match_headers(table.header, headers.is_deviation_header)
    is_candidate[[j for j in find_metadata_columns(table, options) if not is_value[j]] + keys] = False
    requested_value = options.value_column and options.value_column.lower()
    is_requested = np.array([name.lower() == requested_value for name in table.header])
    numeric = np.flatnonzero(is_candidate | is_requested).tolist()
    has_sample_label = any(map(_is_sample_label, table.header))
    if keys:
        is_long = has_sample_label or is_value[numeric].any() or is_requested.any()
        return (keys[0], numeric) if is_long and numeric else None
    # One value header among many columns may be a gene, such as CPM.
    has_values = 2 * is_value[numeric].sum() > len(numeric) or (len(numeric) == 1 and has_sample_label)
    if not (has_values or is_requested.any()):
        return None
    text = [j for j in np.flatnonzero(~table.is_numeric).tolist() if not _is_sample_label(table.header[j])]
    text = [j for j in text if not options.is_listed_sample(table.get_column(j)[0])]
    counts = {j: count for j in text if 1 < (count := table.get_column(j).nunique()) < len(table.values)}
    return (max(counts, key=counts.__getitem__), numeric) if counts else None


def _is_sample_label(name: str) -> bool:
    predicates = (headers.is_sample_header, headers.is_design_header, headers.is_group_header)
    return headers.match_any(name, is_time_header, *predicates)


def _parse_value_headers(names: list[str], has_time: bool) -> dict[str, list[str]] | None:
    """Return a column of sample metadata, if the headers `names` of the values are replicates or times."""
    if all(map(REPLICATE_MARKER.fullmatch, names)):
        return {"replicate": names}
    return {"time": times} if not has_time and (times := extract_time_labels(names)) else None


def _is_determined(column: pd.Series | Array, codes: Ints) -> bool:
    """Whether `column` is constant among the rows of each value of `codes`."""
    values = pd.factorize(column)[0]
    return bool((values == values[np.unique(codes, return_index=True)[1]][codes]).all())


def _collect_sample_labels(labels: pd.DataFrame, sample_codes: Ints) -> pd.DataFrame:
    """Return each sample's most frequent `labels`, so that one misspelt cell does not lose a column."""
    obs = pd.DataFrame(index=range(sample_codes.max() + 1))
    for name, cells in labels.items():
        counts = pd.DataFrame({"sample": sample_codes, "label": cells}).value_counts().reset_index()
        modes = counts.drop_duplicates("sample").sort_values("sample")
        if modes["count"].sum() >= _MIN_LABEL_AGREEMENT * len(cells):
            obs[name] = modes["label"].to_numpy()
    return obs


def _encode_samples(labels: pd.DataFrame, gene_codes: Ints, genes: Array, source: str) -> Ints:
    """Number the samples. Rows that repeat a gene under the same `labels` are replicates."""
    # Other columns, such as detection flags, may vary within a sample. They count only if they are required.
    keys = [name for name in labels if _is_sample_label(name)]
    is_sufficient = keys and not labels[keys].assign(_gene=gene_codes).duplicated().any()
    codes = labels.groupby(keys if is_sufficient else list(labels), sort=False).ngroup().to_numpy()
    occurrences = pd.Series(codes).groupby([codes, gene_codes]).cumcount().to_numpy()
    codes = pd.factorize(occurrences * len(codes) + codes)[0]
    if (is_duplicate := (occurrences > 0) & (2 * np.bincount(codes)[codes] <= len(genes))).any():
        raise InputError(
            f"{source} has more than one row per sample for the gene "
            f"{format_names(pd.unique(genes[gene_codes[is_duplicate]]))}. Keep one of each, or select a "
            f"column of unique identifiers with {format_option('gene_column')}."
        )
    return codes

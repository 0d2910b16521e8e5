"""Renaming of genes, transcripts and probes to symbols with an annotation."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulag._utils import provenance
from regulag._utils.formatting import format_names
from regulag._utils.typing import Ints
from regulag.design.column_names import format_gene_name
from regulag.errors import InputError
from regulag.io.gene_models import GENE_MODEL_EXTENSIONS, read_gene_models
from regulag.io.tabular.files import ARROW_EXTENSIONS, get_extension, read_arrow
from regulag.io.tabular.reader import read_table
from regulag.network.gene_matching import GENE_ID_COLUMN, GENE_ID_SEPARATOR, GeneMatcher, get_gene_ids

_SYMBOL_HEADERS = (r"[a-z]*symbols?", r"(external|associated|standard)?(gene)?names?|standard")
_MISSING_VALUES = ["", "NA", "N/A", "#N/A", "-", "---"]
_MULTIPLE_SYMBOLS = "///"  # Affymetrix joins the symbols of a cross-hybridising probe set with this.
_MAX_LOG_VALUE = 30


def annotate_genes(adata: AnnData, annotation: Any) -> AnnData:
    """Return a copy of the data with one column per gene, named by symbol.

    Values of several transcripts or probes of one gene are summed if they are on a linear scale. On a
    logarithmic scale, the one with the highest mean is kept. An identifier without exactly one symbol
    remains the gene's name. `var["gene_id"]` has each gene's identifiers, joined by semicolons.

    Args:
        adata: Samples by genes. A gene that is already named by its symbol only receives `gene_id`.
        annotation: A GTF or GFF3 file, a table or file with columns of identifiers and symbols, or a
            mapping from identifier to symbol.
    """
    table = _load_annotation(annotation)
    symbol_column = _find_symbol_column(table)
    names = adata.var_names.tolist()
    symbol_matches = _match_column(table[symbol_column], names)
    other_names = [name for name in names if name not in symbol_matches]
    id_matches = {
        column: _match_column(table[column], other_names) for column in table.columns.drop(symbol_column)
    }
    id_column = max(id_matches, key=lambda column: len(id_matches[column]))
    if not symbol_matches and not id_matches[id_column]:
        raise InputError(
            f"annotation has none of the data's genes, which are {format_names(names)}. It has "
            f"{format_names(table[id_column].dropna().unique())}. Use the annotation of the same organism "
            "and identifier type."
        )
    pairs = table[[id_column, symbol_column]].dropna().drop_duplicates()
    unique_pairs = pairs.drop_duplicates(id_column, keep=False).to_numpy()
    symbol_by_id = {key: symbol for key, symbol in unique_pairs if _MULTIPLE_SYMBOLS not in symbol}
    symbols = {name: symbol_by_id[key] for name, key in id_matches[id_column].items() if key in symbol_by_id}
    # A gene that is already named by its symbol takes its identifiers from the data, or else the annotation.
    ids_by_symbol = _join_ids(pairs.to_numpy())
    known_ids = {name: ids_by_symbol.get(symbol, name) for name, symbol in symbol_matches.items()}
    if (existing_ids := get_gene_ids(adata.var)) is not None:
        known_ids |= existing_ids.dropna().astype(str).to_dict()
    ids = [name if name in symbols else known_ids.get(name, name) for name in names]
    result = _rename_genes(adata.to_memory() if adata.isbacked else adata, symbols, ids)
    if 2 * (count := len(symbols) + len(symbol_matches)) < len(names):
        note = f"The annotation has a symbol for only {count:,} of {len(names):,} identifiers."
        provenance.add_messages(result, provenance.NOTES, f"{note} The others remain the genes' names.")
    return result


def _match_column(column: pd.Series, names: list[str]) -> dict[str, str]:
    return GeneMatcher(column.dropna().unique()).map_names(names)


def _load_annotation(source: Any) -> pd.DataFrame:
    """Return the annotation as a table of strings, with unique headers and None for missing values."""
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        if get_extension(path) in GENE_MODEL_EXTENSIONS:
            source = read_gene_models(path).dropna(axis="columns", how="all")
        elif get_extension(path) in ARROW_EXTENSIONS:
            source = read_arrow(path)
        else:
            # The first row is also kept as data, in case the file has no header.
            cells = read_table(path).to_frame(header=False)
            source = cells.set_axis(cells.iloc[0], axis="columns")
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["id", "symbol"])
    table = source.to_pandas() if hasattr(source, "to_pandas") else source
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"annotation must be a file, a table or a mapping, and is a {type(source).__name__}."
        )
    if table.index.dtype.kind == "O" or table.index.name is not None:
        table = table.reset_index(allow_duplicates=True)
    if table.shape[1] < 2:
        raise InputError(
            f"annotation needs columns of identifiers and symbols, and has {format_names(table)}."
        )
    headers = [
        f"{name} ({index + 1})" if name in table.columns[:index] else name for index, name in enumerate(table)
    ]
    table = table.set_axis(headers, axis="columns")
    table = table.astype(object).map(lambda cell: format_gene_name(cell).strip(), na_action="ignore")
    return table.astype(object).where(table.notna() & ~table.isin(_MISSING_VALUES), None)


def _find_symbol_column(table: pd.DataFrame) -> Any:
    for pattern in _SYMBOL_HEADERS:
        for name in table:
            if re.fullmatch(pattern, re.sub(r"[\W_]", "", str(name).lower())):
                return name
    if table.shape[1] > 2:
        raise InputError(
            f"annotation has the columns {format_names(table)}. Name the one with the symbols 'symbol'."
        )
    # Identifiers consist largely of digits. If both columns do, the second is the gene of a transcript.
    texts = ("".join(column.dropna()) for _, column in table.head(1000).items())
    first, second = (sum(map(str.isdigit, text)) / max(len(text), 1) for text in texts)
    return table.columns[0 if first < second - 0.15 else 1]


def _join_ids(pairs: Iterable[Any]) -> dict[str, str]:
    """Group pairs of an identifier and a gene by gene."""
    groups: dict[str, list[str]] = {}
    for identifier, gene in pairs:
        groups.setdefault(gene, []).append(identifier)
    return {gene: GENE_ID_SEPARATOR.join(group) for gene, group in groups.items()}


def _rename_genes(adata: AnnData, symbols: dict[str, str], ids: list[str]) -> AnnData:
    new_names = pd.Index([symbols.get(name, name) for name in adata.var_names], dtype=str)
    codes, genes = pd.factorize(new_names)
    var = adata.var.iloc[np.unique(codes, return_index=True)[1]].set_axis(genes)
    var = var.assign(**{GENE_ID_COLUMN: genes.map(_join_ids(zip(ids, new_names, strict=True)))})
    result = AnnData(obs=adata.obs.copy(), var=var, obsm=dict(adata.obsm), uns=dict(adata.uns))
    result.X = None if adata.X is None else _aggregate_columns(adata.X, codes)
    result.layers.update({name: _aggregate_columns(layer, codes) for name, layer in adata.layers.items()})
    if "perturbed" in result.obs:
        result.obs["perturbed"] = result.obs["perturbed"].map(lambda name: symbols.get(name, name))
    step = f"Named {len(symbols):,} of {len(ids):,} identifiers by their gene symbol."
    if merged_count := int((np.bincount(codes) > 1).sum()):
        matrices = [matrix for matrix in (adata.X, *adata.layers.values()) if matrix is not None]
        rules = {False: "summed the linear values", True: "kept the log values with the highest mean"}
        applied = " and ".join(dict.fromkeys(rules[_is_logarithmic(matrix)] for matrix in matrices))
        step += f" For the {merged_count:,} of {len(genes):,} genes with several identifiers, {applied}."
    if symbols:
        provenance.add_messages(result, provenance.PREPARATION, step)
    return result


def _is_logarithmic(matrix: Any) -> bool:
    values = matrix.data if sparse.issparse(matrix) else np.asarray(matrix)
    is_small = np.nanmax(values, initial=0) <= _MAX_LOG_VALUE
    return bool((values < 0).any() or (is_small and (values % 1 > 0).any()))


def _aggregate_columns(matrix: Any, codes: Ints) -> Any:
    """Return one column per distinct code, in the order of the codes."""
    if codes.max() + 1 == len(codes):
        return matrix.copy()
    if _is_logarithmic(matrix):
        means = np.ravel(matrix.mean(axis=0)) if sparse.issparse(matrix) else pd.DataFrame(matrix).mean()
        best = pd.Series(means).fillna(-np.inf).groupby(codes).idxmax().to_numpy()
        return (matrix.tocsr() if sparse.issparse(matrix) else np.asarray(matrix))[:, best]
    return matrix @ sparse.csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))

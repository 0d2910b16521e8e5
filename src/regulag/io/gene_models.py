"""Extraction of identifiers and symbols from GTF and GFF3 files."""

from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from regulag.io.tabular.files import translate_read_errors

GENE_MODEL_EXTENSIONS = (".gtf", ".gff", ".gff3")
_COLUMNS = ["sequence", "source", "feature", "start", "end", "score", "strand", "phase", "attributes"]
_ID_ATTRIBUTES = ["gene_id", "ID", "transcript_id", "locus_tag"]
_SYMBOL_ATTRIBUTES = ["gene_name", "gene_symbol", "gene"]
_SUBFEATURE_PATTERN = "(?i)^(exon|cds|intron|.*utr|.*_codon|biological_region)$"
_BLOCK_SIZE = 2**24


def read_gene_models(path: str | Path) -> pd.DataFrame:
    """Return one column per identifier type of the GTF or GFF3 file `path`, and the column `symbol`.

    A transcript has the symbol of its gene. A gene without a symbol has its identifier in that column.
    """
    with translate_read_errors(path, "GTF or GFF3") as file:
        # The file is streamed: a mammalian annotation has over a gigabyte of text.
        reader = csv.open_csv(
            file,
            csv.ReadOptions(column_names=_COLUMNS, block_size=_BLOCK_SIZE, use_threads=False),
            csv.ParseOptions(delimiter="\t", quote_char=False, invalid_row_handler=lambda _: "skip"),
            csv.ConvertOptions(
                include_columns=["feature", "attributes"], column_types=dict.fromkeys(_COLUMNS, pa.string())
            ),
        )
        features = pd.concat(map(_extract_attributes, reader), ignore_index=True).drop_duplicates()
    # In GFF3, Name is the symbol of a gene, but a label such as TP53-201 of a transcript.
    features["Name"] = features["Name"].where(features["Parent"].isna())
    symbols = _coalesce(features, [*_SYMBOL_ATTRIBUTES, "Name"])
    gene_ids = _coalesce(features, ["gene_id", "Parent", "ID"])
    for parent_key, own_key in (("Parent", "ID"), ("gene_id", "gene_id")):
        inherited = features[parent_key].map(symbols.groupby(features[own_key]).first())
        symbols = symbols.where(symbols.notna(), inherited)
    symbols = symbols.where(symbols.notna(), gene_ids).map(unquote, na_action="ignore")
    return features[_ID_ATTRIBUTES].assign(symbol=symbols)


def _extract_attributes(batch: pa.RecordBatch) -> pd.DataFrame:
    is_subfeature = pc.match_substring_regex(batch["feature"], _SUBFEATURE_PATTERN)
    # Exons repeat the attributes of their transcript, so they are needed only if nothing else is listed.
    attributes = batch["attributes"]
    if not pc.all(is_subfeature).as_py():
        attributes = attributes.filter(pc.invert(is_subfeature))
    columns = {}
    for name in (*_ID_ATTRIBUTES, *_SYMBOL_ATTRIBUTES, "Name", "Parent"):
        # Ensembl's GFF3 prefixes the identifiers with their type.
        matches = pc.extract_regex(
            attributes, rf'(?:^|;) *{name}[ =]"?(?:gene:|transcript:)?(?P<value>[^";]+)'
        )
        columns[name] = pc.struct_field(matches, 0).to_pylist()
    return pd.DataFrame(columns, dtype=object).drop_duplicates()


def _coalesce(table: pd.DataFrame, names: list[str]) -> pd.Series:
    """Return the first non-missing value of the named columns in each row."""
    values = table[names[0]]
    for name in names[1:]:
        values = values.where(values.notna(), table[name])
    return values

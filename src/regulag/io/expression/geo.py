"""GEO files: series matrices, and DataSets and families in SOFT format."""

from __future__ import annotations

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace

import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag.design.time_labels import is_time_header
from regulag.errors import InputError
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.orientation import parse_table
from regulag.io.tabular.reader import parse_text
from regulag.io.tabular.typed_table import TypedTable

Fields = list[tuple[str, str]]  # the keys and values that describe one sample


def parse_geo(text: str, name: str, options: LayoutOptions) -> AnnData | None:
    """Parse the `text` of the file `name` with `options`, or return None if it is not a GEO file."""
    is_soft = re.match(r"\s*\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) ", text)
    if not is_soft and "!series_matrix_table_begin" not in text:
        return None
    if text.count("_table_begin") != text.count("_table_end"):
        raise InputError(f"{name} is truncated before the end of its table. Download it again.")
    options = replace(options, genes_in="rows")
    adata, samples = (_parse_soft if is_soft else _parse_series_matrix)(text, name, options)
    adata.obs = adata.obs.assign(**_tabulate_fields(samples))
    assays = " ".join(
        re.findall(r"\n\"?!(?:Series|dataset)_type\b(.*)", "\n" + text[: text.find("_table_begin")])
    )
    if "array" in assays and "sequencing" not in assays:
        adata.uns[provenance.VALUE_TYPE] = "intensities"
    return adata


def _parse_series_matrix(text: str, name: str, options: LayoutOptions) -> tuple[AnnData, list[Fields]]:
    cells = parse_text(text, name)
    adata = parse_table(TypedTable.from_table(cells, name, options.decimal), options)
    rows = list(
        csv.reader([line for line in cells.comments if "!Sample_" in line[:9]], delimiter=cells.delimiter)
    )
    # Samples without values are not in `adata`, so the cells are selected by position in the header.
    columns = [cells.header.index(sample) for sample in adata.obs_names]
    return adata, [[(row[0], row[j]) for row in rows if j < len(row)] for j in columns]


def _parse_soft(text: str, name: str, options: LayoutOptions) -> tuple[AnnData, list[Fields]]:
    """Read a DataSet's table and subsets, or join the tables of a family's samples."""
    samples: dict[str, Fields] = defaultdict(list)
    table, values = None, {}
    for entity in f"\n{text}".split("\n^")[1:]:
        description, _, rest = entity.partition("_table_begin")
        kind, _, accession = (part.strip() for part in description.partition("\n")[0].partition("="))
        fields = re.findall(r"(?m)^(!\w+) = (.*?)\s*$", description)
        if kind == "SUBSET":
            subset = defaultdict(str, fields)
            for sample in re.findall(r"\w+", subset["!subset_sample_id"]):
                label = f"{subset['!subset_type']}: {subset['!subset_description']}"
                samples[sample].append(("!Sample_characteristics", label))
        elif kind in ("DATASET", "SAMPLE") and rest:
            table = TypedTable.from_table(parse_text(rest, name), name, ".")
            if kind == "SAMPLE" and (columns := table.find_columns(lambda header: header == "VALUE")):
                samples[accession] = fields
                values[accession] = pd.Series(table.get_numbers(columns)[:, 0], table.get_text(0))
    if table is None or not samples:
        raise InputError(f"{name} has no expression table. Download the series' supplementary count file.")
    if values:
        if any(not column.index.is_unique for column in values.values()):
            raise InputError(f"{name} has a sample with a duplicated ID_REF. Use the series matrix instead.")
        table = TypedTable.from_frame(
            pd.concat(values, axis="columns").rename_axis("ID_REF"), name, None, True
        )
    else:  # a full DataSet appends numeric annotations of the platform
        header = {
            j: label
            for j, label in enumerate(table.header)
            if label[:3] == "GSM" or j == 0 or not table.is_numeric[j]
        }
        table = table.replace_header(header, 0)
    adata = parse_table(table, options)
    return adata, [samples[sample] for sample in adata.obs_names]


def _tabulate_fields(samples: list[Fields]) -> dict[str, list[str]]:
    """Build one column for the title, and one for each channel and occurrence of a characteristic."""
    tags: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(lambda: [""] * len(samples)))
    for k, fields in enumerate(samples):
        occurrences: Counter[str] = Counter()
        for key, cell in fields:
            tag, colon, value = ("title", ":", cell) if key == "!Sample_title" else cell.partition(":")
            if colon and key.startswith(("!Sample_title", "!Sample_characteristics")):
                variant = f"{tag.strip()}_ch{2 if key.endswith('ch2') else 1}"
                occurrences[variant] += 1
                variant += f"_{occurrences[variant]}" * (occurrences[variant] > 1)
                tags[tag.strip()][variant][k] = value.strip()
    columns: dict[str, list[str]] = {}
    for tag, variants in tags.items():
        # The tag itself names the variant that differs between samples, since the other is the reference.
        varying = list(dict.fromkeys(tuple(cells) for cells in variants.values() if len(set(cells)) > 1))
        if len(varying) < 2 or not is_time_header(tag):
            columns[tag] = list(varying[0]) if varying else next(iter(variants.values()))
        columns |= variants if len(variants) > 1 else {}
    return columns

"""Entry points for reading expression data."""

from __future__ import annotations

import re
import warnings
from typing import Any

from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.anndata_matrix import take_samples
from regulag._utils.formatting import format_names, format_option
from regulag.design.sample_design import find_column
from regulag.design.time_labels import is_time_header, parse_header_unit
from regulag.errors import InputError
from regulag.io.expression import sample_sheets
from regulag.io.expression.concatenation import concatenate_datasets
from regulag.io.expression.options import LayoutOptions
from regulag.io.expression.sample_names import add_design_from_names
from regulag.io.expression.sources import load_dataset

_WARNINGS_KEY = "regulag_warnings"  # in `uns`: flags the notes that `read` also issues as warnings
_UNFLAGGED_WARNING = "These samples have no row in the sample sheet"  # as stored before that key existed


def read(
    path: Any,
    *,
    samples: Any = None,
    sheet: str | int | None = None,
    genes_in: str | None = None,
    gene_column: str | None = None,
    value_column: str | None = None,
    decimal: str | None = None,
    repeats: str | None = None,
    sample_names: str | None = None,
    knockouts: bool = False,
) -> AnnData:
    """Read expression data as an AnnData of samples by genes.

    `obs["time"]`, `obs["series"]`, `obs["perturbed"]` and `uns["time_unit"]` are set if the file
    provides them. The values are not normalised.

    Args:
        path: Delimited text (optionally compressed), a workbook, a GEO series matrix or SOFT file, h5ad,
            Zarr, a 10x directory, Parquet, Feather, or an R data file. In a list of files, each is one
            series, one replicate or one sample.
        samples: A sample sheet, as a file or a table. Its columns are copied to `obs` unchanged.
            Samples without a row are excluded, with a warning that lists them.
        sheet: The worksheet of a workbook, by name or 1-based index, or the object of an R data file.
        genes_in: `"rows"` or `"columns"`, if the orientation is ambiguous.
        gene_column: The column with the gene names, if there are several.
        value_column: The column with the values in a long table or in the file of one sample, such as
            `"TPM"`. For STAR's counts, `"unstranded"`, `"forward"` or `"reverse"`.
        decimal: The decimal mark, `"."` or `","`, if the numbers are ambiguous.
        repeats: Whether times that restart, or several files, are `"series"` or `"replicates"`.
        sample_names: The sheet's column with the sample names, or a template that builds the
            names from its columns, such as `"{plate}_{well}.bam"`.
        knockouts: Whether sample k has gene k knocked out, as in DREAM4's unlabelled files.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    adata = to_anndata(path, keep_all_slots=True, **options)
    notes = provenance.get_messages(adata, provenance.NOTES)
    unflagged = [note for note in notes if note.startswith(_UNFLAGGED_WARNING)]
    for note in [] if samples is None else provenance.get_messages(adata, _WARNINGS_KEY) or unflagged:
        warnings.warn(note, stacklevel=2)
    return adata


def to_anndata(
    data: Any,
    *,
    samples: Any = None,
    layer: str | None = None,
    sample_names: str | None = None,
    knockouts: bool = False,
    keep_all_slots: bool = False,
    **layout: Any,
) -> AnnData:
    """Convert any supported input to a new AnnData, which may share its matrix with `data`.

    Args:
        data: A path, an AnnData, a pandas or Arrow table, or a list of those.
        samples: As in `read`.
        layer: The layer that becomes `X`.
        sample_names: As in `read`.
        knockouts: As in `read`.
        keep_all_slots: Whether to load all slots of an h5ad file, instead of only the selected matrix.
        **layout: Fields of `LayoutOptions`.
    """
    sheets = [] if samples is None else sample_sheets.read_sheets(samples, sample_names)
    options = LayoutOptions(sample_keys=sample_sheets.collect_sample_keys(sheets), **layout)
    if not (sources := list(data) if isinstance(data, list | tuple) else [data]):
        raise InputError("The list of data sets is empty. Check the path or the glob pattern.")
    datasets = [load_dataset(source, options, layer, keep_all_slots) for source in sources]
    adata = datasets[0] if len(datasets) == 1 else concatenate_datasets(datasets, sources, options.repeats)
    if not adata.n_obs or not adata.n_vars:
        raise InputError(
            f"The data has {adata.n_obs} samples and {adata.n_vars} genes. Check its subsetting."
        )
    if sheets:
        obs, rows = sample_sheets.join_sheet(adata, sheets)
        if "time" in adata.obs and any(is_time_header(name) or parse_header_unit(name) for name in sheets[0]):
            obs = obs if "time" in sheets[0] else obs.drop(columns="time", errors="ignore")
            adata.uns.pop(provenance.TIME_UNIT, None)
        if len(unmatched := adata.obs_names.delete(rows)):
            adata = adata[rows].copy() if keep_all_slots else take_samples(adata, rows)
            note = f"Samples without a row in the sample sheet were left out: {format_names(unmatched, 20)}."
            for key in (provenance.NOTES, _WARNINGS_KEY):
                provenance.add_messages(adata, key, note)
        adata.obs = obs
    if not any(map(_may_hold_times, adata.obs)) and set(options.time) <= {"time"}:
        has_series = sheets or set(options.series) - {"series"} or find_column(adata.obs, "series")
        add_design_from_names(adata, options.repeats, not has_series)
    _add_perturbed_column(adata, knockouts)
    return adata


def _may_hold_times(column: object) -> bool:
    return bool(re.search(r"(?i)time|^[zc]t$|date", str(column)) or parse_header_unit(str(column)))


def _add_perturbed_column(adata: AnnData, knockouts: bool) -> None:
    if knockouts:
        if adata.n_obs != adata.n_vars:
            raise InputError(
                f"With {format_option('knockouts')} sample k knocks out gene k, but the data has "
                f"{adata.n_obs} samples and {adata.n_vars} genes. List the genes in a column 'perturbed'."
            )
        adata.obs["perturbed"] = adata.var_names.to_numpy()
    elif columns := [column for column in adata.obs if str(column).lower() == "perturbed"]:
        adata.obs["perturbed"] = adata.obs.pop(columns[0])
    elif any(name.endswith("/-)") for name in adata.obs_names[:1000]):
        matches = [re.fullmatch(r"(.+?) ?\([-+]/-\)", name) for name in adata.obs_names]
        adata.obs["perturbed"] = [match[1] if match else "" for match in matches]

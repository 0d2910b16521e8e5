"""The choice of a transformation for raw counts, array intensities and other linear-scale values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag._utils import provenance
from regulag._utils.formatting import format_option
from regulag._utils.typing import Floats
from regulag.errors import InputError
from regulag.pp import counts

MIN_GENES_FOR_SIZE_FACTORS = 10
_MIN_GENES_FOR_SCALE = 500  # fewer genes may be a panel or a simulation in arbitrary units
_MIN_LINEAR_RANGE = 30  # 95th over 5th percentile of the gene means
_PROBE_PATTERN = r"(?:.+_[as]t|ILMN_\d+|A_\d+_P\d+)$"  # Affymetrix, Illumina, Agilent


class Normalization(NamedTuple):
    """Transformed values.

    Attributes:
        values: Samples by genes.
        size_factors: The relative library size of each sample, if the values were counts.
        steps: The transformation, if any.
        notes: Warnings about the choice of transformation.
        transform: Maps further samples to the same scale, each independently of the others.
    """

    values: Floats
    size_factors: Floats | None = None
    steps: Sequence[str] = ()
    notes: Sequence[str] = ()
    transform: Callable[[Floats], Floats] = np.asarray


def _has_probe_names(adata: AnnData) -> bool:
    """Whether most genes are array probes, by their names or by a column such as `gene_id`."""
    var = adata.var.iloc[:: 1 + adata.n_vars // 1000]
    columns = [var.index, *(cells for _, cells in var.items() if cells.dtype.kind == "O")]
    return any(names.astype(str).str.match(_PROBE_PATTERN).mean() > 0.5 for names in columns)


def classify_values(values: Floats, adata: AnnData) -> Literal["counts", "intensities", "linear", "other"]:
    """Return the type of `values`, using the gene names and the provenance of `adata`."""
    declared_type = adata.uns.get(provenance.VALUE_TYPE)
    maximum = np.fmax.reduce(values, axis=None)
    # A logarithm of any expression measure is below 30, and a log ratio is centred on 0.
    is_large = maximum > 30 and np.mean(values < 0) < 0.4
    if declared_type == "intensities" or _has_probe_names(adata):
        return "intensities" if is_large else "other"
    if (values < 0).any():
        return "other"
    totals = np.nansum(values, axis=1)
    if declared_type == "counts" and is_large and np.ptp(totals) > 1e-3 * totals.max():
        return "counts"
    if counts.is_counts(values) and (counts.is_mostly_integer(values) or not _is_rescaled_counts(values)):
        # Estimated counts of a genome include zeros and, for uniquely mapped reads, integers.
        is_continuous = values.shape[1] >= _MIN_GENES_FOR_SCALE and np.mean(values % 1 == 0) < 0.15
        return "intensities" if is_continuous and np.nanmin(values) > 0 else "counts"
    means = np.nansum(values, axis=0) / len(values)
    if not is_large or np.count_nonzero(means) < _MIN_GENES_FOR_SCALE:
        return "other"
    low, high = np.percentile(means[means > 0], [5, 95])
    return "linear" if high > _MIN_LINEAR_RANGE * low else "other"


def _is_rescaled_counts(values: Floats) -> bool:
    """Return whether the small values of most samples are multiples of a step: counts over a size factor.

    Such values are normalised already, although a subset of responding genes has uneven totals.
    """
    gaps = [np.diff(np.unique(sample[sample > 0])[:100]) for sample in values]
    # A step of 0.1 or less may be the rounding of continuous values.
    ratios = [(gap.min(), gap / gap.min()) for gap in gaps if len(gap) >= 20 and gap.min() > 0.15]
    steps = [step for step, ratio in ratios if np.mean(np.abs(ratio - ratio.round()) < 0.1) > 0.8]
    return len(steps) > len(values) / 2 and np.std(steps) > 0.02 * np.mean(steps)


def normalize_values(
    values: Floats, samples: pd.Index, adata: AnnData, requested: bool | None
) -> Normalization:
    """Transform expression values to a log2 scale on which samples are comparable.

    Args:
        values: Samples by genes.
        samples: The name of each row of `values`.
        adata: The source of `values`, for `classify_values`.
        requested: The option `normalize`. None transforms every type of values but "other".
    """
    if requested is not None and not requested:
        return Normalization(values)
    value_type, option = classify_values(values, adata), format_option("normalize")
    if requested and value_type != "counts" and provenance.is_normalized(adata):
        raise InputError("The data has been normalised already. Pass the raw counts.")
    is_declared_array = adata.uns.get(provenance.VALUE_TYPE) == "intensities"
    if value_type == "intensities" and (is_declared_array or not requested):
        is_uneven = counts.compute_size_ratio(values) > counts.MAX_NORMALIZED_SIZE_RATIO
        return _fit_logarithm(values, "array intensities", scale_samples=is_uneven)
    notes = []
    if not requested and value_type != "counts":
        if (ratio := counts.compute_size_ratio(values)) > 1.5 and not _is_rescaled_counts(values):
            notes.append(
                f"The samples differ {ratio:.2g}-fold in overall level, but the values do not look like raw "
                f"counts and were not normalised for it. For estimated counts, turn on {option}."
            )
        if value_type == "other":
            return Normalization(values, notes=notes)
        return _fit_logarithm(values, "linear-scale values", scale_samples=False)._replace(notes=notes)
    if not requested and values.shape[1] < MIN_GENES_FOR_SIZE_FACTORS:
        note = (
            f"The values look like counts, but size factors require {MIN_GENES_FOR_SIZE_FACTORS} genes, not "
            f"{values.shape[1]}, so they were not normalised. Provide the counts of all genes."
        )
        return Normalization(values, notes=[note])
    if not requested and not counts.is_mostly_integer(values) and provenance.VALUE_TYPE not in adata.uns:
        notes.append(
            "The values are fractional, and were treated as estimated counts because their totals are in the "
            f"millions and differ between samples. Turn off {option} if they are normalised."
        )
    logs, size_factors, library_notes = counts.normalize_library_sizes(values, samples)
    transform = partial(counts.scale_to_reference, reference=values, reference_factors=size_factors)
    return Normalization(logs, size_factors, [counts.NORMALIZATION_STEP], notes + library_notes, transform)


def _fit_logarithm(values: Floats, noun: str, scale_samples: bool) -> Normalization:
    """Take log2(value + offset), with an offset in the unit of `values`, after optional median scaling."""
    offset = 0.05 * float(np.median(values[values > 0]))
    genes = np.flatnonzero((values > 0).all(axis=0) & scale_samples)
    reference = np.exp(np.log(values[:, genes]).mean(axis=0))

    def transform(samples: Floats) -> Floats:
        if len(genes):
            samples = samples / np.nanmedian(samples[:, genes] / reference, axis=1, keepdims=True)
        return np.log2(np.maximum(samples, 0) + offset)

    steps = (
        ["Divided each sample by its median ratio to the geometric mean of all samples."]
        if len(genes)
        else []
    )
    steps.append(f"Transformed {noun} to log2(value + {offset:.3g}).")
    return Normalization(transform(values), steps=steps, transform=transform)

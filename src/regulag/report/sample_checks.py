"""Library sizes and principal components of the samples."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from regulag._display.labels import to_natural_sort_key
from regulag._utils.anndata_matrix import to_dense
from regulag._utils.typing import Floats
from regulag.prepare.normalization import NormalizedExperiment
from regulag.report.tables import round_numbers

_PCA_GENE_COUNT = 500  # as in DESeq2's plotPCA
_MAX_SAMPLES = 5_000


def build_sample_checks(normalized: NormalizedExperiment) -> dict[str, Any]:
    """Return the JSON values of the sample plots for `normalized`, ordered by series and time."""
    adata, design = normalized.experiment.adata, normalized.experiment.design
    samples = pd.DataFrame({"name": list(adata.obs_names), "series": "", "time": 0.0})
    if design is not None:
        samples = samples.assign(series=list(map(str, design.series)), time=design.times)
    samples = samples.assign(key=samples["series"].map(to_natural_sort_key)).sort_values(["key", "time"])
    samples = samples.iloc[:: -(-len(samples) // _MAX_SAMPLES)]
    components, fractions = compute_principal_components(normalized.values[samples.index])
    # Only raw counts have library sizes, and only they receive size factors.
    totals = None if normalized.size_factors is None else np.nansum(to_dense(adata), axis=1)[samples.index]
    return {
        "names": samples["name"].tolist(),
        "series": samples["series"].tolist(),
        "times": None if design is None else samples["time"].tolist(),
        "librarySizes": None if totals is None else totals.tolist(),
        "components": [round_numbers(component) for component in components.T],
        "explainedVariance": (100 * fractions).round().astype(int).tolist(),
    }


def compute_principal_components(values: Floats) -> tuple[Floats, Floats]:
    """Return two principal components of the most variable genes in `values`, and the variance explained."""
    scale = np.nanmax(np.abs(values))  # keeps the squares finite in any units
    scaled = pd.DataFrame(values / scale)
    centered = (scaled - scaled.mean()).fillna(0).to_numpy()
    centered = centered[:, np.argsort(centered.var(axis=0))[-_PCA_GENE_COUNT:]]
    left, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
    variances = singular_values**2
    return left[:, :2] * singular_values[:2] * scale, variances[:2] / variances.sum()

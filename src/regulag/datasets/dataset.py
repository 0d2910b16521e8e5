"""The return type of the loaders, and their shared table reader."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import anndata as ad
import pandas as pd

from regulag.network import Network


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A public data set.

    Attributes:
        data: The expression values, samples by genes.
        credit: The citation.
        truth: The reference network, if there is one.
        knockouts: The wild type and a knock-out of each gene, named in `obs["perturbed"]`.
        regulators: The candidate regulators, if the data set lists them.
        pseudotime: For single cells, the columns of `data.obs` that hold each branch's pseudotime.
    """

    data: ad.AnnData
    credit: str
    truth: Network | None = None
    knockouts: ad.AnnData | None = None
    regulators: list[str] | None = None
    pseudotime: list[str] | None = None


def read_tsv(file: Path) -> pd.DataFrame:
    """Read the tab-separated `file`, whose layout is fixed by its checksum."""
    return pd.read_csv(file, sep="\t", comment="#")

"""Loading of a reference network under the gene names of the scored network."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from regulag.io.networks.reader import to_reference
from regulag.network import Network
from regulag.network.gene_matching import GENE_ID_COLUMN, GENE_ID_SEPARATOR
from regulag.prepare.resources import resolve_regulons


def load_reference(truth: Any, net: Network, organism: str | None, annotation: Any) -> Network:
    """Return `truth` with its genes named as in `net`. `organism` and `annotation` are as for `evaluate`."""
    if annotation is not None:
        net = replace(net, gene_table=_find_synonyms(net.genes, annotation).to_frame(GENE_ID_COLUMN))
    return to_reference(resolve_regulons(truth, organism), net)


def _find_synonyms(genes: list[str], annotation: Any) -> pd.Series:
    """Return the identifiers of `genes` if they are symbols, and their symbols if they are identifiers."""
    from anndata import AnnData

    from regulag.io.annotation import annotate_genes

    ids = annotate_genes(AnnData(var=pd.DataFrame(index=genes)), annotation).var[GENE_ID_COLUMN]
    symbols = {gene_id: symbol for symbol, text in ids.items() for gene_id in text.split(GENE_ID_SEPARATOR)}
    return pd.Series(symbols | ids.to_dict()).reindex(genes)

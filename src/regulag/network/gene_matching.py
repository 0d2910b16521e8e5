"""Matching of gene names across identifiers, versions, renamed symbols and letter case."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from regulag._utils.typing import Ints

GENE_ID_COLUMN = "gene_id"
GENE_ID_SEPARATOR = ";"
UNMATCHED = -1

# Only Ensembl and RefSeq accessions have versions. In Nkx2.5 or AC012345.1 the suffix is part of the name.
_VERSIONED_ID = re.compile(r"(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+(_PAR_Y)?")
# Previous and current symbols of human and mouse regulators that are common in both forms.
_RENAMED_SYMBOLS = {"ARNTL": "BMAL1", "ARNTL2": "BMAL2", "MKL1": "MRTFA", "MKL2": "MRTFB", "T": "TBXT"}
_RENAMED_SYMBOLS |= {old.capitalize(): new.capitalize() for old, new in _RENAMED_SYMBOLS.items()}


def get_gene_ids(table: pd.DataFrame | None) -> pd.Series | None:
    """Return the identifiers in `table`, which is `AnnData.var` or `Network.gene_table`, if it has any."""
    return None if table is None else table.get(GENE_ID_COLUMN)


def _normalize_name(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).strip()
    versioned = _VERSIONED_ID.fullmatch(name)
    return versioned[1] if versioned else _RENAMED_SYMBOLS.get(name, name)


def _fold_name(name: str) -> str:
    return _normalize_name(name.upper())


class GeneMatcher:
    """Finds the genes of a data set or network under the names that another source uses.

    A name is compared exactly, then without its version and under its current symbol, and then in any
    letter case. The first comparison with a match decides, and a name that matches several genes is
    unmatched. Names joined by `|` are synonyms.

    Args:
        genes: The gene names.
        gene_ids: Further identifiers, indexed by gene name and joined by `GENE_ID_SEPARATOR`.
    """

    def __init__(self, genes: Iterable[str] = (), gene_ids: pd.Series | None = None) -> None:
        self.genes = list(genes)
        joined_ids = {} if gene_ids is None else gene_ids.dropna().to_dict()
        self._aliases: list[tuple[str, int]] = []
        for index, gene in enumerate(self.genes):
            if gene in joined_ids:
                self._aliases += [(alias, index) for alias in str(joined_ids[gene]).split(GENE_ID_SEPARATOR)]
            if "|" in gene:
                self._aliases += [(alias, index) for alias in gene.split("|")]
        self._lookups: dict[Callable[[str], str], dict[str, int]] = {}

    def find_indices(self, names: Iterable[str]) -> Ints:
        """Return the index in `genes` of each of `names`, or `UNMATCHED` if it is absent or ambiguous."""
        names = list(names)
        indices = np.full(len(names), UNMATCHED)
        pending = list(range(len(names))) if self.genes else []
        for get_key in (str, _normalize_name, _fold_name):
            is_mostly_matched = 2 * len(pending) < len(names)
            if not pending or (get_key is _fold_name and is_mostly_matched and self._is_case_sensitive()):
                break
            lookup = self._get_lookup(get_key)
            keys = {position: get_key(names[position]) for position in pending}
            indices[pending] = [lookup.get(key, UNMATCHED) for key in keys.values()]
            pending = [position for position, key in keys.items() if key not in lookup]
        for position in pending:
            if "|" in names[position]:
                matches = set(self.find_indices(names[position].split("|"))) - {UNMATCHED}
                indices[position] = matches.pop() if len(matches) == 1 else UNMATCHED
        return indices

    def map_names(self, names: Iterable[str]) -> dict[str, str]:
        """Return the matching gene for each of `names` that has one."""
        names = list(names)
        matches = zip(names, self.find_indices(names), strict=True)
        return {name: self.genes[index] for name, index in matches if index != UNMATCHED}

    def _is_case_sensitive(self) -> bool:
        """Detect a nomenclature in which case distinguishes genes, such as the fly's dl and Dl."""
        genes = set(self.genes)
        return len(genes) - len(set(map(str.upper, genes))) > len(genes) / 1000

    def _get_lookup(self, get_key: Callable[[str], str]) -> dict[str, int]:
        if get_key not in self._lookups:
            by_name = _index_labels(zip(self.genes, range(len(self.genes)), strict=True), get_key)
            self._lookups[get_key] = _index_labels(self._aliases, get_key) | by_name
        return self._lookups[get_key]


def _index_labels(labels: Iterable[tuple[str, int]], get_key: Callable[[str], str]) -> dict[str, int]:
    lookup: dict[str, int] = {}
    for label, index in labels:
        if (key := get_key(label)) and lookup.setdefault(key, index) != index:
            lookup[key] = UNMATCHED
    return lookup

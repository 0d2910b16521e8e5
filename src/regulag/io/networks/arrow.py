"""Lossless storage in an Arrow table or an AnnData: edges as columns, and other attributes as JSON."""

from __future__ import annotations

import json
import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regulag._utils.formatting import format_names
from regulag._utils.typing import Ints
from regulag.errors import InputError
from regulag.io.networks.edges import from_edges
from regulag.network.gene_matching import GENE_ID_SEPARATOR, UNMATCHED, GeneMatcher, get_gene_ids
from regulag.network.model import EDGE_TYPES, Network

if TYPE_CHECKING:
    from anndata import AnnData

FORMAT_VERSION = 1
METADATA_KEY = b"regulag"
_ATTRIBUTES = [entry.name for entry in fields(Network) if entry.name != "edges"]


def to_arrow(net: Network) -> pa.Table:
    """Return the edges of `net` as a table, with its other attributes under the metadata key `regulag`."""
    table = pa.Table.from_pandas(net.edges, preserve_index=False, nthreads=1)
    # R requires `string`, whereas pandas 3 produces `large_string`, and an empty column has type `null`.
    text_types = (pa.large_string(), pa.string_view(), pa.null())
    schema = pa.schema(
        [field.with_type(pa.string()) if field.type in text_types else field for field in table.schema],
        metadata=table.schema.metadata | {METADATA_KEY: serialize_attributes(net)},
    )
    return table.cast(schema)


def from_arrow(table: pa.Table) -> Network:
    """Return the network in a `table` that `to_arrow` produced."""
    return deserialize_network(table.to_pandas(), table.schema.metadata[METADATA_KEY])


def store_in_anndata(net: Network, adata: AnnData, key: str) -> None:
    """Store a network in an AnnData.

    Args:
        net: The network.
        adata: Receives `varp[key]`, the listed scores as a sparse matrix with row = regulator, and
            `uns[key]`, which contains `method`, `edges` and the other `attributes` as JSON. A regulator
            that is not in `var` is only in `uns[key]`, and probes share their gene's scores.
        key: The name of both slots.
    """
    from scipy.sparse import csr_matrix

    genes = pd.Index(net.genes)
    gene_indices = _match_var_names(net, adata.var_names)
    matched = np.flatnonzero(gene_indices != UNMATCHED)
    membership = csr_matrix(
        (np.ones(len(matched)), (matched, gene_indices[matched])), (adata.n_vars, len(genes))
    )
    endpoints = tuple(genes.get_indexer(pd.Index(net.edges[role])) for role in ("source", "target"))
    scores = csr_matrix((net.edges["score"].to_numpy(), endpoints), shape=(len(genes), len(genes)))
    edges = net.edges.reset_index(drop=True)
    for name in edges.select_dtypes(exclude=["number", "bool"]):
        # Object categoricals are the only text type that anndata writes under both pandas 2 and 3.
        codes, names = pd.factorize(edges[name])
        edges[name] = pd.Categorical.from_codes(codes, categories=pd.Index(names, dtype=object))
    adata.varp[key] = (membership @ scores @ membership.T).tocsr()
    adata.uns[key] = {"method": net.method, "edges": edges, "attributes": serialize_attributes(net)}


def load(adata: AnnData, key: str | None = None) -> Network:
    """Return a network that `infer(..., key_added=...)` stored in an AnnData.

    Args:
        adata: The AnnData.
        key: The value of `key_added`. It is optional if there is only one network.
    """
    slots = {name: slot for name, slot in adata.uns.items() if isinstance(slot, dict)}
    keys = [name for name, slot in slots.items() if {"edges", "attributes"} <= set(slot)]
    if not keys:
        raise InputError("The AnnData contains no network. Store one with rl.infer(..., key_added='name').")
    if key is None and len(keys) == 1:
        key = keys[0]
    if key not in keys:
        raise InputError(
            f"The AnnData contains the networks {format_names(keys)}, and key is {key!r}. Name one."
        )
    edges = adata.uns[key]["edges"]
    texts = {name: _to_strings(edges[name]) for name in edges.select_dtypes("category")}
    return deserialize_network(edges.assign(**texts), adata.uns[key]["attributes"])


def serialize_attributes(net: Network) -> str:
    """Return every attribute of `net` except the edges, as strict JSON."""
    metadata = {name: getattr(net, name) for name in _ATTRIBUTES}
    if (table := net.gene_table) is not None:
        metadata["gene_table"] = {
            "genes": table.index.tolist(),
            "columns": {name: table[name].tolist() for name in table},
            "types": {name: str(dtype) for name, dtype in table.dtypes.items()},
        }
    return json.dumps(_to_json_value({"format_version": FORMAT_VERSION} | metadata), allow_nan=False)


def deserialize_network(edges: pd.DataFrame, metadata: str | bytes) -> Network:
    """Build a network from `edges` and the `metadata` that `serialize_attributes` returned."""
    try:
        stored = json.loads(metadata)
        is_newer = stored["format_version"] > FORMAT_VERSION
    except (ValueError, TypeError, KeyError) as error:
        raise InputError("The network's metadata is damaged. Write the network again.") from error
    if is_newer:
        raise InputError(
            f"The network has format version {stored['format_version']}, and this regulag reads versions up "
            f"to {FORMAT_VERSION}. Upgrade regulag."
        )
    attributes = {name: stored[name] for name in _ATTRIBUTES if stored.get(name) is not None}
    if table := attributes.get("gene_table"):
        index = pd.Index(table["genes"], name="gene", dtype=str)
        values = pd.DataFrame(table["columns"], index=index, dtype=object)
        attributes["gene_table"] = (
            values.where(values.notna(), np.nan).astype(table["types"]).mask(values.isna())
        )
    if not {"source", "target", *EDGE_TYPES} <= set(edges):  # Another program has dropped columns.
        edges = from_edges(edges, directed=attributes.get("directed", True)).edges
    endpoints = {role: _to_strings(edges[role]) for role in ("source", "target")}
    edges = edges.assign(**endpoints).astype(EDGE_TYPES).reset_index(drop=True)
    genes = [*attributes.pop("genes", []), *endpoints["source"].unique(), *endpoints["target"].unique()]
    return Network(edges=edges, genes=list(dict.fromkeys(genes)), **attributes)


def _match_var_names(net: Network, var_names: pd.Index) -> Ints:
    """Return the index in `net.genes` of each of `var_names`, or `UNMATCHED`."""
    gene_ids = get_gene_ids(net.gene_table)
    indices = GeneMatcher(net.genes, gene_ids).find_indices(map(str, var_names))
    # Reading makes duplicate names unique, or takes names from a column of `var`, but keeps their order.
    positions = np.arange(len(var_names))
    is_in_order = ((indices == positions) | (indices == UNMATCHED) | var_names.duplicated()).all()
    is_merged = gene_ids is not None and gene_ids.astype(str).str.contains(GENE_ID_SEPARATOR).any()
    return positions if is_in_order and not is_merged and len(net.genes) >= len(var_names) else indices


def _to_strings(column: pd.Series) -> pd.Series:
    if column.dtype == pd.Series(dtype=str).dtype and pd.api.types.is_string_dtype(column):
        return column
    return column.astype(str).where(column.notna())


def _to_json_value(value: Any) -> Any:
    """Convert to JSON types: NaN becomes null, and an infinity becomes a string."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): _to_json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return None if value is pd.NA else value

"""The arguments and results of calls from the R package, whose side is in serialization.R.

Only numeric arrays and lists cross reticulate. Any other object is a mapping tagged with its `.type`.
Expression matrices in R are genes by samples. What R cannot represent travels with a result as JSON, and
comes back verbatim. anndata is imported on first use, because most calls on a network do not need it.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import regulag
from regulag.io.networks.arrow import METADATA_KEY, deserialize_network, serialize_attributes
from regulag.network import Network
from regulag.r.tables import decode_table, encode_table, replace_na_with_nan


def decode_value(value: Any) -> Any:
    """Convert `value`, an argument from R, to the object that regulag's functions take."""
    if isinstance(value, float) and value.is_integer():
        return int(value)  # R's integer literals are doubles
    if isinstance(value, list):
        return [decode_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if ".type" in value:
        return _DECODERS[value[".type"]](value)
    return {name: decode_value(item) for name, item in value.items()}


def encode_value(value: Any) -> Any:
    """Convert `value`, a result, to the input of `decode_value` in R."""
    if isinstance(value, Network):
        description = serialize_attributes(value)
        return {".type": "network", "edges": encode_table(value.edges), "description": description}
    if isinstance(value, pd.DataFrame):
        return _encode_data_frame(value)
    if hasattr(value, "obs_names"):
        return _encode_expression(value)
    if is_dataclass(value):
        return _encode_result(value)
    if isinstance(value, Mapping | pd.Series):
        return value if ".type" in value else {str(name): encode_value(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [encode_value(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return float(value) if type(value) is int else value  # a count of pairs can overflow R's 32-bit integers


def _encode_data_frame(table: pd.DataFrame) -> dict[str, Any]:
    """Named index levels become the first columns. A unique index also gives the row names."""
    if None in table.index.names:
        return encode_table(table)
    description = {"index": list(table.index.names), "attrs": table.attrs}
    if table.columns.nlevels > 1:
        description["columns"] = {"tuples": table.columns.tolist(), "names": list(table.columns.names)}
        table = table.set_axis([" ".join(map(str, labels)).strip() for labels in table.columns], axis=1)
    flat = table.reset_index(allow_duplicates=True)
    if table.index.is_unique and table.index.nlevels == 1:
        flat.index = table.index
    return encode_table(flat) | {"description": json.dumps(description, default=lambda item: item.tolist())}


def _decode_data_frame(value: Mapping[str, Any]) -> pd.DataFrame | pa.Table:
    table, description = decode_table(value), json.loads(value.get("description") or "{}")
    if value.get("metadata"):
        metadata = {METADATA_KEY: json.dumps(value["metadata"])}
        return pa.Table.from_pandas(table, nthreads=1).replace_schema_metadata(metadata)
    if description and set(description["index"]) <= set(table):
        table = table.set_index(description["index"])
        table.attrs = description["attrs"]
        if "columns" in description:
            table.columns = pd.MultiIndex.from_tuples(**description["columns"])
    return table


def _decode_matrix(value: Mapping[str, Any]) -> pd.DataFrame | np.ndarray:
    rows, columns = (value[axis] or None for axis in ("rows", "columns"))
    values = replace_na_with_nan(value["values"])
    if not (rows or columns):
        return values
    return pd.DataFrame(values, pd.Index(rows or columns, name=value["index_name"] or None), columns or rows)


def _decode_network(value: Mapping[str, Any]) -> Network:
    return replace(deserialize_network(decode_table(value["edges"]), value["description"]), **value["fields"])


def _encode_expression(adata: Any) -> dict[str, Any]:
    from scipy import sparse

    from regulag._utils.anndata_matrix import to_dense

    def encode_assay(matrix: Any) -> Any:
        if not sparse.issparse(matrix):
            return matrix.T
        # reticulate converts a csc_matrix to a dgCMatrix, which needs sorted indices without duplicates.
        transposed = sparse.csc_matrix(matrix.T, dtype=np.float64, copy=True)
        transposed.sum_duplicates()
        return transposed

    assays = {"expression": adata.X if sparse.issparse(adata.X) else to_dense(adata)}
    assays |= {
        name: layer
        for name, layer in adata.layers.items()
        if name and (isinstance(layer, np.ndarray) or sparse.issparse(layer))
    }
    return {
        ".type": "expression",
        "assays": {name: encode_assay(matrix) for name, matrix in assays.items()},
        "samples": encode_table(adata.obs),
        "genes": encode_table(adata.var),
        "metadata": encode_value(dict(adata.uns)),
    }


def _decode_expression(value: Mapping[str, Any]) -> Any:
    from regulag._utils.anndata_matrix import build_anndata

    matrix = value["values"].T
    if isinstance(matrix, np.ndarray):
        matrix = replace_na_with_nan(matrix)
    else:
        matrix.data = replace_na_with_nan(matrix.data)
    samples, genes = decode_table(value["samples"]), decode_table(value["genes"])
    adata = build_anndata(matrix, samples, genes, value["metadata"] or {})
    adata.layers.update(
        {name: replace_na_with_nan(layer.T) for name, layer in (value["layers"] or {}).items()}
    )
    return adata


def _encode_result(result: Any) -> dict[str, Any]:
    """R has no scalars or series, so the description records the type of each field."""
    values = {entry.name: getattr(result, entry.name) for entry in fields(result)}
    types = {name: type(value).__name__ for name, value in values.items()}
    description = json.dumps({"class": type(result).__name__, "types": types})
    return {
        ".type": "result",
        "fields": encode_value(values),
        "text": repr(result),
        "description": description,
    }


def _decode_result(value: Mapping[str, Any]) -> Any:
    description, values = json.loads(value["description"]), decode_value(value["fields"])
    for name, type_name in description["types"].items():
        if type_name == "Series":
            values[name] = pd.Series(values[name], dtype=float)
        elif type_name in ("list", "tuple") and not isinstance(values[name], list):
            values[name] = [values[name]]
    return getattr(regulag.tl, description["class"])(**{name: values[name] for name in description["types"]})


_DECODERS = {
    "table": _decode_data_frame,
    "matrix": _decode_matrix,
    "network": _decode_network,
    "expression": _decode_expression,
    "result": _decode_result,
}

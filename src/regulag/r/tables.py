"""The encoding of tables as lists and numeric arrays, for both reticulate and rpy2. See also functions.R.

The converters of those libraries lose row names and strings under pandas 3.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_R_TYPES = {"b": "logical", "i": "integer", "u": "integer", "f": "double"}


def encode_table(table: pd.DataFrame) -> dict[str, Any]:
    """Encode `table` for `decode_table` of functions.R. An integer index is dropped."""
    return {
        ".type": "table",
        "names": [str(name) for name in table.columns],
        "columns": [_encode_column(column) for _, column in table.items()],
        "rows": None if table.index.dtype.kind == "i" else [str(name) for name in table.index],
    }


def decode_table(encoded: Mapping[str, Any]) -> pd.DataFrame:
    """Decode `encoded`, a result of `encode_table` of functions.R."""
    columns = dict(enumerate(map(_decode_column, encoded["columns"])))
    return pd.DataFrame(columns, index=encoded["rows"]).set_axis(encoded["names"] or [], axis=1)


def replace_na_with_nan(values: np.ndarray) -> np.ndarray:
    """Replace R's NA in `values`, a signalling NaN on which arithmetic warns. Copies only if one occurs."""
    is_missing = np.isnan(values)
    return np.where(is_missing, np.nan, values) if is_missing.any() else values


def _encode_column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        r_type, codes, levels = (
            "ordered" if column.cat.ordered else "factor",
            column.cat.codes,
            column.cat.categories,
        )
    elif column.dtype.kind in _R_TYPES:
        values, r_type = column.to_numpy(np.float64, na_value=np.nan), _R_TYPES[column.dtype.kind]
        return {"type": "double" if (np.abs(values) >= 2**31).any() else r_type, "values": values}
    else:
        r_type, (codes, levels) = "character", pd.factorize(column)
    return {"type": r_type, "values": np.asarray(codes, np.int32), "levels": [str(level) for level in levels]}


def _decode_column(column: Mapping[str, Any]) -> Any:
    values, r_type = column["values"], column["type"]
    if r_type in ("factor", "ordered"):
        return pd.Categorical.from_codes(values, column["levels"], ordered=r_type == "ordered")
    if r_type == "character":
        return np.array([*column["levels"], None], dtype=object)[values]
    values = replace_na_with_nan(values)
    if r_type == "double":
        return values
    dtype, nullable_dtype = (bool, "boolean") if r_type == "logical" else (np.int32, "Int32")
    return pd.array(values, dtype=nullable_dtype) if np.isnan(values).any() else values.astype(dtype)

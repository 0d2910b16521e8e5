"""Conversion between Python and R values through rpy2's low-level interface, which does not use pandas."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from rpy2 import rinterface as ri
from scipy import sparse

from regulag.r.session import FUNCTIONS_PATH
from regulag.r.tables import decode_table, encode_table, replace_na_with_nan

_NA_INTEGER = np.iinfo(np.int32).min
# Types are tested in Python, because R would evaluate a language object that is passed to a function.
_ATOMIC_VECTORS = (ri.BoolSexpVector, ri.IntSexpVector, ri.FloatSexpVector, ri.StrSexpVector)


@cache
def load_functions() -> Any:
    """Start R, and return the environment that holds the functions of functions.R."""
    ri.initr()
    functions = ri.baseenv["new.env"](parent=ri.baseenv)
    ri.baseenv["sys.source"](FUNCTIONS_PATH, functions)
    return functions


def to_r(value: Any) -> Any:
    """Convert `value`: a scalar, an array, a sparse matrix, a data frame, or a list or mapping of those."""
    if value is None or isinstance(value, ri.Sexp):
        return ri.NULL if value is None else value
    if isinstance(value, pd.DataFrame):
        return load_functions()["decode_table"](to_r(encode_table(value)))
    if isinstance(value, Mapping):
        items = ri.ListSexpVector([to_r(item) for item in value.values()])
        return ri.baseenv["structure"](items, names=ri.StrSexpVector(list(map(str, value))))
    if sparse.issparse(value):
        matrix = sparse.csc_array(value, dtype=np.float64)
        matrix = matrix if matrix.has_canonical_format else matrix.tocoo().tocsc()  # sorts and sums a copy
        slots = (matrix.data, matrix.indices, matrix.indptr, matrix.shape)
        return load_functions()["build_sparse_matrix"](*map(to_r, slots))
    if isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        return ri.ListSexpVector([to_r(item) for item in value])
    array = np.asarray(value)
    vector = _vector_to_r(array.ravel(order="F"))
    return ri.baseenv["structure"](vector, dim=to_r(array.shape)) if array.ndim > 1 else vector


def from_r(value: Any) -> Any:
    """Convert `value` as the inverse of `to_r`. A type with no Python equivalent stays an rpy2 object."""
    if value is ri.NULL or value.typeof == ri.RTYPES.NILSXP:
        return None
    if value.typeof == ri.RTYPES.S4SXP and tuple(value.rclass) == ("dgCMatrix",):
        data, indices, indptr, shape = (
            _vector_from_r(value.do_slot(name)) for name in ("x", "i", "p", "Dim")
        )
        return sparse.csc_matrix((data, indices, indptr), shape=tuple(shape))
    if isinstance(value, ri.ListSexpVector):
        if "data.frame" in value.rclass:
            return decode_table(
                from_r(load_functions()["encode_table"](value, ri.baseenv["rownames"](value)))
            )
        names, items = ri.baseenv["names"](value), [from_r(item) for item in value]
        return dict(zip(names, items, strict=True)) if names else items
    if not isinstance(value, _ATOMIC_VECTORS):
        return value
    vector = _vector_from_r(value)
    if "dim" in value.list_attrs():
        return vector.reshape(tuple(value.do_slot("dim")), order="F")
    return vector.item() if len(vector) == 1 else vector


def _vector_to_r(values: np.ndarray) -> Any:
    kind = values.dtype.kind
    if kind == "b":
        return ri.baseenv["as.logical"](_vector_to_r(values.astype(np.int32)))
    if kind not in "iuf":
        return ri.StrSexpVector([ri.NA_Character if pd.isna(value) else str(value) for value in values])
    if kind != "f" and np.array_equal(integers := values.astype(np.int32), values):
        return ri.IntSexpVector.from_memoryview(integers.data)
    return ri.FloatSexpVector.from_memoryview(np.ascontiguousarray(values, np.float64).data)


def _vector_from_r(vector: Any) -> np.ndarray:
    """Copy `vector`, whose memory R owns. Factors and dates become strings, and a numeric NA becomes NaN."""
    is_logical = isinstance(vector, ri.BoolSexpVector)
    if isinstance(vector, ri.StrSexpVector):
        return np.array([None if text is ri.NA_Character else text for text in vector], dtype=object)
    if not (is_logical or ri.baseenv["is.numeric"](vector)[0]):
        return _vector_from_r(ri.baseenv["as.character"](vector))
    dtype = np.float64 if isinstance(vector, ri.FloatSexpVector) else np.int32
    numbers = np.array(vector.memoryview() if len(vector) else [], dtype).ravel(order="F")
    if dtype is np.float64:
        return replace_na_with_nan(numbers)
    if (is_missing := numbers == _NA_INTEGER).any():
        return np.where(is_missing, np.nan, numbers)
    return numbers.astype(bool) if is_logical else numbers

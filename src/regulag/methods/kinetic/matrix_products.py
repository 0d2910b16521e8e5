"""Small float32 matrix products, with the partial sums of `LANE_COUNT` columns held in vector registers.

Arrays are C-contiguous and addressed by flat element offsets, without bounds checks. A *panel* is
`LANE_COUNT` adjacent columns of a matrix.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from regulag._utils.simd import ARRAY, VectorType, define_intrinsic
from regulag._utils.typing import Floats
from regulag._utils.whole_program import subroutine

_VECTOR = VectorType(types.float32, ir.FloatType())
_VECTOR.register_operator(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_VECTOR.register_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))

_Offsets = tuple[int, int, int, int]


def _emit_address(builder: Any, array: Any, offset: Any) -> Any:
    if array.type.pointee != ir.FloatType():
        raise TypeError(f"A matrix product requires float32 arrays, and got {array.type.pointee}.")
    return builder.bitcast(builder.gep(array, [offset]), _VECTOR.llvm_type.as_pointer())


@define_intrinsic(_VECTOR, _VECTOR)
def _broadcast(builder: Any, scalar: Any) -> Any:
    return scalar


@define_intrinsic(types.float32, ARRAY, types.intp)
def _load_scalar(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(builder.gep(array, [offset]))


@define_intrinsic(_VECTOR, ARRAY, types.intp)
def load_vector(builder: Any, array: Any, offset: Any) -> Any:
    """Emit with `builder` a load of the `LANE_COUNT` elements of `array` from `offset`."""
    return builder.load(_emit_address(builder, array, offset), align=4)


@define_intrinsic(types.void, ARRAY, types.intp, _VECTOR)
def store_vector(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """Emit with `builder` a store of `vector` to the `LANE_COUNT` elements of `array` from `offset`."""
    builder.store(vector, _emit_address(builder, array, offset), align=4)


@subroutine(_nrt=False, forceinline=True)
def multiply_vector(left: Floats, row: int, right: Floats, panel: int, stride: int, length: int) -> Any:
    """Return the product of a row of `left` and a panel of `right`, as a vector.

    Args:
        left: The left operand.
        row: The offset of the row in `left`.
        right: The right operand.
        panel: The offset of the panel in `right`.
        stride: The number of elements from one row of the panel to the next.
        length: The number of terms in each sum.
    """
    total = _broadcast(0.0)
    for t in range(length):
        total = total + load_vector(right, panel + t * stride) * _load_scalar(left, row + t)
    return total


@subroutine(_nrt=False, forceinline=True)
def multiply_four_vectors(
    left: Floats, rows: _Offsets, right: Floats, panel: int, stride: int, length: int, square_first: bool
) -> tuple[Any, Any, Any, Any]:
    """Like `multiply_vector` for four `rows`, in about the same time, as their sums are independent.

    `left`, `right`, `stride` and `length` are as there.
    With `square_first`, the first row is multiplied by the elementwise square of the panel.
    """
    i, j, k, m = rows
    a = b = c = d = _broadcast(0.0)
    for t in range(length):
        x = load_vector(right, panel + t * stride)
        a = a + (x * x if square_first else x) * _load_scalar(left, i + t)
        b = b + x * _load_scalar(left, j + t)
        c = c + x * _load_scalar(left, k + t)
        d = d + x * _load_scalar(left, m + t)
    return a, b, c, d

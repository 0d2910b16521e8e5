"""Vectors of 32-bit integers for MIC's inner loops, which are too short for the compiler to vectorise.

Comparisons give 1 or 0 in each lane. A *slot* is a row of a C-contiguous int32 array that is `WIDTH` wide,
and has no bounds check.
"""

import operator
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target

from regulag._utils.simd import ARRAY, INT32, WIDTH, VectorType, define_intrinsic, emit_broadcast

TABLE_SIZE = 2 * WIDTH

_LANES = VectorType(types.int32, INT32)
_VECTOR = _LANES.llvm_type
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


def _emit_address(builder: Any, array: Any, slot: Any) -> Any:
    return builder.gep(builder.bitcast(array, _VECTOR.as_pointer()), [slot])


def _make_comparison(relation: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.zext(builder.icmp_signed(relation, left, right), _VECTOR)


_LANES.register_operator(operator.add, ir.IRBuilder.add)
_LANES.register_operator(operator.sub, ir.IRBuilder.sub)
_LANES.register_operator(operator.mul, ir.IRBuilder.mul)
_LANES.register_operator(operator.and_, ir.IRBuilder.and_)
_LANES.register_operator(operator.eq, _make_comparison("=="))
_LANES.register_operator(operator.ne, _make_comparison("!="))
_LANES.register_operator(operator.ge, _make_comparison(">="))


@define_intrinsic(_LANES, _LANES)
def broadcast(builder: Any, number: Any) -> Any:
    """Emit with `builder` a vector with `number` in every lane."""
    return number


@define_intrinsic(_LANES, ARRAY, types.intp)
def load(builder: Any, array: Any, slot: Any) -> Any:
    """Emit with `builder` a load of the vector at index `slot` of `array`."""
    return builder.load(_emit_address(builder, array, slot), align=4)


@define_intrinsic(types.void, ARRAY, types.intp, _LANES)
def store(builder: Any, array: Any, slot: Any, lanes: Any) -> None:
    """Emit with `builder` a store of `lanes` to the vector at index `slot` of `array`."""
    builder.store(lanes, _emit_address(builder, array, slot), align=4)


@define_intrinsic(_LANES, _LANES, _LANES, _LANES)
def where(builder: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """Emit with `builder` a vector of `then` where `condition` is nonzero, and `otherwise` elsewhere."""
    return builder.select(builder.icmp_signed("!=", condition, _VECTOR(0)), then, otherwise)


@define_intrinsic(_LANES, ARRAY, _LANES)
def look_up(builder: Any, table: Any, indices: Any) -> Any:
    """Emit with `builder` the entries of `table` at `indices`, modulo `TABLE_SIZE`.

    The table and the lanes are split into register-sized chunks, so that LLVM can shuffle
    registers. Where it has no such instruction, each entry is fetched from memory.
    """
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    size = WIDTH if "+avx512f" in features else 8 if "+avx2" in features else 1
    register_type = ir.VectorType(INT32, size)
    indices, result = builder.and_(indices, _VECTOR(TABLE_SIZE - 1)), _VECTOR(ir.Undefined)

    def load_register(index: Any) -> Any:
        return builder.load(builder.bitcast(builder.gep(table, [index]), register_type.as_pointer()), align=4)

    def gather_entries(requested: Any) -> Any:
        if size == 1:
            return load_register(builder.extract_element(requested, INT32(0)))
        offsets, entries = builder.and_(requested, register_type(size - 1)), register_type(ir.Undefined)
        for start in range(0, TABLE_SIZE, size):
            table_chunk = load_register(INT32(start))
            shuffled = register_type(ir.Undefined)
            for lane in map(INT32, range(size)):
                entry = builder.extract_element(table_chunk, builder.extract_element(offsets, lane))
                shuffled = builder.insert_element(shuffled, entry, lane)
            is_in_chunk = builder.icmp_signed(">=", requested, register_type(start))
            entries = builder.select(is_in_chunk, shuffled, entries)
        return entries

    for first in range(0, WIDTH, size):
        lanes = register_type(list(range(first, first + size)))
        entries = gather_entries(builder.shuffle_vector(indices, indices, lanes))
        for lane in range(size):
            entry = builder.extract_element(entries, INT32(lane))
            result = builder.insert_element(result, entry, INT32(first + lane))
    return result


@define_intrinsic(_LANES, _LANES, types.int32)
def k_log_k(builder: Any, k: Any, shift: Any) -> Any:
    """Emit with `builder` `k` log2(`k`) 2**`shift`, modulo 2**32, which is faster than a table lookup.

    With k = 2**e (1 + u) and 1 + u within a factor of sqrt(2) of 1, the exponent term k e is exact, and
    single precision is enough for k log2(1 + u).
    """
    as_float = builder.sitofp(k, _FLOATS)
    bits = builder.bitcast(as_float, _VECTOR)
    e = builder.ashr(builder.sub(bits, _VECTOR(int(np.float32(0.5**0.5).view(np.int32)))), _VECTOR(23))
    u = builder.fsub(builder.bitcast(builder.sub(bits, builder.shl(e, _VECTOR(23))), _FLOATS), _FLOATS(1.0))

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(c, builder.fmul(a, b, flags=["contract"]), flags=["contract"])

    fit = np.polynomial.Chebyshev.interpolate(lambda u: np.log2(1 + u) / u, 8, [0.5**0.5 - 1, 2**0.5 - 1])
    terms, power = [_FLOATS(float(term)) for term in fit.convert(kind=np.polynomial.Polynomial).coef], u
    while len(terms) > 1:  # Estrin's scheme, whose steps overlap
        pairs = zip_longest(terms[::2], terms[1::2])
        terms = [low if high is None else multiply_add(high, power, low) for low, high in pairs]
        power = builder.fmul(power, power)

    unit = emit_broadcast(builder, builder.sitofp(builder.shl(INT32(1), shift), ir.FloatType()))
    mantissa_term = builder.fmul(builder.fmul(builder.fmul(as_float, unit), u), terms[0])
    exponent_term = builder.shl(builder.mul(k, e), emit_broadcast(builder, shift))
    return builder.add(exponent_term, builder.fptosi(mantissa_term, _VECTOR))

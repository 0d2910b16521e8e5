"""Vectors of sixteen numbers as values inside Numba kernels.

LLVM maps them to whatever registers the processor has. A scalar operand is broadcast to every lane.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 16
ARRAY = types.Array  # declares a parameter of an intrinsic that receives an array's address
INT32 = ir.IntType(32)


class VectorType(types.Type):
    """The Numba type of a vector of the Numba type `element`, whose LLVM type is `llvm_element`."""

    def __init__(self, element: types.Number, llvm_element: ir.Type) -> None:
        super().__init__(f"Vector({element})")
        self.element, self.llvm_type = element, ir.VectorType(llvm_element, WIDTH)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """Allow a scalar type `other` of the element's kind, in any typing `context`."""
        return Conversion.safe if isinstance(other, type(self.element)) else None

    def register_operator(self, symbol: Any, emit: Callable[..., Any]) -> None:
        """Define the binary operator `symbol`, whose LLVM IR comes from `emit(builder, left, right)`."""
        type_callable(symbol)(lambda _: lambda a, b: self(self, self) if self in (a, b) else None)
        lower_builtin(symbol, self, self)(lambda _, builder, signature, values: emit(builder, *values))


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


@lower_cast(types.Number, VectorType)
def _cast_scalar(context: Any, builder: Any, scalar_type: Any, vector_type: VectorType, scalar: Any) -> Any:
    return emit_broadcast(builder, context.cast(builder, scalar, scalar_type, vector_type.element))


def emit_broadcast(builder: Any, scalar: Any) -> Any:
    """Emit with `builder` a vector with the LLVM value `scalar` in every lane."""
    first = builder.insert_element(ir.VectorType(scalar.type, WIDTH)(ir.Undefined), scalar, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, WIDTH)(0))


def define_intrinsic(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate a function that emits LLVM IR as an intrinsic with these `result` and `parameters` types."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = [
                context.make_array(actual_type)(context, builder, value).data
                if requested is ARRAY
                else context.cast(builder, value, actual_type, requested)
                for value, actual_type, requested in zip(values, signature.args, parameters, strict=True)
            ]
            emitted = emit(builder, *operands)
            return context.get_dummy_value() if result is types.void else emitted

        # Numba reads the number of arguments from the typing function's own signature.
        typers = (
            lambda _, a: (result(a), generate),
            lambda _, a, b: (result(a, b), generate),
            lambda _, a, b, c: (result(a, b, c), generate),
        )
        return intrinsic(typers[len(parameters) - 1])

    return define

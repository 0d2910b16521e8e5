"""Read-only references to named tuples, inside kernels that count no references.

Numba passes a tuple by value, as seven or more scalars for each array in it, and copies it for each field
access. For large tuples, that code takes longer to compile than the kernel's arithmetic.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class _ReferenceType(types.Type):
    def __init__(self, tuple_type: Any) -> None:
        super().__init__(f"Reference({tuple_type})")
        self.tuple_type = tuple_type


@register_model(_ReferenceType)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _ReferenceType) -> None:
        super().__init__(manager, numba_type, manager[numba_type.tuple_type].get_value_type().as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # nothing writes to the tuple, so field loads can move out of loops
        return value


@infer_getattr
class _FieldTemplate(AttributeTemplate):
    key = _ReferenceType

    def generic_resolve(self, reference: _ReferenceType, name: str) -> Any:  # type: ignore[override]
        field_type = reference.tuple_type[reference.tuple_type.fields.index(name)]
        return _ReferenceType(field_type) if isinstance(field_type, types.BaseNamedTuple) else field_type


@lower_getattr_generic(_ReferenceType)
def _load_field(context: Any, builder: Any, reference: _ReferenceType, pointer: Any, name: str) -> Any:
    index = reference.tuple_type.fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, index)
    return address if isinstance(reference.tuple_type[index], types.BaseNamedTuple) else builder.load(address)


def _type_reference(_: Any, named_tuple: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _ReferenceType(named_tuple)(named_tuple), generate


# `make_reference(named_tuple)` has the fields of `named_tuple`, and is valid until the kernel returns.
make_reference: Any = intrinsic(_type_reference)

"""A Numba type that holds sixteen numbers side by side, with ordinary arithmetic.

A value of this type is an LLVM vector, so it lives in SIMD registers on any processor and no loop
has to be recognised by the auto-vectoriser. A scalar operand is converted to the lanes' own type.
Comparisons give lanes of booleans. Nothing here checks bounds: see `padded`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from cellnoise.compiled.jit import inline, part

WIDTH = 16
Lanes = Any
"""In annotations: a value of LaneType."""

_INT = ir.IntType(32)


@inline
def padded(length: int) -> int:
    """The next multiple of WIDTH: the room that an array needs to be read as lanes."""
    return (length + WIDTH - 1) // WIDTH * WIDTH


def widened(columns: np.ndarray) -> np.ndarray:
    """A contiguous copy of a table, with its last column repeated to fill whole lanes."""
    given = columns.shape[-1]
    wide = np.empty((*columns.shape[:-1], given + -given % WIDTH), columns.dtype)
    wide[..., :given], wide[..., given:] = columns, columns[..., -1:]
    return wide


@part
def aligned_rows(rows: int, dtype: Any) -> np.ndarray:
    """Scratch space of shape (rows, WIDTH), in which no row straddles a cache line needlessly."""
    space = np.empty((rows + 1) * WIDTH, dtype)
    skip = -np.int64(space.ctypes.data) % 64 // space.itemsize
    return space[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


class LaneType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


MASK = LaneType(types.boolean)


@register_model(LaneType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LaneType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _lanes_among(*kinds: Any) -> Any:
    """The one lane type among operands that may also be scalars, or None."""
    found = {kind for kind in kinds if not isinstance(kind, types.Number | types.Boolean)}
    kind = found.pop() if len(found) == 1 else None
    return kind if isinstance(kind, LaneType) else None


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LaneType) -> Any:
    if kind == lanes:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, WIDTH)(None))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    lanes = _lanes_among(*kinds)
    return [_spread(context, builder, *pair, lanes) for pair in zip(values, kinds, strict=True)]


def _define(operation: Any, emit: Callable[..., Any], result: Any = None) -> None:
    @type_callable(operation)
    def type_it(_context: Any) -> Any:
        return lambda left, right: (
            _lanes_among(left, right) and (result or _lanes_among(left, right))
        )

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real = isinstance(_lanes_among(*signature.args).dtype, types.Float)
        return emit(builder, real, *_operands(context, builder, signature.args, values))

    for kinds in (LaneType, LaneType), (LaneType, types.Number), (types.Number, LaneType):
        lower_builtin(operation, *kinds)(lower)


def _arithmetic(for_reals: str, for_integers: str) -> Callable[..., Any]:
    return lambda builder, real, *pair: (
        getattr(builder, for_reals)(*pair, flags=("contract",))
        if real
        else getattr(builder, for_integers)(*pair)
    )


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, real, *pair: (builder.fcmp_ordered if real else builder.icmp_unsigned)(
        symbol, *pair
    )


for _name, _instructions in {
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", ""),
    "and": ("", "and_"),
    "or": ("", "or_"),
    "xor": ("", "xor"),
    "lshift": ("", "shl"),
    "rshift": ("", "lshr"),
}.items():
    _define(getattr(operator, f"__{_name}__"), _arithmetic(*_instructions))
    _define(getattr(operator, f"__i{_name}__"), _arithmetic(*_instructions))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), MASK)
for _operation, _instruction in (operator.neg, "fneg"), (operator.invert, "not_"):
    type_callable(_operation)(lambda _context: lambda value: _lanes_among(value))
    lower_builtin(_operation, LaneType)(
        lambda _context, builder, _signature, values, name=_instruction: getattr(builder, name)(
            *values
        )
    )


def _call(builder: Any, name: str, returns: Any, *values: Any, on: Any = None) -> Any:
    """Call an LLVM intrinsic, overloaded on the type `on` or else on its result."""
    kind = on or returns
    suffix = (
        f"v{WIDTH}{kind.element.intrinsic_name}"
        if isinstance(kind, ir.VectorType)
        else kind.intrinsic_name
    )
    declared = ir.FunctionType(returns, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _elementwise(name: str) -> Any:
    def typed(_typing: Any, value: Any) -> Any:
        return value(value), lambda _c, builder, _s, values: _call(
            builder, name, values[0].type, *values
        )

    typed.__name__ = typed.__qualname__ = name
    return intrinsic(typed)


sqrt, floor, absolute = map(_elementwise, ("sqrt", "floor", "fabs"))


@intrinsic
def full(_typing: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    lanes = LaneType(types.unliteral(scalar))
    return lanes(scalar), lambda context, builder, _s, values: _spread(
        context, builder, values[0], scalar, lanes
    )


@intrinsic
def where(_typing: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0], *_operands(context, builder, signature.args[1:], values[1:])
        )

    return _lanes_among(if_true, if_false)(mask, if_true, if_false), emit


@intrinsic
def count(_typing: Any, mask: Any) -> Any:
    """How many lanes are true."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        packed = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.zext(_call(builder, "ctpop", packed.type, packed), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def convert(_typing: Any, value: Any, dtype: Any) -> Any:
    """The same numbers in another type. One of the two types is a float."""
    source, target = value.dtype, dtype.dtype

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if source == target:
            return values[0]
        if isinstance(source, types.Integer):
            instruction = builder.uitofp
        elif isinstance(target, types.Integer):
            instruction = builder.fptoui
        else:
            instruction = builder.fpext if target == types.float64 else builder.fptrunc
        return instruction(values[0], context.get_value_type(signature.return_type))

    return LaneType(target)(value, dtype), emit


@intrinsic
def reinterpret(_typing: Any, value: Any, dtype: Any) -> Any:
    """The same bits as another type."""
    return LaneType(dtype.dtype)(
        value, dtype
    ), lambda context, builder, signature, values: builder.bitcast(
        values[0], context.get_value_type(signature.return_type)
    )


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Where `array[index]` is, for a call whose first two arguments are those."""
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    if isinstance(index_kind, types.BaseTuple):
        pairs = list(zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True))
    else:
        pairs = [(values[1], index_kind)]
    index = [context.cast(builder, *pair, types.intp) for pair in pairs]
    index += [context.get_constant(types.intp, 0)] * (kind.ndim - len(index))
    return cgutils.get_item_pointer(context, builder, kind, array, index)


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """WIDTH entries along the last axis, from `array[index]` on. Indices left out are 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)

    return LaneType(array.dtype)(array, index), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return types.void(array, index, LaneType(array.dtype)), emit


@intrinsic
def load_into(_typing: Any, array: Any, index: Any, mask: Any, value: Any) -> Any:
    """`value`, with its lanes under the mask replaced by consecutive entries of the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return _call(builder, "masked.expandload", values[3].type, address, *values[2:])

    lanes = LaneType(array.dtype)
    return lanes(array, index, mask, lanes), emit


@intrinsic
def store_from(_typing: Any, array: Any, index: Any, mask: Any, value: Any) -> Any:
    """Store the lanes under the mask as consecutive entries of the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        mask, value = values[2:]
        _call(builder, "masked.compressstore", ir.VoidType(), value, address, mask, on=value.type)

    return types.void(array, index, mask, LaneType(array.dtype)), emit

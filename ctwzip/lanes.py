"""A 256-bit vector as a numba value: 16 lanes of int16, or 8 lanes of uint32.

`+ - * & | ^ << >>` work lane by lane and wrap around, and a plain integer stands for a vector full of
it. LLVM lowers the operations to AVX2, SSE or NEON, all with the same results. These functions exist
in compiled code only.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

Lanes: TypeAlias = Any
_Emit: TypeAlias = Callable[..., ir.Value]

# numba's `int` keeps a narrow or unsigned type, and arithmetic on those surprises. This widens any integer.
i64 = cast(Callable[[Any], int], np.int64)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_WORDS, _FLOATS = ir.VectorType(_I32, 8), ir.VectorType(ir.FloatType(), 8)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: types.Integer) -> None:
        self.scalar = scalar
        self.count = 256 // scalar.bitwidth
        super().__init__(f"Lanes({scalar})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.scalar.bitwidth), self.count)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


def _full(kind: ir.VectorType, value: float) -> ir.Constant:
    return kind([value] * kind.count)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _spread(context: Any, builder: ir.IRBuilder, value: ir.Value, given: Any, wanted: _LanesType) -> ir.Value:
    if isinstance(given, _LanesType):
        return value
    scalar = context.cast(builder, value, given, wanted.scalar)
    first = builder.insert_element(wanted.vector(ir.Undefined), scalar, _I32(0))
    return builder.shuffle_vector(first, first, _full(ir.VectorType(_I32, wanted.count), 0))


def _lanewise(emit: _Emit, function: Callable[..., Any] | None = None) -> Callable[..., Lanes]:
    """Let compiled code call `function` (by default `emit` itself) on any mix of vectors and integers."""
    function = function or emit

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, _: Any) -> Any:
            vectors = [kind for kind in arguments if isinstance(kind, _LanesType)]
            return signature(vectors[0], *arguments) if vectors else None

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        pairs = zip(values, call.args, strict=True)
        return emit(context, builder, *(_spread(context, builder, *pair, call.return_type) for pair in pairs))

    infer_global(function, types.Function(Template))
    if function is emit:
        lower_builtin(function, types.VarArg(types.Any))(lower)
    else:
        for pair in (_LanesType, _LanesType), (_LanesType, types.Integer), (types.Integer, _LanesType):
            lower_builtin(function, *pair)(lower)
    return function


for _operator, _emit in {
    operator.add: lambda _, builder, a, b: builder.add(a, b),
    operator.sub: lambda _, builder, a, b: builder.sub(a, b),
    operator.mul: lambda _, builder, a, b: builder.mul(a, b),
    operator.and_: lambda _, builder, a, b: builder.and_(a, b),
    operator.or_: lambda _, builder, a, b: builder.or_(a, b),
    operator.xor: lambda _, builder, a, b: builder.xor(a, b),
    operator.lshift: lambda _, builder, a, b: builder.shl(a, b),
    operator.rshift: lambda _, builder, a, b: (builder.lshr if a.type == _WORDS else builder.ashr)(a, b),
}.items():
    _lanewise(_emit, _operator)


@_lanewise
def least(_: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """`least(a, b)`: the smaller int16."""
    return _call(builder, "llvm.smin.v16i16", a.type, a, b)


@_lanewise
def most(_: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """`most(a, b)`: the larger int16."""
    return _call(builder, "llvm.smax.v16i16", a.type, a, b)


@_lanewise
def saturating_add(_: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """`saturating_add(a, b)`: the sum, held within int16."""
    return _call(builder, "llvm.sadd.sat.v16i16", a.type, a, b)


@_lanewise
def equal(_: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """`equal(a, b)`: -1 where they are equal, else 0."""
    return builder.sext(builder.icmp_signed("==", a, b), a.type)


@_lanewise
def where(_: Any, builder: ir.IRBuilder, mask: ir.Value, yes: ir.Value, no: ir.Value) -> ir.Value:
    """`where(mask, yes, no)`: `yes` where the mask is -1, `no` where it is 0."""
    return builder.xor(no, builder.and_(mask, builder.xor(yes, no)))


@_lanewise
def with_first(_: Any, builder: ir.IRBuilder, lanes: ir.Value, first: ir.Value) -> ir.Value:
    """`with_first(lanes, first)`: the int16 lanes, with lane 0 replaced."""
    return builder.shuffle_vector(lanes, first, ir.VectorType(_I32, 16)([16, *range(1, 16)]))


@_lanewise
def times(context: Any, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """`times(a, b)`: a * b / 2**15, rounded half up. So 32767 is just short of one."""
    if "+avx2" in context.codegen().magic_tuple()[2].split(","):  # LLVM does not find this one itself.
        return _call(builder, "llvm.x86.avx2.pmul.hr.sw", a.type, a, b)
    wide = ir.VectorType(_I32, 16)
    product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.trunc(builder.ashr(builder.add(product, _full(wide, 1 << 14)), _full(wide, 15)), a.type)


def _halves(builder: ir.IRBuilder, lanes: ir.Value) -> list[ir.Value]:
    """The even and the odd lanes as unsigned 32-bit words. This needs no shuffle, which would be slower."""
    words = builder.bitcast(lanes, _WORDS)
    return [builder.and_(words, _full(_WORDS, 0xFFFF)), builder.lshr(words, _full(_WORDS, 16))]


def _join(builder: ir.IRBuilder, even: ir.Value, odd: ir.Value) -> ir.Value:
    """The reverse of `_halves`, from the low 16 bits of each word."""
    words = builder.or_(builder.and_(even, _full(_WORDS, 0xFFFF)), builder.shl(odd, _full(_WORDS, 16)))
    return builder.bitcast(words, ir.VectorType(_I16, 16))


@_lanewise
def log2(_: Any, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    """`log2(x)` for x > 0, in units of 2**-11: exact at the powers of two, and straight between them."""
    floats = [builder.bitcast(builder.sitofp(half, _FLOATS), _WORDS) for half in _halves(builder, lanes)]
    biased = _join(builder, *(builder.lshr(bits, _full(_WORDS, 12)) for bits in floats))
    return builder.sub(biased, _full(biased.type, 127 << 11 & 0xFFFF))


@_lanewise
def exp2(_: Any, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    """`exp2(x)` for 0 <= x < 15 * 2**11: the reverse of `log2`, rounded down."""
    bits = [builder.shl(half, _full(_WORDS, 12)) for half in _halves(builder, lanes)]
    floats = [builder.bitcast(builder.add(half, _full(_WORDS, 127 << 23)), _FLOATS) for half in bits]
    return _join(builder, *(builder.fptosi(half, _WORDS) for half in floats))


@_lanewise
def ratio(_: Any, builder: ir.IRBuilder, part: ir.Value, whole: ir.Value) -> ir.Value:
    """`ratio(part, whole)`: part / whole in float32, times 2**15, rounded down. Both count as unsigned."""
    quotients = []
    for above, below in zip(_halves(builder, part), _halves(builder, whole), strict=True):
        quotient = builder.fdiv(builder.sitofp(above, _FLOATS), builder.sitofp(below, _FLOATS))
        quotients.append(builder.fptosi(builder.fmul(quotient, _full(_FLOATS, 32768.0)), _WORDS))
    return _join(builder, *quotients)


def _address(
    context: Any, builder: ir.IRBuilder, call: Any, values: Any, count: int, stride: int
) -> ir.Value:
    """Where `count` items start, `index * stride` items into a contiguous array of any shape."""
    array = context.make_array(call.args[0])(context, builder, values[0])
    start = builder.mul(values[1], values[1].type(stride))
    if context.enable_boundscheck:
        for index in start, builder.add(start, start.type(count - 1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start], inbounds=True)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, index)`: the index-th vector of an int16 or uint32 array."""
    kind = _LanesType(array.dtype)

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        address = _address(context, builder, call, values, kind.count, kind.count)
        return builder.load(builder.bitcast(address, kind.vector.as_pointer()), align=1)

    return kind(array, types.intp), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, index, lanes)`: overwrite the index-th vector."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> None:
        address = _address(context, builder, call, values, lanes.count, lanes.count)
        builder.store(values[2], builder.bitcast(address, lanes.vector.as_pointer()), align=1)

    return types.void(array, types.intp, lanes), emit


@_intrinsic
def eight_bytes(_: Any, array: Any, index: Any) -> Any:
    """`eight_bytes(array, index)`: the little-endian uint64 that starts at a byte."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        address = _address(context, builder, call, values, 8, 1)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.intp), emit


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start fetching the cache line of an item."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, call, values, 1, 1), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(array, types.intp), emit

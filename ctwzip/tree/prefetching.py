"""A hint to the processor's cache, for kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start to fetch an item of a contiguous array."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        data = context.make_array(call.args[0])(context, builder, values[0]).data
        arguments = [builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)]
        arguments += map(cgutils.int32_t, (0, 3, 1))  # To be read, kept close, and data rather than code.
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(array, types.intp), emit

"""Ways for a kernel to make good use of the processor's cache and registers. None changes a result."""

import math
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from tcmviz.support.compiled import step

_CACHE_LINE_BYTES = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> NDArray[Any]:
    """Make an array that starts at the start of a cache line, so that no wide load has to span two lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE_BYTES, dtype=np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE_BYTES :][:size].view(dtype).reshape(shape)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, values: Any, index: Any) -> Any:
    """Ask the processor to start loading `values[index]`, which a kernel will soon need."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        ir, whole, pointer = cgutils.ir, cgutils.int32_t, cgutils.voidptr_t
        first = context.make_array(values)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, whole, whole, whole])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [address, whole(0), whole(3), whole(1)])  # For reading, to be kept near, as data.

    return numba.void(values, numba.intp), generate


@step
def prefetch_all(values: NDArray[Any]) -> None:
    """Ask the processor to start loading a short, contiguous array."""
    for index in range(0, len(values), _CACHE_LINE_BYTES // values.itemsize):
        prefetch(values, index)
    prefetch(values, len(values) - 1)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def local_singles(typing_context: Any, count: Any) -> Any:
    """Make room for a constant number of single-precision values, until the calling kernel returns.

    The result is indexed like an array. Since no array can overlap it, the compiler may keep it in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(numba.float32), count.literal_value)
        room.align = _CACHE_LINE_BYTES
        return room

    return numba.types.CPointer(numba.float32)(count), generate

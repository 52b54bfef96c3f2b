"""Arithmetic on many draws side by side, one in each lane of the processor's vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import step

LANES = 32
_CACHE_LINE = 64


@step
def lane_rows(rows: int) -> Array:
    """Zeros of shape [rows, LANES], aligned so that no vector straddles two cache lines."""
    flat = np.zeros(rows * LANES + _CACHE_LINE // 8)
    skip = (-np.int64(flat.ctypes.data) % _CACHE_LINE) // 8
    return flat[skip : skip + rows * LANES].reshape(rows, LANES)


@intrinsic  # type: ignore[untyped-decorator]
def add_products(_: Any, out: Any, row: Any, a: Any, a_row: Any, b: Any, b_row: Any, count: Any) -> Any:
    """`out[row] += Σ a[a_row + r] * b[b_row + r]` for r below `count`, on arrays of shape [rows, LANES].

    Written as loops, the running sums go through memory at every term, which is several times slower.
    """
    rows = types.Array(types.float64, 2, "C")
    signature = types.void(rows, types.intp, rows, types.intp, rows, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def address(array: Any, index: Any) -> Any:
            data = context.make_array(rows)(context, builder, array).data
            return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])

        target = address(arguments[0], arguments[1])
        total = cgutils.alloca_once_value(builder, builder.load(target, align=8))
        with cgutils.for_range(builder, arguments[6]) as loop:
            left = builder.load(address(arguments[2], builder.add(arguments[3], loop.index)), align=8)
            right = builder.load(address(arguments[4], builder.add(arguments[5], loop.index)), align=8)
            product = builder.fmul(left, right, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), target, align=8)

    return signature, generate

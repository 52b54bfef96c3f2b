"""Arithmetic in the processor's vectors: on many draws side by side, one in each lane, or on short rows."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel, step

LANES = 32
_LINE = 8  # numbers in a cache line, and in the widest vectors
_ROWS = types.Array(types.float64, 2, "C")


@kernel
def padded_rows(rows: int, width: int) -> Array:
    """Rows of at least this many zeros, each of whole cache lines, so that no vector straddles two."""
    width += -width % _LINE
    flat = np.zeros(rows * width + _LINE)
    skip = -np.int64(flat.ctypes.data) // 8 % _LINE
    return flat[skip : skip + rows * width].reshape(rows, width)


@kernel
def lane_rows(rows: int) -> Array:
    return padded_rows(rows, LANES)


@intrinsic  # type: ignore[untyped-decorator]
def add_products(_: Any, out: Any, row: Any, a: Any, a_row: Any, b: Any, b_row: Any, count: Any) -> Any:
    """`out[row] += Σ a[a_row + r] * b[b_row + r]` for r below `count`, on arrays of shape [rows, LANES].

    Written as loops, the running sums go through memory at every term, which is several times slower.
    """
    signature = types.void(_ROWS, types.intp, _ROWS, types.intp, _ROWS, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def address(array: Any, index: Any) -> Any:
            data = context.make_array(_ROWS)(context, builder, array).data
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


@step
def combine(out: Array, row: int, weights: Array, weights_row: int, rows: Array, count: int) -> None:
    """`out[row] = weights[weights_row, :count] @ rows[:count]`, where `out` and `rows` are padded alike."""
    width = rows.shape[1]
    for at in range(0, width, _LINE):
        _combine_line(out, row * width + at, weights, weights_row * weights.shape[1], rows, at, width, count)


@intrinsic  # type: ignore[untyped-decorator]
def _combine_line(
    _: Any, out: Any, at: Any, weights: Any, first: Any, rows: Any, start: Any, stride: Any, count: Any
) -> Any:
    """One vector of `combine`, by flat positions."""
    signature = types.void(_ROWS, types.intp, weights, types.intp, _ROWS, types.intp, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), _LINE)

        def address(array: int, index: Any, of: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [index]), of.as_pointer())

        total, lane_zero = cgutils.alloca_once_value(builder, vector(None)), ir.IntType(32)(0)
        with cgutils.for_range(builder, arguments[7]) as loop:
            weight = builder.load(address(2, builder.add(arguments[3], loop.index), ir.DoubleType()))
            weight = builder.insert_element(vector(None), weight, lane_zero)
            weight = builder.shuffle_vector(weight, weight, ir.VectorType(lane_zero.type, _LINE)(None))
            line = address(4, builder.add(arguments[5], builder.mul(arguments[6], loop.index)), vector)
            product = builder.fmul(weight, builder.load(line, align=8), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), address(0, arguments[1], vector), align=8)

    return signature, generate

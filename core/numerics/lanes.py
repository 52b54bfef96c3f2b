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

    `a` may instead hold one number a row, for every lane. Written as loops, the running sums go through memory at
    every term, which is several times slower.
    """
    signature = types.void(_ROWS, types.intp, a, types.intp, _ROWS, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        out, row, a, a_row, b, b_row, count = _unpacked(context, builder, signature, arguments)
        vector = ir.VectorType(ir.DoubleType(), LANES)
        out, b = (builder.bitcast(data, vector.as_pointer()) for data in (out, b))
        a = a if signature.args[2].ndim == 1 else builder.bitcast(a, vector.as_pointer())
        target = builder.gep(out, [row])
        total = cgutils.alloca_once_value(builder, builder.load(target, align=8))
        with cgutils.for_range(builder, count) as loop:
            left, right = (
                builder.gep(data, [builder.add(first, loop.index)])
                for data, first in ((a, a_row), (b, b_row))
            )
            _accumulate(builder, total, left, right)
        builder.store(builder.load(total), target, align=8)

    return signature, generate


@step
def dot(left: Array, right: Array) -> float:
    """Over the length of `left`. NumPy's calls BLAS, which costs more than a short row's products."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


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
        out, at, weights, first, rows, start, stride, count = _unpacked(
            context, builder, signature, arguments
        )
        vector = ir.VectorType(ir.DoubleType(), _LINE)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, count) as loop:
            weight = builder.gep(weights, [builder.add(first, loop.index)])
            line = builder.gep(rows, [builder.add(start, builder.mul(stride, loop.index))])
            _accumulate(builder, total, weight, builder.bitcast(line, vector.as_pointer()))
        builder.store(
            builder.load(total), builder.bitcast(builder.gep(out, [at]), vector.as_pointer()), align=8
        )

    return signature, generate


@intrinsic  # type: ignore[untyped-decorator]
def sum_products(_: Any, rows: Any, out: Any, left: Any, right: Any, start: Any, stop: Any) -> Any:
    """`rows[out] = Σ rows[left[p]] * rows[right[p]]` for p from `start` to `stop`, on an array [rows, LANES]."""
    signature = types.void(rows, types.uint64, left, right, types.uint64, types.uint64)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows, out, left, right, start, stop = _unpacked(context, builder, signature, arguments)
        vector = ir.VectorType(ir.DoubleType(), LANES)
        rows = builder.bitcast(rows, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, stop, start) as loop:
            a, b = (
                builder.gep(rows, [builder.load(builder.gep(side, [loop.index]))]) for side in (left, right)
            )
            _accumulate(builder, total, a, b)
        builder.store(builder.load(total), builder.gep(rows, [out]), align=8)

    return signature, generate


@intrinsic  # type: ignore[untyped-decorator]
def weighted_sum(_: Any, rows: Any, out: Any, weights: Any, sources: Any, start: Any, stop: Any) -> Any:
    """`rows[out] = Σ weights[p] * rows[sources[p]]` for p from `start` to `stop`, on an array [rows, LANES]."""
    signature = types.void(rows, types.intp, weights, sources, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows, out, weights, sources, start, stop = _unpacked(context, builder, signature, arguments)
        vector = ir.VectorType(ir.DoubleType(), LANES)
        rows = builder.bitcast(rows, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, stop, start) as loop:
            source = builder.gep(rows, [builder.load(builder.gep(sources, [loop.index]))])
            _accumulate(builder, total, builder.gep(weights, [loop.index]), source)
        builder.store(builder.load(total), builder.gep(rows, [out]), align=8)

    return signature, generate


def _unpacked(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """An intrinsic's arguments, with each array as the address of its first number."""
    return [
        context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _accumulate(builder: Any, total: Any, left: Any, right: Any) -> None:
    """`total += left * right`, all by address. `left` may be a single number."""
    a, b = builder.load(left, align=8), builder.load(right, align=8)
    if a.type != b.type:
        a = builder.insert_element(b.type(None), a, ir.IntType(32)(0))
        a = builder.shuffle_vector(a, a, ir.VectorType(ir.IntType(32), b.type.count)(None))
    product = builder.fmul(a, b, flags=["contract"])
    builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)

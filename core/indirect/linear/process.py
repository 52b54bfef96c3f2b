"""Many samples of a solved linear model, side by side in the processor's vector lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wold.core.equations.estimation.kalman import stationary_covariance
from wold.core.indirect.draws import Draws
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, lane_rows


@dataclass(frozen=True, eq=False)
class Process:
    """`[s_t; y_t − level − slope·t] = loading · [s_{t−1}; e_t]`, for the observed `y` and `t` from 1.

    The shocks are whole rows of `innovations` drawn with replacement, or else have unit variance.
    """

    observed: tuple[str, ...]
    loading: Array
    level: Array
    slope: Array
    innovations: Array | None = None
    from_rest: bool = False  # or else from the states' own distribution

    @property
    def states(self) -> int:
        return len(self.loading) - len(self.observed)

    def covariance(self, damping: float) -> Array:
        """Of `[s_t; y_t]`, with `damping` just below one so that a unit root has a wide but finite one."""
        ns = self.states
        carried, shocked = self.loading[:, :ns], self.loading[:, ns:]
        added = shocked @ shocked.T
        if self.innovations is not None:
            added = shocked @ np.atleast_2d(np.cov(self.innovations.T)) @ shocked.T
        before = (
            stationary_covariance(damping * carried[:ns], added[:ns, :ns].copy()) if ns else np.empty((0, 0))
        )
        return carried @ before @ carried.T + added

    @cached_property
    def _start_root(self) -> Array:
        """The symmetric root, as that moves smoothly with the parameters."""
        covariance = self.covariance(0.9999)[: self.states, : self.states]
        if not np.isfinite(covariance).all():
            return np.full_like(covariance, np.nan)
        variances, axes = np.linalg.eigh(covariance)
        return axes * np.sqrt(np.maximum(variances, 0)) @ axes.T

    def samples(self, draws: Draws, chunk: int, series: Sequence[str] | None = None) -> Array:
        """[series, period, sample]"""
        ns, rows = self.states, [self.observed.index(name) for name in series or self.observed]
        if self.innovations is None:
            pool, picks = draws.shocks(chunk, self.loading.shape[1] - ns)
        else:
            pool, picks = self.innovations, draws.dates(chunk, len(self.innovations))
        start = (
            np.zeros((ns, picks.shape[1])) if self.from_rest else self._start_root @ draws.starts(chunk, ns)
        )
        return _run(self.loading, np.array(rows), self.level, self.slope, pool, picks, start)


@kernel
def _run(
    loading: Array, rows: Indices, level: Array, slope: Array, pool: Array, picks: Indices, start: Array
) -> Array:
    (periods, count), ns, inputs = picks.shape, len(start), loading.shape[1]
    # Error processes leave much of the matrix zero, so each row keeps a list of its terms.
    weights, sources = np.empty(loading.size), np.empty(loading.size, np.int64)
    ends = np.zeros(ns + len(rows) + 1, np.int64)
    # Of an observed variable: the state that it is, which is summed anyway.
    twins = np.full(ns + len(rows), -1)
    for i in range(ns + len(rows)):
        row, at = loading[i if i < ns else ns + rows[i - ns]], ends[i]
        for state in range(0 if i < ns else ns):
            twins[i] = state if _same(row, loading[state]) else twins[i]
        for j in range(inputs if twins[i] < 0 else 0):
            if row[j] != 0:
                weights[at], sources[at], at = row[j], j, at + 1
        ends[i + 1] = at
    work, out = lane_rows(2 * inputs + 1), np.empty((len(rows), periods, count))
    for first in range(0, count, LANES):
        width, now, then = min(LANES, count - first), 0, inputs
        for i in range(ns):
            for lane in range(width):
                work[i, lane] = start[i, first + lane]
        for t in range(periods):
            for j in range(inputs - ns):
                shocks, drawn = work[now + ns + j], picks[t, first:]
                for lane in range(width):
                    shocks[lane] = pool[np.uint32(drawn[lane]), j]
            for i in range(ns):
                _weighted_sum(work, then + i, now, weights, sources, ends[i], ends[i + 1])
            for i in range(len(rows)):
                _weighted_sum(work, 2 * inputs, now, weights, sources, ends[ns + i], ends[ns + i + 1])
                summed = work[2 * inputs if twins[ns + i] < 0 else then + twins[ns + i]]
                resting, target = level[rows[i]] + slope[rows[i]] * (t + 1), out[i, t, first:]
                for lane in range(width):
                    target[lane] = summed[lane] + resting
            now, then = then, now
    return out


@step
def _same(a: Array, b: Array) -> bool:
    differences = 0
    for i in range(len(a)):
        differences += a[i] != b[i]
    return differences == 0


@intrinsic  # type: ignore[untyped-decorator]
def _weighted_sum(
    _: Any, work: Any, row: Any, base: Any, weights: Any, sources: Any, first: Any, end: Any
) -> Any:
    """`work[row] = Σ weights[k] * work[base + sources[k]]` for k from `first` up to `end`, summed in registers."""
    signature = types.void(work, types.intp, types.intp, weights, sources, types.intp, types.intp)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        vector, one = ir.VectorType(ir.DoubleType(), LANES), context.get_constant(types.intp, 1)
        rows, values, places = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in (0, 3, 4)
        )
        rows, lane = builder.bitcast(rows, vector.as_pointer()), ir.IntType(32)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range_slice(builder, arguments[5], arguments[6], one) as (k, _):
            weight = builder.insert_element(vector(None), builder.load(builder.gep(values, [k])), lane(0))
            weight = builder.shuffle_vector(weight, weight, ir.VectorType(lane, LANES)(None))
            source = builder.add(arguments[2], builder.load(builder.gep(places, [k])))
            term = builder.fmul(
                weight, builder.load(builder.gep(rows, [source]), align=8), flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), builder.gep(rows, [arguments[1]]), align=8)

    return signature, generate

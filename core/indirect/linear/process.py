"""Many samples of a solved linear model, side by side in the processor's vector lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.equations.estimation.kalman import stationary_covariance
from wold.core.indirect.draws import Draws
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, lane_rows, weighted_sum

_CANCELLED, _SWAMPED = 1e-13, 100.0  # relative to the term itself, so that units do not matter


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
    crises: tuple[Indices, Array] | None = None  # periods, and the innovations that every sample has in them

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
        if self.crises:
            periods, innovations = self.crises
            picks = picks.copy()
            picks[periods], pool = (
                len(pool) + np.arange(len(periods))[:, None],
                np.vstack([pool, innovations]),
            )
        start = (
            np.zeros((ns, picks.shape[1])) if self.from_rest else self._start_root @ draws.starts(chunk, ns)
        )
        loading = self.loading[[*range(ns), *(ns + row for row in rows)]]
        return _run(loading, self.level[rows], self.slope[rows], pool, picks, start)


@kernel
def _run(loading: Array, level: Array, slope: Array, pool: Array, picks: Indices, start: Array) -> Array:
    (periods, count), ns, (size, inputs) = picks.shape, len(start), loading.shape
    order, rows = _shortened(loading, ns)
    # Two halves take turns as the date before and the date after. Each has a place for every row and every shock.
    half = size + inputs - ns
    weights, sources = np.empty(rows.size), np.empty((2, rows.size), np.int64)
    ends = np.zeros(size + 1, np.int64)
    for k in range(size):
        at = ends[k]
        for j in range(inputs + ns):
            if rows[order[k], j] != 0:
                place = j if j < ns else j - ns + size if j < inputs else half + j - inputs
                weights[at], sources[0, at], sources[1, at] = (
                    rows[order[k], j],
                    place,
                    (place + half) % (2 * half),
                )
                at += 1
        ends[k + 1] = at
    work, out = lane_rows(2 * half), np.empty((size - ns, periods, count))
    for first in range(0, count, LANES):
        width = min(LANES, count - first)
        for i in range(ns):
            for lane in range(width):
                work[i, lane] = start[i, first + lane]
        for t in range(periods):
            now, then, places = t % 2 * half, (1 - t % 2) * half, sources[t % 2]
            for j in range(inputs - ns):
                shocks, drawn = work[now + size + j], picks[t, first:]
                for lane in range(width):
                    shocks[lane] = pool[np.uint32(drawn[lane]), j]
            for k in range(size):
                weighted_sum(work, then + order[k], weights, places, ends[k], ends[k + 1])
            for i in range(size - ns):
                summed, resting, target = (
                    work[then + ns + i],
                    level[i] + slope[i] * (t + 1),
                    out[i, t, first:],
                )
                for lane in range(width):
                    target[lane] = summed[lane] + resting
    return out


@kernel
def _shortened(loading: Array, ns: int) -> tuple[Indices, Array]:
    """An order for the rows, and the rows on `[s_{t−1}; e_t; s_t]`, where earlier states of that order save terms.

    An error's lag and its shock matter only through its new value, and an observed variable is often a state.
    """
    size, inputs = loading.shape
    rows, order = np.zeros((size, inputs + ns)), np.arange(size)
    rows[:, :inputs] = loading
    terms = (loading != 0).sum(axis=1)
    for k in range(1, ns):  # the states with fewest terms go first
        while k and terms[order[k - 1]] > terms[order[k]]:
            order[k - 1], order[k], k = order[k], order[k - 1], k - 1
    for k in range(size):
        for earlier in range(min(k, ns) - 1, -1, -1):
            rows[order[k], inputs + order[earlier]] = _take_out(rows[order[k]], loading[order[earlier]])
    return order, rows


@step
def _take_out(row: Array, part: Array) -> float:
    """The multiple of `part` that is subtracted, if it cancels two terms and swamps none; otherwise zero."""
    multiple, cancelled = 0.0, 0
    for j in range(len(part)):
        if part[j] != 0:
            multiple = multiple or row[j] / part[j]
            if not 0 < abs(multiple * part[j]) <= _SWAMPED * abs(row[j]):
                return 0.0
            cancelled += abs(row[j] - multiple * part[j]) <= _CANCELLED * abs(row[j])
    for j in range(len(part) if cancelled > 1 else 0):
        left = row[j] - multiple * part[j]
        row[j] = 0.0 if abs(left) <= _CANCELLED * abs(row[j]) else left
    return multiple if cancelled > 1 else 0.0

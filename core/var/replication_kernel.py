"""Simulate a VAR and solve its normal equations, one replication in each vector lane.

The blocks of X'X are lagged cross-products of one series, so only the first block row is summed over the
sample: the others follow by adding and removing end observations.
"""

import numpy as np
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, add_products, lane_rows

# A column that the others explain to within this share of its sum of squares has lost too many digits.
_SMALLEST_PIVOT = 1e-9
# Periods summed at a time, so that both series stay in the fastest cache.
_STRETCH = 56


@kernel
def replicate(
    slopes: Array,
    initial: Array,
    drift: Array,
    residuals: Array,
    picks: Indices,
    basis: Array,
    coefficients: Array,
    root: Array,
    factors: Array,
    sound: NDArray[np.bool_],
) -> None:
    """Fill the last four arguments, for series that are centred and `d_t` that is the orthonormal `basis`.

    Columns of the moment matrix are the series at the oldest lag first, so that lag 0 comes last. `factors`,
    unless it is empty, gets for each column its loadings on the basis and then its row of the Cholesky factor.
    """
    (lags, n), (outside, periods) = initial.shape, basis.shape
    reach, length = n * lags, lags + periods
    size = reach + n
    a, q = lane_rows(n * reach), lane_rows(outside * periods)
    for i in range(n):
        for column in range(reach):
            _fill(a, i * reach + column, slopes[i, (lags - 1 - column // n) * n + column % n])
    for d in range(outside):
        for t in range(periods):
            _fill(q, d * periods + t, basis[d, t])
    recent, series = lane_rows((lags + _STRETCH) * n), lane_rows(n * length)
    moments, loadings = lane_rows(size * (size + 1) // 2), lane_rows(size * outside)
    work, floor, solution = lane_rows(size + 1), lane_rows(size), lane_rows(n * reach)
    for first in range(0, len(picks), LANES):
        width = min(LANES, len(picks) - first)
        _simulate(a, initial, drift, residuals, picks[first : first + width], recent, series)
        _cross_products(series, n, lags, moments)
        for column in range(size):
            for lane in range(LANES):
                floor[column, lane] = _SMALLEST_PIVOT * moments[_at(column, column), lane]
            for d in range(outside):
                _fill(loadings, column * outside + d, 0.0)
                start = column % n * length + column // n
                add_products(loadings, column * outside + d, series, start, q, d * periods, periods)
        _factor(moments, loadings, outside, work)
        _solve(moments, n, reach, work, solution)
        for lane in range(width):
            draw = first + lane
            sound[draw] = True
            for column in range(size):
                if not moments[_at(column, column), lane] ** 2 > floor[column, lane]:
                    sound[draw] = False
            for i in range(n):
                for lag in range(lags):
                    for j in range(n):
                        coefficients[draw, i, lag * n + j] = solution[
                            i * reach + (lags - 1 - lag) * n + j, lane
                        ]
                for d in range(outside):
                    total = loadings[(reach + i) * outside + d, lane]
                    for column in range(reach):
                        total -= solution[i * reach + column, lane] * loadings[column * outside + d, lane]
                    coefficients[draw, i, reach + d] = total
                for j in range(i + 1):
                    root[draw, i, j] = moments[_at(reach + i, reach + j), lane]
            for row in range(size if len(factors) else 0):
                for d in range(outside):
                    factors[draw, row, d] = loadings[row * outside + d, lane]
                for column in range(row + 1):
                    factors[draw, row, outside + column] = moments[_at(row, column), lane]


@step
def _at(row: int, column: int) -> int:
    """The place of an entry in a lower triangle that is stored row after row."""
    return row * (row + 1) // 2 + column


@step
def _fill(rows: Array, row: int, value: float) -> None:
    for lane in range(LANES):
        rows[row, lane] = value


@step
def _simulate(
    a: Array, initial: Array, drift: Array, residuals: Array, picks: Indices, recent: Array, series: Array
) -> None:
    """Fill `series`, one variable after another. `recent` holds the latest periods, one after another."""
    (lags, n), periods = initial.shape, len(drift)
    reach, length = n * lags, lags + periods
    for t in range(lags):
        for i in range(n):
            _fill(recent, t * n + i, initial[t, i])
            _fill(series, i * length + t, initial[t, i])
    for start in range(0, periods, _STRETCH):
        count = min(_STRETCH, periods - start)
        for lane in range(LANES):
            for t in range(count):
                pick = np.uint64(picks[min(lane, len(picks) - 1), start + t])
                for i in range(n):
                    recent[np.uint64(reach + t * n + i), lane] = residuals[pick, i]
        for t in range(count):
            for i in range(n):
                row, kept, shift = reach + t * n + i, i * length + lags + start + t, drift[start + t, i]
                for lane in range(LANES):
                    recent[row, lane] += shift
                add_products(recent, row, a, i * reach, recent, t * n, reach)
                for lane in range(LANES):
                    series[kept, lane] = recent[row, lane]
        for row in range(reach):
            for lane in range(LANES):
                recent[row, lane] = recent[count * n + row, lane]


@step
def _cross_products(series: Array, n: int, lags: int, moments: Array) -> None:
    length = len(series) // n
    periods = length - lags
    for i in range(n):
        last = _at(lags * n + i, 0)
        for column in range(lags * n + i + 1):
            _fill(moments, last + column, 0.0)
        for start in range(0, periods, _STRETCH):
            count = min(_STRETCH, periods - start)
            for j in range(n):
                for shift in range(lags + (j <= i)):
                    own, other = i * length + lags + start, j * length + shift + start
                    add_products(moments, last + shift * n + j, series, own, series, other, count)
    for row in range(lags * n - 1, -1, -1):
        own = row % n * length + row // n
        for column in range(row + 1):
            other = column % n * length + column // n
            target, later = _at(row, column), _at(row + n, column + n)
            for lane in range(LANES):
                moments[target, lane] = (
                    moments[later, lane]
                    + series[own, lane] * series[other, lane]
                    - series[own + periods, lane] * series[other + periods, lane]
                )


@step
def _factor(moments: Array, loadings: Array, outside: int, work: Array) -> None:
    """Overwrite the moments with the Cholesky factor of what `d_t` leaves of them; `work` gets 1/diagonal."""
    size = len(work) - 1
    for row in range(size):
        for column in range(row + 1):
            _fill(work, size, 0.0)
            add_products(work, size, loadings, row * outside, loadings, column * outside, outside)
            add_products(work, size, moments, _at(row, 0), moments, _at(column, 0), column)
            target = _at(row, column)
            if column < row:
                for lane in range(LANES):
                    moments[target, lane] = (moments[target, lane] - work[size, lane]) * work[column, lane]
            else:
                for lane in range(LANES):
                    moments[target, lane] = np.sqrt(moments[target, lane] - work[size, lane])
                    work[row, lane] = 1.0 / moments[target, lane]


@step
def _solve(factor: Array, n: int, reach: int, inverse_diagonal: Array, solution: Array) -> None:
    """Back-substitute for each equation's lag coefficients."""
    for i in range(n):
        own, right = i * reach, _at(reach + i, 0)
        for column in range(reach):
            for lane in range(LANES):
                solution[own + column, lane] = factor[right + column, lane]
        for row in range(reach - 1, -1, -1):
            start = _at(row, 0)
            for lane in range(LANES):
                solution[own + row, lane] *= -inverse_diagonal[row, lane]
            for column in range(row):
                add_products(solution, own + column, factor, start + column, solution, own + row, 1)
            for lane in range(LANES):
                solution[own + row, lane] = -solution[own + row, lane]

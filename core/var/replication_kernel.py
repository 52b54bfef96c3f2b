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
    scales: Array,
    basis: Array,
    sums: Array,
    residuals: Array,
    picks: Indices,
    solutions: Array,
    root: Array,
    sound: NDArray[np.bool_],
) -> None:
    """Fill the last three arguments, by least squares on rows divided by `scales`.

    The series are centred, and `basis` is an orthonormal one of the divided `d_t`, divided once more. A draw's
    `solutions` are its coefficients and then `sums (X'X)⁻¹`, for `sums` that weigh all lags alike. `slopes` is flat
    and, like the moment matrix, has the oldest lag first. That matrix goes on with lag 0, and then a row for each sum.
    """
    (lags, n), (outside, periods) = initial.shape, basis.shape
    reach, length, q = n * lags, lags + periods, basis.reshape(-1)
    size, rows = reach + n, reach + n + len(sums)
    recent, series = lane_rows((lags + _STRETCH) * n), lane_rows(n * length)
    moments, loadings = lane_rows(_at(rows, 0)), lane_rows(rows * outside)
    work, floor, picked = lane_rows(size + 1), lane_rows(size), np.empty(LANES, np.int64)
    for first in range(0, len(picks), LANES):
        width = min(LANES, len(picks) - first)
        _simulate(
            slopes, initial, drift, scales, residuals, picks[first : first + width], picked, recent, series
        )
        _cross_products(series, n, lags, moments)
        for column in range(size):
            for lane in range(LANES):
                floor[column, lane] = _SMALLEST_PIVOT * moments[_at(column, column), lane]
            for d in range(outside):
                _fill(loadings, column * outside + d, 0.0)
                start = column % n * length + column // n
                add_products(loadings, column * outside + d, q, d * periods, series, start, periods)
        for row in range(size, rows):
            for column in range(reach):
                _fill(moments, _at(row, column), sums[row - size, column])
            for d in range(outside):
                _fill(loadings, row * outside + d, sums[row - size, reach + d])
        _reweigh(series, scales, n, size, recent, moments)
        _factor(moments, loadings, outside, reach, rows, work)
        _back_substitute(moments, reach, rows, work)
        for lane in range(width):
            draw = first + lane
            sound[draw] = True
            for column in range(size):
                if not moments[_at(column, column), lane] ** 2 > floor[column, lane]:
                    sound[draw] = False
            for i in range(rows - reach):
                own = _at(reach + i, 0)
                for lag in range(lags):
                    for j in range(n):
                        solutions[draw, i, lag * n + j] = moments[own + (lags - 1 - lag) * n + j, lane]
                for d in range(outside):
                    total = loadings[(reach + i) * outside + d, lane]
                    for column in range(reach):
                        total -= moments[own + column, lane] * loadings[column * outside + d, lane]
                    solutions[draw, i, reach + d] = total
            for i in range(n):
                for j in range(i + 1):
                    root[draw, i, j] = moments[_at(reach + i, reach + j), lane]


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
    slopes: Array,
    initial: Array,
    drift: Array,
    scales: Array,
    residuals: Array,
    picks: Indices,
    picked: Indices,
    recent: Array,
    series: Array,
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
        for t in range(count):
            for lane in range(LANES):
                picked[lane] = picks[min(lane, len(picks) - 1), start + t]
            for i in range(n):
                row, kept = reach + t * n + i, i * length + lags + start + t
                scale, shift = scales[start + t], drift[start + t, i]
                for lane in range(LANES):
                    recent[np.uint64(row), lane] = scale * residuals[np.uint64(picked[lane]), i] + shift
                add_products(recent, row, slopes, i * reach, recent, t * n, reach)
                for lane in range(LANES):
                    series[np.uint64(kept), lane] = recent[np.uint64(row), lane]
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
def _reweigh(series: Array, scales: Array, n: int, size: int, work: Array, moments: Array) -> None:
    """Take off the moments what the few periods with a scale put in beyond their weight."""
    length, first, end = len(series) // n, len(scales), 0
    for t in range(len(scales)):
        if scales[t] != 1.0:
            first, end = min(first, t), t + 1
    for start in range(first, end, _STRETCH):
        count = min(_STRETCH, end - start)
        for row in range(size):
            own = row % n * length + row // n + start
            for t in range(count):
                excess = 1.0 / scales[start + t] ** 2 - 1.0
                for lane in range(LANES):
                    work[t, lane] = excess * series[own + t, lane]
            for column in range(row + 1):
                other = column % n * length + column // n + start
                add_products(moments, _at(row, column), work, 0, series, other, count)


@step
def _factor(moments: Array, loadings: Array, outside: int, reach: int, rows: int, work: Array) -> None:
    """Overwrite the moments with the Cholesky factor of what `d_t` leaves of them; `work` gets 1/diagonal.

    For the rows of the sums, which have only the lags' columns, this is a forward substitution.
    """
    size = len(work) - 1
    for row in range(rows):
        for column in range(row + 1 if row < size else reach):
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
def _back_substitute(factor: Array, reach: int, rows: int, inverse_diagonal: Array) -> None:
    """Turn the lags' columns of each row after the lags into its coefficients on them."""
    for side in range(reach, rows):
        own = _at(side, 0)
        for row in range(reach - 1, -1, -1):
            start = _at(row, 0)
            for lane in range(LANES):
                factor[own + row, lane] *= -inverse_diagonal[row, lane]
            for column in range(row):
                add_products(factor, own + column, factor, start + column, factor, own + row, 1)
            for lane in range(LANES):
                factor[own + row, lane] = -factor[own + row, lane]

"""Rebuild a VAR's sample from resampled residuals and estimate it again, many replications at once.

The blocks of X'X are lagged cross-products of one series, so only the first block row is summed over the
sample: the others follow by adding and removing end observations.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.dynamics.history import History
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, add_products, lane_rows
from wold.core.numerics.parallel import Workers
from wold.core.var.reduced_form import ReducedDraws

# A column that the others explain to within this share of its sum of squares has lost too many digits.
_SMALLEST_PIVOT = 1e-9
# Periods summed at a time, so that both series stay in the fastest cache.
_STRETCH = 56
# Beyond this many columns the lanes' cross-products outgrow the caches, and QR by LAPACK is as quick.
_MOST_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class Replicator:
    """Samples that follow `coefficients` from the observed initial values and `d_t`.

    Methods take `residuals` [rows, n] and `picks` [replication, T]: the row that each period receives.
    """

    history: History
    coefficients: Array  # [n, k]

    def samples(self, residuals: Array, picks: Indices) -> Array:
        """[replication, lags + T, n]"""
        history, lags = self.history, self.history.lags
        coefficients = np.broadcast_to(self.coefficients, (len(picks), *self.coefficients.shape))
        inputs = np.concatenate(
            [history.initial_state(coefficients), (residuals[picks] + self._drift).transpose(1, 2, 0)]
        )
        return propagate(coefficients, lags, inputs, len(inputs), Workers(), lags).transpose(2, 0, 1)

    def estimates(self, residuals: Array, picks: Indices) -> ReducedDraws:
        """Least squares on each sample, with Σ divided by T − k."""
        history, count = self.history, len(picks)
        (periods, k), n = history.x.shape, len(history.variables)
        reach = n * history.lags
        coefficients, root, sound = (
            np.zeros((count, n, k)),
            np.zeros((count, n, n)),
            np.zeros(count, np.bool_),
        )
        if reach + n <= _MOST_COLUMNS:
            basis, inverse, centre, level = self._partialling
            slopes = np.ascontiguousarray(self.coefficients[:, :reach])
            _replicate(
                slopes,
                history.values[: history.lags] - centre,
                self._drift + slopes @ np.tile(centre, history.lags) - centre,
                np.ascontiguousarray(residuals),
                np.ascontiguousarray(picks, np.int64),
                basis,
                coefficients,
                root,
                sound,
            )
            # The kernel's coefficients on d_t are for centred series and an orthonormal basis.
            shift = centre - coefficients[..., :reach] @ np.tile(centre, history.lags)
            coefficients[..., reach:] = coefficients[..., reach:] @ inverse.T + shift[..., None] * level
        for draw in np.flatnonzero(~sound):
            triangle = qr_triangle(self.columns(self.samples(residuals, picks[[draw]])[0]))
            coefficients[draw] = np.linalg.solve(triangle[:k, :k], triangle[:k, k:]).T
            root[draw] = triangle[k:, k:].T
        return ReducedDraws(coefficients, root / np.sqrt(periods - k), np.zeros(count, np.int64))

    def residuals(self, samples: Array, coefficients: Array) -> Array:
        """[replication, T, n], of each sample under its own coefficients."""
        lags, n, rows = self.history.lags, len(self.coefficients), coefficients.transpose(0, 2, 1)
        samples = np.ascontiguousarray(samples)
        left = samples[:, lags:] - self._outside @ rows[:, n * lags :]
        for lag in range(1, lags + 1):
            left -= samples[:, lags - lag : -lag] @ rows[:, (lag - 1) * n : lag * n]
        return left

    def columns(self, sample: Array) -> Array:
        """`x` and `y` side by side, for one sample."""
        lags = self.history.lags
        return np.hstack(
            [*(sample[lags - lag : -lag] for lag in range(1, lags + 1)), self._outside, sample[lags:]]
        )

    @property
    def _outside(self) -> Array:
        return self.history.x[:, len(self.coefficients) * self.history.lags :]

    @cached_property
    def _drift(self) -> Array:
        return self._outside @ self.coefficients[:, len(self.coefficients) * self.history.lags :].T

    @cached_property
    def _partialling(self) -> tuple[Array, Array, Array, Array]:
        """Q' and R⁻¹ of `d_t`, the centre of the series, and which element of `d_t` is the constant."""
        basis, triangle = np.linalg.qr(self._outside)
        level = np.array([regressor.term == "constant" for regressor in self.history.regressors], float)
        centre = self.history.y.mean(axis=0) * level.any()
        return np.ascontiguousarray(basis.T), np.linalg.inv(triangle), centre, level


@kernel
def _replicate(
    slopes: Array,
    initial: Array,
    drift: Array,
    residuals: Array,
    picks: Indices,
    basis: Array,
    coefficients: Array,
    root: Array,
    sound: NDArray[np.bool_],
) -> None:
    """Columns of the moment matrix are the series at the oldest lag first, so that lag 0 comes last."""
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

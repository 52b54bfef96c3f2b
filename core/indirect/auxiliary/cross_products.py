"""Least squares on many samples at once, from their cross-products."""

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, add_products, lane_rows

TREND = -1
"""Stands for a series that counts the rows."""

_TILE = 24  # rows at a time, so that a few series stay in the first-level cache
_COLLINEAR = 1e-12


@kernel
def cross_products(samples: Array, columns: Indices) -> tuple[Array, Array]:
    """Means [column, sample], and sums of products about them [column, column, sample].

    Each row of `columns` is a series of `samples` [series, row, sample] and its lag. The first rows only supply
    the lags.
    """
    (series, rows, count), size, reach = samples.shape, len(columns), 0
    for c in range(size):
        reach = max(reach, columns[c, 1])
    height = _TILE + reach
    tile, ones = lane_rows((series + 1) * height), lane_rows(_TILE)
    sums, products, origins = lane_rows(size), lane_rows(size * size), lane_rows(series + 1)
    starts, later, trend = np.empty(size, np.int64), np.full(size, -1), False
    for c in range(size):
        starts[c] = (columns[c, 0] % (series + 1)) * height + reach - columns[c, 1]
        trend |= columns[c, 0] == TREND
        for other in range(size):  # the same series, a row later
            if columns[other, 0] == columns[c, 0] != TREND and columns[other, 1] == columns[c, 1] - 1:
                later[c] = other
    heads, tails = lane_rows(size), lane_rows(size)
    _fill(ones, 1.0)
    means, gram = np.empty((size, count)), np.empty((size, size, count))
    for first in range(0, count, LANES):
        width = min(LANES, count - first)
        _fill(sums, 0.0)
        _fill(products, 0.0)
        # Measured from a value of its own, a series far from zero loses no digits.
        for s in range(series):
            for lane in range(width):
                origins[s, lane] = samples[s, rows // 2, first + lane]
        for top in range(reach, rows, _TILE):
            length = min(_TILE, rows - top)
            for t in range(length + reach):
                for s in range(series):
                    source = samples[s, top - reach + t, first:]
                    _subtract(tile[s * height + t], source, origins[s], width)
                for lane in range(LANES * trend):
                    tile[series * height + t, lane] = top - reach + t
            for i in range(size):
                if later[i] < 0:
                    add_products(sums, i, tile, starts[i], ones, 0, length)
                for j in range(i + 1):
                    if later[i] < 0 or later[j] < 0:
                        add_products(products, i * size + j, tile, starts[i], tile, starts[j], length)
        for c in range(size):
            if later[c] >= 0:
                s, lag = columns[c, 0], columns[c, 1]
                _subtract(heads[c], samples[s, reach - lag, first:], origins[s], width)
                _subtract(tails[c], samples[s, rows - lag, first:], origins[s], width)
        _shift_back(sums, products, heads, tails, columns, later, reach)
        share = 1 / (rows - reach)
        for i in range(size):
            for lane in range(width):
                means[i, first + lane] = sums[i, lane] * share + origins[columns[i, 0], lane]
            for j in range(i + 1):
                for lane in range(width):
                    value = products[i * size + j, lane] - sums[i, lane] * sums[j, lane] * share
                    gram[i, j, first + lane] = gram[j, i, first + lane] = value
    return means, gram


@step
def _shift_back(
    sums: Array, products: Array, heads: Array, tails: Array, columns: Indices, later: Indices, reach: int
) -> None:
    """Sums over lagged columns are those a row later, with a head gained and a tail lost."""
    size = len(later)
    for lag in range(1, reach + 1):
        for i in range(size):
            for lane in range(LANES * (later[i] >= 0 and columns[i, 1] == lag)):
                sums[i, lane] = sums[later[i], lane] + heads[i, lane] - tails[i, lane]
            for j in range(i + 1 if later[i] >= 0 else 0):
                if later[j] >= 0 and min(columns[i, 1], columns[j, 1]) == lag:
                    known, wanted = (
                        products[max(later[i], later[j]) * size + min(later[i], later[j])],
                        products[i * size + j],
                    )
                    for lane in range(LANES):
                        wanted[lane] = (
                            known[lane] + heads[i, lane] * heads[j, lane] - tails[i, lane] * tails[j, lane]
                        )


@step
def _fill(rows: Array, value: float) -> None:
    for row in range(len(rows)):
        for lane in range(LANES):
            rows[row, lane] = value


@step
def _subtract(out: Array, values: Array, origins: Array, width: int) -> None:
    for lane in range(width):
        out[lane] = values[lane] - origins[lane]


@kernel
def sweep(gram: Array, regressors: int) -> tuple[Array, Array]:
    """Regress the later columns on the first `regressors`; `gram` is overwritten.

    Gives the coefficients [equation, regressor, sample] and the residuals' sums of products [equation, equation,
    sample], which are NaN where the regressors are collinear.
    """
    size, _, count = gram.shape
    floors, weights = np.empty((regressors, count)), np.empty(count)
    for k in range(regressors):
        for n in range(count):
            floors[k, n] = _COLLINEAR * gram[k, k, n]
    for k in range(regressors):
        for n in range(count):
            weights[n] = 1 / gram[k, k, n] if gram[k, k, n] > floors[k, n] else np.nan
        for j in range(k + 1, size):
            for n in range(count):
                gram[k, j, n] *= weights[n]
        for i in range(size):
            for j in range(size if i == k else k + 1, size):
                target, left, right = gram[i, j], gram[i, k], gram[k, j]
                for n in range(count):
                    target[n] -= left[n] * right[n]
    return gram[:regressors, regressors:].transpose(1, 0, 2), gram[regressors:, regressors:]


def combined(weights: Array, gram: Array) -> Array:
    """The cross-products of new columns, each `weights` [new, column, sample] times the old ones."""
    left = np.moveaxis(weights, -1, 0)
    return np.ascontiguousarray(np.moveaxis(left @ np.moveaxis(gram, -1, 0) @ left.mT, 0, -1))


def cholesky(covariance: Array) -> Array:
    """Lower factors of [row, column, sample]; NaN where there is none."""
    factor = np.zeros_like(covariance)
    for j in range(len(covariance)):
        rest = covariance[j:, j] - np.einsum("ikn,kn->in", factor[j:, :j], factor[j, :j])
        factor[j:, j] = rest / np.sqrt(np.where(rest[0] > _COLLINEAR * covariance[j, j], rest[0], np.nan))
    return factor

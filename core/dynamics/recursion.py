"""The autoregressive recursion, which gives responses, forecasts and decompositions alike."""

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel
from wold.core.numerics.lanes import LANES, add_products, lane_rows
from wold.core.numerics.parallel import Workers, blocks

_PRODUCTS_PER_CHUNK = 8_000_000


def propagate(
    coefficients: Array, lags: int, inputs: Array, periods: int, workers: Workers, given: int = 0
) -> Array:
    """Paths [periods, variables, draws] of `y_t = Σ A_l y_{t−l} + inputs_t`.

    `inputs` is [t, variables, draws], and is zero after its end. Its first `given` periods are not inputs
    but values of `y`, and are returned with the rest; before them `y` is zero.
    """
    draws, n, _ = coefficients.shape
    coefficients, inputs = np.ascontiguousarray(coefficients), np.ascontiguousarray(inputs[:periods])
    paths = np.empty((periods, n, draws))
    if draws == 1 and lags == 1:  # one large matrix, as in a solved model, would leave all lanes but one idle
        paths[: len(inputs)], paths[len(inputs) :] = inputs, 0.0
        with np.errstate(all="ignore"):
            for t in range(max(given, 1), periods):
                paths[t] += coefficients[0, :, :n] @ paths[t - 1]
        return paths
    size = LANES * max(1, _PRODUCTS_PER_CHUNK // (LANES * periods * n * (n * lags + 8)))
    workers.each(
        lambda block: _propagate(coefficients, lags, inputs, given, block.start, block.stop, paths),
        blocks(draws, size),
    )
    return paths


@kernel
def _propagate(
    coefficients: Array, lags: int, inputs: Array, given: int, start: int, stop: int, paths: Array
) -> None:
    periods, n, _ = paths.shape
    reach = n * lags
    a, y = lane_rows(n * reach), lane_rows(periods * n)
    for first in range(start, stop, LANES):
        width = min(LANES, stop - first)
        # Oldest lag first, so that an equation's coefficients line up with consecutive rows of y.
        for i in range(n):
            for lag in range(lags):
                for j in range(n):
                    row = i * reach + (lags - 1 - lag) * n + j
                    for lane in range(width):
                        a[row, lane] = coefficients[np.uint64(first + lane), i, np.uint64(lag * n + j)]
        for t in range(periods):
            count = min(t, lags) * n if t >= given else 0
            for i in range(n):
                row = t * n + i
                for lane in range(LANES):
                    y[row, lane] = 0.0
                if t < len(inputs):
                    for lane in range(width):
                        y[row, lane] = inputs[t, i, np.uint64(first + lane)]
                add_products(y, row, a, (i + 1) * reach - count, y, t * n - count, count)
                for lane in range(width):
                    paths[t, i, np.uint64(first + lane)] = y[row, lane]

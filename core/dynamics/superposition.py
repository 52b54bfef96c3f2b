"""Many paths of one VAR at once, each with its own inputs: the parts of a historical decomposition."""

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import padded_rows


@kernel
def sum_of_paths(
    lagged: Array,
    initial: Array,
    loadings: Array,
    drivers: Array,
    part_of: Indices,
    weights: Array,
    bounds: Array,
) -> tuple[Array, float]:
    """[part, date, variable], summed with these weights over the draws within `bounds`; and the others' weight.

    Driver j adds `loadings[draw, j] * drivers[draw, j, t]` to the part `part_of[j]`. Part 0 starts from `initial`,
    [draw, lag, variable] with the oldest first, and the others from zero. `lagged` is [draw, n, n × lags].
    `bounds` is [part, date × variable], on the absolute value.
    """
    draws, lags, n = initial.shape
    parts, periods = int(part_of.max()) + 1, drivers.shape[2]
    # A row of y is one part, date after date. An equation's coefficients line up with the `reach` values before it.
    a = padded_rows(n + n % 2, n * lags)
    reach = a.shape[1]
    y, total = padded_rows(parts + -parts % 4, reach + periods * n), np.zeros((parts, periods * n))
    left_out = 0.0
    for d in range(draws):
        y[:] = 0.0
        for lag in range(lags):
            for j in range(n):
                at = reach - (lag + 1) * n + j
                y[0, at] = initial[d, lags - 1 - lag, j]
                for i in range(n):
                    a[i, at] = lagged[d, i, lag * n + j]
        for j in range(len(part_of)):
            row = np.uint64(part_of[j])
            for i in range(n):
                for t in range(periods):
                    y[row, np.uint64(reach + t * n + i)] += loadings[d, j, i] * drivers[d, j, t]
        for t in range(periods):
            for part in range(0, parts, 4):
                for i in range(0, n, 2):
                    _advance(a, y, i, part, t * n, i + 1 < n)
        beyond = 0
        for part in range(parts):
            for at in range(periods * n):
                beyond += abs(y[part, np.uint64(reach + at)]) > bounds[part, at]
        if beyond:
            left_out += weights[d]
            continue
        for part in range(parts):
            for at in range(periods * n):
                total[part, at] += weights[d] * y[part, np.uint64(reach + at)]
    return total.reshape(parts, periods, n), left_out


@step
def _advance(a: Array, y: Array, equation: int, part: int, start: int, both: bool) -> None:
    """Two equations of four parts together, so that each number read from memory serves several products."""
    i, j = np.uint64(equation), np.uint64(equation + 1)
    p, q, r, s = np.uint64(part), np.uint64(part + 1), np.uint64(part + 2), np.uint64(part + 3)
    ip = iq = ir = is_ = jp = jq = jr = js = 0.0
    for k in range(a.shape[1]):
        at, one, two = np.uint64(start + k), a[i, k], a[j, k]
        ip, iq, ir, is_ = ip + one * y[p, at], iq + one * y[q, at], ir + one * y[r, at], is_ + one * y[s, at]
        jp, jq, jr, js = jp + two * y[p, at], jq + two * y[q, at], jr + two * y[r, at], js + two * y[s, at]
    at = np.uint64(start + a.shape[1] + equation)
    y[p, at], y[q, at], y[r, at], y[s, at] = y[p, at] + ip, y[q, at] + iq, y[r, at] + ir, y[s, at] + is_
    if both:
        at += np.uint64(1)
        y[p, at], y[q, at], y[r, at], y[s, at] = y[p, at] + jp, y[q, at] + jq, y[r, at] + jr, y[s, at] + js

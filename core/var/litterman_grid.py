"""Litterman's posterior means for many pairs of λ and θ at once."""

from collections.abc import Callable, Sequence

import numpy as np

from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.parallel import blocks
from wold.core.var.litterman import LittermanRegression

_VALUES_PER_BATCH = 100_000
# The normal equations lose about as many digits as their condition number has.
_WORST_CONDITION = 1e9


def grid_means(
    regression: LittermanRegression, pairs: Sequence[tuple[float, float]], check: Callable[[], None]
) -> Array:
    """[pair, n, k]. Solves the normal equations, which is several times quicker than QR, where that is safe."""
    history = regression.observations.history
    n, k = len(history.variables), history.x.shape[1]
    reach, outside = n * history.lags, k - n * history.lags
    # With d_t first, the rest of the triangle holds what d_t leaves of the lags and of y.
    triangle = qr_triangle(regression.triangle[:, [*range(reach, k), *range(reach), *range(k, k + n)]])
    lags, prior_mean = triangle[outside:, outside:k], np.eye(n, reach) * regression.means[:, None]
    moments, surprises = lags.T @ lags, lags.T @ (triangle[outside:, k:] - lags @ prior_mean.T)
    tightness, cross = np.array(pairs).T[:, :, None]
    slopes, safe = np.zeros((len(pairs), n, reach)), np.ones(len(pairs), np.bool_)
    for i in range(n):
        variances = np.square(regression.deviations(i, tightness, cross))
        safe &= variances @ np.diag(moments) < _WORST_CONDITION
        for block in blocks(len(pairs), max(1, _VALUES_PER_BATCH // moments.size)):
            check()
            rows = block.start + np.flatnonzero(safe[block])
            systems = np.repeat(moments[None], len(rows), axis=0)
            systems[:, range(reach), range(reach)] += 1 / variances[rows]
            slopes[rows, i] = prior_mean[i] + np.linalg.solve(systems, surprises[:, i])
    fitted = np.linalg.solve(triangle[:outside, :outside], triangle[:outside, outside:])
    means = np.concatenate([slopes, fitted[:, reach:].T - slopes @ fitted[:, :reach].T], axis=-1)
    for row in np.flatnonzero(~safe):
        check()
        means[row] = regression.mean(*pairs[int(row)])
    return means

"""Impulse responses and variance shares, one shock at a time so that memory stays small."""

from collections.abc import Iterator, Sequence

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


def responses(model: LinearModel, shock: int, horizon: int, workers: Workers) -> Array:
    """[horizon + 1, variable, draw], to a shock of one standard deviation."""
    return propagate(model.coefficients, model.lags, model.impact[:, :, shock].T[None], horizon + 1, workers)


def cumulate(paths: Array) -> Array:
    """Running sums along the first axis, in place; several times faster than cumsum along that axis."""
    for t in range(1, len(paths)):
        paths[t] += paths[t - 1]
    return paths


def variance_shares(
    model: LinearModel, shocks: Sequence[int], horizon: int, workers: Workers
) -> Iterator[Array]:
    """For each shock, its share of the forecast error variance: [horizon + 1, variable, draw]."""

    def squares(shock: int) -> Array:
        paths = responses(model, shock, horizon, workers)
        return np.square(paths, out=paths)

    total = squares(0)
    for shock in range(1, model.impact.shape[2]):
        total += squares(shock)
    cumulate(total)
    for shock in shocks:
        explained = cumulate(squares(shock))
        yield np.divide(explained, total, out=explained, where=total > 0)

"""The recursion that carries a model on from the end of its sample."""

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.recursion import propagate
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


def future_regressors(history: History, periods: int) -> Array:
    """`d_t` after the sample; exogenous series must be known far enough ahead."""
    future = history.deterministic(history.last + 1, periods)
    missing: dict[str, set[int]] = {}
    for t, column in np.argwhere(np.isnan(future)):
        regressor = history.regressors[column]
        missing.setdefault(regressor.series, set()).add(t + 1 - (regressor.number or 0))
    if missing:
        needs = (
            f"{name} in {listing(history.last + t for t in sorted(ahead))}" for name, ahead in missing.items()
        )
        raise InputError(f"The forecast needs future exogenous values: {'; '.join(needs)}.")
    return future


def run_forward(
    coefficients: Array, impact: Array, state: Array, regressors: Array, shocks: Array, workers: Workers
) -> Array:
    """Paths from `state` [lags, variable, draw], under shocks that already carry their dates' scales."""
    lags, n, _ = state.shape
    deterministic = coefficients[:, :, n * lags :] @ regressors.T
    inputs = np.concatenate([state, (impact @ shocks.T + deterministic).T])
    return propagate(coefficients, lags, inputs, len(inputs), workers, lags)[lags:]

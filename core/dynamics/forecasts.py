"""Simulated futures, with both parameter and shock uncertainty."""

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream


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


def future_shocks(model: LinearModel, periods: int, seed: int) -> Array:
    """Standard normal [period, shock, draw]; zero for the point estimate."""
    shocks = stream(seed, "forecast").standard_normal((periods, model.impact.shape[2], model.draws))
    if model.weights.has_point:
        shocks[..., 0] = 0
    return shocks


def simulate(model: LinearModel, regressors: Array, shocks: Array, workers: Workers) -> Array:
    """Paths [period, variable, draw] from the end of the sample."""
    history = model.history
    scaled = shocks * model.scales(history.last + 1, len(regressors))[:, None]
    state = history.final_state(model.coefficients)
    return run_forward(model.coefficients, model.impact, state, regressors, scaled, workers)


def run_forward(
    coefficients: Array, impact: Array, state: Array, regressors: Array, shocks: Array, workers: Workers
) -> Array:
    """Paths from `state` [lags, variable, draw], under shocks that already carry their dates' scales."""
    lags, n, _ = state.shape
    deterministic = coefficients[:, :, n * lags :] @ regressors.T
    inputs = np.concatenate([state, (impact @ shocks.T + deterministic).T])
    return propagate(coefficients, lags, inputs, len(inputs), workers, lags)[lags:]

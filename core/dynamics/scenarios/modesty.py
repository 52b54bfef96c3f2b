"""How unusual the shocks behind a scenario are (Leeper and Zha, 2003)."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.scenarios.outlook import Case
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.draws import Weights

MODEST = 2.0
_PRODUCTS = 150_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 64, 512


@dataclass(frozen=True, eq=False)
class Modesty:
    """The effect of the scenario's shocks, in standard deviations of what such shocks ordinarily do by then."""

    values: Array  # [period, variable, draw]
    weights: Weights


def modesty(model: LinearModel, case: Case, pushes: Array, weights: Weights, workers: Workers) -> Modesty:
    """On an evenly spaced resample of the draws, as it needs the responses to every shock that moves."""
    periods, m, _ = pushes.shape
    movers = case.shocks or range(m)
    count = int(
        np.clip(_PRODUCTS // (len(movers) * periods * model.coefficients[0].size), _FEWEST_DRAWS, _MOST_DRAWS)
    )
    chosen = np.searchsorted(
        np.cumsum(weights.values), (np.arange(count) + 0.5) / count * weights.values.sum()
    )
    chosen = np.append(np.zeros(int(weights.has_point), np.int64), chosen)
    draws = np.minimum(chosen, model.draws - 1)  # a lone point estimate has many paths
    coefficients, impact, pushes = model.coefficients[draws], model.impact[draws], pushes[..., chosen]
    scales = model.scales(model.history.last + 1, periods)[:, draws]

    effect = propagate(coefficients, model.lags, (impact @ (pushes * scales[:, None]).T).T, periods, workers)
    squares, variance = np.zeros_like(effect), np.zeros_like(effect)
    for shock in movers:
        squares += propagate(coefficients, model.lags, impact[:, :, shock].T[None], periods, workers) ** 2
    # Periods whose shocks the published values already pin down are no part of the intervention.
    sizes = np.abs(pushes).max(axis=(1, 2))
    for t in range(int(np.argmax(sizes > 1e-9 * sizes.max())), periods):
        variance[t:] += squares[: periods - t] * scales[t] ** 2
    reachable = variance > 1e-20 * variance[-1]
    values = np.divide(effect, np.sqrt(variance), out=np.zeros_like(effect), where=reachable)
    return Modesty(
        values, Weights(np.append(np.zeros(int(weights.has_point)), np.ones(count)), weights.has_point)
    )

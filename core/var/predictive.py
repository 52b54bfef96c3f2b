"""Forecasts from one origin: point paths, predictive densities, and the two simple benchmarks."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks
from wold.core.var.conjugate import Posterior
from wold.core.var.least_squares import regress
from wold.core.var.origins import Origin
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

_VALUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True, eq=False)
class Predictive:
    """Given the parameters a forecast is normal, so the density is an equal mixture of normals."""

    point: Array  # [horizon, variable]
    means: Array  # [horizon, variable, draw]
    deviations: Array


def mean_paths(origin: Origin, coefficients: Array) -> Array:
    """[horizon, variable, draw], with no shocks."""
    history = origin.history
    drift = coefficients[:, :, len(history.variables) * history.lags :] @ origin.future.T
    inputs = np.concatenate([history.final_state(coefficients), drift.T])
    return propagate(coefficients, history.lags, inputs, len(inputs), Workers(), history.lags)[history.lags :]


def predict(
    origin: Origin, reduced: ReducedForm, draws: int, random: np.random.Generator, workers: Workers
) -> Predictive:
    """The point path is iterated from the point estimate, or from the posterior mean of the coefficients."""
    history, horizon = origin.history, len(origin.future)
    if not draws and reduced.point is not None:
        return _plug_in(origin, reduced.point)
    scale = reduced.shock_scale and reduced.shock_scale(history.last + 1, horizon)
    n, means, deviations, total = len(history.variables), [], [], np.zeros(1)
    for block in blocks(draws, max(1, _VALUES_PER_CHUNK // (n * (history.x.shape[1] + n * horizon)))):
        workers.check()
        drawn = reduced.draw(random, block.stop - block.start)
        scales = np.ones((horizon, 1)) if scale is None else scale[:, drawn.component]
        means.append(mean_paths(origin, drawn.coefficients))
        deviations.append(_deviations(drawn, history.lags, scales))
        total = total + drawn.coefficients.sum(axis=0)
    if reduced.point is not None:
        centre = reduced.point.coefficients[0]
    else:
        centre = reduced.mean.mean(axis=0) if isinstance(reduced, Posterior) else total / draws
    return Predictive(
        mean_paths(origin, centre[None])[..., 0], np.concatenate(means, -1), np.concatenate(deviations, -1)
    )


def random_walk(origin: Origin) -> Predictive:
    """No change in each of the model's variables."""
    history, n = origin.history, len(origin.history.variables)
    changes = history.y - history.x[:, :n]
    return _independent(origin, np.eye(n, history.x.shape[1]), np.mean(changes**2, axis=0))


def autoregression(origin: Origin) -> Predictive:
    """Each variable on its own lags and the model's constant, trend and seasons, by least squares."""
    history, n = origin.history, len(origin.history.variables)
    coefficients, variances = np.zeros((n, history.x.shape[1])), np.empty(n)
    for i in range(n):
        columns = _own_columns(history, i)
        fit = regress(history.x[:, columns], history.y[:, [i]])
        coefficients[i, columns], variances[i] = fit.coefficients[0], fit.covariance.item()
    return _independent(origin, coefficients, variances)


def _own_columns(history: History, variable: int) -> list[int]:
    """As many of the model's lags as leave two observations for each."""
    n = len(history.variables)
    terms = [n * history.lags + i for i, regressor in enumerate(history.regressors) if not regressor.series]
    lags = min(history.lags, (history.periods - len(terms)) // 2)
    return [*range(variable, n * lags, n), *terms]


def _independent(origin: Origin, coefficients: Array, variances: Array) -> Predictive:
    return _plug_in(
        origin, ReducedDraws(coefficients[None], np.diag(np.sqrt(variances))[None], np.zeros(1, np.int64))
    )


def _plug_in(origin: Origin, point: ReducedDraws) -> Predictive:
    means = mean_paths(origin, point.coefficients)
    return Predictive(means[..., 0], means, _deviations(point, origin.history.lags, np.ones((len(means), 1))))


def _deviations(draws: ReducedDraws, lags: int, scales: Array) -> Array:
    """Of the forecast errors, [horizon, variable, draw], with shock scales [horizon, draw]."""
    (count, n, _), horizon = draws.root.shape, len(scales)
    responses = np.empty((count, horizon * n, n))  # the latest first, like the lags
    responses[:, -n:] = draws.root
    for h in range(1, horizon):
        row, reach = (horizon - h) * n, min(h, lags) * n
        responses[:, row - n : row] = draws.coefficients[:, :, :reach] @ responses[:, row : row + reach]
    squares = np.einsum("drs,drs->rd", responses, responses).reshape(horizon, n, count)
    return np.sqrt([np.sum(squares[-1 - h :] * scales[: h + 1, None] ** 2, axis=0) for h in range(horizon)])

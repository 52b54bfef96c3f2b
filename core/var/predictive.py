"""Forecasts from one origin: point paths, predictive densities, and the two simple benchmarks."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.model import ShockScale
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks
from wold.core.var.conjugate import Posterior
from wold.core.var.least_squares import regress
from wold.core.var.observations import Observations
from wold.core.var.origins import Origin
from wold.core.var.reduced_form import ReducedDraws, ReducedForm
from wold.core.var.regressors import own_columns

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
        return _plug_in(origin, reduced.point, reduced.shock_scale)
    scales = _future_scales(origin, reduced.shock_scale)
    n, means, deviations = len(history.variables), [], []
    for block in blocks(draws, max(1, _VALUES_PER_CHUNK // (n * (history.x.shape[1] + n * horizon)))):
        workers.check()
        drawn = reduced.draw(random, block.stop - block.start)
        means.append(mean_paths(origin, drawn.coefficients))
        sizes = scales[:, drawn.component] if reduced.shock_scale else scales
        deviations.append(_deviations(drawn, history.lags, sizes))
    point = mean_paths(origin, central_coefficients(reduced))[..., 0]
    return Predictive(point, np.concatenate(means, -1), np.concatenate(deviations, -1))


def central_coefficients(reduced: ReducedForm) -> Array:
    """The point estimate or the exact posterior mean, as [1, n, k]."""
    if isinstance(reduced, Posterior):
        return reduced.mean.mean(axis=0, keepdims=True)
    assert reduced.point is not None
    return reduced.point.coefficients


def random_walk(origin: Origin, data: Observations) -> Predictive:
    """No change in each of the model's variables."""
    n, k = data.y.shape[1], data.x.shape[1]
    deviations = np.sqrt(np.mean(np.square(data.y - data.x[:, :n]), axis=0))
    return _plug_in(origin, ReducedDraws.single(np.eye(n, k), np.diag(deviations)), data.shock_scale)


def autoregression(origin: Origin, data: Observations) -> Predictive:
    """By least squares, with as many of the model's lags as leave two observations for each."""
    history, n = origin.history, data.y.shape[1]
    most_lags = (history.periods - len(own_columns(history, 0, 0))) // 2
    coefficients, deviations = np.zeros((n, data.x.shape[1])), np.empty(n)
    for i in range(n):
        columns = own_columns(history, i, most_lags)
        fit = regress(data.x[:, columns], data.y[:, [i]])
        coefficients[i, columns], deviations[i] = fit.coefficients[0], np.sqrt(fit.covariance.item())
    return _plug_in(origin, ReducedDraws.single(coefficients, np.diag(deviations)), data.shock_scale)


def _plug_in(origin: Origin, point: ReducedDraws, scale: ShockScale | None) -> Predictive:
    means = mean_paths(origin, point.coefficients)
    return Predictive(
        means[..., 0], means, _deviations(point, origin.history.lags, _future_scales(origin, scale))
    )


def _future_scales(origin: Origin, scale: ShockScale | None) -> Array:
    horizon = len(origin.future)
    return scale(origin.history.last + 1, horizon) if scale else np.ones((horizon, 1))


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

"""Forecasting written out in full matrices, one draw at a time."""

from dataclasses import replace

import numpy as np

from wold.core.dynamics.scenarios.outlook import BASELINE
from wold.core.numerics.parallel import Workers
from wold.core.results.draws import Weights
from wold.core.study.outputs.projections import outlook_of, projection_of


def stacked(model, draw, periods):
    """The future, stacked by date and then variable, is `mean + loadings @ shocks`."""
    history, a, impact = model.history, model.coefficients[draw], model.impact[draw]
    n, m = impact.shape
    outside, scales = (
        history.deterministic(history.last + 1, periods),
        model.scales(history.last + 1, periods),
    )
    means, loadings = list(history.values), [np.zeros((n, periods * m))] * len(history.values)
    for t in range(periods):
        mean, loading = a[:, n * model.lags :] @ outside[t], np.zeros((n, periods * m))
        loading[:, t * m : (t + 1) * m] = scales[t, draw] * impact
        for lag in range(model.lags):
            mean = mean + a[:, lag * n : (lag + 1) * n] @ means[-1 - lag]
            loading = loading + a[:, lag * n : (lag + 1) * n] @ loadings[-1 - lag]
        means.append(mean)
        loadings.append(loading)
    return np.concatenate(means[-periods:]), np.vstack(loadings[-periods:])


def conditioned(mean, covariance, rows, values):
    """The mean and covariance given `rows @ y = values`, and the log density of those values."""
    inner, gap = rows @ covariance @ rows.T, values - rows @ mean
    gain = covariance @ rows.T @ np.linalg.inv(inner)
    density = -0.5 * (gap @ np.linalg.solve(inner, gap) + np.linalg.slogdet(inner)[1])
    return mean + gain @ gap, covariance - gain @ rows @ covariance, density


def picks(n, periods, *cells):
    """Rows that select (step, variable) cells."""
    return np.eye(n * periods)[[step * n + variable for step, variable in cells]]


def projection(fit, name=BASELINE):
    return projection_of(fit, outlook_of(fit), name, Workers())


def one_draw(fit, copies, **changes):
    """The fit with its last draw repeated, so that only shocks vary."""
    model, draws = fit.model, np.full(copies, -1)
    same = {"coefficients": model.coefficients[draws], "impact": model.impact[draws]}
    return replace(
        fit, model=replace(model, weights=Weights(np.ones(copies)), **same | changes), reduced=None
    )


def assert_gaussian(paths, mean, covariance):
    """Paths [period, variable, draw] have these moments, within five simulation errors."""
    draws = paths.reshape(len(mean), -1)
    variances, count = np.maximum(np.diag(covariance), 0), draws.shape[1]
    assert (np.abs(draws.mean(axis=1) - mean) <= 5 * np.sqrt(variances / count) + 1e-8).all()
    errors = np.sqrt((np.outer(variances, variances) + covariance**2) / count)
    assert (np.abs(np.cov(draws) - covariance) <= 5 * errors + 1e-8).all()


def row(variable, values, **keys):
    return {"variable": variable, "values": values, **keys}


def scenario(*rows, periods=6, **keys):
    return {"periods": periods, "scenarios": {"s": {"assumptions": list(rows), **keys}}}

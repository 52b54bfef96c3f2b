"""The conjugate priors, written as rows to stack on the data."""

from collections.abc import Mapping

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError, unknown
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.conjugate import ConjugatePrior
from wold.core.var.priors import Minnesota

ByVariable = float | Mapping[str, float] | None

_LEVEL_PERSISTENCE = 0.8


def flat_prior(history: History) -> ConjugatePrior:
    n = len(history.variables)
    return ConjugatePrior(np.empty((0, history.x.shape[1])), np.empty((0, n)), np.zeros(n), 0.0)


def minnesota_prior(history: History, prior: Minnesota) -> ConjugatePrior:
    n, lags = len(history.variables), history.lags
    degrees = n + 2.0 if prior.degrees_of_freedom is None else prior.degrees_of_freedom
    if degrees <= n - 1:
        raise InputError(f"With {n} variables there must be more than {n - 1}.", "degrees_of_freedom")
    means, scales = own_lag_means(history, prior.mean), residual_scales(history, prior.scales)
    outside = history.x[:, n * lags :]
    is_constant = np.array([regressor.term == "constant" for regressor in history.regressors], bool)

    lag_variance = prior.tightness**2 / np.outer(np.arange(1.0, lags + 1) ** prior.decay, scales)
    # Dividing by the regressor's size keeps the prior equally loose whatever its units.
    outside_variance = prior.exogenous_variance or prior.constant_variance / np.mean(outside**2, axis=0)
    variance = np.concatenate(
        [lag_variance.ravel(), np.where(is_constant, prior.constant_variance, outside_variance)]
    )
    x = [np.diag(variance**-0.5)]
    y = [x[0][:, :n] * means]

    rows = slice(0, lags) if prior.anchor == "presample" else slice(lags, 2 * lags)
    level = history.values[rows].mean(axis=0)
    if prior.sum_of_coefficients:
        y.append(np.diag(level / prior.sum_of_coefficients)[means != 0])
        x.append(np.hstack([np.tile(y[-1], lags), np.zeros((len(y[-1]), outside.shape[1]))]))
    if prior.single_unit_root:
        y.append(level[None] / prior.single_unit_root)
        x.append(
            np.hstack([np.tile(y[-1], lags), outside[:lags].mean(axis=0)[None] / prior.single_unit_root])
        )
    return ConjugatePrior(np.vstack(x), np.vstack(y), scales, degrees + sum(map(len, y[1:])))


def own_lag_means(history: History, given: ByVariable) -> Array:
    """1 for a series that behaves like a level, 0 for one that behaves like a growth rate."""
    now, before = history.values[1:], history.values[:-1] - history.values[:-1].mean(axis=0)
    slope = np.sum(now * before, axis=0) / np.maximum(np.sum(before**2, axis=0), np.finfo(float).tiny)
    unbiased = slope + (1 + 3 * slope) / len(now)  # Kendall's correction
    return _overridden((unbiased > _LEVEL_PERSISTENCE).astype(float), given, history, "mean")


def residual_scales(history: History, given: ByVariable) -> Array:
    """Residual variances of autoregressions with a constant and the model's lags, or as many as fit."""
    n, periods = len(history.variables), history.periods
    order = max(1, min(history.lags, periods // 4))
    scales = np.empty(n)
    for i, name in enumerate(history.variables.names):
        columns = np.column_stack([history.x[:, i : n * order : n], history.y[:, i]])
        left = qr_triangle(columns - columns.mean(axis=0))[-1, -1]
        if left < 1e-11 * np.linalg.norm(history.y[:, i]):
            raise InputError(f"{name} follows exactly from its own past, like a trend. Make it exogenous.")
        scales[i] = left**2 / (periods - order - 1)
    return _overridden(scales, given, history, "scales")


def _overridden(defaults: Array, given: ByVariable, history: History, key: str) -> Array:
    if not isinstance(given, Mapping):
        return defaults if given is None else np.full(len(defaults), given, float)
    names = history.variables.names
    for name in given.keys() - set(names):
        raise InputError(unknown("variable", name, names), key)
    return np.array([given.get(name, default) for name, default in zip(names, defaults, strict=True)], float)

"""The conjugate Minnesota prior, with its sum-of-coefficients and single-unit-root rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError, unknown
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.settings import fields
from wold.core.var.hyperpriors import Gamma, Hyperparameter
from wold.core.var.pandemic import Pandemic, calm_rows, pandemic_of
from wold.core.var.priors import Minnesota
from wold.core.var.regressors import season_columns, seasonally_adjusted

ByVariable = float | Mapping[str, float] | None

_LEVEL_PERSISTENCE = 0.8
_SCALE_RANGE = 1e10
_LARGE_MODEL = 10  # variables


@dataclass(frozen=True, eq=False)
class MinnesotaPrior:
    """The prior for any values of its hyperparameters: λ, κ, those of the dummies, then the pandemic's."""

    history: History
    hyperparameters: tuple[Hyperparameter, ...]
    means: Array  # of each variable's own first lag
    scales: Array  # ψ; the inverse-Wishart's scale is κ diag ψ
    degrees: float
    deviations: Array  # of each regressor's coefficient in residual standard deviations, at a tightness of 1
    dummies: Array  # rows [x y], each to be divided by a hyperparameter
    divisors: Indices  # which one
    pandemic: Pandemic | None

    @property
    def lagged(self) -> int:
        return len(self.means) * self.history.lags

    @property
    def scaled(self) -> slice:
        """The observations whose shocks are scaled."""
        if self.pandemic is None:
            return slice(0, 0)
        onset = self.pandemic.onset - self.history.first
        return slice(max(onset, 0), min(onset + self.pandemic.length, self.history.periods))

    def noise(self, values: Array) -> Array:
        """[point, row]: the standard deviation, in residual ones, of each dummy and each scaled observation."""
        if self.pandemic is None:
            return values[:, self.divisors]
        rows = self.scaled
        scales = self.pandemic.scales(values, self.history.first + rows.start, rows.stop - rows.start)
        return np.hstack([values[:, self.divisors], scales.T])

    def rows(self, values: Array) -> Array:
        """The whole prior as observations [point, row, x y] to stack on the data."""
        n, k = len(self.means), len(self.deviations)
        precision = np.tile(1 / self.deviations, (len(values), 1))
        precision[:, : self.lagged] /= values[:, :1]
        rows = np.zeros((len(values), k + n + len(self.dummies), k + n))
        regressor, variable = np.arange(k), np.arange(n)
        rows[:, regressor, regressor] = precision
        rows[:, variable, k + variable] = precision[:, :n] * self.means
        rows[:, k + variable, k + variable] = np.sqrt(self.scales * values[:, 1:2])
        rows[:, k + n :] = self.dummies / values[:, self.divisors, None]
        return rows


def minnesota_prior(history: History, prior: Minnesota) -> MinnesotaPrior:
    n, lags = len(history.variables), history.lags
    k = history.x.shape[1]
    degrees = n + 2.0 if prior.degrees_of_freedom is None else prior.degrees_of_freedom
    if degrees <= n - 1:
        raise InputError(f"With {n} variables there must be more than {n - 1}.", "degrees_of_freedom")
    pandemic = pandemic_of(history, prior)
    calm = calm_rows(history) if pandemic else np.arange(history.periods)
    means, scales = own_lag_means(history, prior.mean, calm), residual_scales(history, prior.scales, calm)

    outside = history.x[:, n * lags :]
    is_constant = np.array([regressor.term == "constant" for regressor in history.regressors], bool)
    lag_variance = 1 / np.outer(np.arange(1.0, lags + 1) ** prior.decay, scales)
    # Dividing by the regressor's size keeps the prior equally loose whatever its units.
    outside_variance = prior.exogenous_variance or prior.constant_variance / np.mean(outside**2, axis=0)
    variance = np.concatenate(
        [lag_variance.ravel(), np.where(is_constant, prior.constant_variance, outside_variance)]
    )

    factor = scale_factor(prior, n)
    hyperparameters = [
        _hyperparameter(prior, "tightness"),
        Hyperparameter(
            "scale_factor", "Scale factor κ", Gamma(n / 2, n) if isinstance(factor, str) else factor
        ),
    ]
    dummies, divisors = list[Array]([np.empty((0, k + n))]), []
    for name, rows in dummy_observations(history, means, prior.anchor).items():
        if getattr(prior, name) != "off" and len(rows):
            dummies.append(rows)
            divisors += [len(hyperparameters)] * len(rows)
            hyperparameters.append(_hyperparameter(prior, name))
    return MinnesotaPrior(
        history,
        (*hyperparameters, *(pandemic.hyperparameters if pandemic else ())),
        means,
        scales,
        degrees,
        np.sqrt(variance),
        np.vstack(dummies),
        np.array(divisors, np.int64),
        pandemic,
    )


def dummy_observations(history: History, means: Array, anchor: str = "presample") -> dict[str, Array]:
    """Rows [x y], by the name of the hyperparameter that divides them."""
    lags, outside = history.lags, history.x[:, len(means) * history.lags :]
    first = 0 if anchor == "presample" else lags
    level = _adjusted(history).values[first : first + lags].mean(axis=0)
    usual = outside[:lags].mean(axis=0)
    usual[season_columns(history)] = 0.0

    def rows(y: Array, d: Array) -> Array:
        return np.hstack([np.tile(y, lags), np.tile(d, (len(y), 1)), y])

    return {
        "sum_of_coefficients": rows(np.diag(level)[means != 0], np.zeros(outside.shape[1])),
        "single_unit_root": rows(level[None], usual),
    }


def own_lag_means(history: History, given: ByVariable, rows: Indices) -> Array:
    """1 for a series that behaves like a level in these rows, 0 for one that behaves like a growth rate."""
    history = _adjusted(history)
    now, before = (
        part - part.mean(axis=0) for part in (history.y[rows], history.x[rows, : len(history.variables)])
    )
    slope = np.sum(now * before, axis=0) / np.maximum(np.sum(before**2, axis=0), np.finfo(float).tiny)
    unbiased = slope + (1 + 3 * slope) / len(now)  # Kendall's correction
    return _overridden((unbiased > _LEVEL_PERSISTENCE).astype(float), given, history, "mean")


def residual_scales(history: History, given: ByVariable, rows: Indices) -> Array:
    """Residual variances of autoregressions with a constant and the model's lags, or as many as fit."""
    history = _adjusted(history)
    names, defaults = history.variables.names, _autoregressions(history, rows)
    if not defaults.all():  # such as a rate held at its floor until the pandemic
        defaults = np.where(defaults, defaults, _autoregressions(history, np.arange(history.periods)))
    for i in np.flatnonzero(defaults == 0):
        raise InputError(f"{names[i]} follows exactly from its own past, like a trend. Make it exogenous.")
    scales = _overridden(defaults, given, history, "scales")
    for i in np.flatnonzero((scales > defaults * _SCALE_RANGE) | (scales < defaults / _SCALE_RANGE)):
        message = (
            f"{scales[i]:g} is nowhere near the residual variance of {names[i]}, about {defaults[i]:.3g}."
        )
        raise InputError(message, "scales")
    return scales


def _adjusted(history: History) -> History:
    """A seasonal pattern would make a level look like a growth rate, and its shocks look large."""
    if not season_columns(history):
        return history
    calm = np.isin(np.arange(-history.lags, history.periods).clip(0), calm_rows(history))
    return replace(history, values=seasonally_adjusted(history, history.values, calm * 1.0))


def _autoregressions(history: History, rows: Indices) -> Array:
    """Their residual variances, 0 where the fit is exact."""
    n, order = len(history.variables), max(1, min(history.lags, len(rows) // 4))
    columns = np.hstack([history.x[rows, : n * order], history.y[rows]]).reshape(len(rows), order + 1, n)
    left = qr_triangle((columns - columns.mean(axis=0)).transpose(2, 0, 1))[:, -1, -1]
    return left**2 / (len(rows) - order - 1) * (left > 1e-11 * np.linalg.norm(history.y[rows], axis=0))


def _hyperparameter(prior: Minnesota, name: str) -> Hyperparameter:
    given = getattr(prior, name)
    gamma = Gamma(*getattr(prior, f"{name}_prior"))
    return Hyperparameter(
        name, str(fields(Minnesota)[name].meta.title), gamma if given == "estimate" else given
    )


def scale_factor(prior: Minnesota, n: int) -> float | Literal["estimate"]:
    """With κ = 1, the prior expects each of many variables to be almost determined by the others.

    The marginal likelihood then favours a λ loose enough to fit nearly every residual away.
    """
    at_risk = n >= _LARGE_MODEL and prior.tightness == "estimate" and prior.scales is None
    return prior.scale_factor or ("estimate" if at_risk else 1.0)


def _overridden(defaults: Array, given: ByVariable, history: History, key: str) -> Array:
    if not isinstance(given, Mapping):
        return defaults if given is None else np.full(len(defaults), given, float)
    names = history.variables.names
    for name in given.keys() - set(names):
        raise InputError(unknown("variable", name, names), key)
    return np.array([given.get(name, default) for name, default in zip(names, defaults, strict=True)], float)

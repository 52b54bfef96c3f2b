"""Litterman's prior: each equation on its own, in units of a residual variance that is estimated beforehand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.model import ShockScale
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.variates import normals
from wold.core.var.conjugate import draw_roots
from wold.core.var.minnesota import dummy_observations, own_lag_means, residual_scales
from wold.core.var.observations import Observations
from wold.core.var.pandemic import calm_rows
from wold.core.var.priors import Litterman
from wold.core.var.reduced_form import ReducedDraws

_MAX_VALUES = 2**27  # in the equations' covariance factors: 1 GB


@dataclass(frozen=True, eq=False)
class LittermanPosterior:
    """`Σ ~ IW(S, ν)`, and equation i is `M_i + (C Z)_i R_i'`, with `C` = chol(Σ) and standard normal `Z`.

    That is the conjugate form, but for an `R` in each equation. So errors of estimation are as large as the
    drawn shocks, whatever variances scaled the prior, and equations that share shocks share those errors.
    """

    regression: LittermanRegression
    mean: Array  # M, [1, n, k]
    row_roots: Array  # R, [n, k, k]
    scale_root: Array
    degrees: float

    @property
    def shock_scale(self) -> ShockScale | None:
        return self.regression.observations.shock_scale

    @property
    def point(self) -> ReducedDraws:
        return ReducedDraws.single(
            self.mean[0], self.scale_root / np.sqrt(self.degrees - len(self.row_roots) - 1)
        )

    def coefficients(self, root: Array, normals: Array) -> Array:
        """[draw, n, k], from `C` and `Z`."""
        shared = (root @ normals).swapaxes(0, 1)
        return np.ascontiguousarray(self.mean + (shared @ self.row_roots.mT).swapaxes(0, 1))

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        root = draw_roots(random, self.scale_root, self.degrees, count)
        coefficients = self.coefficients(root, normals(random, count, *self.mean.shape[1:]))
        return ReducedDraws(coefficients, root, np.zeros(count, np.int64))


@dataclass(frozen=True, eq=False)
class LittermanRegression:
    """All that does not depend on λ and θ, so that a search over them pays for the data once."""

    observations: Observations
    triangle: Array  # R of [x y] and any dummy observations
    means: Array  # of each variable's own first lag
    scales: Array  # the residual variances s²
    decay: float

    def deviations(self, equation: int, tightness: Array | float, cross_tightness: Array | float) -> Array:
        """The prior's, of the lag coefficients [..., lag and variable], in the equation's residual ones."""
        size, lags = np.sqrt(self.scales), np.arange(1.0, self.observations.history.lags + 1)
        relative = np.where(np.arange(len(size)) == equation, 1.0, cross_tightness) / size
        return tightness * np.concatenate([relative * lag ** (-self.decay / 2) for lag in lags], axis=-1)

    def mean(self, tightness: float, cross_tightness: float) -> Array:
        """The posterior mean of the coefficients, [n, k]."""
        equations = (self._equation(i, tightness, cross_tightness) for i in range(len(self.means)))
        return np.array([np.linalg.solve(rows[:, :-1], rows[:, -1]) for rows in equations])

    def posterior(
        self, tightness: float, cross_tightness: float, check: Callable[[], None] = lambda: None
    ) -> LittermanPosterior:
        x, y = self.observations.x, self.observations.y
        (periods, k), n = x.shape, len(self.means)
        mean, roots, fitted = np.empty((n, k)), np.empty((n, k, k)), 0.0
        for i in range(n):
            check()
            rows = self._equation(i, tightness, cross_tightness)
            mean[i], roots[i] = np.linalg.solve(rows[:, :-1], rows[:, -1]), np.linalg.inv(rows[:, :-1])
            # The trace of the hat matrix: how many coefficients the data, rather than the prior, determine.
            fitted += np.square(x @ roots[i]).sum() / n
        residuals = np.vstack([y - x @ mean.T, np.diag(np.sqrt(self.scales))])
        scale_root = np.ascontiguousarray(qr_triangle(residuals).T)
        return LittermanPosterior(self, mean[None], roots, scale_root, periods - fitted + n + 2)

    def _equation(self, i: int, tightness: float, cross_tightness: float) -> Array:
        """`[U z]`, where equation i has mean `U⁻¹ z` and precision `U' U` over its residual variance."""
        k, deviations = self.observations.x.shape[1], self.deviations(i, tightness, cross_tightness)
        prior = np.eye(len(deviations), k + 1) / deviations[:, None]
        prior[i, k] = self.means[i] / deviations[i]
        return qr_triangle(np.vstack([prior, self.triangle[:k, [*range(k), k + i]]]))[:k]


def has_least_squares_scales(history: History) -> bool:
    """The unrestricted VAR's variances are too small by the share of observations that its coefficients use up.

    Beyond a third, that would loosen the prior enough to spoil the forecasts.
    """
    return history.periods >= 3 * history.x.shape[1]


def check_litterman(history: History, prior: Litterman) -> None:
    _means(history, prior)
    n, k = len(history.variables), history.x.shape[1]
    if n * k * k > _MAX_VALUES:
        raise InputError(
            f"{n} equations of {k:,} coefficients are too many for Litterman's prior, which solves each on its "
            "own. Use fewer lags, or the Minnesota prior.",
            "kind",
        )


def litterman_regression(observations: Observations, prior: Litterman) -> LittermanRegression:
    history, k, triangle = observations.history, observations.x.shape[1], qr_triangle(observations.rows)
    if has_least_squares_scales(history):
        scales = np.square(triangle[k:, k:]).sum(axis=0) / history.periods
    else:
        scales = residual_scales(history, None, calm_rows(history))
    triangle = qr_triangle(np.vstack([triangle, *weighed_dummies(history, prior)]))
    return LittermanRegression(observations, triangle, _means(history, prior), scales, prior.decay)


def weighed_dummies(history: History, prior: Litterman) -> list[Array]:
    """Each set's rows [x y] over its μ or δ; none if every prior mean is 0."""
    means = _means(history, prior)
    dummies = dummy_observations(history, means) if means.any() else {}
    return [rows / size for name, rows in dummies.items() if (size := getattr(prior, name)) != "off"]


def _means(history: History, prior: Litterman) -> Array:
    return own_lag_means(history, prior.mean, calm_rows(history))

"""Litterman's prior: each equation on its own, with its residual variance held fixed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.conjugate import draw_roots
from wold.core.var.minnesota import own_lag_means, residual_scales
from wold.core.var.pandemic import calm_rows
from wold.core.var.priors import Litterman
from wold.core.var.reduced_form import ReducedDraws

_MAX_VALUES = 2**27  # in the equations' covariance factors: 1 GB


@dataclass(frozen=True, eq=False)
class LittermanPosterior:
    """Normal equations, correlated like their residuals, and `Σ ~ IW(S, ν)` from the residuals at their means."""

    mean: Array  # [1, n, k]
    roots: Array  # [n, k, k], a square root of each equation's covariance
    scale_root: Array
    degrees: float
    shock_scale: None = None

    @property
    def point(self) -> ReducedDraws:
        root = self.scale_root / np.sqrt(self.degrees - len(self.roots) - 1)
        return ReducedDraws(self.mean, root[None], np.zeros(1, np.int64))

    @property
    def correlation_root(self) -> Array:
        """Equations that share their shocks share their errors of estimation, though each is fitted alone."""
        return self.scale_root / np.linalg.norm(self.scale_root, axis=1, keepdims=True)

    def coefficients(self, normals: Array) -> Array:
        """From independent standard normals, both as [draw, n, k]."""
        shared = (self.correlation_root @ normals).swapaxes(0, 1)
        return np.ascontiguousarray(self.mean + (shared @ self.roots.mT).swapaxes(0, 1))

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        _, n, k = self.mean.shape
        coefficients = self.coefficients(random.standard_normal((count, n, k)))
        roots = draw_roots(random, self.scale_root, self.degrees, count)
        return ReducedDraws(coefficients, roots, np.zeros(count, np.int64))


@dataclass(frozen=True, eq=False)
class LittermanRegression:
    """All that does not depend on λ and θ, so that a search over them pays for the data once."""

    history: History
    triangle: Array  # R of [x y]
    means: Array  # of each variable's own first lag
    scales: Array  # the fixed residual variances s²
    decay: float

    def mean(self, tightness: float, cross_tightness: float) -> Array:
        """The posterior mean of the coefficients, [n, k]."""
        equations = (self._equation(i, tightness, cross_tightness) for i in range(len(self.means)))
        return np.array([np.linalg.solve(rows[:, :-1], rows[:, -1]) for rows in equations])

    def posterior(
        self, tightness: float, cross_tightness: float, check: Callable[[], None] = lambda: None
    ) -> LittermanPosterior:
        history = self.history
        n, k = len(self.means), history.x.shape[1]
        mean, roots, fitted = np.empty((n, k)), np.empty((n, k, k)), 0.0
        for i in range(n):
            check()
            rows = self._equation(i, tightness, cross_tightness)
            mean[i], roots[i] = np.linalg.solve(rows[:, :-1], rows[:, -1]), np.linalg.inv(rows[:, :-1])
            # The trace of the hat matrix: how many coefficients the data, rather than the prior, determine.
            fitted += np.square(self.triangle[:, :k] @ roots[i]).sum() / self.scales[i] / n
        residuals = np.vstack([history.y - history.x @ mean.T, np.diag(np.sqrt(self.scales))])
        scale_root = np.ascontiguousarray(qr_triangle(residuals).T)
        return LittermanPosterior(mean[None], roots, scale_root, history.periods - fitted + n + 2)

    def _equation(self, i: int, tightness: float, cross_tightness: float) -> Array:
        """`[R z]`, where equation i has mean `R⁻¹ z` and precision `R' R`."""
        n, k, size = len(self.means), self.history.x.shape[1], np.sqrt(self.scales)
        relative = np.where(np.arange(n) == i, 1.0, cross_tightness * size[i] / size)
        lags = np.arange(1.0, self.history.lags + 1) ** (-self.decay / 2)
        deviations = tightness * np.outer(lags, relative).ravel()
        prior = np.eye(len(deviations), k + 1) / deviations[:, None]
        prior[i, k] = self.means[i] / deviations[i]
        data = self.triangle[:k, [*range(k), k + i]] / size[i]
        return qr_triangle(np.vstack([prior, data]))[:k]


def has_least_squares_scales(history: History) -> bool:
    """The unrestricted VAR's variances are too small by the share of observations that its coefficients use up.

    Beyond a third, that would loosen the prior and overstate the posterior's precision enough to spoil the fans.
    """
    return history.periods >= 3 * history.x.shape[1]


def check_litterman(history: History, prior: Litterman) -> None:
    own_lag_means(history, prior.mean, calm_rows(history))
    n, k = len(history.variables), history.x.shape[1]
    if n * k * k > _MAX_VALUES:
        raise InputError(
            f"{n} equations of {k:,} coefficients are too many for Litterman's prior, which solves each on its "
            "own. Use fewer lags, or the Minnesota prior.",
            "kind",
        )


def litterman_regression(history: History, prior: Litterman) -> LittermanRegression:
    k = history.x.shape[1]
    triangle = qr_triangle(np.hstack([history.x, history.y]))
    if has_least_squares_scales(history):
        scales = np.square(triangle[k:, k:]).sum(axis=0) / history.periods
    else:
        scales = residual_scales(history, None, calm_rows(history))
    means = own_lag_means(history, prior.mean, calm_rows(history))
    return LittermanRegression(history, triangle, means, scales, prior.decay)

"""Least squares by QR, for equations that share their regressors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.numerics.arrays import Array, qr_triangle


@dataclass(frozen=True, eq=False)
class Regression:
    """`y = x A' + e`, with T rows, k regressors and n equations."""

    coefficients: Array  # A, [n, k]
    residuals: Array  # [T, n]
    triangle: Array  # R of x = QR

    @property
    def degrees(self) -> int:
        return len(self.residuals) - self.coefficients.shape[1]

    @cached_property
    def squares(self) -> Array:
        return self.residuals.T @ self.residuals

    @property
    def covariance(self) -> Array:
        """Of the residuals, divided by T − k."""
        return self.squares / self.degrees

    @cached_property
    def inverse_moments(self) -> Array:
        """(x'x)⁻¹"""
        inverse = np.linalg.inv(self.triangle)
        return inverse @ inverse.T

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(np.outer(np.diag(self.covariance), np.diag(self.inverse_moments)))


def regress(x: Array, y: Array) -> Regression:
    """`y` is [T, n]; `x` is [T, k] and of full rank."""
    k = x.shape[1]
    triangle = qr_triangle(np.hstack([x, y]))[:k]
    coefficients = np.linalg.solve(triangle[:, :k], triangle[:, k:])
    return Regression(np.ascontiguousarray(coefficients.T), y - x @ coefficients, triangle[:, :k])


def log_determinant(residuals: Array) -> float:
    """Of the residuals' covariance divided by T."""
    return 2 * float(np.log(np.diag(qr_triangle(residuals)) / np.sqrt(len(residuals))).sum())


def log_likelihood(residuals: Array) -> float:
    """Gaussian, at the covariance that maximises it."""
    periods, n = residuals.shape
    return -0.5 * periods * (n * float(1 + np.log(2 * np.pi)) + log_determinant(residuals))


def lagged(values: Array, lags: range) -> Array:
    """Columns of `values` [T, n] at each lag in turn (a lead if negative), with zeros where there are none."""
    padded = np.pad(values, ((reach := max(map(abs, lags), default=0), reach), (0, 0)))
    return np.hstack([values[:, :0], *(padded[reach - lag :][: len(values)] for lag in lags)])


def span(columns: Array) -> Array:
    """An orthonormal basis of what the columns span, even if some are zero or repeat others."""
    sizes = np.linalg.norm(columns, axis=0)
    left, singular, _ = np.linalg.svd(columns[:, sizes > 0] / sizes[sizes > 0], full_matrices=False)
    return left[:, singular > 1e-12]


def unexplained(x: Array, y: Array) -> Array:
    """What is left of `y` after regression on `x`, which need not be of full rank."""
    basis = span(x)
    return y - basis @ (basis.T @ y)

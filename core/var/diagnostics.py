"""Tests on a VAR's residuals [T, n]. Each gives None if the sample is too short for it."""

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.var.inference import Statistic
from wold.core.var.least_squares import lagged, span, unexplained

_MOST_ARCH_COLUMNS = 2000


def portmanteau(residuals: Array, lags: int, fitted: int, adjusted: bool) -> Statistic | None:
    """`fitted` counts the free lag coefficients. For one series, the adjusted form is Ljung and Box's."""
    periods, n = residuals.shape
    if periods <= max(lags, n + 1) or n * n * lags <= fitted:
        return None
    white, steps = span(residuals), np.arange(1, lags + 1)
    squares = np.array([np.square(white[lag:].T @ white[:-lag]).sum() for lag in steps])
    weights = (periods + 2 * (n == 1)) / (periods - steps) if adjusted else 1.0
    return Statistic(float(periods * np.sum(weights * squares)), n * n * lags - fitted)


def serial_correlation(residuals: Array, x: Array, lags: int) -> tuple[Statistic | None, Statistic | None]:
    """The Breusch-Godfrey LM test, and Edgerton and Shukur's F form of it."""
    (periods, n), added = residuals.shape, residuals.shape[1] * lags
    if periods < x.shape[1] + added + n:
        return None, None
    shares = _shares_left(residuals, x, lagged(residuals, range(1, lags + 1)))
    power = np.sqrt(((n * added) ** 2 - 4) / (n**2 + added**2 - 5)) if n * added > 2 else 1.0
    df2 = (periods - x.shape[1] - added - (n - added + 1) / 2) * power - (n * added / 2 - 1)
    f = np.expm1(-np.log(shares).sum() / power) * df2 / (n * added)
    return Statistic(float(periods * (n - shares.sum())), n * added), Statistic(float(f), n * added, int(df2))


def normality(residuals: Array) -> tuple[Statistic | None, ...]:
    """Jarque and Bera's test on residuals standardised in their order, and its skewness and kurtosis parts."""
    periods, n = residuals.shape
    if periods <= n + 1:
        return None, None, None
    white = np.linalg.qr(residuals - residuals.mean(axis=0))[0] * np.sqrt(periods)
    skewness = float(periods * np.square(np.mean(white**3, axis=0)).sum() / 6)
    kurtosis = float(periods * np.square(np.mean(white**4, axis=0) - 3).sum() / 24)
    return Statistic(skewness + kurtosis, 2 * n), Statistic(skewness, n), Statistic(kurtosis, n)


def arch(residuals: Array, lags: int) -> Statistic | None:
    """Engle's LM test, on all the squares and cross-products."""
    periods, (rows, columns) = len(residuals) - lags, np.tril_indices(residuals.shape[1])
    if len(rows) * (lags + 1) >= min(periods, _MOST_ARCH_COLUMNS):
        return None
    centred = residuals - residuals.mean(axis=0)
    products = centred[:, rows] * centred[:, columns]
    shares = _shares_left(products[lags:], np.ones((periods, 1)), lagged(products, range(1, lags + 1))[lags:])
    return Statistic(float(periods * np.sum(1 - shares)), lags * len(rows) ** 2)


def _shares_left(y: Array, kept: Array, added: Array) -> Array:
    """The eigenvalues of S₀⁻¹S₁, the residual covariances without and with the added regressors."""
    left = unexplained(np.hstack([kept, added]), span(unexplained(kept, y)))
    return np.linalg.svd(left, compute_uv=False) ** 2

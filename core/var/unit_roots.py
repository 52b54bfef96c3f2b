"""The augmented Dickey-Fuller, Phillips-Perron and KPSS tests.

The first two divide each row of their regression by its date's shock scale; `scales` has one for each value.
"""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.serial import long_run_variance
from wold.core.var.least_squares import lagged, regress, unexplained

Terms = Literal["none", "constant", "trend"]
Criterion = Literal["aic", "bic"]

_TERM_COUNT = {"none": 0, "constant": 1, "trend": 2}

# MacKinnon (1994): the probit of the p-value is one polynomial in τ up to a join and another beyond it.
# The range in which they hold, the join, and the two polynomials.
_SURFACES = {
    "none": (-19.04, np.inf, -1.04, (0.6344, 1.2378, 0.032496), (0.4797, 0.93557, -0.06999, 0.033066)),
    "constant": (-18.83, 2.74, -1.61, (2.1659, 1.4412, 0.038269), (1.7339, 0.93202, -0.12745, -0.010368)),
    "trend": (-16.18, 0.7, -2.89, (3.2512, 1.6047, 0.049588), (2.5261, 0.61654, -0.37956, -0.060285)),
}
_KPSS_STEP = 0.5
_KPSS_LARGEST = 4.0  # the tail beyond is under 1e-9


@dataclass(frozen=True)
class RootTest:
    statistic: float
    p_value: float
    lags: int


def dickey_fuller(values: Array, scales: Array, terms: Terms, lags: int) -> RootTest:
    """With `lags` lagged differences, on all the rows that they leave."""
    columns = _columns(values, terms, lags) / scales[lags + 1 :, None]
    fit, at = regress(columns[:, :-1], columns[:, -1:]), _TERM_COUNT[terms]
    tau = float(fit.coefficients[0, at] / fit.standard_errors[0, at])
    return RootTest(tau, _tau_tail(tau, terms), lags)


def dickey_fuller_lags(values: Array, scales: Array, terms: Terms, most: int, criterion: Criterion) -> int:
    """The best of 0 to `most` lagged differences, on the sample that all of them share."""
    columns = _columns(values, terms, most) / scales[most + 1 :, None]
    squares = np.cumsum(qr_triangle(columns)[::-1, -1] ** 2)[most::-1]
    penalty = 2 if criterion == "aic" else np.log(len(columns))
    return int(np.argmin(len(columns) * np.log(np.maximum(squares, 1e-300)) + penalty * np.arange(most + 1)))


def phillips_perron(values: Array, scales: Array, terms: Terms, bandwidth: int) -> RootTest:
    """Z(τ)"""
    columns = _columns(values, terms, 0) / scales[1:, None]
    fit, periods = regress(columns[:, :-1], columns[:, -1:]), len(columns)
    short, long = fit.squares.item() / periods, long_run_variance(fit.residuals[:, 0], bandwidth)
    slope, error = fit.coefficients[0, -1], fit.standard_errors[0, -1]
    correction = (long - short) * periods * error / (2 * np.sqrt(long * fit.covariance.item()))
    tau = float(np.sqrt(short / long) * slope / error - correction)
    return RootTest(tau, _tau_tail(tau, terms), bandwidth)


def kpss(values: Array, terms: Terms, bandwidth: int) -> RootTest:
    """The null is stationarity about a trend, or else about a constant."""
    residuals = unexplained(_deterministic(len(values), "trend" if terms == "trend" else "constant"), values)
    statistic = float(
        np.square(np.cumsum(residuals)).sum() / len(values) ** 2 / long_run_variance(residuals, bandwidth)
    )
    return RootTest(statistic, _kpss_tail(statistic, terms == "trend"), bandwidth)


def is_testable(values: Array, lags: int) -> bool:
    """Whether anything is left to chance: a constant, a trend or a fixed seasonal pattern leave nothing."""
    columns = _columns(values, "trend", lags)
    sizes = np.linalg.norm(columns, axis=0)
    return bool(sizes.all() and np.diag(qr_triangle(columns / sizes)).min() > 1e-9)


def drifts(values: Array) -> bool:
    """Whether the mean change differs significantly from zero."""
    changes = np.diff(values)
    variance = long_run_variance(changes - changes.mean(), schwert(len(changes), 4))
    return bool(len(changes) * changes.mean() ** 2 > 4 * variance)


def schwert(periods: int, factor: int) -> int:
    """Schwert's rule for a lag length: a factor of 4 is his short rule and 12 his long one."""
    return int(factor * (periods / 100) ** 0.25)


def _deterministic(periods: int, terms: Terms) -> Array:
    return np.vander(np.arange(1.0, periods + 1), _TERM_COUNT[terms], increasing=True)


def _columns(values: Array, terms: Terms, lags: int) -> Array:
    """Deterministic terms, the previous level, lagged changes, and last the change to explain."""
    changes = np.diff(values)[:, None]
    parts = (
        _deterministic(len(changes), terms),
        values[:-1, None],
        lagged(changes, range(1, lags + 1)),
        changes,
    )
    return np.hstack(parts)[lags:]


def _tau_tail(tau: float, terms: Terms) -> float:
    lowest, highest, join, left, right = _SURFACES[terms]
    if not lowest <= tau <= highest:
        return float(tau > highest)
    return NormalDist().cdf(float(polyval(tau, left if tau <= join else right)))


def _kpss_tail(statistic: float, trend: bool) -> float:
    """The asymptotic tail, by Davies's inversion of the characteristic function."""
    if statistic > _KPSS_LARGEST:
        return 0.0
    points, function = _kpss_characteristic(trend)
    terms = (function * np.exp(-1j * points * statistic)).imag / points
    return float(np.clip(0.5 + terms.sum() * _KPSS_STEP / np.pi, 0, 1))


@cache
def _kpss_characteristic(trend: bool) -> tuple[Array, NDArray[np.complex128]]:
    """Of the integrated square of a Brownian bridge, or of the second-level bridge that a trend leaves."""
    points = _KPSS_STEP * (np.arange(20_000) + 0.5)
    z = np.sqrt(2j * points)
    determinant = 12 * (2 - z * np.sin(z) - 2 * np.cos(z)) / z**4 if trend else np.sin(z) / z
    return points, np.exp(-0.5 * (np.log(np.abs(determinant)) + 1j * np.unwrap(np.angle(determinant))))

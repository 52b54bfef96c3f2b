"""Priors of single parameters, given by family, mean and standard deviation as in Dynare."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from wold.core.equations.model_file import Estimated
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel


class Prior(NamedTuple):
    """Every family is `constant + rise·log(z) + fall·log(1 − z) − |z|^power`, with `z = (x − origin) / scale`.

    A power of zero leaves the last term out. `lower` and `upper` join the support to the parameter's bounds,
    for which `constant` does not allow.
    """

    lower: float
    upper: float
    constant: float = 0.0
    origin: float = 0.0
    scale: float = 1.0
    rise: float = 0.0
    fall: float = 0.0
    power: float = 0.0

    @property
    def proper(self) -> bool:
        return bool(self.power) or math.isfinite(self._span)

    @property
    def flat_in_log(self) -> bool:
        return self.rise == -1 and not self.power

    @property
    def is_level_at_bounds(self) -> bool:
        return not self.rise and not self.fall and self.power in (0, 2)

    @property
    def mass(self) -> float:
        """Between the bounds."""
        return self._span if self._is_flat else float(abs(np.diff(self._shares())[0]))

    def density(self, values: Array) -> Array:
        """Integrates to one between the bounds, if the prior is proper."""
        return np.exp(log_priors(np.array([self]), values[:, None].copy())) / (
            self.mass if self.proper else 1
        )

    def quantile(self, shares: Array) -> Array:
        if self.flat_in_log:
            return self.lower * np.exp(shares * self._span)
        if self._is_flat:
            return self.lower + shares * (self.upper - self.lower)
        first, last = self._shares()
        shares = first + shares * (last - first)
        if self._is_normal:
            z = special.ndtri(shares) / math.sqrt(2)
        elif self.power:
            z = special.gammaincinv((self.rise + 1) / self.power, shares) ** (1 / self.power)
        else:
            z = special.betaincinv(self.rise + 1, self.fall + 1, shares)
        return self.origin + self.scale * z

    def curve(self, points: int = 120) -> tuple[Array, Array]:
        """A grid over the bulk of a proper prior, and its density there; both are empty for an improper one."""
        if not self.proper:
            return np.empty(0), np.empty(0)
        first, last = self.quantile(np.array([0.001, 0.97 if self.power < 0 else 0.999]))
        grid = np.linspace(first, last, points)
        return grid, self.density(grid)

    @property
    def _is_flat(self) -> bool:
        return self.flat_in_log or not (self.rise or self.fall or self.power)

    @property
    def _is_normal(self) -> bool:
        return self.power == 2 and not self.rise

    @property
    def _span(self) -> float:
        if self.flat_in_log:
            return math.log(self.upper / self.lower) if self.lower > 0 else math.inf
        return (self.upper - self.lower) * math.exp(self.constant if self._is_flat else 0.0)

    def _shares(self) -> Array:
        """The distribution function at the bounds, or for an inverse gamma its complement."""

        z = (np.array([self.lower, self.upper]) - self.origin) / self.scale
        if self._is_normal:
            return special.ndtr(z * math.sqrt(2))
        if not self.power:
            return special.betainc(self.rise + 1, self.fall + 1, np.clip(z, 0, 1))
        with np.errstate(divide="ignore"):
            return special.gammainc((self.rise + 1) / self.power, z**self.power)


@kernel
def log_priors(priors: Array, points: Array) -> Array:
    """The sum over parameters at each of `points` [point, parameter]; a row of `priors` is a Prior."""
    total = np.zeros(len(points))
    for row in range(len(points)):
        for i in range(len(priors)):
            lower, upper, constant, origin, scale, rise, fall, power = priors[i]
            z = (points[row, i] - origin) / scale
            total[row] += constant if lower <= points[row, i] <= upper else -np.inf
            total[row] += (rise * np.log(z) if rise else 0.0) + (fall * np.log1p(-z) if fall else 0.0)
            total[row] -= abs(z) ** power if power else 0.0
        if not total[row] < np.inf:
            total[row] = -np.inf
    return total


def bounds_of(name: str, row: Estimated) -> tuple[float, float]:
    """Those that are given, and those of any standard deviation or correlation."""
    lower, upper = {"stderr": (0.0, math.inf), "corr": (-1.0, 1.0)}.get(_kind(name), (-math.inf, math.inf))
    lower = lower if row.lower is None else max(lower, row.lower)
    upper = upper if row.upper is None else min(upper, row.upper)
    if not lower < upper:
        raise InputError(f"The bounds of {name} leave it no room: from {lower:g} to {upper:g}.")
    return lower, upper


def prior_of(name: str, row: Estimated) -> Prior:
    """With no family it is flat, or for a standard deviation flat in the log."""
    lower, upper = bounds_of(name, row)
    if row.prior is None:
        return Prior(lower, upper, rise=-1.0 if _kind(name) == "stderr" else 0.0)
    try:
        prior = _family(row)
    except InputError as error:
        raise InputError(f"The {row.prior} prior of {name} {error.message}.") from None
    except ArithmeticError, ValueError:
        raise InputError(
            f"The {row.prior} prior of {name} has too extreme a mean or standard deviation."
        ) from None
    prior = prior._replace(lower=max(lower, prior.lower), upper=min(upper, prior.upper))
    if not prior.lower < prior.upper or not prior.mass > 0:
        raise InputError(f"The {row.prior} prior of {name} has no mass between its bounds.")
    return prior


def _kind(name: str) -> str:
    return name.partition(" ")[0] if " " in name else ""


def _family(row: Estimated) -> Prior:
    mean, sd, low, high = row.mean, row.sd, row.low, row.high
    if row.prior == "uniform" and low is not None and high is not None:
        return _beta(1, 1, low, high)
    if mean is None or (sd is None and row.prior not in ("inv_gamma", "inv_gamma2")):
        raise InputError(
            "needs a mean and a standard deviation" + ", or both ends" * (row.prior == "uniform")
        )
    sd, top = math.inf if sd is None else sd, math.inf if high is None else high
    if not sd > 0:
        raise InputError("needs a positive standard deviation")
    if row.prior == "uniform":
        return _beta(1, 1, mean - math.sqrt(3) * sd, mean + math.sqrt(3) * sd)
    if row.prior == "normal":
        constant = -math.log(sd * math.sqrt(2 * math.pi))
        return Prior(-math.inf if low is None else low, top, constant, mean, sd * math.sqrt(2), power=2.0)
    low = low or 0.0
    if row.prior == "beta":
        high = 1.0 if high is None else high
        if not low < mean < high:
            raise InputError(f"needs a mean between {low:g} and {high:g}")
        if not (size := (mean - low) * (high - mean) / sd**2 - 1) > 0:
            most = math.sqrt((mean - low) * (high - mean))
            raise InputError(f"needs, with that mean, a standard deviation below {most:.3g}")
        return _beta(size * (mean - low) / (high - low), size * (high - mean) / (high - low), low, high)
    if not mean > low:
        raise InputError(f"needs a mean above {low:g}")
    shape, power = _shape_and_power(str(row.prior), sd / (mean - low))
    scale = (mean - low) / _moment(shape, power, 1)
    constant = math.log(abs(power) / scale) - math.lgamma(shape)
    return Prior(low, top, constant, low, scale, shape * power - 1, 0.0, power)


def _beta(a: float, b: float, low: float, high: float) -> Prior:
    if not low < high:
        raise InputError("needs its lower end below its upper end")
    constant = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) - math.log(high - low)
    return Prior(low, high, constant, low, high - low, a - 1.0, b - 1.0)


def _moment(shape: float, power: float, order: int) -> float:
    """Of z, where z^power has a gamma distribution of that shape."""
    return math.exp(math.lgamma(shape + order / power) - math.lgamma(shape))


def _shape_and_power(family: str, variation: float) -> tuple[float, float]:
    def solved(form: Callable[[float], tuple[float, float]]) -> tuple[float, float]:
        low, high = -30.0, 18.0
        for _ in range(60):
            shape, power = form(math.exp(middle := (low + high) / 2))
            logs = [math.lgamma(shape + order / power) for order in range(3)]
            too_wide = logs[2] - 2 * logs[1] + logs[0] > math.log1p(variation**2)
            low, high = (middle, high) if too_wide else (low, middle)
        return form(math.exp(low))

    if family == "gamma":
        return variation**-2, 1.0
    if family == "inv_gamma2":
        return 2 + variation**-2, -1.0
    return solved(lambda x: (1.0, x) if family == "weibull" else (1 + x, -2.0))

"""How a formula made a series from another, and the way back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Floats, Series
from wold.core.errors import InputError

_LONGEST = 2000  # periods back, in a transformation that is remembered


@dataclass(frozen=True, eq=False)
class Transformation:
    """With x the source, or its log if `log`, and z[t] = Σ weights[k]·x[t−k], the series is

        shift + scale·z          levels, logs and their differences; weights[0] is 1
        shift + scale·exp(z)     if `growth`: percentage growth rates, where x is always the log

    So `100*log(x)` has weights (1,), `400*diff(log(x))` has (1, −1) and `yoy(x)` has (1, 0, 0, 0, −1).
    """

    source: Series
    scale: float = 1.0
    log: bool = False
    weights: tuple[float, ...] = (1.0,)
    growth: bool = False
    shift: float = 0.0

    @property
    def lag(self) -> int:
        """How many periods back the formula looks: 0 for a level or a log."""
        return len(self.weights) - 1

    @property
    def linear_in_log(self) -> bool:
        """Whether the logs of the source's future values are linear in those of the derived series."""
        return self.log and not self.growth

    def restore(self, paths: Floats, first: Period) -> Floats:
        """Paths [periods, ...] of the derived series from `first` on, in the source's units."""
        integrated = self.integrate(paths, first)
        with np.errstate(over="ignore"):
            return np.exp(integrated) if self.log else integrated

    def integrate(self, paths: Floats, first: Period) -> Floats:
        """As `restore`, but left in logs if `log`. Differences are cumulated from the source's history."""
        steps = (np.asarray(paths, dtype=float) - self.shift) / self.scale
        if self.growth:
            with np.errstate(divide="ignore"):  # a fall of 100% or more leaves nothing
                steps = np.log(np.maximum(steps, 0.0))
        levels = np.empty((self.lag + len(steps), *steps.shape[1:]))
        levels[: self.lag] = self._history(first).reshape(-1, *[1] * (steps.ndim - 1))
        levels[self.lag :] = steps / self.weights[0]
        earlier = [(k, weight / self.weights[0]) for k, weight in enumerate(self.weights) if k and weight]
        for t in range(self.lag, len(levels)):
            for k, weight in earlier:
                levels[t] -= weight * levels[t - k]
        return levels[self.lag :]

    def _history(self, first: Period) -> Floats:
        history = self.source.window(first + -self.lag, first + -1)
        unusable = np.flatnonzero(~(history > 0) if self.log else np.isnan(history))
        if unusable.size:
            date = first + (unusable[0] - self.lag)
            raise InputError(f"{self.source.name} has no usable value in {date} to carry the path on from.")
        return np.log(history) if self.log else history

    @property
    def reversible(self) -> bool:
        """Whether it is a level or a difference; undoing a lag or a moving average would be unstable."""
        differenced = self.lag > 0 and abs(sum(self.weights)) < 1e-12
        return bool(self.weights[0] and self.scale) and (differenced or not (self.lag or self.growth))

    @property
    def units(self) -> str:
        """The units of the derived series in words, for the usual cases."""
        per_year, unit = self.source.frequency.per_year, self.source.frequency.unit
        if not self.lag:
            if self.log:
                return "log" if self.scale == 1 else f"{self.scale:g} × log"
            return self.source.units if self.scale == 1 else ""
        if any(self.weights[1:-1]) or not math.isclose(self.shift, -self.scale * self.growth):
            return ""
        since = f"on the previous {unit}" if self.lag == 1 else f"over {self.lag} {unit}s"
        if self.lag == per_year > 1:
            since = "on a year earlier"
        if not self.log:
            return f"change {since}" if self.scale == 1 else ""
        size = self.scale * self.weights[0]
        if math.isclose(size, 100):
            return f"% change {since}"
        if math.isclose(size * self.lag, 100 * per_year):
            return f"% change {since}, annualised"
        return f"log change {since}" if size == 1 else ""


# What arithmetic does to a transformation. None means that the result is not of the form above.


def affine(form: Transformation, factor: float, offset: float) -> Transformation:
    return replace(form, scale=form.scale * factor, shift=form.shift * factor + offset)


def lagged(form: Transformation, periods: int) -> Transformation | None:
    return (
        replace(form, weights=(0.0,) * periods + form.weights)
        if 0 <= periods <= _LONGEST - form.lag
        else None
    )


def logged(form: Transformation) -> Transformation | None:
    product = _as_product(form)
    if product is None or product.scale <= 0:
        return None
    return _normalised(replace(product, growth=False, scale=1.0, shift=math.log(product.scale)))


def exponentiated(form: Transformation) -> Transformation | None:
    if not form.log or form.growth or abs(form.shift) > 700:
        return None
    weights = tuple(form.scale * weight for weight in form.weights)
    return Transformation(form.source, math.exp(form.shift), True, weights, growth=True)


def raised(form: Transformation, power: float) -> Transformation | None:
    logarithm = logged(form)
    return logarithm and exponentiated(affine(logarithm, power, 0.0))


def added(left: Transformation, right: Transformation) -> Transformation | None:
    if left.source is not right.source or left.log != right.log or left.growth or right.growth:
        return None
    weights = _mix(left.scale, left.weights, right.scale, right.weights)
    return _normalised(replace(left, weights=weights, scale=1.0, shift=left.shift + right.shift))


def divided(left: Transformation, right: Transformation) -> Transformation | None:
    bottom = _as_product(right)
    if left.source is not right.source or bottom is None:
        return None
    top, remainder = _as_product(left), 0.0
    if top is None and not (left.log or right.log or left.shift) and left.lag == right.lag > 0:
        # (x - x(-1)) / x(-1): the last term cancels, and leaves a constant.
        top = _as_product(replace(left, weights=left.weights[:-1]))
        remainder = left.scale * left.weights[-1] / bottom.scale
    if top is None:
        return None
    weights = _mix(1.0, top.weights, -1.0, bottom.weights)
    return replace(top, weights=weights, scale=top.scale / bottom.scale, shift=remainder)


def _as_product(form: Transformation) -> Transformation | None:
    """The same series written as scale·exp(z), a product of powers of the source's lags."""
    if form.shift or not form.scale:
        return None
    if form.growth:
        return form
    if form.log or [weight for weight in form.weights if weight] != [1.0]:
        return None
    return replace(form, log=True, growth=True)


def _mix(a: float, first: tuple[float, ...], b: float, second: tuple[float, ...]) -> tuple[float, ...]:
    weights = np.zeros(max(len(first), len(second)))
    weights[: len(first)] += a * np.array(first)
    weights[: len(second)] += b * np.array(second)
    return tuple(weights.tolist())


def _normalised(form: Transformation) -> Transformation | None:
    leading = next((weight for weight in form.weights if weight), 0.0)
    if not leading:
        return None
    return replace(form, scale=form.scale * leading, weights=tuple(w / leading for w in form.weights))

"""From published values and assumptions to linear conditions on the model's variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from wold.core.dynamics.scenarios.dates import Stretch
from wold.core.dynamics.scenarios.units import GROWTH, Measure
from wold.core.errors import InputError, Place, listing
from wold.core.numerics.arrays import Array

_ROUNDING = 1e-9
_LARGEST = 1e30


@dataclass(frozen=True)
class Condition:
    """`Σ weights[t]·y[t, variable] + constant` is `value`, or its log under the link of that name.

    With a `spread`, the value is not fixed but normal, with that standard deviation. With a `curve`,
    that function of the variable's path stands in for the weighted sum, and the weights are its slopes.
    """

    variable: int
    weights: tuple[float, ...]  # from the first forecast period to the last that matters
    value: float
    label: str
    place: Place = ()  # in the forecast's settings; none for a published value
    constant: float = 0.0
    spread: float = 0.0
    link: Literal["none", "log", "log growth"] = "none"
    curve: Callable[[Array], Array] | None = field(default=None, compare=False)

    def reached(self, paths: Array) -> Array:
        """What each of the paths [period, variable, draw] comes to."""
        own = paths[: len(self.weights), self.variable]
        return self.curve(own) if self.curve else np.array(self.weights) @ own

    def target(self, noise: Array | float = 0.0) -> Array:
        """What the weighted sum must come to, given standard normal `noise`."""
        return _linked(self.value + self.spread * np.asarray(noise), self.link) - self.constant

    @property
    def target_spread(self) -> float:
        return float(abs(self.target(0.5) - self.target(-0.5)))

    @property
    def single(self) -> bool:
        """Whether it fixes one period by itself."""
        return not (self.curve or any(self.weights[:-1]))


def published(variable: int, step: int, value: float, label: str) -> Condition:
    return Condition(variable, (0.0,) * step + (1.0,), value, label)


def assumed(
    variable: int, measure: Measure, date: Stretch, value: float, spread: float, place: Place
) -> Condition:
    """Find, by trying paths, the scale on which the measure is linear in the variable, and its weights there."""
    measure.check(date)
    name, growth, count = measure.series.name, measure.units in GROWTH, date.steps.stop
    floor = -100.0 if growth else 0.0 if measure.in_logs and measure.units == "level" else -np.inf
    if max(abs(value), spread) > _LARGEST:
        raise InputError(f"The number assumed for {name} in {date} is beyond the limit of {_LARGEST:g}.")
    if value <= floor:
        raise InputError(f"{name} cannot be {value:g} in {date}: in these units it is above {floor:g}.")
    if value - 6 * spread <= floor:
        raise InputError(f"An uncertainty of {spread:g} would take {name} below {floor:g} in {date}.")

    trials, size = _trial_paths(measure, count)
    values, label = measure.of(trials, [date])[0], f"{name} in {date}"
    links: tuple[Literal["none", "log", "log growth"], ...] = ("none", "log growth" if growth else "log")
    for link in links if floor > -np.inf else links[:1]:
        if form := _affine(trials, size, _linked(values, link)):
            return Condition(variable, form[0], value, label, place, form[1], spread, link)
    if growth and not measure.in_logs:
        # A ratio of two linear terms is fixed by a linear condition, but one whose weights depend on its value.
        now, before = measure.pairs(trials, [date])
        ratio = (1 + value / 100) ** (1 / measure.compounding(date))
        if not spread and (form := _affine(trials, size, (now - ratio * before)[0])):
            return Condition(variable, form[0], 0.0, label, place, form[1])
        raise InputError(f"Growth of {label} can be assumed only exactly, as {name} is not in logs.")
    made = measure.series.transformation
    if len(date.steps) > 1 and floor > -np.inf and made and made.linear_in_log:
        # The log of a year's average is all but the average of its logs.
        def curve(paths: Array) -> Array:
            return _linked(measure.of(paths, [date])[0], links[1])

        up = trials[:, 1:-2]
        slopes = (curve(up) - curve(2 * trials[:, :1] - up)) / (2 * size)
        slopes[np.abs(slopes) < _ROUNDING * np.abs(slopes).max()] = 0.0
        return Condition(variable, tuple(slopes.tolist()), value, label, place, 0.0, spread, links[1], curve)
    raise InputError(f"In these units, {label} is not linear in the model's variable. Use the model's units.")


def require_consistent(conditions: Sequence[Condition]) -> None:
    """Refuse a condition that earlier ones on its variable already settle, unless at the same value."""
    by_variable: dict[int, list[Condition]] = {}
    for condition in conditions:
        by_variable.setdefault(condition.variable, []).append(condition)
    for group in by_variable.values():
        if not any(condition.place for condition in group):
            continue
        width, count = max(len(condition.weights) for condition in group), len(group)
        # Beside each orthonormal row stands the combination of conditions that makes it.
        basis, rank = np.zeros((count, width + count)), 0
        targets = np.array([condition.target() for condition in group])
        for at, condition in enumerate(group):
            row = np.zeros(width + count)
            row[: len(condition.weights)], row[width + at] = condition.weights, 1.0
            size = np.linalg.norm(row[:width])
            for _ in range(2):
                row -= (basis[:rank, :width] @ row[:width]) @ basis[:rank]
            if (left := np.linalg.norm(row[:width])) > 1e-7 * size:
                basis[rank], rank = row / left, rank + 1
                continue
            mix = row[width:]
            involved = [group[i] for i in np.flatnonzero(np.abs(mix) > 1e-7 * np.abs(mix).max())]
            differs = abs(mix @ targets) > 1e-7 * (np.abs(mix) @ np.abs(targets) + size)
            if differs or any(other.spread or other.curve for other in involved):
                causes = listing(
                    f"the {'assumption for' if other.place else 'published value of'} {other.label}"
                    for other in involved
                    if other is not condition
                )
                raise InputError(f"{condition.label} is already settled by {causes}.", *condition.place)


def _linked(values: Array, link: str) -> Array:
    if link == "none":
        return values
    with np.errstate(all="ignore"):
        return np.log(np.maximum(1 + values / 100 if link == "log growth" else values, 1e-300))


def _trial_paths(measure: Measure, count: int) -> tuple[Array, float]:
    """[step, trial]: a flat path, one for a step up at each date, and two irregular ones; and the step's size."""
    past = measure.series.window(measure.series.start, measure.first + -1)
    past = past[np.isfinite(past)][-40:]
    centre = float(np.median(past)) if len(past) else 0.0
    size = max(float(np.std(past)) / 4 if len(past) else 0.0, 1e-3 * abs(centre)) or 1.0
    irregular = 1.5 + np.sin(np.outer(np.arange(1, count + 1), [1.0, 2.3]))
    return centre + size * np.hstack([np.zeros((count, 1)), np.eye(count), irregular]), size


def _affine(trials: Array, size: float, values: Array) -> tuple[tuple[float, ...], float] | None:
    """The weights and the constant that give `values` from the trial paths, if there are such."""
    if not np.isfinite(values).all():
        return None
    weights = (values[1:-2] - values[0]) / size
    weights[np.abs(weights) < _ROUNDING * np.abs(weights).max()] = 0.0
    weights = np.array([float(f"{weight:.10g}") for weight in weights])
    constant = values[0] - weights @ trials[:, 0]
    missed = np.abs(weights @ trials[:, -2:] + constant - values[-2:]).max()
    if not weights[-1] or missed > 1e-7 * size * np.abs(weights).sum():
        return None
    return tuple(weights.tolist()), float(constant)

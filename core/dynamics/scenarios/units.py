"""A variable's future in the units that people read: each path is joined to history, and then transformed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Dataset, Series
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.dates import Stretch
from wold.core.dynamics.scenarios.settings import Units
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array

GROWTH: tuple[Units, ...] = ("growth", "annualised", "year_on_year")
# An explosive draw must stay finite, even when compounded, or it would take the quantiles with it.
_HUGE_LOG = 300.0


def model_series(history: History, dataset: Dataset) -> list[Series]:
    """Each variable's series. One that the data do not hold is known by its history in the model alone."""
    start, found = history.first + -history.lags, []
    for name, values in zip(history.variables.names, history.values.T, strict=True):
        series = dataset.get(name)
        alike = series is not None and series.frequency is start.frequency
        if (
            series is None
            or not alike
            or not np.isclose(series.window(history.last, history.last)[0], values[-1])
        ):
            series = Series(name, start, values)
        found.append(series)
    return found


def source_label(series: Series, units: Units) -> str:
    """What to call a series if its own name, such as log_GDP or GDP_growth, would be untrue in these units."""
    if series.title or units == "model" or not (form := series.transformation):
        return ""
    return form.source.label if f"_{form.source.name}_" in f"_{series.name}_" else ""


@dataclass(frozen=True, eq=False)
class Measure:
    """One series in one of the units. `first` is step 0; nothing from then on is read from the data."""

    series: Series
    units: Units
    first: Period

    @property
    def source(self) -> Series:
        form = self.series.transformation
        return self.series if form is None or self.units == "model" else form.source

    @property
    def in_logs(self) -> bool:
        return bool(self.series.transformation and self.series.transformation.log)

    def describe(self, yearly: bool = False) -> str:
        """The units in words."""
        own, unit = self.source.units, self.first.frequency.unit
        if self.units in ("model", "level"):
            words = own or ("" if self.source is self.series else "level")
            return ", ".join(filter(None, [words, "annual average"])) if yearly else words
        change = "%" if self.units in GROWTH else "change"
        if yearly:
            return f"{change} year on year, annual average"
        if self.units in ("year_on_year", "change_on_year"):
            return f"{change} year on year"
        return "% annualised" if self.units == "annualised" else f"{change} on the previous {unit}"

    def compounding(self, date: Stretch) -> int:
        by_period = date.key.frequency is self.first.frequency
        return self.first.frequency.per_year if self.units == "annualised" and by_period else 1

    def base(self, date: Stretch) -> range:
        """The steps that a change or a growth rate compares with."""
        return date.year_earlier if self.units in ("year_on_year", "change_on_year") else date.previous

    def pairs(self, paths: Array, dates: Sequence[Stretch]) -> tuple[Array, Array]:
        """The level at each date and at its base, [date, draw], from paths [step, draw] in the model's units."""
        form, future = self.series.transformation, paths
        if form is not None and self.units != "model" and len(paths):
            future = form.integrate(np.asarray(paths, np.float64), self.first)
            if form.log:
                future = np.exp(np.clip(future, -_HUGE_LOG, _HUGE_LOG))
        back = max(1, -min(date.year_earlier.start for date in dates))
        past = self.source.window(self.first + -back, self.first + -1)
        joined = np.concatenate([np.broadcast_to(past[:, None], (back, paths.shape[1])), future])

        def averages(stretches: list[range]) -> Array:
            if all(len(steps) == 1 for steps in stretches):
                return joined[[back + steps.start for steps in stretches]]
            return np.array(
                [joined[back + steps.start : back + steps.stop].mean(axis=0) for steps in stretches]
            )

        return averages([date.steps for date in dates]), averages([self.base(date) for date in dates])

    def of(self, paths: Array, dates: Sequence[Stretch]) -> Array:
        """[date, draw]; NaN where history does not reach."""
        now, before = self.pairs(paths, dates)
        if self.units in ("model", "level"):
            return now
        if self.units not in GROWTH:
            return now - before
        with np.errstate(all="ignore"):
            ratio = np.maximum(now / before, 0.0) if self.compounding(dates[0]) > 1 else now / before
            return 100 * (np.minimum(ratio ** self.compounding(dates[0]), np.exp(_HUGE_LOG)) - 1)

    def check(self, date: Stretch) -> None:
        """Refuse units that mean nothing for this series, or that its history cannot start off at `date`."""
        source, end = self.source, self.first + -1
        if self.units in GROWTH and not self.in_logs and (source.window(source.start, end) <= 0).any():
            raise InputError(
                f"{self.series.name} is not always positive, so it has no growth rate. Use its change."
            )
        needed = [*date.steps, *(() if self.units in ("model", "level") else self.base(date))]
        if (earliest := min(needed)) < 0:
            known = source.window(self.first + earliest, end)
            for step in needed:
                if step < 0 and np.isnan(known[step - earliest]):
                    raise InputError(
                        f"{source.name} has no value in {self.first + step} to measure {date} by."
                    )

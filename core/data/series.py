"""A time series, and a study's collection of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wold.core.data.periods import Frequency, Integers, Period

if TYPE_CHECKING:
    from wold.core.data.transformation import Transformation

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Series:
    """Values for consecutive periods from `start`; NaN is a missing value."""

    name: str
    start: Period
    values: Floats
    title: str = ""
    units: str = ""
    transformation: Transformation | None = None  # how a formula made it, if that can be undone
    calendar: Callable[[Integers], Floats] | None = None  # dummies and trends are known at any ordinal
    calendar_steps: int = 1  # the operations in one call of `calendar`

    @property
    def frequency(self) -> Frequency:
        return self.start.frequency

    @property
    def end(self) -> Period:
        return self.start + (len(self.values) - 1)

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def span(self) -> tuple[Period, Period] | None:
        """The first and last periods that have a value."""
        present = np.flatnonzero(~np.isnan(self.values))
        return (self.start + present[0], self.start + present[-1]) if present.size else None

    @property
    def count(self) -> int:
        """How many periods have a value."""
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def gaps(self) -> list[tuple[Period, Period]]:
        """The first and last period of each run of missing values inside the span."""
        present = np.flatnonzero(~np.isnan(self.values))
        breaks = np.flatnonzero(np.diff(present) > 1)
        return [(self.start + (present[i] + 1), self.start + (present[i + 1] - 1)) for i in breaks]

    def window(self, first: Period, last: Period) -> Floats:
        """The values from `first` to `last` inclusive, NaN where there are none."""
        if self.calendar:
            return self.calendar(np.arange(first.ordinal, last.ordinal + 1))
        rows = np.arange(first - self.start, last - self.start + 1)
        inside = (rows >= 0) & (rows < len(self.values))
        values = np.full(len(rows), np.nan)
        values[inside] = self.values[rows[inside]]
        return values


Dataset = Mapping[str, Series]

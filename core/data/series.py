"""A time series, and a study's collection of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wold.core.data.periods import Frequency, Period


@dataclass(frozen=True, eq=False)
class Series:
    """Values for consecutive periods from `start`; NaN is a missing value."""

    name: str
    start: Period
    values: NDArray[np.float64]
    title: str = ""
    units: str = ""

    @property
    def frequency(self) -> Frequency:
        return self.start.frequency

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def span(self) -> tuple[Period, Period] | None:
        """The first and last periods that have a value."""
        present = np.flatnonzero(~np.isnan(self.values))
        return (self.start + present[0], self.start + present[-1]) if present.size else None

    def window(self, first: Period, last: Period) -> NDArray[np.float64]:
        """The values from `first` to `last` inclusive, NaN where there are none."""
        rows = np.arange(first - self.start, last - self.start + 1)
        inside = (rows >= 0) & (rows < len(self.values))
        values = np.full(len(rows), np.nan)
        values[inside] = self.values[rows[inside]]
        return values


Dataset = Mapping[str, Series]

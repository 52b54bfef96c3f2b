"""The rows of data that a nonlinear model uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.data.operations import require_one_frequency
from wold.core.data.periods import Frequency, Period, parse_period
from wold.core.data.series import Dataset
from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, counted, listing, within
from wold.core.numerics.arrays import Array, Indices
from wold.core.results.axes import Axis

_LEAST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    columns: tuple[Dated, ...]
    values: Array  # [row, column]
    origin: Period | None  # None if there are no data
    offsets: Indices  # of each row from the origin
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def dated(self) -> bool:
        return self.origin is not None and self.origin.frequency is not Frequency.UNDATED

    @cached_property
    def size(self) -> float:
        """Of the largest value, or one if that is more."""
        return float(np.abs(self.values).max(initial=1.0))

    @cached_property
    def axis(self) -> Axis:
        if self.origin is None:
            return Axis("period", tuple(range(1, len(self) + 1)), caption="period")
        return Axis("date", tuple(self.origin + offset for offset in self.offsets.tolist()))

    def take(self, columns: Sequence[Dated]) -> Array:
        return np.ascontiguousarray(self.values[:, [self.columns.index(column) for column in columns]])

    def place(self, row: int) -> str:
        if self.origin is None or row >= len(self):
            return f"period {row + 1}"
        return f"{'observation ' * (not self.dated)}{self.origin + int(self.offsets[row])}"


def without_data(periods: int) -> Sample:
    return Sample((), np.empty((periods, 0)), None, np.arange(periods))


def take_sample(
    columns: Sequence[Dated], dataset: Dataset, dates: tuple[str, str] | None, unbroken: bool
) -> Sample:
    """Every row in which all the columns have values. An `unbroken` one may skip only holidays."""
    columns = tuple(dict.fromkeys(columns))
    names = list(dict.fromkeys(column.name for column in columns))
    if not names:
        raise InputError(
            "The model uses no series of the data. Name a variable as its series is named.", "method"
        )
    require_one_frequency([dataset[name] for name in names])
    first, last = _span(names, dataset, dates)
    values, offsets = (
        np.column_stack([dataset[name].window(first, last) for name in names]),
        np.arange(last - first + 1),
    )
    notes = []
    if first.frequency in (Frequency.WEEKDAILY, Frequency.DAILY):
        if not (trading := np.isfinite(values).all(axis=1)).all():
            notes.append(
                f"{counted(int(np.sum(~trading)), 'day')} without data are skipped, also by the lags."
            )
        values, offsets = values[trading], offsets[trading]
    table = np.full((len(values), len(columns)), np.nan)
    for at, (name, shift) in enumerate(columns):
        rows = np.arange(len(values)) + (shift or 0)
        inside = (rows >= 0) & (rows < len(values))
        table[inside, at] = values[rows[inside], names.index(name)]
    complete = np.flatnonzero(np.isfinite(table).all(axis=1))
    if len(complete) < _LEAST_ROWS:
        raise InputError(
            f"From {first} to {last}, only {counted(len(complete), 'observation')} have all of "
            f"{listing(names, most=6)} with their lags; at least {_LEAST_ROWS} are needed.",
            "sample",
        )
    if skipped := int(complete[-1] - complete[0] + 1 - len(complete)):
        if unbroken:
            row, column = next(gap for gap in np.argwhere(~np.isfinite(values)) if gap[0] > complete[0])
            raise InputError(
                f"{names[column]} has no value in {first + int(offsets[row])}, and this model needs an unbroken "
                "sample. Fill the gap, or set a sample that avoids it.",
                "sample",
            )
        notes.append(f"Left out for missing values: {counted(skipped, 'observation')}.")
    return Sample(columns, table[complete], first, offsets[complete], tuple(notes))


def _span(names: Sequence[str], dataset: Dataset, dates: tuple[str, str] | None) -> tuple[Period, Period]:
    """The dates given, or else all that any of the series has."""
    spans = [span for name in names if (span := dataset[name].span)]
    if empty := [name for name in names if dataset[name].span is None]:
        raise InputError(f"'{empty[0]}' has no values.", "sample")
    whole = min(span[0] for span in spans), max(span[1] for span in spans)
    with within("sample"):
        first, last = (
            parse_period(text, default.frequency) if text.strip() else default
            for text, default in zip(dates or ("", ""), whole, strict=True)
        )
        if first < whole[0] or whole[1] < last or last < first:
            raise InputError(f"The data run from {whole[0]} to {whole[1]}, so not from {first} to {last}.")
    return first, last

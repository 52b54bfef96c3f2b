"""Conversion to a lower frequency. A period that is not wholly observed gets no value."""

import numpy as np
from numpy.typing import NDArray

from wold.core.data.periods import Frequency, Integers, Period, days_of, ordinals_of, weekday_of
from wold.core.data.series import Floats, Series
from wold.core.errors import InputError

METHODS = ("mean", "sum", "last", "first")

# In a Monday-to-Friday series, a run of missing days up to this long is taken for a holiday.
LONGEST_HOLIDAY = 6

Mask = NDArray[np.bool_]


def convert(series: Series, frequency: Frequency, method: str) -> Series:
    if series.frequency is frequency:
        return series
    if series.frequency is Frequency.UNDATED or frequency.per_year > series.frequency.per_year:
        raise InputError(
            f"{series.name} is {series.frequency.value} and cannot be made {frequency.value}: "
            "only dated series convert, and only to a lower frequency."
        )
    # Pad by a target period at each end, so that partly covered periods show their missing values.
    margin = series.frequency.per_year // frequency.per_year + 8
    start = series.start + -margin
    values = np.pad(series.values, margin, constant_values=np.nan)
    days = start.days(len(values))
    targets = ordinals_of(days, frequency)
    edges = np.flatnonzero(np.diff(targets, prepend=targets[0] - 1))
    present = ~np.isnan(values)
    excused = _excused(series.frequency, frequency, method, present, days)
    counts = np.add.reduceat(present.astype(np.int64), edges)
    whole = np.logical_and.reduceat(present | excused, edges) & (counts > 0)
    if not whole.any() and present.sum() > 2 and counts.max() == 1 and method in METHODS[:2]:
        raise InputError(f"{series.name} has at most one value a {frequency.unit}. Convert it by 'last'.")
    converted = np.where(whole, _reduce(values, present, edges, counts, method), np.nan)
    first, last = targets[margin] - targets[0], targets[-margin - 1] - targets[0]
    weekday = 4 if series.frequency is Frequency.WEEKDAILY else 6
    begins = Period(frequency, int(targets[margin]), weekday)
    return Series(series.name, begins, converted[first : last + 1], series.title, series.units)


def _reduce(values: Floats, present: Mask, edges: Integers, counts: Integers, method: str) -> Floats:
    rows = np.arange(len(values))
    if method == "last":
        return values[np.maximum.reduceat(np.where(present, rows, 0), edges)]
    if method == "first":
        return values[np.minimum.reduceat(np.where(present, rows, rows[-1]), edges)]
    totals = np.add.reduceat(np.where(present, values, 0.0), edges)
    return totals if method == "sum" else totals / np.maximum(counts, 1)


def _excused(own: Frequency, target: Frequency, method: str, present: Mask, days: Integers) -> Mask:
    """The periods in which no value is expected."""
    rows = np.flatnonzero(present)
    if own.per_year > 52:
        closed = ~np.isin(weekday_of(days), weekday_of(days[rows])) & (len(rows) > 10)
        trading = own is Frequency.WEEKDAILY or closed.any()
        return closed | (_holidays(present, days) & trading)
    # A quarterly series in a file of months, say, has one value a quarter.
    thinned = len(rows) > 2 and not own.by_day and (np.diff(rows) == own.per_year // target.per_year).all()
    return np.full(len(present), thinned and method in ("last", "first"))


def _holidays(present: Mask, days: Integers) -> Mask:
    """Short runs of missing days between observations, and New Year's Day wherever it falls."""
    rows = np.arange(len(present))
    before = np.maximum.accumulate(np.where(present, rows, -len(rows)))
    after = np.minimum.accumulate(np.where(present, rows, 2 * len(rows))[::-1])[::-1]
    new_year = days == days_of(ordinals_of(days, Frequency.ANNUAL), Frequency.ANNUAL)
    return (after - before - 1 <= LONGEST_HOLIDAY) | new_year

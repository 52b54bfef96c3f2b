"""Periods of a frequency, counted by whole numbers so that date arithmetic is exact."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import total_ordering

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wold.core.errors import InputError
from wold.core.language.tree import Binary, Date, Node, Number

Integers = NDArray[np.int64]

_EPOCH = datetime.date(1970, 1, 1)  # days are counted from here, as NumPy does; it was a Thursday


class Frequency(Enum):
    """From the least frequent to the most."""

    UNDATED = "undated"
    ANNUAL = "annual"
    SEMIANNUAL = "semiannual"
    QUARTERLY = "quarterly"
    MONTHLY = "monthly"
    WEEKLY = "weekly"
    WEEKDAILY = "weekdaily"  # Monday to Friday
    DAILY = "daily"

    @property
    def per_year(self) -> int:
        """Exact down to months, and the usual round number below."""
        return _FACTS[self.value][0]

    @property
    def unit(self) -> str:
        """What one period is called."""
        return _FACTS[self.value][1]

    @property
    def by_day(self) -> bool:
        """Whether periods are named by a day, as they do not divide the year evenly."""
        return self.per_year > 12


_FACTS = {
    "undated": (1, "period"),
    "annual": (1, "year"),
    "semiannual": (2, "half-year"),
    "quarterly": (4, "quarter"),
    "monthly": (12, "month"),
    "weekly": (52, "week"),
    "weekdaily": (260, "weekday"),
    "daily": (365, "day"),
}
_LETTERS = {Frequency.SEMIANNUAL: "H", Frequency.QUARTERLY: "Q", Frequency.MONTHLY: "M"}


def day_number(date: datetime.date) -> int:
    return date.toordinal() - _EPOCH.toordinal()


def weekday_of(days: ArrayLike) -> Integers:
    """Monday is 0."""
    return (np.asarray(days) + 3) % 7


def ordinals_of(days: ArrayLike, frequency: Frequency) -> Integers:
    """The period that holds each day. Weeks run from Monday; a weekend goes with the Friday before it."""
    numbers = np.asarray(days, dtype=np.int64)
    if frequency is Frequency.DAILY:
        return numbers
    if frequency is Frequency.WEEKLY:
        return (numbers + 3) // 7
    if frequency is Frequency.WEEKDAILY:
        return (numbers + 3) // 7 * 5 + np.minimum(weekday_of(numbers), 4)
    months = numbers.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) + 1970 * 12
    return months // (12 // frequency.per_year)


def days_of(ordinals: ArrayLike, frequency: Frequency, weekday: int = 0) -> Integers:
    """The first day of each period; for weeks, the given day of the week."""
    numbers = np.asarray(ordinals, dtype=np.int64)
    if frequency is Frequency.DAILY:
        return numbers
    if frequency is Frequency.WEEKLY:
        return numbers * 7 - 3 + weekday
    if frequency is Frequency.WEEKDAILY:
        return numbers // 5 * 7 + numbers % 5 - 3
    months = np.asarray(numbers * (12 // frequency.per_year) - 1970 * 12)
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


@total_ordering
@dataclass(frozen=True)
class Period:
    frequency: Frequency
    ordinal: int
    weekday: int = field(default=6, compare=False, repr=False)  # the day by which a week is named

    @property
    def day(self) -> datetime.date:
        """The first day of the period, or the day that names a week."""
        return _EPOCH + datetime.timedelta(int(days_of(self.ordinal, self.frequency, self.weekday)))

    @property
    def year(self) -> int:
        return self.day.year if self.frequency.by_day else self.ordinal // self.frequency.per_year

    @property
    def season(self) -> int:
        """The quarter, month, week or day of the year, from 1."""
        if self.frequency.by_day:
            elapsed = self.day.timetuple().tm_yday - 1
            return min(elapsed * self.frequency.per_year // 364 + 1, self.frequency.per_year)
        return self.ordinal % self.frequency.per_year + 1

    @property
    def position(self) -> float:
        """Where the period starts on a chart's axis, in years."""
        return (
            float(self.positions(1)[0]) if self.frequency.by_day else self.ordinal / self.frequency.per_year
        )

    def positions(self, count: int) -> NDArray[np.float64]:
        """The positions of `count` consecutive periods, starting with this one."""
        ordinals = self.ordinal + np.arange(count)
        if not self.frequency.by_day:
            return ordinals / self.frequency.per_year
        days = self.days(count)
        years = ordinals_of(days, Frequency.ANNUAL)
        new_year = days_of(years, Frequency.ANNUAL)
        lengths = days_of(years + 1, Frequency.ANNUAL) - new_year
        return years + (days - new_year).astype(float) / lengths

    def days(self, count: int) -> Integers:
        return days_of(self.ordinal + np.arange(count), self.frequency, self.weekday)

    def __str__(self) -> str:
        if self.frequency.by_day:
            return self.day.isoformat()
        if letter := _LETTERS.get(self.frequency):
            return f"{self.year:04}{letter}{self.season:0{2 if letter == 'M' else 1}}"
        return str(self.ordinal)

    def __add__(self, periods: int) -> Period:
        return Period(self.frequency, self.ordinal + int(periods), self.weekday)

    def __sub__(self, other: Period) -> int:
        return self.ordinal - other.ordinal

    def __lt__(self, other: Period) -> bool:
        return self.ordinal < other.ordinal

    def run(self, count: int) -> tuple[Period, ...]:
        """`count` consecutive periods, starting with this one."""
        return tuple(self + step for step in range(count))


def period_of(date: datetime.date, frequency: Frequency) -> Period:
    return Period(frequency, int(ordinals_of(day_number(date), frequency)), date.weekday())


def parse_period(text: str, frequency: Frequency) -> Period:
    """Read a date that the user typed, for data of a known frequency. A day stands for its period."""
    typed = text.strip().upper()
    if frequency.per_year == 1 and re.fullmatch(r"-?\d{1,9}", typed):
        return Period(frequency, int(typed))
    if letter := _LETTERS.get(frequency):
        match = re.fullmatch(rf"(\d{{4}})(?:[-: ]?{letter}|[-:])(\d\d?)", typed)
        if match and 1 <= int(match[2]) <= frequency.per_year:
            return Period(frequency, int(match[1]) * frequency.per_year + int(match[2]) - 1)
    if frequency is not Frequency.UNDATED and re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
        with suppress(ValueError):
            day = datetime.date.fromisoformat(typed)
            if frequency is Frequency.WEEKDAILY and day.weekday() > 4:
                raise InputError(f"{typed} falls on a weekend, and the data are for weekdays.")
            return period_of(day, frequency)
    raise InputError(
        f"'{text}' is not a date for {frequency.value} data. Write it like {_example(frequency)}."
    )


def _example(frequency: Frequency) -> Period | int:
    return 12 if frequency is Frequency.UNDATED else period_of(datetime.date(1990, 1, 31), frequency)


def evident_frequency(text: str) -> Frequency | None:
    """The frequency that a typed date shows by its letter, as 1990Q1 does."""
    return next((frequency for frequency, letter in _LETTERS.items() if letter in text.upper()), None)


def period_argument(node: Node, frequency: Frequency) -> Period:
    """Read a date that stands in an expression."""
    match node:  # 1955-03 and 1955/3 are parsed as arithmetic
        case Binary(Number(year), Number(month), "-" | "/") if frequency is Frequency.MONTHLY:
            node = Date(f"{year:g}-{month:02g}", column=node.column)
        case Binary(Binary(Number(year), Number(month), "-" | "/"), Number(day), "-" | "/") if year > 999:
            node = Date(f"{year:g}-{month:02g}-{day:02g}", column=node.column)
    if not isinstance(node, Date | Number):
        raise node.error(f"Expected a date here. Write it like {_example(frequency)}.")
    try:
        return parse_period(node.text if isinstance(node, Date) else f"{node.value:.15g}", frequency)
    except InputError as error:
        raise node.error(error.message) from None

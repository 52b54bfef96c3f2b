"""Periods of a frequency, counted by whole numbers so that date arithmetic is exact."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import total_ordering

from wold.core.errors import InputError
from wold.core.language.tree import Date, Node, Number


class Frequency(Enum):
    UNDATED = "undated"
    ANNUAL = "annual"
    QUARTERLY = "quarterly"
    MONTHLY = "monthly"

    @property
    def per_year(self) -> int:
        return {"quarterly": 4, "monthly": 12}.get(self.value, 1)

    @property
    def unit(self) -> str:
        """What one period is called."""
        return {"annual": "year", "quarterly": "quarter", "monthly": "month"}.get(self.value, "period")


@total_ordering
@dataclass(frozen=True)
class Period:
    frequency: Frequency
    ordinal: int

    @property
    def year(self) -> int:
        return self.ordinal // self.frequency.per_year

    @property
    def season(self) -> int:
        """The quarter or month of the year, from 1."""
        return self.ordinal % self.frequency.per_year + 1

    @property
    def position(self) -> float:
        """Where the period starts on a chart's axis, in years."""
        return self.ordinal / self.frequency.per_year

    def __str__(self) -> str:
        if self.frequency is Frequency.QUARTERLY:
            return f"{self.year}Q{self.season}"
        if self.frequency is Frequency.MONTHLY:
            return f"{self.year}M{self.season:02}"
        return str(self.ordinal)

    def __add__(self, periods: int) -> "Period":
        return Period(self.frequency, self.ordinal + int(periods))

    def __sub__(self, other: "Period") -> int:
        return self.ordinal - other.ordinal

    def __lt__(self, other: "Period") -> bool:
        return self.ordinal < other.ordinal

    def run(self, count: int) -> tuple["Period", ...]:
        """`count` consecutive periods, starting with this one."""
        return tuple(self + step for step in range(count))


def parse_period(text: str, frequency: Frequency) -> Period:
    """Read a date that the user typed, for data of a known frequency."""
    letter = {Frequency.QUARTERLY: "Q", Frequency.MONTHLY: "M"}.get(frequency)
    if letter is None and text.strip().isdecimal():
        return Period(frequency, int(text))
    match = re.fullmatch(rf"(\d{{4}})(?:[- ]?{letter}|[-:])(\d\d?)", text.strip().upper())
    if match and 1 <= int(match[2]) <= frequency.per_year:
        return Period(frequency, int(match[1]) * frequency.per_year + int(match[2]) - 1)
    example = Period(frequency, 1990 * frequency.per_year)
    raise InputError(f"'{text}' is not a date for {frequency.value} data. Write it like {example}.")


def period_argument(node: Node, frequency: Frequency) -> Period:
    """Read a date that stands in an expression."""
    if not isinstance(node, Date | Number):
        raise node.error("Expected a date here.")
    try:
        return parse_period(node.text if isinstance(node, Date) else f"{node.value:.15g}", frequency)
    except InputError as error:
        raise node.error(error.message) from None

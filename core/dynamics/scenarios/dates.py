"""The periods and years of a forecast."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from wold.core.data.periods import Frequency, Period, parse_period
from wold.core.dynamics.scenarios.settings import Month
from wold.core.errors import InputError

By = Literal["period", "year", "fiscal_year"]


class InSample(InputError):
    """A date is over before the forecast starts."""


class FiscalYear(Period):
    """Counted by the calendar year in which it starts."""

    def __str__(self) -> str:
        return f"{self.ordinal}/{(self.ordinal + 1) % 100:02}"

    def __add__(self, periods: int) -> FiscalYear:
        return FiscalYear(self.frequency, self.ordinal + int(periods))


@dataclass(frozen=True)
class Stretch:
    """A period, or a year of periods. Steps count from 0, the first period after the sample."""

    key: Period
    steps: range
    previous: range  # the period or the year before
    year_earlier: range

    def __str__(self) -> str:
        return str(self.key)


@dataclass(frozen=True)
class Calendar:
    first: Period
    periods: int
    fiscal_year_start: Month = "April"
    _known_years: dict[tuple[By, int], list[Stretch]] = field(default_factory=dict, init=False, compare=False)

    @property
    def last(self) -> Period:
        return self.first + (self.periods - 1)

    def period(self, step: int) -> Stretch:
        earlier = step - self.first.frequency.per_year
        return Stretch(
            self.first + step, range(step, step + 1), range(step - 1, step), range(earlier, earlier + 1)
        )

    def ahead(self, by: By) -> list[Stretch]:
        """Every period, or every year that ends within the forecast."""
        if by == "period":
            return [self.period(step) for step in range(self.periods)]
        years = [year for year in self._years(by, 0) if year.steps.stop > 0]
        if not years:
            raise InputError(
                f"No year ends by {self.last}, where the forecast stops. Forecast further ahead."
            )
        return years

    def behind(self, by: By, periods: int) -> list[Stretch]:
        """The last `periods` periods of the sample, or about as long a run of its complete years."""
        if by == "period":
            return [self.period(step) for step in range(-periods, 0)]
        return [year for year in self._years(by, periods) if year.steps.stop <= 0]

    def read(self, text: str, earliest: int = 0) -> list[Stretch]:
        """A period, a year, or a range of either, none of it over before step `earliest`."""
        start, *rest = (self._read_one(part.strip(), earliest) for part in text.split("..", 1))
        if not rest:
            return [start]
        end = rest[0]
        if type(start.key) is not type(end.key) or start.key.frequency is not end.key.frequency:
            raise InputError(f"Write both ends of '{text}' in the same way.")
        if end.key < start.key:
            raise InputError(f"The range ends in {end}, before it starts in {start}.")
        if start.key.frequency is self.first.frequency:
            return [self.period(step) for step in range(start.steps[0], end.steps.stop)]
        return [
            year
            for year in self._years_like(start)
            if start.key.ordinal <= year.key.ordinal <= end.key.ordinal
        ]

    def remainder(self, text: str, earliest: int = 0) -> str | None:
        """What is left of a date or a range from step `earliest` on. Text with any other fault is left alone."""
        try:
            self.read(text, earliest)
        except InSample:
            try:
                end = self._read_one(text.rpartition("..")[2].strip(), earliest)
            except InputError as error:
                return None if isinstance(error, InSample) else text
            by_period = end.key.frequency is self.first.frequency
            return f"{self.period(earliest) if by_period else self._years_like(end)[0]}..{end}"
        except InputError:
            pass
        return text

    def _years_like(self, year: Stretch) -> list[Stretch]:
        return self.ahead("fiscal_year" if isinstance(year.key, FiscalYear) else "year")

    def _read_one(self, text: str, earliest: int) -> Stretch:
        year = re.fullmatch(r"(\d{4})(?:/(\d\d|\d{4}))?", text)
        if year and self.first.frequency.per_year > 1:
            number = int(year[1])
            if year[2] and int(year[2]) not in (number + 1, (number + 1) % 100):
                raise InputError(
                    f"'{text}' is not a fiscal year. Write it like {FiscalYear(Frequency.ANNUAL, number)}."
                )
            years = self._years("fiscal_year" if year[2] else "year", 0)
            found = next((stretch for stretch in years if stretch.key.ordinal == number), None)
            over = number <= self.first.year - 1 if found is None else found.steps.stop <= 0
        else:
            found = self.period(parse_period(text, self.first.frequency) - self.first)
            over = found.steps[0] < earliest
        if over:
            raise InSample(f"{text} is in the sample; the forecast starts in {self.first}.")
        if found is None or found.steps.stop > self.periods:
            raise InputError(
                f"{text} is not over by {self.last}, where the forecast stops. Forecast further ahead."
            )
        return found

    def _years(self, by: By, back: int) -> list[Stretch]:
        """Complete years, from a little more than `back` periods before the forecast to its end."""
        if (by, back) in self._known_years:
            return self._known_years[by, back]
        frequency = self.first.frequency
        if frequency is Frequency.UNDATED:
            raise InputError("The data are undated, so they have no years.")
        month = get_args(Month).index(self.fiscal_year_start) if by == "fiscal_year" else 0
        if not frequency.by_day and month % (12 // frequency.per_year):
            raise InputError(
                f"A fiscal year that starts in {self.fiscal_year_start} would split a {frequency.unit}."
            )
        origin = -back - 4 * frequency.per_year - 8
        days = (self.first + origin).days(self.periods + 1 - origin)
        numbers = (days.astype("datetime64[D]").astype("datetime64[M]").astype(int) - month) // 12 + 1970
        starts = [at for at in range(1, len(numbers)) if numbers[at] != numbers[at - 1]]
        kind = FiscalYear if month else Period
        years = []
        for before, start, stop in zip(starts, starts[1:], starts[2:], strict=False):
            previous = range(origin + before, origin + start)
            key = kind(Frequency.ANNUAL, int(numbers[start]))
            years.append(Stretch(key, range(origin + start, origin + stop), previous, previous))
        return self._known_years.setdefault((by, back), years)

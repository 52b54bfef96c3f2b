"""Assumptions as a grid of variables by dates."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from wold.core.data.reading.cells.numerals import numeral
from wold.core.dynamics.scenarios.outlook import Outlook
from wold.core.dynamics.scenarios.settings import Assumption
from wold.core.errors import InputError
from wold.core.settings import replace

Rows = tuple[Assumption, ...]


def read_number(text: str, decimal_comma: bool = False) -> float | None:
    """None for an empty cell."""
    if not (text := text.strip()):
        return None
    found = numeral(text)
    if found is None or found.bracketed or found.flagged or not math.isfinite(found.value):
        raise InputError(f"'{text[:40]}' is not a number.")
    if found.open == "," and not decimal_comma:
        raise InputError(
            f"'{text}' could be {found.value:g} or {1000 * found.value:g}. Write it without a comma."
        )
    return found.value


@dataclass(frozen=True, eq=False)
class Grid:
    outlook: Outlook
    rows: Rows

    @property
    def variables(self) -> list[str]:
        return [*self.outlook.history.variables.names, *self.outlook.exogenous]

    @cached_property
    def earliest(self) -> int:
        return min(map(self.outlook.first_unknown, self.outlook.exogenous), default=0)

    @cached_property
    def dates(self) -> list[str]:
        """Periods, then years. Dates that no longer fit the forecast come first, so that they can be cleared."""
        calendar = self.outlook.calendar
        dates = [str(calendar.period(step)) for step in range(self.earliest, calendar.periods)]
        for by in ("year", "fiscal_year"):
            with suppress(InputError):
                dates += map(str, calendar.ahead(by))
        used = (date for cells in self.cells for date in cells)
        return list(dict.fromkeys([*(date for date in used if date not in dates), *dates]))

    @cached_property
    def cells(self) -> list[dict[str, float]]:
        return [
            {d: value for text, value in row.values.items() for d in self.covered(text)} for row in self.rows
        ]

    def covered(self, text: str) -> list[str]:
        """The columns that a date, or a range, stands for."""
        try:
            return [str(date) for date in self.outlook.calendar.read(text, self.earliest)]
        except InputError:
            return [text]

    def with_row(self, position: int, **changes: object) -> Rows:
        return (*self.rows[:position], replace(self.rows[position], **changes), *self.rows[position + 1 :])

    def with_values(self, changes: Iterable[tuple[int, str, float | None]]) -> Rows:
        """From (row, date, value); None clears the cell. Rows that do not change keep their ranges."""
        cells = [dict(values) for values in self.cells]
        for position, date, value in changes:
            if value is None:
                cells[position].pop(date, None)
            else:
                cells[position][date] = value
        return tuple(
            row
            if new == old
            else replace(row, values={date: new[date] for date in self.dates if date in new})
            for row, old, new in zip(self.rows, self.cells, cells, strict=True)
        )

    def new_row(self, variable: str) -> Assumption:
        """In the units that the variable is reported in."""
        names = self.outlook.history.variables.names
        if variable in names:
            return Assumption(
                variable=variable, units=self.outlook.measure(names.index(variable), None).units
            )
        return Assumption(variable=variable, units="level")

    def published(self, variable: str, date: str) -> bool:
        names, calendar = self.outlook.history.variables.names, self.outlook.calendar
        step = self._steps.get(date)
        if variable not in names or step is None or step >= calendar.periods:
            return False
        return step < 0 or not math.isnan(self.outlook.edge[step, names.index(variable)])

    @cached_property
    def _steps(self) -> dict[str, int]:
        calendar = self.outlook.calendar
        return {str(calendar.first + step): step for step in range(self.earliest, calendar.periods)}

    def dates_from(self, column: int, count: int) -> list[str]:
        def kind(date: str) -> tuple[bool, bool]:
            return date in self._steps, "/" in date

        dates = [date for date in self.dates[column:] if kind(date) == kind(self.dates[column])]
        if count > len(dates):
            raise InputError(f"{count} values from {dates[0]} run past {dates[-1]}. Forecast further ahead.")
        return dates[:count]

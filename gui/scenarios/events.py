"""The tables of events and of headline units."""

from collections.abc import Mapping

import numpy as np

from wold.core.dynamics.scenarios.outlook import Outlook
from wold.core.dynamics.scenarios.settings import Event, ForecastSettings
from wold.core.errors import Place
from wold.core.settings import fields, replace
from wold.gui.scenarios.cells import UNITS, Cells, decimal_comma, number_text
from wold.gui.scenarios.grid import read_number

_FIELDS = list(fields(Event).values())
_WHEN = {"each": "At each date", "any": "At any of them", "all": "At all of them"}


class Events(Cells):
    def __init__(self) -> None:
        super().__init__()
        self.outlook: Outlook
        self.events: tuple[Event, ...] = ()

    def show(self, outlook: Outlook, place: Place, message: str) -> None:
        self.outlook, self.events = outlook, outlook.settings.events
        self.faults = {
            (int(place[0]), column): message
            for column, field in enumerate(_FIELDS)
            if place and field.name in (place[1:] or ("above", "below"))
        }
        self.reshape(len(self.events) + 1, [field.meta.title or "" for field in _FIELDS])

    def text(self, row: int, column: int) -> str:
        value = getattr(self.events[row], _FIELDS[column].name) if row < len(self.events) else ""
        return value if isinstance(value, str) else number_text(value)

    def hint(self, row: int, column: int) -> str:
        if row >= len(self.events):
            return "" if column else "Add an event…"
        return str(_FIELDS[column].hint("blank"))

    def tip(self, row: int, column: int) -> str:
        return _FIELDS[column].meta.description or ""

    def choices(self, row: int, column: int) -> Mapping[str, str] | None:
        variables = {name: name for name in self.outlook.history.variables.names}
        return {"variable": variables, "units": UNITS, "when": _WHEN}.get(_FIELDS[column].name)

    def is_number(self, column: int) -> bool:
        return float in _FIELDS[column].types

    def is_open(self, row: int, column: int) -> bool:
        return row < len(self.events) or column == 0

    def put(self, row: int, column: int, text: str) -> None:
        events = list(self.events)
        if row < len(events):
            value = read_number(text, decimal_comma()) if self.is_number(column) else text.strip()
            events[row] = replace(events[row], **{_FIELDS[column].name: value})
        else:
            events.append(self._new(text))
        self.edited.emit(tuple(events), f"Change event {row + 1}: {self.headings[column]}")

    def clear(self, cells: list[tuple[int, int]]) -> None:
        """Clearing a variable's name removes its event."""
        kept = (
            replace(
                event, **{_FIELDS[column].name: _FIELDS[column].default for at, column in cells if at == row}
            )
            for row, event in enumerate(self.events)
            if (row, 0) not in cells
        )
        self.edited.emit(tuple(kept), "Clear events")

    def _new(self, variable: str) -> Event:
        """That it is above its latest value, in the units it is reported in."""
        measure = self.outlook.measure(self.outlook.history.variables.index(variable), None)
        latest = float(measure.of(np.empty((0, 1)), [self.outlook.calendar.period(-1)])[0, 0])
        return Event(
            variable=variable,
            units=measure.units,
            above=float(f"{latest:.2g}") if np.isfinite(latest) else 0.0,
        )


class Headline(Cells):
    def __init__(self) -> None:
        super().__init__()
        self.outlook: Outlook
        self.names: list[str] = []

    def show(self, outlook: Outlook, place: Place, message: str) -> None:
        self.outlook = outlook
        self.names = list(dict.fromkeys([*outlook.history.variables.names, *outlook.settings.headline]))
        self.faults = {(row, 1): message for row, name in enumerate(self.names) if place == (name,)}
        self.reshape(len(self.names), ["Variable", "Reported as"])

    def text(self, row: int, column: int) -> str:
        name = self.names[row]
        if column == 0:
            return name
        return self.outlook.settings.headline.get(name) or self.outlook.measure(row, None).units

    def tip(self, row: int, column: int) -> str:
        return fields(ForecastSettings)["headline"].meta.description or ""

    def choices(self, row: int, column: int) -> Mapping[str, str] | None:
        return UNITS if column else None

    def is_open(self, row: int, column: int) -> bool:
        return column == 1

    def put(self, row: int, column: int, text: str) -> None:
        self.edited.emit(
            {**self.outlook.settings.headline, self.names[row]: text}, f"Report {self.names[row]}"
        )

    def clear(self, cells: list[tuple[int, int]]) -> None:
        cleared = {self.names[row] for row, _ in cells}
        kept = {name: units for name, units in self.outlook.settings.headline.items() if name not in cleared}
        self.edited.emit(kept, "Reset headline units")

"""The dated table of assumptions."""

import math
from collections.abc import Callable, Mapping
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from wold.core.data.inert import inert
from wold.core.dynamics.scenarios.settings import Assumption
from wold.core.errors import InputError, Place
from wold.core.settings import fields
from wold.gui.plots.ticks import number
from wold.gui.scenarios.cells import UNITS, Cells, CellsView, decimal_comma, number_text
from wold.gui.scenarios.grid import Grid, read_number
from wold.gui.scenarios.pasting import pasted

KEYS = ("variable", "units", "uncertainty")
FIRST_DATE = len(KEYS)
Baseline = Mapping[tuple[str, str], Mapping[str, float]]
"""For a variable and units, the baseline's value at each date."""


class Assumptions(Cells):
    def __init__(self) -> None:
        super().__init__()
        self.grid: Grid
        self.baseline: Baseline = {}

    def show(self, grid: Grid, place: Place, message: str) -> None:
        """`place` leads from the list of assumptions to a mistake, if there is one in it."""
        self.grid, self.faults = grid, {}
        match place:
            case (int(row), "values", str(text)):
                self.faults = {
                    (row, FIRST_DATE + grid.dates.index(date)): message for date in grid.covered(text)
                }
            case (int(row), str(key)) if key in KEYS:
                self.faults = {(row, KEYS.index(key)): message}
        self.reshape(len(grid.rows) + 1, ["Variable", "Units", "± s.d.", *grid.dates])

    def show_baseline(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.reshape(self.count, self.headings)

    def text(self, row: int, column: int) -> str:
        if row >= len(self.grid.rows):
            return ""
        given = self.grid.rows[row]
        if column < FIRST_DATE:
            return (given.variable, given.units, number_text(given.uncertainty or None))[column]
        return number_text(self.grid.cells[row].get(self.headings[column]))

    def hint(self, row: int, column: int) -> str:
        if row >= len(self.grid.rows):
            return "" if column else "Add a variable…"
        return "exact" if column < FIRST_DATE else short(self.baseline_at(row, column))

    def baseline_at(self, row: int, column: int) -> float:
        given = self.grid.rows[row]
        return self.baseline.get((given.variable, given.units), {}).get(self.headings[column], math.nan)

    def tip(self, row: int, column: int) -> str:
        if column < FIRST_DATE:
            return fields(Assumption)[KEYS[column]].meta.description or ""
        if row >= len(self.grid.rows):
            return ""
        if self.grid.published(self.grid.rows[row].variable, self.headings[column]):
            return "Published."
        value = number(self.baseline_at(row, column))
        return f"{value and f'Baseline: {value}. '}Type a value, or paste a path. Right-click for more."

    def choices(self, row: int, column: int) -> Mapping[str, str] | None:
        return {name: name for name in self.grid.variables} if column == 0 else UNITS if column == 1 else None

    def is_number(self, column: int) -> bool:
        return column >= KEYS.index("uncertainty")

    def is_open(self, row: int, column: int) -> bool:
        if row >= len(self.grid.rows):
            return column == 0
        return bool(self.text(row, column)) or not self.grid.published(
            self.grid.rows[row].variable, self.headings[column]
        )

    def put(self, row: int, column: int, text: str) -> None:
        grid = self.grid
        if row >= len(grid.rows):
            self.edited.emit((*grid.rows, grid.new_row(text)), f"Assume {text}")
            return
        if column >= FIRST_DATE:
            rows = grid.with_values([(row, self.headings[column], read_number(text, decimal_comma()))])
        elif self.is_number(column):
            if (spread := read_number(text, decimal_comma()) or 0.0) < 0:
                raise InputError("A standard deviation cannot be negative.")
            rows = grid.with_row(row, uncertainty=spread)
        elif column == 0 and not grid.rows[row].values:
            rows = grid.with_row(row, variable=text, units=grid.new_row(text).units)
        else:
            rows = grid.with_row(row, **{KEYS[column]: text})
        self.edited.emit(rows, f"Change {grid.rows[row].variable}: {self.headings[column]}")

    def clear(self, cells: list[tuple[int, int]]) -> None:
        """Clearing a variable's name removes its row."""
        rows = self.grid.with_values(
            (row, self.headings[column], None) for row, column in self._values(cells)
        )
        for row in range(len(rows)):
            if (row, KEYS.index("uncertainty")) in cells:
                rows = Grid(self.grid.outlook, rows).with_row(row, uncertainty=0.0)
        self.edited.emit(
            tuple(given for row, given in enumerate(rows) if (row, 0) not in cells), "Clear assumptions"
        )

    def paste(self, text: str, row: int, column: int) -> None:
        try:
            first = max(row, 0), column - FIRST_DATE
            if column < FIRST_DATE:
                first = first[0], next((c - FIRST_DATE for c in self._open_columns(first[0])), 0)
            self.edited.emit(pasted(self.grid, text, *first, decimal_comma()), "Paste assumptions")
        except InputError as error:
            self.refused.emit(f"Nothing was pasted. {error.message}")

    def nudge(self, cells: list[tuple[int, int]], direction: int) -> None:
        """By 0.1, or by the third digit of a large value; an empty cell starts at the baseline."""
        changes = []
        for row, column in self._values(cells):
            value = self.grid.cells[row].get(self.headings[column], self.baseline_at(row, column))
            if not math.isnan(value):
                step = 0.1 if abs(value) < 30 else 10.0 ** (math.floor(math.log10(abs(value))) - 2)
                start = value if self.text(row, column) else round(value / step) * step
                changes.append((row, self.headings[column], round(start + direction * step, 10)))
        self.edited.emit(self.grid.with_values(changes), "Nudge assumptions")

    def fill_right(self, cells: list[tuple[int, int]]) -> None:
        changes = []
        for row, group in groupby(self._values(cells), lambda cell: cell[0]):
            dates = [self.headings[column] for _, column in group]
            changes += [(row, date, self.grid.cells[row].get(dates[0])) for date in dates]
        self.edited.emit(self.grid.with_values(changes), "Fill right")

    def copied(self, cells: list[tuple[int, int]]) -> str:
        """With the names come the dates, so that the block says where it belongs."""
        rows = sorted({row for row, _ in cells if row < len(self.grid.rows)})
        columns = sorted({column for _, column in cells if column == 0 or column >= FIRST_DATE})
        lines = [[self.text(row, column) for column in columns] for row in rows]
        if columns[:1] == [0]:
            lines.insert(0, [self.headings[column] for column in columns])
        return "".join("\t".join(map(inert, line)) + "\n" for line in lines)

    def _values(self, cells: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [(row, column) for row, column in cells if column >= FIRST_DATE and self.is_open(row, column)]

    def _open_columns(self, row: int) -> list[int]:
        return [column for column in range(FIRST_DATE, len(self.headings)) if self.is_open(row, column)]


def short(value: float) -> str:
    if 0.1 <= abs(value) < 1000:
        return f"{value:.2f}".replace("-", "−")
    return number(value, 2 if abs(value) < 1 else 4)


class AssumptionsView(CellsView):
    cells: Assumptions

    def copy(self) -> None:
        QApplication.clipboard().setText(self.cells.copied(self.selected))

    def paste(self) -> None:
        self.cells.paste(
            QApplication.clipboard().text(), self.currentIndex().row(), self.currentIndex().column()
        )

    def commands(self) -> dict[str, Callable[[], None]]:
        return {
            "Copy\tCtrl+C": self.copy,
            "Paste\tCtrl+V": self.paste,
            "Fill right\tCtrl+R": lambda: self.cells.fill_right(self.selected),
            "Nudge up\t]": lambda: self.cells.nudge(self.selected, 1),
            "Nudge down\t[": lambda: self.cells.nudge(self.selected, -1),
            **super().commands(),
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.text() in ("]", "["):
            self.cells.nudge(self.selected, 1 if event.text() == "]" else -1)
        elif (event.key(), event.modifiers()) == (Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier):
            self.cells.fill_right(self.selected)
        else:
            super().keyPressEvent(event)

"""Signs on the structural matrix or the long-run effects: a table to click on, above the responses."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from wold.core.results.shapes import Shape
from wold.gui.outputs import Feed, OutputView
from wold.gui.plots.ticks import number
from wold.gui.restrictions.cells import Cell, Texts, cycled, read_cell
from wold.gui.runs import Runs
from wold.gui.theme import theme
from wold.gui.widgets import column, label, panel

_ROWS_IN_SIGHT = 4
_CLICK = "Click a cell for +, −, 0 or free. Under its sign are the estimate and the 68% band."


class MatrixTable(QTableWidget):
    """A row for each shock and a column for each variable. `output` is the result that holds the estimates."""

    edited = Signal(object)

    def __init__(self, runs: Runs, function: str, output: str, row_kind: str) -> None:
        super().__init__()
        self._runs, self._function, self._row_kind = runs, function, row_kind
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0" * 18))
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 8)
        self._variables: Sequence[str] = ()
        self._shocks: Sequence[str] = ()
        self._texts: Texts = ()
        self.cellClicked.connect(self._cycle)
        self.feed = Feed(runs, self, output)
        for signal in (self.feed.arrived, self.feed.failed, self.feed.emptied):
            signal.connect(self._fill)

    def page(self, title: str, meaning: str) -> QWidget:
        self.setAccessibleName(title)
        hint = label(f"{meaning} {_CLICK}", "muted", wrap=True)
        responses = OutputView(self._runs)
        responses.feed.ask("responses", {"levels": self._function == "longrun"})
        return panel(column(hint, self, (responses, 1), margin=6))

    def show_model(self, variables: Sequence[str], shocks: Sequence[str], texts: Texts) -> None:
        self._variables, self._shocks, self._texts = variables, shocks, texts
        self.setRowCount(len(shocks))
        self.setColumnCount(len(variables))
        self.setVerticalHeaderLabels([f"{shock} {self._row_kind}" for shock in shocks])
        self.setHorizontalHeaderLabels(list(variables))
        rows = min(len(shocks), _ROWS_IN_SIGHT) * self.verticalHeader().defaultSectionSize()
        bars = (self.horizontalHeader(), self.horizontalScrollBar())
        self.setFixedHeight(rows + sum(bar.sizeHint().height() for bar in bars) + 2 * self.frameWidth())
        self._fill()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentRow() >= 0:
            self._cycle(self.currentRow(), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        cells = (cell for cell in map(read_cell, self._texts) if cell and cell.function == self._function)
        signs = {(cell.shock, cell.variable): cell.badge for cell in cells}
        estimates = {} if self.feed.stale else _estimates(self.feed.shapes)
        for row, shock in enumerate(self._shocks):
            for position, variable in enumerate(self._variables):
                sign, estimate = signs.get((shock, variable)), estimates.get((shock, variable), "\n")
                item = QTableWidgetItem(sign if sign == "0" else f"{sign or 'free'}\n{estimate}")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                item.setBackground(theme().colour(0, 0.2 if sign else 0.0))
                self.setItem(row, position, item)

    def _cycle(self, row: int, column: int) -> None:
        self.edited.emit(
            cycled(self._texts, Cell(self._function, self._variables[column], self._shocks[row]))
        )


def _estimates(shapes: Mapping[str, Shape]) -> dict[tuple[str, str], str]:
    return {
        (row["shock"], row["variable"]): f"{_rounded(row['estimate'])}\n"
        + ("" if math.isnan(row["q16"]) else f"{_rounded(row['q16'])} to {_rounded(row['q84'])}")
        for shape in shapes.values()
        for row in shape.frame().to_dict("records")
    }


def _rounded(value: float) -> str:
    return number(float(f"{value:.2g}"))

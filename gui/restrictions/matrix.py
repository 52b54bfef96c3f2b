"""Signs on the structural matrix or the long-run effects, as a table to click on."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from wold.gui.restrictions.cells import Cell, Texts, cycled, read_cell


class MatrixTable(QTableWidget):
    edited = Signal(object)

    def __init__(self, function: str, title: str, row_kind: str) -> None:
        super().__init__()
        self._function, self._row_kind = function, row_kind
        self.setAccessibleName(title)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(70)
        self._variables: Sequence[str] = ()
        self._shocks: Sequence[str] = ()
        self._texts: Texts = ()
        self.cellClicked.connect(self._cycle)

    def show_model(self, variables: Sequence[str], shocks: Sequence[str], texts: Texts) -> None:
        self._variables, self._shocks, self._texts = variables, shocks, texts
        self.clearContents()
        self.setRowCount(len(shocks))
        self.setColumnCount(len(variables))
        self.setVerticalHeaderLabels([f"{shock} {self._row_kind}" for shock in shocks])
        self.setHorizontalHeaderLabels(list(variables))
        for cell in filter(None, map(read_cell, texts)):
            if cell.function == self._function and cell.shock in shocks and cell.variable in variables:
                item = QTableWidgetItem(cell.badge)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(shocks.index(cell.shock), variables.index(cell.variable), item)

    def _cycle(self, row: int, column: int) -> None:
        self.edited.emit(
            cycled(self._texts, Cell(self._function, self._variables[column], self._shocks[row]))
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentRow() >= 0:
            self._cycle(self.currentRow(), self.currentColumn())
        else:
            super().keyPressEvent(event)

"""The pattern of A or B: each entry a number, or free."""

import math
from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from wold.core.identification.settings import Entries
from wold.gui.theme import theme
from wold.gui.widgets import tooltip

Entry = float | Literal["free"]


class MatrixEditor(QTableWidget):
    edited = Signal(dict)
    refused = Signal(str)

    def __init__(self, name: str, diagonal: Entry) -> None:
        super().__init__()
        self._name, self._diagonal = name, diagonal
        self._variables: Sequence[str] = ()
        self._columns: Sequence[str] = ()
        self._entries: Entries = {}
        self.setAccessibleName(f"Matrix {name}")
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(
            QAbstractItemView.EditTrigger.AnyKeyPressed | QAbstractItemView.EditTrigger.EditKeyPressed
        )
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(32)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.verticalHeader().setMaximumWidth(96)
        self.cellClicked.connect(self._toggle)
        self.cellChanged.connect(self._typed)

    def display(self, variables: Sequence[str], columns: Sequence[str], entries: Entries) -> None:
        self._variables, self._columns, self._entries = variables, columns, entries
        self.blockSignals(True)
        self.setRowCount(len(variables))
        self.setColumnCount(len(variables))
        self.setVerticalHeaderLabels(list(variables))
        self.setHorizontalHeaderLabels(list(columns))
        for i, variable in enumerate(variables):
            for j, other in enumerate(columns):
                if (item := self.item(i, j)) is None:
                    self.setItem(i, j, item := QTableWidgetItem())
                entry = self._entry(i, j)
                item.setText("∗" if entry == "free" else f"{entry:.12g}")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                item.setForeground(theme().colour("muted" if entry == 0 else "ink"))
                item.setBackground(theme().colour(0, 0.25 if entry == "free" else 0.0))
                item.setToolTip(tooltip(f"{self._name}({variable}, {other}): {entry}"))
        self.blockSignals(False)
        self.updateGeometries()
        self._fit_height()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.rowCount():
            self.display(self._variables, self._columns, self._entries)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentRow(), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def _fit_height(self) -> None:
        bar = self.horizontalScrollBar().sizeHint().height() if self.columnCount() > 6 else 0
        rows = self.verticalHeader().length() + self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(rows + bar + 2 * self.frameWidth())

    def _entry(self, i: int, j: int) -> Entry:
        given = self._entries.get(self._variables[i], {})
        return given.get(self._variables[j], self._diagonal if i == j else 0.0)

    def _toggle(self, i: int, j: int) -> None:
        self._set(i, j, float(i == j) if self._entry(i, j) == "free" else "free")

    def _typed(self, i: int, j: int) -> None:
        item = self.item(i, j)
        text = item.text().strip().lower() if item else ""
        if text in ("*", "∗", "free", "na", "nan", "."):
            self._set(i, j, "free")
            return
        try:
            value = float(text.replace("−", "-") or 0)
        except ValueError:
            value = math.nan
        if math.isfinite(value):
            self._set(i, j, value)
        else:
            self.refused.emit(f"'{text}' is not a number. Type one such as -2.08, or * for a free entry.")

    def _set(self, i: int, j: int, entry: Entry) -> None:
        row, column = self._variables[i], self._variables[j]
        cells = {**self._entries.get(row, {}), column: entry}
        if entry == (self._diagonal if i == j else 0):
            del cells[column]
        self.edited.emit({name: given for name, given in {**self._entries, row: cells}.items() if given})

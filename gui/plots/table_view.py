"""A frame as a table that copies into a spreadsheet."""

from typing import Any

import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from wold.core.results.rounding import rounded_columns
from wold.gui.widgets import scaled, tooltip
lazy from wold.gui.export.actions import View, copy, offer

Index = QModelIndex | QPersistentModelIndex
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
# Looked up once: Qt asks each cell for seven roles whenever it is painted.
_DISPLAY, _ALIGNMENT, _TIP = _Role.DisplayRole, _Role.TextAlignmentRole, _Role.ToolTipRole
_TOP = QModelIndex()
_WIDEST, _TALLEST = 520, 10**6


class _FrameModel(QAbstractTableModel):
    """Rounded as in a report; a cell's tooltip has it in full."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self.show(pd.DataFrame())

    def show(self, frame: pd.DataFrame) -> None:
        columns = rounded_columns(frame)
        self.beginResetModel()
        self.frame, self.columns = frame, columns
        self._alignments = [
            _Align.AlignVCenter | (_Align.AlignRight if column.numeric else _Align.AlignLeft)
            for column in self.columns
        ]
        self.endResetModel()

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.frame)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.columns[index.column()].text(index.row())
        if role == _ALIGNMENT:
            return self._alignments[index.column()]
        if role == _TIP and not pd.isna(value := self.frame.iat[index.row(), index.column()]):
            return tooltip(f"{value:.10g}" if isinstance(value, float) else str(value))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _ALIGNMENT) and orientation == Qt.Orientation.Horizontal:
            return self.columns[section].heading if role == _DISPLAY else self._alignments[section]
        return None


class CopyingTable(QTableView):
    """Copies on the usual key, and offers its exports on a right click."""

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)

    def copy(self) -> None:
        raise NotImplementedError

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        assert isinstance(self, View)
        offer(self, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)


class TableView(CopyingTable):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "result")
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.title = ""
        self._model = _FrameModel(self)
        self.setModel(self._model)

    @property
    def frame(self) -> pd.DataFrame:
        return self._model.frame

    @property
    def full_height(self) -> int:
        bars = (self.horizontalHeader(), self.horizontalScrollBar())
        height = self.verticalHeader().length() + sum(bar.sizeHint().height() for bar in bars)
        return min(height + 2 * self.frameWidth(), _TALLEST)

    def show_frame(self, frame: pd.DataFrame, title: str = "", note: str = "") -> None:
        scrolled = self.verticalScrollBar().value() if title == self.title else 0
        self.title, self.note = title, note
        self.setAccessibleName(title)
        self._model.show(frame)
        self.verticalScrollBar().setValue(scrolled)
        rows, width = range(0, len(frame), max(1, len(frame) // 100)), self.fontMetrics().horizontalAdvance
        for at, column in enumerate(self._model.columns):
            self.setColumnHidden(at, _says_nothing(frame, at))
            longest = sorted(set(map(column.text, rows)), key=len)[-1 if column.numeric else 0 :]
            widest = max(map(width, [column.heading, *longest]))
            self.setColumnWidth(at, min(widest + scaled(28), scaled(_WIDEST)))

    def copy(self) -> None:
        copy(self)


def _says_nothing(frame: pd.DataFrame, at: int) -> bool:
    """An empty column, or the mean and median where both only repeat the estimates."""
    column, centres = frame.iloc[:, at], ("mean", "q50")
    known = frame[column.notna()] if column.name in centres else None
    repeats = known is not None and all(
        known.iloc[:, at].equals(known.get(key)) for key in ("estimate", *centres)
    )
    return len(frame) > 0 and (repeats or bool(column.isna().all()))


def shown_frame(view: QTableView) -> pd.DataFrame:
    """What any grid shows, under its headings: numbers as numbers, and ticks as true or false."""
    model = view.model()

    def cell(row: int, column: int) -> object:
        index = model.index(row, column)
        if (tick := index.data(_Role.CheckStateRole)) is not None:
            return Qt.CheckState(tick) == Qt.CheckState.Checked
        text = str(index.data() or "")
        try:
            return float(text.replace("−", "-")) if any(map(str.isdigit, text)) else text or None
        except ValueError:
            return text

    rows = [at for at in range(model.rowCount()) if not view.isRowHidden(at)]
    headings = {at: model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())}
    columns = [at for at, heading in headings.items() if heading and not view.isColumnHidden(at)]
    frame = pd.DataFrame(
        [[cell(r, c) for c in columns] for r in rows], columns=[headings[c] for c in columns]
    )
    if view.verticalHeader().isVisibleTo(view):
        frame.insert(0, "", [model.headerData(at, Qt.Orientation.Vertical) for at in rows])
    return frame

"""A frame as a table that copies into a spreadsheet."""

import re
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from wold.gui.plots.ticks import number

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_WIDEST = 520


class _FrameModel(QAbstractTableModel):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__()
        self.frame = frame
        self._columns = [frame.iloc[:, i].to_numpy() for i in range(frame.shape[1])]

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.frame)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self._columns)

    def text(self, row: int, column: int) -> str:
        value = self._columns[column][row]
        if pd.isna(value):
            return ""
        if not isinstance(value, float | np.floating):
            return ("yes" if value else "no") if isinstance(value, bool | np.bool_) else str(value)
        if re.fullmatch(r"(.*_)?p(_value)?", str(self.frame.columns[column])):
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return number(float(value), 5)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.text(index.row(), index.column())
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(index.column())
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return str(self.frame.columns[section])
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(section)
        return None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        numeric = self._columns[column].dtype.kind in "fiu"
        return Qt.AlignmentFlag.AlignVCenter | (
            Qt.AlignmentFlag.AlignRight if numeric else Qt.AlignmentFlag.AlignLeft
        )


class CopyingTable(QTableView):
    """Copies on the usual key, and offers its exports on a right click."""

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)

    def copy(self) -> None:
        raise NotImplementedError

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        from wold.gui.export.actions import View, offer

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
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item { padding: 0 7px; } QHeaderView::section { padding: 3px 8px; }")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.show_frame(pd.DataFrame())

    @property
    def frame(self) -> pd.DataFrame:
        return self._model.frame

    def show_frame(self, frame: pd.DataFrame, title: str = "", note: str = "") -> None:
        self.title, self.note = title, note
        model, scrolled = _FrameModel(frame), self.verticalScrollBar().value()
        self.setModel(model)
        self._model: _FrameModel = model
        self.verticalScrollBar().setValue(scrolled)
        rows = range(0, len(frame), max(1, len(frame) // 40))
        for column, name in enumerate(frame.columns):
            texts = [str(name), *(model.text(row, column) for row in rows)]
            self.setColumnWidth(
                column, min(self.fontMetrics().horizontalAdvance(max(texts, key=len)) + 34, _WIDEST)
            )

    def copy(self) -> None:
        from wold.gui.export.actions import copy

        copy(self)

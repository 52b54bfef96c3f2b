"""A table that works out only the cells on screen, so that millions of them scroll smoothly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QTableView

from wold.core.data.periods import Frequency
from wold.core.data.printing import as_text
from wold.core.data.series import Series
from wold.gui.plots.table_view import CopyingTable
from wold.gui.plots.ticks import number
from wold.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
TOP: QModelIndex = QModelIndex()
_Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Content:
    rows: int = 0
    columns: Sequence[str] = ()
    cell: Callable[[int, int], str | float] = lambda row, column: ""
    row_name: Callable[[int], str] = lambda row: str(row + 1)
    corner: str = ""
    tips: Sequence[str] = ()  # for the columns
    tint: Callable[[int, int], QColor | None] = lambda row, column: None
    digits: int = 7

    def frame(self) -> pd.DataFrame:
        columns = range(len(self.columns))
        cells = [[self.row_name(row), *(self.cell(row, at) for at in columns)] for row in range(self.rows)]
        return pd.DataFrame(cells, columns=[self.corner, *self.columns])


def series_content(series: Sequence[Series]) -> Content:
    """Series of one frequency side by side."""
    if not series:
        return Content()
    first = min((one.start for one in series), key=attrgetter("ordinal"))
    offsets = [one.start.ordinal - first.ordinal for one in series]

    def cell(row: int, column: int) -> float:
        values, position = series[column].values, row - offsets[column]
        return float(values[position]) if 0 <= position < len(values) else np.nan

    return Content(
        max(offset + len(one.values) for offset, one in zip(offsets, series, strict=True)),
        [one.name for one in series],
        cell,
        lambda row: str(first + row),
        "obs" if first.frequency is Frequency.UNDATED else "date",
        [f"{one.label}\n{one.units}".strip() for one in series],
    )


class _Model(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.content = Content()

    def rowCount(self, parent: Index = TOP) -> int:
        return self.content.rows

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.content.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _DISPLAY:
            cell = self.content.cell(index.row(), index.column())
            return cell if isinstance(cell, str) else number(cell, self.content.digits).replace(",", "")
        if role == _ALIGNMENT:
            return None if isinstance(self.content.cell(index.row(), index.column()), str) else _RIGHT
        return self.content.tint(index.row(), index.column()) if role == _BACKGROUND else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role not in (_DISPLAY, _TIP):
            return None
        across = orientation == Qt.Orientation.Horizontal
        if role == _DISPLAY and section < (len(self.content.columns) if across else self.content.rows):
            return self.content.columns[section] if across else self.content.row_name(section)
        if role == _TIP and across and self.content.tips:
            return tooltip(self.content.tips[section])
        return None


# Looking these up is slow, and Qt asks about seven roles for every cell that it paints.
_DISPLAY, _ALIGNMENT, _BACKGROUND, _TIP = map(
    int, (_Role.DisplayRole, _Role.TextAlignmentRole, _Role.BackgroundRole, _Role.ToolTipRole)
)


class Grid(CopyingTable):
    def __init__(self, characters: int = 13) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self._characters = characters
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)

    @property
    def content(self) -> Content:
        return self._model.content

    def show_content(self, content: Content) -> None:
        lengths = sorted(map(len, content.columns))
        characters = max(self._characters, min(lengths[len(lengths) * 3 // 4] + 2 if lengths else 0, 24))
        self.horizontalHeader().setDefaultSectionSize(characters * self.fontMetrics().horizontalAdvance("0"))
        self._model.beginResetModel()
        self._model.content = content
        self._model.endResetModel()

    def copy(self) -> None:
        """The selected rows and columns, or all of them, with their names and at full precision."""
        selection, content = self.selectionModel().selection(), self.content
        parts = [selection.at(at) for at in range(selection.count())]
        rows = sorted({row for part in parts for row in range(part.top(), part.bottom() + 1)})
        columns = sorted({column for part in parts for column in range(part.left(), part.right() + 1)})
        rows, columns = rows or list(range(content.rows)), columns or list(range(len(content.columns)))
        lines: list[list[str | float]] = [[content.corner, *(content.columns[column] for column in columns)]]
        lines += ([content.row_name(row), *(content.cell(row, column) for column in columns)] for row in rows)
        QApplication.clipboard().setText("".join("\t".join(map(as_text, line)) + "\n" for line in lines))

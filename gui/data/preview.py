"""What the import dialog shows of a file: its cells by the part they play, and its series to pick from."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from wold.core.data.reading.cells.sheet import Sheet, letters
from wold.core.data.reading.tables.table import Area
from wold.gui.data.grid import TOP, Content, Index
from wold.gui.theme import theme
from wold.gui.widgets import button, column, label, row, tooltip

INKS = {"dates": 4, "names": 2, "values": 0}


def tint_of(part: str) -> QColor:
    return theme().colour(INKS[part], 0.1 if part == "values" else 0.28)


def cell_content(sheet: Sheet, areas: Sequence[Area]) -> Content:
    tints = {part: tint_of(part) for part in INKS}

    def tint(line: int, position: int) -> QColor | None:
        return next((tints[a.part] for a in areas if line in a.rows and position in a.columns), None)

    names = list(map(letters, range(sheet.width)))
    return Content(sheet.height, names, lru_cache(4096)(sheet.text), tint=tint)


def legend() -> list[QWidget]:
    keys: list[QWidget] = []
    for part in INKS:
        keys.append(label(part))
        keys[-1].setStyleSheet(
            f"background: {tint_of(part).name(QColor.NameFormat.HexArgb)}; padding: 1px 8px"
        )
    return keys


def matching(texts: Mapping[str, str], search: str) -> list[str]:
    """The keys whose text, in lower case, holds every word of the search."""
    found = list(texts)
    for word in search.casefold().split():
        found = [key for key in found if word in texts[key]]
    return found


class _Ticks(QAbstractListModel):
    """The names that the search finds. Unlike a widget's items, thousands of them cost nothing."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.ticked: set[str] = set()

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.shown)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = self.shown[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return Qt.CheckState.Checked if name in self.ticked else Qt.CheckState.Unchecked
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(name)
        return name if role == Qt.ItemDataRole.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.CheckStateRole) -> bool:
        self.tick([self.shown[index.row()]], Qt.CheckState(value) == Qt.CheckState.Checked)
        return True

    def tick(self, names: list[str], ticked: bool) -> None:
        self.ticked = self.ticked.union(names) if ticked else self.ticked.difference(names)
        self.dataChanged.emit(self.index(0), self.index(len(self.shown) - 1))
        self.edited.emit()


class SeriesPicker(QWidget):
    def __init__(self, edited: Callable[[], object]) -> None:
        super().__init__()
        self.names: list[str] = []
        self._ticks = ticks = _Ticks()
        self.search = QLineEdit(placeholderText="Search the series", clearButtonEnabled=True)
        self.list = QListView(uniformItemSizes=True, spacing=1, layoutMode=QListView.LayoutMode.Batched)
        self.list.setModel(ticks)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        found = "every series that the search finds"
        self.all = button("All", lambda: ticks.tick(ticks.shown, True), f"Keep {found}")
        self.none = button("None", lambda: ticks.tick(ticks.shown, False), f"Leave out {found}")
        self.search.textChanged.connect(self._filter)
        ticks.edited.connect(edited)
        self.setLayout(column(self.search, (self.list, 1), row(self.all, self.none)))

    @property
    def ticked(self) -> list[str]:
        return [name for name in self.names if name in self._ticks.ticked]

    def offer(self, names: list[str], kept: Sequence[str]) -> None:
        if names != self.names:
            self.names, self._ticks.ticked = names, set(kept or names)
            self._filter()

    def _filter(self) -> None:
        self._ticks.beginResetModel()
        self._ticks.shown = matching({name: name.casefold() for name in self.names}, self.search.text())
        self._ticks.endResetModel()

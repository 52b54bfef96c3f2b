"""What the import dialog shows of a file: its cells by the part they play, and its series to pick from."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from wold.core.data.reading.cells.sheet import Sheet, letters
from wold.core.data.reading.tables.layout import Area
from wold.gui.data.grid import Content
from wold.gui.theme import theme
from wold.gui.widgets import button, column, label, row

INKS = {"dates": 4, "names": 2, "values": 0}


def tint_of(part: str) -> QColor:
    return theme().colour(INKS[part], 0.1 if part == "values" else 0.28)


def cell_content(sheet: Sheet, areas: Sequence[Area]) -> Content:
    tints = {part: tint_of(part) for part in INKS}

    def tint(line: int, position: int) -> QColor | None:
        return next((tints[a.part] for a in areas if line in a.rows and position in a.columns), None)

    names = [letters(position) for position in range(sheet.width)]
    return Content(sheet.height, names, lru_cache(4096)(sheet.text), tint=tint)


def legend() -> list[QWidget]:
    keys: list[QWidget] = []
    for part in INKS:
        keys.append(label(part))
        keys[-1].setStyleSheet(
            f"background: {tint_of(part).name(QColor.NameFormat.HexArgb)}; padding: 1px 8px"
        )
    return keys


def matches(text: str, search: str) -> bool:
    """Whether `text`, in lower case, holds every word of the search."""
    return all(word in text for word in search.casefold().split())


class SeriesPicker(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.search = QLineEdit(placeholderText="Search the series", clearButtonEnabled=True)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.all = button("All", lambda: self._tick_shown(True), "Keep every series that the search finds")
        self.none = button(
            "None", lambda: self._tick_shown(False), "Leave out every series that the search finds"
        )
        self.search.textChanged.connect(self._filter)
        self.list.itemChanged.connect(lambda: self.edited.emit())
        self.setLayout(column(self.search, (self.list, 1), row(self.all, self.none)))

    @property
    def ticked(self) -> list[str]:
        checked = Qt.CheckState.Checked
        return [name for at, name in enumerate(self.names) if self.list.item(at).checkState() == checked]

    def offer(self, names: list[str], kept: Sequence[str]) -> None:
        if names != self.names:
            self.names, wanted = names, set(kept or names)
            self.list.clear()
            self.list.addItems(names)
            self._set({at: name in wanted for at, name in enumerate(names)})
            self._filter()

    def _filter(self) -> None:
        for at, name in enumerate(self.names):
            self.list.setRowHidden(at, not matches(name.casefold(), self.search.text()))

    def _tick_shown(self, ticked: bool) -> None:
        self._set({at: ticked for at in range(len(self.names)) if not self.list.isRowHidden(at)})
        self.edited.emit()

    def _set(self, ticks: dict[int, bool]) -> None:
        states = Qt.CheckState.Unchecked, Qt.CheckState.Checked
        self.list.model().blockSignals(True)
        for at, ticked in ticks.items():
            self.list.item(at).setCheckState(states[ticked])
        self.list.model().blockSignals(False)
        self.list.viewport().update()

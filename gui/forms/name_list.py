"""Pick several names from a list that may be long, and put them in order."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QListWidget, QListWidgetItem, QMenu, QPushButton

from wold.core.errors import listing
from wold.core.settings import Field
from wold.gui.forms.editors import Choices, Editor
from wold.gui.widgets import column, label, menu_text

_SEARCH_FROM = 12
_MOST_LISTED = 500


class NameList(Editor):
    """A click ticks or clears a name; ticked names keep the order in which they were picked."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.search, self.available = QLineEdit(placeholderText="Search"), QListWidget()
        # The button's icon takes 30 ms to load, which would hold up the opening of a study.
        self.search.textEdited.connect(lambda: self.search.setClearButtonEnabled(True))
        self._names: list[str] = []
        self._picked: list[str] = []
        self.search.textChanged.connect(self._fill)
        self.available.setUniformItemSizes(True)
        self.available.setSpacing(1)  # or the tick boxes touch
        self.available.setAccessibleName(field.meta.title or "")
        self.available.itemClicked.connect(self._toggle)
        space = QShortcut(
            QKeySequence(Qt.Key.Key_Space), self.available, context=Qt.ShortcutContext.WidgetShortcut
        )
        space.activated.connect(lambda: self._toggle(self.available.currentItem()))
        self._column = column(self.search, (self.available, 3))
        self.setLayout(self._column)
        self.available.setMaximumHeight(6 * self.fontMetrics().height() + 32)

    def value(self) -> list[str]:
        return self._picked

    def show_value(self, value: Any, choices: Choices) -> None:
        self._picked = list(value or ())
        self._names = list(dict.fromkeys([*self.offered(choices), *self._picked]))
        self.search.setVisible(len(self._names) > _SEARCH_FROM)
        self._fill()

    def _fill(self) -> None:
        wanted = self.search.text().casefold()
        names = [name for name in self._names if wanted in name.casefold()]
        listed = [self.available.item(at).text() for at in range(self.available.count())]
        if listed[:_MOST_LISTED] != names[:_MOST_LISTED] or len(listed) != min(len(names), _MOST_LISTED + 1):
            self.available.clear()
            self.available.addItems(
                names[:_MOST_LISTED] + ["Search to see more…"] * (len(names) > _MOST_LISTED)
            )
        for at, name in enumerate(names[:_MOST_LISTED]):
            item = self.available.item(at)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setCheckState(Qt.CheckState.Checked if name in self._picked else Qt.CheckState.Unchecked)

    def _toggle(self, item: QListWidgetItem | None) -> None:
        if item is not None and (name := item.text()) in self._names:
            self._picked = (
                [n for n in self._picked if n != name] if name in self._picked else [*self._picked, name]
            )
            self.edited.emit()


class OrderedNames(NameList):
    wide = True

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.available.setMaximumHeight(10**6)
        self.order = QListWidget()
        self.order.setAccessibleName("Order")
        self.order.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.order.model().rowsMoved.connect(lambda: QTimer.singleShot(0, self, self._reordered))
        for keys, step in (("Ctrl+Up", -1), ("Ctrl+Down", 1)):
            shortcut = QShortcut(QKeySequence(keys), self.order, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(lambda step=step: self._move(step))
        self._column.addWidget(label("In the model (drag to reorder)", "muted"))
        self._column.addWidget(self.order, 2)

    def show_value(self, value: Any, choices: Choices) -> None:
        super().show_value(value, choices)
        if self._listed() != self._picked:
            with QSignalBlocker(self.order):
                self.order.clear()
                self.order.addItems(self._picked)

    def _listed(self) -> list[str]:
        return [self.order.item(at).text() for at in range(self.order.count())]

    def _move(self, step: int) -> None:
        at = self.order.currentRow()
        if at >= 0 and 0 <= at + step < self.order.count():
            self.order.insertItem(at + step, self.order.takeItem(at))
            self.order.setCurrentRow(at + step)
            self._reordered()

    def _reordered(self) -> None:
        self._picked = self._listed()
        self.edited.emit()


class NameMenu(Editor):
    """The same choice in the room of a button, for a bar of options."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.button, self.menu = QPushButton(), QMenu(self)
        self.button.setMenu(self.menu)
        self.menu.triggered.connect(self.edited)
        self.hold(self.button)

    def value(self) -> list[str]:
        return [action.data() for action in self.menu.actions() if action.isChecked()]

    def show_value(self, value: Any, choices: Choices) -> None:
        picked = list(value or ())
        names = list(dict.fromkeys([*self.offered(choices), *picked]))
        if names != [action.data() for action in self.menu.actions()]:
            self.menu.clear()
            for name in names:
                self.menu.addAction(menu_text(name)).setData(name)
        for action in self.menu.actions():
            action.setCheckable(True)
            action.setChecked(action.data() in picked)
        self.button.setText(menu_text(listing(picked, most=2)) or self.field.hint("blank") or "choose")

"""A scheme's shocks: one a variable, to rename and perhaps to drag into order."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QDropEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from wold.gui.widgets import tooltip

_VARIABLE = Qt.ItemDataRole.UserRole
_MOST_ROWS = 12


class ShockList(QTreeWidget):
    reordered = Signal(tuple)
    renamed = Signal(dict)

    def __init__(self, movable: bool) -> None:
        super().__init__()
        self._movable = movable
        self.setHeaderLabels(["Variable", "Name of its shock"])
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.header().setSectionsMovable(False)
        self.setRootIsDecorated(False)
        self.setAccessibleName("Shocks")
        moving = "Drag a row, or press Alt+↑ or Alt+↓, to change the order. " if movable else ""
        self.setToolTip(tooltip(f"{moving}Double-click, or press F2, to rename a shock."))
        if movable:
            self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.doubleClicked.connect(self._rename)
        self.itemChanged.connect(self._report_names)

    @property
    def order(self) -> tuple[str, ...]:
        return tuple(item.data(0, _VARIABLE) for item in self._items())

    def display(self, variables: Sequence[str], names: Mapping[str, str]) -> None:
        current = item.data(0, _VARIABLE) if (item := self.currentItem()) else None
        self.blockSignals(True)
        if tuple(variables) != self.order:
            self.clear()
            for variable in variables:
                item = QTreeWidgetItem(self, [f"≡  {variable}" if self._movable else variable])
                item.setData(0, _VARIABLE, variable)
                item.setFlags((item.flags() | Qt.ItemFlag.ItemIsEditable) & ~Qt.ItemFlag.ItemIsDropEnabled)
                if variable == current:
                    self.setCurrentItem(item)
        for item, variable in zip(self._items(), variables, strict=True):
            item.setText(1, names.get(variable, variable))
        self.blockSignals(False)
        rows = min(len(variables), _MOST_ROWS) * self.sizeHintForRow(0)
        self.setFixedHeight(self.header().sizeHint().height() + rows + 10)

    def shift(self, by: int) -> None:
        order, at = list(self.order), self.currentIndex().row()
        if self._movable and at >= 0 and 0 <= at + by < len(order):
            order.insert(at + by, order.pop(at))
            self.reordered.emit(tuple(order))

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        # The list is redrawn in answer, which must wait until the drag has let go of its rows.
        QTimer.singleShot(0, self, lambda: self.reordered.emit(self.order))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.AltModifier and event.key() in (
            Qt.Key.Key_Up,
            Qt.Key.Key_Down,
        ):
            self.shift(-1 if event.key() == Qt.Key.Key_Up else 1)
        elif event.key() == Qt.Key.Key_F2:
            self._rename(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _items(self) -> list[QTreeWidgetItem]:
        return [item for row in range(self.topLevelItemCount()) if (item := self.topLevelItem(row))]

    def _rename(self, index: QModelIndex) -> None:
        if index.isValid():
            self.edit(index.siblingAtColumn(1))

    def _report_names(self) -> None:
        names = {item.data(0, _VARIABLE): item.text(1).strip() for item in self._items()}
        self.renamed.emit({variable: name for variable, name in names.items() if name not in ("", variable)})

"""Name, add and remove the shocks to identify."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLineEdit, QWidget

from wold.core.study.examples import RESOURCES
from wold.gui.widgets import Flow, button, clear, label


class ShockBar(QWidget):
    added = Signal()
    renamed = Signal(str, str)
    removed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, QLineEdit] = {}
        self._flow = Flow()
        self.setLayout(self._flow)

    def show_shocks(self, shocks: Sequence[str], room_for_more: bool) -> None:
        if list(shocks) != list(self.names) or not self._flow.count():
            clear(self._flow)
            self.names = {shock: self._field(shock) for shock in shocks}
            self.add = button("Add shock", self.added.emit)
            for widget in (label("Shocks"), *self.names.values(), self.add):
                self._flow.addWidget(widget)
        self.add.setEnabled(room_for_more)

    def _field(self, shock: str) -> QLineEdit:
        line = QLineEdit(shock)
        line.setAccessibleName("Name of the shock")
        line.setFixedWidth(max(line.fontMetrics().horizontalAdvance(shock[:30]) + 44, 110))
        line.editingFinished.connect(lambda: self._rename(shock, line))
        icon = QIcon(str(RESOURCES / "icons/clear.svg"))
        remove = line.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
        remove.setToolTip("Remove this shock and its restrictions")
        remove.triggered.connect(lambda: self.removed.emit(shock))
        return line

    def _rename(self, shock: str, line: QLineEdit) -> None:
        name = line.text().strip()
        line.setText(shock)
        if name and name != shock and self.names.get(shock) is line:
            self.renamed.emit(shock, name)

"""The study's models, with the state of each one's result."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QListWidgetItem, QWidget

from wold.core.errors import InputError
from wold.core.study.starter import starter_model
from wold.gui.focus import PendingEdit, finish_typing
from wold.gui.plots.layers import Ink
from wold.gui.runs import Runs
from wold.gui.theme import theme
from wold.gui.widgets import Message, button, column, label, navigation, row


class ModelList(QWidget):
    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.runs, self.document = runs, runs.document
        self._names: list[str] = []
        self._states: list[tuple[Ink, bool, str]] = []
        self.models, self.message = navigation("Models"), Message()
        self.models.currentRowChanged.connect(self._select)
        self.models.itemChanged.connect(self._rename)
        self._renaming = PendingEdit(self)
        self.models.itemDelegate().closeEditor.connect(self._renaming.make)
        self.add = button("New", self._add, "A new model. Double-click a model to rename it.")
        self.duplicate = button("Copy", self._duplicate, "A copy of this model, to vary and compare.")
        self.remove = button("Remove", self._remove)
        for each in (self.add, self.duplicate, self.remove):
            each.setMinimumWidth(each.fontMetrics().horizontalAdvance(each.text()) + 10)
        buttons = row((self.add, 3), (self.duplicate, 3), (self.remove, 4))
        buttons.setSpacing(3)
        heading = label("Models", "muted")
        heading.setIndent(5)
        self.setLayout(column(heading, (self.models, 1), self.message, buttons))
        self.document.changed.connect(self._refresh)
        runs.changed.connect(self._show_states)
        self._refresh()

    def step(self, by: int) -> None:
        """Go to the next model, or with -1 to the one before."""
        if self._names:
            self._select((self.models.currentRow() + by) % len(self._names))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._states = []
            self._show_states()

    def _refresh(self) -> None:
        names = list(self.document.study.models)
        with QSignalBlocker(self.models):
            if names != self._names:
                self._names, self._states = names, []
                self.models.clear()
                for name in names:
                    item = QListWidgetItem(name, self.models)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.models.setCurrentRow(names.index(self.document.current) if names else -1)
        for each in (self.duplicate, self.remove):
            each.setEnabled(bool(names))
        self.message.say("")
        self._show_states()

    def _show_states(self) -> None:
        states = [self._state(name) for name in self._names]
        if states != self._states:
            self._states = states
            with QSignalBlocker(self.models):
                for at, (ink, filled, meaning) in enumerate(states):
                    self.models.item(at).setIcon(_dot(ink, filled))
                    self.models.item(at).setToolTip(meaning)

    def _state(self, name: str) -> tuple[Ink, bool, str]:
        run = self.runs.get(name)
        if run and run.state == "failed" and self.runs.is_current(name):
            return "error", True, "The last run failed"
        if run and run.state == "running":
            return "accent", False, "Running"
        if self.runs.is_stale(name):
            return "caution", False, "Its result is from an earlier specification"
        if run and run.state == "done":
            return 2, True, "Up to date"
        return "muted", False, "Stopped before the end" if run else "Not run yet"

    # Each of these first finishes any typing, which would otherwise reach the model that comes to the front.

    def _select(self, at: int) -> None:
        if at >= 0:
            if not self.models.hasFocus():
                finish_typing()
            self.document.select(self._names[at])

    def _remove(self) -> None:
        finish_typing()
        self.document.remove_model(self.document.current)

    def _add(self) -> None:
        finish_typing()
        self.document.add_model(starter_model(self.document.dataset), "model" if self._names else "baseline")

    def _duplicate(self) -> None:
        finish_typing()
        if model := self.document.model:
            self.document.add_model(model, self.document.current)

    def _rename(self, item: QListWidgetItem) -> None:
        old, new = self._names[self.models.row(item)], item.text().strip()
        with QSignalBlocker(self.models):
            item.setText(old)

        def rename() -> None:
            try:
                self.document.rename_model(old, new)
            except InputError as error:
                self.message.say(error.message)

        self._renaming.hold(rename)


def _dot(ink: Ink, filled: bool) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme().colour(ink), 4))
        painter.setBrush(theme().colour(ink if filled else "paper"))
        painter.drawEllipse(12, 12, 24, 24)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon

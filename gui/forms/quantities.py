"""Choose quantities, such as a coefficient or a response, by name or as an expression."""

from typing import Any

from PySide6.QtCore import QStringListModel, Qt, QTimer
from PySide6.QtWidgets import QCompleter, QLineEdit

from wold.core.settings import Field
from wold.gui.forms.editors import Choices, Editor
from wold.gui.widgets import button, row


class Quantities(Editor):
    """Several are separated by semicolons. Typing any part of a name offers the names that hold it."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.line = QLineEdit(placeholderText=field.hint("blank"), clearButtonEnabled=True)
        self.line.setMinimumWidth(45 * self.fontMetrics().averageCharWidth())
        self.line.editingFinished.connect(self.edited)
        self.line.textEdited.connect(self._offer)
        self._choices: Choices = {}
        self._kept: list[str] = []
        self._names = QStringListModel(self)
        self.completer = QCompleter(self._names, self)
        self.completer.setWidget(self.line)
        self.completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.setMaxVisibleItems(18)
        self.completer.activated.connect(self._picked)
        self.add = button("Add…", lambda: self._offer(self.line.text() + ";"))
        self.setLayout(row((self.line, 1), self.add))

    def value(self) -> list[str]:
        return [part.strip() for part in self.line.text().split(";") if part.strip()]

    def show_value(self, value: Any, choices: Choices) -> None:
        self._choices = choices
        if not self.line.hasFocus():
            self.line.setText("; ".join(value))

    def _offer(self, text: str) -> None:
        *self._kept, typed = (part.strip() for part in text.split(";"))
        self._names.setStringList(list(self._choices.get("quantity", ())))
        self.completer.setCompletionPrefix(typed)
        self.completer.complete()

    def _picked(self, name: str) -> None:
        self.line.setText("; ".join(filter(None, [*self._kept, name])))
        QTimer.singleShot(0, self, self.edited.emit)

"""Editors of a few expressions, one to a line."""

from typing import Any

from PySide6.QtWidgets import QLineEdit

from wold.core.settings import Field
from wold.gui.forms.editors import Choices, Editor
from wold.gui.widgets import column


class Lines(Editor):
    """There is always an empty line to type the next one in; emptying a line removes it."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.lines: list[QLineEdit] = []
        self._column = column()
        self._column.setSpacing(2)
        self.setLayout(self._column)

    def value(self) -> Any:
        return [line.text().strip() for line in self.lines if line.text().strip()]

    def show_value(self, value: Any, choices: Choices) -> None:
        texts = [*value, ""]
        while len(self.lines) < len(texts):
            line = QLineEdit(placeholderText=f"such as {self.field.hint('blank')}")
            line.setAccessibleName(self.field.meta.title or "")
            line.editingFinished.connect(lambda line=line: self._finish(line))
            self._column.addWidget(line)
            self.lines.append(line)
        for position, line in enumerate(self.lines):
            if not (line.hasFocus() and line.isModified()):
                line.setText(texts[position] if position < len(texts) else "")
            line.setVisible(position < len(texts))

    def _finish(self, line: QLineEdit) -> None:
        if line.isModified():
            line.setModified(False)
            self.edited.emit()


class Definitions(Lines):
    """Each line is `name = expression`; an expression by itself is its own name."""

    def value(self) -> Any:
        parts = (text.partition("=") for text in super().value())
        return {name.strip(): (text if sign else name).strip() for name, sign, text in parts}

    def show_value(self, value: Any, choices: Choices) -> None:
        super().show_value(
            [text if name == text else f"{name} = {text}" for name, text in value.items()], choices
        )

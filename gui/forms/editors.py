"""Editors of a single value. They emit `edited` for the user's changes only, never for `show_value`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from wold.core.settings import Field
from wold.gui.widgets import clear, label, row, scaled, set_items

Choices = Mapping[str, Sequence[str]]


class Editor(QWidget):
    edited = Signal()
    wide = False  # takes the form's whole width, with no label beside it

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.field = field

    def value(self) -> Any:
        """As it would stand in a study file; the form validates it."""
        raise NotImplementedError

    def show_value(self, value: Any, choices: Choices) -> None:
        raise NotImplementedError

    def widen(self) -> None:
        """Take the room that the value needs, as a bar of options gives no more than is asked for."""

    def offered(self, choices: Choices) -> Sequence[str]:
        return choices.get(self.field.hint("pick"), ())

    def hold(self, *controls: QWidget) -> None:
        self.setLayout(row(*((control, 1) for control in controls)))
        self.setFocusProxy(controls[0])
        for control in controls:
            control.setAccessibleName(self.field.meta.title or "")
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling down a form must not change the settings that pass under the pointer."""
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def compact_combo(*, editable: bool = False) -> QComboBox:
    combo = QComboBox()
    combo.setEditable(editable)
    combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(7)
    combo.setIconSize(QSize(0, 0))
    combo.setMaxVisibleItems(20)
    return combo


def words_of(field: Field) -> list[Any]:
    return [word for kind in field.types if get_origin(kind) is Literal for word in get_args(kind)]


def typed_value(text: str) -> Any:
    """A number if the text is one, None if it is empty, and otherwise the text."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text.replace("−", "-"))
    return text.strip() or None


def value_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(value_text, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


class Tick(Editor):
    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.box = QCheckBox(field.meta.title or "")
        self.box.clicked.connect(self.edited)
        self.hold(self.box)

    def value(self) -> bool:
        return self.box.isChecked()

    def show_value(self, value: Any, choices: Choices) -> None:
        self.box.setChecked(value)


class Count(Editor):
    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.box = QSpinBox()
        self.box.setRange(
            int(-(10**9) if field.meta.ge is None else field.meta.ge), int(field.meta.le or 2**31 - 1)
        )
        self.box.setKeyboardTracking(False)
        self.box.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
        self.box.valueChanged.connect(self.edited)
        self.hold(self.box)

    def value(self) -> int:
        return self.box.value()

    def show_value(self, value: Any, choices: Choices) -> None:
        if value != self.box.value():
            with QSignalBlocker(self.box):
                self.box.setValue(min(value, 2**31 - 1))


class Choice(Editor):
    """One of a fixed set of words, or one of the model's names."""

    _widest = 18  # characters; the open list shows longer ones in full

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.box = compact_combo()
        self.box.activated.connect(self.edited)
        if field.hint("words"):
            self.widen()
        self._values: list[Any] = []
        self.hold(self.box)

    def widen(self) -> None:
        self._widest = 32

    def value(self) -> Any:
        return self._values[self.box.currentIndex()]

    def show_value(self, value: Any, choices: Choices) -> None:
        words = words_of(self.field)
        self._values = list(
            dict.fromkeys([*([None] if self.field.optional else []), *words, *self.offered(choices), value])
        )
        texts = [self._text(item, item in words) for item in self._values]
        set_items(self.box, texts)
        longest = max(texts, key=len)
        self.box.setMinimumContentsLength(min(len(longest), self._widest))
        self.box.view().setMinimumWidth(self.fontMetrics().horizontalAdvance(longest[:80]) + 30)
        self.box.setCurrentIndex(self._values.index(value))

    def _text(self, item: Any, fixed: bool) -> str:
        if item in (None, ""):
            return str(self.field.hint("blank"))
        if item in (spelled := self.field.hint("words") or {}):
            return f"{spelled[item]} ({item})"  # messages and study files use the code
        return str(item).replace("_", " " if fixed else "_")


class Typed(Editor):
    """A number, a list, a date or text, with any words or dates that it may also be on offer."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.combo = (
            compact_combo(editable=True) if words_of(field) or field.hint("pick") == "period" else None
        )
        self.line = (self.combo and self.combo.lineEdit()) or QLineEdit()
        self.line.setPlaceholderText(field.hint("blank"))
        self.line.editingFinished.connect(self._finish)
        if self.combo:
            self.combo.activated.connect(self._finish)
        self._shown = ""
        self.hold(self.combo or self.line)

    def widen(self) -> None:
        blank = self.fontMetrics().horizontalAdvance(self.line.placeholderText()) + scaled(16)
        self.line.setMinimumWidth(scaled(320) if tuple[str, ...] in self.field.types else blank)

    def value(self) -> Any:
        text = self.line.text().strip()
        if text in words_of(self.field):
            return text
        if not text:
            return None if self.field.optional else "" if str in self.field.types else self.field.default
        if sequence := next((kind for kind in self.field.types if get_origin(kind) is tuple), None):
            if get_args(sequence)[0] is str:
                return [part.strip() for part in text.split(",") if part.strip()]
            return [typed_value(part) for part in text.replace(",", " ").split()]
        return text if str in self.field.types else typed_value(text)

    def show_value(self, value: Any, choices: Choices) -> None:
        typing = self.line.text() if self.line.hasFocus() and self.line.text() != self._shown else None
        if self.combo:
            set_items(self.combo, [*map(str, words_of(self.field)), *self.offered(choices)])
        self._shown = value_text(value)
        if typing is None and self.combo:
            self.combo.setCurrentIndex(self.combo.findText(self._shown))
        if self.line.text() != (text := self._shown if typing is None else typing):
            self.line.setText(text)

    def _finish(self) -> None:
        if self.line.text() != self._shown:
            self._shown = self.line.text()
            self.edited.emit()


class DateRange(Editor):
    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.first, self.last = Typed(field), Typed(field)
        for end in (self.first, self.last):
            end.edited.connect(self.edited)
        self.setLayout(row((self.first, 1), label("to"), (self.last, 1)))

    def value(self) -> list[str] | None:
        ends = [end.line.text().strip() for end in (self.first, self.last)]
        return ends if any(ends) or not self.field.optional else None

    def show_value(self, value: Any, choices: Choices) -> None:
        for end, text, hint in zip(
            (self.first, self.last), value or ("", ""), ("earliest", "latest"), strict=True
        ):
            end.show_value(text, choices)
            end.line.setPlaceholderText(self.field.hint("blank") or hint)


class PerName(Editor):
    """A number for each of the model's names, where an empty field leaves the default."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.lines: dict[str, QLineEdit] = {}
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setVerticalSpacing(2)

    def value(self) -> dict[str, Any] | None:
        given = {name: typed_value(line.text()) for name, line in self.lines.items() if line.text().strip()}
        return given or (None if self.field.optional else {})

    def show_value(self, value: Any, choices: Choices) -> None:
        given = value if isinstance(value, dict) else dict.fromkeys(self.offered(choices), value)
        names = list(dict.fromkeys([*self.offered(choices), *given]))
        if names != list(self.lines):
            clear(self._rows)
            self.lines = {name: QLineEdit(placeholderText=self.field.hint("blank")) for name in names}
            for name, line in self.lines.items():
                line.editingFinished.connect(self._finish)
                self._rows.addRow(label(name), line)
        for name, line in self.lines.items():
            if not line.isModified() or not line.hasFocus():
                line.setText(value_text(given.get(name)))

    def _finish(self) -> None:
        if modified := [line for line in self.lines.values() if line.isModified()]:
            for line in modified:
                line.setModified(False)
            self.edited.emit()

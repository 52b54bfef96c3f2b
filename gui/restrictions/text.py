"""The restrictions as text, one to a line."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QFontDatabase, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from wold.gui.restrictions.cells import Texts
from wold.gui.theme import theme

_PAUSE_MS = 300


class RestrictionText(QPlainTextEdit):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(0.95 * self.font().pointSizeF())
        self.setFont(font)
        self.setAccessibleName("Restrictions as text")
        self.setPlaceholderText("For example: response(rate, policy, 0..5) > 0")
        self.setTabChangesFocus(True)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.edited.emit(self.texts()))
        self.textChanged.connect(self._pause.start)

    def texts(self) -> Texts:
        return tuple(self._lines().values())

    def show_texts(self, texts: Texts) -> None:
        if texts != self.texts() and not self._pause.isActive():
            with QSignalBlocker(self):
                self.setPlainText("\n".join(" ".join(text.splitlines()) for text in texts))

    def flush(self) -> None:
        """Deliver what has just been typed without waiting for a pause."""
        if self._pause.isActive():
            self._pause.stop()
            self.edited.emit(self.texts())

    def mark(self, positions: Sequence[int]) -> None:
        """Tint the restrictions at these positions in the list."""
        selections, numbers = [], list(self._lines())
        for position in (position for position in positions if position < len(numbers)):
            selection = QTextEdit.ExtraSelection()
            selection.cursor = QTextCursor(self.document().findBlockByNumber(numbers[position]))
            selection.cursor.select(QTextCursor.SelectionType.LineUnderCursor)
            selection.format.setBackground(theme().colour("error", 0.18))
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(selection)
        self.setExtraSelections(selections)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.flush()

    def _lines(self) -> dict[int, str]:
        return {
            number: line.strip() for number, line in enumerate(self.toPlainText().split("\n")) if line.strip()
        }

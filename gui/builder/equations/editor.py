"""The text of a model, with line numbers, colours by role, and its mistake marked."""

import re
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QRect, QRegularExpression, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFont,
    QFontDatabase,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from wold.core.equations.reading.vocabulary import KEYWORDS
from wold.core.equations.source import NAME, QUOTED
from wold.gui.theme import theme

_PAUSE_MS = 200
_TOKENS = re.compile(
    rf"(?P<comment>/\*.*?(?:\*/|$)|//.*|%.*)|(?P<text>{QUOTED})|(?P<macro>@#\s*\w+|@\{{.*?\}})|{NAME}"
)
_WORDS = {*KEYWORDS, "end", "stderr", "corr"}
_INKS: dict[str, int] = {"variable": 0, "shock": 1, "parameter": 2, "exogenous": 6, "macro": 3}
_IN_COMMENT = 1


class _Highlighter(QSyntaxHighlighter):
    roles: Mapping[str, str] = {}

    def highlightBlock(self, text: str) -> None:
        opening = "/*" * (self.previousBlockState() == _IN_COMMENT)
        self.setCurrentBlockState(0)
        for token in _TOKENS.finditer(opening + text):
            kind, style = token.lastgroup or self.roles.get(token[0]), QTextCharFormat()
            if kind is None and token[0].lower() in _WORDS:
                style.setFontWeight(QFont.Weight.Bold)
            elif kind is not None:
                style.setForeground(theme().colour(_INKS.get(kind, "muted")))
            start = max(token.start() - len(opening), 0)
            self.setFormat(start, token.end() - len(opening) - start, style)
            if token[0].startswith("/*") and not token[0][2:].endswith("*/"):
                self.setCurrentBlockState(_IN_COMMENT)


class _Gutter(QWidget):
    def __init__(self, editor: ModelEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, block = self._editor, self._editor.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme().colour("window"))
            while block.isValid():
                top = round(editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top())
                if top > self.height():
                    break
                number = block.blockNumber() + 1
                painter.setPen(theme().colour("error" if number == editor.marked_line else "muted"))
                box = QRect(0, top, self.width() - 5, editor.fontMetrics().height())
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(number))
                block = block.next()


class ModelEditor(QPlainTextEdit):
    paused = Signal()  # after a moment with no typing
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setAccessibleName("Equations")
        self.setTabChangesFocus(True)
        self.unsent = False  # typed, and not yet in the study
        self.marked_line = 0
        self._gutter, self._highlighter = _Gutter(self), _Highlighter(self.document())
        self.setViewportMargins(self.fontMetrics().horizontalAdvance("0000") + 8, 0, 0, 0)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self._known = ""
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.paused)
        self.textChanged.connect(self._notice_typing)

    def show_text(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", text)
        if self.unsent or text.strip() == self.toPlainText().strip():
            return
        scrolled, position = self.verticalScrollBar().value(), self.textCursor().position()
        self._known = text
        self.setPlainText(text)
        self._known, self.unsent = self.toPlainText(), False
        cursor = self.textCursor()
        cursor.setPosition(min(position, self.document().characterCount() - 1))
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    def show_roles(self, roles: Mapping[str, str]) -> None:
        if roles != self._highlighter.roles:
            self._highlighter.roles = roles
            QTimer.singleShot(1, self, self._highlighter.rehighlight)  # not in one turn with the tables

    def mark(self, line: int, column: int | None) -> None:
        """Tint a line, counted from 1, and underline the word at the column; line 0 clears the mark."""
        self.marked_line, block = line, self.document().findBlockByNumber(line - 1)
        self._gutter.update()
        if not block.isValid():
            self.setExtraSelections([])
            return
        whole, word = QTextEdit.ExtraSelection(), QTextEdit.ExtraSelection()
        whole.cursor, word.cursor = QTextCursor(block), QTextCursor(block)
        whole.cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
        whole.format.setBackground(theme().colour("error", 0.12))
        whole.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        start = max(min((column or 1) - 1, len(block.text()) - 1), 0)
        found = re.match(r"\w+|.", block.text()[start:])
        word.cursor.setPosition(block.position() + start)
        word.cursor.setPosition(
            block.position() + start + (found.end() if found else 0), QTextCursor.MoveMode.KeepAnchor
        )
        word.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        word.format.setUnderlineColor(theme().colour("error"))
        word.format.setBackground(theme().colour("error", 0.25))
        self.setExtraSelections([whole, word])

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(line - 1)))
        self.centerCursor()

    def go_to_equations(self) -> None:
        """Past the comments and declarations with which a file opens."""
        found = self.document().find(QRegularExpression(r"^\s*model\s*[(;]"))
        self.setTextCursor(QTextCursor(self.document().firstBlock() if found.isNull() else found.block()))
        QTimer.singleShot(0, self, self._scroll_to_cursor)

    def _scroll_to_cursor(self) -> None:
        self.verticalScrollBar().setValue(self.textCursor().block().firstLineNumber())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.hasFocus():  # a message that appears beneath must not hide the line being typed
            self.ensureCursorVisible()
        area = self.contentsRect()
        self._gutter.setGeometry(area.left(), area.top(), self.viewportMargins().left(), area.height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._highlighter.rehighlight()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.left.emit()

    def _notice_typing(self) -> None:
        """Colouring also counts as a change of the text."""
        if (text := self.toPlainText()) != self._known:
            self._known, self.unsent = text, True
            self._pause.start()

    @property
    def waiting(self) -> bool:
        return self._pause.isActive()

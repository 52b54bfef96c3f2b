"""One page of the manual, typeset."""

from collections.abc import Iterator
from itertools import product

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QFontDatabase,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from wold.gui.help.pages import DOCS, anchor
from wold.gui.theme import theme

_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML
_PICTURE_WIDTH = 700


class PageView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(22)
        self.document().setUndoRedoEnabled(False)

    def show_markdown(self, markdown: str) -> None:
        self.setExtraSelections([])
        self.document().setMarkdown(markdown, _MARKDOWN)
        batch = QTextCursor(self.document())
        batch.beginEditBlock()
        for block in self._blocks():
            self._style_block(block)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        batch.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def scroll_to(self, heading: str) -> None:
        """`heading` is spelt as in a link."""
        for block in self._blocks():
            if block.blockFormat().headingLevel() > 1 and anchor(block.text()) == heading:
                self.document().size()  # finishes the layout, so that the scroll bar has its range
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top) - 8)
                return

    def highlight(self, words: list[str]) -> None:
        """Mark the words, and bring their first use after the current heading into view."""
        marks, start = [], self.textCursor().position()
        for word in words:
            found = self.document().find(word)
            while not found.isNull():
                mark = QTextEdit.ExtraSelection()
                mark.cursor = found
                mark.format.setBackground(theme().colour(4, 0.4))
                marks.append(mark)
                found = self.document().find(word, found)
        self.setExtraSelections(marks)
        cursor = self.textCursor()
        cursor.setPosition(
            min((at for mark in marks if (at := mark.cursor.position()) >= start), default=start)
        )
        self.setTextCursor(cursor)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        picture = QImage(str(DOCS / QUrl(name).path()))
        if picture.width() > _PICTURE_WIDTH:
            ratio = self.devicePixelRatio()
            picture = picture.scaledToWidth(
                int(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation
            )
            picture.setDevicePixelRatio(ratio)
        return picture

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _style_block(self, block: QTextBlock) -> None:
        cursor, style = QTextCursor(block), block.blockFormat()
        if style.headingLevel():
            style.setTopMargin(18 * (style.headingLevel() > 1))
            style.setBottomMargin(6)
        elif _language(block) is not None:
            style.setBackground(theme().colour("window"))
            style.setNonBreakableLines(False)
            if _language(block.previous()) not in (None, _language(block)):
                style.setTopMargin(10)  # or a file and the command that runs it would read as one
        elif cursor.currentTable() is None:
            style.setLineHeight(115, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        cursor.setBlockFormat(style)
        code = QTextCharFormat()
        code.setFontFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()])
        if not style.headingLevel():
            code.setFontPointSize(self.font().pointSizeF() * 0.95)
        for run in block.textFormats():
            if run.format.fontFixedPitch():
                cursor.setPosition(block.position() + run.start)
                cursor.setPosition(block.position() + run.start + run.length, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(code)


def _language(block: QTextBlock) -> str | None:
    """None, unless the block is a line of code."""
    return block.blockFormat().property(QTextFormat.Property.BlockCodeLanguage)


def _style_table(table: QTextTable) -> None:
    corner = table.cellAt(0, 0).firstCursorPosition()
    if not corner.block().text() and corner != table.cellAt(0, 0).lastCursorPosition():
        corner.deleteChar()  # an empty line, which Qt leaves there after a block of code
    style = table.format()
    style.setBorderCollapse(True)
    style.setBorder(0)
    style.setCellPadding(5)
    style.setCellSpacing(0)
    style.setTopMargin(6)
    style.setBottomMargin(10)
    table.setFormat(style)
    for row, column in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(row, column).format().toTableCellFormat()
        cell.setBottomBorder(1)
        cell.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        cell.setBottomBorderBrush(theme().colour("rule"))
        if row == 0:
            cell.setBackground(theme().colour("window"))
        table.cellAt(row, column).setFormat(cell)

"""A report as a PDF, with its charts as vector drawings. Lengths are in points."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from wold.core.study.export.blocks import MARGIN, ROWS_KEPT_TOGETHER, Figure, Report, Tabular
from wold.core.study.prose.words import Text
from wold.gui.export import paper
from wold.gui.export.figures import Part

_FINE = 10  # text is set this much larger and scaled down, since fonts come in whole pixels
_INK, _MUTED, _BLUE = "#1c2128", "#565f69", "#17456b"
_PADDING = 3.5
_ARIAL_DIGIT = 557  # thousandths of the size


@dataclass(frozen=True)
class _Style:
    size: float
    before: float = 0.0
    colour: str = _INK
    bold: bool = False
    indent: float = 0.0
    leading: float = 1.38
    mono: bool = False


_STYLES = {
    "title": _Style(22, bold=True, leading=1.25),
    "subtitle": _Style(10, 4, _MUTED),
    "section": _Style(15, 26, _BLUE, True),
    "heading": _Style(11.5, 8, _BLUE, True),
    "body": _Style(10, 7),
    "item": _Style(10, 2, indent=16),
    "code": _Style(8.5, 3, indent=16, mono=True),
    "caution": _Style(10, 7, "#8a3b00", True),
}
_CAPTION, _NOTE, _CELL = _Style(9.5, 18, bold=True), _Style(8, 3, _MUTED), _Style(8.5, leading=1.25)


@dataclass(frozen=True)
class _Strip:
    """A line of text, a row of a table or a chart: what a page break cannot divide."""

    height: float
    paint: paper.Paint
    before: float = 0.0
    keep: bool = False  # with the next
    header: _Strip | None = None  # to repeat above it at the top of a page


def pdf_report(
    report: Report,
    illustrate: Callable[[Figure], Sequence[Part]],
    size: tuple[float, float],
    check: Callable[[], None],
) -> bytes:
    margin = MARGIN * paper.POINTS
    width, height = (side * paper.POINTS - 2 * margin for side in size)
    strips: list[_Strip] = []
    for block in report.blocks:
        if isinstance(block, Text):
            strips += _paragraph(block, width)
        elif isinstance(block, Tabular):
            strips += _exhibit(block.caption, _table(block, width), block.note, width)
        else:
            for part in illustrate(block):
                chart = _Strip(part.layout.height * paper.POINTS, part.layout.paint)
                strips += _exhibit(part.caption, [chart], part.note, width)
    pages = _pages(strips, height)

    def paint(number: int, painter: QPainter) -> None:
        check()
        footer = _lines(f"{report.title[:90]}  ·  {number + 1} of {len(pages)}", _NOTE, width, right=True)[0]
        for top, strip in [*pages[number], (height + margin / 3, footer)]:
            painter.save()
            painter.translate(margin, margin + top)
            strip.paint(painter)
            painter.restore()

    return paper.pdf([partial(paint, number) for number in range(len(pages))], *size, report.title)


def _pages(strips: list[_Strip], height: float) -> list[list[tuple[float, _Strip]]]:
    groups: list[list[_Strip]] = [[]]
    for strip in strips:
        groups[-1].append(strip)
        if not strip.keep:
            groups.append([])
    pages: list[list[tuple[float, _Strip]]] = [[]]
    top = 0.0
    for group in groups:
        whole = sum(strip.before + strip.height for strip in group)
        for strip in group:
            needed = (
                whole if strip is group[0] and whole - strip.before <= height else strip.before + strip.height
            )
            if pages[-1] and top + needed > height:
                pages.append([(0.0, strip.header)] if strip.header else [])
                top = strip.header.height if strip.header else 0.0
            top += strip.before if pages[-1] else 0
            pages[-1].append((top, strip))
            top += strip.height
    return pages


def _lines(text: str, style: _Style, width: float, right: bool = False) -> list[_Strip]:
    font = paper.font(round(style.size * _FINE), style.bold, style.mono)
    layout, option = QTextLayout(text.replace("\n", "\u2028"), font), QTextOption()
    modes = QTextOption.WrapMode  # a number must never be broken
    option.setWrapMode(modes.WordWrap if right else modes.WrapAtWordBoundaryOrAnywhere)
    option.setAlignment(Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth((width - style.indent) * _FINE)
    layout.endLayout()

    def paint(at: int, painter: QPainter) -> None:
        painter.save()
        painter.scale(1 / _FINE, 1 / _FINE)
        painter.setPen(QColor(style.colour))
        line = layout.lineAt(at)
        line.draw(painter, QPointF(style.indent * _FINE, style.size * _FINE - line.ascent()))
        painter.restore()

    count = layout.lineCount()
    # Neither the first line nor the last stands alone on a page.
    return [
        _Strip(
            style.size * style.leading,
            partial(paint, at),
            style.before * (not at),
            at in (0, count - 2) and count > 1,
        )
        for at in range(count)
    ]


def _paragraph(block: Text, width: float) -> list[_Strip]:
    style = _STYLES[block.style]
    lines = _lines(block.text, style, width)
    if block.style == "item":
        first, bullet = lines[0], _lines("•", replace(style, indent=5), width)[0]

        def paint(painter: QPainter) -> None:
            bullet.paint(painter)
            first.paint(painter)

        lines[0] = replace(first, paint=paint)
    if block.style in ("section", "heading"):
        return _kept(lines)
    return [*lines[:-1], replace(lines[-1], keep=block.text.endswith(":"))]


def _kept(strips: Sequence[_Strip]) -> list[_Strip]:
    return [replace(strip, keep=True) for strip in strips]


def _exhibit(caption: str, content: list[_Strip], note: str, width: float) -> list[_Strip]:
    above = _kept(_lines(caption, _CAPTION, width))
    if not note:
        return [*above, *content[:-1], replace(content[-1], keep=False)]
    *notes, last = _lines(note, _NOTE, width)
    return [*above, *content[:-1], *_kept([content[-1], *notes]), last]


def _table(block: Tabular, width: float) -> list[_Strip]:
    widths, rows = [share * width for share in block.shares], block.table.rows
    # Columns are sized for Arial. A wider font that stands in for it is set smaller, or dates would break.
    size = _CELL.size * min(1.0, _ARIAL_DIGIT / QFontMetricsF(paper.font(1000)).horizontalAdvance("0"))

    def row(texts: Sequence[str], at: int) -> _Strip:
        style = replace(_CELL, size=size, bold=not at)
        cells = [
            _lines(text, style, each - 2 * _PADDING, right)
            for text, each, right in zip(texts, widths, block.table.numeric, strict=True)
        ]
        height = max(map(len, cells), default=1) * style.size * style.leading + _PADDING

        def paint(painter: QPainter) -> None:
            if at and not at % 2:
                painter.fillRect(QRectF(0, 0, sum(widths), height), QColor("#f3f4f6"))
            painter.setPen(QPen(QColor(_INK), 0.6))
            for y in (0, height) if not at else [height] * (at == len(rows)):
                painter.drawLine(QLineF(0, y, sum(widths), y))
            for x, y, line in _placed(cells, widths):
                painter.translate(x, y)
                line.paint(painter)
                painter.translate(-x, -y)

        return _Strip(height, paint, 3.0 * (not at), at < 3 or len(rows) <= ROWS_KEPT_TOGETHER)

    header = row(block.table.header, 0)
    return [header, *(replace(row(texts, at), header=header) for at, texts in enumerate(rows, 1))]


def _placed(cells: list[list[_Strip]], widths: list[float]) -> Iterator[tuple[float, float, _Strip]]:
    for column, lines in enumerate(cells):
        for at, line in enumerate(lines):
            yield sum(widths[:column]) + _PADDING, _PADDING / 2 + at * line.height, line

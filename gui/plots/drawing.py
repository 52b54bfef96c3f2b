"""Lay a chart out and paint it with any QPainter, on any thread."""

import math
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.layers import Frame, Ink, pen, rule
from wold.gui.plots.ticks import Ticks
from wold.gui.theme import theme

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter
_MARGIN = 12.0
_NARROW = 11.5  # a panel's width, in lines of text
_SQUEEZE = 0.85  # on screen, panels may shrink to this share of their least size, if all then fit
_TALLEST = 1.0  # a panel, as a share of its width
_SHORT_UNITS = {
    "percentage points": "pp",
    "per cent of the true value": "%",
    "per cent": "%",
    "% of steady state": "%",
    "year on year": "y/y",
    "change on a year earlier": "y/y",
    "change on the previous quarter": "q/q",
    "change on the previous month": "m/m",
}


class Drawing:
    least = (8.4, 6.2)  # a panel's width and height, in lines of text
    on_screen = True

    def __init__(self, font: QFont, small: QFont) -> None:
        self.chart = Chart("", 0, lambda index: Panel("", []))
        self.zoom = (0.0, 1.0)
        self.focus: int | None = None
        self.faded = False
        self.scrolled = 0  # how far down; the headers stay in sight
        self.columns = 1
        self._font, self._small, self._bold = font, small, QFont(font)
        self._bold.setWeight(QFont.Weight.DemiBold)
        self._line = QFontMetricsF(self._font).height() + 2
        self._size = QSize(1, 1)
        self._grid, self._text_width = QRectF(), 0.0
        self._legend: list[tuple[QPointF, Key]] = []

    def arrange(self, room: QSize) -> QSize:
        """Lay the chart out in `room`, or in more if its panels would be too small; returns the size taken."""
        chart, line = self.chart, self._line
        least_width, least_height = self.least[0] * line, max(self.least[1], chart.rows + 3) * line
        self.columns = len(chart.headers) if len(chart.headers) > 1 else self._best_columns(room, least_width)
        rows = math.ceil(chart.count / self.columns)
        width = self._length(room.width() - 2 * _MARGIN, self.columns * least_width) + 2 * _MARGIN
        text_width = room.width() - 2 * _MARGIN
        top = self._place_legend(text_width) + (line + 4 if len(chart.headers) > 1 else 0)
        wrapped = QFontMetricsF(self._small).boundingRect(
            QRectF(0, 0, text_width, 1e4), Qt.TextFlag.TextWordWrap, chart.note
        )
        bottom = line * bool(chart.x_caption) + wrapped.height() * bool(chart.note) + _MARGIN
        tallest = rows * _TALLEST * width / self.columns if self.on_screen and self.columns > 1 else math.inf
        tallest = tallest if rows else 0.0  # a note that is all there is goes at the top
        height = self._length(min(room.height() - top - bottom, tallest), rows * least_height)
        self._grid = QRectF(_MARGIN, top, width - 2 * _MARGIN, height)
        self._text_width = text_width
        self._size = QSize(int(width), max(int(top + height + bottom), room.height()))
        return self._size

    def cell(self, index: int) -> QRectF:
        row, column = divmod(index, self.columns)
        width = self._grid.width() / self.columns
        height = self._grid.height() / max(1, math.ceil(self.chart.count / self.columns))
        return QRectF(self._grid.left() + column * width, self._grid.top() + row * height, width, height)

    def frame(self, index: int) -> Frame:
        panel, line = self.chart.panel(index), self._line
        x_range, y_range = panel.ranges(self.zoom)
        box = self.cell(index).adjusted(0, line + 6, -line, -line - 4)
        metrics = QFontMetricsF(self._small)
        labels = [metrics.horizontalAdvance(text) for _, text in panel.y_ticks(*y_range, self._y_count(box))]
        box.setLeft(box.left() + max([2.1 * line, *labels]) + 8)
        if panel.square:
            side = min(box.width(), box.height())
            box = QRectF(box.center().x() - side / 2, box.top(), side, side)
        return Frame(box, x_range, y_range, self.on_screen)

    def index_at(self, point: QPointF) -> int | None:
        inside = self._grid.contains(point) and not self._header_box().contains(point)
        return next(iter(self._indices(QRectF(point, point))), None) if inside else None

    def draw(self, painter: QPainter, exposed: QRectF) -> None:
        painter.fillRect(exposed, theme().colour("paper"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self._grid.contains(exposed):
            self._paint_surroundings(painter)
        for index in self._indices(exposed):
            self._paint_panel(painter, index)
        if self._header_box().intersects(exposed):
            self._paint_headers(painter)

    def _length(self, room: float, least: float) -> float:
        return room if self.on_screen and room >= _SQUEEZE * least else max(room, least)

    def _header_box(self) -> QRectF:
        height = (self._line + 4) * (len(self.chart.headers) > 1)
        return QRectF(0, max(self._grid.top() - height, self.scrolled), self._size.width(), height)

    def _best_columns(self, room: QSize, least_width: float) -> int:
        count, shape = max(self.chart.count, 1), 3.0 if self.chart.wide else 1.45
        most = max(1, min(count, int(room.width() / ((2.73 if self.chart.wide else 1.37) * least_width))))
        return max(
            range(1, most + 1),
            key=lambda c: min(room.width() / c / shape, room.height() / math.ceil(count / c)),
        )

    def _place_legend(self, width: float) -> float:
        """Beside the title if all of it fits there, and otherwise beneath; returns where the heading ends."""
        metrics, line = QFontMetricsF(self._small), self._line
        x = QFontMetricsF(self._bold).horizontalAdvance(self.chart.title) + 2 * line * bool(self.chart.title)
        y, self._legend = 8.0, []
        sizes = [metrics.horizontalAdvance(key.text) + 2.2 * line for key in self.chart.legend]
        if x and sizes and x + sum(sizes) > width + line:
            x, y = 0.0, y + line
        for key, size in zip(self.chart.legend, sizes, strict=True):
            if x and x + size > width + line:
                x, y = 0.0, y + line
            self._legend.append((QPointF(_MARGIN + x, y), key))
            x += size
        return y + (line + 4 if self.chart.title or self._legend else 0)

    def _indices(self, area: QRectF) -> list[int]:
        if not self.chart.count:
            return []
        size, grid = self.cell(0).size(), self._grid
        rows = range(
            max(0, int((area.top() - grid.top()) // size.height())),
            int((area.bottom() - grid.top()) // size.height()) + 1,
        )
        columns = range(
            max(0, int((area.left() - grid.left()) // size.width())),
            min(self.columns, int((area.right() - grid.left()) // size.width()) + 1),
        )
        return [
            i for row in rows for column in columns if (i := row * self.columns + column) < self.chart.count
        ]

    def _y_count(self, box: QRectF) -> int:
        return min(9, int(box.height() / (0.9 * self._line)))

    def _text(
        self, painter: QPainter, box: QRectF, text: str, font: QFont, ink: Ink, align: Qt.AlignmentFlag
    ) -> None:
        painter.setFont(font)
        painter.setPen(pen(ink))
        painter.drawText(
            box, align, QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        )

    def _paint_surroundings(self, painter: QPainter) -> None:
        chart, line, grid = self.chart, self._line, self._grid
        self._text(painter, QRectF(_MARGIN, 8, grid.width(), line), chart.title, self._bold, "ink", _LEFT)
        for at, key in self._legend:
            if key.opacity is None:
                painter.setPen(pen(key.ink, 1.8, key.dashed))
                painter.drawLine(QLineF(at.x(), at.y() + line / 2, at.x() + line, at.y() + line / 2))
            else:
                painter.fillRect(
                    QRectF(at.x(), at.y() + line / 4, line, line / 2), theme().colour(key.ink, key.opacity)
                )
            self._text(
                painter,
                QRectF(at.x() + 1.3 * line, at.y(), grid.width(), line),
                key.text,
                self._small,
                "muted",
                _LEFT,
            )
        self._text(
            painter,
            QRectF(_MARGIN, grid.bottom(), self._text_width, line),
            chart.x_caption,
            self._small,
            "muted",
            _CENTRE,
        )
        below = QRectF(_MARGIN, grid.bottom() + line * bool(chart.x_caption) + 4, self._text_width, 1e4)
        painter.drawText(below, Qt.TextFlag.TextWordWrap, chart.note)

    def _paint_headers(self, painter: QPainter) -> None:
        strip = self._header_box()
        if self.scrolled:
            painter.fillRect(strip, theme().colour("paper"))
        for column, header in enumerate(self.chart.headers):
            box = QRectF(self.cell(column).left() + 4, strip.top(), self.cell(column).width() - 8, self._line)
            if QFontMetricsF(self._bold).horizontalAdvance(header) > box.width():
                header = header.removesuffix(" shock")
            self._text(painter, box, header, self._bold, "accent", _CENTRE)
            rule(painter, QLineF(box.bottomLeft(), box.bottomRight()), "rule", self.on_screen)

    def _paint_panel(self, painter: QPainter, index: int) -> None:
        panel, frame, line = self.chart.panel(index), self.frame(index), self._line
        box, cell = frame.box, self.cell(index)
        heading = QRectF(box.left(), box.top() - line - 2, box.width(), line)
        needed = QFontMetricsF(self._font).horizontalAdvance(f"{panel.title}  {_shortened(panel.units)}")
        # The title may need the room above the axis too.
        if not self.on_screen or cell.width() < _NARROW * line or needed > box.width():
            right = box.right() if self.on_screen else cell.right() - 4
            heading = QRectF(cell.left() + 4, cell.top(), right - cell.left() - 4, line)
        self._paint_heading(painter, panel, heading)
        self._paint_axes(painter, panel, frame, cell.left())
        if index == self.focus:
            painter.setPen(pen("accent", dashed=True))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(cell.adjusted(1, 1, -2, -2))
        painter.save()
        painter.setClipRect(box.adjusted(-1, -1, 1, 1), Qt.ClipOperation.IntersectClip)
        painter.setOpacity(0.35 if self.faded else 1.0)
        for layer in panel.layers:
            layer.paint(painter, frame)
        painter.restore()

    def _paint_axes(self, painter: QPainter, panel: Panel, frame: Frame, left: float) -> None:
        box, line = frame.box, self._line
        painter.setFont(self._small)
        for value, text in panel.y_ticks(*frame.y_range, self._y_count(box)):
            y = float(frame.y(value))
            rule(painter, QLineF(box.left(), y, box.right(), y), "grid", self.on_screen)
            painter.setPen(pen("muted"))
            painter.drawText(QRectF(left, y - line / 2, box.left() - left - 5, line), _RIGHT, text)
        for value, text in self._x_ticks(panel, frame):
            x = float(frame.x(value))
            rule(painter, QLineF(x, box.bottom(), x, box.bottom() + 3), "rule", self.on_screen)
            painter.setPen(pen("muted"))
            painter.drawText(QRectF(x - 6 * line, box.bottom() + 2, 12 * line, line), _CENTRE, text)
        rule(painter, QLineF(box.bottomLeft(), box.bottomRight()), "rule", self.on_screen)

    def _x_ticks(self, panel: Panel, frame: Frame) -> Ticks:
        """As many as have room for their labels."""
        width = QFontMetricsF(self._small).horizontalAdvance
        for most in range(min(max(int(frame.box.width() / (2.0 * self._line)), 3), 12), 0, -1):
            ticks = panel.x_ticks(*frame.x_range, most)
            if all(
                frame.x(right) - frame.x(left) > (width(before) + width(after)) / 2 + 0.6 * self._line
                for (left, before), (right, after) in pairwise(ticks)
            ):
                break
        return ticks

    def _paint_heading(self, painter: QPainter, panel: Panel, box: QRectF) -> None:
        if panel.badge:
            width = min(QFontMetricsF(self._bold).horizontalAdvance(panel.badge) + 14, 0.7 * box.width())
            badge = QRectF(box.right() - width, box.top(), width, box.height())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().colour("accent"))
            painter.drawRoundedRect(badge, 4, 4)
            self._text(painter, badge, panel.badge, self._bold, "paper", _CENTRE)
            box.setRight(badge.left() - 4)
        self._text(painter, box, panel.title, self._font, "ink", _LEFT)
        box.setLeft(box.left() + QFontMetricsF(self._font).horizontalAdvance(panel.title) + 8)
        length = QFontMetricsF(self._small).horizontalAdvance
        units = panel.units if length(panel.units) < box.width() else _shortened(panel.units)
        if box.width() > min(4 * self._line, length(units)):
            self._text(painter, box, units, self._small, "muted", _LEFT)


def _shortened(units: str) -> str:
    for words, short in _SHORT_UNITS.items():
        units = units.replace(words, short)
    return units

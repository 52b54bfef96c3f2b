"""The widget that shows a chart: scrolling, the readout under the pointer, zoom, and picking."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QRubberBand, QScrollArea

from wold.gui.plots.canvas import Canvas
from wold.gui.plots.chart import Chart
from wold.gui.widgets import label
lazy from wold.gui.export.actions import copy, offer

_ALL = (0.0, 1.0)
_ZOOMS: dict[int, float] = {Qt.Key.Key_Plus: -0.25, Qt.Key.Key_Equal: -0.25, Qt.Key.Key_Minus: 0.5}
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


class ChartView(QScrollArea):
    """Dragging zooms every panel to a stretch of the x axis, and a double click zooms out again.

    Otherwise a double click shows one panel alone, or all of them again. The keys do the same: + and − zoom, the
    arrows choose a panel or move along the axis, and Enter enlarges.

    With `picking`, clicks and drags are signalled instead, and the arrow keys move among the panels.
    """

    clicked = Signal(int, float)  # panel, x
    dragged = Signal(int, float, float)
    typed = Signal(int, QKeyEvent)

    def __init__(self, picking: bool = False) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.picking = picking
        self.canvas = Canvas()
        self._whole, self._alone = self.canvas.chart, -1  # the panel that is shown alone, if any is
        self._scene = pg.GraphicsView(background=None)
        self._scene.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scene.addItem(self.canvas)
        self.setWidget(self._scene)
        self.surface = self._scene.viewport()
        self.surface.installEventFilter(self)
        if picking:
            self.surface.setCursor(Qt.CursorShape.PointingHandCursor)
        self._press: tuple[int, QPointF] | None = None
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self.surface)
        self._cursor, self.readout = QFrame(), label(role="readout")
        self._cursor.setProperty("role", "cursor")
        for overlay in (self._cursor, self.readout):
            overlay.setParent(self.surface)
            overlay.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            overlay.hide()

    @property
    def chart(self) -> Chart:
        return self.canvas.chart

    def show_chart(self, chart: Chart) -> None:
        if (chart.title, chart.count) != (self._whole.title, self._whole.count):
            self.canvas.zoom, self._alone = _ALL, -1
            if not self.picking:
                self.canvas.focus = None
        self._whole, self.canvas.chart = chart, chart.only(self._alone) if self._alone >= 0 else chart
        self.setAccessibleDescription(chart.title)
        self._hide_readout()
        self._arrange()

    def set_faded(self, faded: bool) -> None:
        if faded != self.canvas.faded:
            self.canvas.faded = faded
            self.canvas.update()

    def point(self, panel: int, x: float) -> QPoint:
        """Where on `surface` a value of a panel's x axis lies."""
        frame = self.canvas.frame(panel)
        return QPoint(round(float(frame.x(x))), round(frame.box.center().y()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        offer(self, event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def scrollContentsBy(self, across: int, down: int) -> None:
        super().scrollContentsBy(across, down)
        self.canvas.scrolled = self.verticalScrollBar().value()
        if down and len(self.chart.headers) > 1:
            self.canvas.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not self.picking:
            self.canvas.focus = None
            self.canvas.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, focus, (first, last) = event.key(), self.canvas.focus, self.canvas.zoom
        arrow = None if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _ARROWS.get(key)
        if not self.chart.count:
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.Copy):
            copy(self)
        elif arrow and arrow[1] and self.canvas.zoom != _ALL:
            step = min(max(arrow[1] * (last - first) / 4, -first), 1 - last)
            self._zoom_to(first + step, last + step)
        elif arrow:
            self._move_focus(*arrow)
        elif self.picking:
            if focus is not None and focus < self.chart.count:
                self.typed.emit(focus, event)
        elif key in _ZOOMS:
            spare = (last - first) * _ZOOMS[key]
            self._zoom_to(max(first - spare, 0.0), min(last + spare, 1.0))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enlarge(focus)
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not getattr(self, "surface", None):
            return super().eventFilter(watched, event)
        if isinstance(event, QWheelEvent):
            self.wheelEvent(event)
        elif isinstance(event, QMouseEvent):
            self._mouse(event)
        elif isinstance(event, QContextMenuEvent):
            self.contextMenuEvent(event)
        elif event.type() == QEvent.Type.Leave:
            self._hide_readout()
        return isinstance(event, QMouseEvent | QWheelEvent | QContextMenuEvent)

    def _arrange(self) -> None:
        # Measured without scroll bars first, or their coming and going could feed back for ever.
        room = self.maximumViewportSize()
        size = self.canvas.arrange(room)
        if size != room:
            room.setWidth(room.width() - self.verticalScrollBar().sizeHint().width())
            if size.width() > self.maximumViewportSize().width():
                room.setHeight(room.height() - self.horizontalScrollBar().sizeHint().height())
            size = self.canvas.arrange(room)
        self._scene.resize(size)

    def _mouse(self, event: QMouseEvent) -> None:
        at, kind = event.position(), event.type()
        if kind == QEvent.Type.MouseMove:
            self._show_readout(at)
            if self._press and self._is_drag(at) and self._press[0] < self.chart.count:
                box, (left, right) = (
                    self.canvas.frame(self._press[0]).box,
                    sorted((self._press[1].x(), at.x())),
                )
                self._band.setGeometry(
                    QRect(int(left), 0, int(right - left), self.surface.height()) & box.toRect()
                )
                self._band.show()
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif kind == QEvent.Type.MouseButtonRelease:
            self._release(at)
        elif kind == QEvent.Type.MouseButtonDblClick and not self.picking:
            if self.canvas.zoom == _ALL:
                self._enlarge(self.canvas.index_at(at))
            self._zoom_to(*_ALL)
        elif (index := self.canvas.index_at(at)) is not None:
            self._press = (index, at)
            self.setFocus()

    def _is_drag(self, at: QPointF) -> bool:
        return (
            self._press is not None
            and abs(at.x() - self._press[1].x()) >= QApplication.startDragDistance() / 2
        )

    def _release(self, at: QPointF) -> None:
        press, dragged, self._press = self._press, self._is_drag(at), None
        self._band.hide()
        if press is None or press[0] >= self.chart.count:
            return
        frame = self.canvas.frame(press[0])
        low, high = frame.x_range
        first, last = sorted(min(max(frame.data_x(point.x()), low), high) for point in (press[1], at))
        if self.picking and dragged:
            self.dragged.emit(press[0], first, last)
        elif self.picking:
            self.clicked.emit(press[0], first)
        elif dragged:
            start, end = self.canvas.zoom
            shares = [start + (end - start) * (x - low) / (high - low) for x in (first, last)]
            self._zoom_to(*shares)

    def _zoom_to(self, first: float, last: float) -> None:
        if last - first > 1e-4:
            self.canvas.zoom = (first, last)
            self.canvas.update()

    def _move_focus(self, down: int, right: int) -> None:
        at = 0 if self.canvas.focus is None else self.canvas.focus + down * self.canvas.columns + right
        self.canvas.focus = min(max(at, 0), self.chart.count - 1)
        centre = self.canvas.cell(self.canvas.focus).center()
        self.ensureVisible(int(centre.x()), int(centre.y()), 100, 80)
        self.canvas.update()

    def _enlarge(self, index: int | None) -> None:
        """Show that panel alone, or all again if one is alone already."""
        self._alone = index if index is not None and self.chart.count > 1 else -1
        self.canvas.focus = None
        self.show_chart(self._whole)

    def _show_readout(self, at: QPointF) -> None:
        index = self.canvas.index_at(at)
        if index is None or not (frame := self.canvas.frame(index)).box.contains(at):
            self._hide_readout()
            return
        read = self.chart.panel(index).readout
        text = read(frame.data_x(at.x()), frame.data_y(at.y())) if read else ""
        self.readout.setText(text)
        self.readout.adjustSize()
        visible, size = self.surface.visibleRegion().boundingRect(), self.readout.size()
        x = at.x() + 16 if at.x() + 16 + size.width() < visible.right() else at.x() - 16 - size.width()
        self.readout.move(
            max(int(x), visible.left()), min(int(at.y()) + 16, visible.bottom() - size.height())
        )
        self._cursor.setGeometry(int(at.x()), int(frame.box.top()), 1, int(frame.box.height()))
        self.readout.setVisible(bool(text))
        self._cursor.setVisible(bool(text))

    def _hide_readout(self) -> None:
        self.readout.hide()
        self._cursor.hide()

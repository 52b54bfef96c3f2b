"""Paint a chart, as one pyqtgraph item that draws only the panels in sight.

A PlotItem for each panel takes seconds to build at 12×12, and a tenth of a second to redraw at 6×6.
"""

import sys

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QApplication, QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from wold.gui.plots.chart import Chart
from wold.gui.plots.drawing import Drawing


class Canvas(Drawing, pg.GraphicsObject):
    def __init__(self) -> None:
        font, small = QFont(QApplication.font()), QFont(QApplication.font())
        small.setPointSizeF(0.88 * font.pointSizeF())
        pg.GraphicsObject.__init__(self)
        Drawing.__init__(self, font, small)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemUsesExtendedStyleOption)

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, self._size.width(), self._size.height())

    def arrange(self, room: QSize) -> QSize:
        self.prepareGeometryChange()
        size = super().arrange(room)
        self.update()
        return size

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        try:
            self.draw(painter, option.exposedRect)
        except Exception as error:  # one that escaped would crash PySide, and the user's work with it
            self.chart = Chart("This chart could not be drawn.", 0, self.chart.make_panel)
            sys.excepthook(type(error), error, error.__traceback__)

"""What a panel is made of. Layers hold data and name their colours, so that a change of theme only repaints."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from wold.core.numerics.arrays import Array
from wold.gui.theme import theme

Ink = str | int
"""A colour of the theme by name, or the number of a series."""
_LONG = 200  # points


@dataclass(frozen=True)
class Frame:
    """Maps data to the pixels of one panel."""

    box: QRectF
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    on_screen: bool = True

    def x(self, x: Array | float) -> Array:
        low, high = self.x_range
        return self.box.left() + (np.asarray(x, float) - low) * (self.box.width() / (high - low))

    def y(self, y: Array | float) -> Array:
        low, high = self.y_range
        pixels = self.box.bottom() - (np.asarray(y, float) - low) * (self.box.height() / (high - low))
        return np.clip(pixels, -1e5, 1e5)

    def data_x(self, pixel: float) -> float:
        low, high = self.x_range
        return low + (pixel - self.box.left()) * (high - low) / self.box.width()

    def data_y(self, pixel: float) -> float:
        low, high = self.y_range
        return low + (self.box.bottom() - pixel) * (high - low) / self.box.height()


class Layer(Protocol):
    def extent(self) -> tuple[Array, Array]:
        """The x and y values that the panel must have room for, pair by pair; NaN asks for none."""

    def paint(self, painter: QPainter, frame: Frame) -> None: ...


def pen(ink: Ink, width: float = 1.0, dashed: bool = False) -> QPen:
    return QPen(theme().colour(ink), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)


def rule(painter: QPainter, line: QLineF, ink: Ink, on_screen: bool, dashed: bool = False) -> None:
    """A level or upright line; on screen, a whole number of device pixels thick, so that it is sharp at any scale."""
    thin = pen(ink, int(painter.device().devicePixelRatioF()) if on_screen else 1.0, dashed)
    thin.setCosmetic(on_screen)
    painter.setPen(thin)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not on_screen)
    painter.drawLine(line)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _polygon(x: Array, y: Array) -> QPolygonF:
    polygon = pg.functions.create_qpolygonf(len(x))
    pg.functions.ndarray_from_qpolygonf(polygon)[:] = np.column_stack([x, y])
    return polygon


def _stretches(present: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.isfinite(present), prepend=False, append=False))
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


@dataclass(frozen=True, eq=False)
class Line:
    x: Array
    y: Array
    ink: Ink = 0
    width: float = 1.8
    dashed: bool = False

    def extent(self) -> tuple[Array, Array]:
        return self.x, self.y

    def paint(self, painter: QPainter, frame: Frame) -> None:
        x, y = frame.x(self.x), frame.y(self.y)
        pixels_a_step, shifts = frame.box.width() / max(len(x), 1), [QPointF()]
        width = min(self.width, 1 + pixels_a_step / 5) if pixels_a_step > 1 else 0.7
        if len(x) > _LONG and frame.on_screen:
            # Qt strokes a long line quickly only if it is one device pixel wide, so a few are laid side by side.
            ratio = painter.device().devicePixelRatioF()
            if width * ratio > 1.35 and pixels_a_step > 0.3:
                across = np.linspace(-1, 1, math.ceil(width * ratio)) * (width - 1 / ratio) / 2
                shifts = [QPointF(step, side * step) for step in across for side in (-1, 1)]
            width = 0
        painter.setPen(pen(self.ink, width, self.dashed))
        painter.setBrush(theme().colour(self.ink))
        for part in _stretches(y):
            if part.stop - part.start == 1:
                painter.drawEllipse(QPointF(x[part.start], y[part.start]), 1.5, 1.5)
                continue
            polygon = _polygon(x[part], y[part])
            for shift in shifts:
                painter.drawPolyline(polygon.translated(shift))


@dataclass(frozen=True, eq=False)
class Area:
    x: Array
    low: Array
    high: Array
    ink: Ink = 0
    opacity: float = 0.2

    def extent(self) -> tuple[Array, Array]:
        return np.tile(self.x, 2), np.concatenate([self.low, self.high])

    def paint(self, painter: QPainter, frame: Frame) -> None:
        x, low, high = frame.x(self.x), frame.y(self.low), frame.y(self.high)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().colour(self.ink, self.opacity))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(x) <= _LONG or not frame.on_screen)
        for part in _stretches(low + high):
            across = x[part] if part.stop - part.start > 1 else x[part] + np.array([-5, 5])
            edges = [np.broadcast_to(edge[part], across.shape) for edge in (low, high)]
            painter.drawPolygon(_polygon(np.r_[across, across[::-1]], np.r_[edges[0], edges[1][::-1]]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@dataclass(frozen=True, eq=False)
class Bars:
    x: Array
    low: Array
    high: Array
    width: float
    ink: Ink = 0
    opacity: float = 0.9

    def extent(self) -> tuple[Array, Array]:
        return np.r_[self.x - self.width / 2, self.x + self.width / 2], np.r_[self.low, self.high]

    def paint(self, painter: QPainter, frame: Frame) -> None:
        left, right = frame.x(self.x - self.width / 2), frame.x(self.x + self.width / 2)
        top, bottom = frame.y(self.high), frame.y(self.low)
        boxes = np.column_stack([left, top, right - left, bottom - top])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().colour(self.ink, self.opacity))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawRects([QRectF(*box) for box in boxes[np.abs(boxes[:, 3]) > 0.05].tolist()])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


@dataclass(frozen=True, eq=False)
class Points:
    x: Array
    y: Array
    ink: Ink = 0
    radius: float = 3.0

    def extent(self) -> tuple[Array, Array]:
        return self.x, self.y

    def paint(self, painter: QPainter, frame: Frame) -> None:
        painter.setPen(pen("paper", 0.8))
        painter.setBrush(theme().colour(self.ink))
        for x, y in zip(frame.x(self.x), frame.y(self.y), strict=True):
            if np.isfinite(x + y):
                painter.drawEllipse(QPointF(x, y), self.radius, self.radius)


@dataclass(frozen=True)
class Rule:
    """A horizontal line at `y`, or a vertical one at `x`."""

    y: float = np.nan
    x: float = np.nan
    ink: Ink = "muted"
    dashed: bool = False

    def extent(self) -> tuple[Array, Array]:
        return np.array([self.x]), np.array([self.y])

    def paint(self, painter: QPainter, frame: Frame) -> None:
        box, x, y = frame.box, float(frame.x(self.x)), float(frame.y(self.y))
        line = QLineF(box.left(), y, box.right(), y) if np.isnan(x) else QLineF(x, box.top(), x, box.bottom())
        rule(painter, line, self.ink, frame.on_screen, self.dashed)


@dataclass(frozen=True)
class Shade:
    """A stretch of the x axis, over the whole height."""

    first: float
    last: float
    ink: Ink = "muted"
    opacity: float = 0.13

    def extent(self) -> tuple[Array, Array]:
        return np.empty(0), np.empty(0)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        left, right = float(frame.x(self.first)), float(frame.x(self.last))
        spare = max(0.0, 4 - (right - left)) / 2
        box = QRectF(left - spare, frame.box.top(), right - left + 2 * spare, frame.box.height())
        painter.fillRect(box, theme().colour(self.ink, self.opacity))


@dataclass(frozen=True, eq=False)
class Tiles:
    """A value for each cell of a grid [y, x] at whole-number positions; the lowest is the strongest."""

    values: Array
    best: tuple[int, int] | None = None

    def extent(self) -> tuple[Array, Array]:
        rows, columns = self.values.shape
        return np.array([-0.5, columns - 0.5]), np.array([-0.5, rows - 0.5])

    def paint(self, painter: QPainter, frame: Frame) -> None:
        known = np.sort(self.values[np.isfinite(self.values)])
        for y, x in np.argwhere(np.isfinite(self.values)).tolist():
            cell = self._cell(frame, y, x)
            strength = 1 - np.searchsorted(known, self.values[y, x]) / len(known)
            painter.fillRect(cell, theme().colour("paper"))  # over the grid lines
            painter.fillRect(cell, theme().colour(0, 0.06 + 0.8 * float(strength)))
            if cell.width() > painter.fontMetrics().horizontalAdvance("−0.000"):
                painter.setPen(pen("paper" if strength > 0.65 else "ink"))
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, f"{self.values[y, x]:#.3g}")
        if self.best is not None:
            painter.setPen(pen(1, 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self._cell(frame, *self.best).adjusted(1, 1, -1, -1))

    @staticmethod
    def _cell(frame: Frame, y: int, x: int) -> QRectF:
        corners = (QPointF(float(frame.x(x + step)), float(frame.y(y - step))) for step in (-0.5, 0.5))
        return QRectF(next(corners), next(corners))

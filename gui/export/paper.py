"""Painting for files: its fonts, and the three devices. Sizes are in centimetres."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QFontDatabase, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from wold.core import __version__
from wold.core.errors import InputError
from wold.gui.theme import on_paper

POINTS = 72 / 2.54  # in a centimetre
_MOST_PIXELS, _LONGEST_SIDE = 200_000_000, 32_000
_SANS = ["Arial", "Helvetica", "Liberation Sans"]
_MONO = ["Consolas", "Menlo", "Liberation Mono", "DejaVu Sans Mono", "Courier New"]

Paint = Callable[[QPainter], None]
"""Paints in points, from the top left corner."""


def ensure_application() -> None:
    """Qt has no fonts without one. On Windows and macOS, only the system's own platform finds them."""
    if QApplication.instance() is None:
        QApplication(
            ["wold", *(["-platform", "offscreen"] if sys.platform not in ("win32", "darwin") else [])]
        )
    if not QFontDatabase.families():
        raise InputError("This computer has no fonts to draw text with. Install some, such as Liberation.")


def font(pixels: int, bold: bool = False, mono: bool = False) -> QFont:
    """Sized in pixels and unhinted, so that it measures the same on every device and at any scale."""
    made = QFont(_MONO if mono else _SANS)
    made.setStyleHint(QFont.StyleHint.Monospace if mono else QFont.StyleHint.SansSerif)
    made.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setPixelSize(pixels)
    made.setBold(bold)
    return made


@contextmanager
def painting(device: QPaintDevice, scale: float) -> Iterator[QPainter]:
    with on_paper(), QPainter(device) as painter:
        painter.scale(scale, scale)
        yield painter


def image(paint: Paint, width: float, height: float, dpi: float) -> QImage:
    size = QSize(max(round(width / 2.54 * dpi), 1), max(round(height / 2.54 * dpi), 1))
    if size.width() * size.height() > _MOST_PIXELS or max(size.width(), size.height()) > _LONGEST_SIDE:
        raise InputError(
            f"A picture of {size.width():,} by {size.height():,} pixels is too large. Lower its resolution, or "
            "save it as SVG or PDF."
        )
    made = QImage(size, QImage.Format.Format_RGB32)
    made.fill(Qt.GlobalColor.white)
    with painting(made, dpi / 72) as painter:
        paint(painter)
    made.setDotsPerMeterX(round(dpi / 0.0254))
    made.setDotsPerMeterY(round(dpi / 0.0254))
    return made


def png(picture: QImage) -> bytes:
    buffer = _buffer()
    picture.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def svg(paint: Paint, width: float, height: float) -> bytes:
    buffer, device = _buffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first that can clip
    device.setOutputDevice(buffer)
    device.setTitle("Chart")
    device.setDescription(f"Wold {__version__}")
    device.setResolution(2540)
    device.setSize(QSize(round(1000 * width), round(1000 * height)))
    device.setViewBox(QRectF(0, 0, width * POINTS, height * POINTS))
    with painting(device, 1) as painter:
        paint(painter)
    # Qt names one font, and a reader without it would fall back on Times.
    families = f'font-family="{", ".join(_SANS)}, sans-serif"'.encode()
    return re.sub(rb'font-family="[^"]*"', families, bytes(buffer.data().data()))


def pdf(pages: list[Paint], width: float, height: float, title: str) -> bytes:
    buffer = _buffer()
    device = QPdfWriter(buffer)
    device.setTitle(title)
    device.setCreator(f"Wold {__version__}")
    size = QSizeF(10 * width, 10 * height)
    device.setPageSize(QPageSize(size, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch))
    device.setPageMargins(QMarginsF())
    with painting(device, device.resolution() / 72) as painter:
        for number, paint in enumerate(pages):
            if number:
                device.newPage()
            paint(painter)
    return bytes(buffer.data().data())


def _buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer

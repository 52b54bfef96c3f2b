"""`python icons.py SVG OUT`: render the icon at several sizes, as a Windows .ico or a macOS .icns file."""

import struct
import sys
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer


def png(svg: str, size: int) -> bytes:
    image, buffer = QImage(size, size, QImage.Format.Format_ARGB32), QBuffer()
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(svg).render(painter)
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def ico(svg: str) -> bytes:
    images = {size: png(svg, size) for size in (16, 24, 32, 48, 64, 256)}
    directory, offset = struct.pack("<3H", 0, 1, len(images)), 6 + 16 * len(images)
    for size, image in images.items():
        directory += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(image), offset)
        offset += len(image)
    return directory + b"".join(images.values())


def icns(svg: str) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", len(content) + 8) + content

    sizes = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
    return chunk(b"icns", b"".join(chunk(kind, png(svg, size)) for kind, size in sizes.items()))


if __name__ == "__main__":
    out = Path(sys.argv[2])
    out.write_bytes({".ico": ico, ".icns": icns}[out.suffix](sys.argv[1]))

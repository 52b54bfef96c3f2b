"""Small widgets and layout helpers. Labels here never read users' text as markup."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontInfo
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLayoutItem,
    QListWidget,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""Something to lay out, perhaps with its stretch; None is a gap that stretches."""


def scaled(pixels: int) -> int:
    """A length that suits text of 9 points, for the text size in use."""
    return round(pixels * max(QFontInfo(QApplication.font()).pixelSize() / 12, 1))


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """`role` is "muted", "heading", "caution" or "error"."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Buttons and menus would take an ampersand for a keyboard shortcut."""
    return text.replace("&", "&&")


class Message(QLabel):
    """A line of explanation that takes no room while it is empty."""

    def __init__(self, role: str = "error") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setProperty("role", role)
        self.setWordWrap(True)
        self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


def button(text: str, action: Callable[[], object], tip: str = "", *, role: str = "") -> QPushButton:
    """`role` is "primary", "secondary", "link" or "card"."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    widget.clicked.connect(lambda: action())
    return widget


def navigation(name: str) -> QListWidget:
    """A list to choose what the rest of the window shows."""
    widget = QListWidget()
    widget.setAccessibleName(name)
    widget.setProperty("role", "navigation")
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
    return widget


def set_items(combo: QComboBox, items: Iterable[str]) -> None:
    """Replace the choices without a signal, keeping the current one if it is still there."""
    texts, current = list(items), combo.currentText()
    if texts != [combo.itemText(i) for i in range(combo.count())]:
        was_blocked = combo.blockSignals(True)
        combo.clear()
        combo.addItems(texts)
        combo.setCurrentText(current)
        combo.blockSignals(was_blocked)


def row(*items: Item, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, margin)


def column(*items: Item, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, margin)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


def splitter(name: str, *panes: tuple[QWidget, int], grow: int) -> QSplitter:
    """Panes side by side with their first widths; the window remembers the widths by `name`."""
    widget = QSplitter()
    widget.setObjectName(name)
    widget.setChildrenCollapsible(False)
    widget.setHandleWidth(8)
    for pane, _ in panes:
        widget.addWidget(pane)
    widget.setStretchFactor(grow, 1)
    widget.setSizes([scaled(width) for _, width in panes])
    return widget


def clear(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)


def _fill[Box: QBoxLayout](layout: Box, items: Iterable[Item], margin: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


class Flow(QLayout):
    """Left to right, wrapping onto further lines, so that a bar of controls never widens the window."""

    _GAP = QSize(14, 4)

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self._items: list[QLayoutItem] = []

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((box.bottom() + 1 for box in self._boxes(width)), default=0)

    def minimumSize(self) -> QSize:
        return QSize(0, self.heightForWidth(10**6))

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(10**6))

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        spare = max(area.height() - self.heightForWidth(area.width()), 0)
        for item, box in zip(self._items, self._boxes(area.width()), strict=True):
            item.setGeometry(box.translated(area.left(), area.top() + spare // 2))

    def _boxes(self, width: int) -> list[QRect]:
        sizes = [item.sizeHint() for item in self._items]
        height, x, y, boxes = max((size.height() for size in sizes), default=0), 0, 0, []
        for size in sizes:
            if x and x + size.width() > width:
                x, y = 0, y + height + self._GAP.height()
            boxes.append(QRect(x, y, min(size.width(), width), height))
            x += size.width() + self._GAP.width() * bool(size.width())
        return boxes

"""The keyboard's focus: the order in which Tab moves it, and what is being typed where it is."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLayout, QWidget


def finish_typing() -> None:
    """Make the field that has the focus hand over what has been typed, as it does on losing it."""
    if (focused := QApplication.focusWidget()) is not None:
        focused.clearFocus()
        if focused.isVisible():
            focused.setFocus()


def move_focus(within: QWidget, forwards: bool) -> bool:
    """In the order of the layout. Qt's is that in which widgets were made, and forms are made again and again."""
    stops, focused = list(_stops(within)), QApplication.focusWidget()
    for at, stop in enumerate(stops):
        if focused is not None and stop.isAncestorOf(focused):
            reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
            stops[(at + (1 if forwards else -1)) % len(stops)].setFocus(reason)
            return True
    return False


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if not (widget.isVisible() and widget.isEnabled()) or widget.isWindow():
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
        yield widget
    elif (layout := widget.layout()) is not None:
        yield from _stops_in(layout)
    else:
        children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        for child in sorted(children, key=lambda child: (child.y(), child.x())):
            yield from _stops(child)


def _stops_in(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if (widget := item.widget()) is not None:
            yield from _stops(widget)
        elif (inner := item.layout()) is not None:
            yield from _stops_in(inner)

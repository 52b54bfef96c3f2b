"""The keyboard's focus: the order in which Tab moves it, and what is being typed where it is."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget


def finish_typing() -> None:
    """Make the field that has the focus hand over what has been typed, as it does on losing it."""
    if (focused := QApplication.focusWidget()) is not None:
        focused.clearFocus()
        if focused.isVisible():
            focused.setFocus()


class PendingEdit(QTimer):
    """An edit of a list's or table's item, made once the view has finished with the item.

    Call `make` as the item's editor closes. Any later, and a save could miss the edit, or another model get it.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, singleShot=True, interval=0)
        self._edit: Callable[[], object] | None = None
        self.timeout.connect(self.make)

    def hold(self, edit: Callable[[], object]) -> None:
        self._edit = edit
        self.start()

    def make(self) -> None:
        edit, self._edit = self._edit, None
        if edit:
            edit()


def move_focus(within: QWidget, forwards: bool) -> bool:
    """In reading order. Qt's is the order in which widgets were made, and forms are made again and again."""
    focused = QApplication.focusWidget()
    if focused is None or not focused.isVisible():  # Qt also asks while it is taking a widget away
        return False
    stops = list(_stops(within))
    for at, stop in enumerate(stops):
        if stop.isAncestorOf(focused):
            reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
            stops[(at + (1 if forwards else -1)) % len(stops)].setFocus(reason)
            return True
    return False


def _stops(widget: QWidget) -> Iterator[QWidget]:
    """By position and not through the layouts, whose items can be deleted without PySide's knowing."""
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
        yield widget
        return
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    shown = (child for child in children if child.isVisible() and child.isEnabled() and not child.isWindow())
    lines: list[list[QWidget]] = []
    for child in sorted(shown, key=QWidget.y):
        if not lines or child.geometry().center().y() > max(each.geometry().bottom() for each in lines[-1]):
            lines.append([])
        lines[-1].append(child)
    for line in lines:
        for child in sorted(line, key=QWidget.x):
            yield from _stops(child)

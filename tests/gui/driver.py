"""Use the window as a person would: by clicks and keys on its real widgets."""

import time

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog, QStyle

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, window, monkeypatch=None):
        self.window, self.monkeypatch = window, monkeypatch

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def document(self):
        return self.workspace.document

    @property
    def result(self):
        return self.workspace.runs.result(self.document.current)

    def wait(self, condition, seconds=240):
        """Generous, since a first use compiles kernels."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the window never got there"
            QApplication.processEvents()
            time.sleep(0.002)

    def settle(self):
        """Wait until nothing has been running for a few turns of the event loop."""
        calm = []

        def quiet():
            busy = self.window.opener.busy or (self.workspace is not None and self.workspace.busy)
            calm[:] = [] if busy else [*calm, True]
            return len(calm) > 6

        self.wait(quiet)

    def open(self, path):
        self.window.open(path)
        self.settle()

    def example(self, name="monetary-policy"):
        self.click(self.window.gallery.cards[name])

    def choose_file(self, path):
        """What the system's next file dialogs will answer."""
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (str(path), ""))

    def tab(self, title):
        bar = self.workspace.tabs.tabBar()
        self.click(bar, bar.tabRect([bar.tabText(at) for at in range(bar.count())].index(title)).center())
        return self.workspace.tabs.currentWidget().layout().itemAt(0).widget()

    def click(self, widget, at=None, settle=True):
        assert widget.isVisible()
        if at is None:
            at = QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else widget.rect().center()
        QTest.mouseClick(widget, LEFT, pos=at)
        if settle:
            self.settle()

    def click_item(self, view, text):
        item = next(view.item(at) for at in range(view.count()) if view.item(at).text().strip() == text)
        view.scrollToItem(item)
        self.click(view.viewport(), view.visualItemRect(item).center())

    def click_chart(self, chart, panel, x, settle=True):
        self.click(chart.surface, chart.point(panel, x), settle)

    def drag_chart(self, chart, panel, first, last):
        QTest.mousePress(chart.surface, LEFT, pos=chart.point(panel, first))
        QTest.mouseMove(chart.surface, chart.point(panel, last))
        QTest.mouseRelease(chart.surface, LEFT, pos=chart.point(panel, last))
        self.settle()

    def type(self, widget, text):
        """Replace a field's text and press Enter."""
        assert widget.isVisible()
        widget.setFocus()
        widget.selectAll()
        QTest.keyClick(widget, Qt.Key.Key_Delete)
        QTest.keyClicks(widget, text)
        QTest.keyClick(widget, Qt.Key.Key_Return)
        self.settle()

    def pick(self, combo, text):
        """Open a combo box and click an entry."""
        assert combo.isVisible()
        arrow = combo.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent) // 2
        QTest.mouseClick(combo, LEFT, pos=QPoint(combo.width() - arrow, combo.height() // 2))
        view, index = combo.view(), combo.model().index(combo.findText(text), 0)
        assert index.isValid(), f"{text!r} is not on offer"
        view.setCurrentIndex(index)
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.settle()

    def keys(self, sequence):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window, sequence)
        self.settle()

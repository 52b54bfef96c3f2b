"""The manual's window: contents, search and the page."""

from pathlib import PurePosixPath

from PySide6.QtCore import QEvent, Qt, QTimer, QUrl
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from wold.gui.help.page_view import PageView
from wold.gui.help.pages import Section, anchor, read_pages, search
from wold.gui.widgets import Message, button, column, panel, row, splitter, tooltip

_TARGET = Qt.ItemDataRole.UserRole
_Key = QKeySequence.StandardKey


def show_manual(parent: QWidget, page: str = "") -> Manual:
    """Open the manual at a page of docs/, such as "data" or "data#dates". One window serves every call."""
    manual = parent.window().findChild(Manual) or Manual(parent.window())
    manual.search.clear()
    manual.setWindowState(manual.windowState() & ~Qt.WindowState.WindowMinimized)
    manual.show()
    manual.go(page)
    manual.raise_()
    manual.activateWindow()
    return manual


class Manual(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Wold manual")
        self.pages, self.page = read_pages(), ""
        self._earlier: list[tuple[str, int]] = []  # pages, and how far each was scrolled
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.contents = QTreeWidget()
        self.contents.setHeaderHidden(True)
        self.view, self.message = PageView(), Message("muted")
        self.back = button("← Back", self._go_back, "Alt+Left")
        self.back.setShortcut(QKeySequence(_Key.Back))
        side = panel(column(row((self.search, 1), self.back), self.message, (self.contents, 1)))
        self.setLayout(column(splitter("", (side, 310), (self.view, 770), grow=1), margin=8))
        self.resize(1100, 700)

        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._next_match)
        self.contents.currentItemChanged.connect(self._chosen)
        self.contents.itemClicked.connect(self._chosen)
        self.view.anchorClicked.connect(self._follow)
        for keys, action in (
            (_Key.Find, self._start_search),
            (_Key.Close, self.close),
            (_Key.Cancel, self.close),
            (_Key.ZoomIn, lambda: self._zoom(1)),
            (_Key.ZoomOut, lambda: self._zoom(-1)),
        ):
            QShortcut(keys, self).activated.connect(action)
        self._list()

    def go(self, target: str) -> None:
        page, _, heading = target.partition("#")
        page = page if page in self.pages else next(iter(self.pages))
        here = (self.page, self.view.verticalScrollBar().value())
        self._show(page)
        self.view.scroll_to(heading)
        self.view.highlight(self._words())
        if here[0] and here != (page, self.view.verticalScrollBar().value()):
            self._earlier.append(here)
        self.back.setEnabled(bool(self._earlier))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            QTimer.singleShot(0, self, self._redraw)

    def _show(self, page: str, scrolled: int = 0) -> None:
        self.page = page
        self.view.show_markdown(self.pages[page].markdown)
        self.view.document().size()
        self.view.verticalScrollBar().setValue(scrolled)
        self._mark_page()

    def _redraw(self) -> None:
        self._show(self.page, self.view.verticalScrollBar().value())

    def _zoom(self, points: int) -> None:
        self.view.zoomIn(points)
        self._redraw()

    def _go_back(self) -> None:
        self._show(*self._earlier.pop())
        self.back.setEnabled(bool(self._earlier))

    def _words(self) -> list[str]:
        return self.search.text().lower().split()

    def _list(self) -> None:
        """The contents, or the sections that match the search."""
        words = self._words()
        self.contents.blockSignals(True)
        self.contents.clear()
        if words:
            for section in search(self.pages.values(), words):
                item = _item(section, f"{section.heading}\n    in {self.pages[section.page].title}")
                item.setToolTip(0, tooltip(section.excerpt(words[0])))
                self.contents.addTopLevelItem(item)
        else:
            for page in self.pages.values():
                item = _item(page.sections[0], page.title)
                item.setToolTip(0, tooltip(page.title))
                item.addChildren([_item(section, section.heading) for section in page.sections[1:]])
                self.contents.addTopLevelItem(item)
        self.contents.setRootIsDecorated(not words)
        self.contents.blockSignals(False)
        self.message.say("" if self.contents.topLevelItemCount() else "No section has all of these words.")
        self.view.setExtraSelections([])
        self._mark_page()

    def _mark_page(self) -> None:
        current = self.contents.currentItem()
        if (
            not self.page
            or self._words()
            or (current and current.data(0, _TARGET).startswith(f"{self.page}#"))
        ):
            return
        item = self.contents.topLevelItem(list(self.pages).index(self.page))
        assert item is not None
        self.contents.blockSignals(True)
        self.contents.collapseAll()
        self.contents.setCurrentItem(item)
        item.setExpanded(True)
        self.contents.blockSignals(False)

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _next_match(self) -> None:
        if count := self.contents.topLevelItemCount():
            following = (self.contents.currentIndex().row() + 1) % count
            self.contents.setCurrentIndex(self.contents.model().index(following, 0))

    def _chosen(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            item.setExpanded(True)
            self.go(item.data(0, _TARGET))

    def _follow(self, link: QUrl) -> None:
        page = PurePosixPath(link.path()).stem or self.page
        if link.isRelative() and page in self.pages:
            self.go(f"{page}#{link.fragment()}")
        else:  # Wold opens no network connection
            self.message.say(f"That link leads outside the manual: {link.toString()}")


def _item(section: Section, text: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem([text])
    item.setData(0, _TARGET, f"{section.page}#{anchor(section.heading)}")
    return item

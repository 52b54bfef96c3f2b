"""Each restriction read back as a sentence, with how often it holds."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from wold.core.errors import InputError
from wold.core.identification.diagnosis import Conflict
from wold.core.results.shapes import Shape
from wold.gui.outputs import Feed
from wold.gui.runs import Runs
from wold.gui.theme import theme


class Readback(QTreeWidget):
    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.setAccessibleName("The restrictions in words")
        self.setHeaderLabels(["In words", "Holds in"])
        self.headerItem().setToolTip(1, "The share of draws that satisfy this restriction, taken on its own")
        self.setRootIsDecorated(False)
        self.setWordWrap(True)
        self.setAlternatingRowColors(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.header().sectionResized.connect(self._fit_rows)
        self._sentences: Sequence[str] = ()
        self._rates: dict[str, float] = {}
        self._conflict: Conflict | None = None
        self.feed = Feed(runs, self, "restrictions")
        self.feed.arrived.connect(self._show_rates)

    def show_sentences(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences
        self._fill()

    def show_error(self, error: InputError | None) -> None:
        self._conflict = error if isinstance(error, Conflict) else None
        self._fill()

    def _show_rates(self, shapes: Mapping[str, Shape]) -> None:
        self._rates = _rates(next(iter(shapes.values())))
        self._fill()

    def _fill(self) -> None:
        rates = _rates(self._conflict.table) if self._conflict else {} if self.feed.stale else self._rates
        scrolled = self.verticalScrollBar().value()
        self.clear()
        for position, sentence in enumerate(self._sentences):
            rate = rates.get(sentence, float("nan"))
            item = QTreeWidgetItem(self, [sentence, f"{100 * rate:.3g}%" if rate >= 0 else ""])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if self._conflict and position in self._conflict.positions:
                item.setForeground(0, theme().colour("error"))
        self._fit_rows()
        self.verticalScrollBar().setValue(scrolled)

    def _fit_rows(self) -> None:
        """A tree wraps its text, but does not make its rows taller to match."""
        width = self.columnWidth(0) - 28  # margins, and a scroll bar that may yet appear
        for item in filter(None, map(self.topLevelItem, range(self.topLevelItemCount()))):
            box = self.fontMetrics().boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, item.text(0))
            item.setSizeHint(0, QSize(width, box.height() + 6))


def _rates(table: Shape) -> dict[str, float]:
    frame = table.frame()
    return dict(zip(frame["sentence"], frame["pass_rate"], strict=True))

"""Each restriction read back as a sentence, with how often it holds."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.diagnosis import Conflict
from wold.core.identification.restrictions import Restriction
from wold.core.results.shapes import Shape
from wold.gui.outputs import Feed
from wold.gui.runs import Runs
from wold.gui.theme import theme
from wold.gui.widgets import tooltip

Rates = dict[str, float]  # by sentence
_MEANING = (
    "Of the draws that satisfy all the other restrictions, the share that satisfy this one too. Near 100%, it "
    "adds nothing to them; the lower it is, the more of the identifying it does."
)


class Readback(QTreeWidget):
    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.setAccessibleName("The restrictions in words")
        self.setHeaderLabels(["In words", "Passes"])
        self.setRootIsDecorated(False)
        self.setWordWrap(True)
        self.setAlternatingRowColors(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.header().sectionResized.connect(self._fit_rows)
        self._assumptions: Assumptions | None = None
        self._conflict: Conflict | None = None
        self.feed = Feed(runs, self, "restrictions")
        for signal in (self.feed.arrived, self.feed.failed, self.feed.emptied):
            signal.connect(self._fill)

    def show_assumptions(self, assumptions: Assumptions | None) -> None:
        self._assumptions = assumptions
        self._fill()

    def show_error(self, error: InputError | None) -> None:
        self._conflict = error if isinstance(error, Conflict) else None
        self._fill()

    def _known_rates(self) -> Rates:
        if self._conflict:
            return _rates(self._conflict.table, "pass_rate")
        table = None if self.feed.stale else self.feed.shapes.get(self.feed.runs.document.current)
        return {} if table is None else _rates(table, "given_others")

    def _fill(self) -> None:
        rates, scrolled = self._known_rates(), self.verticalScrollBar().value()
        self.clear()
        self.headerItem().setText(1, "Passes\nalone" if self._conflict else "Passes, given\nthe others")
        for position, restriction in enumerate(self._assumptions.restrictions if self._assumptions else ()):
            item = QTreeWidgetItem(self, [restriction.sentence, self._verdict(restriction, rates)])
            item.setToolTip(1, "" if self._conflict else tooltip(_MEANING))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if self._conflict and position in self._conflict.positions:
                item.setForeground(0, theme().colour("error"))
        self._fit_rows()
        self.verticalScrollBar().setValue(scrolled)

    def _verdict(self, restriction: Restriction, rates: Rates) -> str:
        if restriction.sign == 0:
            return "built in"
        if self._assumptions and self._assumptions.only_orients(restriction):
            return "sets the sign"
        rate = rates.get(restriction.sentence, math.nan)
        return "" if math.isnan(rate) else f"{rate:.0%}" if rate >= 0.01 else "under 1%"

    def _fit_rows(self) -> None:
        """A tree wraps its text, but does not make its rows taller to match."""
        width = self.columnWidth(0) - 28  # margins, and a scroll bar that may yet appear
        for item in filter(None, map(self.topLevelItem, range(self.topLevelItemCount()))):
            box = self.fontMetrics().boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, item.text(0))
            item.setSizeHint(0, QSize(width, box.height() + 6))


def _rates(table: Shape, column: str) -> Rates:
    frame = table.frame()
    return dict(zip(frame["sentence"], frame[column], strict=True))

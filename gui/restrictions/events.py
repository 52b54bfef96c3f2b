"""Narrative events: picked by date, from a list or on the chart of the shock."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wold.core.language.tree import quoted
from wold.core.results.shapes import Bands, Shape
from wold.gui.forms.editors import compact_combo
from wold.gui.outputs import Feed
from wold.gui.plots.bands import bands_chart, nearest
from wold.gui.plots.chart import Chart, Panel
from wold.gui.plots.chart_view import ChartView
from wold.gui.runs import Runs
from wold.gui.widgets import Flow, button, column, label, panel, row, set_items

CLAIMS = {
    "was positive": "shock({shock}, {dates}) > 0",
    "was negative": "shock({shock}, {dates}) < 0",
    "was the largest driver of": "largest({variable}, {shock}, {dates})",
    "outweighed all others in": "overwhelming({variable}, {shock}, {dates})",
    "was the smallest driver of": "smallest({variable}, {shock}, {dates})",
    "was negligible in": "negligible({variable}, {shock}, {dates})",
}
_HINT = "Click a date, or drag across several, then choose what happened and add it."


class Events(QWidget):
    added = Signal(str)

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.shock, self.claim, self.variable = compact_combo(), compact_combo(), compact_combo()
        self.first, self.last = compact_combo(editable=True), compact_combo(editable=True)
        for combo, name in (
            (self.shock, "Shock"),
            (self.claim, "Claim"),
            (self.variable, "Variable"),
            (self.first, "Date"),
            (self.last, "Last date"),
        ):
            combo.setAccessibleName(name)
        self.claim.addItems(list(CLAIMS))
        self.claim.setMinimumContentsLength(20)
        self.variable.setMinimumContentsLength(12)
        self.claim.currentTextChanged.connect(
            lambda claim: self.variable.setVisible("{variable}" in CLAIMS[claim])
        )
        self.add = button("Add event", self._add)
        self.add.setEnabled(False)
        self.first.currentTextChanged.connect(lambda date: self.add.setEnabled(bool(date.strip())))
        self.chart = ChartView(picking=True)
        self.chart.clicked.connect(lambda index, x: self._pick(index, x, x))
        self.chart.dragged.connect(self._pick)
        self._bands: Bands | None = None
        self.feed = Feed(runs, self, "shocks")
        self.feed.arrived.connect(self._show_shocks)
        self.feed.emptied.connect(self._say)
        self.feed.failed.connect(lambda error: self._say(error.message))
        runs.changed.connect(self._fade)
        sentence = Flow()
        for words in (
            (label("In"), self.first, label("to"), self.last),
            (self.shock, self.claim, self.variable),
            (self.add,),
        ):
            sentence.addWidget(panel(row(*words)))
        self.setLayout(column(column(sentence, margin=6), (self.chart, 1)))
        self.variable.hide()

    def show_model(self, variables: Sequence[str], shocks: Sequence[str], dates: Sequence[str]) -> None:
        set_items(self.shock, shocks)
        set_items(self.variable, variables)
        for combo in (self.first, self.last):
            set_items(combo, ["", *dates])

    def _show_shocks(self, shapes: Mapping[str, Shape]) -> None:
        bands = next(iter(shapes.values()))
        assert isinstance(bands, Bands)
        self._bands, chart = bands, bands_chart({"": bands})
        chart.note, chart.numbers = _HINT, bands.frame
        self.chart.show_chart(chart)
        self._fade()

    def _say(self, text: str) -> None:
        self.chart.show_chart(Chart("", 0, lambda index: Panel("", []), note=text))

    def _fade(self) -> None:
        self.chart.set_faded(self.feed.stale)

    def _pick(self, index: int, first: float, last: float) -> None:
        assert self._bands is not None
        dates = [self._bands.x.names[nearest(self._bands.x, x)] for x in (first, last)]
        self.shock.setCurrentText(self._bands.panels[0].names[index])
        self.first.setCurrentText(dates[0])
        self.last.setCurrentText(dates[1] if dates[1] != dates[0] else "")

    def _add(self) -> None:
        dates = "..".join(
            dict.fromkeys(text for combo in (self.first, self.last) if (text := combo.currentText().strip()))
        )
        names = {"shock": quoted(self.shock.currentText()), "variable": quoted(self.variable.currentText())}
        self.added.emit(CLAIMS[self.claim.currentText()].format(dates=dates, **names))

"""Show any result shape, as its chart or as its numbers."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from wold.core.results.shapes import Shape
from wold.core.study.export.tables import stacked
from wold.gui.plots.chart_view import ChartView
from wold.gui.plots.charts import chart_of
from wold.gui.plots.table_view import TableView
from wold.gui.widgets import Message, column, label, panel


class ShapeView(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shapes: Mapping[str, Shape] = {}
        self.as_table = False
        self.charts, self.table = ChartView(), TableView()
        self.message, self._note = label(role="muted", wrap=True), Message("muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(24)
        self._title = Message("heading")
        self._table_page = panel(column(self._title, (self.table, 1000), self._note, None, margin=10))
        self.setProperty("role", "paper")
        for page in (self.message, self.charts, self._table_page):
            self.addWidget(page)

    def say(self, text: str) -> None:
        self.shapes = {}
        self.message.setText(text)
        self.setCurrentWidget(self.message)

    def show_shapes(self, shapes: Mapping[str, Shape]) -> None:
        """One shape, or the same output of several models by their names."""
        self.shapes = shapes
        if not self.as_table and (chart := chart_of(shapes)):
            self.charts.show_chart(chart)
            self.setCurrentWidget(self.charts)
        else:
            main = next(iter(shapes.values()))
            self.table.show_frame(stacked(shapes), main.title, main.note)
            self.table.setMaximumHeight(self.table.full_height)  # so that the note follows its last row
            self._title.say(main.title)
            self._note.say(main.note if len(self.table.frame) else f"There are none. {main.note}")
            self.setCurrentWidget(self._table_page)

    def set_as_table(self, as_table: bool) -> None:
        self.as_table = as_table
        if self.shapes:
            self.show_shapes(self.shapes)

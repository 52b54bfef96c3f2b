"""Choose a chart's size and texts, see it as it will be, and copy or save it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace
from wold.core.study.export.formats import CHARTS
from wold.core.study.export.tables import write_table
from wold.gui.export.charts import Layout, Look, texts_of
from wold.gui.export.waiting import ask_where, in_background, window_of
from wold.gui.forms.form import Form
from wold.gui.jobs import Background, Report
from wold.gui.plots.chart import Chart
from wold.gui.widgets import Message, button, column, label, panel, row


class ChartDialog(QDialog):
    _last = Look()  # its size serves the next chart too, so that a paper's figures match

    def __init__(self, chart: Chart, zoom: tuple[float, float], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export chart")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.chart, self._zoom, self._size = chart, zoom, self._last
        self.form, self.title, self.note = Form(Look), QLineEdit(chart.title), QPlainTextEdit()
        self.form.show_settings(self._size, {})
        self.note.setPlainText(chart.note)
        self.note.setTabChangesFocus(True)
        self.note.setFixedHeight(4 * self.fontMetrics().height())
        self._originals = texts_of(chart)
        self.texts = QTableWidget(len(self._originals), 1)
        self.texts.setHorizontalHeaderLabels(["Other texts (click one and type)"])
        self.texts.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.texts.verticalHeader().hide()
        self.texts.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.texts.setTabKeyNavigation(False)
        self._items = [QTableWidgetItem(text) for text in self._originals]
        for at, item in enumerate(self._items):
            self.texts.setItem(at, 0, item)
        self.numbers = QCheckBox("Save its numbers beside it, for Excel")
        self.numbers.setEnabled(chart.numbers is not None)
        self.preview, self.measures, self.message = label(), label(role="muted"), Message()
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.copy, self.save = button("Copy", self._copy), button("Save…", self._save, "As PNG, SVG or PDF.")
        close = button("Close", self.reject)
        for each in (self.copy, self.save, close):
            each.setAutoDefault(False)  # Enter belongs to the fields
        fields = QFormLayout()
        fields.addRow("Title", self.title)
        fields.addRow("Note", self.note)
        left = panel(column(self.form, fields, (self.texts, 1), self.numbers))
        left.setFixedWidth(330)
        buttons = row(self.measures, None, self.copy, self.save, close)
        self.setLayout(column((row(left, (self.preview, 1)), 1), self.message, buttons, margin=10))
        self.resize(1040, 620)
        self.background, self._soon = Background(self), QTimer(self, singleShot=True, interval=60)
        self._soon.timeout.connect(self._draw)
        self.form.edited.connect(self._resize)
        for edited in (self.title.textChanged, self.note.textChanged, self.texts.itemChanged):
            edited.connect(lambda *_: self._soon.start())

    @property
    def look(self) -> Look:
        texts = zip(self._originals, (item.text() for item in self._items), strict=True)
        return replace(self._size, title=self.title.text(), note=self.note.toPlainText(), rename=dict(texts))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._soon.start()

    def _resize(self, size: Look) -> None:
        self._size = ChartDialog._last = size
        self.form.show_settings(size, {})
        self._soon.start()

    def _draw(self) -> None:
        chart, look, zoom = self.chart, self.look, self._zoom
        ratio, room = self.devicePixelRatioF(), self.preview.size()

        def draw(workers: Workers, report: Report) -> tuple[QImage, str]:
            layout = Layout(chart, look, zoom)
            dpi = 2.54 * ratio * min(room.width() / layout.width, room.height() / layout.height)
            return layout.image(dpi), f"{layout.width:.1f} × {layout.height:.1f} cm"

        def show(drawn: tuple[QImage, str]) -> None:
            drawn[0].setDevicePixelRatio(ratio)
            self.preview.setPixmap(QPixmap.fromImage(drawn[0]))
            self.measures.setText(drawn[1])
            self.message.say("")

        self.background.start(draw, show, self._fail)

    def _fail(self, error: InputError) -> None:
        self.message.say(str(error))

    def _finish(self, make: Callable[[Layout], object], then: Callable[[Any], object]) -> None:
        chart, look, zoom = self.chart, self.look, self._zoom

        def done(outcome: object) -> None:
            then(outcome)
            self.accept()

        in_background(self, "Drawing…", lambda *_: make(Layout(chart, look, zoom)), done, self._fail)

    def _copy(self) -> None:
        self.copy.setFocus()  # takes in whatever is being typed
        self._finish(Layout.image, QApplication.clipboard().setImage)

    def _save(self) -> None:
        self.save.setFocus()
        numbers, status = self.chart.numbers if self.numbers.isChecked() else None, window_of(self).status
        try:
            if (path := ask_where(self, "Export chart", self.title.text() or "chart", CHARTS)) is None:
                return
            beside = path.with_name(f"{path.name}.xlsx")  # a name that no workbook of the user's will have
        except InputError as error:
            self._fail(error)
            return

        def write(layout: Layout) -> None:
            layout.save(path)
            if numbers:
                write_table(numbers(), beside, layout.chart.title, layout.chart.note)

        self._finish(write, lambda _: status.say(f"Saved {path.name}"))

"""The searchable list of a study's series, each with a bar for its span and gaps."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QObject,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from wold.core.data.periods import Frequency
from wold.core.data.series import Series
from wold.core.data.study_data import Catalogue
from wold.core.errors import listing
from wold.gui.data.grid import TOP, Index
from wold.gui.data.preview import matching
from wold.gui.theme import theme
from wold.gui.widgets import column, scaled, tooltip

_Role = Qt.ItemDataRole


def frequency_text(frequency: Frequency) -> str:
    return "daily (Monday to Friday)" if frequency is Frequency.WEEKDAILY else frequency.value


def span_text(series: Series) -> str:
    if (span := series.span) is None:
        return "No values"
    gaps = [str(first) if first == last else f"{first} to {last}" for first, last in series.gaps]
    missing = f"; missing in {listing(gaps, most=3)}" if gaps else ""
    return f"{span[0]} to {span[1]}, {frequency_text(series.frequency)}{missing}"


class _Model(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.dataset = Catalogue()
        self.names: list[str] = []
        self.years = 0.0, 1.0

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.names)

    def columnCount(self, parent: Index = TOP) -> int:
        return 3

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        name = self.names[index.row()]
        series, formula = self.dataset.get(name), self.dataset.formulas.get(name)
        if role == _Role.DisplayRole:
            meaning = f"= {formula}" if formula is not None else series.title if series else ""
            return (name, meaning, "")[index.column()]
        if role == _Role.ForegroundRole:
            return theme().colour("error" if series is None else "muted" if index.column() else "ink")
        if role == _Role.ToolTipRole and series:
            return tooltip("\n".join(filter(None, [name, series.title, series.units, span_text(series)])))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            first, last = self.years
            years = f"{int(first)}–{int(last - 1e-6)}" if first else "Span"
            return ("Series", "Title or formula", years)[section]
        return None


class _SpanBar(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _Model)
        series = model.dataset.get(model.names[index.row()])
        if series is None or (span := series.span) is None:
            return
        undated = series.frequency is Frequency.UNDATED
        low, high = (series.start.position, (series.end + 1).position) if undated else model.years
        box = QRectF(option.rect).adjusted(4, 0, -4, 0)
        gaps = [(a, b) for a, b in series.gaps if not (series.frequency.by_day and b - a < 6)]
        painter.fillRect(
            QRectF(box.left(), box.center().y() - 3, box.width(), 6), theme().colour("muted", 0.15)
        )
        for (first, last), ink in [
            (span, "paper" if option.state & QStyle.StateFlag.State_Selected else 5),
            *((gap, 1) for gap in gaps[:200]),
        ]:
            left, right = (box.width() * (p.position - low) / (high - low) for p in (first, last + 1))
            bar = QRectF(box.left() + left, box.center().y() - 3, max(right - left, 2), 6)
            painter.fillRect(bar, theme().colour(ink))


class SeriesList(QWidget):
    changed = Signal()  # the selection, or what the search finds

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self._texts: dict[str, str] = {}
        self.search = QLineEdit(placeholderText="Search names, titles and formulas", clearButtonEnabled=True)
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setTabKeyNavigation(False)
        view.setModel(self._model)
        view.setItemDelegateForColumn(2, _SpanBar(view))
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(0, scaled(150))
        header.resizeSection(2, scaled(84))
        self.search.textChanged.connect(lambda: self._list(self.selected))
        view.selectionModel().selectionChanged.connect(lambda: self.changed.emit())
        self.setLayout(column(self.search, (view, 1)))

    @property
    def listed(self) -> list[str]:
        return self._model.names

    @property
    def selected(self) -> list[str]:
        selection = self.view.selectionModel().selection()
        parts = [selection.at(at) for at in range(selection.count())]
        return [
            self.listed[at]
            for at in sorted({at for part in parts for at in range(part.top(), part.bottom() + 1)})
        ]

    def show_dataset(self, dataset: Catalogue) -> None:
        """Formulas come first, as they are what the study uses."""
        if dataset is self._model.dataset:
            return
        self._model.dataset = dataset
        self._texts = {name: f"{name} {formula}" for name, formula in dataset.formulas.items()}
        for name, series in dataset.series.items():
            in_file = dataset.origins[name][1] if name in dataset.origins else ""
            self._texts[name] = f"{self._texts.get(name, name)} {series.title} {series.units} {in_file}"
        self._texts = {name: text.casefold() for name, text in self._texts.items()}
        ranges = {
            (s.start, len(s.values)) for s in dataset.series.values() if s.frequency is not Frequency.UNDATED
        }
        years = [period.position for start, count in ranges for period in (start, start + count)]
        self._model.years = min(years, default=0.0), max(years, default=1.0)
        self._list(self.selected)

    def select(self, names: Sequence[str]) -> None:
        if not set(names) <= set(self.listed):
            self.search.clear()
        self._list(names)

    def _list(self, selected: Sequence[str]) -> None:
        model, scrolled = self._model, self.view.verticalScrollBar().value()
        was_blocked = self.blockSignals(True)
        model.beginResetModel()
        model.names = matching(self._texts, self.search.text())
        model.endResetModel()
        wanted = set(selected)
        rows = [at for at, name in enumerate(model.names) if name in wanted] or [0][: len(model.names)]
        selection = QItemSelection()
        for first, last in _runs(rows):
            selection.select(model.index(first, 0), model.index(last, 2))
        self.view.verticalScrollBar().setValue(scrolled)
        if rows:
            self.view.setCurrentIndex(model.index(rows[0], 0))
        self.view.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.blockSignals(was_blocked)
        self.changed.emit()


def _runs(rows: list[int]) -> list[tuple[int, int]]:
    among = set(rows)
    firsts, lasts = ([at for at in rows if at + step not in among] for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))

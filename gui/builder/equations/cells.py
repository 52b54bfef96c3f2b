"""What the builder's tables share: text cells, cells with a choice, and one signal for an edit."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError
from wold.gui.focus import PendingEdit
from wold.gui.theme import theme
from wold.gui.widgets import tooltip

_ROWS_AT_ONCE = 25
_INK = Qt.ItemDataRole.UserRole

Index = QModelIndex | QPersistentModelIndex
Column = tuple[str, int, str]
"""A title, a width (0 to fill), and a tooltip."""


class Inked(QStyledItemDelegate):
    """Looks a cell's colour up as it paints, so that it follows the theme."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, theme().colour(index.data(_INK) or "ink"))


class Chooser(Inked):
    def __init__(self, parent: QWidget, choices: Callable[[], Sequence[str]]) -> None:
        super().__init__(parent)
        self._choices = choices

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        combo = QComboBox(parent)
        combo.addItems(list(self._choices()))
        combo.view().setMinimumWidth(combo.sizeHint().width())
        combo.activated.connect(lambda: self.commitData.emit(combo))
        combo.activated.connect(lambda: self.closeEditor.emit(combo))
        return combo

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        editor.setCurrentText(index.data())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        model.setData(index, editor.currentText())


class Cells(QTableWidget):
    edited = Signal(object, str)  # the changed model, and what to call the step
    failed = Signal(str)

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        super().__init__(0, len(columns))
        self.settings, self._filling = ModelSettings(), False
        self.setAccessibleName(name)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setItemDelegate(Inked(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(self.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        self.horizontalHeader().setMinimumSectionSize(30)
        for at, (title, width, tip) in enumerate(columns):
            header = QTableWidgetItem(title)
            header.setToolTip(tooltip(tip))
            self.setHorizontalHeaderItem(at, header)
            self.setColumnWidth(at, width * self.fontMetrics().height() // 15)
            if not width:
                self.horizontalHeader().setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
        self._pending = PendingEdit(self)
        self.itemChanged.connect(self._changed)
        self._unfilled: Iterator[None] = iter(())
        self._later = QTimer(self, singleShot=True, interval=1)
        self._later.timeout.connect(self._fill_some)

    def fill_rows(self, fill: Callable[[int], None]) -> None:
        """The first rows now and the rest between events, as a large model has hundreds."""
        self._unfilled = map(fill, range(self.rowCount()))
        self._fill_some()

    def _fill_some(self) -> None:
        if len(list(islice(self._unfilled, _ROWS_AT_ONCE))) == _ROWS_AT_ONCE:
            self._later.start()

    def put(
        self,
        row: int,
        column: int,
        value: str | bool,
        *,
        editable: bool = True,
        ink: str = "ink",
        tip: str = "",
    ) -> None:
        self._filling = True
        if (item := self.item(row, column)) is None:
            self.setItem(row, column, item := QTableWidgetItem())
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if isinstance(value, bool):
            item.setCheckState(Qt.CheckState.Checked if value else Qt.CheckState.Unchecked)
            item.setFlags(flags | Qt.ItemFlag.ItemIsUserCheckable if editable else Qt.ItemFlag.NoItemFlags)
        else:
            item.setText(value)
            item.setFlags(flags | Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.ItemIsEnabled)
        item.setData(_INK, ink)
        item.setToolTip(tooltip(tip))
        self._filling = False

    def change(self, row: int, column: int, text: str, ticked: bool) -> tuple[ModelSettings, str]:
        """The model after this edit of a cell, and a name for the step."""
        raise NotImplementedError

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        self._pending.make()

    def _changed(self, item: QTableWidgetItem) -> None:
        if self._filling:
            return
        try:
            edit = self.change(
                item.row(), item.column(), item.text().strip(), item.checkState() == Qt.CheckState.Checked
            )
        except InputError as error:
            self.failed.emit(error.message)
        else:
            self._pending.hold(lambda: self.edited.emit(*edit))


def typed_number(text: str) -> float | None:
    try:
        number = float(text.replace("−", "-")) if text else None
    except ValueError:
        raise InputError(f"Expected a number, such as 0.5, not '{text}'.") from None
    if number is not None and not abs(number) < 1e300:
        raise InputError("Expected a finite number.")
    return number


def number_text(number: float | None) -> str:
    return "" if number is None else f"{number + 0.0:.6g}"

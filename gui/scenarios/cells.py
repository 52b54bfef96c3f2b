"""What the tab's tables share: cells that are picked from a list or typed, and a last row that adds one."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QAbstractTableModel, QLocale, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QComboBox,
    QLineEdit,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from wold.core.errors import InputError
from wold.gui.plots.table_view import Index
from wold.gui.scenarios.grid import read_number
from wold.gui.theme import theme
from wold.gui.widgets import tooltip
lazy from wold.gui.export.actions import export

UNITS = {
    "model": "As in the model",
    "level": "Level",
    "growth": "% on last period",
    "annualised": "% annualised",
    "year_on_year": "% year on year",
    "change": "Change",
    "change_on_year": "Change on year",
}
Role = Qt.ItemDataRole
_TOP = QModelIndex()


def decimal_comma() -> bool:
    return QLocale().decimalPoint() == ","


def number_text(value: float | None) -> str:
    return "" if value is None else f"{value:.12g}"


class Cells(QAbstractTableModel):
    """Shows settings, and never holds them: an edit is signalled, and comes back by way of the document."""

    edited = Signal(object, str)  # the new settings, and the name of the step to undo
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.headings: list[str] = []
        self.count = 0
        self.faults: dict[tuple[int, int], str] = {}

    def text(self, row: int, column: int) -> str:
        raise NotImplementedError

    def put(self, row: int, column: int, text: str) -> None:
        raise NotImplementedError

    def clear(self, cells: list[tuple[int, int]]) -> None:
        raise NotImplementedError

    def hint(self, row: int, column: int) -> str:
        """Shown faintly in an empty cell."""
        return ""

    def tip(self, row: int, column: int) -> str:
        return ""

    def choices(self, row: int, column: int) -> Mapping[str, str] | None:
        """The words for each value, if the cell is picked from a list."""
        return None

    def is_number(self, column: int) -> bool:
        return False

    def is_open(self, row: int, column: int) -> bool:
        return True

    def reshape(self, count: int, headings: list[str]) -> None:
        """Redraw, keeping the selection and any open editor unless the table's shape has changed."""
        if (count, headings) != (self.count, self.headings):
            self.beginResetModel()
            self.count, self.headings = count, headings
            self.endResetModel()
        elif count:
            self.dataChanged.emit(self.index(0, 0), self.index(count - 1, len(headings) - 1))

    def rowCount(self, parent: Index = _TOP) -> int:
        return self.count

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        return self.headings[section] if orientation == Qt.Orientation.Horizontal else self.text(section, 0)

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.is_open(index.row(), index.column())
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        at = index.row(), index.column()
        text = self.text(*at)
        match role:
            case Role.EditRole:
                return text
            case Role.DisplayRole:
                return (self.choices(*at) or {}).get(text, text) or self.hint(*at)
            case Role.ToolTipRole:
                return tooltip(self.faults.get(at) or self.tip(*at))
            case Role.ForegroundRole if not text:
                return theme().colour("muted", 0.85)
            case Role.BackgroundRole if at in self.faults:
                return theme().colour("error", 0.25)
            case Role.BackgroundRole if text and self.is_number(at[1]):
                return theme().colour("accent", 0.16)
            case Role.BackgroundRole if not self.is_open(*at):
                return theme().colour("window")
            case Role.TextAlignmentRole if self.is_number(at[1]):
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        try:
            if value != self.text(index.row(), index.column()):
                self.put(index.row(), index.column(), value)
        except InputError as error:
            self.refused.emit(error.message)
            return False
        return True


class _Delegate(QStyledItemDelegate):
    """A number takes effect as it is typed, and Escape puts the old one back."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        cells = index.model()
        assert isinstance(cells, Cells)
        if (choices := cells.choices(index.row(), index.column())) is not None:
            combo = QComboBox(parent)
            for value, words in choices.items():
                combo.addItem(words, value)
            combo.setMaxVisibleItems(20)
            combo.activated.connect(lambda: self._picked(combo))
            QTimer.singleShot(0, combo, combo.showPopup)
            return combo
        line = QLineEdit(parent)
        line.setFrame(False)
        line.setProperty("before", index.data(Role.EditRole))
        if cells.is_number(index.column()):
            line.setAlignment(Qt.AlignmentFlag.AlignRight)
            line.textEdited.connect(lambda text: self._typed(line, text))
        return line

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QComboBox):
            if not editor.view().isVisible():
                editor.setCurrentIndex(editor.findData(index.data(Role.EditRole)))
        elif isinstance(editor, QLineEdit) and not editor.isModified():
            editor.setText(index.data(Role.EditRole))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit):
            model.setData(index, editor.text())
        elif isinstance(editor, QComboBox) and editor.currentIndex() >= 0:
            model.setData(index, editor.currentData())

    def _picked(self, combo: QComboBox) -> None:
        self.commitData.emit(combo)
        self.closeEditor.emit(combo, QAbstractItemDelegate.EndEditHint.NoHint)

    def _typed(self, line: QLineEdit, text: str) -> None:
        with suppress(InputError):
            if read_number(text, decimal_comma()) is not None:
                self.commitData.emit(line)


class CellsView(QTableView):
    def __init__(self, cells: Cells) -> None:
        super().__init__()
        self.cells = cells
        cells.setParent(self)  # or the slots connected to it would keep a closed study alive
        self.setModel(cells)
        self.setItemDelegate(_Delegate(self))
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setHighlightSections(False)
        self.clicked.connect(self._open_list)
        self.horizontalScrollBar().valueChanged.connect(self._keep_names_in_sight)
        self._at = (0, 0)
        cells.modelAboutToBeReset.connect(self._remember)
        cells.modelReset.connect(self._restore)

    @property
    def selected(self) -> list[tuple[int, int]]:
        return sorted((index.row(), index.column()) for index in self.selectedIndexes())

    def width_of(self, column: int) -> int:
        cells = self.cells
        if cells.is_number(column):
            return self.fontMetrics().horizontalAdvance(max(cells.headings[column], "0000.00", key=len)) + 14
        texts = [cells.headings[column], *(cells.choices(0, column) or {}).values()]
        texts += [cells.index(row, column).data() for row in range(cells.count)]
        return min(max(map(self.fontMetrics().horizontalAdvance, texts)) + 24, 260)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.matches(QKeySequence.StandardKey.Delete) or event.key() == Qt.Key.Key_Backspace:
            self.cells.clear(self.selected)
        elif (
            enter and self.state() != QTableView.State.EditingState and self._is_editable(self.currentIndex())
        ):
            self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, action in self.commands().items():
            menu.addAction(text, action)
        menu.popup(event.globalPos())

    def commands(self) -> dict[str, Callable[[], None]]:
        return {
            "Clear\tDel": lambda: self.cells.clear(self.selected),
            "Remove row": lambda: self.cells.clear([(row, 0) for row, _ in self.selected]),
            "Export table…": lambda: export(self),
        }

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        before, index = editor.property("before"), self.currentIndex()
        super().closeEditor(editor, hint)
        if hint == QAbstractItemDelegate.EndEditHint.RevertModelCache and before is not None:
            self.cells.setData(index, before)

    def _keep_names_in_sight(self, scrolled: int) -> None:
        self.verticalHeader().setVisible(scrolled > self.columnWidth(0) / 2)

    def _is_editable(self, index: Index) -> bool:
        return bool(self.cells.flags(index) & Qt.ItemFlag.ItemIsEditable)

    def _open_list(self, index: QModelIndex) -> None:
        if self._is_editable(index) and self.cells.choices(index.row(), index.column()) is not None:
            self.edit(index)

    def _remember(self) -> None:
        self._at = max(self.currentIndex().row(), 0), max(self.currentIndex().column(), 0)

    def _restore(self) -> None:
        for column in range(len(self.cells.headings)):
            self.setColumnWidth(column, self.width_of(column))
        if self.hasFocus():
            self.setCurrentIndex(self.cells.index(min(self._at[0], self.cells.count - 1), self._at[1]))

"""The fields for one series: its name, formula, title and units."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QPushButton, QWidget

from wold.core.data.edits import renamed, with_label
from wold.core.data.functions import FUNCTIONS
from wold.core.data.names import free_name
from wold.core.data.study_data import Label
from wold.core.errors import InputError
from wold.core.settings import replace
from wold.core.study.study import Study
from wold.gui.data.usage import models_following
from wold.gui.document import Document
from wold.gui.widgets import Message, column, label


class SeriesEditor(QWidget):
    """Shows an existing series, or blank fields for a new one. `made` is told which series to show next."""

    def __init__(self, document: Document, made: Callable[[list[str]], object]) -> None:
        super().__init__()
        self._document, self._made = document, made
        self._current: str | None = None
        self._shown: list[str] = []
        self.name, self.formula, self.title, self.units = self._fields = [QLineEdit() for _ in range(4)]
        self.functions, self.message = QPushButton("Functions"), Message()
        menu = QMenu(self.functions)
        for name, function in FUNCTIONS.items():
            menu.addAction(f"{function.usage}\t{function.meaning}", partial(self._insert, name))
        self.functions.setMenu(menu)
        grid = QGridLayout()
        for at, (text, field) in enumerate(
            zip(
                ("Name", "=", "Units", "Title"),
                (self.name, self.formula, self.units, self.title),
                strict=True,
            )
        ):
            grid.addWidget(label(text), at // 2, at % 2 * 2)
            grid.addWidget(field, at // 2, at % 2 * 2 + 1, 1, 2 if field is self.title else 1)
            field.setAccessibleName("Formula" if field is self.formula else text)
            field.editingFinished.connect(self._finish)
        grid.addWidget(self.functions, 0, 4)
        grid.setColumnStretch(1, 2)
        grid.setColumnStretch(3, 4)
        self.setLayout(column(grid, self.message))

    def show_series(self, name: str | None) -> None:
        """What is being typed stays, unless the series or its definition has changed."""
        study, dataset = self._document.study, self._document.dataset
        series, own = dataset.get(name or ""), study.labels.get(name or "", Label())
        texts = [name or "", study.series.get(name or "", ""), own.title, own.units]
        if (name, texts) != (self._current, self._shown):
            self._current, self._shown = name, texts
            for field, text in zip(self._fields, texts, strict=True):
                field.setText(text)
                field.setCursorPosition(0)
            problem = next((p for p in dataset.problems if p.place == ("series", name)), None)
            self.message.say(problem.message if problem else "")
        origin = dataset.origins.get(name or "") if name not in study.series else None
        self.formula.setReadOnly(origin is not None)
        self.functions.setEnabled(origin is None)
        self.formula.setPlaceholderText(
            f"{origin[1]} in {origin[0].label}" if origin else "such as 100*log(gdp/pop)"
        )
        self.title.setPlaceholderText(series.label if series else "")
        self.units.setPlaceholderText(series.units if series else "")

    def start_new(self) -> None:
        self.show_series(None)
        self.name.setText(free_name("new", {*self._document.dataset, *self._document.study.series}))
        self.name.selectAll()
        self.name.setFocus()

    def _insert(self, function: str) -> None:
        self.formula.setFocus()
        self.formula.insert(f"{function}({self.formula.selectedText()})")
        self.formula.cursorBackward(False)

    def _finish(self) -> None:
        texts = [field.text().strip() for field in self._fields]
        if texts == self._shown and self._current in self._document.dataset:
            self.message.say("")
        if texts == self._shown or self.functions.hasFocus():
            return
        if self._current is None and not texts[1]:
            if self.name.hasFocus():
                self.formula.setFocus()
            return
        before = self._current
        try:
            study = self._edited(*texts)
        except InputError as error:
            self._refuse(error)
        else:
            self._document.edit_data(
                study, f"Edit {texts[0]}", self._refuse, lambda: self._done(texts[0], before)
            )

    def _done(self, name: str, before: str | None) -> None:
        self.message.say("")
        if name != before:
            self._made([name])

    def _edited(self, name: str, formula: str, title: str, units: str) -> Study:
        study, dataset, old = self._document.study, self._document.dataset, self._current
        if old is None and name in study.series:
            raise InputError(f"There is already a formula named {name}.")
        if old is not None and name != old:
            study = replace(
                renamed(study, dataset, old, name), models=models_following(self._document, {old: name})
            )
        if old is None or name in study.series:
            study = replace(study, series=study.series | {name: formula})
        return with_label(study, name, Label(title=title, units=units))

    def _refuse(self, error: InputError) -> None:
        own = error.place in ((), ("series", self.name.text().strip()))
        self.message.say(error.message if own else str(error))
        if own and error.column and self.formula.hasFocus():
            self.formula.setCursorPosition(error.column - 1)

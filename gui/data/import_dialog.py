"""The import dialog: what was recognised in a file, the questions it raises, and the means to correct it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QWidget

from wold.core.data.columns import file_series, names_for, renamed
from wold.core.data.periods import Frequency
from wold.core.data.reading.cells.sheet import Sheet
from wold.core.data.reading.interpreting import Reading, named_sheet
from wold.core.data.reading.reader import read
from wold.core.data.series import Series
from wold.core.data.source import Question, Source
from wold.core.errors import InputError
from wold.core.settings import fields, replace
from wold.gui.data.grid import Content, Grid, series_content
from wold.gui.data.preview import SeriesPicker, cell_content, legend
from wold.gui.data.series_list import frequency_text
from wold.gui.forms.editors import Choice, Typed
from wold.gui.forms.form import Form
from wold.gui.jobs import Background
from wold.gui.widgets import Message, button, clear, column, label, menu_text, panel, row, scaled, scrolling

_KEYS_IN_NOTES = re.compile(rf" \(({'|'.join(fields(Source))})\)")


@dataclass
class _Outcome:
    sheets: list[Sheet] = field(default_factory=list)
    reading: Reading | None = None
    series: list[Series] = field(default_factory=list)
    error: InputError | None = None


class ImportDialog(QDialog):
    """`check` runs in the background, and raises if the study cannot take the source as it stands."""

    imported = Signal(object)

    def __init__(
        self, parent: QWidget, source: Source, folder: Path, check: Callable[[Source], object] | None = None
    ) -> None:
        super().__init__(parent)
        self.source, self._folder, self._check = source, folder, check
        self._outcome, self._cells_read_with = _Outcome(), ("", "")
        self.loader = Background(self)
        self.summary, self.notes, self.problem = label("Reading…", "heading"), Message("muted"), Message()
        self.answers: dict[str, QPushButton] = {}
        self._answer_row = row()
        self.cells, self.table, self.picker, self.form = (
            Grid(),
            Grid(),
            SeriesPicker(self._picked),
            Form(Source),
        )
        self.form.edited.connect(self._edited)
        self.form.folds["cells"].toggled.connect(self._show_settings)  # folded fields are filled on opening
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self.confirm = buttons.addButton("Import", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._import)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.loader.stop)

        settings = scrolling(panel(column(self.form, None, margin=4)))
        settings.setFixedWidth(scaled(340))
        self.picker.setFixedWidth(scaled(230))
        views = column(
            row(label("In the file"), None, *legend()),
            (self.cells, 1),
            label("As Wold reads it"),
            (row(self.picker, (self.table, 1)), 1),
        )
        top = self.summary, self.notes, self.problem, self._answer_row
        self.setLayout(column(*top, (row((views, 1), settings), 1), buttons, margin=12))
        for other in self.findChildren(QPushButton):
            other.setAutoDefault(False)
        self.confirm.setDefault(True)
        self.cells.setFocus()
        self.setWindowTitle(f"Import {source.label}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(scaled(1120), scaled(660))
        self._read(source)

    def _edited(self, source: Source) -> None:
        same_series = all(
            getattr(source, key) == getattr(self.source, key) for key in ("sheet", "header", "layout")
        )
        self._read(source if same_series else replace(source, columns=(), names={}))

    def _picked(self) -> None:
        ticked = self.picker.ticked
        self._read(replace(self.source, columns=() if ticked == self.picker.names else tuple(ticked)))

    def _read(self, source: Source) -> None:
        self.source = source
        self.confirm.setEnabled(False)
        self._show_settings()
        splitting = (str(source.separator), source.encoding)
        known = self._outcome.sheets if splitting == self._cells_read_with else []
        folder, check = self._folder, self._check

        def work(*_: object) -> _Outcome:
            outcome = _Outcome(list(known))
            try:
                outcome.reading = read(source, folder, None if known else outcome.sheets)
                names = names_for(outcome.reading.block, source)
                outcome.series = [
                    renamed(s, names[s.name]) for s in file_series(outcome.reading.block, source)
                ]
                if check:
                    check(source)
            except InputError as error:
                outcome.error = error.with_traceback(None)
            return outcome

        def done(outcome: _Outcome) -> None:
            self._cells_read_with = splitting
            self._show(outcome)

        self.loader.start(work, done, lambda error: self._show(_Outcome(error=error)))

    def _show(self, outcome: _Outcome) -> None:
        self._outcome, reading = outcome, outcome.reading
        if reading:
            self.picker.offer([heading.name for heading in reading.block.headings], self.source.columns)
            if not self.picker.ticked:
                outcome.series, outcome.error = [], InputError("Tick at least one series.")
        self.picker.setEnabled(reading is not None)
        sheet = outcome.sheets[0] if outcome.sheets else None
        with suppress(InputError):
            sheet = named_sheet(
                outcome.sheets, reading.found.get("sheet", "") if reading else self.source.sheet or 1
            )
        self.cells.show_content(cell_content(sheet, reading.areas if reading else ()) if sheet else Content())
        self.table.show_content(series_content(outcome.series))
        self.summary.setText(_described(outcome.series) or self.source.label)
        self.notes.say(_KEYS_IN_NOTES.sub("", " ".join(reading.notes)) if reading else "")
        self._show_settings()
        self._show_problem(outcome.error)
        self.confirm.setEnabled(outcome.error is None)
        if self.focusWidget() in (None, self.cells):
            self.confirm.setFocus()

    def _show_settings(self) -> None:
        """Fields that are left blank show what was recognised."""
        reading, sheets = self._outcome.reading, [sheet.name for sheet in self._outcome.sheets]
        found = reading.found if reading else {}
        self.form.show_settings(self.source, {"sheet": sheets})
        for key, editor in self.form.editors.items():
            text = f"{found[key]} (recognised)" if found.get(key) and not getattr(self.source, key) else ""
            if isinstance(editor, Typed):
                editor.line.setPlaceholderText(text)
            elif isinstance(editor, Choice) and editor.field.optional and not editor.field.hint("blank"):
                editor.box.setItemText(0, text or "automatic")
        self.form.editors["sheet"].setEnabled(len(sheets) > 1)
        self.form.editors["start"].setEnabled(found.get("layout", "undated") == "undated")
        coded = reading is not None and any(heading.code for heading in reading.block.headings)
        self.form.editors["transform"].setVisible(coded or self.source.transform)

    def _show_problem(self, error: InputError | None) -> None:
        clear(self._answer_row)
        self.answers = {}
        text = error.message if error else ""
        if isinstance(error, Question):
            text = text[: text.rindex(" Set ")]
            for wording, value in error.answers.items():
                self.answers[wording] = button(menu_text(wording), partial(self._answer, error.key, value))
                self.answers[wording].setAutoDefault(False)
                self._answer_row.addWidget(self.answers[wording])
            self._answer_row.addStretch(1)
        self.problem.say(text.removeprefix(f"{self.source.label}: "))

    def _answer(self, key: str, value: Any) -> None:
        self._read(replace(self.source, **{key: value}))

    def _import(self) -> None:
        """Where the file offers a choice, record it, so that a newer file cannot change it unseen."""
        source, reading = self.source, self._outcome.reading
        assert reading is not None
        if len(reading.sheets) > 1:
            source = replace(source, sheet=reading.found["sheet"])
        if len(reading.frequencies) > 1:
            source = replace(source, frequency=reading.found["frequency"])
        self.accept()
        self.imported.emit(source)


def _described(series: list[Series]) -> str:
    if not series:
        return ""
    one = series[0]
    if one.frequency is Frequency.UNDATED:
        return f"{len(series):,} undated series of {len(one.values):,} observations"
    ends = [period for each in series for period in each.span or ()] or [one.start, one.end]
    return f"{len(series):,} {frequency_text(one.frequency)} series, {min(ends)} to {max(ends)}"

"""Beside the tabs: the study's title, its models, its description and its seed."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QTextEdit, QWidget

from wold.core.settings import fields, replace
from wold.core.study.study import Study
from wold.gui.forms.form import Form
from wold.gui.model_list import ModelList
from wold.gui.runs import Runs
from wold.gui.widgets import column, tooltip

_PAUSE_MS = 1000


class Sidebar(QWidget):
    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.document = runs.document
        self.title = Prose("title", "Untitled study", most_lines=3)
        self.description = Prose("description", "Describe the study…", most_lines=14)
        self.model_list = ModelList(runs)
        self.seed = Form(Study, keep=lambda field: field.name == "seed")
        self.title.edited.connect(lambda text: self._change("title", text))
        self.description.edited.connect(lambda text: self._change("description", text))
        self.seed.edited.connect(lambda study: self._change("seed", study.seed))
        self.setLayout(column(self.title, (self.model_list, 1), self.description, self.seed, margin=8))
        self.document.changed.connect(self._refresh)
        self._refresh()

    def _change(self, key: str, value: object) -> None:
        self.document.edit_study(replace(self.document.study, **{key: value}), f"Change the {key}")

    def _refresh(self) -> None:
        study = self.document.study
        self.title.show_text(study.title)
        self.description.show_text(study.description)
        self.seed.show_settings(study, {})


class Prose(QTextEdit):
    """One of the study's texts, which reads like a label and is edited in place."""

    edited = Signal(str)

    def __init__(self, key: str, blank: str, most_lines: int) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, placeholderText=blank)
        meta = fields(Study)[key].meta
        self.setProperty("role", key)
        self.setAccessibleName(meta.title or "")
        self.setToolTip(tooltip(f"{meta.description} It heads the report. Click to edit."))
        self._shown, self._most_lines = "", most_lines
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._commit)
        self.textChanged.connect(self._pause.start)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_text(self, text: str) -> None:
        if text != self._shown:
            self._shown = text
            self.setPlainText(text)
            self.document().setModified(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._commit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._commit()

    def _commit(self) -> None:
        if self.document().isModified():
            self.document().setModified(False)
            self._shown = self.toPlainText()
            self.edited.emit(self._shown)

    def _fit(self) -> None:
        most = self._most_lines * self.fontMetrics().lineSpacing() + 2 * self.document().documentMargin()
        height, policy = self.document().size().height(), Qt.ScrollBarPolicy
        self.setFixedHeight(int(min(height, most)) + 2 * self.frameWidth())
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if height > most else policy.ScrollBarAlwaysOff
        )

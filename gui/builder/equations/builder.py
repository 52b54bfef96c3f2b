"""The editor, its tables and its responses, kept in step with the document."""

from typing import Any, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from wold.core.equations.model_file import ModelFile
from wold.core.equations.settings import ModelSettings
from wold.core.equations.source import ModelError
from wold.core.errors import InputError, listing
from wold.core.settings import Field, replace
from wold.core.study.kinds.equations import Equations
from wold.core.study.methods.plan import EstimationPlan
from wold.core.study.running import Task, prepare
from wold.core.study.study import Model
from wold.gui.builder.equations.editor import ModelEditor
from wold.gui.builder.equations.experiments import ExperimentTable
from wold.gui.builder.equations.files import SAMPLE, FileBar
from wold.gui.builder.equations.names import NameTable, leftovers, without
from wold.gui.builder.equations.parameters import ParameterTable
from wold.gui.builder.equations.preview import Preview, Reading
from wold.gui.builder.estimates import UseEstimates
from wold.gui.forms.form import Form
from wold.gui.jobs import Background
from wold.gui.runs import Runs
from wold.gui.widgets import Message, button, clear, column, label, panel, row, scrolling, splitter

SECTIONS = {
    "Posterior": ("bayes",),
    "Indirect inference": ("wald", "indirect", "power", "bias"),
    "Wald test": ("wald", "power"),
    "Resampling": ("wald", "indirect"),
    "Indirect estimator": ("indirect", "bias"),
    "Laboratory": ("power", "bias"),
    "Power": ("power",),
}
"""The sections of the form that are shown only under some methods."""

_RESPONSES = "Responses"
_EDIT = "Edit the equations"


class EquationBuilder(QWidget):
    kind: type[ModelSettings] = Equations
    preview_kind: type[Preview] = Preview
    sample = SAMPLE
    panes = ("equations", 690, 470)  # the name under which their widths are remembered, and the first widths

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.runs, self.document = runs, runs.document
        self.files, self.editor, self.preview = (
            FileBar(self.document, self.sample),
            ModelEditor(),
            self.preview_kind(runs),
        )
        self.parameters, self.names, self.experiments = ParameterTable(), NameTable(), ExperimentTable()
        self._form_page, self._sections = column(), frozenset[str]()
        self.settings = self._make_form()
        self.responses = Form(
            self.kind,
            inline=True,
            keep=lambda field: field.hint("section") == _RESPONSES and field.name != "show",
        )
        self.responses.edited.connect(self._edit_setting)
        self.message, self.proposals, self.overrides = Message(), Message("muted"), Message("muted")
        self.dropped = Message("caution")
        self._after_drop: Model | None = None
        self.go_to = button(
            "Show", lambda: self.editor.go_to_line(self.editor.marked_line), "Go to the line."
        )
        self.forget = button("Forget", self._forget, "Drop what the study says about names that are gone.")
        self.reset = button("Reset", self._reset, "Go back to the values in the text.")
        self.add_experiment = button("Add", self.experiments.add, "Replace an equation, and keep the rest.")
        self.remove_experiment = button("Remove", self.experiments.remove)
        self._checker, self._name = Background(self), ""
        self._error: InputError | None = None
        self._reading = Reading(self.kind())
        self.use_estimates = UseEstimates(runs, lambda: self.parameters.names)
        self._lay_out()
        self.editor.setPlaceholderText(self.sample)
        self.editor.paused.connect(self._check_text)
        self.editor.left.connect(self._send_text)
        for source in (self.files, self.parameters, self.names, self.experiments):
            source.edited.connect(self.document.edit_model)
            source.failed.connect(self._refuse)
        self.parameters.dragged.connect(self.preview.try_value)
        self.parameters.slid.connect(lambda model, title: self.document.edit_model(model, title, merge=True))
        self.document.files_reread.connect(self._reload)
        self.preview.read.connect(self._show_reading)

    def _make_form(self) -> Form:
        def applies(field: Field) -> bool:
            section = field.hint("section")
            if section == "Forecast" and "Indirect inference" in self._sections:
                return False
            return section != _RESPONSES and (section not in SECTIONS or section in self._sections)

        form = Form(self.kind, keep=applies)
        form.edited.connect(self._edit_setting)
        clear(self._form_page)
        self._form_page.addWidget(form)
        return form

    def _edit_setting(self, model: Model, title: str) -> None:
        """A kept table that a new method does not make must not stand in its way."""
        dropped = []
        while isinstance(error := self.document.check(model), InputError) and error.place[:1] == ("tables",):
            if len(error.place) < 2 or getattr(model, "method", "") == getattr(self.model, "method", ""):
                break
            dropped.append(error.place[1])
            model = replace(
                model, tables={name: kept for name, kept in model.tables.items() if name not in dropped}
            )
        self.document.edit_model(model, f"Change {title.lower()}")
        if dropped:
            self._after_drop = model
            self.dropped.say(
                f"This method does not make {listing(dropped)}, so the study no longer keeps it. Undo restores it."
            )

    def _lay_out(self) -> None:
        self.pages = QTabWidget(documentMode=True)
        self.pages.addTab(
            panel(column((self.parameters, 1), row((self.overrides, 1), self.reset))), "Parameters"
        )
        self.pages.addTab(panel(column((self.names, 1), self.responses)), "Variables and shocks")
        hint = label("Each experiment is drawn over the model as it stands.", "muted")
        buttons = row((hint, 1), self.add_experiment, self.remove_experiment)
        self.pages.addTab(panel(column((self.experiments, 1), buttons)), "Experiments")
        self.pages.addTab(scrolling(panel(column(self._form_page, None, margin=6))), "Estimation")
        mistake = row((self.message, 1), self.go_to, self.forget)
        files = row((self.files, 1), self.use_estimates)
        text = panel(column(files, (self.editor, 1), self.proposals, self.dropped, mistake))
        left = splitter("", (text, 340), (self.pages, 260), grow=0)  # not remembered: each page sets it
        left.setOrientation(Qt.Orientation.Vertical)
        left.setStretchFactor(1, 1)
        left.setSizes([3400, 2500])
        self.pages.currentChanged.connect(
            lambda at: left.setSizes([1000, 2500] if at == self.pages.count() - 1 else [3400, 2500])
        )
        name, editing, previewing = self.panes
        self.setLayout(row(splitter(name, (left, editing), (self.preview, previewing), grow=1)))
        for each in (self.go_to, self.forget, self.reset):
            each.hide()

    @property
    def model(self) -> Any:
        """Of `kind`, which is both a ModelSettings and one of a study's kinds of model."""
        assert isinstance(self.document.model, self.kind)
        return self.document.model

    def refresh(self) -> None:
        model = self.model
        if is_new := self._name != self.document.current:
            self._name, self.editor.unsent = self.document.current, False
            self.preview.view.say("")
            self._show_reading(Reading(self.kind(), ModelFile()))
        try:
            self.editor.show_text(model.source(self.document.folder))
        except InputError:
            self.editor.show_text("")
        if is_new:
            self.editor.go_to_equations()
        for table in (self.parameters, self.names, self.experiments):
            table.settings = model
        self.files.show_model(model)
        if model != self._after_drop:
            self.dropped.say("")
        method = getattr(model, "method", "")
        sections = frozenset(section for section, methods in SECTIONS.items() if method in methods)
        if sections != self._sections:
            self._sections = sections
            self.settings = self._make_form()
        self.settings.show_settings(model, self.document.choices)
        self.responses.show_settings(model, {})
        self.preview.show_model(model, again=is_new)  # even a copy, whose tables have just been emptied

    def show_error(self, error: InputError | None) -> bool:
        in_form = self.settings.show_error(error)
        if in_form:
            self.pages.setCurrentIndex(self.pages.count() - 1)
        self._error = None if in_form else error
        self._show_mistake()
        return True

    def _show_mistake(self) -> None:
        reading, model = self._reading, self.model
        solving = reading.settings == model and not reading.steady and self.preview.is_plain(model)
        error = self._error or (reading.error if solving else None)
        if not model.file and not model.text.strip():
            error = None
        in_text = error is not None and error.place in (("text",), ("file",), ("estimated",))
        line = error.origin.line if isinstance(error, ModelError) and not error.origin.file else 0
        self.editor.mark(line, error.column if error else None)
        self.go_to.setVisible(bool(line))
        if error is None or (in_text and not isinstance(error, ModelError)):
            self.message.say(error.message if error else "")
        else:
            self.message.say(f"Line {line}: {error.message}" if line else str(error))

    def _show_reading(self, reading: Reading) -> None:
        if not isinstance(self.document.model, self.kind):
            return
        self._reading, settings, model = reading, reading.settings, reading.model
        self.forget.setVisible(bool(model and leftovers(settings, model)))
        if model is not None:
            self.editor.show_roles({name: symbol.role for name, symbol in model.symbols.items()})
            self.parameters.show_model(settings, model, reading.values, reading.own, self._free())
            self.names.show_model(settings, model, reading.steady)
            self.experiments.show_model(settings, model, reading.values)
            proposed: dict[str, list[str]] = {}
            for name, symbol in model.symbols.items():
                if symbol.proposed:
                    proposed.setdefault(symbol.role, []).append(name)
            parts = (
                f"{role}{'s' * (role != 'exogenous')} {listing(names, most=6)}"
                for role, names in proposed.items()
            )
            self.proposals.say(f"Read as: {'; '.join(parts)}." if proposed else "")
        changed = listing(settings.parameters, most=4)
        self.overrides.say(f"Set here, in place of the text: {changed}." if changed else "")
        self.reset.setVisible(bool(changed))
        self._show_mistake()

    def _free(self) -> tuple[str, ...]:
        task = self.document.check(self.model)
        return (
            task.plan.problem.names
            if isinstance(task, Task) and isinstance(task.plan, EstimationPlan)
            else ()
        )

    def _refuse(self, reason: str) -> None:
        self._show_reading(self._reading)
        self.message.say(reason)

    def _typed(self) -> Model:
        return replace(
            self.model, text=self.editor.toPlainText() or "\n"
        )  # an empty text would mean the file

    def _is_unsent(self) -> bool:
        return (
            self.editor.unsent
            and self._name == self.document.current
            and isinstance(self.document.model, self.kind)
        )

    def _check_text(self) -> None:
        """Off the window's thread, so that typing in a large model stays smooth."""
        if not self._is_unsent():
            return
        document, model = self.document, self._typed()
        dataset, seed, folder = document.dataset, document.study.seed, document.folder

        def checked(outcome: Task | InputError) -> None:
            if self._is_unsent() and self._typed() == model and document.dataset is dataset:
                document.remember(model, outcome)
                self._send_text()
            elif not self.editor.waiting:
                self._check_text()

        self._checker.start(lambda *_: prepare(model, dataset, seed, folder), checked, checked)

    def _send_text(self) -> None:
        if self._is_unsent():
            self.editor.unsent = False
            self.document.edit_model(self._typed(), _EDIT, merge=True, keep=True)

    def _reload(self) -> None:
        if isinstance(self.document.model, self.kind):
            self.preview.show_model(self.model, again=True)

    def _reset(self) -> None:
        self.document.edit_model(replace(self.model, parameters={}), "Reset the parameters")

    def _forget(self) -> None:
        if self._reading.model:
            names = leftovers(self.model, self._reading.model)
            self.document.edit_model(
                cast(Model, without(self.model, names)), f"Forget {listing(names, most=3)}"
            )

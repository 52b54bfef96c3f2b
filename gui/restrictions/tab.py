"""The Restrictions tab. The grid, the matrix, the events and the text are views of one list."""

from itertools import count
from typing import Any

from PySide6.QtWidgets import QTabWidget

from wold.core.errors import InputError
from wold.core.identification.diagnosis import Conflict
from wold.core.identification.settings import LongRun, StructuralSettings
from wold.core.results.axes import Axis
from wold.core.settings import replace
from wold.core.study.kinds.var_family import VarPlan
from wold.core.study.renaming import with_series_renamed, with_shocks_renamed
from wold.core.study.starter import trending_levels, with_logs
from wold.core.study.study import Model
from wold.gui.outputs import OutputView
from wold.gui.restrictions.cells import Texts, read_cell, without_shock
from wold.gui.restrictions.events import Events
from wold.gui.restrictions.grid import ResponseGrid
from wold.gui.restrictions.matrix import MatrixTable
from wold.gui.restrictions.readback import Readback
from wold.gui.restrictions.scheme_panel import SchemePanel
from wold.gui.restrictions.shock_bar import ShockBar
from wold.gui.restrictions.text import RestrictionText
from wold.gui.runs import Runs
from wold.gui.tab import Tab
from wold.gui.widgets import Message, button, column, label, panel, row, scrolling, splitter

_MATRIX = "Entries of B in B·y = … + u, one row for each shock's equation."
_LONG_RUN = "The sum of each response over all horizons: for a growth rate, the lasting effect on its level."


class RestrictionsTab(Tab):
    title = "Restrictions"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.shock_bar, self.message = ShockBar(), Message()
        self.grid, self.events = ResponseGrid(runs), Events(runs)
        self.matrix = MatrixTable(runs, "coefficient", "structural_matrix", "equation")
        self.long_run = MatrixTable(runs, "longrun", "long_run", "shock")
        self.text, self.readback = RestrictionText(), Readback(runs)
        tip = "Take trending levels in logs. Signs and zeros carry over; check any bound on a size."
        self.use_logs = button("Use 100·log", self._take_logs, tip)
        self.shock_bar.added.connect(self._add_shock)
        self.shock_bar.renamed.connect(self._rename_shock)
        self.shock_bar.removed.connect(self._remove_shock)
        for view in (self.grid, self.matrix, self.long_run):
            view.edited.connect(self._restrict)
        self.text.edited.connect(lambda texts: self._restrict(texts, typed=True))
        self.events.added.connect(lambda text: self._restrict((*self._model.restrictions, text)))

        self.pages = QTabWidget(documentMode=True)
        self.pages.addTab(self.grid, "Responses")
        self.pages.addTab(self.events, "Narrative events")
        self.pages.addTab(self.matrix.page("Signs on the structural matrix", _MATRIX), "Structural matrix")
        self.pages.addTab(self.long_run.page("Signs on long-run effects", _LONG_RUN), "Long run")
        self.pages.currentChanged.connect(lambda: self.refresh())
        self.scheme, self.responses = SchemePanel(self.document, runs), OutputView(runs)
        self._editors = (
            panel(column(self.shock_bar, (self.pages, 1))),
            panel(
                column(
                    row(label("As text", "heading"), None, label("# switches a line off", "muted")),
                    (self.text, 2),
                    self.message,
                    self.use_logs,
                    (self.readback, 3),
                )
            ),
        )
        left = panel(column(self._editors[0], self.responses))
        right = scrolling(panel(column(self.scheme, (self._editors[1], 1), margin=4)))
        self.setLayout(row(splitter("restrictions", (left, 800), (right, 340), grow=0), margin=8))

    @staticmethod
    def applies_to(model: Model | None) -> bool:
        return isinstance(model, StructuralSettings)

    @property
    def _model(self) -> Any:
        return self.document.model

    @property
    def _shocks(self) -> tuple[str, ...]:
        """A model with no shocks yet is shown one, which its first restriction brings into being."""
        return self._model.shocks or ("first",)

    def refresh(self) -> None:
        model, dataset, shocks = self._model, self.document.dataset, self._shocks
        self.responses.setVisible(model.scheme is not None)
        for editor in self._editors:
            editor.setVisible(model.scheme is None)
        if model.scheme:
            self.responses.feed.ask("responses", {"levels": isinstance(model.scheme, LongRun)})
            return
        self.shock_bar.show_shocks(shocks, len(shocks) < len(model.variables))
        self.text.show_texts(model.restrictions)
        zeros = any(cell and cell.relation == "=" for cell in map(read_cell, model.active_restrictions))
        self.use_logs.setVisible(
            zeros and bool(trending_levels(self.document.study, model.variables, dataset))
        )
        task = None if self.document.has_draft else self.document.task(self.document.current)
        plan = task.plan if task else None
        self.readback.show_assumptions(plan.scheme.assumptions if isinstance(plan, VarPlan) else None)
        if self.pages.currentWidget() is self.grid:
            titles = tuple(dataset[name].label if name in dataset else name for name in model.variables)
            self.grid.show_model(
                Axis("variable", model.variables, titles), shocks, model.restrictions, model.horizon
            )
        elif self.pages.currentWidget() is self.events:
            self.events.show_model(model.variables, shocks, self.document.choices.get("period", ()))
        else:
            self.matrix.show_model(model.variables, shocks, model.restrictions)
            self.long_run.show_model(model.variables, shocks, model.restrictions)

    def show_error(self, error: InputError | None) -> bool:
        if self._model.scheme:
            return bool(error and error.place[:1] in (("scheme",), ("shocks",)))
        mine = error if error and error.place[:1] in (("restrictions",), ("shocks",)) else None
        self.text.mark(self._lines_at_fault(mine) if mine else [])
        self.readback.show_error(mine)
        self.message.say(mine.message if mine else "")
        return mine is not None

    def _lines_at_fault(self, error: InputError) -> list[int]:
        if isinstance(error, Conflict):  # which counts only the lines that are switched on
            model = self._model
            active = [at for at, text in enumerate(model.restrictions) if text in model.active_restrictions]
            return [at for number, at in enumerate(active) if number in error.positions]
        return [at for at in error.place[1:2] if isinstance(at, int) and error.place[0] == "restrictions"]

    def _edit(self, label: str, shocks: tuple[str, ...], texts: Texts, merge: bool = False) -> None:
        self.document.edit_model(replace(self._model, shocks=shocks, restrictions=texts), label, merge=merge)

    def _restrict(self, texts: Texts, typed: bool = False) -> None:
        if texts != self._model.restrictions:
            self._edit("Edit restrictions", self._shocks, texts, merge=typed)

    def _take_logs(self) -> None:
        """The weights for zeros depend on units, so the cure stands beside the complaint."""
        document, name, model = self.document, self.document.current, self._model
        study = replace(document.study, models=document.study.models | {name: model})
        study = with_logs(study, name, document.dataset)
        logged: Any = study.models[name]
        texts = with_series_renamed(
            model, dict(zip(model.variables, logged.variables, strict=True))
        ).restrictions
        study = replace(study, models=study.models | {name: replace(logged, restrictions=texts)})

        def drop_draft() -> None:
            if document.current == name and document.has_draft:
                document.undo()

        document.edit_data(study, "Take logs", lambda error: self.message.say(str(error)), drop_draft)

    def _add_shock(self) -> None:
        name = next(
            name for number in count(len(self._shocks) + 1) if (name := f"shock{number}") not in self._shocks
        )
        self._edit("Add a shock", (*self._shocks, name), self._model.restrictions)
        self.shock_bar.names[name].setFocus()
        self.shock_bar.names[name].selectAll()

    def _rename_shock(self, old: str, new: str) -> None:
        if new in self._shocks:
            self.message.say(f"There is already a shock called '{new}'.")
        else:
            model = with_shocks_renamed(replace(self._model, shocks=self._shocks), {old: new})
            self.document.edit_model(model, "Rename a shock")

    def _remove_shock(self, name: str) -> None:
        shocks = tuple(shock for shock in self._model.shocks if shock != name)
        self._edit("Remove a shock", shocks, without_shock(self._model.restrictions, name))

"""The Model tab: the kind of model, and the builder for that kind."""

from typing import get_args

from PySide6.QtWidgets import QComboBox

from wold.core.errors import InputError
from wold.core.settings import carried_over, display_name
from wold.core.study.study import Model
from wold.gui.builder.equations.builder import EquationBuilder
from wold.gui.builder.nonlinear import NonlinearBuilder
from wold.gui.builder.var import VarBuilder
from wold.gui.runs import Runs
from wold.gui.tab import Tab
from wold.gui.widgets import clear, column, label, row

KINDS: tuple[type[Model], ...] = get_args(Model)
_EDITORS: dict[type, type[EquationBuilder]] = {
    each.kind: each for each in (EquationBuilder, NonlinearBuilder)
}


class ModelTab(Tab):
    title = "Model"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.kind = QComboBox()
        self.kind.addItems([display_name(kind) for kind in KINDS])
        self.kind.setAccessibleName("Kind")
        self.kind.activated.connect(self._change_kind)
        self.builder: VarBuilder | EquationBuilder | None = None
        self._body = column()
        self.setLayout(column(row(label("Kind"), self.kind, None), (self._body, 1), margin=8))

    def refresh(self) -> None:
        model = self.document.model
        assert model is not None
        self.kind.setCurrentIndex(KINDS.index(type(model)))
        if self.builder is None or self.builder.kind is not type(model):
            clear(self._body)
            builder = _EDITORS.get(type(model))
            self.builder = builder(self.runs) if builder else VarBuilder(self.runs, type(model))
            self._body.addWidget(self.builder)
        self.builder.refresh()

    def show_error(self, error: InputError | None) -> bool:
        return self.builder is not None and self.builder.show_error(error)

    def _change_kind(self, at: int) -> None:
        model = carried_over(self.document.model, KINDS[at])
        # Equations start empty, which is no mistake to hold back.
        self.document.edit_model(model, "Change the kind of model", keep=KINDS[at] in _EDITORS)

"""The equation editor for a nonlinear model, beside its simulations or its estimates."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from wold.core.data.series import Dataset
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError, within
from wold.core.indirect.nonlinear.parameters import Parameters
from wold.core.indirect.nonlinear.settings import ONLY_UNDER
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.settings import replace as with_settings
from wold.core.study.kinds.nonlinear import Nonlinear
from wold.core.study.outputs.nonlinear import at_a_glance, nonlinear_outputs
from wold.gui.builder.equations.builder import EquationBuilder
from wold.gui.builder.equations.names import SHOW, SHOWN_AS, STEADY
from wold.gui.builder.equations.parameters import DENSITY, MEAN, PRIOR, SD
from wold.gui.builder.equations.preview import Preview, Reading
from wold.gui.forms.editors import compact_combo
from wold.gui.forms.form import Form
from wold.gui.runs import Runs
from wold.gui.widgets import clear, set_items

SAMPLE = """\
// Each equation gives one variable. A variable with no series in the data is latent.
h = level + phi*(h(-1) - level) + sigma*u
y = rho*y(-1) + jump*(y(-1) < 0) + exp(h/2)*e

level = -1; phi = 0.9; sigma = 0.3; rho = 0.7; jump = 0.2
"""


class NonlinearPreview(Preview):
    plain_method = "simulate"
    placeholder = "The model is drawn here once it can be run."

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.caption.hide()
        self.shock.hide()
        self.output: QComboBox = compact_combo()
        self.output.setAccessibleName("Result")
        self.output.setMinimumContentsLength(18)
        self.layout().itemAt(0).layout().insertWidget(3, self.output)  # type: ignore[union-attr]
        self._names: dict[str, str] = {}
        self.output.activated.connect(self._ask)
        self.source.currentIndexChanged.connect(self._ask)
        self.estimated.feed.ask("parameters", {})

    def _follow(self, reading: Reading) -> None:
        assert isinstance(reading.settings, Nonlinear)
        self._names = {output.title: output.name for output in nonlinear_outputs(reading.settings.method)}
        set_items(self.output, list(self._names))
        self._ask()

    def _ask(self) -> None:
        self.output.setVisible(self.source.currentIndex() > 0)
        self.estimated.feed.ask(self._names.get(self.output.currentText(), "parameters"), {})

    @staticmethod
    def reading(
        settings: ModelSettings, dataset: Dataset, folder: Path, shock: str, workers: Workers
    ) -> Reading:
        assert isinstance(settings, Nonlinear)
        reading = Reading(settings)
        try:
            with single_threaded_blas():
                reading.model = written = settings.written(folder, dataset)
                with within(settings.place):
                    reading.own = Parameters(written, with_settings(settings, parameters={})).values
                    reading.values = Parameters(settings.changed(written), settings).values
                plan = settings.prepare(dataset, folder)
                reading.model = replace(written, observed=plan.problem.observed)
                reading.shape = at_a_glance(plan.fit(None, 1), workers)
        except InputError as error:
            reading.error = error.with_traceback(None)
        return reading


class NonlinearBuilder(EquationBuilder):
    kind = Nonlinear
    preview_kind = NonlinearPreview
    sample = SAMPLE
    _method = "simulate"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        titles = [self.pages.tabText(at) for at in range(self.pages.count())]
        self.pages.setTabVisible(titles.index("Experiments"), False)
        self.responses.hide()
        for column in (STEADY, SHOW, SHOWN_AS):
            self.names.hideColumn(column)
        for column in (PRIOR, MEAN, SD, DENSITY):
            self.parameters.hideColumn(column)
        self.files.sample.setToolTip("Start from a small model with a threshold and stochastic volatility.")

    def _make_form(self) -> Form:
        form = Form(self.kind, keep=lambda field: self._method in ONLY_UNDER.get(field.name, (self._method,)))
        form.edited.connect(self._edit_setting)
        clear(self._form_page)
        self._form_page.addWidget(form)
        return form

    def refresh(self) -> None:
        assert isinstance(self.model, Nonlinear)
        if self.model.method != self._method:
            self._method = self.model.method
            self.settings = self._make_form()
        super().refresh()

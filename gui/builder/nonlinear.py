"""The equation editor for a nonlinear model, beside its simulations or its estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from wold.core.data.series import Dataset
from wold.core.equations.model_file import Estimated, ModelFile
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError, within
from wold.core.indirect.nonlinear.parameters import Parameters
from wold.core.indirect.nonlinear.settings import ONLY_UNDER, UNESTIMATED
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.settings import replace as with_settings
from wold.core.study.kinds.nonlinear import Nonlinear
from wold.core.study.outputs.nonlinear import at_a_glance
from wold.core.study.plan import Output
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


@dataclass
class NonlinearReading(Reading):
    outputs: Sequence[Output] = ()


class NonlinearPreview(Preview):
    plain_method = "simulate"
    placeholder = "The model is drawn here once it can be run."

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.caption.hide()
        self.shock.hide()
        self.output: QComboBox = compact_combo()
        self.output.hide()
        self.output.setAccessibleName("Result")
        self.output.setMinimumContentsLength(18)
        self.layout().itemAt(0).layout().insertWidget(3, self.output)  # type: ignore[union-attr]
        self._names: dict[str, str] = {}
        self.output.activated.connect(self._ask)
        self.source.currentIndexChanged.connect(self._ask)

    def _follow(self, reading: Reading) -> None:
        if not isinstance(reading, NonlinearReading) or not reading.outputs:
            self._turn_page(0)  # where the mistake is shown
            return
        self._turn_page(self.source.currentIndex())
        before, self._names = [*self._names][:1], {output.title: output.name for output in reading.outputs}
        set_items(self.output, list(self._names))
        # Another kind of method opens on its own main result.
        self.output.setCurrentIndex(max(self.output.currentIndex(), 0) if before == [*self._names][:1] else 0)
        self._ask()

    def _ask(self) -> None:
        self.output.setVisible(self.source.currentIndex() > 0)
        self.estimated.feed.ask(self._names.get(self.output.currentText(), ""), {})

    @staticmethod
    def reading(
        settings: ModelSettings, dataset: Dataset, folder: Path, shock: str, workers: Workers
    ) -> Reading:
        assert isinstance(settings, Nonlinear)
        reading = NonlinearReading(settings)
        try:
            with single_threaded_blas():
                reading.model = written = settings.written(folder, dataset)
                with within(settings.place):
                    reading.own = Parameters(written, with_settings(settings, parameters={})).values
                    parameters = Parameters(changed := settings.changed(written), settings)
                    reading.values = parameters.values
                if settings.method not in UNESTIMATED and not changed.estimated:
                    likely = [name for name in parameters.inputs if " " not in name]
                    reading.model = _with_ticks(written, settings, likely)
                plan = settings.prepare(dataset, folder)
                reading.outputs = plan.outputs
                ticked = _with_ticks(written, settings, plan.runner.free)
                reading.model = replace(ticked, observed=plan.problem.observed)
                reading.shape = at_a_glance(plan.fit(1), workers)
        except InputError as error:
            reading.error = error.with_traceback(None)
        return reading


def _with_ticks(model: ModelFile, settings: Nonlinear, names: Sequence[str]) -> ModelFile:
    """The table ticks what is estimated unasked, as if the text had listed it."""
    unasked = {name: Estimated() for name in names if name not in settings.estimated}
    return replace(model, estimated=unasked | model.estimated)


class NonlinearBuilder(EquationBuilder):
    kind = Nonlinear
    preview_kind = NonlinearPreview
    sample = SAMPLE
    panes = ("nonlinear", 540, 620)
    _method = "simulate"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        titles = [self.pages.tabText(at) for at in range(self.pages.count())]
        self.pages.setTabVisible(titles.index("Experiments"), False)
        self.responses.hide()
        self.parameters.edited.disconnect()
        self.parameters.edited.connect(self._edit_parameters)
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

    def _edit_parameters(self, model: Nonlinear, title: str) -> None:
        """Once one parameter is listed, only those listed are estimated; so the first row lists all that are ticked."""
        if model.estimated and not self.model.estimated:
            rows = {name: row for name, row in self.parameters.rows.items() if row == Estimated()}
            model = with_settings(model, estimated=rows | model.estimated)
        self.document.edit_model(model, title)

    def refresh(self) -> None:
        assert isinstance(self.model, Nonlinear)
        if self.model.method != self._method:
            self._method = self.model.method
            self.settings = self._make_form()
        super().refresh()

"""The responses beside the editor. The calibrated model is solved here directly, so that a slider never waits."""

from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from wold.core.data.series import Dataset
from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import current_values, missing_values
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.results.shapes import Shape
from wold.core.settings import replace
from wold.core.study.kinds.equations import Equations
from wold.core.study.methods.registry import METHODS
from wold.core.study.outputs.solved_responses import (
    SolvedResponseOptions,
    experiment_responses,
    solved_responses,
)
from wold.gui.jobs import Background
from wold.gui.outputs import OutputView
from wold.gui.plots.shape_view import ShapeView
from wold.gui.runs import Runs
from wold.gui.widgets import column, label, row, set_items

CALIBRATED, ESTIMATED = "at the table's values", "as estimated"
_FINDINGS = {"wald": "wald_distribution", "power": "power", "bias": "bias_curves"}
"""Under a method that estimates nothing, the output that takes the place of the estimated responses."""


@dataclass
class Reading:
    """As much as could be made of a model."""

    settings: ModelSettings
    model: ModelFile | None = None
    values: dict[str, float] = field(default_factory=dict)
    own: dict[str, float] = field(default_factory=dict)  # the values as the text has them
    steady: dict[str, float] = field(default_factory=dict)
    shock: str | None = None
    shape: Shape | None = None
    error: InputError | None = None


class Preview(QWidget):
    read = Signal(object)
    plain_method = "solve"  # the one that estimates nothing
    placeholder = "The responses appear here once the model has a solution."

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self._document = runs.document
        self.caption, self.shock, self.source = label("Responses to"), QComboBox(), QComboBox()
        self.shock.setAccessibleName("Shock")
        self.shock.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.source.addItems([CALIBRATED, ESTIMATED])
        self.view, self.estimated, self._pages = ShapeView(), OutputView(runs), QStackedWidget()
        self._pages.addWidget(self.view)
        self._pages.addWidget(self.estimated)
        self.setLayout(column(row(self.caption, self.shock, self.source, None), (self._pages, 1)))
        self.source.currentIndexChanged.connect(self._turn_page)
        self._background = Background(self)
        self._settings, self._method = ModelSettings(), ""
        self._dataset: Dataset | None = None  # with which `_settings` were last solved
        self._rest: Shape | None = None  # the responses before a drag
        self._waiting: tuple[str, float] | None = None
        self._dragging = False
        self.shock.activated.connect(lambda: self.show_model(self._settings, again=True))

    def show_model(self, settings: ModelSettings, again: bool = False) -> None:
        changed = settings != self._settings or self._document.dataset is not self._dataset
        self._settings, self._dataset, self._waiting = settings, self._document.dataset, None
        if (method := getattr(settings, "method", self.plain_method)) != self._method:
            self._method = method
            self.source.setItemText(1, "the findings" if method in _FINDINGS else ESTIMATED)
            self.source.setCurrentIndex(int(method != self.plain_method))
            self._turn_page(self.source.currentIndex())
            self.source.setVisible(method != self.plain_method)
        if again or changed or self._dragging:
            self._dragging = False
            self._start(settings, "")

    def _turn_page(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        if page and self._method in _FINDINGS:
            self.estimated.feed.ask(_FINDINGS[self._method], {})
        for control in (self.caption, self.shock):
            control.setVisible(bool(self.shock.count()) and not (page and self._method in _FINDINGS))

    def is_plain(self, settings: ModelSettings) -> bool:
        return getattr(settings, "method", self.plain_method) == self.plain_method

    def try_value(self, name: str, value: float) -> None:
        """While a slider moves. A newer value waits for the last to be drawn, or none might ever be."""
        self.source.setCurrentText(CALIBRATED)
        if self._dragging and self._background.busy:
            self._waiting = name, value
            return
        self._dragging, self._waiting = True, None
        settings = replace(self._settings, parameters={**self._settings.parameters, name: value})
        self._start(settings, f"{name} = {value:g}")

    def _start(self, settings: ModelSettings, trial: str) -> None:
        folder, dataset, shock = self._document.folder, self._document.dataset, self.shock.currentText()

        self._background.start(
            lambda workers, _: self.reading(settings, dataset, folder, shock, workers),
            lambda reading: self._show(reading, trial),
            lambda error: self.view.say(error.message),
        )

    def _follow(self, reading: Reading) -> None:
        assert reading.model is not None
        set_items(self.shock, reading.model.names("shock"))
        self.shock.setCurrentText(reading.shock or self.shock.currentText())
        self._turn_page(self.source.currentIndex())
        if self._method not in _FINDINGS:
            tried = self._method in METHODS and reading.settings.experiments
            self.estimated.feed.ask(
                "experiments" if tried else "responses", {"shock": self.shock.currentText() or None}
            )

    def _show(self, reading: Reading, trial: str) -> None:
        if reading.model:
            self._follow(reading)
        if reading.shape is not None:
            before = (
                {"before": self._rest} if trial and self._rest and not reading.settings.experiments else {}
            )
            self.view.show_shapes({trial or self._document.current: reading.shape, **before})
        elif reading.error and trial:
            self.view.say(f"With {trial}: {reading.error.message}")
        elif reading.error and (reading.steady or self._method != self.plain_method):
            self.view.say(str(reading.error))
        elif not self.view.shapes:
            self.view.say(self.placeholder)
        self.view.charts.set_faded(reading.shape is None)
        if not trial:
            self._rest = reading.shape
            self.read.emit(reading)
        if self._waiting:
            self.try_value(*self._waiting)

    @staticmethod
    def reading(
        settings: ModelSettings, dataset: Dataset, folder: Path, shock: str, workers: Workers
    ) -> Reading:
        assert isinstance(settings, Equations)
        reading = Reading(settings)
        try:
            with single_threaded_blas():
                reading.model = written = settings.written(folder, dataset)
                with within(settings.place):
                    reading.own = current_values(written, missing_values(written))
                    reading.values = current_values(written, missing_values(written) | settings.parameters)
                plan = settings.as_calibrated(settings.changed(written), dataset)
                workers.check()
                fit = plan.solve()
                solution, shocks = fit.solutions[0], fit.solver.shocks
                reading.steady = dict(zip(fit.solver.variables, solution.steady.tolist(), strict=True))
                moving = [name for name, row in zip(shocks, solution.factor, strict=True) if row.any()]
                reading.shock = shock if shock in shocks else next(iter(moving or shocks), None)
                compute = experiment_responses if settings.experiments else solved_responses
                reading.shape = compute(fit, SolvedResponseOptions(shock=reading.shock), workers)
        except InputError as error:
            reading.error = error.with_traceback(None)
        return reading

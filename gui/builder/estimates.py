"""Make a model's estimates its values, so that it can then be tested, simulated or experimented on."""

from collections.abc import Callable, Collection

from PySide6.QtWidgets import QPushButton

from wold.core.equations.settings import ModelSettings
from wold.core.settings import replace
from wold.core.study.result import Result
from wold.gui.runs import Runs
from wold.gui.widgets import tooltip


class UseEstimates(QPushButton):
    """Shown while the current model has finished estimates. `settable` gives the names that can take a value."""

    def __init__(self, runs: Runs, settable: Callable[[], Collection[str]]) -> None:
        super().__init__("Use the estimates")
        self.setToolTip(
            tooltip("Put them in the table, to test, simulate or experiment with the model as estimated.")
        )
        self._runs, self._settable = runs, settable
        self.hide()
        runs.changed.connect(self._follow)
        self.clicked.connect(self._use)

    def _result(self) -> Result | None:
        name = self._runs.document.current
        run = self._runs.get(name)
        result = run.result if run and run.state == "done" and self._runs.is_current(name) else None
        estimated = result and any(each.title == "Estimates" for each in result.plan.outputs)
        return result if estimated else None

    def _follow(self) -> None:
        self.setVisible(self._result() is not None)

    def _use(self) -> None:
        document, result = self._runs.document, self._result()
        if result and isinstance(model := document.model, ModelSettings):
            table, settable = result.table("parameters"), self._settable()
            found = zip(table["name"], table["estimate"], strict=True)
            values = {name: float(f"{value:.6g}") for name, value in found if name in settable}
            document.edit_model(replace(model, parameters=model.parameters | values), "Use the estimates")

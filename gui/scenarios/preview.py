"""The forecast beneath the tables, redrawn as they are edited."""

from collections.abc import Mapping

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from wold.core.dynamics.scenarios.outlook import BASELINE
from wold.core.results.shapes import Shape
from wold.core.settings import dump, fields, replace
from wold.core.study.outputs.fans import HeadlineOptions
from wold.gui.forms.form import Form
from wold.gui.outputs import Feed, OutputView
from wold.gui.runs import Runs
from wold.gui.widgets import Message, column, panel, row, set_items, tooltip

PATHS, EVENTS = "Paths", "Probabilities of events"
_PATIENCE_MS = 200
_OUTPUTS = {
    PATHS: "scenarios",
    "Difference from baseline": "scenario_effects",
    "Shocks needed": "scenario_shocks",
    "Modesty by date": "modesty_paths",
    EVENTS: "events",
}


class Preview(QWidget):
    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.document, self.scenario = runs.document, BASELINE
        self.options, self._wanted = HeadlineOptions(), PATHS
        self.output, self.verdict = OutputView(runs, "forecast_headline"), Message("muted")
        self.what, self.form = QComboBox(), Form(HeadlineOptions, inline=True)
        self.what.setAccessibleName("What to show")
        self.what.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.what.textActivated.connect(self.choose)
        self.form.edited.connect(self._edit_options)
        self.together, self.numbers = QCheckBox("All scenarios"), QCheckBox("Numbers")
        self.together.toggled.connect(self.refresh)
        self.numbers.toggled.connect(self.output.view.set_as_table)
        self._host = panel(column(self.verdict))  # a feed rests while its widget is hidden
        self._modesty = Feed(runs, self._host, "modesty")
        self._modesty.arrived.connect(self._show_verdict)
        self._modesty.failed.connect(lambda error: self._say(""))
        self._modesty.emptied.connect(lambda: self._say(""))
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._admit_delay)
        runs.changed.connect(self._patience.start)
        bar = row(self.what, (self.form, 1), self.together, self.numbers)
        self.setLayout(column(self._host, bar, (self.output, 1)))

    def show_scenario(self, name: str) -> None:
        self.scenario = name
        self.refresh()

    def choose(self, what: str) -> None:
        self._wanted = what
        self.refresh()

    def refresh(self) -> None:
        task = self.document.task(self.document.current)
        if task is None:
            return
        offered, choices = {output.name: output for output in task.plan.outputs}, task.plan.choices
        self.setVisible("forecast" in offered)
        if "forecast" not in offered:
            return
        known = self.scenario in choices["scenario"]
        everything = "scenarios" in offered and self.together.isChecked()
        possible = [what for what, name in _OUTPUTS.items() if what == PATHS or name in offered]
        set_items(self.what, (what for what in possible if known or everything or what in (PATHS, EVENTS)))
        self.what.setCurrentText(self._wanted)
        name = _OUTPUTS[self.what.currentText()]
        if name == "scenarios" and not (known or everything):
            name = "forecast_headline" if "forecast_headline" in offered else "forecast"
        if self.options.variable not in (None, *choices["variable"]):
            self.options = replace(self.options, variable=None)
        self.form.show_settings(self.options, choices)
        accepted = fields(offered[name].options)
        self.form.setEnabled("units" in accepted)
        self.together.setEnabled("scenarios" in offered)
        wanted = dump(self.options) | (
            {} if everything else {"scenario": self.scenario if known else BASELINE}
        )
        self.output.feed.ask(name, {key: value for key, value in wanted.items() if key in accepted})
        self._host.setVisible(known)
        if known:
            self._modesty.ask("modesty", {"scenario": self.scenario})

    def _edit_options(self, options: HeadlineOptions) -> None:
        self.options = options
        self.refresh()

    def _show_verdict(self, shapes: Mapping[str, Shape]) -> None:
        shape = next(iter(shapes.values()))
        found = shape.frame().iloc[0]
        if found["variable"]:
            words = (
                f"{found['verdict'].capitalize()}: the modesty statistic reaches {found['modesty']:.2f} "
                f"({found['variable']}, {found['date']}), and the largest shock is {found['largest_shock']:.2f} "
                f"standard deviations. {found['effective_draws']:,} effective draws."
            )
        else:
            words = "This scenario needs no shocks so far."
        self._say(words, "muted" if found["verdict"] == "modest" else "caution", shape.note)

    def _admit_delay(self) -> None:
        """The verdict on an earlier scenario must not pass for this one's."""
        if self._modesty.stale:
            self._say("Computing the scenario…" * self._modesty.busy)

    def _say(self, words: str, role: str = "muted", tip: str = "") -> None:
        self.verdict.say(words)
        self.verdict.setToolTip(tooltip(tip))
        self.verdict.setProperty("role", role)
        self.verdict.style().polish(self.verdict)

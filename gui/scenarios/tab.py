"""The Scenarios tab."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QTabWidget

from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.dynamics.scenarios.overtaken import without_overtaken
from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.errors import InputError, Place
from wold.core.settings import replace
from wold.core.study.kinds.equations import Equations
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.outputs.forecasts import forecast_outputs
from wold.core.study.outputs.projections import baseline_values
from wold.core.study.running import Task
from wold.core.study.study import Model
from wold.gui.forms.form import Form
from wold.gui.jobs import Background
from wold.gui.runs import Runs
from wold.gui.scenarios.assumptions import Assumptions, AssumptionsView
from wold.gui.scenarios.cells import CellsView
from wold.gui.scenarios.events import Events, Headline
from wold.gui.scenarios.grid import Grid, Rows
from wold.gui.scenarios.preview import EVENTS, PATHS, Preview
from wold.gui.scenarios.scenario_bar import ScenarioBar
from wold.gui.tab import Tab
from wold.gui.widgets import Message, button, column, panel, row, splitter

Forecasting = VarModel | Equations


class ScenariosTab(Tab):
    title = "Scenarios"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.bar, self.message, self.preview = ScenarioBar(), Message(), Preview(runs)
        self.assumptions, self.events, self.headline = Assumptions(), Events(), Headline()
        self.assumptions_view = AssumptionsView(self.assumptions)
        self.events_view, self.headline_view = CellsView(self.events), CellsView(self.headline)
        self.form = Form(ForecastSettings, inline=True)
        self.pages = QTabWidget()
        self.pages.addTab(panel(column(self.bar, (self.assumptions_view, 1), margin=4)), "Assumptions")
        self.pages.addTab(panel(column(self.events_view, margin=4)), "Events")
        self.pages.addTab(panel(column(self.form, (self.headline_view, 1), margin=4)), "Horizon and units")
        self.move_on = button(
            "Drop what the data have overtaken",
            self._move_on,
            "Remove assumed values that are now published, and events that are over, in every scenario.",
        )
        top = panel(column((self.pages, 1), row((self.message, 1), self.move_on)))
        top.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        top.setMinimumHeight(160)
        panes = splitter("scenarios", (top, 1), (self.preview, 1), grow=1)
        panes.setOrientation(Qt.Orientation.Vertical)
        panes.setStretchFactor(0, 1)
        panes.setSizes([1900, 4400])
        self.setLayout(row(panes, margin=6))

        self._outlook: Outlook | None = None
        self._error: InputError | None = None
        self._failure: InputError | None = None  # one that shows only when the forecast is computed
        self._hinted: object = None
        self._hints = Background(self)
        self.bar.chosen.connect(self.refresh)
        self.bar.edited.connect(lambda scenarios, step: self._edit(step, False, scenarios=scenarios))
        self.assumptions.edited.connect(self._edit_assumptions)
        self.events.edited.connect(lambda events, step: self._edit(step, True, events=events))
        self.headline.edited.connect(lambda headline, step: self._edit(step, False, headline=headline))
        self.form.edited.connect(lambda forecast, title: self._set(forecast, f"Change {title}", True))
        for source in (self.bar, self.assumptions, self.events):
            source.refused.connect(self.message.say)
        self.pages.currentChanged.connect(lambda page: self.preview.choose(EVENTS if page == 1 else PATHS))
        self.preview.output.feed.failed.connect(self._show_failure)
        self.preview.output.feed.arrived.connect(lambda shapes: self._show_failure(None))
        self.preview.output.feed.arrived.connect(lambda shapes: self._find_hints())

    @staticmethod
    def applies_to(model: Model | None) -> bool:
        return isinstance(model, Forecasting)

    def refresh(self) -> None:
        model = self.document.model
        assert isinstance(model, Forecasting)
        task, self._outlook = self._without_forecast(model), None
        if isinstance(task, Task) and (history := getattr(task.plan, "history", None)):
            self._outlook = Outlook(
                model.forecast, history, task.plan.choices["shock"], self.document.dataset
            )
        self.pages.setEnabled(self._outlook is not None)
        if self._outlook is not None:
            self.bar.show_scenarios(model.forecast.scenarios, self._outlook.shocks)
            self.form.show_settings(model.forecast, self.document.choices)
        self._error = self.document.error
        self._show_tables()
        self.preview.show_scenario(self.bar.current)
        self._find_hints()

    def show_error(self, error: InputError | None) -> bool:
        return error is not None and error.place[:1] == ("forecast",)

    def _without_forecast(self, model: Model) -> Task | InputError:
        """The model's dates and names, which are needed most when its forecast settings are at fault."""
        bare = replace(model, forecast=ForecastSettings(), tables={})
        return self.document.check(bare)

    def _show_tables(self) -> None:
        outlook, name, error = self._outlook, self.bar.current, self._error or self._failure
        self.move_on.setVisible(
            bool(outlook and self._error and without_overtaken(outlook) != outlook.settings)
        )
        if outlook is None:
            self.message.say("")
            return
        place, words = (error.place, error.message) if error and self.show_error(error) else ((), "")

        def below(*keys: str) -> Place:
            return place[1 + len(keys) :] if place[1 : 1 + len(keys)] == keys else ()

        scenario = outlook.settings.scenarios.get(name)
        rows = (scenario or outlook.settings).assumptions
        own = below("scenarios", name, "assumptions") if scenario else below("assumptions")
        self.assumptions.show(Grid(outlook, rows), own, words)
        self.events.show(outlook, below("events"), words)
        self.headline.show(outlook, below("headline"), words)
        self.message.say(f"{_whereabouts(place, name)}{words}")

    def _show_failure(self, error: InputError | None) -> None:
        if error is not self._failure:
            self._failure = error
            self._show_tables()

    def _find_hints(self) -> None:
        """The baseline, in each row's units, to stand faintly in its empty cells."""
        run = self.runs.get(self.document.current)
        if self._outlook is None or not self.isVisible() or not (run and run.result and run.state == "done"):
            return
        if getattr(run.result.plan, "dataset", None) is not self.document.dataset and self._error:
            self._hinted = None  # or the last round's forecast would stand in cells that are now published
            self.assumptions.show_baseline({})
            return
        result, outlook = run.result, self._outlook
        wanted = sorted({(row.variable, row.units) for row in self.assumptions.grid.rows})
        if self._hinted != (key := (run.result, wanted, outlook.settings.periods)):
            self._hinted = key
            self._hints.start(
                lambda workers, report: {
                    pair: baseline_values(result.fitted(workers), *pair, workers) for pair in wanted
                },
                self.assumptions.show_baseline,
                lambda error: self.assumptions.show_baseline({}),
            )

    def _move_on(self) -> None:
        assert self._outlook is not None
        self._set(without_overtaken(self._outlook), "Drop overtaken assumptions", False)

    def _edit_assumptions(self, rows: Rows, step: str) -> None:
        assert self._outlook is not None
        scenarios, name = self._outlook.settings.scenarios, self.bar.current
        if name == BASELINE:
            self._edit(step, True, assumptions=rows)
        else:
            self._edit(step, True, scenarios={**scenarios, name: replace(scenarios[name], assumptions=rows)})

    def _edit(self, step: str, merge: bool, **changes: object) -> None:
        assert self._outlook is not None
        self._set(replace(self._outlook.settings, **changes), step, merge)

    def _set(self, forecast: ForecastSettings, step: str, merge: bool) -> None:
        assert self.document.model is not None
        self.document.edit_model(_with_forecast(self.document.model, forecast), step, merge=merge)


def _with_forecast(model: Model, forecast: ForecastSettings) -> Model:
    """Tables kept in the study follow a renamed scenario, and go with what they showed."""
    assert isinstance(model, Forecasting)
    before, after = model.forecast.scenarios, forecast.scenarios
    names = (
        dict(zip(before, after, strict=True)) if len(before) == len(after) else {name: name for name in after}
    )
    changed = replace(model, forecast=forecast)
    gone = {o.name for o in forecast_outputs(model)} - {o.name for o in forecast_outputs(changed)}
    tables = {}
    for name, options in model.tables.items():
        scenario = str(options.get("scenario"))
        if options.get("of", name) not in gone and (scenario in names or scenario not in before):
            tables[name] = options | ({"scenario": names[scenario]} if scenario in names else {})
    return replace(changed, tables=tables)


def _whereabouts(place: Place, shown: str) -> str:
    match place[1:]:
        case ("scenarios", name, *_) if name != shown:
            return f"In {name}: "
        case ("assumptions", *_) if shown != BASELINE:
            return "In the baseline: "
        case ("events", int(position), *_):
            return f"Event {position + 1}: "
    return ""

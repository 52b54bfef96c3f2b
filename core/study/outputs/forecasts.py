"""Forecasts and scenarios."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.dynamics.scenarios.units import GROWTH, Measure
from wold.core.errors import within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import STATISTICS, Bands, Overlay
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.events import events
from wold.core.study.outputs.fans import FanOptions, HeadlineOptions, View, YearOptions
from wold.core.study.outputs.modesty import modesty_paths, modesty_table
from wold.core.study.outputs.projections import outlook_of, projection_of
from wold.core.study.outputs.scenarios import (
    OneScenario,
    ScenarioOptions,
    ScenarioYearOptions,
    cautioned,
    chosen_scenarios,
    forecast_dates,
    sentences,
)
from wold.core.study.plan import Output

FORECASTS = "Forecasts"


def check_forecast(
    settings: ForecastSettings, history: History, shocks: Sequence[str], dataset: Dataset
) -> tuple[str, ...]:
    """Raise InputError for any mistake that can be seen without draws; return what the user should know."""
    outlook = Outlook(settings, history, shocks, dataset)
    with within("forecast"):
        outlook.check()
    return tuple(filter(None, [outlook.edge_note]))


def forecast_outputs(model: Any, history: History | None = None) -> tuple[Output, ...]:
    """Given the `history`, a forecast is also written and reported in headline units, and by year if it has years.

    A `sample` that was cut short is history: nobody wants its forecast in a report unless they say so.
    """
    settings: ForecastSettings = model.forecast
    asked = bool(settings.assumptions or settings.scenarios or settings.events or settings.headline)
    current = asked or not model.sample
    years = history is not None and 1 < history.first.frequency.per_year <= settings.periods
    usual = partial(Output, reported=True)
    demanded = partial(usual, live=False, required=True)
    outputs = [
        Output(
            "forecast",
            "Forecast",
            FORECASTS,
            forecast_bands,
            FanOptions,
            required=asked,
            reported=history is None,
        )
    ]
    if history is not None:
        outputs += [
            usual(
                "forecast_years",
                "Forecast by year",
                FORECASTS,
                forecast_bands,
                YearOptions,
                current and years,
            ),
            usual(
                "forecast_headline",
                "Headline forecast",
                FORECASTS,
                forecast_bands,
                HeadlineOptions,
                current,
                leading=asked,
            ),
        ]
    if settings.scenarios:
        outputs += [
            demanded("scenarios", "Scenarios", FORECASTS, scenario_overlay, ScenarioOptions),
            usual(
                "scenario_years",
                "Scenarios by year",
                FORECASTS,
                scenario_overlay,
                ScenarioYearOptions,
                years,
                live=False,
            ),
            demanded("scenario_effects", "Scenario effects", FORECASTS, effects, ScenarioOptions),
            demanded(
                "scenario_shocks", "Scenario shocks", FORECASTS, shocks_behind, OneScenario, reported=False
            ),
            demanded("modesty", "Modesty of scenarios", FORECASTS, modesty_table, OneScenario),
            demanded(
                "modesty_paths", "Modesty by date", FORECASTS, modesty_paths, OneScenario, written=False
            ),
        ]
    if settings.events:
        outputs.append(
            demanded("events", "Probabilities of events", FORECASTS, events, OneScenario, layout="events")
        )
    # A table of the study's own may take one of these names.
    taken = {"forecast_headline", "forecast_years", "scenario_years"} & model.tables.keys()
    return tuple(replace(output, written=False) if output.name in taken else output for output in outputs)


def forecast_bands(fit: LinearFit, options: FanOptions, workers: Workers) -> Bands:
    view = View.of(outlook_of(fit), options)
    return cautioned(_fan(fit, view, BASELINE, workers), fit, view.outlook, [BASELINE], workers)


def scenario_overlay(
    fit: LinearFit, options: ScenarioOptions | ScenarioYearOptions, workers: Workers
) -> Overlay:
    view = View.of(outlook_of(fit), options)
    names = dict.fromkeys([BASELINE, *chosen_scenarios(view.outlook, options.scenario)])
    layers = {name: _fan(fit, view, name, workers) for name in names}
    shape = Overlay(
        view.titled("Scenarios"), "scenario", layers, sentences(view.outlook.edge_note, view.note)
    )
    return cautioned(shape, fit, view.outlook, list(names), workers)


def effects(fit: LinearFit, options: ScenarioOptions, workers: Workers) -> Overlay:
    view, title = View.of(outlook_of(fit), options), "Scenario less baseline"

    def layer(name: str) -> Bands:
        projection = projection_of(fit, view.outlook, name, workers)
        paths = projection.paths

        def difference(row: int, measure: Measure) -> Array:
            base = measure.of(paths.expected_baseline[:, row], view.dates)
            gaps = measure.of(paths.expected[:, row], view.dates) - base
            if projection.unrevised is not None:
                # Revised parameters move the baseline itself towards the scenario, which is part of the difference.
                shown = measure.of(projection.unrevised[:, row], view.dates)
                baseline = projection_of(fit, view.outlook, BASELINE, workers)
                revision = projection.statistics(base, workers) - baseline.statistics(shown, workers)
                gaps[:, int(projection.weights.has_point) :] += revision[:, [STATISTICS.index("q50")]]
            return gaps

        return replace(view.bands(title, projection, difference, workers), zero_line=True)

    names = chosen_scenarios(view.outlook, options.scenario, baseline=False)
    note = "The change in the expected path, draw by draw; the bands show parameter uncertainty alone."
    if any(measure.units in GROWTH for measure in view.measures.values()):
        note += " Growth rates differ by percentage points."
    shape = Overlay(title, "scenario", {name: layer(name) for name in names}, sentences(note, view.note), 1)
    return cautioned(shape, fit, view.outlook, names, workers)


def shocks_behind(fit: LinearFit, options: OneScenario, workers: Workers) -> Overlay:
    outlook, shocks, title, layers = outlook_of(fit), fit.model.shocks, "Shocks behind the scenarios", {}
    for name in chosen_scenarios(outlook, options.scenario, baseline=False):
        projection = projection_of(fit, outlook, name, workers)
        pushes = projection.paths.pushes[:, : len(shocks)].transpose(1, 0, 2)
        layers[name] = Bands(
            title, (shocks,), forecast_dates(outlook), projection.statistics(pushes, workers)
        )
    shape = Overlay(
        title, "scenario", layers, "The expected shocks that each adds, in standard deviations.", 1
    )
    return cautioned(shape, fit, outlook, list(layers), workers)


def _fan(fit: LinearFit, view: View, name: str, workers: Workers) -> Bands:
    projection = projection_of(fit, view.outlook, name, workers)
    paths, weights = projection.paths.values, projection.weights
    bands = view.bands(
        view.titled("Forecast"),
        projection,
        lambda row, measure: measure.of(paths[:, row], view.dates),
        workers,
    )
    conditions, has_draws = view.outlook.case(name).conditions, fit.model.weights.values.any()
    again = "the parameters are drawn again, and " * bool(projection.relearnt)
    note = sentences(
        f"The bands cover {'both parameter and shock uncertainty' if has_draws else 'shock uncertainty alone'}.",
        view.outlook.edge_note,
        f"Given the conditions, {again}{weights.effective:,.0f} draws are effective."
        * bool(conditions and has_draws and not projection.approximate),
        view.note,
    )
    return replace(bands, note=note, observed=view.observed())

"""Forecasts, scenarios and the probabilities of events."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.modesty import MODEST
from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.dynamics.scenarios.projection import Projection
from wold.core.dynamics.scenarios.settings import Event, ForecastSettings
from wold.core.dynamics.scenarios.units import Measure
from wold.core.errors import InputError, listing, unknown, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Overlay, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.fans import FanOptions, HeadlineOptions, View, YearOptions
from wold.core.study.outputs.projections import outlook_of, projection_of
from wold.core.study.plan import Output

FORECASTS = "Forecasts"
_SCENARIO = about("Scenario", "Show this scenario alone.", pick="scenario", blank="all")


class ScenarioOptions(HeadlineOptions, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


class ScenarioYearOptions(YearOptions, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


class OneScenario(Settings, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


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
        outputs.append(demanded("events", "Probabilities of events", FORECASTS, events, OneScenario))
    # A table of the study's own may take one of these names.
    taken = {"forecast_headline", "forecast_years", "scenario_years"} & model.tables.keys()
    return tuple(replace(output, written=False) if output.name in taken else output for output in outputs)


def forecast_bands(fit: LinearFit, options: FanOptions, workers: Workers) -> Bands:
    return _fan(fit, View.of(outlook_of(fit), options), BASELINE, workers)


def scenario_overlay(
    fit: LinearFit, options: ScenarioOptions | ScenarioYearOptions, workers: Workers
) -> Overlay:
    view = View.of(outlook_of(fit), options)
    names = dict.fromkeys([BASELINE, *_scenarios(view.outlook, options.scenario)])
    layers = {name: _fan(fit, view, name, workers) for name in names}
    return Overlay(
        view.titled("Scenarios"),
        "scenario",
        layers,
        _join(view.outlook.edge_note, view.note, _cautions(fit, view.outlook, list(names), workers)),
    )


def effects(fit: LinearFit, options: ScenarioOptions, workers: Workers) -> Overlay:
    view, title = View.of(outlook_of(fit), options), "Scenario less baseline"

    def layer(name: str) -> Bands:
        projection = projection_of(fit, view.outlook, name, workers)
        paths = projection.paths

        def difference(row: int, measure: Measure) -> Array:
            return measure.of(paths.expected[:, row], view.dates) - measure.of(
                paths.expected_baseline[:, row], view.dates
            )

        return replace(view.bands(title, projection, difference, workers), zero_line=True)

    names = _scenarios(view.outlook, options.scenario, baseline=False)
    note = "The change in the expected path, draw by draw; the bands show parameter uncertainty alone."
    cautions = _cautions(fit, view.outlook, names, workers)
    return Overlay(
        title, "scenario", {name: layer(name) for name in names}, _join(note, view.note, cautions), 1
    )


def shocks_behind(fit: LinearFit, options: OneScenario, workers: Workers) -> Overlay:
    outlook, shocks, title, layers = outlook_of(fit), fit.model.shocks, "Shocks behind the scenarios", {}
    for name in _scenarios(outlook, options.scenario, baseline=False):
        projection = projection_of(fit, outlook, name, workers)
        pushes = projection.paths.pushes[:, : len(shocks)].transpose(1, 0, 2)
        layers[name] = Bands(title, (shocks,), _dates(outlook), projection.statistics(pushes, workers))
    return Overlay(
        title, "scenario", layers, "The expected shocks that each adds, in standard deviations.", 1
    )


_MODESTY = (
    "Leeper and Zha's statistic is the effect of a scenario's shocks on a variable, in standard deviations of what "
    f"those shocks ordinarily do by that date. Beyond {MODEST:g}, people may suspect a change of regime, which the "
    "model does not allow for."
)


def modesty_paths(fit: LinearFit, options: OneScenario, workers: Workers) -> Overlay:
    outlook, panels = outlook_of(fit), replace(fit.model.variables, units=())
    layers = {
        name: Bands(
            "Modesty",
            (panels,),
            _dates(outlook),
            _modesty(projection_of(fit, outlook, name, workers), workers),
        )
        for name in _scenarios(outlook, options.scenario, baseline=False)
    }
    return Overlay("Modesty", "scenario", layers, _MODESTY, 1)


def modesty_table(fit: LinearFit, options: OneScenario, workers: Workers) -> Table:
    outlook, rows = outlook_of(fit), []
    names = _scenarios(outlook, options.scenario, baseline=False)
    for name in names:
        projection = projection_of(fit, outlook, name, workers)
        estimates = _modesty(projection, workers)[..., 0]
        variable, step = np.unravel_index(np.abs(estimates).argmax(), estimates.shape)
        largest = np.abs(projection.paths.pushes).max(axis=(0, 1))
        rows.append(
            {
                "scenario": name,
                "shocks": ", ".join(outlook.settings.scenarios[name].shocks) or "all",
                "modesty": estimates[variable, step],
                "variable": fit.model.variables.names[variable] if projection.modesty else "",
                "date": str(outlook.calendar.first + int(step)) if projection.modesty else "",
                "verdict": "modest" if abs(estimates[variable, step]) <= MODEST else "not modest",
                "largest_shock": projection.statistics(largest, workers)[0],
                "effective_draws": round(projection.weights.effective),
            }
        )
    note = _join(_MODESTY, "The table gives the largest.", _cautions(fit, outlook, names, workers))
    return Table("Modesty of scenarios", pd.DataFrame(rows), note)


def events(fit: LinearFit, options: OneScenario, workers: Workers) -> Table:
    outlook, rows = outlook_of(fit), []
    names = list(dict.fromkeys([BASELINE, *_scenarios(outlook, options.scenario)]))
    for name in names:
        projection = projection_of(fit, outlook, name, workers)
        shares = projection.weights.values / projection.weights.values.sum()
        for position, event in enumerate(outlook.settings.events):
            variable, measure, dates = outlook.event(event)
            happens = _happens(event, measure.of(projection.paths.values[:, variable], dates))
            labels = [str(date) for date in dates]
            if event.when != "each" and len(dates) > 1:
                happens = (np.any if event.when == "any" else np.all)(happens, axis=0)[None]
                labels = [f"{event.when} of {labels[0]}..{labels[-1]}"]
            words = _describe(event, measure, len(dates[0].steps) > 1)
            for label, row in zip(labels, happens, strict=True):
                probability = 1.0 if row.all() else float(shares @ row)
                error = np.linalg.norm(shares * (row - probability))
                rows.append((position + 1, words, label, name, probability, error))
    frame = pd.DataFrame(rows, columns=["number", "event", "date", "scenario", "probability", "std_error"])
    note = "The weighted share of paths, from 0 to 1, with its simulation error."
    frame = frame.sort_values("number", kind="stable", ignore_index=True)
    return Table("Probabilities of events", frame, _join(note, _cautions(fit, outlook, names, workers)))


def _happens(event: Event, values: Array) -> Array:
    """A value that is assumed to be at the threshold is on neither side of it, whatever the rounding."""
    happens = np.ones(values.shape, bool)
    for bound, sign in ((event.above, 1), (event.below, -1)):
        if bound is not None:
            happens &= sign * (values - bound) > 1e-7 * (abs(bound) + np.median(np.abs(values)))
    return happens


def _describe(event: Event, measure: Measure, yearly: bool) -> str:
    units = measure.describe(yearly)
    bounds = listing(
        f"{word} {bound:g}"
        for word, bound in (("above", event.above), ("below", event.below))
        if bound is not None
    )
    return f"{measure.series.label}{f' ({units})' if units else ''} {bounds}"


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
    note = _join(
        f"The bands cover {'both parameter and shock uncertainty' if has_draws else 'shock uncertainty alone'}.",
        view.outlook.edge_note,
        "The model is estimated again given the conditions."
        if projection.relearnt
        else f"Given the conditions, {weights.effective:,.0f} draws are effective."
        if conditions and has_draws
        else "",
        *projection.notes,
        view.note,
    )
    return replace(bands, note=note, observed=view.observed())


def _scenarios(outlook: Outlook, name: str | None, baseline: bool = True) -> list[str]:
    known = [*([BASELINE] if baseline and name else []), *outlook.settings.scenarios]
    if name is not None and name not in known:
        raise InputError(unknown("scenario", name, known), "scenario")
    return known if name is None else [name]


def _cautions(fit: LinearFit, outlook: Outlook, names: Sequence[str], workers: Workers) -> str:
    return _join(
        *(f"{name}: {note}" for name in names for note in projection_of(fit, outlook, name, workers).notes)
    )


def _modesty(projection: Projection, workers: Workers) -> Array:
    """[variable, date, STATISTICS]; zero for a scenario that needs no shocks."""
    if projection.modesty is None:
        return projection.statistics(np.zeros_like(projection.paths.values), workers).transpose(1, 0, 2)
    return projection.modesty.weights.statistics(projection.modesty.values, workers).transpose(1, 0, 2)


def _dates(outlook: Outlook) -> Axis:
    return Axis("date", outlook.calendar.first.run(outlook.calendar.periods))


def _join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))

"""A model's forecast settings, checked against its data. This is quick, and draws nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Dataset, Series
from wold.core.dynamics.forecasts import future_regressors
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.conditions import Condition, assumed, published, require_consistent
from wold.core.dynamics.scenarios.dates import Calendar, Stretch
from wold.core.dynamics.scenarios.settings import Assumption, Event, ForecastSettings, Scenario, Units
from wold.core.dynamics.scenarios.units import Measure, model_series
from wold.core.errors import InputError, Place, listing, unknown, within
from wold.core.numerics.arrays import Array

BASELINE = "baseline"
MAX_CONDITIONS = 1000
MAX_SCENARIOS = 100


@dataclass(frozen=True, eq=False)
class Case:
    """The baseline or one scenario. `given` holds in the baseline; a scenario adds or substitutes `imposed`."""

    regressors: Array
    baseline_regressors: Array
    given: tuple[Condition, ...]
    imposed: tuple[Condition, ...] = ()
    shocks: tuple[int, ...] = ()  # those that deliver `imposed`; none means all
    evidence: bool = True  # whether `imposed` reweights the parameters
    is_scenario: bool = False

    @cached_property
    def kept(self) -> tuple[Condition, ...]:
        """The baseline's conditions, less its assumptions for a variable and date that the scenario has too."""
        replaced = {condition.label for condition in self.imposed}
        return tuple(c for c in self.given if not (c.place and c.label in replaced))

    @property
    def start(self) -> tuple[Condition, ...]:
        """An intervention starts from the whole baseline. Otherwise the assumptions that are replaced never held."""
        return self.given if self.shocks else self.kept

    @cached_property
    def adds_to_baseline(self) -> bool:
        return self.start == self.given and np.array_equal(self.regressors, self.baseline_regressors)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.kept, *self.imposed)

    @property
    def key(self) -> tuple[object, ...]:
        paths = (self.regressors.shape, self.regressors.tobytes(), self.baseline_regressors.tobytes())
        return (*paths, self.given, self.imposed, self.shocks, self.evidence, self.is_scenario)


@dataclass(frozen=True, eq=False)
class Outlook:
    settings: ForecastSettings
    history: History
    shocks: Sequence[str]
    dataset: Dataset
    _cases: dict[str, Case] = field(default_factory=dict, init=False)

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.history.last + 1, self.settings.periods, self.settings.fiscal_year_start)

    @cached_property
    def series(self) -> list[Series]:
        return model_series(self.history, self.dataset)

    @cached_property
    def exogenous(self) -> dict[str, Series]:
        return {r.series: self.dataset[r.series] for r in self.history.regressors if r.series}

    @cached_property
    def edge(self) -> Array:
        """[step, variable]: the values published after the sample, and NaN for the rest.

        A sample that stops short of the data was cut on purpose, and then the later data are not looked at.
        """
        history, calendar = self.history, self.calendar
        values = np.column_stack([series.window(calendar.first, calendar.last) for series in self.series])
        observed = [series for series in self.series if series is self.dataset.get(series.name)]
        exhausted = any(series.span and series.span[1] <= history.last for series in observed)
        exhausted = exhausted or bool(np.isnan(history.deterministic(calendar.first, 1)).any())
        return values if self.settings.ragged_edge and exhausted else np.full_like(values, np.nan)

    @property
    def edge_note(self) -> str:
        ends: dict[Period, list[str]] = {}
        for name, values in zip(self.history.variables.labels, self.edge.T, strict=True):
            if (steps := np.flatnonzero(np.isfinite(values))).size:
                ends.setdefault(self.calendar.first + steps[-1], []).append(name)
        parts = "; ".join(f"{listing(names, most=6)} to {end}" for end, names in ends.items())
        return parts and f"The forecast takes published values as given: {parts}."

    def measure(self, variable: int, units: Units | None) -> Measure:
        """In the variable's headline units if none are named."""
        series = self.series[variable]
        if units is None:
            in_logs = series.transformation and series.transformation.log
            units = self.settings.headline.get(series.name, "year_on_year" if in_logs else "level")
        return Measure(series, units, self.calendar.first)

    def check(self) -> None:
        settings = self.settings
        for name in settings.headline:
            with within("headline", name):
                self.measure(self.history.variables.index(name), None).check(self.calendar.period(0))
        if len(settings.scenarios) > MAX_SCENARIOS:
            raise InputError(
                f"There are {len(settings.scenarios):,}; the limit is {MAX_SCENARIOS}.", "scenarios"
            )
        for name in settings.scenarios:
            if name.strip().lower() in ("", BASELINE):
                raise InputError(f"A scenario needs a name other than '{BASELINE}'.", "scenarios", name)
        for position, event in enumerate(settings.events):
            with within("events", position):
                self.event(event)
        # Future exogenous values are not needed to estimate, so only a forecast that is asked for demands them.
        self._require_possible(self._baseline_rows[0], ())
        conditioned = any(row.variable not in self.exogenous for row in settings.assumptions)
        if conditioned or settings.scenarios or settings.events:
            for name in (BASELINE, *settings.scenarios):
                self.case(name)

    def event(self, event: Event) -> tuple[int, Measure, list[Stretch]]:
        with within("variable"):
            variable = self.history.variables.index(event.variable)
        if event.above is None and event.below is None:
            raise InputError("Give a value that it is above, or below, or both.")
        if event.above is not None and event.below is not None and event.above >= event.below:
            raise InputError(f"Nothing is both above {event.above:g} and below {event.below:g}.", "below")
        with within("dates"):
            dates = self.calendar.read(event.dates) if event.dates.strip() else self.calendar.ahead("period")
        measure = self.measure(variable, event.units)
        with within("units"):
            measure.check(dates[0])
        return variable, measure, dates

    def case(self, name: str = BASELINE) -> Case:
        baseline = self._baseline
        if name == BASELINE:
            return baseline
        if name not in self._cases:
            self._cases[name] = self._scenario(name, baseline)
        return self._cases[name]

    def _scenario(self, name: str, baseline: Case) -> Case:
        if name not in self.settings.scenarios:
            raise InputError(unknown("scenario", name, [BASELINE, *self.settings.scenarios]))
        scenario, place = self.settings.scenarios[name], ("scenarios", name)
        imposed, exogenous = self._read(scenario.assumptions, place, self.baseline_exogenous)
        self._require_possible(replace(baseline, imposed=imposed).conditions, place)
        with within(*place):
            shocks = self._shocks(scenario)
        return replace(
            baseline,
            regressors=self._regressors(exogenous),
            imposed=imposed,
            shocks=shocks,
            evidence=scenario.evidence and not shocks,
            is_scenario=True,
        )

    @cached_property
    def _baseline_rows(self) -> tuple[tuple[Condition, ...], dict[str, Series]]:
        return self._read(self.settings.assumptions, (), self.exogenous)

    @property
    def baseline_exogenous(self) -> dict[str, Series]:
        return self._baseline_rows[1]

    @cached_property
    def _baseline(self) -> Case:
        names, first = self.history.variables.names, self.calendar.first
        edge = [
            published(int(i), int(t), float(self.edge[t, i]), f"{names[i]} in {first + t}")
            for t, i in np.argwhere(np.isfinite(self.edge))
        ]
        conditions, exogenous = self._baseline_rows
        self._require_possible((*edge, *conditions), ())
        regressors = self._regressors(exogenous)
        return Case(regressors, regressors, (*edge, *conditions))

    def _require_possible(self, conditions: Sequence[Condition], place: Place) -> None:
        if len(conditions) > MAX_CONDITIONS:
            raise InputError(
                f"There are {len(conditions):,} published and assumed values; the limit is {MAX_CONDITIONS:,}.",
                *place,
            )
        require_consistent(conditions)

    def _shocks(self, scenario: Scenario) -> tuple[int, ...]:
        for position, name in enumerate(scenario.shocks):
            if name not in self.shocks:
                raise InputError(unknown("shock", name, self.shocks), "shocks", position)
        return tuple(sorted({self.shocks.index(name) for name in scenario.shocks}))

    def _read(
        self, rows: Sequence[Assumption], place: Place, exogenous: Mapping[str, Series]
    ) -> tuple[tuple[Condition, ...], dict[str, Series]]:
        """The conditions on variables, by date; and the exogenous series with their assumed paths."""
        names, conditions = self.history.variables.names, list[Condition]()
        outside: dict[str, list[tuple[Stretch, float, Units, Place]]] = {}
        for position, row in enumerate(rows):
            here = (*place, "assumptions", position)
            if row.variable not in (*names, *exogenous):
                raise InputError(unknown("variable", row.variable, [*names, *exogenous]), *here, "variable")
            if row.uncertainty and row.variable in exogenous:
                raise InputError(f"{row.variable} is exogenous, so its path is exact.", *here, "uncertainty")
            for text, value in row.values.items():
                cell = (*here, "values", text)
                with within(*cell):
                    if row.variable in exogenous:
                        dates = self.calendar.read(text, self.first_unknown(row.variable))
                        outside.setdefault(row.variable, []).extend(
                            (d, value, row.units, cell) for d in dates
                        )
                        continue
                    variable = names.index(row.variable)
                    measure = self.measure(variable, row.units)
                    for date in self.calendar.read(text):
                        conditions.append(assumed(variable, measure, date, value, row.uncertainty, cell))
                if len(conditions) > MAX_CONDITIONS:
                    self._require_possible(conditions, place)
        paths = {name: self._extended(exogenous[name], cells) for name, cells in outside.items()}
        return tuple(sorted(conditions, key=lambda c: len(c.weights))), {**exogenous, **paths}

    def first_unknown(self, name: str) -> int:
        """A series that enters only with a lag may stop before the sample does."""
        series = self.exogenous[name]
        return 0 if series.calendar or not series.span else min(0, series.span[1] + 1 - self.calendar.first)

    def _extended(self, series: Series, cells: list[tuple[Stretch, float, Units, Place]]) -> Series:
        """The series with the assumed values in place of its own, each date solved for in turn."""
        start = self.first_unknown(series.name)
        calendar = Calendar(self.calendar.first + start, self.calendar.periods - start)
        values = series.window(series.start, calendar.last)
        future, done = values[calendar.first - series.start :], set[int]()
        for date, value, units, place in sorted(cells, key=lambda cell: cell[0].steps.stop):
            with within(*place):
                step = date.steps.start - start
                if len(date.steps) > 1:
                    raise InputError(
                        f"{series.name} is exogenous, so it needs a value for each period of {date}."
                    )
                if step in done:
                    raise InputError(f"{series.name} is given twice for {date}.")
                done.add(step)
                measure = Measure(self.exogenous[series.name], units, calendar.first)
                condition = assumed(0, measure, calendar.period(step), value, 0.0, place)
                weights = np.array(condition.weights)
                earlier = np.flatnonzero(weights[:-1])
                if missing := [calendar.first + int(t) for t in earlier if np.isnan(future[t])]:
                    raise InputError(
                        f"In these units, {condition.label} needs its value in {listing(missing)}."
                    )
                future[step] = (condition.target() - weights[earlier] @ future[earlier]) / weights[-1]
        return Series(series.name, series.start, values)

    def _regressors(self, exogenous: Mapping[str, Series]) -> Array:
        def window(series: Series, lag: int, first: Period, last: Period) -> Array:
            return series.window(first + -lag, last + -lag)

        regressors = tuple(
            replace(r, window=partial(window, exogenous[r.series], r.number or 0)) if r.series else r
            for r in self.history.regressors
        )
        with within("assumptions"):
            return future_regressors(replace(self.history, regressors=regressors), self.settings.periods)

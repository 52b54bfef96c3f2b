"""The origins of an out-of-sample evaluation, and what was known at each."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.data.vintage import known_at
from wold.core.dynamics.history import History
from wold.core.errors import InputError, within
from wold.core.numerics.arrays import Array
from wold.core.settings import Settings, about, replace
from wold.core.var.sample import build_history, presample_length
from wold.core.var.settings import VarSettings

MAX_ORIGINS = 5000
_USUAL_ORIGINS = 60


class EvaluationSettings(Settings, frozen=True, kw_only=True):
    origins: Annotated[
        tuple[str, str] | None,
        about(
            "Origins",
            "The first and last dates to forecast from, each with the model estimated on data up to then. "
            "If blank, the last third of the sample.",
            pick="period",
            blank="automatic",
        ),
    ] = None
    horizon: Annotated[
        int | None,
        about("Periods ahead", "How far to forecast from each origin.", blank="a year, or 4", ge=1, le=120),
    ] = None
    window: Annotated[
        int | None,
        about(
            "Rolling window",
            "Estimate on at most this many of the latest observations.",
            blank="all so far",
            ge=5,
        ),
    ] = None
    leave_out: Annotated[
        tuple[str, str] | None,
        about(
            "Leave out",
            "Forecasts from or for these dates are not scored. A few such as 2020's can outweigh all the rest.",
            pick="period",
            blank="nothing",
        ),
    ] = None
    exogenous: Annotated[
        Literal["held", "actual"],
        about(
            "Exogenous series",
            "Held at their last known values, or given their actual later values, which no forecaster had.",
            advanced=True,
        ),
    ] = "held"
    draws: Annotated[
        int,
        about(
            "Draws",
            "Parameter draws at each origin, for the density scores.",
            advanced=True,
            ge=10,
            le=100_000,
        ),
    ] = 500


@dataclass(frozen=True)
class Schedule:
    origins: tuple[Period, ...]
    horizon: int
    end: Period  # the last outcome that counts
    left_out: tuple[Period, Period] | None


@dataclass(frozen=True, eq=False)
class Origin:
    """A model's data as they were at the end of `history.last`."""

    history: History
    future: Array  # d_t, [horizon, regressor]
    series: Dataset

    def levels(self, paths: Array) -> Array:
        """Paths [horizon, variable, ...] with each variable's logs and differences undone."""
        forms = (self.series[name].transformation for name in self.history.variables.names)
        start = self.history.last + 1
        return np.stack(
            [
                form.restore(np.asarray(paths[:, i], float), start) if form else paths[:, i]
                for i, form in enumerate(forms)
            ],
            axis=1,
        )


def judging_schedule(settings: EvaluationSettings, history: History, dataset: Dataset) -> Schedule:
    """Outcomes beyond the model's sample count only if the origins reach its end."""
    frequency, usual = history.first.frequency, _before(history.last, history)
    horizon = settings.horizon or (frequency.per_year if frequency.per_year == 12 else 4)
    left_out = _left_out(settings, history)
    if settings.origins is None:
        return Schedule(usual, horizon, history.last, left_out)
    with within("evaluation", "origins"):
        first, last = (parse_period(text, frequency) if text.strip() else None for text in settings.origins)
        last = last or max(usual[-1], first or usual[-1])
        first = first or min(usual[0], last)
        known = min(span[1] for name in history.variables.names if (span := dataset[name].span))
        if last < first:
            raise InputError(f"The last origin, {last}, is before the first, {first}.")
        if first <= history.first:
            raise InputError(
                f"There is nothing to estimate on at {first}: the model explains {history.first} onwards."
            )
        if last >= known:
            raise InputError(f"The data end in {known}, so the last origin with an outcome is {known + -1}.")
        if last - first >= MAX_ORIGINS:
            raise InputError(f"There are {last - first + 1:,} origins; the limit is {MAX_ORIGINS:,}.")
    return Schedule(
        first.run(last - first + 1),
        horizon,
        history.last if last < history.last else last + horizon,
        left_out,
    )


def tuning_schedule(judging: Schedule, history: History) -> Schedule:
    """Earlier origins, whose outcomes were all known at the first one that judges."""
    return Schedule(
        _before(judging.origins[0], history), judging.horizon, judging.origins[0], judging.left_out
    )


def _left_out(settings: EvaluationSettings, history: History) -> tuple[Period, Period] | None:
    """One date alone is a range of one period."""
    with within("evaluation", "leave_out"):
        dates = [
            parse_period(text, history.first.frequency) for text in settings.leave_out or () if text.strip()
        ]
        if dates and dates[-1] < dates[0]:
            raise InputError(f"The range ends in {dates[-1]}, before it starts in {dates[0]}.")
    return (dates[0], dates[-1]) if dates else None


def _before(end: Period, history: History) -> tuple[Period, ...]:
    count = min(max((end - history.first + 1) // 3, 1), _USUAL_ORIGINS)
    return (end + -count).run(count)


def origin_at(
    date: Period,
    horizon: int,
    model: VarSettings,
    settings: EvaluationSettings,
    first: Period,
    dataset: Dataset,
) -> Origin:
    """`first` is the first period that the model explains on its whole sample."""
    series = known_at(dataset, date, [*model.variables, *model.exogenous])
    if settings.window:
        first = max(first, date + (1 - settings.window))
    # A dummy for an event still to come, or long past, has no coefficient to estimate.
    model = replace(
        model,
        exogenous=tuple(
            name for name in model.exogenous if _informative(series[name], model, min(first, date), date)
        ),
    )
    history = build_history(replace(model, sample=(str(first + -presample_length(model)), str(date))), series)
    future = history.deterministic(date + 1, horizon)
    for column, regressor in enumerate(history.regressors):
        if regressor.series and settings.exogenous == "actual":
            start = date + (1 - (regressor.number or 0))
            later = dataset[regressor.series].window(start, start + (horizon - 1))
            future[:, column] = np.where(np.isnan(future[:, column]), later, future[:, column])
        elif regressor.series:
            future[np.isnan(future[:, column]), column] = _latest(series[regressor.series])
    return Origin(history, future, series)


def outcomes(schedule: Schedule, names: tuple[str, ...], dataset: Dataset, levels: bool) -> Array:
    """[origin, horizon, variable]; NaN where there is none."""
    chosen = [
        form.source if levels and (form := dataset[name].transformation) else dataset[name] for name in names
    ]
    start, count = schedule.origins[0] + 1, len(schedule.origins)
    values = np.column_stack(
        [series.window(start, start + (count + schedule.horizon - 2)) for series in chosen]
    )
    values[schedule.end - start + 1 :] = np.nan
    rows = np.add.outer(np.arange(count), np.arange(schedule.horizon))
    values = values[rows]
    if schedule.left_out:
        low, high = (date - start for date in schedule.left_out)
        for row in (rows, rows[:, 0] - 1):  # of the outcome, and of the origin
            values[(low <= row) & (row <= high)] = np.nan
    return values


def _informative(series: Series, model: VarSettings, first: Period, last: Period) -> bool:
    windows = (series.window(first + -lag, last + -lag) for lag in model.exogenous_lags)
    return all(np.ptp(window) != 0 if model.constant else window.any() for window in windows)


def _latest(series: Series) -> float:
    return float(series.values[~np.isnan(series.values)][-1])

"""The dates of an out-of-sample evaluation, and the outcomes that it scores."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError, within
from wold.core.numerics.arrays import Array
from wold.core.settings import Settings, about
from wold.core.var.pandemic import striking_onset

MAX_ORIGINS = 5000
_USUAL_ORIGINS = 60
_MAX_FORECASTS = 2_000_000
_MAX_DRAWN_FORECASTS = 10_000_000  # at one origin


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
            "Forecasts from or for these dates are not scored. If blank, 2020, where its shocks stand out.",
            pick="period",
            blank="2020",
        ),
    ] = None
    score_2020: Annotated[
        bool,
        about(
            "Score 2020", "Do not leave it out unasked. Its errors can outweigh all the rest.", advanced=True
        ),
    ] = False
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

    def __str__(self) -> str:
        first, last = self.origins[0], self.origins[-1]
        origins = str(first) if first == last else f"{len(self.origins)} origins, {first} to {last}"
        end = min(last + self.horizon, self.end)
        text = f"{origins}, for {first + 1} to {end}"
        if self.left_out and self.left_out[0] <= end and first <= self.left_out[1]:
            text += " (those from or for {} to {} are left out)".format(*self.left_out)
        return text


def judging_schedule(settings: EvaluationSettings, history: History, dataset: Dataset) -> Schedule:
    """Outcomes beyond the model's sample count only if the origins reach its end."""
    frequency, usual = history.first.frequency, _before(history.last, history)
    horizon = settings.horizon or (frequency.per_year if frequency.per_year == 12 else 4)
    each = horizon * len(history.variables)
    if settings.draws > (most := _MAX_DRAWN_FORECASTS // each):
        raise InputError(
            f"With {each:,} forecasts from each origin, the limit is {most:,} draws.", "evaluation", "draws"
        )
    if settings.origins is None:
        return Schedule(usual, horizon, history.last, _left_out(settings, history, usual))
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
        if last - first >= (most := min(MAX_ORIGINS, _MAX_FORECASTS // each)):
            raise InputError(f"There are {last - first + 1:,} origins; the limit is {most:,}.")
    origins, end = first.run(last - first + 1), history.last if last < history.last else last + horizon
    return Schedule(origins, horizon, end, _left_out(settings, _carried_on(history, dataset, end), origins))


def _carried_on(history: History, dataset: Dataset, end: Period) -> History:
    """With the outcomes after its sample, to `end` or the first gap."""
    if end <= history.last:
        return history
    later = np.column_stack([dataset[name].window(history.last + 1, end) for name in history.variables.names])
    known = np.logical_and.accumulate(np.isfinite(later).all(axis=1))
    return replace(history, values=np.vstack([history.values, later[known]]))


def tuning_schedule(judging: Schedule, history: History) -> Schedule:
    """Earlier origins, whose outcomes were all known at the first one that judges."""
    return Schedule(
        _before(judging.origins[0], history), judging.horizon, judging.origins[0], judging.left_out
    )


def _left_out(
    settings: EvaluationSettings, history: History, origins: tuple[Period, ...]
) -> tuple[Period, Period] | None:
    """One date alone is a range of one period."""
    with within("evaluation", "leave_out"):
        dates = [
            parse_period(text, history.first.frequency) for text in settings.leave_out or () if text.strip()
        ]
        if dates and dates[-1] < dates[0]:
            raise InputError(f"The range ends in {dates[-1]}, before it starts in {dates[0]}.")
    if dates:
        return dates[0], dates[-1]
    if settings.score_2020 or (onset := striking_onset(history)) is None:
        return None
    year_end = onset + (onset.frequency.per_year - onset.season)
    nothing_else = onset <= origins[0] + 1 and origins[-1] <= year_end
    return None if nothing_else else (onset, year_end)


def _before(end: Period, history: History) -> tuple[Period, ...]:
    count = min(max((end - history.first + 1) // 3, 1), _USUAL_ORIGINS)
    return (end + -count).run(count)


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

"""Out-of-sample runs: estimate a model afresh at each origin, on what was known then, and score its forecasts."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.cluster import spread
from wold.core.numerics.parallel import Workers, stream
from wold.core.settings import tag_of
from wold.core.study.fit import LinearFit
from wold.core.var.bootstrap import least_squares
from wold.core.var.estimable import require_least_squares
from wold.core.var.observations import weighted_like
from wold.core.var.origins import Origin, origin_at
from wold.core.var.predictive import Predictive, autoregression, predict, random_walk
from wold.core.var.schedule import Schedule, judging_schedule, outcomes
from wold.core.var.scores import density_scores, percentage_errors

_remembered: WeakKeyDictionary[LinearFit, dict[object, Any]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Entrant:
    """All that an evaluation needs of a model, which is not its estimate on the whole sample."""

    settings: Any
    history: History
    dataset: Dataset
    seed: int

    @classmethod
    def of(cls, fit: LinearFit) -> Entrant:
        return cls(fit.settings, fit.model.history, fit.dataset, fit.seed)

    @property
    def schedule(self) -> Schedule:
        return judging_schedule(self.settings.evaluation, self.history, self.dataset)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Outcomes are [origin, horizon, variable]; the rest have the model as a first axis: it, then the random walk."""

    schedule: Schedule
    variables: tuple[str, ...]
    models: tuple[str, ...]
    outcomes: Array
    level_outcomes: Array
    forecasts: Array
    level_forecasts: Array
    log_scores: Array
    crps: Array
    probabilities: Array  # below the outcome

    @cached_property
    def errors(self) -> Array:
        return self.forecasts - self.outcomes

    @property
    def percentage_errors(self) -> Array:
        return percentage_errors(self.level_forecasts, self.level_outcomes)


def remembered[T](fit: LinearFit, key: object, compute: Callable[[], T]) -> T:
    """Several outputs show one run, which is kept for as long as the fit is."""
    known = _remembered.setdefault(fit, {})
    if key not in known:
        known[key] = compute()
    return known[key]


def schedule_of(fit: LinearFit) -> Schedule:
    return Entrant.of(fit).schedule


def at_each_origin[T](
    entrant: Entrant, schedule: Schedule, work: Callable[[Origin, Workers], T], workers: Workers
) -> list[T]:
    if np.isnan(outcomes(schedule, entrant.history.variables.names, entrant.dataset, False)).all():
        raise InputError(
            f"No forecast from {schedule.origins[0]} to {schedule.origins[-1]} is left to score.",
            "evaluation",
        )

    def one(position: int, alone: Workers) -> T:
        date, model = schedule.origins[position], entrant.settings
        try:
            origin = origin_at(
                date, schedule.horizon, model, model.evaluation, entrant.history.first, entrant.dataset
            )
            return work(origin, alone)
        except InputError as error:
            remedy = "Later origins" + ", or a longer window," * bool(model.evaluation.window)
            raise InputError(
                f"At the origin {date}: {error.message} {remedy} may avoid this.", "evaluation"
            ) from None

    return list(spread(one, range(len(schedule.origins)), workers))


def evaluate(fit: LinearFit, workers: Workers) -> Evaluation:
    return remembered(fit, "evaluation", lambda: run_evaluation(Entrant.of(fit), workers))


def run_evaluation(entrant: Entrant, workers: Workers, benchmarks: bool = True) -> Evaluation:
    schedule, names = entrant.schedule, entrant.history.variables.names
    actual, levels = (outcomes(schedule, names, entrant.dataset, in_levels) for in_levels in (False, True))

    def score(origin: Origin, alone: Workers) -> dict[str, list[Array]]:
        outcome = actual[origin.history.last - schedule.origins[0]]
        return {
            name: [forecast.point, origin.levels(forecast.point), *density_scores(forecast, outcome)]
            for name, forecast in _contestants(entrant, origin, benchmarks, alone).items()
        }

    rows = at_each_origin(entrant, schedule, score, workers)
    models = tuple(name for name in rows[0] if all(name in row for row in rows))
    values = np.array([[row[name] for name in models] for row in rows]).transpose(2, 1, 0, 3, 4)
    return Evaluation(schedule, names, models, actual, levels, *values)


def _contestants(
    entrant: Entrant, origin: Origin, benchmarks: bool, workers: Workers
) -> dict[str, Predictive]:
    model, history = entrant.settings, origin.history
    draws = model.evaluation.draws if model.draws else 0
    random = stream(entrant.seed, f"evaluation {history.last}")
    reduced = _returned(model.estimator(history).reduced_form(entrant.seed, workers), workers)
    forecasts = {"this model": predict(origin, reduced, draws, random, workers)}
    if not benchmarks:
        return forecasts
    data = weighted_like(history, reduced.shock_scale)
    forecasts |= {"random walk": random_walk(origin, data), "autoregression": autoregression(origin, data)}
    if tag_of(type(model)) != "var" or model.bias_correction:
        with suppress(InputError):  # a model too large for least squares goes without this benchmark
            require_least_squares(history)
            forecasts["least-squares VAR"] = predict(origin, least_squares(data), draws, random, workers)
    return forecasts


def _returned[T](steps: Generator[object, None, T], workers: Workers) -> T:
    while True:
        workers.check()
        try:
            next(steps)
        except StopIteration as end:
            return end.value

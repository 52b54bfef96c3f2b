"""An estimated model written as equations. All but its parameters is worked out when first asked for."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import SmoothedHistory
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.paths import POINT_PATHS
from wold.core.equations.estimation.problem import Problem
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.linear_form import history_without_data, named_axis
from wold.core.equations.magnitudes import magnitudes
from wold.core.equations.solver import Solution, Solver
from wold.core.inference.chains import Chains
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.results.draws import Weights
from wold.core.study.solved import NoRestrictions, SolvedFit

Resampler = Callable[[int, np.random.Generator, Workers], Array]

_LIVE_DRAWS = 200
_DRAWS_AROUND_A_POINT = 1000
_MOST_VALUES = 40_000_000  # in the draws' coefficients and smoothed paths


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a method finds: a `point`, with a covariance if it can; or `chains`, in the parameters' own units."""

    point: Array
    summary: Mapping[str, Any]
    covariance: Array | None = None
    unreliable: tuple[int, ...] = ()  # parameters that have no standard error
    note: str = ""
    resample: Resampler | None = None  # for the bands around a point
    chains: Chains | None = None
    likeliest: Array | None = None  # the maximum-likelihood point beside a posterior


@dataclass(frozen=True, eq=False)
class EstimatedFit:
    """Serves as a LinearFit for the outputs of the past and the future."""

    problem: Problem
    estimate: Estimate
    settings: EstimationSettings
    dataset: Dataset
    seed: int
    reduced, scheme = None, NoRestrictions
    _kept: dict[str, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def summary(self) -> Mapping[str, Any]:
        form = self.problem.form
        history, skipped = form.history, form.presample
        return {
            "method": self.settings.method,
            "observations": self.problem.dates,
            "estimation_sample": [str(history.first + skipped), str(history.last)],
            "observed": [history.variables.names[i] for i in form.explained],
            **({"left_out": list(form.left_out)} if form.left_out else {}),
            **self.estimate.summary,
        }

    @property
    def solver(self) -> Solver:
        return self.problem.solver

    @property
    def shown(self) -> list[int]:
        """The rows of the variables to report, those with data first."""
        observed = [self.solver.variables[row] for row in self.problem.form.explained]
        names = self.settings.show or dict.fromkeys([*observed, *self.solver.model.names("variable")])
        return [self.solver.variables.index(name) for name in names]

    @cached_property
    def magnitudes(self) -> Array:
        point = self.estimate.point
        return magnitudes(self.solver, point, self.solver.attempt(point) or self.solver.solve(point))

    @cached_property
    def draws(self) -> Array:
        """[draw, parameter]: the whole posterior, or the point alone."""
        chains = self.estimate.chains
        return self.estimate.point[None] if chains is None else np.concatenate(chains.points)

    def weights(self, count: int) -> Weights:
        if self.estimate.chains is None:
            return Weights(np.append(0.0, np.ones(count - 1)), has_point=True)
        return Weights(np.ones(count))

    def sample(self, workers: Workers) -> Array:
        """As many draws as responses and the smoother can afford: evenly spaced ones, or a point and some around it."""
        history, chains, resample = self.problem.form.history, self.estimate.chains, self.estimate.resample
        size = len(history.variables) * (len(history.variables) * history.lags + history.periods)
        count = min(int(np.clip(2_000_000 // size, 1000, 4000)), max(100, _MOST_VALUES // size))
        if resample:
            count, random = min(count, _DRAWS_AROUND_A_POINT), stream(self.seed, "bands")
            return self.once("sample", lambda: np.vstack([self.draws, resample(count, random, workers)]))
        count = min(len(self.draws), count if chains is None or chains.done == 1 else _LIVE_DRAWS)
        return self.draws[np.linspace(0, len(self.draws) - 1, count).round().astype(int)]

    def bands_note(self, workers: Workers) -> str:
        """How far a result allows for the error in a point estimate."""
        if self.estimate.chains or not self.problem.names:
            return ""
        if len(self.sample(workers)) > 1:
            return "Bands allow for the estimates' asymptotic distribution."
        place = "on or near a boundary" if self.estimate.covariance is not None else "without standard errors"
        return f"The estimate is {place}, so its uncertainty is not shown. The method bayes shows it."

    def once[T](self, key: str, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = make()
            return cast(T, self._kept[key])

    def solved(self, workers: Workers) -> SolvedFit:
        def solve(_: int, free: Array) -> Solution:
            return self.solver.attempt(free) or self.solver.solve(free)

        sample, solutions = self.sample(workers), self.once("solutions", lambda: self._each(solve, workers))
        # The data's calendar gives horizons their unit.
        resting = history_without_data(self.solver, solutions[0].steady)
        history, weights = (
            replace(resting, first=self.problem.form.history.last),
            self.weights(len(solutions)),
        )
        return SolvedFit(
            self.solver, sample, solutions, weights, self.settings, self.summary, self.seed, {}, history
        )

    def linear(self, workers: Workers) -> LinearModel:
        """In the common form, with the data as they are: enough for anything that needs no states."""

        def make() -> LinearModel:
            form, shocks = self.problem.form, named_axis(self.solver, "shock", self.solver.shocks)
            parts = self._each(lambda _, free: form.linear(free), workers)
            coefficients, impact = (np.array(arrays) for arrays in zip(*parts, strict=True))
            return LinearModel(form.history, coefficients, impact, shocks, self.weights(len(parts)))

        return self.once("linear", make)

    def smoothed(self, workers: Workers) -> tuple[LinearModel, Array]:
        """With each draw's states and shocks; and the one-step predictions [explained, date, draw]."""
        return self.once("smoothed", lambda: self._smooth(workers))

    @property
    def model(self) -> LinearModel:
        return self.smoothed(Workers())[0]

    def _each[T](self, work: Callable[[int, Array], T], workers: Workers) -> list[T]:
        draws = list(enumerate(self.sample(workers)))
        parts = workers.map(lambda block: [work(*draw) for draw in draws[block]], blocks(len(draws), 20))
        return [each for part in parts for each in part]

    def _smooth(self, workers: Workers) -> tuple[LinearModel, Array]:
        model, form = self.linear(workers), self.problem.form
        data, lags, point = form.history, form.history.lags, model.weights.has_point
        paths = np.empty((*data.values.shape, model.draws))
        shocks = np.empty((model.draws, len(model.shocks), data.periods))
        predicted = np.empty((len(form.explained), data.periods, model.draws))

        def fill(draw: int, free: Array) -> Array:
            past = form.past(free, None if point and not draw else stream(self.seed, "smoother", draw))
            paths[..., draw], shocks[draw] = past.values, past.shocks.T
            predicted[..., draw] = past.predicted[:, form.explained].T
            return past.uncertainty

        uncertainty, last = self._each(fill, workers)[0], paths[-lags:]
        if point and model.draws == 1:
            noise = stream(self.seed, "last state").standard_normal((uncertainty.shape[1], 1 + POINT_PATHS))
            noise[:, 0] = 0
            last = last + uncertainty @ noise
        central = paths @ model.weights.central
        values = np.where(np.isnan(data.values), central, data.values)
        errors = (values - central)[lags:]
        differs = (np.abs(errors) > 1e-7 * np.abs(values).max(axis=0)).any()
        history = SmoothedHistory(
            data.variables,
            lags,
            data.first,
            values,
            data.regressors,
            paths,
            shocks,
            last,
            errors if differs else None,
        )
        return replace(model, history=history), predicted

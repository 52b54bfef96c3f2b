"""Running a nonlinear model freely: plain simulation, simulated moments and indirect inference."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, listing, within
from wold.core.indirect.auxiliary import Bound, bind
from wold.core.indirect.estimate import Estimate, Estimation
from wold.core.indirect.matching import Matching, check_count, match
from wold.core.indirect.nonlinear.problem import Posed, Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.regression import RegressionAuxiliary
from wold.core.indirect.terms import Described, Terms
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.settings import dump

_USUAL_SIMULATIONS, _WALD_SIMULATIONS = 20, 300
_EXPLODED = 1e12  # times the size of the data or of the first period, or one if that is more
_DEFAULT_LAGS = 3
_SHOWN_PATHS, _SHOWN_NUMBERS = 200, 2_000_000


def free_run(problem: Problem, names: Sequence[str], simulations: int, others: Sequence[str] = ()) -> Posed:
    """Paths of the variables in `names`, on a sample that has the observed variables and the `others`."""
    problem.require_recursive()
    with within(problem.settings.place):
        outputs = [problem.recursion.variable(name, "free") for name in names]
    return problem.pose(outputs, "free", simulations, [Dated(n, 0) for n in (*problem.observed, *others)])


def exploded(paths: Array, runner: Runner) -> NDArray[np.bool_]:
    """Where [variable, period, simulation] is not a number, or is beyond all reason."""
    size = max(np.abs(runner.sample.values).max(initial=1.0), min(np.abs(paths[:, 0]).max(), _EXPLODED))
    return ~(np.abs(paths) < _EXPLODED * size)


def refuse_explosion(
    paths: Array, names: Sequence[str], runner: Runner, place: str, share: float = 0.0
) -> None:
    broken = exploded(paths, runner)
    if (failed := broken.any(axis=(0, 1))).mean() <= share:
        return
    row, variable, lane = np.argwhere(broken.transpose(1, 0, 2))[0]
    value, when = paths[variable, row, lane], runner.sample.place(int(row))
    when = "the burn-in" if runner.burn and not row else when
    count = f"in {failed.sum():,} of {failed.size:,} simulations"
    if np.isnan(value):
        raise InputError(
            f"The simulation breaks down {count}: by {when}, {names[variable]} is not a number. Either it explodes, "
            "or it takes a log, root or power of a negative number, which max(x, 0) would guard against.",
            place,
        )
    raise InputError(
        f"The simulation explodes {count}: by {when}, {names[variable]} reaches {value:.3g}. Choose "
        f"{'starting values' if runner.free else 'parameters'} under which it is stable"
        f"{', or take more sub-steps' * (runner.substeps > 1)}.",
        place,
    )


class Paths:
    """Simulations of every variable, to look at."""

    def __init__(self, problem: Problem) -> None:
        settings, self.observed = problem.settings, problem.observed
        self.names = (*self.observed, *(name for name in problem.variables if name not in self.observed))
        self._place, plain = settings.place, settings.method == "simulate"
        self.posed = free_run(problem, self.names, 1)
        runner = replace(self.posed.runner, periods=(plain and settings.periods) or 0)
        affordable = max(min(_SHOWN_PATHS, _SHOWN_NUMBERS // (runner.steps * len(self.names))), 1)
        self.runner = replace(runner, simulations=(plain and settings.simulations) or affordable)

    def at(self, values: Mapping[str, float], seed: int, workers: Workers) -> Array:
        """[variable, period, simulation], with these parameters changed."""
        runner = replace(
            self.runner, values={**self.runner.values, **values}, free=(), seed=seed, workers=workers
        )
        with np.errstate(all="ignore"):
            paths = runner.run(np.empty(0), runner.draws(0))
            refuse_explosion(paths, self.names, runner, self._place, 0.1 if self.posed.free else 0.0)
            return paths[..., ~exploded(paths, runner).any(axis=(0, 1))]


class Matcher:
    """Simulated moments are indirect inference with averages for an auxiliary model."""

    def __init__(self, problem: Problem) -> None:
        settings, observed = problem.settings, problem.observed
        problem.require_observed()
        self.settings, self._observed = settings, observed
        self._place = "moments" if settings.method == "smm" else "auxiliary"
        self._matching = settings.matching if settings.method == "indirect" else "parameters"
        usual = _WALD_SIMULATIONS if self._matching == "wald" else _USUAL_SIMULATIONS
        count = settings.simulations or usual
        self.auxiliary = _averages(problem) if settings.method == "smm" else _auxiliary(problem)
        series = self.auxiliary.series
        if not set(series) & set(observed):
            raise InputError(f"The features depend on none of {listing(observed, 'or')}.", self._place)
        self.posed = free_run(problem, observed, count, series)
        self.unknowns, runner = problem.parameters.unknowns(self.posed.free), self.posed.runner
        check_count(len(self.auxiliary.names), self.unknowns.names, self._place)
        self._data = runner.sample.take([Dated(name, 0) for name in series]).T
        if self._matching == "wald" and settings.stretch > 1:
            raise InputError("The Wald statistic needs samples as long as the data.", "stretch")
        self._long = replace(runner, periods=settings.stretch * len(runner.sample))
        self.paths = Paths(problem)

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        settings, auxiliary = self.settings, self.auxiliary
        long, short = (replace(each, seed=seed, workers=workers) for each in (self._long, self.posed.runner))
        short = replace(short, simulations=max(short.simulations, _USUAL_SIMULATIONS))
        common = long.draws(0)
        with np.errstate(all="ignore"):
            refuse_explosion(long.run(self.unknowns.start, common), self._observed, long, settings.place, 0.1)
        try:
            if not np.isfinite(auxiliary.of_data(self._data)).all():
                raise InputError(
                    "The data give some features no value. Look for terms that repeat others, a log of a negative "
                    "number, or a logit whose outcome is not 0 or 1 or is perfectly predicted.",
                    "auxiliary",
                )
            if self._matching == "scores":
                with within("matching"):
                    auxiliary = auxiliary.scores_at(self._data)

            def simulate(point: Array, batch: int) -> Array:
                runner, draws = (short, short.draws(batch)) if batch else (long, common)
                return np.vstack([self._features(auxiliary, runner, p) for p in runner.chunks(point, draws)])

            columns = getattr(auxiliary.whole, "columns", None)
            matching = Matching(
                self.unknowns,
                auxiliary.names,
                auxiliary.of_data(self._data),
                simulate,
                "wald" if self._matching == "wald" else settings.weight,
                self.posed.rough or getattr(columns, "rough", False),
                settings.stretch,
            )
            return (yield from match(matching, seed, workers, settings.starts))
        except InputError as error:
            error.place = (self._place,) if error.place == ("auxiliary",) else error.place
            raise

    def _features(self, auxiliary: Bound, runner: Runner, paths: Array) -> Array:
        samples = np.empty((len(self._data), *paths.shape[1:]))
        for at, name in enumerate(auxiliary.series):
            if name in self._observed:
                samples[at] = paths[self._observed.index(name)]
            else:
                samples[at] = np.resize(self._data[at], paths.shape[1])[:, None]
        found = auxiliary.features(samples).T
        found[exploded(paths[:, [0, -1]], runner).any(axis=(0, 1))] = np.nan
        return found


def _averages(problem: Problem) -> Bound:
    texts, terms = problem.settings.moments, Terms([*problem.observed, *_outside(problem)])
    if not texts:
        name = problem.observed[0]
        raise InputError(
            f"List the moments to match, such as {name}, {name}^2 and {name}*{name}(-1).", "moments"
        )
    for position, text in enumerate(texts):
        with within("moments", position):
            if terms.add(text) != position:
                raise InputError("This moment is listed twice, which makes the covariance singular.")
    means = Described(terms.finish(), texts, lambda found: found.mean(axis=1), lambda found, _: found, 2)
    return Bound(means, np.arange(len(texts)))


def _auxiliary(problem: Problem) -> Bound:
    settings = problem.settings.auxiliary or _default_auxiliary(problem)
    words = set(re.findall(r"\w+", str(list(dump(settings).values()))))
    with within("auxiliary"):
        return bind(settings, [*problem.observed, *(name for name in _outside(problem) if name in words)])


def _outside(problem: Problem) -> list[str]:
    """The series that the model does not simulate."""
    return [name for name in problem.dataset if name not in problem.variables]


def _default_auxiliary(problem: Problem) -> RegressionAuxiliary:
    """Each observed variable on the exogenous series and, if the model has a memory, on lags of them all."""
    with within(problem.settings.place):
        outputs = [problem.recursion.variable(name, "free") for name in problem.observed]
        program = problem.recursion.program(outputs, "free")
    lags = range(1, _DEFAULT_LAGS + 1) if len(program.code.anchors) else ()
    terms = [f"{name}(-{lag})" for lag in lags for name in problem.observed]
    terms += [
        f"{name}({shift})" if shift else name for name, shift in program.known if name not in problem.observed
    ]
    return RegressionAuxiliary(
        equations=tuple(f"{name} ~ {' + '.join(terms) or 1}" for name in problem.observed)
    )

"""The features of the data and of a nonlinear model's simulations: moments, or those of an auxiliary model."""

import re
from collections.abc import Sequence

import numpy as np

from wold.core.data.periods import Frequency
from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, listing, within
from wold.core.indirect.auxiliary.base import Bound, bind
from wold.core.indirect.auxiliary.regression import RegressionAuxiliary
from wold.core.indirect.auxiliary.terms import Described, Terms
from wold.core.indirect.matching import MOST_FAILED
from wold.core.indirect.nonlinear.paths import exploded, free_run, refuse_explosion
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.numerics.arrays import Array
from wold.core.settings import dump

_DEFAULT_LAGS = 3


class Features:
    """Simulated moments are indirect inference with averages for an auxiliary model."""

    def __init__(self, problem: Problem, simulations: int) -> None:
        problem.require_observed()
        self.settings, self._observed = problem.settings, problem.observed
        self.place = "moments" if self.settings.method == "smm" else "auxiliary"
        self.auxiliary = _averages(problem) if self.place == "moments" else _auxiliary(problem)
        series = self.auxiliary.series
        if not set(series) & set(self._observed):
            raise InputError(f"The features depend on none of {listing(self._observed, 'or')}.", self.place)
        self.posed = free_run(problem, self._observed, simulations, series)
        self.data = self.posed.runner.sample.take([Dated(name, 0) for name in series]).T

    def check(self, runner: Runner, point: Array, draws: Sequence[Array]) -> Array:
        """The data's features, if they have them and the model can be simulated at this point."""
        with np.errstate(all="ignore"):
            refuse_explosion(
                runner.run(point, draws), self._observed, runner, self.settings.place, MOST_FAILED
            )
        if not np.isfinite(found := self.auxiliary.of_data(self.data)).all():
            raise InputError(
                "The data give some features no value. Look for terms that repeat others, a log of a negative "
                "number, or a logit whose outcome is not 0 or 1 or is perfectly predicted.",
                self.place,
            )
        return found

    def simulated(self, auxiliary: Bound, runner: Runner, point: Array, draws: Sequence[Array]) -> Array:
        """[sample, feature]; NaN for a sample that explodes."""
        return np.vstack([self._of(auxiliary, runner, paths) for paths in runner.chunks(point, draws)])

    def _of(self, auxiliary: Bound, runner: Runner, paths: Array) -> Array:
        samples = np.empty((len(self.data), *paths.shape[1:]))
        for at, name in enumerate(auxiliary.series):
            if name in self._observed:
                samples[at] = paths[self._observed.index(name)]
            else:
                samples[at] = np.resize(self.data[at], paths.shape[1])[:, None]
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
    """Each observed variable on those before it, the exogenous series and, but in a cross-section, lags of all."""
    with within(problem.settings.place):
        outputs = [problem.recursion.variable(name, "free") for name in problem.observed]
        program = problem.recursion.program(outputs, "free")
    dated = problem.dataset[problem.observed[0]].frequency is not Frequency.UNDATED
    lags = range(1, _DEFAULT_LAGS + 1) if dated or len(program.code.anchors) else ()
    terms = [f"{name}(-{lag})" for lag in lags for name in problem.observed]
    terms += [
        f"{name}({shift})" if shift else name for name, shift in program.known if name not in problem.observed
    ]
    sides = [" + ".join([*problem.observed[:at], *terms]) or "1" for at in range(len(problem.observed))]
    equations = (f"{name} ~ {side}" for name, side in zip(problem.observed, sides, strict=True))
    return RegressionAuxiliary(equations=tuple(equations))

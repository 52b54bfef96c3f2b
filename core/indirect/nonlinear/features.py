"""What describes a nonlinear model's samples: the averages of moments, or an auxiliary model."""

import re

import numpy as np

from wold.core.data.periods import Frequency
from wold.core.errors import InputError, listing, within
from wold.core.indirect.auxiliary.base import AuxiliarySettings, Bound, bind
from wold.core.indirect.auxiliary.regression import RegressionAuxiliary
from wold.core.indirect.auxiliary.terms import Described, Terms
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.settings import dump

_DEFAULT_LAGS = 3


def features_of(problem: Problem, auxiliary: AuxiliarySettings | None) -> Bound:
    """Simulated moments are indirect inference with averages for an auxiliary model."""
    if problem.settings.method == "smm":
        bound = _averages(problem)
    else:
        settings = auxiliary or _default_auxiliary(problem)
        # An auxiliary model describes all the series that it is offered, unless it names some.
        words = set(re.findall(r"\w+", str(list(dump(settings).values()))))
        bound = bind(settings, [*problem.observed, *(name for name in problem.outside if name in words)])
    if not set(bound.series) & set(problem.observed):
        raise InputError(f"The features depend on none of {listing(problem.observed, 'or')}.")
    return bound


def _averages(problem: Problem) -> Bound:
    texts, terms = problem.settings.moments, Terms([*problem.observed, *problem.outside])
    if not texts:
        name = problem.observed[0]
        raise InputError(f"List the moments to match, such as {name}, {name}^2 and {name}*{name}(-1).")
    for position, text in enumerate(texts):
        with within(position):
            if terms.add(text) != position:
                raise InputError("This moment is listed twice, which makes the covariance singular.")
    means = Described(terms.finish(), texts, lambda found: found.mean(axis=1), lambda found, _: found, 2)
    return Bound(means, np.arange(len(texts)))


def _default_auxiliary(problem: Problem) -> RegressionAuxiliary:
    """Each observed variable on those before it, the exogenous series and, but in a cross-section, lags of all."""
    program = problem.free_program
    dated = problem.dataset[problem.observed[0]].frequency is not Frequency.UNDATED
    lags = range(1, _DEFAULT_LAGS + 1) if dated or len(program.code.anchors) else ()
    terms = [f"{name}(-{lag})" for lag in lags for name in problem.observed]
    terms += [
        f"{name}({shift})" if shift else name for name, shift in program.known if name not in problem.observed
    ]
    sides = [" + ".join([*problem.observed[:at], *terms]) or "1" for at in range(len(problem.observed))]
    equations = (f"{name} ~ {side}" for name, side in zip(problem.observed, sides, strict=True))
    return RegressionAuxiliary(equations=tuple(equations))

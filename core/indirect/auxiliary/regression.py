"""Regressions and logits as auxiliary models, each written as `outcome ~ term + term`."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from wold.core.equations.source import snippet_of
from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import AuxiliarySettings, check_size
from wold.core.indirect.auxiliary.cross_products import cross_products, sweep
from wold.core.indirect.auxiliary.terms import Columns, Described, Terms
from wold.core.numerics.arrays import Array
from wold.core.settings import about

_MOST_NEWTON_STEPS = 25  # a logit that needs more has outcomes that its terms separate

Constant = Annotated[bool, about("Constant", "Each equation has one, and it is matched.")]


def _lines(example: str) -> object:
    meaning = (
        "Each is an outcome, a ~, and terms between plus signs. Any of them may be an expression, with lags."
    )
    return about("Equations", meaning, editor="lines", blank=example, max_length=100)


class _Equation(NamedTuple):
    outcome: int  # positions among the terms
    regressors: list[int]
    title: str
    names: list[str]  # of the coefficients, the constant first


class RegressionAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="regression"):
    """Regressions"""

    equations: Annotated[tuple[str, ...], _lines("y ~ y(-1) + x + x^2")] = ()
    constant: Constant = True
    variances: Annotated[bool, about("Match the residual variances", "As well as the coefficients.")] = True

    def model(self, observed: Sequence[str]) -> Described:
        columns, equations = _read(self.equations, self.constant, observed)
        names = [[*e.names, *[f"variance of {e.title}"] * self.variances] for e in equations]
        ends = np.cumsum([len(each) for each in names])[:-1]

        def estimates(terms: Array) -> Array:
            rows, every = terms.shape[1], np.array([(i, 0) for i in range(len(terms))])
            means, gram = cross_products(terms, every)
            if not self.constant:
                gram = gram + rows * means[:, None] * means
            found = []
            for outcome, regressors, *_ in equations:
                order = [*regressors, outcome]
                slopes, left = sweep(np.ascontiguousarray(gram[np.ix_(order, order)]), len(regressors))
                level = means[outcome] - (slopes[0] * means[regressors]).sum(axis=0)
                found += [*[level] * self.constant, *slopes[0], *[left[0, 0] / rows] * self.variances]
            return np.array(found)

        def scores(terms: Array, fitted: Array) -> Array:
            found = []
            for equation, values in zip(equations, np.split(fitted, ends), strict=True):
                x = _design(terms, equation, self.constant)
                residuals = terms[equation.outcome] - np.tensordot(values[: len(x)], x, 1)
                excess = (residuals**2).mean(axis=0) - values[-1]
                found += [*np.einsum("krn,rn->kn", x, residuals) / len(residuals), *[excess] * self.variances]
            return np.array(found)

        every_name = tuple(name for each in names for name in each)
        return Described(columns, every_name, estimates, scores, max(map(len, names)) + 2)


class LogitAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="logit"):
    """Logits"""

    equations: Annotated[tuple[str, ...], _lines("(mode == 1) ~ cost + income")] = ()
    constant: Constant = True

    def model(self, observed: Sequence[str]) -> Described:
        columns, equations = _read(self.equations, self.constant, observed)
        ends = np.cumsum([len(equation.names) for equation in equations])[:-1]

        def estimates(terms: Array) -> Array:
            return np.vstack([logit(terms[e.outcome], _design(terms, e, self.constant)) for e in equations])

        def scores(terms: Array, fitted: Array) -> Array:
            found = []
            for equation, values in zip(equations, np.split(fitted, ends), strict=True):
                x = _design(terms, equation, self.constant)
                surprises = terms[equation.outcome] - _logistic(np.tensordot(values, x, 1))
                found.append(np.einsum("krn,rn->kn", x, surprises) / len(surprises))
            return np.vstack(found)

        names = tuple(name for equation in equations for name in equation.names)
        return Described(columns, names, estimates, scores, max(len(e.names) for e in equations) + 2)


def logit(outcomes: Array, design: Array) -> Array:
    """[coefficient, sample] from [row, sample] and [term, row, sample]; NaN where there is no maximum."""
    y, x = outcomes.T, np.ascontiguousarray(design.transpose(2, 0, 1))
    sizes = np.sqrt((x**2).mean(axis=2))
    usable = ((y >= 0) & (y <= 1)).all(axis=1) & (sizes > 0).all(axis=1) & np.isfinite(sizes).all(axis=1)
    found, active = np.full(sizes.shape, np.nan), np.flatnonzero(usable)
    x, y, slopes = x[active] / sizes[active, :, None], y[active], np.zeros_like(sizes[active])
    for _ in range(_MOST_NEWTON_STEPS):
        if not len(active):
            break
        chance = _logistic((slopes[:, None] @ x)[:, 0])
        information = (x * (chance * (1 - chance))[:, None]) @ x.mT + 1e-11 * np.eye(x.shape[1])
        step = np.linalg.solve(information, x @ (y - chance)[..., None])[..., 0]
        slopes += step
        if (done := np.abs(step).max(axis=1) < 1e-6).any():
            regular = done & (np.linalg.eigvalsh(information)[:, 0] > 1e-8)
            found[active[regular]] = slopes[regular]
            active, x, y, slopes = active[~done], x[~done], y[~done], slopes[~done]
    return (found / sizes).T


def _logistic(index: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-index, 700)))


def _design(terms: Array, equation: _Equation, constant: bool) -> Array:
    return np.array([*[np.ones(terms.shape[1:])] * constant, *terms[equation.regressors]])


def _read(texts: Sequence[str], constant: bool, observed: Sequence[str]) -> tuple[Columns, list[_Equation]]:
    if not texts:
        raise InputError("Write at least one equation, such as y ~ x + z.", "equations")
    terms, equations = Terms(observed), list[_Equation]()
    for position, text in enumerate(texts):
        with within("equations", position):
            left, tilde, right = text.partition("~")
            title, parts = left.strip(), [part.text for part in snippet_of(right, "").split("+")]
            if not (tilde and title and all(parts)):
                raise InputError("Expected an outcome, a ~, and terms between plus signs, as in y ~ x + z.")
            parts = [part for part in parts if not (part == "1" and constant)]
            outcome, regressors = terms.add(title), [terms.add(part) for part in parts]
            if len({outcome, *regressors}) <= len(regressors):
                raise InputError("A term is in this equation twice.")
            title += f" [{position + 1}]" * any(other.outcome == outcome for other in equations)
            names = [f"{title} on {part}" for part in [*["1"] * constant, *parts]]
            equations.append(_Equation(outcome, regressors, title, names))
    check_size(sum(len(equation.names) for equation in equations))
    return terms.finish(), equations

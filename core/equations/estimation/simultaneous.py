"""The likelihood of a simultaneous system, given its first observations and its exogenous series."""

from typing import NamedTuple

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Series
from wold.core.dynamics.history import History, Regressor
from wold.core.equations.doubling import eliminate
from wold.core.equations.estimation.form import Past
from wold.core.equations.estimation.observations import too_many_observed, variable_axis
from wold.core.equations.estimation.structure import CONSTANT, Structure, fill_matrix
from wold.core.equations.estimation.system_data import SystemData
from wold.core.equations.evaluation import calibrate
from wold.core.equations.system import Program
from wold.core.errors import InputError
from wold.core.language.tape import Tape
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel
from wold.core.var.regressors import polynomial_terms


class Setup(NamedTuple):
    tape: Tape
    entries: Indices
    variables: int
    columns: int
    explained: Indices
    errors: Indices  # each explained variable's place among the measurement errors, or −1
    triangle: Array  # R of the data [explained, predetermined], which has their cross-products
    dates: int


@kernel
def _reduced_form(program: Program, setup: Setup, free: Array) -> tuple[bool, Array, Array, Array]:
    """Whether there is one; its coefficients and impact matrix; and the explained variables' covariance."""
    n, p = setup.variables, len(setup.explained)
    _, factor, sds, _ = calibrate(program, free)
    work = fill_matrix(setup.tape, setup.entries, n, setup.columns, free)
    solved, m = eliminate(work), len(factor)
    k = setup.columns - n - m
    coefficients, impact, covariance = np.empty((n, k)), np.zeros((n, m)), np.zeros((p, p))
    for i in range(n):
        for j in range(k):
            coefficients[i, j] = -work[i, n + j]
        for j in range(m):
            for c in range(j, m):
                impact[i, j] -= work[i, n + k + c] * factor[c, j]
    for i in range(p):
        for j in range(p):
            for c in range(m):
                covariance[i, j] += impact[setup.explained[i], c] * impact[setup.explained[j], c]
        if setup.errors[i] >= 0:
            covariance[i, i] += sds[setup.errors[i]] ** 2 if sds[setup.errors[i]] >= 0 else np.nan
    return solved, coefficients, impact, covariance


@kernel
def _add_log_likelihood(program: Program, setup: Setup, points: Array, totals: Array) -> None:
    p, data = len(setup.explained), setup.triangle
    errors = np.empty((p, len(data)))
    for row in range(len(points)):
        if not totals[row] > -np.inf:
            continue
        solved, coefficients, _, covariance = _reduced_form(program, setup, points[row])
        left, total = covariance.copy(), 0.0 if solved else np.nan
        for i in range(p):
            for t in range(len(data)):
                errors[i, t] = data[t, i]
                for j in range(coefficients.shape[1]):
                    errors[i, t] -= coefficients[setup.explained[i], j] * data[t, p + j]
        for i in range(p):
            variance = left[i, i] if left[i, i] > 1e-13 * covariance[i, i] else np.nan
            total -= 0.5 * setup.dates * np.log(2 * np.pi * variance)
            for t in range(len(data)):
                total -= 0.5 * errors[i, t] ** 2 / variance
            for j in range(i + 1, p):
                for t in range(len(data)):
                    errors[j, t] -= left[i, j] / variance * errors[i, t]
                for c in range(j, p):
                    left[j, c] -= left[i, j] / variance * left[i, c]
        totals[row] += total if total < np.inf else -np.inf


class Simultaneous:
    """A Form that needs no steady state, so unit and explosive roots are allowed."""

    presample = 0
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def __init__(self, structure: Structure, data: SystemData, observed: dict[str, Series]) -> None:
        self.structure, self.data, self.shocks = structure, data, structure.shocks
        system, n, lags = structure.system, len(structure.variables), structure.lags
        self.explained, self._program = data.explained, system.program
        outside = [key for key in structure.predetermined if key.name not in structure.variables]
        regressors = tuple(
            polynomial_terms(True, False, data.first)[0]
            if key == CONSTANT
            else _lagged(key.name, data.exogenous[key.name], -(key.shift or 0))
            for key in outside
        )
        axis = variable_axis(system.model, structure.variables, observed)
        self.history = History(axis, lags, data.first, data.variables, regressors)
        self._places = [
            n * lags + outside.index(key)
            if key in outside
            else n * (-(key.shift or 0) - 1) + structure.variables.index(key.name)
            for key in structure.predetermined
        ]
        self._y, self._x = data.values[:, self.explained], data.values[:, n:]
        names = [structure.variables[i] for i in self.explained]
        self.setup = Setup(
            structure.tape,
            structure.entries,
            n,
            len(structure.columns),
            np.array(self.explained, np.int64),
            np.array([system.measured.index(v) if v in system.measured else -1 for v in names], np.int64),
            np.ascontiguousarray(np.linalg.qr(np.hstack([self._y, self._x]), mode="r")),
            len(self._y),
        )
        self.notes = list(data.notes)
        self._check_the_rest(list(observed))

    def _check_the_rest(self, observed: list[str]) -> None:
        """Series beyond the number of shocks must follow from the others, whatever the parameters."""
        structure, n = self.structure, len(self.structure.variables)
        reduced = -np.linalg.solve(*np.split(structure.matrix(structure.generic), [n], axis=1))
        coefficients, impact = np.split(reduced, [self._x.shape[1]], axis=1)
        exact = [i for i, error in zip(self.explained, self.setup.errors, strict=True) if error < 0]
        errors = self.data.values[:, :n] - self._x @ coefficients.T
        links = impact @ np.linalg.pinv(impact[exact])
        gaps = np.abs(errors - errors[:, exact] @ links.T)
        sizes = np.abs(self._x) @ np.abs(coefficients.T) + np.abs(errors[:, exact]) @ np.abs(links.T)
        others = [i for i in map(structure.variables.index, observed) if i not in self.explained]
        if (gaps[:, others] > 0.02 * sizes[:, others].mean(axis=0)).any():
            raise too_many_observed(observed, len(self.shocks), len(self.explained) - len(exact))

    def add_log_likelihood(self, points: Array, totals: Array) -> None:
        _add_log_likelihood(self._program, self.setup, points, totals)

    def require_likelihood(self, free: Array) -> None:
        self.add_log_likelihood(free[None], total := np.zeros(1))
        if not _reduced_form(self._program, self.setup, free)[0]:
            raise InputError("At these values the equations cannot be solved for the current variables.")
        if not np.isfinite(total[0]):
            raise InputError(
                "At these values the observed series have a singular covariance, so the data have no likelihood. "
                "Every shock needs a positive standard deviation, the correlations must hold together, and the "
                "sample must be long enough for the equations not to fit exactly."
            )

    def linear(self, free: Array) -> tuple[Array, Array] | None:
        solved, used, impact, _ = _reduced_form(self._program, self.setup, free)
        coefficients = np.zeros((len(used), len(used) * self.history.lags + len(self.history.regressors)))
        coefficients[:, self._places] = used
        return (coefficients, impact) if solved and np.isfinite(impact).all() else None

    def surprises(self, free: Array) -> tuple[Array, Array] | None:
        solved, coefficients, _, covariance = _reduced_form(self._program, self.setup, free)
        errors = self._y - self._x @ coefficients[list(self.explained)].T
        return (errors, covariance[None]) if solved and np.isfinite(covariance).all() else None

    def past(self, free: Array, random: np.random.Generator | None = None) -> Past:
        _, coefficients, impact, covariance = _reduced_form(self._program, self.setup, free)
        predicted, seen = self._x @ coefficients.T, impact[list(self.explained)]
        gain = np.linalg.solve(covariance, seen)
        shocks = (self._y - predicted[:, self.explained]) @ gain
        if random is not None:
            variances, axes = np.linalg.eigh(np.eye(len(self.shocks)) - seen.T @ gain)
            shocks += (
                random.standard_normal(shocks.shape) @ (axes * np.sqrt(variances * (variances > 1e-9))).T
            )
        start = np.nan_to_num(self.history.values[: self.history.lags])
        return Past(np.vstack([start, predicted + shocks @ impact.T]), shocks, predicted, impact[:, :0])


def _lagged(name: str, series: Series, lag: int) -> Regressor:
    def window(first: Period, last: Period) -> Array:
        return series.window(first + -lag, last + -lag)

    return Regressor("lag", window, name, lag)

"""A solved model tied to data: its likelihood, states and shocks, by the Kalman filter."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wold.core.data.periods import Period
from wold.core.data.series import Series
from wold.core.dynamics.history import History
from wold.core.equations.estimation import kalman
from wold.core.equations.estimation.filtering import (
    Setup,
    add_log_likelihood,
    log_likelihood,
    matrices,
    run_forward,
)
from wold.core.equations.estimation.form import Past
from wold.core.equations.estimation.observations import too_many_observed, variable_axis
from wold.core.equations.estimation.options import dates_used, file_option
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.start import still_spans, unit_root_basis
from wold.core.equations.model_file import stderr_name
from wold.core.equations.parameters import current_values
from wold.core.equations.solver import Solution, Solver
from wold.core.errors import InputError, counted, listing
from wold.core.inference.asymptotic import covariance_root
from wold.core.language.tape import run_tape
from wold.core.numerics.arrays import Array
from wold.core.var.regressors import polynomial_terms

_NUDGE = 0.01


class StateSpace:
    """A Form for any model that has a stable solution. One with unit roots has a likelihood once `started`."""

    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def __init__(self, solver: Solver, settings: EstimationSettings, observed: dict[str, Series]) -> None:
        self.solver, self.shocks = solver, solver.shocks
        model, names = solver.model, list(observed)
        self._check_count(names)
        first, last, skipped, self.notes = dates_used(settings, model, observed)
        self.explained = tuple(map(solver.variables.index, names))
        values = np.full((last - first + 2, len(solver.variables)), np.nan)
        data: Array = np.column_stack([series.window(first, last) for series in observed.values()])
        in_logs = bool(file_option(model, "loglinear"))
        if in_logs:
            self.notes.append(
                "As the file says loglinear, the observed variables are read and forecast in logs."
            )
            if not file_option(model, "logdata"):
                data = _logs(names, data)
        values[1:, self.explained] = data
        _check_data(names, data, first)
        demeaned = file_option(model, "prefilter") == 1
        self._origin = (1 - len(data)) / 2 if demeaned else 1.0 + skipped
        terms = polynomial_terms(True, bool(model.trends), first)
        self.history = History(
            variable_axis(model, solver.variables, observed), 1, first, values, tuple(terms)
        )

        presample = file_option(model, "presample") if settings.presample is None else settings.presample
        if presample >= len(data):
            raise InputError(f"The sample has only {len(data)} dates.", "presample")
        wide = settings.initial == "wide" or (
            settings.initial is None and file_option(model, "lik_init") == 2
        )
        graph, calibration = solver.system.residuals.graph, solver.system.residuals.calibration
        slopes = [calibration.evaluate(model.trends[n]) if n in model.trends else graph.zero for n in names]
        inputs = {graph.leaf(name, varies=False): i for i, name in enumerate(solver.free)}
        self.setup = Setup(
            data,
            np.array([*self.explained, *solver.system.program.states], np.int64),
            np.array([solver.measured.index(n) if n in solver.measured else -1 for n in names], np.int64),
            np.nanmean(data, axis=0) if demeaned else np.empty(0),
            graph.tape(slopes, inputs, len(inputs)),
            self._origin,
            presample,
            np.empty((0, 2), np.int64),
            np.empty((0, 0)),
            wide,
            not np.isnan(data).any(),
            in_logs,
        )
        if missing := int(np.isnan(data).sum()):
            self.notes.append(f"The filter passes over {counted(missing, 'missing value')}.")
        if demeaned:
            self.notes.append(
                "As the file says prefilter=1, each series' mean stands in for its steady state."
            )

    def _check_count(self, observed: list[str]) -> None:
        solver = self.solver
        values = current_values(solver.model, solver.fixed)
        shocks = sum(stderr_name(n) in solver.free or bool(values.get(stderr_name(n))) for n in solver.shocks)
        errors = sum(name in solver.measured for name in observed)
        if len(observed) > shocks + errors:
            raise too_many_observed(observed, shocks, errors)

    @property
    def presample(self) -> int:
        return self.setup.presample

    def changed(self, **setup: Any) -> StateSpace:
        """A copy, with other values in its Setup."""
        form = copy(self)
        form.setup = self.setup._replace(**setup)
        return form

    def started(self, free: Array) -> StateSpace:
        """With a diffuse start along the unit roots that the model has at `free`, less the dates that absorb it."""
        solution = self.solver.solve(free)
        if self.setup.wide or not (basis := unit_root_basis(solution.transition[solution.states])).size:
            return self
        diffuse = self.changed(basis=basis)._diffuse_values(free, solution)
        ordinary = np.flatnonzero(~diffuse.any(axis=1) & ~np.isnan(self.setup.data).all(axis=1))
        if not ordinary.size:
            raise InputError(
                "The sample is too short: its dates only serve to start the unit roots off.", "sample"
            )
        presample = max(self.presample, int(ordinary[0]) if diffuse[: ordinary[0]].any() else 0)
        late = np.ascontiguousarray(np.argwhere(diffuse[presample:]) + np.array([presample, 0]))
        form, first = self.changed(basis=basis, presample=presample, late=late), self.history.first
        form.left_out = tuple(
            f"{self.solver.variables[self.explained[j]]} in {first + int(t)}" for t, j in late
        )
        effects = [f"begins in {first + presample}"] * bool(diffuse[:presample].any())
        effects += [f"leaves out {listing(form.left_out, most=4)}"] * len(late[:1])
        if effects:
            form.warnings = (
                f"A unit root gives the filter a diffuse start, so the likelihood {listing(effects)}.",
            )
        return form

    def _diffuse_values(self, free: Array, solution: Solution) -> NDArray[np.bool_]:
        """[date, observed]: those whose forecast variance grows with that of the diffuse start."""
        # A parameter that starts at zero may hide a root from the data.
        nudged = np.where(free == 0, _NUDGE, free)
        if (free == 0).any() and (other := self.solver.attempt(nudged)):
            free, solution = nudged, other
        setup = self._setup_for(solution)
        loading, _, noise, spread, data = matrices(setup, free, *solution[:5])
        along = setup.basis @ setup.basis.T
        plain, wider = (
            self._record(loading, noise, spread + more * along @ spread @ along, data).variances
            for more in (0, 3)
        )
        return np.isfinite(wider) & (wider > 2 * plain)

    def _setup_for(self, solution: Solution) -> Setup:
        if still_spans(basis := self.setup.basis, solution.transition, solution.states):
            return self.setup
        return self.setup._replace(
            basis=unit_root_basis(solution.transition[solution.states], basis.shape[1])
        )

    def add_log_likelihood(self, points: Array, totals: Array) -> None:
        unsure = np.empty(len(points), np.int64)
        for row in unsure[: add_log_likelihood(self.solver.program, self.setup, points, totals, unsure)]:
            if solution := self.solver.attempt(points[row]):
                totals[row] += log_likelihood(self._setup_for(solution), points[row], *solution[:5])
            else:
                totals[row] = -np.inf

    def require_likelihood(self, free: Array) -> None:
        solution = self.solver.solve(free)
        if np.isfinite(log_likelihood(self.setup, free, *solution[:5])):
            return
        if self.setup.in_logs and (solution.steady[list(self.explained)] <= 0).any():
            raise InputError("With loglinear, every observed variable needs a positive steady state.")
        record, spread = self._filter(free, solution)
        if np.isnan(spread).any():
            raise InputError(
                "The solution is not stationary, so the filter has no distribution to start from. "
                'Set initial = "wide", with a presample.'
            )
        names = [self.solver.variables[i] for i in self.explained]
        exact = np.argwhere(record.variances == 0)
        culprit = names[exact[0, 1]] if exact.size else listing(names, "or")
        raise InputError(
            f"In the model, {culprit} is an exact function of the other observed series and the past, so the data "
            "have no likelihood. Leave it out, or give it a shock or a measurement error of its own.",
            "observed",
        )

    def _as_observed(self, solution: Solution) -> Solution:
        """With the observed variables in logs, if the data are."""
        if not self.setup.in_logs:
            return solution
        steady, units, rows = solution.steady.copy(), np.ones(len(solution.steady)), list(self.explained)
        units[rows], steady[rows] = steady[rows], np.log(steady[rows])
        transition = solution.transition * units[solution.states] / units[:, None]
        return solution._replace(
            steady=steady, transition=transition, impact=solution.impact / units[:, None]
        )

    def _levels(self, free: Array, solution: Solution) -> tuple[Array, Array]:
        """Where each variable rests at the date before the first, and its trend."""
        level, slope = solution.steady.copy(), np.zeros(len(solution.steady))
        slope[list(self.explained)] = run_tape(self.setup.slopes, free.reshape(-1, 1))[:, 0]
        if len(self.setup.means):
            level[list(self.explained)] = self.setup.means
        return level + slope * (self._origin - 1), slope

    def linear(self, free: Array) -> tuple[Array, Array] | None:
        if (solution := self.solver.attempt(free)) is None:
            return None
        level, slope = self._levels(free, solution := self._as_observed(solution))
        lagged = np.zeros((len(level), len(level)))
        lagged[:, solution.states] = solution.transition
        terms = [level - lagged @ (level - slope), slope - lagged @ slope][: len(self.history.regressors)]
        return np.column_stack([lagged, *terms]), solution.impact @ solution.factor

    def _filter(self, free: Array, solution: Solution) -> tuple[kalman.Record, Array]:
        """Also the starting covariance."""
        loading, _, noise, spread, data = matrices(self._setup_for(solution), free, *solution[:5])
        return self._record(loading, noise, spread, data), spread

    @staticmethod
    def _record(loading: Array, noise: Array, spread: Array, data: Array) -> kalman.Record:
        record = kalman.new_record(len(data), data.shape[1], len(spread))
        kalman.filter_by_riccati(
            loading, noise, kalman.joint_covariance(loading, spread, noise), data, 0, record
        )
        return record

    def surprises(self, free: Array) -> tuple[Array, Array] | None:
        if (solution := self.solver.attempt(free)) is None:
            return None
        record, p = self._filter(free, solution)[0], len(self.explained)
        missing = np.isnan(self.setup.data)
        missing[tuple(self.setup.late.T)] = True
        if not record.variances.all():
            return None
        upper = np.where(missing[:, None] | missing[..., None], np.eye(p), record.gains[..., :p])
        errors = np.where(missing, np.nan, np.einsum("tj,tji->ti", record.errors, upper))
        covariances = (upper.mT * np.where(missing, 1.0, record.variances)[:, None]) @ upper
        return errors[self.presample :], covariances[self.presample :]

    def past(self, free: Array, random: np.random.Generator | None = None) -> Past:
        """A draw is a simulated history, moved by what the data say beyond it (Durbin and Koopman, 2002)."""
        solution, (dates, p) = self.solver.attempt(free), self.setup.data.shape
        assert solution is not None
        solution = self._as_observed(solution)
        setup = self._setup_for(solution)._replace(in_logs=False)
        loading, loaded, noise, spread, data = matrices(setup, free, *solution[:5])
        states, impact = solution.states, solution.impact @ solution.factor

        def deviations(shocks: Array, start: Array) -> Array:
            paths = np.vstack([np.zeros(len(impact)), shocks @ impact.T])
            paths[0, states] = start[: len(states)]
            run_forward(solution.transition, states, paths)
            return paths

        record = self._record(loading, noise, spread, data)
        shocks, start, rest = np.zeros((dates, impact.shape[1])), np.zeros(len(spread)), record
        if random is not None:
            shocks, start = (
                random.standard_normal(shocks.shape),
                covariance_root(spread) @ random.standard_normal(len(spread)),
            )
            errors = np.append(solution.measurement, 0.0)[self.setup.errors] * random.standard_normal(
                (dates, p)
            )
            rest = self._record(
                loading, noise, spread, data - deviations(shocks, start)[1:, self.explained] - errors
            )
        more_shocks, more_start = kalman.smooth(loading, loaded, spread, rest)
        level, slope = self._levels(free, solution)
        resting = level + np.arange(dates + 1)[:, None] * slope
        before = np.vstack([np.zeros(len(spread)), record.states[:-1]])[:, : len(states)]
        uncertainty = np.zeros((len(level), len(spread)))
        uncertainty[states] = covariance_root(record.last)[: len(states)]
        return Past(
            resting + deviations(shocks + more_shocks, start + more_start),
            shocks + more_shocks,
            resting[1:] + before @ solution.transition.T,
            uncertainty,
        )


def _logs(names: list[str], data: Array) -> Array:
    if negative := [name for name, column in zip(names, data.T, strict=True) if (column <= 0).any()]:
        raise InputError(
            f"With loglinear, {listing(negative)} must be positive. If the data are logs, add logdata."
        )
    return np.log(data)


def _check_data(names: list[str], data: Array, first: Period) -> None:
    for name, column in zip(names, data.T, strict=True):
        if np.isnan(column).all():
            raise InputError(f"{name} has no value from {first} to {first + (len(data) - 1)}.", "sample")
        if np.isfinite(column).sum() > 3 and np.nanmin(column) == np.nanmax(column):
            raise InputError(f"{name} is constant from {first} to {first + (len(data) - 1)}.", "observed")
        if np.isinf(column).any():
            raise InputError(f"{name} is infinite in {first + int(np.isinf(column).argmax())}.", "observed")

"""From parameter values to a solved model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wold.core.equations.diagnosis import check_derivatives, explain
from wold.core.equations.doubling import SOLVED, UNSURE, first_order
from wold.core.equations.evaluation import calibrate, dynamic_system
from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import check_settable, current_values, missing_values
from wold.core.equations.remedies import remedies
from wold.core.equations.schur import Schur, solve_by_schur
from wold.core.equations.steady_state import steady_state
from wold.core.equations.system import Program, System
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array, Indices

_HUGE = 1e50  # so that variances, and their products, are still numbers


class Solution(NamedTuple):
    """`y_t − steady = transition · (y_{t−1} − steady)[states] + impact · e_t`, where `e_t = factor · N(0, I)`."""

    steady: Array  # [variable], for Solver.variables
    transition: Array  # [variable, state]
    impact: Array  # [variable, shock]
    factor: Array  # lower Cholesky factor of the shocks' covariance
    measurement: Array  # the s.d. of the measurement errors of Solver.measured
    parameters: Array  # the values of Solver.parameters
    states: Indices


@dataclass(frozen=True, eq=False)
class Report:
    """A solution with what was learnt on the way to it."""

    solution: Solution
    schur: Schur
    point: Array
    notes: list[str]


class Solver:
    """Solves a model for any values of the `free` parameters, with others changed to `fixed` values.

    A parameter may also be `stderr e` or `corr e, u`. Threads may share it.
    """

    def __init__(
        self, model: ModelFile, free: Sequence[str] = (), fixed: Mapping[str, float] | None = None
    ) -> None:
        check_settable(model, [*free, *(fixed or {})])
        self.model, self.free = model, tuple(free)
        self.fixed = {**missing_values(model), **(fixed or {})}
        self.system = system = System(model, free, self.fixed)
        self.variables, self.shocks = system.variables, system.shocks
        self.measured, self.parameters = system.measured, system.parameters
        self._latest: tuple[Array, Report] | None = None

    @cached_property
    def values(self) -> Array:
        """The free parameters as the model has them; NaN where it gives none."""
        known = current_values(self.model, self.fixed) if self.free else {}
        return np.array([known.get(name, np.nan) for name in self.free], float)

    @cached_property
    def program(self) -> Program:
        """For `doubling.first_order`, tuned to parameters near `values`."""
        return self.program_near(self.values)

    def program_near(self, free: Array) -> Program:
        program = self.system.program
        try:
            report = self.report(free, helpful=False)
        except InputError:
            return program
        assert report.schur.rule is not None
        guess = report.schur.rule[program.forward, : len(program.states)].copy()
        start = report.point[: 0 if self.system.linear else program.unknowns].copy()
        return program._replace(guess=guess, start=start)

    def attempt(self, free: Array) -> Solution | None:
        """The quick way; None where there is no unique stable solution."""
        program = self.program
        status, steady, transition, impact, factor, measurement, parameters = first_order(program, free)
        if status == SOLVED:
            return Solution(steady, transition, impact, factor, measurement, parameters, program.states)
        try:
            return self.report(free, helpful=False).solution if status == UNSURE else None
        except InputError:
            return None

    def solve(self, free: Array | None = None) -> Solution:
        """The careful way; raises InputError with the reason where there is no unique stable solution."""
        return self.report(free).solution

    def report(self, free: Array | None = None, helpful: bool = True) -> Report:
        """If `helpful`, a failure takes time to look for a remedy."""
        system, program = self.system, self.system.program
        free = np.array(self.values if free is None else free, float)
        if (latest := self._latest) and np.array_equal(latest[0], free):
            return latest[1]
        start, factor, measurement, parameters = calibrate(program, free)
        if not np.isfinite(factor).all() or not (measurement >= 0).all():
            raise InputError(
                "The shocks have no valid covariance: a variance is negative or not a number, "
                "or the correlations cannot hold together."
            )
        point, notes = steady_state(system, free, start)
        matrix = dynamic_system(program, free, point)
        check_derivatives(system, matrix)
        schur = solve_by_schur(matrix, system.levels(point), program.states, program.forward)
        if schur.rule is None:
            raise explain(system, matrix, schur, self._remedies(free) if helpful else [])
        if not all(np.abs(part).max(initial=0) < _HUGE for part in (point, schur.rule, factor)):
            raise InputError(
                f"The steady state, the solution or a shock is beyond {_HUGE:g}. Check the units."
            )
        transition, impact = np.split(schur.rule[: len(self.variables)], [len(program.states)], axis=1)
        solution = Solution(
            point[program.rests_at],
            transition.copy(),
            impact.copy(),
            factor,
            measurement,
            parameters,
            program.states,
        )
        self._latest = free, (report := Report(solution, schur, point, notes))
        return report

    def matrix(self, free: Array) -> Array:
        """[A B C D] at the steady state."""
        return dynamic_system(self.system.program, free, self.report(free, helpful=False).point)

    def _remedies(self, free: Array) -> list[str]:
        return remedies(self.system, self.fixed | dict(zip(self.free, free.tolist(), strict=True)))

"""Solve a simultaneous system for its current variables, whatever its roots."""

from functools import cached_property

import numpy as np

from wold.core.equations.estimation.structure import why_not_simultaneous
from wold.core.equations.evaluation import calibrate, dynamic_system
from wold.core.equations.solver import Solution, Solver
from wold.core.equations.system import Program
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array


class BackwardSolver(Solver):
    """Its solutions are deviations from any path of the system, so their steady state is given as zero.

    An experiment may replace an equation by one that looks ahead; then it is an ordinary Solver.
    """

    @cached_property
    def _ordinary(self) -> bool:
        return bool(why_not_simultaneous(self.system))

    def program_near(self, free: Array) -> Program:
        return super().program_near(free) if self._ordinary else self.system.program

    def attempt(self, free: Array) -> Solution | None:
        if self._ordinary:
            return super().attempt(free)
        program = self.system.program
        point, factor, measurement, parameters = calibrate(program, free)
        states = len(program.states)
        past, current, shocks = np.split(
            dynamic_system(program, free, point), [states, states + program.size], 1
        )
        try:
            transition, impact = (-np.linalg.solve(current, part) for part in (past, shocks))
        except np.linalg.LinAlgError:
            return None
        found = Solution(
            np.zeros(program.size), transition, impact, factor, measurement, parameters, program.states
        )
        return found if np.isfinite(transition).all() and np.isfinite(impact @ factor).all() else None

    def matrix(self, free: Array) -> Array:
        if self._ordinary:
            return super().matrix(free)
        return dynamic_system(self.system.program, free, calibrate(self.system.program, free)[0])

    def solve(self, free: Array | None = None) -> Solution:
        if self._ordinary:
            return super().solve(free)
        if (solution := self.attempt(self.values if free is None else free)) is None:
            raise InputError("The equations cannot be solved for the current variables.")
        return solution

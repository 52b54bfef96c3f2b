"""The model under study, as seen through its observed variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.equations.evaluation import calibrate, dynamic_system
from wold.core.equations.model_file import stderr_name
from wold.core.equations.parameters import current_values
from wold.core.equations.solver import Solution, Solver
from wold.core.errors import InputError, listing, unknown
from wold.core.indirect.linear.error_processes import ErrorProcess, error_processes
from wold.core.indirect.linear.process import Process
from wold.core.language.tape import run_tape
from wold.core.numerics.arrays import Array


class Subject:
    def __init__(self, solver: Solver, observed: Sequence[str]) -> None:
        model, system = solver.model, solver.system
        if series := model.names("exogenous"):
            raise InputError(
                f"To be simulated, {listing(series)} must have a process. Make it a variable with an equation "
                f"such as {series[0]} = {series[0]}(-1) + e_{series[0]}, and observe it.",
                "method",
            )
        for name in observed:
            if name not in model.names("variable"):
                raise InputError(unknown("variable", name, model.names("variable")), "observed")
        self.solver, self.observed = solver, tuple(dict.fromkeys(observed))
        self.rows = np.array([solver.variables.index(name) for name in self.observed], np.int64)
        graph, calibration = system.residuals.graph, system.residuals.calibration
        slopes = [
            calibration.evaluate(model.trends[n]) if n in model.trends else graph.zero for n in self.observed
        ]
        inputs = {graph.leaf(name, varies=False): i for i, name in enumerate(solver.free)}
        self._slopes = graph.tape(slopes, inputs, len(inputs))

    @cached_property
    def active_shocks(self) -> tuple[str, ...]:
        """Those that have a variance."""
        values = current_values(self.solver.model, self.solver.fixed)
        return tuple(name for name in self.solver.shocks if values.get(stderr_name(name)))

    @cached_property
    def processes(self) -> list[ErrorProcess]:
        return error_processes(self.solver.system)

    @property
    def measured(self) -> list[str]:
        """The observed variables that have a measurement error."""
        return [name for name in self.observed if name in self.solver.measured]

    def attempt(self, free: Array) -> Solved | None:
        solution = self.solver.attempt(free)
        return None if solution is None else self._solved(free, solution)

    def solve(self, free: Array) -> Solved:
        """Raises InputError with the reason where there is no unique stable solution."""
        return self.attempt(free) or self._solved(free, self.solver.solve(free))

    def _solved(self, free: Array, solution: Solution) -> Solved:
        return Solved(self, free, solution, run_tape(self._slopes, free.reshape(-1, 1))[:, 0].copy())


@dataclass(frozen=True, eq=False)
class Solved:
    """At one set of parameters."""

    subject: Subject
    free: Array
    solution: Solution
    slope: Array  # the observed variables' trends

    @cached_property
    def process(self) -> Process:
        """With the model's own shocks and measurement errors."""
        solution, subject = self.solution, self.subject
        errors = np.zeros((len(solution.steady), len(solution.measurement)))
        for column, name in enumerate(subject.solver.measured):
            errors[subject.solver.variables.index(name), column] = solution.measurement[column]
        rule = np.hstack([solution.transition, solution.impact @ solution.factor, errors])
        loading = rule[[*solution.states, *subject.rows]]
        loading[: len(solution.states), rule.shape[1] - errors.shape[1] :] = 0
        return Process(subject.observed, loading, solution.steady[subject.rows], self.slope)

    @cached_property
    def matrix(self) -> Array:
        return linearised(self.subject.solver, self.free, self.solution)


def linearised(solver: Solver, free: Array, solution: Solution) -> Array:
    """[A B C D] of the equations."""
    point = calibrate(solver.program, free)[0]
    point[solver.program.rests_at] = solution.steady
    return dynamic_system(solver.program, free, point)

"""A model written as equations, solved at one set of parameters or at many draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.dynamics.model import LinearModel
from wold.core.equations.linear_form import linear_model
from wold.core.equations.magnitudes import magnitudes
from wold.core.equations.moments import Moments, moments
from wold.core.equations.parameters import check_settable
from wold.core.equations.replacing import with_replaced
from wold.core.equations.settings import Experiment, ModelSettings
from wold.core.equations.solver import Solution, Solver
from wold.core.errors import InputError, unknown, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.draws import Weights

BASELINE = "baseline"
MAX_EXPERIMENTS = 50
POINT = Weights(np.zeros(1), has_point=True)


class NoRestrictions:
    """In place of a scheme of identification, for outputs that mark restrictions on their charts."""

    marks: ClassVar[Mapping[str, Any]] = {}


@dataclass(frozen=True, eq=False)
class SolvedFit:
    """`free` is [draw, free parameter]. Without a `history`, forecasts start from the steady state."""

    solver: Solver
    free: Array
    solutions: Sequence[Solution]
    weights: Weights
    settings: Any
    summary: Mapping[str, Any]
    seed: int = 1
    dataset: Dataset = field(default_factory=dict)
    history: History | None = None
    reduced: None = None  # as no further draws come cheaply

    @cached_property
    def model(self) -> LinearModel:
        return linear_model(self.solver, self.solutions, self.weights, self.history)

    @cached_property
    def centre(self) -> tuple[Array, Solution]:
        """The point estimate, or else the posterior mean, with its solution."""
        if not self.weights.has_point:
            mean = self.weights.central @ self.free
            if solution := self.solver.attempt(mean):
                return mean, solution
        return self.free[0], self.solutions[0]

    @cached_property
    def magnitudes(self) -> Array:
        return magnitudes(self.solver, self.free[0], self.solutions[0])

    @cached_property
    def moments(self) -> Moments:
        return moments(self.centre[1])

    @property
    def shown(self) -> list[int]:
        """The rows of the variables to report; those that the file asks to plot come first."""
        model = self.solver.model
        asked = model.commands["stoch_simul"].variables if "stoch_simul" in model.commands else ()
        names = self.settings.show or dict.fromkeys([*asked, *model.names("variable")])
        rows = {name: row for row, name in enumerate(self.solver.variables)}
        return [rows[name] for name in names]

    def under(self, name: str, workers: Workers) -> SolvedFit:
        """The same draws in an experiment. Those with no unique stable solution there have no weight."""
        experiment = self.settings.experiments[name]
        with within("experiments", name):
            solver = experiment_solver(self.solver, experiment)
            kept = [self.solver.free.index(name) for name in solver.free]
            free, centre = self.free[:, kept].copy(), self.centre[0][kept]
            if len(free) == 1:
                return replace(
                    self, solver=solver, free=free, solutions=[solver.solve(free[0])], history=None
                )
            solver.program = solver.program_near(centre)
            found = []
            for draw in free:
                workers.check()
                found.append(solver.attempt(draw))
            solved = np.array([solution is not None for solution in found])
            if not (self.weights.values @ solved and (solved[0] or not self.weights.has_point)):
                solver.solve(centre)
                raise InputError("No draw has a unique stable solution in this experiment.")
        solutions = [solution for solution in found if solution]
        weights = replace(self.weights, values=self.weights.values[solved])
        return replace(
            self, solver=solver, free=free[solved], solutions=solutions, weights=weights, history=None
        )


def experiment_solver(solver: Solver, experiment: Experiment) -> Solver:
    model = with_replaced(solver.model, experiment.replace, experiment.parameters)
    with within("parameters"):
        check_settable(model, experiment.parameters)
    free = [name for name in solver.free if name not in experiment.parameters]
    return type(solver)(model, free, {**solver.fixed, **experiment.parameters})


def check_presentation(settings: ModelSettings, solver: Solver) -> None:
    """Raise InputError for a mistake in what is to be shown or tried."""
    variables = solver.model.names("variable")
    for position, name in enumerate(settings.show):
        if name not in variables:
            raise InputError(unknown("variable", name, variables), "show", position)
    for name, shown in settings.shown_as.items():
        names = variables if name in variables else solver.shocks
        if name not in names:
            raise InputError(unknown("variable or shock", name, [*variables, *names]), "shown_as", name)
        if [settings.shown_as.get(other, other) for other in names].count(shown) > 1:
            raise InputError(f"Two would be shown as '{shown}'.", "shown_as", name)
    if len(settings.experiments) > MAX_EXPERIMENTS:
        raise InputError(
            f"There are {len(settings.experiments)}; the limit is {MAX_EXPERIMENTS}.", "experiments"
        )
    for name, experiment in settings.experiments.items():
        with within("experiments", name):
            if name.strip().lower() in ("", BASELINE):
                raise InputError(f"An experiment needs a name other than '{BASELINE}'.")
            experiment_solver(solver, experiment)

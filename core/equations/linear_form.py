"""A solved model in the common form, which responses, decompositions and forecasts are written against."""

from collections.abc import Sequence

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.dynamics.history import History, Regressor
from wold.core.dynamics.model import LinearModel
from wold.core.equations.solver import Solution, Solver
from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights

CONSTANT = Regressor("constant", lambda first, last: np.ones(last - first + 1))


def named_axis(solver: Solver, kind: str, names: Sequence[str]) -> Axis:
    """Titled by their long names, where the file gives any, after a symbol that is short."""

    def title(name: str) -> str:
        symbol = solver.model.symbols.get(name)
        words = symbol.title.removesuffix(f" {kind}") if symbol else ""
        needs_symbol = kind == "variable" and len(name) <= 4 and words.lower() not in ("", name.lower())
        return f"{name}: {words}" if needs_symbol else words or name

    return Axis(kind, tuple(names), tuple(map(title, names)))


def history_without_data(solver: Solver, steady: Array) -> History:
    """Period 0 is the steady state, or what a histval block says; forecasts start in period 1."""
    model, calibration = solver.model, solver.system.residuals.calibration
    state = steady.copy()
    for row, (name, shift) in enumerate(solver.system.carried):
        if text := model.history.get((name, shift or 0)):
            state[row] = solver.system.value_of(calibration.evaluate(text), solver.values)
    variables = named_axis(solver, "variable", solver.variables)
    return History(variables, 1, Period(Frequency.UNDATED, 0), np.array([steady, state]), (CONSTANT,))


def linear_model(
    solver: Solver,
    solutions: Sequence[Solution],
    weights: Weights,
    history: History | None = None,
    *,
    unit_impulses: bool = False,
) -> LinearModel:
    """One lag of all `solver.variables`, and a constant.

    With `unit_impulses`, which suits responses alone, a shock of zero variance has size one.
    """
    n, states = len(solver.variables), solutions[0].states
    coefficients, impact = (
        np.zeros((len(solutions), n, n + 1)),
        np.empty((len(solutions), n, len(solver.shocks))),
    )
    for draw, solution in enumerate(solutions):
        coefficients[draw][:, states] = solution.transition
        coefficients[draw, :, n] = solution.steady - solution.transition @ solution.steady[states]
        units = np.diag(unit_impulses & ~solution.factor.any(axis=1))
        impact[draw] = solution.impact @ (solution.factor + units)
    history = history or history_without_data(solver, solutions[0].steady)
    return LinearModel(history, coefficients, impact, named_axis(solver, "shock", solver.shocks), weights)

"""Zeros that identify shocks exactly (Rubio-Ramírez, Waggoner and Zha, 2010), at any mix of horizons.

With n − 1 zeros on one shock, n − 2 on the next and so on, each column of Q is the one direction that is
orthogonal to its own zeros and to the columns before it. Only its sign is left to choose.
"""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.responses import cumulate
from wold.core.dynamics.terms import LONG_RUN
from wold.core.errors import InputError, listing
from wold.core.identification.assumptions import Assumptions, unidentified
from wold.core.identification.long_run import common_trends, persistence_warnings
from wold.core.identification.point import PointScheme, Solved, Solver, centre
from wold.core.identification.restrictions import Cell
from wold.core.language.tree import quoted
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

_DEPENDENT = 1e-10


@dataclass(frozen=True, eq=False)
class Column:
    shock: int
    zeros: list[Cell]
    signed: Cell
    sign: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Exact(PointScheme):
    columns: list[Column]  # most zeros first

    def solver(self, reduced: ReducedForm, workers: Workers) -> Solver:
        n, lags = len(self.history.variables), self.history.lags
        trends = common_trends(reduced, n)
        self.check_rank(centre(reduced, self.history), trends)
        warnings = persistence_warnings(reduced, self.history) if self.long_run else []
        most = 10**7 // (n**3 * (n + lags * self._last_step))
        return Solver(
            lambda drawn: Solved(drawn, self._solve(drawn, trends)[0]), warnings=warnings, most=most
        )

    def check_rank(self, drawn: ReducedDraws, trends: int) -> None:
        for column, independence in zip(self.columns, self._solve(drawn, trends)[1], strict=True):
            name = self.shocks[column.shock]
            if independence[:-1].min(initial=1.0) < _DEPENDENT:
                raise InputError(
                    f"The zeros do not identify '{name}': one of them follows from the others. Replace it.",
                    "restrictions",
                )
            if independence[-1] < _DEPENDENT:
                raise InputError(
                    f"The zeros make {_text(column.signed, name, self.history)} zero too, so it cannot give "
                    f"'{name}' its sign. State the sign of another response.",
                    "restrictions",
                )

    @property
    def _last_step(self) -> int:
        cells = (cell for column in self.columns for cell in (*column.zeros, column.signed))
        return max((cell.step for cell in cells if cell.step != LONG_RUN), default=0)

    def _solve(self, drawn: ReducedDraws, trends: int) -> tuple[Array, list[Array]]:
        """The impact matrices and, in the first draw, how far each shock's conditions are from dependent."""
        n, rows = len(self.history.variables), self._rows(drawn, trends)
        found: list[Array] = []
        independence = []
        for column in self.columns:
            conditions = np.stack([*found, *(rows[cell] for cell in (*column.zeros, column.signed))], axis=2)
            q, triangle = np.linalg.qr(conditions)
            found.append(q[:, :, -1] * np.where(column.sign * triangle[:, -1, -1] < 0, -1.0, 1.0)[:, None])
            independence.append(np.abs(np.diag(triangle[0])))
        named = np.stack([found[j] for j in np.argsort([column.shock for column in self.columns])], axis=2)
        if len(found) < n:
            named = np.concatenate(
                [named, np.linalg.qr(named, mode="complete")[0][:, :, len(found) :]], axis=2
            )
        impact = drawn.root @ named
        for column in self.columns:
            zeros = [cell.variable for cell in column.zeros if cell == Cell("response", cell.variable)]
            impact[:, zeros, column.shock] = 0.0
        return impact, independence

    def _rows(self, drawn: ReducedDraws, trends: int) -> dict[Cell, Array]:
        """For each cell, the [draws, n] unit vector whose product with a column of Q has that cell's sign."""
        cells = {cell for column in self.columns for cell in (*column.zeros, column.signed)}
        root, lags = drawn.root, self.history.lags
        matrices = {("response", 0): root}
        wanted = {(cell.function, cell.step) for cell in cells}
        if ("coefficient", 0) in wanted:
            matrices["coefficient", 0] = np.linalg.inv(root).mT
        if ("response", LONG_RUN) in wanted:
            matrices["response", LONG_RUN] = long_run_multiplier(drawn.coefficients, lags, trends) @ root
        if later := wanted - matrices.keys():
            periods = self._last_step + 1
            paths = np.stack(
                [propagate(drawn.coefficients, lags, c[None], periods, Workers()) for c in root.T], 1
            )
            sums = cumulate(paths.copy())
            matrices |= {
                (name, step): (paths if name == "response" else sums)[step].T for name, step in later
            }
        rows = {cell: matrices[cell.function, cell.step][:, cell.variable] for cell in cells}
        tiny = np.finfo(float).tiny
        return {cell: row / (np.linalg.norm(row, axis=1, keepdims=True) + tiny) for cell, row in rows.items()}


def exact_scheme(assumptions: Assumptions) -> Exact | None:
    """The scheme, if the restrictions are exactly identifying zeros and at most one sign a shock."""
    if not assumptions.exact or any(r.sign is None or r.dated for r in assumptions.restrictions):
        return None
    history = assumptions.history
    n, named = len(history.variables), assumptions.shocks
    signs = dict(zip(named, assumptions.patterns, strict=True))
    zeros = dict(zip(named, assumptions.zeros, strict=True))
    if any(len(signs[name]) > len(zeros[name]) + 1 for name in named):
        return None
    order = [named[shock] for shock in assumptions.order[: len(named)]]

    columns: list[Column] = []
    chosen = []
    for name in order:
        stated = [(cell, sign) for cell, sign in signs[name].items() if sign]
        earlier = columns[-1].zeros if columns else []
        signed, sign = stated[0] if stated else (_natural_sign(zeros[name], earlier, n), 1)
        columns.append(Column(named.index(name), zeros[name], signed, sign))
        chosen += [] if stated else [f"{_text(signed, name, history)} > 0"]
    notes = [f"The zeros identify {listing(named)} as a point, exactly."]
    notes += unidentified(assumptions)
    notes += [f"Where no sign is stated, Wold takes {listing(chosen)}."] if chosen else []
    scheme = Exact(
        history=history,
        shocks=named,
        notes=tuple(notes),
        marks=assumptions.marks,
        long_run=assumptions.long_run,
        columns=columns,
        assumptions=assumptions,
    )
    scheme.check_rank(_generic_model(history), 0)
    return scheme


def _natural_sign(zeros: list[Cell], earlier: list[Cell], n: int) -> Cell:
    """The cell that is the diagonal if the zeros form a triangle, which is the classical normalisation."""
    if released := [cell for cell in earlier if cell not in zeros]:
        return released[0]
    touched = {cell.variable for cell in zeros}
    variable = next(i for i in range(n) if i not in touched)
    kinds = {(cell.function, cell.step) for cell in zeros}
    function, step = kinds.pop() if len(kinds) == 1 else ("response", 0)
    return Cell(function, variable, step)


def _text(cell: Cell, shock: str, history: History) -> str:
    variable = quoted(history.variables.names[cell.variable])
    if cell.function == "coefficient":
        return f"coefficient({quoted(shock)}, {variable})"
    return (
        f"{cell.function}({variable}, {quoted(shock)}, {'longrun' if cell.step == LONG_RUN else cell.step})"
    )


def _generic_model(history: History) -> ReducedDraws:
    """Random parameters, at which zeros are dependent only if they are so everywhere.

    The first lag is nearly a rotation, so that distant responses neither vanish nor line up.
    """
    random, n = stream(0, "rank"), len(history.variables)
    coefficients = random.normal(size=(1, n, history.x.shape[1])) * 0.003 / np.sqrt(n * history.lags)
    coefficients[0, :, :n] += 0.99 * np.linalg.qr(random.normal(size=(n, n)))[0]
    root = np.eye(n) + np.tril(random.normal(size=(1, n, n)), -1) / np.sqrt(n)
    return ReducedDraws(coefficients, root, np.zeros(1, np.int64))

"""The structural model on the tape, down to the margin by which each restriction holds.

Whatever is linear in a shock is a row, which depends on the reduced form alone, times that shock's column of
Q. A change of rotation therefore costs only a few short products.
"""

from collections.abc import Callable
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np

from wold.core.dynamics.terms import COMPARISONS, LONG_RUN, Term
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import Drawn, Form
from wold.core.identification.restrictions import Cell, Restriction, cells
from wold.core.identification.sample import StructuralDraws
from wold.core.language.arithmetic import evaluate as evaluate_tree
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lane_tape import Inputs, evaluate
from wold.core.numerics.symbols import Symbol, orthonormal
from wold.core.numerics.variates import normals


class Structure:
    """With `turned`, a column that has a plain sign is negated where that makes its first sign hold.

    A column and its negative are equally likely, so that doubles the pass rate and changes nothing else.
    """

    def __init__(self, assumptions: Assumptions, form: Form, turned: bool = False) -> None:
        self.assumptions, self.form, self.tape = assumptions, form, form.tape
        self.row: Callable[[Cell], Symbol] = cache(self._row)
        self.shocks: Callable[[int], Symbol] = cache(lambda row: self._q @ self.row(Cell("shock", -1, row)))
        self._scale, self._lag = cache(form.scale), cache(form.lag)
        self._paths: dict[int, list[Symbol]] = {}
        self._rotated = isinstance(form, Drawn) and form.rotated
        self._directions = self.tape.inputs(np.full((form.n, form.n), not self._rotated))
        self._axes = {
            shock: [(cell, self.tape.inputs([True])) for cell in assumptions.bounded[shock]][
                : max(0, form.n - 1 - j - len(assumptions.zeros[shock]))
            ]
            for j, shock in enumerate(assumptions.order[: len(assumptions.shocks) if turned else 0])
        }
        coordinates = [coordinate for axes in self._axes.values() for _, coordinate in axes]
        self.blocks = [*form.noise, *coordinates, *(self._directions[j].flat for j in range(form.n))]
        self.reduced_noise = sum(map(len, form.noise))  # the rest of the noise makes Q
        self.noise = self.tape.join(self.blocks)
        self.lengths: dict[tuple[int, Cell], Symbol] = {}  # of each zero's row, beyond those before it
        self._drawn: list[Symbol] = []
        self._columns: dict[int, Symbol] = {}
        stated = {
            shock: signs[0]
            for shock, pattern in enumerate(assumptions.patterns)
            if (signs := [(cell, sign) for cell, sign in pattern.items() if sign])
        }
        defaults = {shock: (cell, 1) for shock, cell in assumptions.normalised.items()}
        self._anchors = stated | defaults if turned else {}
        self.flips = len(stated) if turned else 0

    def column(self, shock: int) -> Symbol:
        if self._rotated:
            return self.tape.symbol(np.eye(self.form.n)[shock])
        while shock not in self._columns:
            self._draw_column(self.assumptions.order[len(self._drawn)])
        return self._columns[shock]

    def margins(self, restriction: Restriction) -> Symbol:
        """Numbers that are all positive if the restriction holds; none for a zero, which always does."""
        if restriction.sign == 0:
            return self.tape.join([])
        value = evaluate_tree(restriction.margin, lambda call: self._term(restriction.calls[call]))  # type: ignore[index]
        return self.tape.join([value])

    @cached_property
    def every_margin(self) -> list[Symbol]:
        return [self.margins(restriction) for restriction in self.assumptions.restrictions]

    def complete(
        self, random: np.random.Generator, source: Any, known: Formula, state: Array, row: Indices
    ) -> StructuralDraws:
        """Whole draws from the part of the noise that the tests looked at; the rest is drawn now.

        Their weight is `1 / Π det(R P R')^½`, the part of the zeros' weight that depends on the order of drawing.
        """
        n, form, outputs = self.form.n, self.form, self.outputs
        noise = normals(random, len(row), len(self.noise))
        form.correct(random, noise, np.arange(len(self.noise)))
        noise[:, known.positions] = state
        values = outputs(source, noise[:, outputs.positions], row)
        root, impact = (values[:, i * n * n : (i + 1) * n * n].reshape(-1, n, n) for i in range(2))
        for shock, cell in self.lengths:
            if cell == Cell("response", cell.variable):
                impact[:, cell.variable, shock] = 0.0
        coefficients = form.coefficients(source, row, noise[:, : self.reduced_noise], root)
        log_weight = -np.log(values[:, 2 * n * n :]).sum(axis=1)
        return StructuralDraws(coefficients, impact, log_weight, form.component(source, row))

    @cached_property
    def outputs(self) -> Formula:
        both = self.tape.join([self.form.root, self.form.root @ self._q.T])
        return Formula(self, self.tape.join([*(both[i] for i in range(len(both))), *self.lengths.values()]))

    @cached_property
    def _q(self) -> Symbol:
        """[shock, n]"""
        return self.tape.stack([self.column(shock) for shock in range(self.form.n)])

    def _draw_column(self, shock: int) -> None:
        basis = list(self._drawn)
        for cell in self.assumptions.zeros[shock] if shock < len(self.assumptions.shocks) else []:
            direction, self.lengths[shock, cell] = orthonormal(self.row(cell), basis, 2)
            basis.append(direction)
        column = self._direction(shock, basis)
        self._drawn.append(column)
        if shock in self._anchors:
            cell, sign = self._anchors[shock]
            column = column * np.sign(sign * self.row(cell).dot(column))
        self._columns[shock] = column

    def _direction(self, shock: int, basis: list[Symbol]) -> Symbol:
        """A uniform direction orthogonal to the basis: a normal vector, in whatever axes, scaled to length 1.

        A bounded cell gets an axis of its own. Moves in all other noise then only rescale that cell, so they
        are not thrown out of a thin slice around its zero.
        """
        if not self._axes.get(shock):
            return orthonormal(self._directions[shock], basis)[0]
        axes: list[Symbol] = []
        for cell, _ in self._axes[shock]:
            # Any axis is valid, so a slight tilt does no harm, and gives one even where the basis spans the row.
            row = orthonormal(self.row(cell), [])[0] + 1e-9 * np.sin(
                np.arange(1, self.form.n + 1) * (len(axes) + 1)
            )
            axes.append(orthonormal(row, [*basis, *axes], 2)[0])
        rows, vector = self.tape.stack([*basis, *axes]), self._directions[shock]
        along = self.tape.join([coordinate for _, coordinate in self._axes[shock]]) @ self.tape.stack(axes)
        return orthonormal(vector - (rows @ vector) @ rows + along, [])[0]

    def _row(self, cell: Cell) -> Symbol:
        form, (function, variable, step) = self.form, cell
        if function == "coefficient":
            return form.inverse_root[:, variable]
        if function == "shock":
            residual = form.history.y[step] - form.times(form.history.x[step][:, None])[:, 0]
            return (form.inverse_root @ residual) / self._scale(step)
        if step == LONG_RUN:
            return form.long_run[variable]
        path = self._path(variable, step)
        return (path[-1] if function == "response" else self.tape.stack(path, 1).sum()) @ form.root

    def _path(self, variable: int, horizon: int) -> list[Symbol]:
        """One variable's row of `Ψ_h = Σ Ψ_{h−l} A_l`, from impact to the horizon."""
        tape, path = self.tape, self._paths.setdefault(variable, [])
        if not path:
            path.append(tape.symbol(np.eye(self.form.n)[variable]))
        while len(path) <= horizon:
            lags = range(1, min(len(path), self.form.history.lags) + 1)
            path.append(tape.join([path[-lag] for lag in lags]) @ tape.join([self._lag(lag) for lag in lags]))
        return path[: horizon + 1]

    def _responses(self, variable: int, horizon: int) -> Symbol:
        return self.tape.stack([self.row(Cell("response", variable, h)) for h in range(horizon + 1)])

    def _term(self, term: Term) -> Any:
        tape = self.tape
        if term.function == "shock":
            return tape.stack([self.shocks(row)[term.shock] for row in term.steps])
        if term.function == "variance":
            rows = self._responses(term.variable, term.steps[-1])
            covered = np.tri(len(rows))[term.steps.start :]
            return (covered @ (rows @ self.column(term.shock)) ** 2) / (covered @ rows.dot(rows))
        if not term.dated:
            return tape.stack([self.row(cell) for cell in cells(term)]) @ self.column(term.shock)
        # Each shock's effect on the forecast error at the window's end, from its values within the window.
        effects = self._q @ self._responses(term.variable, len(term.steps) - 1).T
        contributions = effects.dot(
            tape.stack([self.shocks(t) * self._scale(t) for t in term.steps[::-1]], 1)
        )
        if term.function not in COMPARISONS:
            return contributions[term.shock]
        sizes = abs(contributions)
        own, others = sizes[term.shock], sizes[np.arange(len(sizes)) != term.shock]
        lead = own - (others if term.function in ("largest", "smallest") else others.sum()[None])
        lead = lead if term.function in ("largest", "overwhelming") else -lead
        return reduce(np.minimum, (lead[i] for i in range(len(lead))))


class Formula:
    """Some numbers of a structure, ready to be worked out for many draws."""

    def __init__(self, structure: Structure, outputs: Symbol) -> None:
        self.form, self.program = structure.form, structure.tape.program(outputs)
        self.positions, self.state_registers = self.program.locate(structure.noise)
        self._fields = [(read, *self.program.locate(symbol)) for symbol, read in structure.form.fields]
        self.table_registers = np.concatenate([registers for _, _, registers in self._fields])
        self._last: tuple[Any, Inputs] | None = None

    def inputs(self, source: Any) -> Inputs:
        if (last := self._last) is None or last[0] is not source:
            parts = [(read(source), at) for read, at, _ in self._fields if len(at)]
            columns = [values.reshape(len(values), -1)[:, at] for values, at in parts]
            table = np.ascontiguousarray(np.hstack(columns or [np.empty((1, 0))]))
            last = self._last = source, Inputs(self.state_registers, self.table_registers, table)
        return last[1]

    def fresh(self, random: np.random.Generator, count: int) -> Array:
        """The part of the noise that these numbers depend on, for unrestricted draws."""
        state = normals(random, count, len(self.positions))
        self.form.correct(random, state, self.positions)
        return state

    def __call__(self, source: Any, state: Array, row: Indices) -> Array:
        """[draw, output]"""
        program, out = self.program, np.empty((len(row), len(self.program.outputs)))
        if out.size:
            inputs = self.inputs(source)
            evaluate(
                program.code, program.whole, inputs, np.ascontiguousarray(state), row, program.outputs, out
            )
        return out

    @property
    def batch(self) -> int:
        """How many draws take a few hundredths of a second."""
        cost = (
            self.program.cost(self.program.whole) + 40 * len(self.positions) + 4 * len(self.table_registers)
        )
        return int(np.clip(100_000_000 // (cost + 1), 32, 8192))

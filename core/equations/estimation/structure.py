"""A linear backward-looking model as one matrix: `M · [y_t, predetermined terms, e_t] = 0`."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.model_file import Equation
from wold.core.equations.residuals import Dated
from wold.core.equations.system import System
from wold.core.errors import InputError
from wold.core.language.tape import Tape, run_tape
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel

CONSTANT = Dated("", 0)
Term = tuple[int, Dated, int]
"""An equation, what is in it, and its coefficient on the graph."""


def why_not_simultaneous(system: System) -> str:
    """Empty if the model is linear, and has no expectations and no lagged shocks."""
    model, residuals = system.model, system.residuals
    if len(residuals.variables) > len(model.names("variable")):
        return "it has expectations"
    for equation, value in residuals.dynamic:
        for leaf, slope in residuals.graph.gradient(value).items():
            key = residuals.graph.leaves[leaf]
            assert isinstance(key, Dated)
            role = model.role(key.name)
            if key.shift is None:
                return f"{equation.label} refers to the steady state"
            if role == "variable" and key.shift > 0:
                return f"{equation.label} looks ahead"
            if role == "shock" and key.shift:
                return f"{equation.label} has a shock of another date"
            if residuals.graph.varies(slope):
                return (
                    f"{equation.label} is not linear in {key.name}; make any log or ratio a series of its own"
                )
    return ""


@kernel
def fill_matrix(tape: Tape, entries: Indices, rows: int, columns: int, free: Array) -> Array:
    inputs, matrix = np.zeros((len(free) + 1, 1)), np.zeros((rows, columns))
    for i in range(len(free)):
        inputs[i, 0] = free[i]
    values = run_tape(tape, inputs)
    for k in range(len(entries)):
        matrix[entries[k, 0], entries[k, 1]] = values[k, 0]
    return matrix


class Structure:
    """`columns` are the variables, then the `predetermined` terms, then the shocks.

    With `observed` names, a lagged variable without data that an equation gives in terms of them, such as an
    autoregressive error, is replaced by those terms in the other equations.
    """

    def __init__(self, system: System, free: tuple[str, ...], observed: Collection[str] = ()) -> None:
        model, graph = system.model, system.residuals.graph
        self.system, self.free = system, free
        self.variables, self.shocks = model.names("variable"), system.shocks
        self.equations: list[Equation] = [equation for equation, _ in system.residuals.dynamic]
        dated = {leaf: key for leaf, key in graph.leaves.items() if isinstance(key, Dated)}
        parameters = {graph.leaf(name, varies=False): i for i, name in enumerate(free)}
        terms = [
            (row, key, slope)
            for row, (_, value) in enumerate(system.residuals.dynamic)
            for key, slope in [(CONSTANT, value), *((dated[a], b) for a, b in graph.gradient(value).items())]
            if slope != graph.zero
        ]
        terms = _without_hidden_lags(system, terms, observed, set(parameters)) if observed else terms
        current = [Dated(name, 0) for name in self.variables]
        shocks = [Dated(name, 0) for name in self.shocks]
        order = {name: i for i, name in enumerate(("", *model.symbols))}
        others = {key for _, key, _ in terms} - {*current, *shocks}
        self.predetermined = sorted(others, key=lambda key: (order[key.name], -(key.shift or 0)))
        self.columns = [*current, *self.predetermined, *shocks]
        place = {key: i for i, key in enumerate(self.columns)}
        self.entries = np.array([(row, place[key]) for row, key, _ in terms], np.int64)
        # With every dated name at zero, an equation's value is its constant.
        inputs = parameters | dict.fromkeys(dated, len(free))
        self.tape = graph.tape([slope for _, _, slope in terms], inputs, len(free) + 1)
        self.uses = np.zeros((len(self.equations), len(free)), bool)
        """[equation, parameter]"""
        self.loading_parameters: dict[str, set[str]] = {}
        """For each shock that free parameters multiply, their names."""
        for row, key, slope in terms:
            found = [parameters[at] for at in graph.reach([slope]) if at in parameters]
            self.uses[row, found] = True
            if found and key in shocks:
                self.loading_parameters.setdefault(key.name, set()).update(free[i] for i in found)

    @property
    def known(self) -> int:
        """The number of columns before the shocks."""
        return len(self.columns) - len(self.shocks)

    @property
    def lags(self) -> int:
        return max([1, *(-(key.shift or 0) for key in self.predetermined if key.name in self.variables)])

    @property
    def longest_lag(self) -> int:
        """Of a variable or an exogenous series."""
        return max([0, *(-(key.shift or 0) for key in self.predetermined)])

    def matrix(self, free: Array) -> Array:
        return fill_matrix(self.tape, self.entries, len(self.equations), len(self.columns), free)

    @cached_property
    def generic(self) -> Array:
        """Parameter values in general position."""
        return np.random.default_rng(0).uniform(0.15, 0.45, len(self.free))

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """[equation, column]"""
        return self.matrix(self.generic) != 0

    @cached_property
    def stochastic(self) -> list[int]:
        """The equations that have a shock; the rest are identities."""
        return np.flatnonzero(self.present[:, self.known :].any(axis=1)).tolist()

    def require_more_dates(self, dates: int) -> None:
        """Than any equation has coefficients, or it would fit exactly."""
        if (most := self.uses[self.stochastic].sum(axis=1).max()) >= dates:
            raise InputError(f"{dates} observations are too few for {most} coefficients.", "sample")

    def name(self, row: int) -> str:
        equation = self.equations[row]
        return equation.tags.get("name") or equation.left or equation.text.brief


def _without_hidden_lags(
    system: System, terms: list[Term], observed: Collection[str], parameters: set[int]
) -> list[Term]:
    graph = system.residuals.graph
    known = {"", *observed, *system.model.names("exogenous")} - set(system.measured)
    for name in system.model.names("variable"):
        if name in known or not any(key.name == name and key.shift for _, key, _ in terms):
            continue
        for row in dict.fromkeys(row for row, key, _ in terms if key == Dated(name, 0)):
            own = {key: slope for at, key, slope in terms if at == row}
            # A definition free of parameters gives the variable data, which is simpler.
            estimated, pivot = parameters & set(graph.reach(own.values())), own.pop(Dated(name, 0))
            if estimated and all(key.name in known for key in own):
                sums: dict[tuple[int, Dated], int] = {}
                for at, key, slope in terms:
                    parts = {key: slope}
                    if key.name == name and at != row:
                        weight = graph.negate(graph.divide(slope, pivot))
                        parts = {
                            _moved(other, key): graph.multiply(weight, each) for other, each in own.items()
                        }
                    for part, value in parts.items():
                        sums[at, part] = graph.add(sums.get((at, part), graph.zero), value)
                terms = [(at, key, slope) for (at, key), slope in sums.items()]
                break
    return terms


def _moved(key: Dated, by: Dated) -> Dated:
    return key if key == CONSTANT else Dated(key.name, (key.shift or 0) + (by.shift or 0))

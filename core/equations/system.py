"""A model as tapes and index tables: `A s_{t−1} + B y_t + C E_t f_{t+1} + D e_t = 0` around its steady state.

`s` are the states and `f` the forward-looking variables, both parts of `y`. Longer leads and lags, and lagged
shocks, become further variables that pass a value along one period at a time.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np

from wold.core.equations.model_file import ModelFile
from wold.core.equations.residuals import Dated, Residuals
from wold.core.errors import InputError
from wold.core.language.graph import Graph
from wold.core.language.tape import Tape, run_tape
from wold.core.numerics.arrays import Array, Indices

MAX_VARIABLES = 2000
MAX_OPERATIONS = 1_000_000


class Program(NamedTuple):
    """All that a kernel needs to solve a model."""

    setup: Tape  # free parameters → starting point, shock s.d., correlations, measurement s.d., parameters
    static: Tape  # free parameters and a point → residuals, then the entries of their Jacobian
    dynamic: Tape  # the same → the entries of [A B C D]
    static_entries: Indices  # [row, column]
    dynamic_entries: Indices
    correlated: Indices  # [shock, shock]
    states: Indices
    forward: Indices
    rests_at: Indices  # for each variable that a solution keeps, the place of its steady state in the point
    unknowns: int  # the point holds these, and then the `resting` shocks and exogenous series
    resting: int
    size: int  # of y
    shocks: int
    measured: int
    trusted: bool  # the steady_state_model block is not to be checked
    start: Array  # if not empty, a better start for the unknowns than the file's
    guess: Array  # [forward, state]: the rule at nearby parameters


class System:
    """`variables` are those that a solution keeps: the declared ones, then expectations and lagged values."""

    def __init__(self, model: ModelFile, free: Sequence[str], fixed: Mapping[str, float]) -> None:
        graph = Graph()
        given = {name: graph.constant(value) for name, value in fixed.items()}
        given |= {name: graph.leaf(name, varies=False) for name in free}
        self.model, self.residuals = model, (residuals := Residuals(model, graph, given))
        self.shocks, unknowns = model.names("shock"), residuals.variables
        self.point_names = (*unknowns, *self.shocks, *model.names("exogenous"))
        place = {name: i for i, name in enumerate(self.point_names)}
        dated = {leaf: key for leaf, key in graph.leaves.items() if isinstance(key, Dated)}
        inputs = {given[name]: i for i, name in enumerate(free)}
        inputs |= {leaf: len(free) + place[key.name] for leaf, key in dated.items()}
        self._inputs = inputs

        _check_size(len(unknowns))
        gradients = _gradients(graph, {value for _, value in (*residuals.static, *residuals.dynamic)})
        self.linear = not any(graph.varies(slope) for each in gradients.values() for slope in each.values())
        static = [
            (row, place[dated[leaf].name], slope)
            for row, (_, value) in enumerate(residuals.static)
            for leaf, slope in gradients[value].items()
            if place[dated[leaf].name] < len(unknowns)
        ]
        self.terms = [
            (row, dated[leaf], slope)
            for row, (_, value) in enumerate(residuals.dynamic)
            for leaf, slope in gradients[value].items()
            if self._moves(dated[leaf])
        ]
        """The row, dated name and derivative of each of the first entries of `dynamic`."""
        chains = _Chains(unknowns, self.shocks, self.terms, graph)
        self.variables = tuple(key.label for key in chains.kept)
        self.carried = chains.kept
        """For each of `variables`, the name and the lag of the value that it holds."""

        calibration = residuals.calibration
        correlations = calibration.correlations(self.shocks)
        self.measured = tuple(
            name for name in model.names("variable") if calibration.stderr(name) != graph.zero
        )
        values = {name: calibration.values.get(name) for name in model.names("parameter")}
        self.parameters = tuple(name for name, value in values.items() if isinstance(value, int))
        setup = [
            *map(calibration.starting_value, self.point_names),
            *map(calibration.stderr, self.shocks),
            *correlations.values(),
            *map(calibration.stderr, self.measured),
            *(cast(int, values[name]) for name in self.parameters),
        ]
        width = len(free) + len(place)
        steady_options = model.commands["steady"].options if "steady" in model.commands else {}
        self.program = Program(
            graph.tape(setup, inputs, len(free)),
            graph.tape([*(value for _, value in residuals.static), *(e[2] for e in static)], inputs, width),
            graph.tape([entry[2] for entry in chains.entries], inputs, width),
            _pairs(static),
            _pairs(chains.entries),
            _pairs([(self.shocks.index(a), self.shocks.index(b)) for a, b in correlations]),
            np.array(chains.states, np.int64),
            np.array(chains.forward, np.int64),
            np.array([place[key.name] for key in chains.kept], np.int64),
            len(unknowns),
            len(place) - len(unknowns),
            chains.size,
            len(self.shocks),
            len(self.measured),
            bool(model.steady_block) and "nocheck" in steady_options,
            np.empty(0),
            np.zeros((len(chains.forward), len(chains.states))),
        )
        self.state_names = tuple(chains.keys[i].label for i in chains.states)
        self.forward_names = tuple(chains.keys[i].label for i in chains.forward)
        self.column_names = tuple(key.label for key in chains.keys)
        self._rests_at = [place[key.name] for key in chains.keys]

    def levels(self, point: Array) -> Array:
        """The order of magnitude of each of `y`: in a nonlinear model, a large steady state."""
        return np.ones(self.program.size) if self.linear else np.maximum(np.abs(point[self._rests_at]), 1)

    def value_of(self, value: int, free: Array) -> float:
        """Of anything on the graph that is made of parameters alone."""
        tape = self.residuals.graph.tape([value], self._inputs, len(free) + len(self.point_names))
        return float(run_tape(tape, np.append(free, np.zeros(len(self.point_names)))[:, None])[0, 0])

    def _moves(self, key: Dated) -> bool:
        """To first order a future shock is expected to be zero."""
        role = self.model.role(key.name)
        return key.shift is not None and role != "exogenous" and not (role == "shock" and key.shift > 0)


class _Chains:
    """Reduce all timing to one lag and one lead. The variable with key (x, k) holds x at shift k."""

    def __init__(
        self,
        unknowns: Sequence[str],
        shocks: Sequence[str],
        terms: list[tuple[int, Dated, int]],
        graph: Graph,
    ) -> None:
        reach = {(key.name, key.shift or 0) for _, key, _ in terms}
        order = {name: i for i, name in enumerate((*unknowns, *shocks))}
        added = {(name, 0) for name, shift in reach if name in shocks and shift < 0}
        added |= {(name, k) for name, shift in reach for k in range(min(shift + 1, 0), max(shift, 0)) if k}
        links = [
            Dated(*key) for key in sorted(added, key=lambda key: (key[1] > 0, order[key[0]], abs(key[1])))
        ]
        self.keys = [*(Dated(name, 0) for name in unknowns), *links]
        self.kept = [key for key in self.keys if (key.shift or 0) <= 0]
        self.size = len(self.keys)
        _check_size(self.size)
        index = {key: i for i, key in enumerate(self.keys)}

        def column(key: Dated) -> tuple[int, int]:
            """The block (−1, 0, 1, or 2 for shocks) and the variable or shock."""
            shift = key.shift or 0
            if shift == 0 and order[key.name] >= len(unknowns):
                return 2, order[key.name] - len(unknowns)
            block = (shift > 0) - (shift < 0)
            return block, index[Dated(key.name, shift - block)]

        found = [(row, column(key), slope) for row, key, slope in terms]
        for key in links:
            found += [
                (index[key], (0, index[key]), graph.one),
                (index[key], column(key), graph.constant(-1.0)),
            ]
        self.states, self.forward = (
            sorted({at for _, (b, at), _ in found if b == block}) for block in (-1, 1)
        )
        columns = [
            *((-1, at) for at in self.states),
            *((0, at) for at in range(self.size)),
            *((1, at) for at in self.forward),
            *((2, at) for at in range(len(shocks))),
        ]
        position = {key: i for i, key in enumerate(columns)}
        self.entries = [(row, position[key], slope) for row, key, slope in found]


def _check_size(variables: int) -> None:
    if variables > MAX_VARIABLES:
        raise InputError(
            f"With its leads and lags the model has {variables:,} variables; the limit is {MAX_VARIABLES:,}."
        )


def _gradients(graph: Graph, values: set[int]) -> dict[int, dict[int, int]]:
    sizes = accumulate(len(graph.reach([value], graph.varies)) for value in values)
    if any(size > MAX_OPERATIONS for size in sizes):
        raise InputError(f"Written out, the equations have more than {MAX_OPERATIONS:,} operations.")
    return {value: graph.gradient(value) for value in sorted(values)}


def _pairs(entries: Sequence[Sequence[int]]) -> Indices:
    return np.array([entry[:2] for entry in entries], np.int64).reshape(-1, 2)

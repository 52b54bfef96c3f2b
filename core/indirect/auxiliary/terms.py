"""Expressions in dated series, such as y*diff(y(-1)), evaluated on many samples at once."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.equations.residuals import MAX_SHIFT, Dated
from wold.core.errors import InputError, unknown
from wold.core.language import tape as op
from wold.core.language.graph import Graph
from wold.core.language.lowering import FUNCTIONS, lower
from wold.core.language.parser import parse_model
from wold.core.language.tape import run_tape
from wold.core.language.tree import Call, Name, Node, Number, whole_number
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import blocks

_LANES = 2048  # of one run of the tape, so that its slots stay in the cache


def lower_dated(graph: Graph, tree: Node, value_of: Callable[[Name, int], int], shift: int = 0) -> int:
    """`value_of` gives a name at a lead (+) or lag (−)."""

    def resolve(node: Name | Call) -> int | None:
        if abs(shift) > MAX_SHIFT:
            raise node.error(f"Leads and lags may reach {MAX_SHIFT} periods.")
        if isinstance(node, Name):
            return value_of(node, shift)
        function, first, alone = node.function.lower(), node.arguments[0], len(node.arguments) == 1
        if function in FUNCTIONS:
            return None
        if function == "diff" and alone:
            return graph.subtract(*(lower_dated(graph, first, value_of, shift - back) for back in (0, 1)))
        if alone and isinstance(first, Number):
            name = Name(node.function, column=node.column)
            return lower_dated(graph, name, value_of, shift + whole_number(first, "a lead or lag"))
        raise node.error(f"{unknown('function', node.function, [*FUNCTIONS, 'diff'])} Is a * missing?")

    return lower(graph, tree, resolve)


def has_steps(graph: Graph, values: Iterable[int], moves: Callable[[int], bool]) -> bool:
    """Whether a comparison or a rounding depends on a leaf that `moves`. An absolute value makes no step."""
    moving: set[int] = set()
    for at in graph.reach(values):
        operation, a, b = graph.nodes[at]
        if moves(at) if at in graph.leaves else operation >= 0 and (a in moving or b in moving):
            moving.add(at)
            signs = [(x, y) for x, y in ((a, b), (b, a)) if x in moving and graph.nodes[x][0] == op.SIGN]
            jumps = any(operation != op.MULTIPLY or graph.nodes[x][1] != y for x, y in signs)
            if operation in (op.LESS, op.EQUAL, op.FLOOR) or (operation >= 0 and jumps):
                return True
    return False


class Terms:
    """Add expressions, and then `finish`."""

    def __init__(self, known: Collection[str]) -> None:
        self._known, self._graph, self._values = known, Graph(), list[int]()

    def add(self, text: str) -> int:
        """Its position among the terms."""
        value = lower_dated(self._graph, parse_model(text), self._leaf)
        if value in self._graph.constants:
            raise InputError(f"'{text}' names no series.")
        if value not in self._values:
            self._values.append(value)
        return self._values.index(value)

    def finish(self) -> Columns:
        graph = self._graph
        leaves = {at: key for at, key in graph.leaves.items() if isinstance(key, Dated)}
        series = tuple(dict.fromkeys(key.name for key in leaves.values()))
        tape = graph.tape(self._values, {at: slot for slot, at in enumerate(leaves)}, len(leaves))
        inputs = [(series.index(key.name), key.shift or 0) for key in leaves.values()]
        return Columns(series, inputs, tape, has_steps(graph, self._values, lambda at: True))

    def _leaf(self, node: Name, shift: int) -> int:
        if node.text not in self._known:
            raise node.error(unknown("observed series", node.text, self._known))
        return self._graph.leaf(Dated(node.text, shift))


@dataclass(frozen=True, eq=False)
class Columns:
    series: tuple[str, ...]
    inputs: Sequence[tuple[int, int]]  # a series and its shift
    tape: op.Tape
    rough: bool

    def of(self, samples: Array, least: int = 1) -> Array:
        """[term, row, sample] from [series, row, sample], less the rows that only supply lags and leads."""
        shifts = [0, *(shift for _, shift in self.inputs)]
        first, rows, count = -min(shifts), samples.shape[1] + min(shifts) - max(shifts), samples.shape[2]
        if rows < least:
            raise InputError(
                f"After its lags, the sample has {max(rows, 0)} observations, and at least {least} are needed.",
                "auxiliary",
            )
        inputs = np.array([samples[at, first + shift : first + shift + rows] for at, shift in self.inputs])
        if not len(self.tape.code):
            return inputs[self.tape.outputs]
        flat, found = inputs.reshape(len(inputs), -1), np.empty((len(self.tape.outputs), rows * count))
        for block in blocks(rows * count, _LANES):
            found[:, block] = run_tape(self.tape, np.ascontiguousarray(flat[:, block]))
        return found.reshape(-1, rows, count)


@dataclass(frozen=True, eq=False)
class Described:
    """An auxiliary model whose features are a function of some terms [term, row, sample]."""

    columns: Columns
    names: tuple[str, ...]
    estimates: Callable[[Array], Array]
    scores: Callable[[Array, Array], Array]  # from the terms and the data's own estimates
    least_rows: int

    @property
    def series(self) -> tuple[str, ...]:
        return self.columns.series

    @property
    def rough(self) -> bool:
        return self.columns.rough

    def features(self, samples: Array) -> Array:
        return self.estimates(self.columns.of(samples, self.least_rows))

    def scores_at(self, data: Array) -> Described:
        with np.errstate(all="ignore"):
            fitted = self.features(np.ascontiguousarray(data[..., None], float))[:, 0]
        return Described(
            self.columns, self.names, lambda terms: self.scores(terms, fitted), self.scores, self.least_rows
        )

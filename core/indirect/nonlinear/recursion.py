"""A model in which each equation gives one variable from others, and the program that runs it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from wold.core.equations.model_file import Equation, ModelFile
from wold.core.equations.reading.bare import mentions
from wold.core.equations.residuals import Dated
from wold.core.equations.source import Snippet
from wold.core.errors import InputError, listing, unknown
from wold.core.indirect.auxiliary.terms import has_steps, lower_dated
from wold.core.indirect.nonlinear.kernel import Code
from wold.core.indirect.nonlinear.parameters import Parameters, shock_values
from wold.core.language import tape as op
from wold.core.language.graph import Graph
from wold.core.language.parser import parse_model
from wold.core.language.tree import Comparison, Name, Node

Mode = Literal["free", "predicted", "given"]
"""Where observed variables come from: the equations; the equations now and the data before; or the data."""

MAX_DEPTH = 40


class Draw(NamedTuple):
    shock: str


@dataclass(frozen=True)
class Lag:
    """A state: a value that one step hands to the next."""

    name: str
    periods: int


@dataclass(frozen=True, eq=False)
class Program:
    code: Code
    parameters: tuple[str, ...]
    known: tuple[Dated, ...]
    shocks: tuple[str, ...]
    latent_states: tuple[str, ...]  # those with no anchor in the data


def definitions(model: ModelFile) -> dict[str, Snippet]:
    """The right side of each equation that has a variable alone on its left, and of each `#` definition."""
    found = dict(model.local_values)
    for equation in model.equations:
        if model.role(name := equation.left) == "variable":
            if name in found:
                raise equation.text.error(f"{name} already has an equation, at {found[name].origin}.")
            found[name] = right_side(equation)
    return found


def right_side(equation: Equation) -> Snippet:
    return equation.text.cut(equation.text.mask.index("=") + 1)


class Recursion:
    """Puts variables on a graph as they are asked for."""

    def __init__(
        self, parameters: Parameters, observed: Collection[str], series: Collection[str], substeps: int
    ) -> None:
        self.model, self.graph = parameters.model, Graph()
        self.definitions, self.observed = definitions(self.model), observed
        self._parameters, self._series, self._substeps = parameters, series, substeps
        self._calibration = parameters.calibration(self.graph)
        self.draws = {name: self.graph.leaf(Draw(name)) for name in self.model.names("shock")}
        self._shocks = shock_values(self._calibration, self.draws)
        self._values: dict[tuple[str, int, Mode], int] = {}
        self._open: list[tuple[str, int, Mode]] = []
        self._uses = {name: {n for n, _ in mentions(text.tree)} for name, text in self.definitions.items()}

    def variable(self, name: str, mode: Mode) -> int:
        return self._value(mode, Name(name), 0)

    def expression(self, text: str) -> int:
        """From outside the model's text, given the data."""
        return self._lower(parse_model(text), "given", 0)

    def side(self, text: Snippet, mode: Mode = "given", shift: int = 0) -> int:
        """An expression of the text, or an equation's left side less its right."""
        with text.located():
            if isinstance(tree := text.tree, Comparison):
                return self.graph.subtract(*(self._lower(part, mode, shift) for part in tree.children))
            return self._lower(tree, mode, shift)

    def is_recursive(self, name: str) -> bool:
        """Whether a variable depends on its own past, other than through observed variables."""
        seen, pending = set[str](), list(self._uses[name])
        while pending:
            if (other := pending.pop()) not in seen and other in self._uses and other not in self.observed:
                seen.add(other)
                pending += self._uses[other]
        return name in seen

    def shocks_in(self, values: Sequence[int]) -> list[str]:
        reached = set(self.graph.reach(values))
        return [name for name, leaf in self.draws.items() if leaf in reached]

    def is_linear(self, value: int, shocks: Collection[str]) -> bool:
        degrees = {self.draws[name]: 1 for name in shocks}
        for at in self.graph.reach([value]):
            operation, a, b = self.graph.nodes[at]
            if operation >= 0:
                left, right = degrees.get(a, 0), degrees.get(b, 0)
                rules = {op.MULTIPLY: left + right, op.DIVIDE: left + 2 * right}
                rules |= dict.fromkeys((op.ADD, op.SUBTRACT), max(left, right))
                degrees[at] = min(rules.get(operation, 2 * (left + right)), 2)
        return degrees.get(value, 0) < 2

    def is_rough(self, outputs: Sequence[int], mode: Mode, free: Collection[str]) -> bool:
        leaves, carried = self.graph.leaves, self._states(outputs, mode).values()
        return has_steps(
            self.graph, [*outputs, *carried], lambda at: leaves[at] in free or isinstance(leaves[at], Lag)
        )

    def random_states(self, outputs: Sequence[int]) -> list[str]:
        """What the past shocks leave behind that the data do not show."""
        states = self._states(outputs, "given").items()
        return [
            lag.name
            for lag, carried in states
            if lag.name not in self.observed and (self._substeps > 1 or self.shocks_in([carried]))
        ]

    def program(self, outputs: Sequence[int], mode: Mode) -> Program:
        graph, states = self.graph, self._states(outputs, mode)
        anchors = {lag: Dated(lag.name, -lag.periods) for lag in states if lag.name in self.observed}
        results = [*outputs, *states.values(), *map(self._first_value, states)]
        keys = [graph.leaves[at] for at in graph.reach(results) if at in graph.leaves]
        parameters = [key for key in keys if isinstance(key, str)]
        known = list(dict.fromkeys([*(key for key in keys if isinstance(key, Dated)), *anchors.values()]))
        draws = [key for key in keys if isinstance(key, Draw)]
        inputs = [*parameters, *known, *draws, *states]
        tape = graph.tape(results, {graph.leaf(key): slot for slot, key in enumerate(inputs)}, len(inputs))
        levels = [0] * len(parameters) + [1] * len(known) + [2] * (len(draws) + len(states))
        levels += [0] * len(tape.constants)
        for _, a, b in tape.code.tolist():
            levels.append(max(levels[a], levels[b]))
        rows = np.array(levels[len(levels) - len(tape.code) :])
        columns = np.array([known.index(anchors[lag]) if lag in anchors else -1 for lag in states], np.int64)
        return Program(
            Code(
                tape, np.flatnonzero(rows == 0), np.flatnonzero(rows == 1), np.flatnonzero(rows == 2), columns
            ),
            tuple(parameters),
            tuple(known),
            tuple(draw.shock for draw in draws),
            tuple(dict.fromkeys(lag.name for lag in states if lag not in anchors)),
        )

    def _states(self, outputs: Sequence[int], mode: Mode) -> dict[Lag, int]:
        """Each state that the outputs need, with its value in the next step."""
        graph, states, pending = self.graph, dict[Lag, int](), list(outputs)
        while pending:
            found = [graph.leaves.get(at) for at in graph.reach(pending)]
            pending = []
            for lag in (key for key in found if isinstance(key, Lag) and key not in states):
                if lag.periods > 1:
                    states[lag] = graph.leaf(Lag(lag.name, lag.periods - 1))
                else:
                    stepping = mode == "given" and lag.name in self.observed
                    states[lag] = self.variable(lag.name, "predicted" if stepping else mode)
                pending.append(states[lag])
        return states

    def _first_value(self, lag: Lag) -> int:
        if written := self.model.history.get((lag.name, 1 - lag.periods)):
            return self._calibration.evaluate(written)
        return self._calibration.starting_value(lag.name)

    def _lower(self, tree: Node, mode: Mode, shift: int) -> int:
        return lower_dated(self.graph, tree, partial(self._value, mode), shift)

    def _value(self, mode: Mode, node: Name, shift: int) -> int:
        name, role, graph = node.text, self.model.role(node.text), self.graph
        if role == "parameter":
            return self._calibration.value(node)
        if name not in self.definitions and role != "shock":
            return self._known(node, shift)
        if name in self.observed and mode != "free" and (mode == "given" or shift):
            if shift >= 0 or self._substeps == 1:
                return graph.leaf(Dated(name, shift))
        elif role != "shock" and (not shift or (mode != "free" and not self.is_recursive(name))):
            return self._defined(node, shift, "given" if shift else mode)
        if shift > 0:
            raise node.error(
                f"{name}(+{shift}) is a lead, which cannot be run forward. A model with expectations is solved "
                "under the kind 'equations'."
            )
        if shift < -1 and self._substeps > 1:
            raise node.error("With sub-steps a lag is one step, so only (-1) has a meaning.")
        return graph.leaf(Lag(name, -shift)) if shift else self._shocks[name]

    def _known(self, node: Name, shift: int) -> int:
        name, builtin = node.text, self._parameters.builtin
        if name in self._series:
            return self.graph.leaf(Dated(name, shift))
        if name in builtin:
            return self.graph.constant(builtin[name])
        if self.model.role(name):
            raise node.error(f"'{name}' has neither an equation, as in {name} = …, nor a series in the data.")
        raise node.error(unknown("name", name, [*self.model.symbols, *self._series]))

    def _defined(self, node: Name, shift: int, mode: Mode) -> int:
        if (key := (node.text, shift, mode)) not in self._values:
            if key in self._open:
                cycle = listing(name for name, *_ in self._open[self._open.index(key) :])
                raise node.error(
                    f"The equations are not recursive: {cycle} cannot be worked out without {node.text} in the "
                    "same period. Is a lag missing? Simultaneous equations belong under the kind 'equations'."
                )
            if len(self._open) >= MAX_DEPTH:
                raise InputError(f"Variables are defined from each other more than {MAX_DEPTH} deep.")
            self._open.append(key)
            self._values[key] = self.side(self.definitions[node.text], mode, shift)
            self._open.pop()
        return self._values[key]

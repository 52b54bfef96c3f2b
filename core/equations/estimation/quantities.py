"""Expressions in a model's parameters and in what they imply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wold.core.dynamics.terms import MAX_HORIZON
from wold.core.equations.calibration import Calibration
from wold.core.equations.model_file import ModelFile, Role
from wold.core.equations.solver import Solution, Solver
from wold.core.errors import InputError, unknown, within
from wold.core.language.graph import Graph
from wold.core.language.lowering import FUNCTIONS, lower
from wold.core.language.parser import parse_model
from wold.core.language.tape import Tape, run_tape
from wold.core.language.tree import Call, Name, Node, whole_number
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks

_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "stderr": ("shock",),
    "corr": ("shock", "shock"),
    "steady_state": ("variable",),
    "response": ("variable", "shock", "horizon"),
    "cumulative": ("variable", "shock", "horizon"),
}


class _Implied(NamedTuple):
    """A value that only the solved model can give."""

    function: str
    variable: int
    shock: int = 0
    horizon: int = 0

    def of(self, solution: Solution) -> float:
        if self.function == "steady_state":
            return float(solution.steady[self.variable])
        total = now = solution.impact @ solution.factor[:, self.shock]
        for _ in range(self.horizon):
            total = total + (now := solution.transition @ now[solution.states])
        return float((total if self.function == "cumulative" else now)[self.variable])


class Unsolved(NamedTuple):
    """The parameters of a model that is simulated as it is written, and so has no solution to refer to."""

    model: ModelFile
    free: Sequence[str]
    fixed: Mapping[str, float]


class Quantities:
    """Expressions on one graph. Threads must not share it while they add to it."""

    def __init__(
        self, given: Solver | Unsolved, derived: Mapping[str, str], has_steady_state: bool = True
    ) -> None:
        self._model, self._solver = given.model, given if isinstance(given, Solver) else None
        self._graph, self._has_steady_state = Graph(), has_steady_state
        graph = self._graph
        self.named = {name: graph.leaf(name) for name in given.free}
        """The estimated parameters, and then the derived quantities."""
        self._inputs = {leaf: i for i, leaf in enumerate(self.named.values())}
        fixed = {name: graph.constant(value) for name, value in given.fixed.items()}
        self._calibration = Calibration(given.model, graph, fixed | self.named)
        self._calibration.run_steady_block()
        for name, text in derived.items():
            with within("derived", name):
                if not name.strip() or name in given.model.symbols or name in self.named:
                    raise InputError("A derived quantity needs a name that the model does not already use.")
                self.named[name] = self.value(text)

    def value(self, text: str) -> int:
        return self.named[text] if text in self.named else self.lowered(parse_model(text))

    def lowered(self, tree: Node) -> int:
        return lower(self._graph, tree, self._resolve)

    def slack(self, lesser: Node, greater: Node) -> int:
        value = self._graph.subtract(self.lowered(greater), self.lowered(lesser))
        if value in self._graph.constants:
            raise InputError("This constraint has no estimated parameter.")
        return value

    def evaluator(self, values: Sequence[int]) -> Evaluator:
        implied = self._implied(values)
        inputs = self._inputs | {leaf: i for i, leaf in enumerate(implied, len(self._inputs))}
        return Evaluator(self._solver, self._graph.tape(values, inputs, len(inputs)), tuple(implied.values()))

    def _implied(self, values: Sequence[int]) -> dict[int, _Implied]:
        keys = {at: self._graph.leaves.get(at) for at in self._graph.reach(values)}
        return {at: key for at, key in keys.items() if isinstance(key, _Implied)}

    def _resolve(self, node: Name | Call) -> int | None:
        model, calibration = self._model, self._calibration
        if isinstance(node, Name):
            if node.text in self.named:
                return self.named[node.text]
            if node.text not in model.symbols and node.text not in calibration.values and node.text != "pi":
                raise node.error(unknown("parameter", node.text, [*model.names("parameter"), *self.named]))
            if (role := model.role(node.text)) not in (None, "parameter"):
                raise node.error(
                    f"'{node.text}' is not a parameter but {'a ' * (role != 'exogenous')}{role}. Besides parameters "
                    "there are stderr(e), steady_state(y) and response(y, e, horizon)."
                )
            return calibration.value(node)
        if node.function.lower() in FUNCTIONS:
            return None
        if (roles := _ARGUMENTS.get(node.function)) is None:
            raise node.error(unknown("function", node.function, [*_ARGUMENTS, *FUNCTIONS]))
        if len(node.arguments) != len(roles):
            raise node.error(f"Expected {node.function}({', '.join(roles)}).")
        if node.function == "stderr":
            return calibration.stderr(self._name(node.arguments[0], "shock", "variable"))
        if node.function == "corr":
            a, b = model.pair(*(self._name(argument, "shock") for argument in node.arguments))
            return calibration.correlations((a, b)).get(
                (a, b), self._graph.one if a == b else self._graph.zero
            )
        if self._solver is None:
            raise node.error(
                "A nonlinear model has no steady state or responses to refer to; use its parameters."
            )
        variable = self._solver.variables.index(self._name(node.arguments[0], "variable"))
        if node.function == "steady_state":
            if not self._has_steady_state:
                raise node.error("A simultaneous system is estimated without a steady state.")
            return self._graph.leaf(_Implied(node.function, variable))
        shock = self._solver.shocks.index(self._name(node.arguments[1], "shock"))
        if not 0 <= (horizon := whole_number(node.arguments[2], "the horizon")) <= MAX_HORIZON:
            raise node.arguments[2].error(f"Horizons run from 0 to {MAX_HORIZON}.")
        return self._graph.leaf(_Implied(node.function, variable, shock, horizon))

    def _name(self, node: Node, *roles: Role) -> str:
        model = self._model
        if not isinstance(node, Name):
            raise node.error(f"Expected the name of a {roles[0]}.")
        if model.role(node.text) not in roles:
            raise node.error(unknown(roles[0], node.text, model.names(roles[0])))
        return node.text


@dataclass(frozen=True, eq=False)
class Evaluator:
    solver: Solver | None
    tape: Tape
    implied: tuple[_Implied, ...]

    def __call__(self, points: Array) -> Array:
        """[point, value] from [point, free parameter]; NaN where a value needs a solution and there is none."""
        inputs = points.T.copy()
        if self.solver and self.implied:
            solutions = [self.solver.attempt(point.copy()) for point in points]
            rows = [
                [term.of(solution) if solution else np.nan for solution in solutions] for term in self.implied
            ]
            inputs = np.vstack([inputs, rows])
        return run_tape(self.tape, inputs).T

    def in_blocks(self, points: Array, workers: Workers) -> Array:
        parts = blocks(len(points), 50 if self.implied else 5000)
        return np.concatenate(list(workers.map(lambda block: self(points[block]), parts)))

"""Run a model's assignments on a graph, so that whatever is defined from a parameter follows it."""

import math
from collections.abc import Mapping
from itertools import combinations

from wold.core.equations.model_file import ModelFile, Step, corr_name, stderr_name
from wold.core.equations.source import ModelError, Snippet
from wold.core.errors import InputError, unknown
from wold.core.language import tape as op
from wold.core.language.graph import Graph
from wold.core.language.lowering import FUNCTIONS, lower
from wold.core.language.tree import Call, Name

_CONSTANTS = {"pi": math.pi, "inf": math.inf, "Inf": math.inf, "nan": math.nan, "NaN": math.nan}
_CONSTANTS |= {"true": 1.0, "false": 0.0}
_MOST_COMPARED = 2000  # names, for one suggestion
_MOST_SUGGESTIONS = 20  # each takes a look at every name

Values = dict[str, int | ModelError]
"""Values on the graph. An error stands for one that cannot be had, and is raised only if it is needed."""


class Calibration:
    """`given` values take the place of the last assignment to each of those parameters."""

    def __init__(self, model: ModelFile, graph: Graph, given: Mapping[str, int]) -> None:
        self.model, self.graph, self.given = model, graph, given
        self.values: Values = {}
        self.initial: Values = {}
        self.steady: Values = {}  # what the steady_state_model block gives
        self._moments: dict[tuple[str, ...], int] = {}
        self._loaded: ModelError | None = None
        self._settled, self._unknown = False, 0
        last = {step.names[0]: step for step in model.steps if step.kind == "value"}
        self.values |= {name: given[name] for name in model.names("parameter") if name in given}
        for step in model.steps:
            if step.kind == "value" and step.names[0] in given and last[step.names[0]] is step:
                self.values[step.names[0]] = given[step.names[0]]
            else:
                self.run(step)

    def run(self, step: Step) -> None:
        graph = self.graph
        if step.kind == "steady":
            self._settled = True
            self.run_steady_block()
        elif step.kind == "reset":
            self._moments.clear()
        elif step.kind == "load":
            assert isinstance(step.value, ModelError)
            self._loaded = step.value
            self.values = {name: value for name, value in self.values.items() if name in self.model.symbols}
        elif step.kind == "value":
            self.values[step.names[0]] = self._attempt(step.value, {})
        elif step.kind == "initial":
            self.initial[step.names[0]] = self._attempt(step.value, self.initial, resting=True)
        else:
            value = needed(self._attempt(step.value, {}))
            if step.kind == "stderr":
                value = graph.multiply(value, value)
            elif step.kind == "corr":
                value = graph.multiply(value, self._scale(*step.names))
            self._moments[step.names] = value

    def run_steady_block(self) -> None:
        known = dict(self.initial) if self.model.steady_block else {}
        for name, text in self.model.steady_block:
            value = self._attempt(text, known, resting=True)
            if self.model.role(name) == "parameter":
                self.values[name] = value
            else:
                known[name] = self.steady[name] = value

    def evaluate(
        self, text: Snippet, first: Mapping[str, int | ModelError] | None = None, *, resting: bool = False
    ) -> int:
        """The values in `first` come before all others. If `resting`, any other variable or shock is zero."""

        def resolve(node: Name | Call) -> int | None:
            if isinstance(node, Name):
                if first and node.text in first:
                    return needed(first[node.text])
                at_zero = resting and self.model.role(node.text) not in (None, "parameter")
                return self.graph.zero if at_zero else self.value(node)
            if node.function.lower() in FUNCTIONS:
                return None
            if isinstance(cause := self.values.get(node.function, self._loaded), ModelError):
                raise copy_of(cause)
            raise node.error(
                f"The model needs {node.function}(), which is not one of Wold's functions. MATLAB is never run: "
                "write the value here as a number."
            )

        with text.located():
            return lower(self.graph, text.tree, resolve)

    def value(self, node: Name) -> int:
        name, role = node.text, self.model.role(node.text)
        if name in self.values:
            return needed(self.values[name])
        if role == "parameter":
            raise node.error(
                f"The parameter '{name}' has no value. Give it one, as in {name} = 0.5, or estimate it."
            )
        if name in self.steady:
            return needed(self.steady[name])
        if role and not self._settled:
            return needed(self.initial.get(name, self.graph.zero))  # as in Dynare
        if role:
            raise node.error(f"The {role} '{name}' has no value here, as the steady state is found later.")
        if name in _CONSTANTS:
            return self.graph.constant(_CONSTANTS[name])
        if self._loaded:
            raise copy_of(self._loaded)
        self._unknown += 1
        known = [*self.values, *self.model.names("parameter")] if self._unknown <= _MOST_SUGGESTIONS else []
        raise node.error(unknown("name", name, known[-_MOST_COMPARED:]))

    def starting_value(self, name: str) -> int:
        """Of a variable, in the search for the steady state; or where a shock or exogenous series rests."""
        return needed(self.steady.get(name, self.initial.get(name, self.graph.zero)))

    def stderr(self, name: str) -> int:
        return self.given.get(stderr_name(name), self._written_stderr(name))

    def correlations(self, names: tuple[str, ...]) -> dict[tuple[str, str], int]:
        """Those that are set. A correlation stays as the file implies when a standard deviation is given."""
        found = {}
        for a, b in combinations(names, 2):
            if corr_name(a, b) in self.given:
                found[a, b] = self.given[corr_name(a, b)]
            elif (covariance := self._moments.get((a, b), self.graph.zero)) != self.graph.zero:
                if self._scale(a, b) == self.graph.zero:
                    raise InputError(
                        f"{a} and {b} have a covariance, so each needs a variance in the shocks block."
                    )
                scale = self.graph.apply(op.MAX, self._scale(a, b), self.graph.constant(1e-300))
                found[a, b] = self.graph.divide(covariance, scale)
        return found

    def _written_stderr(self, name: str) -> int:
        symbol = self.model.symbols[name]
        default = self.graph.one if symbol.proposed and symbol.role == "shock" else self.graph.zero
        return self.graph.apply(op.SQRT, self._moments.get((name,), default))

    def _scale(self, a: str, b: str) -> int:
        return self.graph.multiply(self._written_stderr(a), self._written_stderr(b))

    def _attempt(
        self, text: Snippet | ModelError, first: Values, *, resting: bool = False
    ) -> int | ModelError:
        try:
            return text if isinstance(text, ModelError) else self.evaluate(text, first, resting=resting)
        except ModelError as error:
            return error


def needed(value: int | ModelError) -> int:
    if isinstance(value, ModelError):
        raise copy_of(value)
    return value


def copy_of(error: ModelError) -> InputError:
    """Raising an error adds to its place, so one that is kept is never raised itself."""
    return ModelError(error.message, error.origin, error.column)

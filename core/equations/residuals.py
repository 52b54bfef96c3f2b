"""A model's equations on a graph, as left side less right side."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from wold.core.equations.calibration import Calibration
from wold.core.equations.model_file import Equation, ModelFile
from wold.core.equations.reading.bare import TIME_OPERATORS
from wold.core.equations.reading.blocks import without_t
from wold.core.equations.source import Snippet
from wold.core.errors import InputError, counted, listing, unknown
from wold.core.language.graph import Graph
from wold.core.language.lowering import FUNCTIONS, lower
from wold.core.language.tree import Binary, Call, Comparison, Name, Node, Number, whole_number

MAX_SHIFT = 400
_MOST_FAILURES = 500  # each may go the whole depth; later names are defined when used
_MAX_LOCAL_DEPTH = 30
_MAX_EXPANSIONS = 50_000  # expressions, each at each of its dates


class Dated(NamedTuple):
    """The key of a leaf: a variable, shock or exogenous series at a lead (+) or lag (−), or at rest (None)."""

    name: str
    shift: int | None

    @property
    def label(self) -> str:
        return f"{self.name}({self.shift:+d})" if self.shift else self.name or "the constant"


class Residuals:
    """`dynamic` and `static` pair each equation with its value; they differ only by [static] and [dynamic] tags.

    `variables` are the declared ones, and then one for each EXPECTATION, whose equation is also at the end.
    """

    def __init__(self, model: ModelFile, graph: Graph, given: Mapping[str, int]) -> None:
        self.model, self.graph = model, graph
        self.calibration = Calibration(model, graph, given)
        self.calibration.run_steady_block()
        self.variables = list(model.names("variable"))
        self.used: set[str] = set()
        self._locals: dict[Dated, int] = {}
        self._expectations: dict[int, tuple[str, Snippet]] = {}
        self._lowered: dict[tuple[int, int | None], tuple[int, Node]] = {}  # keeps each node, and so its id
        self._open: list[str] = []
        self._known: Sequence[str] = ()  # to suggest from, once a mistake counts
        self._define_early()
        self._known = [*model.symbols, *model.local_values]
        values = [(equation, self._residual(equation.text)) for equation in model.equations]
        for value, (name, text) in self._expectations.items():
            values.append((Equation(text), graph.subtract(graph.leaf(Dated(name, 0)), value)))
        self.dynamic = [pair for pair in values if "static" not in pair[0].tags]
        self.static = [pair for pair in values if "dynamic" not in pair[0].tags]
        self._check_count()

    def _define_early(self) -> None:
        """In written order, so that a long run of definitions never nests. One that fails may go unused."""
        failures = 0
        for name in self.model.local_values:
            try:
                self._local(Name(name), 0)
            except InputError:
                if len(self._lowered) > _MAX_EXPANSIONS:
                    raise
                self._open.clear()
                if (failures := failures + 1) == _MOST_FAILURES:
                    return

    def _residual(self, text: Snippet) -> int:
        tree = text.tree
        with text.located():
            if isinstance(tree, Comparison):
                return self.graph.subtract(self._value(text, tree.left, 0), self._value(text, tree.right, 0))
            return self._value(text, tree, 0)

    def _value(self, text: Snippet, node: Node, shift: int | None) -> int:
        """Remembered, or differences of differences would take exponential time."""
        if (key := (id(node), shift)) not in self._lowered:
            if len(self._lowered) > _MAX_EXPANSIONS:
                raise node.error(
                    "Written out, with its model-local names and differences, the model is too long."
                )
            try:
                self._lowered[key] = lower(self.graph, node, partial(self._resolve, text, shift)), node
            except RecursionError:
                raise node.error("With its model-local names, this expression nests too deeply.") from None
        return self._lowered[key][0]

    def _resolve(self, text: Snippet, shift: int | None, node: Name | Call) -> int | None:
        def moved(periods: int) -> int | None:
            if shift is not None and abs(shift + periods) > MAX_SHIFT:
                raise node.error(f"Leads and lags may reach {MAX_SHIFT} periods.")
            return None if shift is None else shift + periods

        if isinstance(node, Name):
            return self._name(node, shift)
        name, first = node.function, node.arguments[0]
        if name.lower() not in (*FUNCTIONS, *TIME_OPERATORS) and _is_date(first):
            raise node.error(without_t(name))
        if name in self.model.symbols or name in self.model.local_values:
            if len(node.arguments) > 1 or not isinstance(first, Number):
                raise node.error(
                    f"After {name}, brackets hold a lead or lag, such as {name}(-1). Is a * missing?"
                )
            return self._name(Name(name, column=node.column), moved(whole_number(first, "a lead or lag")))
        match name.lower(), len(node.arguments):
            case "steady_state", 1:
                return self._value(text, first, None)
            case "diff", 1:
                return self.graph.subtract(
                    self._value(text, first, shift), self._value(text, first, moved(-1))
                )
            case "expectation", 2:
                when = whole_number(first, "the date of an expectation")
                if shift is None:
                    return self._value(text, node.arguments[1], None)
                dated = moved(when)
                value = self._value(text, node.arguments[1], -when)
                if value not in self._expectations:
                    self.variables.append(f"expectation {len(self._expectations) + 1}")
                    self._expectations[value] = self.variables[-1], text
                return self.graph.leaf(Dated(self._expectations[value][0], dated))
            case function, _ if function in FUNCTIONS:
                return None
        if isinstance(first, Number) and len(node.arguments) == 1:
            raise self._undeclared(Name(name, column=node.column))
        raise node.error(f"{name}() is not one of Wold's functions, and MATLAB is never run. Is a * missing?")

    def _name(self, node: Name, shift: int | None) -> int:
        name, role = node.text, self.model.role(node.text)
        self.used.add(name)
        if name in self.model.local_values:
            return self._local(node, shift)
        if role is None:
            raise self._undeclared(node)
        if role == "parameter":
            return self.calibration.value(node)
        if shift is not None and name in self.model.predetermined:
            shift -= 1
        return self.graph.leaf(Dated(name, shift))

    def _local(self, node: Name, shift: int | None) -> int:
        key = Dated(node.text, shift)
        if key not in self._locals:
            if node.text in self._open:
                raise node.error(f"'{node.text}' is defined in terms of itself.")
            if len(self._open) > _MAX_LOCAL_DEPTH:
                raise node.error(f"Model-local names nest more than {_MAX_LOCAL_DEPTH} deep.")
            text = self.model.local_values[node.text]
            self._open.append(node.text)
            with text.located():
                self._locals[key] = self._value(text, text.tree, shift)
            self._open.pop()
        return self._locals[key]

    def _undeclared(self, node: Name) -> InputError:
        guess = unknown("name", node.text, self._known).partition(" Did")[2]
        advice = f"Did{guess}" if guess else "Add it to var, varexo or parameters."
        return node.error(f"'{node.text}' is not declared. {advice}")

    def _check_count(self) -> None:
        extra = len(self._expectations)
        equations, variables = len(self.dynamic) - extra, len(self.variables) - extra
        absent = [name for name in self.model.names("variable") if name not in self.used]
        hint = f" No equation has {listing(absent, 'or')}." if absent else ""
        if equations != variables:
            raise InputError(
                f"The model has {counted(equations, 'equation')} for {counted(variables, 'variable')} "
                f"({listing(self.model.names('variable'))}); it needs one for each.{hint}"
            )
        if absent:
            raise InputError(hint.strip())
        if len(self.static) != len(self.dynamic):
            raise InputError("Each equation tagged [static] needs one tagged [dynamic], and the reverse.")


def _is_date(node: Node) -> bool:
    """As in y(t) or y(t-1)."""
    base = node.left if isinstance(node, Binary) and isinstance(node.right, Number) else node
    return isinstance(base, Name) and base.text == "t"

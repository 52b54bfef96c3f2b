"""Series derived by formulas from the columns of files and from one another."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from wold.core.data.conversion import METHODS
from wold.core.data.functions import FUNCTIONS, MAX_LAG, SPELLINGS, Arguments
from wold.core.data.operations import Value, binary, elementwise, lag
from wold.core.data.periods import Frequency, Period
from wold.core.data.series import Dataset, Series
from wold.core.errors import InputError, unknown
from wold.core.language.parser import parse
from wold.core.language.tree import Binary, Call, Comparison, Date, Name, Negative, Node, Number, Span, quoted

MAX_NESTING = 40
_RELATIONS: dict[str, np.ufunc] = {
    "<": np.less,
    ">": np.greater,
    "==": np.equal,
    **dict.fromkeys(("<=", "≤"), np.less_equal),
    **dict.fromkeys((">=", "≥"), np.greater_equal),
}
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}


def derive(columns: Dataset, formulas: Mapping[str, str]) -> tuple[dict[str, Series], dict[str, InputError]]:
    """The series that the formulas give, and the mistake in each of the others, causes first."""
    derived: dict[str, Series] = {}
    problems: dict[str, InputError] = {}
    trees = {}
    for name, formula in formulas.items():
        try:
            trees[name] = _parse(name, formula)
        except InputError as error:
            problems[name] = error
    needs = {name: [n for n in names_in(tree) if n in formulas and n != name] for name, tree in trees.items()}
    for name in _in_order(needs, problems):
        if broken := next((needed for needed in needs[name] if needed in problems), None):
            problems[name] = InputError(f"It uses {broken}, whose formula has a mistake.")
            continue
        try:
            derived[name] = _Evaluation(columns, derived, formulas, name).series(trees[name])
        except InputError as error:
            problems[name] = error
    return {name: derived[name] for name in formulas if name in derived}, problems


def _parse(name: str, formula: str) -> Node:
    if not name.strip():
        raise InputError("A series needs a name.")
    tree = parse(formula)
    if isinstance(tree, Comparison) and tree.sign == "=":
        raise tree.error("Write only the right-hand side of the formula. To compare, use ==.")
    if _nesting(tree) > MAX_NESTING:
        raise InputError(f"Functions are nested more than {MAX_NESTING} deep. Split the formula in two.")
    return tree


def _nesting(node: Node) -> int:
    return isinstance(node, Call) + max(map(_nesting, node.children), default=0)


def names_in(node: Node) -> Iterator[str]:
    return (name for name, _ in references(node))


def references(node: Node) -> Iterator[tuple[str, Node]]:
    """The series that an expression refers to, each with the node that starts with its name."""
    children = node.children
    if isinstance(node, Name):
        yield node.text, node
    elif isinstance(node, Call):
        if _is_shift(node):
            yield node.function, node
        elif node.function in {f.value for f in Frequency} and children[1:] in [(Name(m),) for m in METHODS]:
            children = children[:1]
    for child in children:
        yield from references(child)


def _is_shift(call: Call) -> bool:
    return len(call.arguments) == 1 and isinstance(call.arguments[0], Number)


def _in_order(needs: dict[str, list[str]], problems: dict[str, InputError]) -> list[str]:
    while True:
        try:
            graph = {name: needed for name, needed in needs.items() if name not in problems}
            return [name for name in TopologicalSorter(graph).static_order() if name not in problems]
        except CycleError as error:
            circle = error.args[1][::-1]
            for name in circle:
                problems[name] = InputError(f"The formulas go round in a circle: {' uses '.join(circle)}.")


def written(node: Node, binding: int = 0) -> str:
    """An expression as text, bracketed if it binds less tightly than `binding`."""
    match node:
        case Number():
            return f"{node.value:.15g}"
        case Name():
            return quoted(node.text)
        case Date():
            return node.text
        case Call():
            return f"{quoted(node.function)}({', '.join(map(written, node.arguments))})"
        case Span():
            return f"{written(node.left)}..{written(node.right)}"
        case Comparison():
            return f"{written(node.left)} {node.sign} {written(node.right)}"
        case Negative():
            own, text = 2, f"-{written(node.operand, 3)}"
        case Binary():
            own = _PRECEDENCE[node.operator]
            operator = f" {node.operator} " if own == 1 else node.operator
            text = written(node.left, own + (own == 3)) + operator + written(node.right, own + 1)
    return f"({text})" if own < binding else text


class _Evaluation:
    """One formula. Within it, its own name means the file's column of that name."""

    def __init__(self, columns: Dataset, derived: Dataset, formulas: Mapping[str, str], name: str) -> None:
        self.columns, self.derived, self.formulas, self.name = columns, derived, formulas, name
        self.known: dict[Node, Value] = {}  # so that a repeated term is one and the same source

    def series(self, tree: Node) -> Series:
        result = self.value(tree)
        if not isinstance(result, Series):
            number, (first, last) = result, self.dates(None)
            values = np.full(last - first + 1, number)
            return Series(self.name, first, values, calendar=lambda t: np.full(len(t), number))
        form = result.transformation
        if form is None or not form.reversible:
            return replace(result, name=self.name, transformation=None)
        title, units = form.source.title, result.units or form.units
        return replace(result, name=self.name, title=title, units=units)

    def value(self, node: Node) -> Value:
        if node not in self.known:
            try:
                self.known[node] = self._compute(node)
            except InputError as error:
                error.column = error.column or node.column
                raise
        return self.known[node]

    def _compute(self, node: Node) -> Value:
        match node:
            case Number():
                return node.value
            case Name():
                return self._named(node.text)
            case Negative():
                return binary("*", -1.0, self.value(node.operand), written(node))
            case Binary():
                return binary(node.operator, self.value(node.left), self.value(node.right), written(node))
            case Comparison():
                sides = self.value(node.left), self.value(node.right)
                return elementwise(_RELATIONS[node.sign], written(node), *sides)
            case Call():
                return self._call(node)
        raise node.error("A date cannot be used in arithmetic. For a dummy, write dummy(date).")

    def _named(self, name: str) -> Series:
        if name in self.derived:
            return self.derived[name]
        if name in self.columns:
            return self.columns[name]
        others = [other for other in (*self.columns, *self.formulas) if other != self.name]
        if name == self.name:
            raise InputError(f"The formula uses itself. {unknown('column', name, others)}")
        raise InputError(unknown("series", name, others))

    def _call(self, call: Call) -> Value:
        lowered = call.function.lower()
        function = FUNCTIONS.get(SPELLINGS.get(lowered, lowered))
        is_series = call.function in self.derived or call.function in self.columns
        if _is_shift(call) and (is_series or function is None):
            series, shift = self._named(call.function), self.value(call.arguments[0])
            if not isinstance(shift, float) or not shift.is_integer() or abs(shift) > MAX_LAG:
                raise InputError(f"A lag is a whole number up to {MAX_LAG:,}, as in {series.name}(-1).")
            return lag(series, -int(shift))
        if function is None and is_series:
            raise InputError(f"{call.function} is a series. For its lag, write {quoted(call.function)}(-1).")
        if function is None:
            raise InputError(unknown("function", call.function, FUNCTIONS))
        if not function.least <= len(call.arguments) <= function.most:
            raise InputError(f"{call.function}() has the wrong number of arguments. Write {function.usage}.")
        try:
            with np.errstate(over="raise", invalid="raise"):
                result = function.compute(Arguments(call, written(call), self.value, self.dates))
            if not np.isinf(result.values if isinstance(result, Series) else result).any():
                return result
        except FloatingPointError:
            pass
        raise InputError(f"{written(call)} gives numbers too large to hold. Divide the series first.")

    def dates(self, frequency: Frequency | None) -> tuple[Period, Period]:
        everything = [*self.columns.values(), *self.derived.values()]
        if not everything:
            raise InputError("The study has no data yet.")
        frequency = frequency or everything[0].frequency
        if alike := [series for series in everything if series.frequency is frequency]:
            return min(series.start for series in alike), max(series.end for series in alike)
        dated = [series for series in everything if series.frequency is not Frequency.UNDATED]
        if not dated:
            raise InputError("The data are undated. Give their file a first period, with the key 'start'.")
        first, last = min(s.start.year for s in dated), max(s.end.year for s in dated) + 1
        return Period(frequency, first * frequency.per_year), Period(frequency, last * frequency.per_year - 1)

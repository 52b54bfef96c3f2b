"""The values of macro expressions: numbers, truth values, text, lists and tuples."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

from wold.core.errors import InputError, unknown
from wold.core.language.parser import parse_model
from wold.core.language.tree import Binary, Call, Name, Negative, Node, Number, Text

MAX_WORK = 500_000
_MAX_DEPTH = 120

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: float(+a) * float(+b),
    "/": operator.truediv,
    "^": math.pow,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "in": lambda a, b: a in b,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "length": len,
    "isempty": lambda items: len(items) == 0,
    "sum": math.fsum,
    "min": min,
    "max": max,
    "abs": abs,
    "mod": operator.mod,
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    "ln": math.log,
    **{name: getattr(math, name) for name in ("floor", "ceil", "trunc", "exp", "log", "log10", "sqrt")},
    "[]": lambda *items: list(items),
    "()": lambda *items: items,
}


def spelled(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(spelled, value)))
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else f"{value:.15g}"


class Macros:
    def __init__(self) -> None:
        self.names: dict[str, Any] = {"true": True, "false": False}
        self.functions: dict[str, tuple[list[str], Node]] = {}
        self._work = self._depth = 0

    def spend(self, work: float) -> None:
        self._work += int(min(work, MAX_WORK + 1))
        if self._work > MAX_WORK:
            raise InputError(f"The macros take more than {MAX_WORK:,} steps. Is a loop running away?")

    def value_of(self, text: str) -> Any:
        return self.value(parse_model(text, "macro"))

    def truth(self, node: Node) -> bool:
        if isinstance(value := self.value(node), str | list | tuple):
            raise InputError(f"A condition must be a number, true or false, not {spelled(value)[:40]}.")
        return bool(value)

    def each(self, names: Node, items: Node, when: Node | None = None) -> Iterator[None]:
        """Give the loop's names each of their values in turn."""
        targets = [name.text for name in names.walk() if isinstance(name, Name)]
        if not isinstance(values := self.value(items), list):
            raise InputError("A loop runs over a list or a range, such as 1:4.")
        for value in values:
            self.spend(1)
            parts = value if len(targets) > 1 and isinstance(value, tuple) else (value,)
            if len(parts) != len(targets):
                raise InputError(f"The loop has {len(targets)} names, but an item has {len(parts)} parts.")
            self.names.update(zip(targets, parts, strict=True))
            if when is None or self.truth(when):
                yield

    def value(self, node: Node) -> Any:
        self._depth += 1
        try:
            if self._depth > _MAX_DEPTH:
                raise InputError("The macro nests too deeply. Does a function call itself without end?")
            value = self._evaluate(node)
            self._charge(value, 0)
            return value
        except TypeError, ValueError, ArithmeticError:
            raise InputError(
                "This macro cannot be worked out: its values do not suit the operation."
            ) from None
        finally:
            self._depth -= 1

    def _charge(self, value: Any, depth: int) -> None:
        self.spend(1 + len(value) // 10 if isinstance(value, str) else 1)
        if isinstance(value, list | tuple):
            if depth > 8:
                raise InputError("Macro lists nest more than 8 deep.")
            self.spend(len(value) // 20)
            for item in value:
                if isinstance(item, list | tuple) or (isinstance(item, str) and len(item) > 100):
                    self._charge(item, depth + 1)

    def _evaluate(self, node: Node) -> Any:
        match node:
            case Number():
                return node.value
            case Text():
                return node.text
            case Name() if node.text in self.names:
                return self.names[node.text]
            case Name():
                defined = [name for name in self.names if name not in ("true", "false")]
                raise InputError(unknown("macro variable", node.text, defined))
            case Negative():
                return -self.value(node.operand)
            case Binary(operator="&&"):
                return self.truth(node.left) and self.truth(node.right)
            case Binary(operator="||"):
                return self.truth(node.left) or self.truth(node.right)
            case Binary():
                return self._combine(node.operator, self.value(node.left), self.value(node.right))
            case Call(function="defined", arguments=(Name(text=name),)):
                return name in self.names
            case Call(function="[]", arguments=(Call(function=":") as steps,)):
                return self.value(steps)  # older files write a range as [1:4]
            case Call(function="[for]", arguments=(item, names, items, *when)):
                return [self.value(item) for _ in self.each(names, items, *when)]
        assert isinstance(node, Call)
        return self._call(node.function, [self.value(argument) for argument in node.arguments])

    def _combine(self, symbol: str, a: Any, b: Any) -> Any:
        if symbol in "-*" and isinstance(a, list) and isinstance(b, list):
            self.spend(len(a) * len(b))
            if symbol == "-":
                return [item for item in a if item not in b]
            return [(*(x if isinstance(x, tuple) else (x,)), y) for x in a for y in b]
        return _OPERATORS[symbol](a, b)

    def _call(self, function: str, arguments: list[Any]) -> Any:
        if function == ":":
            first, stride, last = arguments if len(arguments) == 3 else (arguments[0], 1, arguments[1])
            count = max(0, math.floor((last - first) / stride + 1e-10) + 1)
            self.spend(count)
            return [first + stride * position for position in range(count)]
        if function == "[at]":
            items, wanted = arguments
            positions = wanted if isinstance(wanted, list) else [wanted]
            if not all(position == int(position) and 1 <= position <= len(items) for position in positions):
                raise InputError(f"There is no item {spelled(wanted)[:40]} among {len(items)}.")
            picked = [items[int(position) - 1] for position in positions]
            return "".join(picked) if isinstance(items, str) else picked if positions is wanted else picked[0]
        if function in self.functions:
            names, body = self.functions[function]
            self.spend(len(self.names) // 100)
            outer, self.names = self.names, self.names | dict(zip(names, arguments, strict=True))
            try:
                return self.value(body)
            finally:
                self.names = outer
        if function not in _FUNCTIONS or (function == "mod" and isinstance(arguments[0], str)):
            raise InputError(unknown("macro function", function, filter(str.isalnum, _FUNCTIONS)))
        return _FUNCTIONS[function](*arguments)

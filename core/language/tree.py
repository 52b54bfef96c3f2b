"""The syntax tree. Every node knows the column, from 1, at which it starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from wold.core.errors import InputError


@dataclass(frozen=True)
class Node:
    column: int = field(default=1, compare=False, kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children))

    def error(self, message: str) -> InputError:
        return InputError(message, column=self.column)


@dataclass(frozen=True)
class Number(Node):
    value: float


@dataclass(frozen=True)
class Date(Node):
    text: str


@dataclass(frozen=True)
class Text(Node):
    """Text in quotes, in a macro."""

    text: str


@dataclass(frozen=True)
class Name(Node):
    text: str


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments


@dataclass(frozen=True)
class Negative(Node):
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Pair(Node):
    left: Node
    right: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.left, self.right)


@dataclass(frozen=True)
class Binary(Pair):
    operator: str  # + - * / ^; in model files also < <= > >= == != && || in

    def chain(self) -> tuple[Node, list[Binary]]:
        """The leftmost operand, and the operations that are applied to it in turn."""
        links, first = [self], self.left
        while isinstance(first, Binary):
            links.append(first)
            first = first.left
        return first, links[::-1]


@dataclass(frozen=True)
class Comparison(Pair):
    relation: str  # < > =; weak and strict inequalities are the same for continuous quantities
    sign: str = field(default="", compare=False)  # as typed, for data, where they differ


@dataclass(frozen=True)
class Span(Pair):
    """`left..right`, both ends included."""


def quoted(name: str) -> str:
    """A name as it must be typed: between backticks unless it is a plain word."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) else "`" + name.replace("`", "``") + "`"


def whole_number(node: Node, what: str) -> int:
    if not isinstance(node, Number) or not node.value.is_integer():
        raise node.error(f"Expected a whole number for {what}.")
    return int(node.value)

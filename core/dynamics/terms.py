"""The terms that restrictions and densities are written in, checked against a model's names and dates."""

from collections.abc import Callable
from dataclasses import dataclass

from wold.core.data.periods import period_argument
from wold.core.dynamics.history import History
from wold.core.errors import unknown
from wold.core.language.tree import Call, Name, Node, Span, whole_number

MAX_HORIZON = 1000
LONG_RUN = -1  # the step of `longrun`, at which a response and its running sum mean the same

SIGNATURES = {
    "response": ("variable", "shock", "horizon"),
    "cumulative": ("variable", "shock", "horizon"),
    "variance": ("variable", "shock", "horizon"),
    "coefficient": ("shock", "variable"),
    "shock": ("shock", "date"),
    "contribution": ("variable", "shock", "date"),
}
COMPARISONS = ("largest", "smallest", "overwhelming", "negligible")
"""Statements about a contribution, with its arguments."""


@dataclass(frozen=True)
class Term:
    """`steps` are horizons, or rows of the estimation sample."""

    function: str
    shock: int
    variable: int = -1
    steps: range = range(1)

    @property
    def dated(self) -> bool:
        return self.function in ("shock", "contribution", *COMPARISONS)

    @property
    def long_run(self) -> bool:
        return self.steps.start == LONG_RUN

    @property
    def size(self) -> int:
        """How many numbers it stands for. A contribution over a window of dates is one number."""
        return 1 if self.dated and self.function != "shock" else len(self.steps)


def read_term(call: Call, history: History, shocks: tuple[str, ...]) -> Term:
    if call.function not in (*SIGNATURES, *COMPARISONS):
        raise call.error(unknown("function", call.function, (*SIGNATURES, *COMPARISONS)))
    roles = SIGNATURES.get(call.function, SIGNATURES["contribution"])
    if len(call.arguments) != len(roles):
        raise call.error(f"Write it as {call.function}({', '.join(roles)}).")
    given = dict(zip(roles, call.arguments, strict=True))
    variable = (
        name_index(given["variable"], "variable", history.variables.names) if "variable" in given else -1
    )
    shock = name_index(given["shock"], "shock", shocks)
    if given.get("horizon") == Name("longrun") and call.function != "variance":
        steps = range(LONG_RUN, LONG_RUN + 1)
    elif "horizon" in given:
        steps = _steps(given["horizon"], _horizon)
    elif "date" in given:
        steps = _steps(given["date"], lambda end: _row(end, history))
    else:
        steps = range(1)
    return Term(call.function, shock, variable, steps)


def name_index(node: Node, role: str, names: tuple[str, ...]) -> int:
    if not isinstance(node, Name):
        raise node.error(f"Expected the name of a {role} here.")
    if node.text not in names:
        raise node.error(unknown(role, node.text, names))
    return names.index(node.text)


def _steps(node: Node, read: Callable[[Node], int]) -> range:
    first, last = map(read, (node.left, node.right) if isinstance(node, Span) else (node, node))
    if first > last:
        raise node.error("This range ends before it starts.")
    return range(first, last + 1)


def _horizon(node: Node) -> int:
    if node == Name("longrun"):
        raise node.error("longrun stands alone, in response() or cumulative(). Give a number here.")
    if isinstance(node, Name):
        raise node.error("Expected a horizon here: a whole number, a range such as 0..5, or longrun.")
    horizon = whole_number(node, "the horizon")
    if not 0 <= horizon <= MAX_HORIZON:
        raise node.error(f"A horizon runs from 0, the impact, to {MAX_HORIZON}.")
    return horizon


def _row(node: Node, history: History) -> int:
    period = period_argument(node, history.first.frequency)
    if not history.first <= period <= history.last:
        raise node.error(f"{period} is outside the estimation sample, {history.first} to {history.last}.")
    return period - history.first

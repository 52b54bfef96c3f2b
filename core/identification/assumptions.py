"""A model's restrictions taken together: the order of drawing, each shock's sign, and what can be told early."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from wold.core.dynamics.history import History
from wold.core.dynamics.terms import LONG_RUN
from wold.core.errors import InputError, listing
from wold.core.identification.restrictions import (
    LINEAR,
    Cell,
    Pattern,
    Restriction,
    cells,
    read_restrictions,
    read_signs,
)
from wold.core.language.tree import Binary, Call, Negative, Node, Number
from wold.core.results.shapes import Mark

_EVEN, _ODD, _NEITHER = 1, -1, 0


@dataclass(frozen=True, eq=False)
class Assumptions:
    history: History
    shocks: tuple[str, ...]
    restrictions: tuple[Restriction, ...]
    left_out: tuple[str, ...] = ()  # shocks that have a name and no restrictions

    @cached_property
    def patterns(self) -> list[Pattern]:
        return read_signs(self.restrictions, len(self.shocks))

    @cached_property
    def zeros(self) -> list[list[Cell]]:
        return [[cell for cell, sign in pattern.items() if not sign] for pattern in self.patterns]

    @cached_property
    def order(self) -> list[int]:
        """The columns of Q in the order of drawing: most zeros first, and the unidentified ones last."""
        named = sorted(range(len(self.shocks)), key=lambda shock: -len(self.zeros[shock]))
        return [*named, *range(len(named), len(self.history.variables))]

    @property
    def exact(self) -> bool:
        """Whether the zeros leave only the sign of each named shock open."""
        n = len(self.order)
        return all(
            len(self.zeros[shock]) == n - 1 - j for j, shock in enumerate(self.order[: len(self.shocks)])
        )

    @cached_property
    def normalised(self) -> dict[int, Cell]:
        """For each shock whose restrictions hold equally for its negative, the response taken to be positive."""
        chosen = {}
        for shock, zeros in enumerate(self.zeros):
            if not self._orienting[shock]:
                lasting = zeros and all(cell.step == LONG_RUN for cell in zeros)
                free = (Cell("response", i, LONG_RUN if lasting else 0) for i in range(len(self.order)))
                chosen[shock] = next(cell for cell in free if cell not in zeros)
        return chosen

    def only_orients(self, restriction: Restriction) -> bool:
        """Whether it is one sign on one number, and all that tells its shock from the negative."""
        term = restriction.terms[0]
        return bool(restriction.sign) and term.size == 1 and self._orienting[term.shock] == [restriction]

    @cached_property
    def _orienting(self) -> list[list[Restriction]]:
        """For each shock, the inequalities that need not hold for its negative."""
        tests = [r for r in self.restrictions if r.sign != 0]
        return [
            [r for r in tests if shock in r.shocks and _parity(r.margin, r, shock) != _EVEN]
            for shock in range(len(self.shocks))
        ]

    @cached_property
    def bounded(self) -> list[list[Cell]]:
        """For each shock, the cells that inequalities may hold close to zero, such as an elasticity's numerator."""
        found: list[dict[Cell, None]] = [{} for _ in self.shocks]
        for restriction in self.restrictions:
            if restriction.sign is None and isinstance(margin := restriction.margin, Binary):
                calls = (
                    node for node in (*margin.right.walk(), *margin.left.walk()) if isinstance(node, Call)
                )
                term = next(restriction.calls[call] for call in calls if call in restriction.calls)
                if term.function in LINEAR:
                    found[term.shock][cells(term)[0]] = None
        return [
            [cell for cell in some if cell not in zeros]
            for some, zeros in zip(found, self.zeros, strict=True)
        ]

    @property
    def long_run(self) -> bool:
        return any(term.long_run for restriction in self.restrictions for term in restriction.terms)

    @property
    def marks(self) -> dict[str, tuple[Mark, ...]]:
        """The horizons and dates that charts shade, by the function that they show."""
        history = self.history
        marks: dict[str, list[Mark]] = {"response": [], "cumulative": [], "shock": []}
        for term in dict.fromkeys(term for restriction in self.restrictions for term in restriction.terms):
            shock, first, last = self.shocks[term.shock], term.steps[0], term.steps[-1]
            if term.dated:
                marks["shock"].append(Mark((shock,), history.first + first, history.first + last))
            elif term.function in marks and not term.long_run:
                marks[term.function].append(
                    Mark((history.variables.names[term.variable], shock), first, last)
                )
        return {function: tuple(found) for function, found in marks.items()}

    def only(self, positions: Iterable[int]) -> Assumptions:
        return replace(self, restrictions=tuple(self.restrictions[i] for i in sorted(positions)))


def read_assumptions(history: History, shocks: tuple[str, ...], texts: tuple[str, ...]) -> Assumptions:
    """Shocks that no restriction names are left out, unless there is one and all the others are named."""
    restrictions = read_restrictions(texts, history, shocks)
    used = set[int]().union(*(restriction.shocks for restriction in restrictions))
    left_out: tuple[str, ...] = ()
    if len(used) < len(shocks) and len(used) + 1 < len(history.variables):
        left_out = tuple(name for shock, name in enumerate(shocks) if shock not in used)
        shocks = tuple(shocks[shock] for shock in sorted(used))
        restrictions = read_restrictions(texts, history, shocks)
    assumptions = Assumptions(history, shocks, tuple(restrictions), left_out)
    n = len(history.variables)
    for position, shock in enumerate(assumptions.order[: len(shocks)]):
        if (zeros := len(assumptions.zeros[shock])) > n - 1 - position:
            raise InputError(
                f"'{shocks[shock]}' has {zeros} zeros, but can have at most {n - 1 - position}: with {n} variables "
                f"one shock may have {n - 1}, the next {max(n - 2, 0)}, and so on. For over-identifying or "
                "non-triangular zeros on impact, use an A and B model.",
                "restrictions",
            )
    return assumptions


def unidentified(assumptions: Assumptions) -> list[str]:
    """A note on the shocks that were named but left out."""
    left = [f"'{name}'" for name in assumptions.left_out]
    if len(left) > 1:
        return [f"{listing(left)} have no restrictions, so they stay unidentified."]
    return [f"{name} has no restrictions, so it stays unidentified." for name in left]


def check_distinct(assumptions: Assumptions) -> list[str]:
    """Refuse two shocks with the same restrictions; returns notes on those that overlap."""
    notes, shocks, patterns = [], assumptions.shocks, assumptions.patterns
    general = [
        {
            _outline(r.margin, r, shock)
            for r in assumptions.restrictions
            if r.sign is None and shock in r.shocks
        }
        for shock in range(len(shocks))
    ]
    for i, j in combinations(range(len(shocks)), 2):
        a, b = patterns[i], patterns[j]
        if general[i] != general[j] or not (a or general[i]) or not (b or general[j]):
            continue
        if a == b or (not general[i] and a == {cell: -sign for cell, sign in b.items()}):
            raise InputError(
                f"The restrictions cannot tell '{shocks[i]}' from '{shocks[j]}'. Add one on which they differ.",
                "restrictions",
            )
        products = {a[cell] * b[cell] for cell in a.keys() & b.keys()}
        if {1, -1} - products and set(assumptions.zeros[i]) == set(assumptions.zeros[j]):
            notes.append(f"One shock could satisfy the restrictions on both '{shocks[i]}' and '{shocks[j]}'.")
    return notes


def _outline(node: Node, restriction: Restriction, shock: int) -> object:
    """An expression with one shock's name blanked out."""
    if isinstance(node, Call) and node in restriction.calls:
        term = restriction.calls[node]
        return replace(term, shock=-1) if term.shock == shock else term
    if isinstance(node, Number):
        return node
    label = node.operator if isinstance(node, Binary) else node.function if isinstance(node, Call) else "-"
    return (label, *(_outline(child, restriction, shock) for child in node.children))


def _parity(node: Node, restriction: Restriction, shock: int) -> int:
    """How an expression changes when one shock changes sign."""
    if isinstance(node, Call) and node in restriction.calls:
        term = restriction.calls[node]
        return _ODD if term.function in LINEAR and term.shock == shock else _EVEN
    parts = [_parity(child, restriction, shock) for child in node.children]
    match node:
        case Negative():
            return parts[0]
        case Call(function="abs"):
            return abs(parts[0])
        case Binary(operator="*" | "/"):
            return parts[0] * parts[1]
        case Binary(operator="^", right=Number(value=power)) if power % 2 == 0:
            return abs(parts[0])
        case Binary(operator="+" | "-") if parts[0] == parts[1]:
            return parts[0]
    return _EVEN if all(part == _EVEN for part in parts) else _NEITHER

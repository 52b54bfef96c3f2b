"""Read restrictions, and refuse those that contradict one another before any search starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.terms import COMPARISONS, LONG_RUN, Term, read_term
from wold.core.errors import InputError, within
from wold.core.identification.sentences import inequality_sentence, narrative_sentence, sign_sentence
from wold.core.language.arithmetic import evaluate
from wold.core.language.parser import parse
from wold.core.language.tree import Binary, Call, Comparison, Name, Node, Number

LINEAR = ("response", "cumulative", "coefficient", "shock")
_SIGNS = {">": 1, "<": -1, "=": 0}


class Cell(NamedTuple):
    """One number that is linear in a shock's column of Q; `step` is a horizon or a row of the sample."""

    function: str
    variable: int
    step: int = 0


Pattern = dict[Cell, int]
"""The plain signs of one shock, 0 for a zero."""


@dataclass(frozen=True, eq=False)
class Restriction:
    text: str
    sentence: str
    margin: Node  # positive where an inequality holds
    calls: dict[Call, Term]
    sign: int | None = None  # of its only term, if it is a plain sign or a zero
    position: int = 0  # in the user's list, which may hold lines that are switched off

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self.calls.values())

    @property
    def shocks(self) -> set[int]:
        return {term.shock for term in self.terms}

    @property
    def dated(self) -> bool:
        return any(term.dated for term in self.terms)


def cells(term: Term) -> list[Cell]:
    """A running sum on impact or in the long run is the same cell as the response there."""
    return [
        Cell(
            "response" if term.function == "cumulative" and step in (0, LONG_RUN) else term.function,
            term.variable,
            step,
        )
        for step in term.steps
    ]


def read_restrictions(texts: Sequence[str], history: History, shocks: tuple[str, ...]) -> list[Restriction]:
    """All but those switched off by a leading #."""
    restrictions = []
    for position, text in enumerate(texts):
        if not text.lstrip().startswith("#"):
            with within("restrictions", position):
                restrictions.append(replace(read_restriction(text, history, shocks), position=position))
    return restrictions


def read_signs(restrictions: Sequence[Restriction], shocks: int) -> list[Pattern]:
    patterns: list[Pattern] = [{} for _ in range(shocks)]
    sources: dict[tuple[int, Cell], str] = {}
    for restriction in restrictions:
        if restriction.sign is not None:
            (term,) = restriction.terms
            for cell in cells(term):
                source = sources.setdefault((term.shock, cell), restriction.text)
                if patterns[term.shock].setdefault(cell, restriction.sign) != restriction.sign:
                    raise InputError(
                        f"'{restriction.text}' contradicts '{source}'.", "restrictions", restriction.position
                    )
    return patterns


def read_restriction(text: str, history: History, shocks: tuple[str, ...]) -> Restriction:
    tree = parse(text)
    if isinstance(tree, Call) and tree.function in COMPARISONS:
        term = read_term(tree, history, shocks)
        if len(history.variables) == 1:
            raise tree.error("With one variable there is no other shock to compare with.")
        return Restriction(text, narrative_sentence(term, history, shocks), tree, {tree: term})
    if not isinstance(tree, Comparison):
        _read_calls([tree], history, shocks)
        raise tree.error("A restriction compares two things, as in response(variable, shock, 0..3) > 0.")

    calls = _read_calls([tree.left, tree.right], history, shocks)
    if not calls:
        raise tree.error("This says nothing of any shock.")
    sign = _SIGNS[tree.relation]
    larger, smaller = (tree.right, tree.left) if sign < 0 else (tree.left, tree.right)
    margin = Binary(larger, smaller, "-")
    for side, other, direction in ((tree.left, tree.right, sign), (tree.right, tree.left, -sign)):
        if isinstance(side, Call) and side.function in LINEAR and other == Number(0):
            if sign == 0 and side.function == "shock":
                raise side.error(
                    "A shock cannot be exactly zero. Bound it, as in abs(shock(name, date)) < 0.1."
                )
            sentence = sign_sentence(calls[side], direction, history, shocks)
            return Restriction(text, sentence, margin, calls, direction)
    if sign == 0:
        raise tree.error(
            "Only a response, a cumulated response or a coefficient can be set with =, and only to 0. "
            "For anything else, give a lower and an upper bound."
        )
    return Restriction(text, inequality_sentence(tree, calls, history, shocks), margin, calls)


def _read_calls(sides: list[Node], history: History, shocks: tuple[str, ...]) -> dict[Call, Term]:
    calls: dict[Call, Term] = {}

    def resolve(node: Name | Call) -> np.float64:
        if isinstance(node, Name):
            raise node.error("A name alone has no value. Write, say, response(variable, shock, horizon).")
        if node.function in COMPARISONS:
            raise node.error(f"{node.function}() is a whole restriction. Write it alone on its line.")
        calls[node] = read_term(node, history, shocks)
        if len({1, *(term.size for term in calls.values())}) > 2:
            raise node.error("The ranges in one restriction must have the same length.")
        return np.float64(1)

    with np.errstate(all="ignore"):
        for side in sides:
            evaluate(side, resolve)
    return calls

"""Read restrictions, and refuse those that contradict one another before any search starts."""

from dataclasses import dataclass

from wold.core.dynamics.history import History
from wold.core.dynamics.terms import Term, read_term
from wold.core.errors import InputError, within
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Comparison, Number

_SIGNS = {">": 1, "<": -1, "=": 0}


@dataclass(frozen=True)
class Cell:
    """One number that a restriction speaks of; `step` is a horizon or a row of the sample."""

    function: str
    variable: int
    step: int


Pattern = dict[Cell, int]
"""All that is said of one shock: the sign of each cell, 0 for a zero."""


def read_patterns(texts: tuple[str, ...], history: History, shocks: tuple[str, ...]) -> list[Pattern]:
    patterns: list[Pattern] = [{} for _ in shocks]
    sources: dict[tuple[int, Cell], str] = {}
    for position, text in enumerate(texts):
        with within("restrictions", position):
            term, sign = _read(text, history, shocks)
            for step in term.steps:
                cell = Cell(term.function, term.variable, step)
                if patterns[term.shock].setdefault(cell, sign) != sign:
                    raise InputError(f"'{text}' contradicts '{sources[term.shock, cell]}'.")
                sources.setdefault((term.shock, cell), text)
    return patterns


def _read(text: str, history: History, shocks: tuple[str, ...]) -> tuple[Term, int]:
    match parse(text):
        case Comparison(left=Call() as call, right=Number(value=0), relation=relation):
            sign = _SIGNS[relation]
        case Comparison(left=Number(value=0), right=Call() as call, relation=relation):
            sign = -_SIGNS[relation]
        case other:
            raise other.error("Compare one term with 0, as in response(variable, shock, 0..3) > 0.")
    term = read_term(call, history, shocks)
    if term.function not in ("response", "coefficient", "shock") or term.long_run:
        raise call.error("Restrictions apply to response(), coefficient() and shock().")
    if sign == 0 and (term.function != "response" or term.steps != range(1)):
        raise call.error("Only a response on impact, at horizon 0, can be zero.")
    return term, sign

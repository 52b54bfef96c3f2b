"""The restrictions that the grid can show and edit, as a view of the model's one list of texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from wold.core.errors import InputError
from wold.core.identification.settings import MAX_RESTRICTIONS
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Comparison, Name, Node, Number, Span, quoted
from wold.core.study.renaming import shock_mentions

SYMBOLS = {">": "+", "<": "−", "=": "0"}
_NEXT = {None: ">", ">": "<", "<": "=", "=": None}
_ASIDE = "## "

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Cell:
    """A sign or zero on a "response" from `first` to `last`, its "longrun" value, or a "coefficient"."""

    function: str
    variable: str
    shock: str
    relation: str = ">"
    first: int = 0
    last: int = 0

    @property
    def horizons(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"

    @property
    def badge(self) -> str:
        return SYMBOLS[self.relation] + (f" at {self.horizons.replace('..', '–')}" if self.last else "")

    def __str__(self) -> str:
        variable, shock = quoted(self.variable), quoted(self.shock)
        if self.function == "longrun":
            return f"response({variable}, {shock}, longrun) {self.relation} 0"
        arguments = (
            f"{shock}, {variable}"
            if self.function == "coefficient"
            else f"{variable}, {shock}, {self.horizons}"
        )
        return f"{self.function}({arguments}) {self.relation} 0"


@lru_cache(2 * MAX_RESTRICTIONS)  # every panel asks about every line
def read_cell(text: str) -> Cell | None:
    match _tree(text):
        case Comparison(left=Call() as call, right=Number(value=0), relation=relation):
            match call.function, call.arguments:
                case "coefficient", (Name(text=shock), Name(text=variable)):
                    return Cell("coefficient", variable, shock, relation)
                case "response" | "cumulative", (Name(text=variable), Name(text=shock), Name(text="longrun")):
                    return Cell("longrun", variable, shock, relation)
                case "response", (Name(text=variable), Name(text=shock), steps):
                    ends = steps.children if isinstance(steps, Span) else (steps, steps)
                    horizons = [
                        int(end.value) for end in ends if isinstance(end, Number) and end.value.is_integer()
                    ]
                    return (
                        Cell("response", variable, shock, relation, *horizons) if len(horizons) == 2 else None
                    )
    return None


def cells_at(texts: Sequence[str], place: Cell) -> dict[int, Cell]:
    """The cells of one panel, by their position in the list."""
    cells = {at: cell for at, text in enumerate(texts) if (cell := read_cell(text))}
    where = (place.function, place.variable, place.shock)
    return {at: cell for at, cell in cells.items() if (cell.function, cell.variable, cell.shock) == where}


def cycled(texts: Texts, place: Cell, horizon: int = 0) -> Texts:
    """Take the panel's restriction nearest a horizon on from + to − to 0 to free."""
    at = _nearest(texts, place, horizon)
    return with_relation(
        texts, place, _NEXT[None if at is None else cells_at(texts, place)[at].relation], horizon
    )


def with_relation(texts: Texts, place: Cell, relation: str | None, horizon: int = 0) -> Texts:
    at = _nearest(texts, place, horizon)
    if at is None:
        return (*texts, str(replace(place, relation=relation))) if relation else texts
    cell = cells_at(texts, place)[at]
    last = cell.first if relation == "=" else cell.last
    return _replaced(texts, at, replace(cell, relation=relation, last=last) if relation else None)


def spanned(texts: Texts, place: Cell, first: int, last: int) -> Texts:
    """Move a sign to these horizons, extend one that they touch, or add another. A zero on impact stays."""
    cells = cells_at(texts, place)
    if any(cell.relation == "=" and cell.first <= first <= cell.last < last for cell in cells.values()):
        first = max(cell.last for cell in cells.values() if cell.relation == "=" and cell.last < last) + 1
    signs = {at: cell for at, cell in cells.items() if cell.relation != "="}
    for at, cell in signs.items():
        if cell.first <= last and first <= cell.last:
            return _replaced(texts, at, replace(cell, first=first, last=last))
    for at, cell in signs.items():
        if cell.first <= last + 1 and first - 1 <= cell.last:
            return _replaced(
                texts, at, replace(cell, first=min(first, cell.first), last=max(last, cell.last))
            )
    return (*texts, str(replace(place, first=first, last=last)))


def without_shock(texts: Texts, shock: str) -> Texts:
    return tuple(text for text in texts if Name(shock) not in shock_mentions(text))


def set_aside(texts: Texts) -> Texts:
    """Switch the restrictions off, in a way that tells them from lines that the user switched off."""
    return tuple(text if text.lstrip().startswith("#") else _ASIDE + text for text in texts)


def brought_back(texts: Texts) -> Texts:
    return tuple(text.removeprefix(_ASIDE) for text in texts)


def count_aside(texts: Texts) -> int:
    return sum(text.startswith(_ASIDE) for text in texts)


def _nearest(texts: Texts, place: Cell, horizon: int) -> int | None:
    cells = cells_at(texts, place)
    return min(cells, key=lambda at: max(cells[at].first - horizon, horizon - cells[at].last), default=None)


def _replaced(texts: Texts, at: int, cell: Cell | None) -> Texts:
    comment = texts[at].rpartition("`")[2].partition("#")[2]
    edited = [f"{cell}  #{comment}" if comment else str(cell)] if cell else []
    return (*texts[:at], *edited, *texts[at + 1 :])


def _tree(text: str) -> Node | None:
    try:
        return parse(text)
    except InputError:
        return None

"""Find restrictions that cannot be tested, and those that conflict when nothing satisfies them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from wold.core.errors import InputError, listing
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import form_of
from wold.core.identification.pass_rates import restriction_table
from wold.core.identification.population import Effort, Population, Walk
from wold.core.identification.restrictions import cells
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.shapes import Table
from wold.core.var.reduced_form import ReducedForm

_NOISE = 1e-9
_SCOUT = Effort(size=128, keep=0.2, mixing=0.1, most_moves=24)
_THOROUGH = Effort(size=384, keep=0.25, mixing=0.3, most_moves=60)
_MOST_WORK = 4e10  # multiplications, or about three seconds, to spend on making a conflicting set smaller
_WORK_PER_LINE = 5e6  # to write one restriction to the tape


class Conflict(InputError):
    """No draw satisfies the restrictions at `positions` together. `table` has every restriction's pass rate."""

    def __init__(self, message: str, table: Table, positions: tuple[int, ...]) -> None:
        super().__init__(message, "restrictions")
        self.table, self.positions = table, positions


def check_zeros(assumptions: Assumptions, reduced: ReducedForm) -> None:
    """Refuse a zero that the others imply, and an inequality that the zeros reduce to rounding noise."""
    restrictions, random = assumptions.restrictions, stream(0, "zeros")
    structure = Structure(assumptions, form_of(assumptions.history, reduced))
    source, rows = structure.form.source(random, 9)

    def typical(structure: Structure, numbers: Sequence[Any]) -> Array:
        formula = Formula(structure, structure.tape.join(numbers))
        values = formula(source, formula.fresh(random, 9), np.arange(9) % rows)
        return np.sort(np.abs(values), axis=0)[4]

    structure.column(assumptions.order[len(assumptions.shocks) - 1])
    norms = [np.sqrt(structure.row(cell).dot(structure.row(cell))) for _, cell in structure.lengths]
    shares = typical(structure, [a / b for a, b in zip(structure.lengths.values(), norms, strict=True)])
    for (shock, cell), share in zip(structure.lengths, shares, strict=True):
        if not share > _NOISE:
            zero = next(
                r for r in restrictions if r.sign == 0 and r.shocks == {shock} and cell in cells(*r.terms)
            )
            raise InputError(
                f"'{zero.text}' already follows from the other zeros. Remove it.",
                "restrictions",
                zero.position,
            )

    tests = [i for i, restriction in enumerate(restrictions) if restriction.sign != 0]
    free = Structure(assumptions.only(tests), form_of(assumptions.history, reduced))
    owners = np.repeat(tests, [len(margins) for margins in free.every_margin])
    held, loose = typical(structure, structure.every_margin), typical(free, free.every_margin)
    for position in owners[(held < _NOISE * loose) | (held * _NOISE > loose)][:1]:
        raise InputError(
            f"'{restrictions[position].text}' cannot be tested: the zeros make it compare zero with zero, or divide "
            "by zero, in every draw. Remove it or one of them.",
            "restrictions",
            restrictions[position].position,
        )


@dataclass(eq=False)
class Search:
    """Quick searches, with small populations, for a draw that satisfies some of the restrictions."""

    assumptions: Assumptions
    reduced: ReducedForm
    source: Any
    rows: int
    seed: int
    workers: Workers
    _work_left: float = np.inf

    def scout(self, positions: Sequence[int] | None = None, effort: Effort = _SCOUT) -> Population:
        """A population, as soon as one of its draws has arrived, or where it stuck or ran out of work."""
        subset = self.assumptions if positions is None else self.assumptions.only(positions)
        structure = Structure(subset, form_of(subset.history, self.reduced), turned=True)
        walk = Walk(structure, self.source, self.rows, stream(self.seed, "spreads"))
        population = Population(walk, effort, self.seed, "search", self.workers)
        if not population.arrived:
            any(population.arrived or population.work > self._work_left for _ in population.descend())
        self._work_left -= population.work + _WORK_PER_LINE * len(subset.restrictions)
        return population

    def raise_conflict(self, stuck: Population) -> None:
        """Find a small set that no draw satisfies. Returns only if a longer search satisfies it after all."""
        self._work_left, suspects, size = _MOST_WORK, _suspects(stuck), 1
        zeros = [i for i, restriction in enumerate(self.assumptions.restrictions) if restriction.sign == 0]
        while size < len(suspects) and not self._fails(zeros + suspects[:size]):
            size = size + 1 if size < 4 else 2 * size
        conflict = suspects[:size] + zeros
        for position in conflict[::-1]:
            if self._fails(fewer := [i for i in conflict if i != position]):
                conflict = fewer
        self._work_left = _MOST_WORK / 2
        if self.scout(conflict, _THOROUGH).arrived:
            return
        table = restriction_table(self.assumptions, self.reduced, self.seed, self.workers, satisfiable=False)
        named = _named(self.assumptions, sorted(conflict))
        raise Conflict(
            f"No draw satisfies {named}, even on its own. Loosen or remove it."
            if len(conflict) == 1
            else f"No draw satisfies these restrictions together: {named}. Loosen or remove one of them.",
            table,
            tuple(sorted(conflict)),
        )

    def _fails(self, positions: Sequence[int]) -> bool:
        """False also when the work allowed runs out before the answer is known."""
        if self._work_left <= 0 or all(self.assumptions.restrictions[i].sign == 0 for i in positions):
            return False
        return not self.scout(positions).arrived and self._work_left > 0


def give_up(stuck: Population, reduced: ReducedForm, seed: int, workers: Workers) -> NoReturn:
    """For a search that failed although no smaller set of the restrictions was found to conflict."""
    assumptions, positions = stuck.walk.structure.assumptions, sorted(_suspects(stuck)[:5])
    raise Conflict(
        "The restrictions together are too unlikely to sample. The hardest to meet are "
        f"{_named(assumptions, positions)}. Loosen or remove one of them.",
        restriction_table(assumptions, reduced, seed, workers, satisfiable=False),
        tuple(positions),
    )


def _named(assumptions: Assumptions, positions: Sequence[int]) -> str:
    named = (assumptions.restrictions[i] for i in positions)
    return listing(f"'{restriction.text}' (item {restriction.position + 1})" for restriction in named)


def _suspects(stuck: Population) -> list[int]:
    """The inequalities, from those that a stuck population misses by most to those it meets with ease."""
    walk = stuck.walk
    columns = np.searchsorted(walk.formula.positions, walk.margins.positions)
    margins = walk.margins(walk.source, stuck.state[:, columns], stuck.row) / walk.spreads
    lengths = [len(part) for part in walk.structure.every_margin]
    parts = np.split(np.nan_to_num(margins, nan=-np.inf), np.cumsum(lengths)[:-1], axis=1)
    closeness = {i: np.sort(part.min(axis=1))[len(part) // 2] for i, part in enumerate(parts) if part.size}
    return sorted(closeness, key=closeness.__getitem__)

"""How often each restriction holds: on its own, and among the draws that satisfy all the others."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import form_of
from wold.core.identification.population import Effort, Population, Walk
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.numerics.symbols import Symbol
from wold.core.results.shapes import Table
from wold.core.var.reduced_form import ReducedForm

_PAIRS = 2500
_TABLE_ROWS = 250
_EFFORT = Effort(size=1024, keep=0.3, mixing=0.15, most_moves=40)
_LOOKS = 6  # at the population, which moves in between
_FEWEST_ADMISSIBLE = 0.03  # the share of the population, below which the rates are too rough
_ROUNDS = 3


def restriction_table(
    assumptions: Assumptions, reduced: ReducedForm, seed: int, workers: Workers, satisfiable: bool = True
) -> Table:
    restrictions, rates = assumptions.restrictions, _Rates(assumptions, reduced, seed, workers)
    columns = {
        "restriction": [restriction.text for restriction in restrictions],
        "sentence": [restriction.sentence for restriction in restrictions],
        "pass_rate": rates.alone(),
    }
    if satisfiable:
        columns["given_others"] = rates.given_others()
    note = (
        "The pass rate is the share of unrestricted draws that satisfy a restriction on its own. Given the others, "
        "a share near 1 means that it adds nothing to them, and a small one that it does much of the identifying. "
        "That share is empty for a zero, which is built in, and for a sign that only tells a shock from its negative."
    )
    return Table("Restrictions", pd.DataFrame(columns), note)


class _Rates:
    def __init__(self, assumptions: Assumptions, reduced: ReducedForm, seed: int, workers: Workers) -> None:
        self.assumptions, self.seed, self.workers = assumptions, seed, workers
        self.structure = structure = Structure(assumptions, form_of(assumptions.history, reduced))
        self.source, self.rows = structure.form.source(stream(seed, "pass rate table"), _TABLE_ROWS)
        misses = [margins.shortfall().sum() for margins in structure.every_margin]
        self.misses = Formula(structure, structure.tape.join(misses))

    def alone(self) -> Array:
        """Each draw is paired with its negative, so that a single sign gives exactly a half."""
        formula = self.misses
        mirror = np.where(formula.positions >= self.structure.reduced_noise, -1.0, 1.0)

        def passes(block: slice) -> Array:
            random, count = stream(self.seed, "pass rates", block.start), block.stop - block.start
            state, row = formula.fresh(random, count), random.integers(self.rows, size=count)
            return np.sum([formula(self.source, state * side, row) == 0 for side in (1.0, mirror)], (0, 1))

        return np.sum(list(self.workers.map(passes, blocks(_PAIRS, formula.batch))), axis=0) / (2 * _PAIRS)

    def given_others(self) -> Array:
        """From one population of draws that break at most one restriction.

        The rate is the number that break none, over that number plus those that break this one. If some are
        broken so often that few draws break none, they are imposed, and the others are measured again.
        """
        restrictions = self.assumptions.restrictions
        rates = np.full(len(restrictions), np.nan)
        optional = [
            i for i, r in enumerate(restrictions) if r.sign != 0 and not self.assumptions.only_orients(r)
        ]
        for attempt in range(_ROUNDS):
            if not optional or (counts := self._count(optional, attempt)) is None:
                break
            broken, admissible = counts
            enough = admissible >= _FEWEST_ADMISSIBLE * (admissible + broken.sum())
            settled = optional if enough else [i for i in optional if broken[i] >= broken.max() / 5]
            rates[settled] = admissible / (admissible + broken[settled])
            optional = [i for i in optional if i not in settled]
        return rates

    def _count(self, optional: Sequence[int], attempt: int) -> tuple[Array, int] | None:
        """How often each restriction is the one broken, and how often none is."""
        violation = partial(_all_but_the_worst, self.structure, optional)
        walk = Walk(self.structure, self.source, self.rows, stream(self.seed, "spreads"), violation)
        population = Population(walk, _EFFORT, self.seed, f"pass rates {attempt}", self.workers)
        for _ in population.descend():
            self.workers.check()
        if not population.inside:
            return None
        columns, looks = np.searchsorted(walk.formula.positions, self.misses.positions), []
        for _ in range(_LOOKS):
            population.move(2 * _EFFORT.mixing)
            looks.append(self.misses(self.source, population.state[:, columns], population.row) > 0)
        broken = np.concatenate(looks)
        return broken.sum(axis=0, dtype=float), int((~broken.any(axis=1)).sum())


def _all_but_the_worst(structure: Structure, optional: Sequence[int], shortfalls: Symbol) -> Symbol:
    """The sum of the shortfalls, leaving out the optional restriction that is missed by most."""
    ends = np.cumsum([0, *map(len, structure.every_margin)])
    parts = [shortfalls[first:end].sum() for first, end in pairwise(ends)]
    worst = parts[optional[0]]
    for i in optional[1:]:
        parts[i], worst = np.minimum(worst, parts[i]), -np.minimum(-worst, -parts[i])  # type: ignore[call-overload]
    parts[optional[0]] = np.minimum(worst, 0)  # type: ignore[call-overload]  # zero, but its noise must still move
    return structure.tape.join(parts).sum()

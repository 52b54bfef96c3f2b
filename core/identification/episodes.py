"""The chance ω that fresh shocks satisfy narrative restrictions (Antolín-Díaz and Rubio-Ramírez, 2018)."""

from dataclasses import dataclass

import numpy as np

from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import Drawn
from wold.core.identification.restrictions import Cell, Restriction
from wold.core.identification.sample import StructuralDraws
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel
from wold.core.numerics.lane_tape import Code, Inputs, load, new_registers, run
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks
from wold.core.numerics.variates import normal
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

# Simulate until ω is known to 10%, or to 30% if that takes long.
_SUCCESSES, _FEW_SUCCESSES, _MANY_TRIALS = 100, 10, 30_000
# The work allowed for that, in operations on a block of lanes: about five seconds, and 8 ms for each draw wanted.
_BASE_WORK, _WORK_PER_DRAW = 3e9, 5e6
_PRODUCTS_PER_CALL = 10_000_000


@dataclass(frozen=True, eq=False)
class Episode:
    """Narrative restrictions that share dates. Episodes are independent, so their probabilities multiply."""

    failure: Formula  # zero where they all hold
    shocks: Indices  # the registers of the shocks at those dates
    signs: Array  # of each shock, if stated: its chance is always a half, so only that side is simulated
    rerun: Indices
    dates: str

    def require_affordable(self, work: float, draws: int) -> None:
        if work > _BASE_WORK + _WORK_PER_DRAW * draws:
            raise InputError(
                f"In some draws the narrative restrictions on {self.dates} would hardly ever hold by chance, so "
                "their weights cannot be simulated, and those few draws would decide the result. This happens when "
                "a shock must explain a variable that it may barely move, or when many restrictions share dates. "
                "Put a lower bound on the size of that response, or drop a restriction.",
                "restrictions",
            )

    def probability(
        self, random: np.random.Generator, draws: StructuralDraws, workers: Workers
    ) -> tuple[Array, float]:
        """ω up to a constant, and the work done. The inverse of this estimate has next to no bias."""
        program = self.failure.program
        inputs = self.failure.inputs(ReducedDraws(draws.coefficients, draws.impact, draws.component))
        successes, trials = np.zeros(len(draws)), np.zeros(len(draws))
        cost = program.cost(self.rerun) + 10 * len(self.shocks)
        most = max(1, _PRODUCTS_PER_CALL // cost)
        waiting, made, work = np.arange(len(draws)), 0, 0.0
        while len(waiting):
            count = min(max(512, made // 2), most)
            work += cost * count * -(-len(waiting) // LANES)
            self.require_affordable(work, len(draws))
            for block in blocks(len(waiting), LANES * (most // count)):
                workers.check()
                _count_successes(
                    random,
                    program.code,
                    program.whole,
                    self.rerun,
                    inputs,
                    np.empty((0, 0)),
                    waiting[block],
                    self.shocks,
                    self.signs,
                    program.outputs[0],
                    count,
                    successes,
                )
            trials[waiting] = made = made + count
            waiting = waiting[successes[waiting] < (_SUCCESSES if made < _MANY_TRIALS else _FEW_SUCCESSES)]
        return (successes + 1) / (trials + 1), work


def episodes(assumptions: Assumptions, reduced: ReducedForm) -> list[Episode]:
    return [_episode(assumptions, reduced, group) for group in _groups(assumptions)]


def _groups(assumptions: Assumptions) -> list[list[Restriction]]:
    """Narrative restrictions joined by common dates. Those on shocks alone have a constant ω, and are left out."""
    groups: list[list[Restriction]] = []
    for restriction in assumptions.restrictions:
        if restriction.dated and restriction.sign is None:
            linked = [group for group in groups if _rows(group) & _rows([restriction])]
            joined = [restriction, *(member for group in linked for member in group)]
            groups = [*(group for group in groups if group not in linked), joined]
    return [group for group in groups if any(t.function != "shock" for r in group for t in r.terms)]


def _rows(group: list[Restriction]) -> set[int]:
    return {row for restriction in group for term in restriction.terms if term.dated for row in term.steps}


def _episode(assumptions: Assumptions, reduced: ReducedForm, group: list[Restriction]) -> Episode:
    history, rows = assumptions.history, sorted(_rows(group))
    structure = Structure(assumptions, Drawn(history, reduced, rotated=True))
    tape, n = structure.tape, len(history.variables)
    shocks = tape.inputs(np.ones((len(rows), n)))
    structure.shocks = lambda row: shocks[rows.index(row)]
    failure = Formula(structure, tape.join([structure.margins(r) for r in group]).shortfall().sum()[None])
    signs = np.zeros((len(rows), n))
    for shock, pattern in enumerate(assumptions.patterns):
        signs[:, shock] = [pattern.get(Cell("shock", -1, row), 0) for row in rows]
    positions, registers = failure.program.locate(shocks)
    dates = " to ".join(str(history.first + row) for row in sorted({rows[0], rows[-1]}))
    return Episode(failure, registers, signs.ravel()[positions], failure.program.after(registers), dates)


@kernel
def _count_successes(
    random: np.random.Generator,
    code: Code,
    whole: Indices,
    rerun: Indices,
    inputs: Inputs,
    no_state: Array,
    draws: Indices,
    shocks: Indices,
    signs: Array,
    failure: int,
    trials: int,
    successes: Array,
) -> None:
    """The draws in one block of lanes share their simulated shocks, which are fresh for the next block."""
    registers = new_registers(code)
    for first in range(0, len(draws), LANES):
        load(inputs, no_state, draws, first, registers)
        run(code, whole, registers)
        for _ in range(trials):
            for i in range(len(shocks)):
                value = normal(random)
                value = abs(value) * signs[i] if signs[i] else value
                for lane in range(LANES):
                    registers[np.uint64(shocks[i]), lane] = value
            run(code, rerun, registers)
            for lane in range(min(LANES, len(draws) - first)):
                successes[np.uint64(draws[first + lane])] += registers[np.uint64(failure), lane] == 0.0

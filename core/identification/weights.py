"""Importance weights for zeros (Arias, Rubio-Ramírez and Waggoner, 2018) and for narrative restrictions
(Antolín-Díaz and Rubio-Ramírez, 2018)."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.terms import LONG_RUN
from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import Drawn
from wold.core.identification.long_run import common_trends
from wold.core.identification.restrictions import Cell, Restriction
from wold.core.identification.sample import StructuralDraws
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel
from wold.core.numerics.lane_tape import Code, Inputs, load, new_registers, run
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

# Simulate until ω is known to 10%, or to 30% if that takes long.
_SUCCESSES, _FEW_SUCCESSES, _MANY_TRIALS = 100, 10, 30_000
# The work allowed for that, in operations on a block of lanes: about five seconds, and 8 ms for each draw wanted.
_BASE_WORK, _WORK_PER_DRAW = 3e9, 5e6
_PRODUCTS_PER_CALL = 10_000_000


class Weigher:
    """Completes the weights of accepted draws, which come with `1 / Π det(R P R')^½`."""

    def __init__(self, assumptions: Assumptions, reduced: ReducedForm, wanted: int) -> None:
        self._wanted, self._weighed, self._spent = wanted, 0, np.zeros(1)
        self._assumptions, self._trends = assumptions, common_trends(reduced, len(assumptions.order))
        self._zeros = [(shock, cell) for shock, cells in enumerate(assumptions.zeros) for cell in cells]
        self._episodes = [_episode(assumptions, reduced, group) for group in _groups(assumptions)]

    def weigh(self, random: np.random.Generator, draws: StructuralDraws, workers: Workers) -> Array:
        """Returns the work that each episode took, for `charge`."""
        work = np.zeros(len(self._episodes))
        if not len(draws):
            return work
        if self._assumptions.exact:
            # The zeros then only name the shocks of each reduced form, as a classical scheme does.
            draws.log_weight[:] = 0.0
        elif self._zeros:
            draws.log_weight[:] += log_jacobian(
                draws, self._zeros, self._assumptions.history.lags, self._trends
            )
        for i, episode in enumerate(self._episodes):
            probability, work[i] = episode.probability(random, draws, workers)
            draws.log_weight[:] -= np.log(probability)
        return work

    def charge(self, work: Array, draws: int) -> None:
        """End a run whose weights cost too much. Called in the chunks' order, so that threads cannot change that."""
        self._spent, self._weighed = self._spent + work, min(self._weighed + draws, self._wanted)
        for episode, spent in zip(self._episodes, self._spent, strict=False):
            episode.require_affordable(spent, self._weighed)


def log_jacobian(draws: StructuralDraws, zeros: list[tuple[int, Cell]], lags: int, trends: int = 0) -> Array:
    """½ log det(J J'), where J is the derivative of the zeros by `B` and `F_l` in `B y_t = Σ F_l y_{t−l} + u_t`.

    The responses are `Θ(z) = (B − Σ F_l z^l)⁻¹`, so `dΘ(z) = −Θ(z) (dB − Σ dF_l z^l) Θ(z)`.
    """
    impact = draws.impact
    if all(cell == Cell("response", cell.variable) for _, cell in zeros):
        rows, columns = impact[:, [cell.variable for _, cell in zeros]], impact[:, :, [j for j, _ in zeros]]
        gram = np.einsum("dri,dsi->drs", rows, rows) * np.einsum("dir,dis->drs", columns, columns)
        return 0.5 * np.linalg.slogdet(gram)[1]

    steps, n = {cell.step for _, cell in zeros}, impact.shape[1]
    last = max(0, *steps)
    paths = np.stack([propagate(draws.coefficients, lags, c[None], last + 1, Workers()) for c in impact.T])
    theta = paths.transpose(3, 1, 2, 0)  # [draw, horizon, variable, shock]
    lasting = long_run_multiplier(draws.coefficients, lags, trends) @ impact if LONG_RUN in steps else impact
    jacobian = np.zeros((len(draws), len(zeros), 1 + (lags if LONG_RUN in steps else min(last, lags)), n, n))
    for r, (j, (function, i, h)) in enumerate(zeros):
        if function == "coefficient":
            jacobian[:, r, 0, j, i] = -1.0
        elif h == LONG_RUN:
            jacobian[:, r] = lasting[:, None, i, :, None] * lasting[:, None, None, :, j]
        else:
            rows = theta[:, :, i].cumsum(axis=1) if function == "cumulative" else theta[:, :, i]
            for lag in range(min(h, lags) + 1):
                jacobian[:, r, lag] = rows[:, : h - lag + 1].mT @ theta[:, h - lag :: -1, :, j]
    # The sign of a whole column of J, such as that of dB against dF, does not affect J J'.
    triangle = np.linalg.qr(jacobian.reshape(len(draws), len(zeros), -1).mT, mode="r")
    return np.log(np.abs(np.diagonal(triangle, axis1=1, axis2=2))).sum(axis=1)


@dataclass(frozen=True, eq=False)
class _Episode:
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


def _episode(assumptions: Assumptions, reduced: ReducedForm, group: list[Restriction]) -> _Episode:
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
    return _Episode(failure, registers, signs.ravel()[positions], failure.program.after(registers), dates)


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
                value = random.standard_normal()
                value = abs(value) * signs[i] if signs[i] else value
                for lane in range(LANES):
                    registers[np.uint64(shocks[i]), lane] = value
            run(code, rerun, registers)
            for lane in range(min(LANES, len(draws) - first)):
                successes[np.uint64(draws[first + lane])] += registers[np.uint64(failure), lane] == 0.0

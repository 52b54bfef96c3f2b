"""Carry a population of draws into the admissible set through shrinking bounds on their violation.

At each stage the draws that violate the restrictions least are copied over the others, and all are moved
within the new bound (adaptive multilevel splitting). The product of the shares kept estimates the probability
of the restrictions, and separate regions keep their proportions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from wold.core.identification.moves import Blocks, sweep
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lane_tape import LEAST_SHORTFALL
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.numerics.symbols import Symbol

_TRIAL_SIZES = np.array([0.6, 1.0, 1 / 0.6])
_MOVES_PER_SWEEP = 16
_PRODUCTS_PER_CALL = 12_000_000
_THINNEST = 1e-8  # a bound, in units of each margin's spread, below which the set is taken to have no inside


class Walk:
    """The violation of a structure's restrictions: the `total` of all shortfalls, each in units of its own spread."""

    def __init__(
        self,
        structure: Structure,
        source: Any,
        rows: int,
        random: np.random.Generator,
        total: Callable[[Symbol], Symbol] = Symbol.sum,
    ) -> None:
        self.structure, self.source, self.rows = structure, source, rows
        tape, form = structure.tape, structure.form
        margins = tape.join(structure.every_margin)
        self.margins = Formula(structure, margins)
        pilot = self.margins(source, self.margins.fresh(random, 256), random.integers(rows, size=256))
        self.spreads = _spreads(pilot)
        self.formula = Formula(
            structure, tape.join([total((margins * (1 / self.spreads)).shortfall()), form.tilt])
        )
        program = self.formula.program
        registers = [found for block in structure.blocks if len(found := program.locate(block)[1])]
        self.members = np.array([np.isin(self.formula.state_registers, block) for block in registers])
        registers.append(self.formula.table_registers[: None if rows > 1 else 0])
        instructions = [program.after(block) for block in registers]
        lengths = [(0, 0), *((len(a), len(b)) for a, b in zip(registers, instructions, strict=True))]
        self.blocks = Blocks(
            np.concatenate(registers),
            np.concatenate(instructions),
            np.cumsum(lengths, axis=0),
            *map(int, program.outputs),
        )
        self.costs = np.array(
            [program.cost(b) + 8 * len(a) + 150 for a, b in zip(registers, instructions, strict=True)]
        )
        self.costs[-1] += 20 * len(registers[-1])
        # Odds beyond these are not a tight identification but one that the data reject.
        self.least_log_probability = max(np.log(1e-15) - len(margins) * np.log(3), np.log(1e-120))


def _spreads(values: Array) -> Array:
    low, high = np.quantile(np.where(np.isfinite(values), values, 0.0), [0.16, 0.84], axis=0)
    return np.where(high > low, (high - low) / 2, 1.0)


@dataclass(frozen=True)
class Effort:
    size: int  # a multiple of LANES
    keep: float  # the share of the population that survives a stage
    mixing: float  # how far each block of the noise moves in a stage; 1 renews about two thirds of it
    most_moves: int  # of one block in one stage, unless they are cheap

    def raised(self) -> Effort:
        return Effort(2 * self.size, self.keep, 1.3 * self.mixing, int(1.3 * self.most_moves))


class Population:
    def __init__(self, walk: Walk, effort: Effort, seed: int, purpose: str, workers: Workers) -> None:
        self.walk, self.effort, self._workers = walk, effort, workers
        self._seed, self._purpose, self._streams = seed, purpose, count()
        self._random = random = self.new_stream()
        self.state, self.row = (
            walk.formula.fresh(random, effort.size),
            random.integers(walk.rows, size=effort.size),
        )
        self.ancestor = np.arange(effort.size)
        self.violation = np.concatenate(
            list(
                workers.map(
                    lambda block: walk.formula(walk.source, self.state[block], self.row[block])[:, 0],
                    blocks(effort.size, walk.formula.batch),
                )
            )
        )
        self.bound, self.log_probability = np.inf, 0.0
        self.work = 0.0  # in multiplications: a measure of time that is the same on every machine
        self._sizes: Array = np.ones(
            len(walk.costs)
        )  # each block's step, relative to its spread in the population
        self._progress = np.full(len(walk.costs), 0.2)  # each block's mean renewal by one proposal

    @property
    def inside(self) -> bool:
        return self.bound <= LEAST_SHORTFALL

    @property
    def arrived(self) -> bool:
        """Whether any draw satisfies the restrictions."""
        return bool((self.violation == 0).any())

    def credits(self) -> Array:
        """Each first draw's own estimate of the probability of the restrictions, from its descendants inside."""
        return (
            np.bincount(self.ancestor, minlength=self.effort.size)
            * np.exp(self.log_probability)
            * self.inside
        )

    def new_stream(self) -> np.random.Generator:
        return stream(self._seed, self._purpose, next(self._streams))

    def descend(self) -> Iterator[None]:
        """Go through the stages. It ends with the population inside the set, or where it can get no nearer."""
        trail: list[tuple[float, float]] = []
        while not self.inside:
            bound = max(np.sort(self.violation)[int(self.effort.keep * self.effort.size)], LEAST_SHORTFALL)
            survivors = np.flatnonzero(self.violation < bound)
            if not len(survivors):
                return
            self.bound = bound
            self.log_probability += np.log(len(survivors) / self.effort.size)
            self._copy(survivors)
            trail.append((bound, self.log_probability))
            if not self.inside and self._hopeless(trail):
                return
            self.move(self.effort.mixing)
            yield

    def move(self, mixing: float) -> None:
        walk, most = self.walk, self.effort.most_moves * mixing / self.effort.mixing
        wanted = np.minimum(mixing / self._progress, most * np.maximum(1, 2000 / walk.costs))
        wanted[-1] *= walk.rows > 1
        # Every block moves at least once a sweep, so the dearest one limits how finely they are interleaved.
        turns = min(wanted.max() / _MOVES_PER_SWEEP, 2 * wanted @ walk.costs / walk.costs.sum())
        sweeps = int(np.ceil(max(turns, wanted @ walk.costs / _PRODUCTS_PER_CALL)))
        repeats = np.ceil(wanted / sweeps).astype(np.int64)
        work = (repeats + 1) @ walk.costs
        self.work += float(work) * sweeps * self.effort.size
        at_once = int(np.clip(_PRODUCTS_PER_CALL // work, 1, sweeps))
        lanes = LANES * int(np.clip(_PRODUCTS_PER_CALL // (work * at_once), 1, 4))
        variance = np.maximum(walk.members @ self.state.var(axis=0), 1e-30)
        spread = np.append(np.sqrt(variance / walk.members.sum(axis=1)), 1.0)[:, None]
        sizes = np.minimum(spread * self._sizes[:, None] * _TRIAL_SIZES, 1.0)
        program, inputs = walk.formula.program, walk.formula.inputs(walk.source)

        def chunk(task: tuple[slice, np.random.Generator]) -> Array:
            (block, random), tally = task, np.zeros((*sizes.shape, 2))
            for done in range(0, sweeps, at_once):
                self._workers.check()
                sweep(
                    random,
                    program.code,
                    program.whole,
                    inputs,
                    walk.blocks,
                    sizes,
                    repeats,
                    min(at_once, sweeps - done),
                    float(self.bound),
                    self.state[block],
                    self.row[block],
                    self.violation[block],
                    tally,
                )
            return tally

        tasks = [(block, self.new_stream()) for block in blocks(self.effort.size, lanes)]
        proposals, moved = np.sum(list(self._workers.map(chunk, tasks)), axis=0).transpose(2, 0, 1)
        self._tune(sizes / spread, proposals, moved / np.append(2 * variance, 1.0)[:, None])

    def _tune(self, sizes: Array, proposals: Array, renewed: Array) -> None:
        """Take the step that moved draws furthest. Along a thin slice that is a long one, seldom accepted."""
        self._sizes = sizes[np.arange(len(sizes)), (renewed / np.maximum(proposals, 1)).argmax(axis=1)]
        self._progress = np.maximum(renewed.sum(axis=1) / np.maximum(proposals.sum(axis=1), 1), 1e-12)

    def _copy(self, survivors: Indices) -> None:
        size = self.effort.size
        chosen = self._random.permutation(survivors)[np.arange(size) % len(survivors)]
        self.state, self.row = self.state[chosen], self.row[chosen]
        self.ancestor, self.violation = self.ancestor[chosen], self.violation[chosen]

    def _hopeless(self, trail: list[tuple[float, float]]) -> bool:
        """Whether the bound, falling as it has of late, would reach zero only at odds that are out of reach."""
        (earlier, then), (bound, now) = trail[max(-len(trail), -7)], trail[-1]
        left = now - self.walk.least_log_probability
        return (
            left < 0
            or bound < _THINNEST
            or (len(trail) >= 7 and (earlier - bound) * left < bound * (then - now))
        )

"""Moves that leave the noise's distribution unchanged within a bound on the violation of the restrictions.

One block of the noise at a time is turned towards fresh normals, `x' = x √(1 − s²) + s ε`, and kept if the
draw stays within the bound (the preconditioned Crank-Nicolson move). The table row is proposed afresh.
"""

from typing import NamedTuple

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lane_tape import Code, Inputs, load, new_registers, run
from wold.core.numerics.lanes import LANES, lane_rows
from wold.core.numerics.variates import normal


class Blocks(NamedTuple):
    """The blocks of the noise and, last, the table row; each is a stretch of the first two arrays."""

    registers: Indices
    instructions: Indices  # to run again after a change
    bounds: Indices  # [block + 1, 2], where each block starts in those two
    violation: int  # registers
    tilt: int


@kernel
def sweep(
    random: np.random.Generator,
    code: Code,
    whole: Indices,
    inputs: Inputs,
    blocks: Blocks,
    sizes: Array,
    repeats: Indices,
    sweeps: int,
    bound: float,
    state: Array,
    row: Indices,
    violation: Array,
    tally: Array,
) -> None:
    """Move a whole number of blocks of lanes, trying each of a block's step `sizes` at random.

    `tally` is [block, size, (proposals, squared distance moved)]; a change of table row counts as 1.
    """
    r, table, last = new_registers(code), inputs.table, len(repeats) - 1
    kept, tilt = lane_rows(len(blocks.registers)), np.empty(LANES)
    normals, signs = np.empty(state.shape[1] + LANES), np.empty(LANES)
    proposed, passing = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    for first in range(0, len(row), LANES):
        load(inputs, state, row, first, r)
        run(code, whole, r)
        for lane in range(LANES):
            signs[lane], tilt[lane] = 1.0 if random.random() < 0.5 else -1.0, r[blocks.tilt, lane]
        for turn in range(sweeps * len(repeats)):
            b = turn % len(repeats)
            if repeats[b] == 0:
                continue
            registers = blocks.registers[blocks.bounds[b, 0] : blocks.bounds[b + 1, 0]]
            instructions = blocks.instructions[blocks.bounds[b, 1] : blocks.bounds[b + 1, 1]]
            _copy(r, registers, kept, True)
            for _ in range(repeats[b]):
                choice = int(random.random() * sizes.shape[1])
                if b == last:
                    for lane in range(LANES):
                        proposed[lane] = int(random.random() * len(table))
                        for i in range(len(registers)):
                            r[np.uint64(registers[i]), lane] = table[np.uint64(proposed[lane]), i]
                else:
                    _turn(random, sizes[b, choice], kept, normals, signs, registers, r)
                run(code, instructions, r)
                threshold, moved = np.log(random.random()), 0.0
                for lane in range(LANES):
                    new = r[blocks.tilt, lane]
                    passing[lane] = (r[blocks.violation, lane] < bound) & (new - tilt[lane] > threshold)
                    tilt[lane] = new if passing[lane] else tilt[lane]
                for i in range(len(registers)):
                    at = np.uint64(registers[i])
                    for lane in range(r.shape[1]):
                        old, new = kept[i, lane], r[at, lane]
                        kept[i, lane] = new if passing[lane] else old
                        moved += (new - old) ** 2 if passing[lane] else 0.0
                if b == last:
                    moved = 0.0
                    for lane in range(LANES):
                        row[first + lane] = proposed[lane] if passing[lane] else row[first + lane]
                        moved += passing[lane]
                tally[b, choice, 0] += LANES
                tally[b, choice, 1] += moved
            _copy(r, registers, kept, False)
            run(code, instructions, r)
        for lane in range(LANES):
            violation[first + lane] = r[blocks.violation, lane]
            for i in range(state.shape[1]):
                state[first + lane, i] = r[np.uint64(inputs.state_registers[i]), lane]


@step
def _turn(
    random: np.random.Generator,
    size: float,
    kept: Array,
    normals: Array,
    signs: Array,
    registers: Indices,
    r: Array,
) -> None:
    """Each lane reads the same normals from a different start and with its own sign.

    That is an exact move for each of them, and uncorrelated between them, for a fraction of the random numbers.
    """
    for i in range(len(registers) + LANES - 1):
        normals[i] = size * normal(random)
    rest = np.sqrt(1.0 - size * size)
    for i in range(len(registers)):
        at = np.uint64(registers[i])
        for lane in range(r.shape[1]):
            r[at, lane] = rest * kept[i, lane] + signs[lane] * normals[np.uint64(i + lane)]


@step
def _copy(r: Array, registers: Indices, kept: Array, saving: bool) -> None:
    for i in range(len(registers)):
        at = np.uint64(registers[i])
        for lane in range(r.shape[1]):
            if saving:
                kept[i, lane] = r[at, lane]
            else:
                r[at, lane] = kept[i, lane]

"""Run a flat tape of arithmetic on many draws side by side, so that a new formula needs no compiler.

Instruction i writes register i, from pairs of earlier registers. Inputs and constants have no pairs.
"""

from typing import NamedTuple

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import LANES, lane_rows, sum_products

GIVEN, PRODUCTS, DIVIDE, SQRT, ABSOLUTE, SHORTFALL, SIGN, MINIMUM, LOG, EXP, POWER = range(11)

LEAST_SHORTFALL = 1e-100  # of a margin that is exactly zero, which does not pass
_MOST_SHORTFALL = 1e6  # also of a margin that is not a number


class Code(NamedTuple):
    operations: Indices
    starts: Indices  # instruction i has the pairs from starts[i] to starts[i + 1]
    left: Indices
    right: Indices
    constants: Array  # what each register holds at the start


class Inputs(NamedTuple):
    """A draw fills some registers from its own state, and others from the row of a table that it points to."""

    state_registers: Indices
    table_registers: Indices
    table: Array


@kernel
def spread(code: Code, marked: Indices, forwards: bool) -> None:
    """Mark whatever depends on a marked register or, backwards, whatever a marked register depends on."""
    _, starts, left, right, _ = code
    for count in range(len(marked)):
        i = count if forwards else len(marked) - 1 - count
        for pair in range(starts[i], starts[i + 1]):
            if forwards:
                marked[i] |= marked[left[pair]] | marked[right[pair]]
            elif marked[i]:
                marked[left[pair]] = marked[right[pair]] = 1


@kernel
def evaluate(
    code: Code, whole: Indices, inputs: Inputs, state: Array, row: Indices, outputs: Indices, out: Array
) -> None:
    registers = new_registers(code)
    for first in range(0, len(row), LANES):
        load(inputs, state, row, first, registers)
        run(code, whole, registers)
        for lane in range(min(LANES, len(row) - first)):
            for i in range(len(outputs)):
                out[first + lane, i] = registers[outputs[i], lane]


@kernel
def new_registers(code: Code) -> Array:
    registers = lane_rows(len(code.constants))
    for i in range(len(registers)):
        for lane in range(LANES):
            registers[i, lane] = code.constants[i]
    return registers


@step
def load(inputs: Inputs, state: Array, row: Indices, first: int, registers: Array) -> None:
    """Put the draws from `first` on in the lanes. A table of one row stays in place after the first block."""
    state_registers, table_registers, table = inputs
    width = min(LANES, len(row) - first)
    for i in range(len(state_registers)):
        for lane in range(width):
            registers[np.uint64(state_registers[i]), lane] = state[np.uint64(first + lane), i]
    if first == 0 or len(table) > 1:
        for i in range(len(table_registers)):
            for lane in range(width):
                registers[np.uint64(table_registers[i]), lane] = table[np.uint64(row[first + lane]), i]


@kernel
def run(code: Code, instructions: Indices, r: Array) -> None:
    operations, starts, left, right, _ = code
    lanes = r.shape[1]
    for at in range(len(instructions)):
        i = np.uint64(instructions[at])
        operation, start = operations[i], np.uint64(starts[i])
        if operation == PRODUCTS:
            sum_products(r, i, left, right, start, np.uint64(starts[i + np.uint64(1)]))
            continue
        a, b = np.uint64(left[start]), np.uint64(right[start])
        if operation == SHORTFALL:
            for lane in range(lanes):
                lack = LEAST_SHORTFALL - r[a, lane] if r[a, lane] > -_MOST_SHORTFALL else _MOST_SHORTFALL
                r[i, lane] = 0.0 if r[a, lane] > 0.0 else lack
        elif operation == DIVIDE:
            for lane in range(lanes):
                r[i, lane] = r[a, lane] / r[b, lane]
        elif operation == SQRT:
            for lane in range(lanes):
                r[i, lane] = np.sqrt(r[a, lane])
        elif operation == ABSOLUTE:
            for lane in range(lanes):
                r[i, lane] = abs(r[a, lane])
        elif operation == SIGN:
            for lane in range(lanes):
                r[i, lane] = -1.0 if r[a, lane] < 0.0 else 1.0
        elif operation == MINIMUM:
            for lane in range(lanes):
                r[i, lane] = r[a, lane] if r[a, lane] < r[b, lane] else r[b, lane]
        else:
            for lane in range(lanes):
                x = r[a, lane]
                r[i, lane] = (
                    np.log(x) if operation == LOG else np.exp(x) if operation == EXP else x ** r[b, lane]
                )

"""Expressions as a flat list of operations. One compiled routine runs any tape, so no model is ever compiled."""

import math
from typing import NamedTuple

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, EXP, LOG, SQRT, MAX, MIN, LESS, EQUAL = range(12)
SIGN, FLOOR, NORMCDF, NORMINV, ERF, SIN, COS, ASIN, ATAN, TANH = range(12, 22)


class Tape(NamedTuple):
    """Slots hold the inputs, then the constants, then the result of each row of `code` in turn."""

    code: Indices  # [operation, left slot, right slot]
    constants: Array
    outputs: Indices  # slots


def operate(operation: int, a: float, b: float) -> float:
    """Also runs uncompiled, on NumPy floats, to fold constants."""
    if operation == MULTIPLY:
        return a * b
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == DIVIDE:
        return a / b
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if operation == POWER:
        return a**b
    if operation == EXP:
        return np.exp(a)
    if operation == LOG:
        return np.log(a)
    if operation == SQRT:
        return np.sqrt(a)
    if operation == MAX:
        return a if a > b else b
    if operation == MIN:
        return a if a < b else b
    if operation == LESS:
        return 1.0 if a < b else 0.0
    if operation == EQUAL:
        return 1.0 if a == b else 0.0
    if operation == SIGN:
        return np.sign(a)
    if operation == FLOOR:
        return np.floor(a)
    if operation == NORMCDF:
        return 0.5 * math.erfc(-a / math.sqrt(2.0))
    if operation == NORMINV:
        if not 0 < a < 1:
            return -math.inf if a == 0 else math.inf if a == 1 else math.nan
        # Newton's method on the log of the smaller tail, which is concave, from a start beyond the root.
        target = math.log(max(min(a, 1 - a), 1e-300))
        x = math.sqrt(-2 * target)
        for _ in range(8):
            tail = 0.5 * math.erfc(x / math.sqrt(2.0))
            x += (math.log(tail) - target) * tail * math.sqrt(2 * math.pi) / math.exp(-0.5 * x * x)
        return x if a > 0.5 else -x
    if operation == ERF:
        return math.erf(a)
    if operation == SIN:
        return np.sin(a)
    if operation == COS:
        return np.cos(a)
    if operation == ASIN:
        return np.arcsin(a)
    if operation == ATAN:
        return np.arctan(a)
    return np.tanh(a)


_operate = step(operate)


@kernel
def run_tape(tape: Tape, inputs: Array) -> Array:
    """[output, lane] from [input, lane]; a lane is one simulation, date or parameter vector."""
    count, lanes = inputs.shape
    first = count + len(tape.constants)
    slots = np.empty((first + len(tape.code), lanes))
    for slot in range(first):
        for lane in range(lanes):
            slots[slot, lane] = inputs[slot, lane] if slot < count else tape.constants[slot - count]
    for row in range(len(tape.code)):
        operation, left, right = tape.code[row, 0], tape.code[row, 1], tape.code[row, 2]
        for lane in range(lanes):
            slots[first + row, lane] = _operate(operation, slots[left, lane], slots[right, lane])
    outputs = np.empty((len(tape.outputs), lanes))
    for row in range(len(tape.outputs)):
        for lane in range(lanes):
            outputs[row, lane] = slots[tape.outputs[row], lane]
    return outputs

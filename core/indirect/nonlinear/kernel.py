"""Run a tape period after period, with many simulations side by side."""

from typing import NamedTuple

import numpy as np

from wold.core.language import tape as op
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step

_operate = step(op.operate)


class Code(NamedTuple):
    """The tape's inputs are the parameters, the known series, the draws and the states, in that order.

    Its outputs are those wanted, then each state's next value, and then each state's first value.
    """

    tape: op.Tape
    once: Indices  # the rows that depend on the parameters alone
    shared: Indices  # those that also depend on known series, and so are the same in every lane
    each: Indices  # the rest
    anchors: Indices  # for each state, the known series that it starts from, or −1


@kernel
def recur(
    code: Code, parameters: Array, known: Array, draws: Array, substeps: int, burn: int, anchored: bool
) -> Array:
    """[output, period, lane] from `known` [period, series], which repeats, and `draws` [step, shock, lane].

    In the `burn` periods before the first, known series stay at their first values. If `anchored`, the states
    that have an anchor return to it in every period, and otherwise only until the first.
    """
    tape, anchors, (steps, shocks, lanes) = code.tape, code.anchors, draws.shape
    at_known, states = len(parameters), len(anchors)
    at_draws = at_known + known.shape[1]
    at_states = at_draws + shocks
    at_results = at_states + states + len(tape.constants)
    wanted, periods = len(tape.outputs) - 2 * states, steps // substeps - burn
    slots, carried = np.zeros((at_results + len(tape.code), lanes)), np.empty((states, lanes))
    out = np.empty((wanted, periods, lanes))
    for i in range(at_known):
        _fill(slots, i, parameters[i])
    for i in range(len(tape.constants)):
        _fill(slots, at_states + states + i, tape.constants[i])
    _run_shared(tape.code, code.once, slots, at_results)
    for i in range(states):
        _fill(slots, at_states + i, slots[tape.outputs[wanted + states + i], 0])
    row = 0
    for t in range(-burn, periods):
        for i in range(known.shape[1]):
            _fill(slots, at_known + i, known[row, i])
        for i in range(states if anchored or t <= 0 else 0):
            if anchors[i] >= 0:
                _fill(slots, at_states + i, known[row, anchors[i]])
        _run_shared(tape.code, code.shared, slots, at_results)
        for part in range(substeps):
            now = (t + burn) * substeps + part
            for i in range(shocks):
                for lane in range(lanes):
                    slots[at_draws + i, lane] = draws[now, i, lane]
            _run_each(tape.code, code.each, slots, at_results)
            for i in range(wanted if t >= 0 and part == substeps - 1 else 0):
                for lane in range(lanes):
                    out[i, t, lane] = slots[tape.outputs[i], lane]
            for i in range(states):
                source = np.uint64(tape.outputs[wanted + i])
                for lane in range(lanes):
                    carried[i, lane] = slots[source, lane]
            for i in range(states):
                for lane in range(lanes):
                    slots[at_states + i, lane] = carried[i, lane]
        row = row + 1 if t >= 0 and row + 1 < len(known) else 0
    return out


@step
def _fill(slots: Array, slot: int, value: float) -> None:
    for lane in range(slots.shape[1]):
        slots[np.uint64(slot), lane] = value


@step
def _run_shared(rows: Indices, chosen: Indices, slots: Array, first: int) -> None:
    for at in range(len(chosen)):
        row = chosen[at]
        _fill(slots, first + row, _operate(rows[row, 0], slots[rows[row, 1], 0], slots[rows[row, 2], 0]))


@step
def _run_each(rows: Indices, chosen: Indices, slots: Array, first: int) -> None:
    lanes = slots.shape[1]
    for at in range(len(chosen)):
        row = np.uint64(chosen[at])
        operation, a, b = rows[row, 0], np.uint64(rows[row, 1]), np.uint64(rows[row, 2])
        result = np.uint64(first) + row
        # The commonest operations get loops of their own, which vectorise.
        if operation == op.MULTIPLY:
            for lane in range(lanes):
                slots[result, lane] = slots[a, lane] * slots[b, lane]
        elif operation == op.ADD:
            for lane in range(lanes):
                slots[result, lane] = slots[a, lane] + slots[b, lane]
        elif operation == op.SUBTRACT:
            for lane in range(lanes):
                slots[result, lane] = slots[a, lane] - slots[b, lane]
        elif operation == op.DIVIDE:
            for lane in range(lanes):
                slots[result, lane] = slots[a, lane] / slots[b, lane]
        elif operation == op.LESS:
            for lane in range(lanes):
                x, y = slots[a, lane], slots[b, lane]
                slots[result, lane] = 1.0 if x < y else 0.0 if x >= y else np.nan
        else:
            for lane in range(lanes):
                slots[result, lane] = _operate(operation, slots[a, lane], slots[b, lane])

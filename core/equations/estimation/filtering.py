"""Kernels that take a model from its parameters, through its solution, to the Kalman filter's likelihood."""

from typing import NamedTuple

import numpy as np

from wold.core.equations.doubling import SOLVED, UNSURE, first_order
from wold.core.equations.estimation import kalman
from wold.core.equations.estimation.start import starting_covariance, still_spans
from wold.core.equations.system import Program
from wold.core.language.tape import Tape, run_tape
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel

_WIDE = 10.0


class Setup(NamedTuple):
    """All that the filter needs besides a solution."""

    data: Array  # [date, observed]
    rows: Indices  # the observed variables, then the states
    errors: Indices  # each observed variable's place among the measurement errors, or −1
    means: Array  # if not empty, they stand in for the observed variables' steady state
    slopes: Tape  # free parameters → the observed variables' trends
    origin: float  # the trend's value at the first date
    presample: int
    late: Indices  # rows of (date, observed): values after the presample that only start a unit root off
    basis: Array  # of the unit roots
    wide: bool
    complete: bool
    in_logs: bool  # the data are the logs of the observed variables


@kernel
def matrices(
    setup: Setup, free: Array, steady: Array, transition: Array, impact: Array, factor: Array, sds: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """G, E, the joint noise, the starting state's covariance, and the data as deviations."""
    (dates, p), size, ns, m = setup.data.shape, len(setup.rows), max(transition.shape[1], 1), len(factor)
    # A model with no states is given one that stays at zero.
    loading, loaded = np.zeros((p + ns, ns)), np.zeros((p + ns, m))
    for i in range(size):
        unit = 1 / steady[setup.rows[i]] if setup.in_logs and i < p else 1.0
        for j in range(transition.shape[1]):
            loading[i, j] = unit * transition[setup.rows[i], j]
        for j in range(m):
            for k in range(j, m):
                loaded[i, j] += unit * impact[setup.rows[i], k] * factor[k, j]
    noise, deviations = loaded @ loaded.T, np.empty((dates, p))
    slopes = run_tape(setup.slopes, free.reshape(-1, 1))
    for j in range(p):
        noise[j, j] += sds[setup.errors[j]] ** 2 if setup.errors[j] >= 0 else 0.0
        level = np.log(steady[setup.rows[j]]) if setup.in_logs else steady[setup.rows[j]]
        level = setup.means[j] if len(setup.means) else level
        for t in range(dates):
            deviations[t, j] = setup.data[t, j] - level - slopes[j, 0] * (setup.origin + t)
    spread = np.zeros((ns, ns)) if setup.wide else starting_covariance(setup.basis, loading, noise)
    for i in range(ns if setup.wide else 0):
        spread[i, i] = _WIDE
    return loading, loaded, noise, spread, deviations


@kernel
def log_likelihood(
    setup: Setup, free: Array, steady: Array, transition: Array, impact: Array, factor: Array, sds: Array
) -> float:
    loading, _, noise, spread, data = matrices(setup, free, steady, transition, impact, factor, sds)
    for row in setup.rows[: len(setup.errors) if setup.in_logs else 0]:
        if not steady[row] > 0:
            return -np.inf
    first, total = kalman.joint_covariance(loading, spread, noise), np.nan
    if setup.wide:
        for i in range(len(setup.rows)):
            for j in range(len(setup.rows)):
                first[i, j] = _WIDE * (setup.rows[i] == setup.rows[j])
            if i < len(setup.errors) and setup.errors[i] >= 0:
                first[i, i] += sds[setup.errors[i]] ** 2
    elif setup.complete and setup.basis.size == 0:
        total = kalman.filter_by_chandrasekhar(loading, noise, first, data, setup.presample)
    if np.isnan(total):
        kept = min(len(setup.late), 1)
        record = kalman.new_record(kept * len(data), kept * data.shape[1], kept * len(spread))
        total = kalman.filter_by_riccati(loading, noise, first, data, setup.presample, record)
        for k in range(len(setup.late)):
            t, j = setup.late[k, 0], setup.late[k, 1]
            variance = record.variances[t, j]
            total += 0.5 * (np.log(2 * np.pi * variance) + record.errors[t, j] ** 2 / variance)
    return total if total < np.inf else -np.inf


@kernel
def add_log_likelihood(program: Program, setup: Setup, points: Array, totals: Array, unsure: Indices) -> int:
    """Returns how many points, listed in `unsure`, are left for the careful solver."""
    count = 0
    for row in range(len(points)):
        if totals[row] > -np.inf:
            status, steady, transition, impact, factor, sds, _ = first_order(program, points[row])
            if status == SOLVED and not still_spans(setup.basis, transition, program.states):
                status = UNSURE
            if status == SOLVED:
                totals[row] += log_likelihood(setup, points[row], steady, transition, impact, factor, sds)
            elif status == UNSURE:
                unsure[count], count = row, count + 1
            else:
                totals[row] = -np.inf
    return count


@kernel
def run_forward(transition: Array, states: Indices, paths: Array) -> None:
    """Turn inputs into values, in place, from the first row."""
    for t in range(1, len(paths)):
        for i in range(len(transition)):
            for j in range(len(states)):
                paths[t, i] += transition[i, j] * paths[t - 1, states[j]]

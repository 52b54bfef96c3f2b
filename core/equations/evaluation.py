"""Kernels that run a program's tapes and lay the results out as matrices."""

import numpy as np

from wold.core.equations.system import Program
from wold.core.language.tape import Tape, run_tape
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel

SETTLED = 1e-12
"""The residual, relative to the size of an equation's terms, at which a steady state is found."""


@kernel
def _run(tape: Tape, free: Array, point: Array) -> Array:
    inputs = np.empty((len(free) + len(point), 1))
    for i in range(len(inputs)):
        inputs[i, 0] = free[i] if i < len(free) else point[i - len(free)]
    return run_tape(tape, inputs).reshape(-1)


@kernel
def calibrate(program: Program, free: Array) -> tuple[Array, Array, Array, Array]:
    """The starting point, the shocks' Cholesky factor, the measurement errors' s.d., and all parameters.

    A shock with no variance of its own has a column of zeros. The factor has a NaN if there is no such covariance.
    """
    values, m = _run(program.setup, free, np.empty(0)), program.shocks
    first = program.unknowns + program.resting
    factor = np.zeros((m, m))
    for k in range(len(program.correlated)):
        i, j = program.correlated[k, 1], program.correlated[k, 0]
        if values[first + i] != 0 and values[first + j] != 0:
            factor[i, j] = values[first + m + k]
    for j in range(m):
        factor[j, j] = 1.0
        for i in range(j, m):
            rest = factor[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if i == j:
                factor[j, j] = 0.0 if abs(rest) < 1e-12 else np.sqrt(rest)
            else:
                factor[i, j] = 0.0 if abs(rest) < 1e-6 and factor[j, j] == 0 else rest / factor[j, j]
    for i in range(m):
        for j in range(i + 1):
            factor[i, j] *= values[first + i] if values[first + i] >= 0 else np.nan
    last = first + m + len(program.correlated)
    return values[:first], factor, values[last : last + program.measured], values[last + program.measured :]


@kernel
def static_system(program: Program, free: Array, point: Array) -> tuple[Array, Array, Array]:
    """The residuals at rest, their Jacobian, and the size of each equation's terms."""
    values, n = _run(program.static, free, point), program.unknowns
    jacobian, sizes = np.zeros((n, n)), np.zeros(n)
    for k in range(len(program.static_entries)):
        row, column = program.static_entries[k, 0], program.static_entries[k, 1]
        jacobian[row, column] += values[n + k]
        if np.isfinite(values[n + k]):
            sizes[row] += abs(values[n + k]) * (abs(point[column]) + 0.01)
    for row in range(n):
        sizes[row] = sizes[row] if sizes[row] > 0 else 1.0
    return values[:n], jacobian, sizes


@kernel
def dynamic_system(program: Program, free: Array, point: Array) -> Array:
    """[A B C D], each row scaled to a largest entry of one among the variables."""
    values = _run(program.dynamic, free, point)
    variables = len(program.states) + program.size + len(program.forward)
    matrix, largest = np.zeros((program.size, variables + program.shocks)), np.zeros(program.size)
    for k in range(len(values)):
        row = program.dynamic_entries[k, 0]
        if program.dynamic_entries[k, 1] < variables and abs(values[k]) > largest[row]:
            largest[row] = abs(values[k])
    for k in range(len(values)):
        row = program.dynamic_entries[k, 0]
        matrix[row, program.dynamic_entries[k, 1]] = values[k] / (
            largest[row] if 0 < largest[row] < np.inf else 1
        )
    return matrix

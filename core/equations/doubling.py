"""The first-order solution inside a kernel, for the many solves of estimation.

With the other variables substituted out, a stretch of periods links its two ends:

    last s = E · (s before) + Y · (f after),    first f = X · (s before) + F · (f after).

Joining two stretches doubles the length. E and F both die out exactly when there is one stable solution, and X
is then its rule. Measuring f from a nearby rule keeps every step well conditioned.
"""

import numpy as np

from wold.core.equations.evaluation import SETTLED, calibrate, dynamic_system, static_system
from wold.core.equations.schur import STABLE
from wold.core.equations.system import Program
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel, step

SOLVED, REJECTED, UNSURE = range(3)
"""REJECTED: there is no unique stable solution, or no such covariance. UNSURE: only `Solver.solve` can tell."""


@kernel
def first_order(program: Program, free: Array) -> tuple[int, Array, Array, Array, Array, Array, Array]:
    """A status, and then the fields of a Solution from `steady` to `parameters`."""
    point, factor, measurement, parameters = calibrate(program, free)
    kept, ns = len(program.rests_at), len(program.states)
    steady, transition, impact = np.empty(kept), np.empty((kept, ns)), np.empty((kept, program.shocks))
    status = SOLVED if _largest(factor) < np.inf and _largest(point.reshape(1, -1)) < np.inf else REJECTED
    for sd in measurement:
        if not sd >= 0:
            status = REJECTED
    if status == SOLVED and not program.trusted and not _settle(program, free, point):
        status = UNSURE
    if status == SOLVED:
        status, rule = decision_rule(program, dynamic_system(program, free, point))
        for i in range(kept if status == SOLVED else 0):
            steady[i] = point[program.rests_at[i]]
            for j in range(ns):
                transition[i, j] = rule[i, j]
            for j in range(program.shocks):
                impact[i, j] = rule[i, ns + j]
    return status, steady, transition, impact, factor, measurement, parameters


@kernel
def _settle(program: Program, free: Array, point: Array) -> bool:
    """Newton's method for the steady state, in place."""
    n = program.unknowns
    residuals, jacobian, sizes = static_system(program, free, point)
    if len(program.start) and not _miss(residuals, sizes) <= SETTLED:
        for i in range(n):
            point[i] = program.start[i]
        residuals, jacobian, sizes = static_system(program, free, point)
    for _ in range(40):
        miss, scales = _miss(residuals, sizes), sizes
        if miss <= SETTLED:
            return True
        work = np.empty((n, n + 1))
        for i in range(n):
            for j in range(n):
                work[i, j] = jacobian[i, j] * (abs(point[j]) + 0.01) / sizes[i]
            work[i, n] = residuals[i] / sizes[i]
        if not eliminate(work):
            return False
        origin, length = point.copy(), 1.0
        while True:
            for i in range(n):
                point[i] = origin[i] - length * work[i, n] * (abs(origin[i]) + 0.01)
            residuals, jacobian, sizes = static_system(program, free, point)
            if _miss(residuals, scales) < miss:
                break
            length /= 2
            if length < 1e-4:
                return False
    return False


@kernel
def _miss(residuals: Array, sizes: Array) -> float:
    total = 0.0
    for i in range(len(residuals)):
        total += (residuals[i] / sizes[i]) ** 2
    return np.sqrt(total)


@kernel
def decision_rule(program: Program, matrix: Array) -> tuple[int, Array]:
    """A status, and y_t on [s_{t−1}, e_t], from [A B C D]."""
    status, rule = _rule_from(program.guess, program, matrix)
    if status == SOLVED:
        return status, rule
    # The zeros of a nearby rule can hide a solution of another kind, as when active fiscal policy takes the
    # place of active monetary policy. A rule in general position hides none.
    guess = program.guess.copy()
    for i in range(guess.shape[0]):
        for j in range(guess.shape[1]):
            guess[i, j] += 0.1 * np.sin(1.0 + 12.9 * i + 78.2 * j + 3.7 * i * j) / guess.shape[1]
    return _rule_from(guess, program, matrix)


@kernel
def _rule_from(guess: Array, program: Program, matrix: Array) -> tuple[int, Array]:
    states, forward = program.states, program.forward
    ns, nf = len(states), len(forward)
    if not _largest(matrix) < np.inf:
        return REJECTED, matrix
    ends = _solve_current(program, matrix, guess, ns + program.size, nf)
    if len(ends) == 0:
        return UNSURE, matrix
    # Dividing the roots by STABLE moves the border between stable and unstable to one.
    e, y, x, f = np.empty((ns, ns)), np.empty((ns, nf)), np.empty((nf, ns)), np.empty((nf, nf))
    for i in range(ns):
        for j in range(ns):
            e[i, j] = ends[states[i], j] / STABLE
        for j in range(nf):
            y[i, j] = ends[states[i], ns + j]
    for i in range(nf):
        for j in range(ns):
            x[i, j] = ends[forward[i], j] - guess[i, j]
        for j in range(nf):
            f[i, j] = ends[forward[i], ns + j] * STABLE
    status = _double(e, y, x, f)
    if status != SOLVED:
        return status, matrix
    _add(x, guess)
    rule = _solve_current(program, matrix, x, ns + program.size + nf, program.shocks)
    if len(rule) == 0:
        return UNSURE, matrix
    tolerance = 1e-10 * (1 + _largest(x))
    for i in range(nf):
        for j in range(ns):
            if not abs(rule[forward[i], j] - x[i, j]) <= tolerance:
                return UNSURE, matrix
    return SOLVED, rule


@kernel
def _double(e: Array, y: Array, x: Array, f: Array) -> int:
    """Leaves the rule in `x`."""
    ns, nf = y.shape
    work, wxe, wf = np.empty((nf, 2 * nf + ns)), np.empty((nf, ns)), np.empty((nf, nf))
    for doubling in range(36):
        back, ahead = _flush(e), _flush(f)
        if back < 1e-6 and ahead < 1e-6 and back * ahead < 1e-18:
            return SOLVED
        if not max(back, ahead) < 1e40:
            # A slow blow-up may be rounding error in a repeated unit root.
            return REJECTED if doubling < 20 else UNSURE
        xy, xe = x @ y, x @ e
        for i in range(nf):
            for j in range(nf):
                work[i, j], work[i, nf + j] = (i == j) - xy[i, j], f[i, j]
            for j in range(ns):
                work[i, 2 * nf + j] = xe[i, j]
        if not eliminate(work):
            return UNSURE
        for i in range(nf):
            for j in range(nf):
                wf[i, j] = work[i, nf + j]
            for j in range(ns):
                wxe[i, j] = work[i, 2 * nf + j]
        middle = y @ wxe
        _add(middle, e)
        _add(y, e @ (y @ wf))
        _add(x, f @ wxe)
        e, f = e @ middle, f @ wf
    return UNSURE


@kernel
def _solve_current(program: Program, matrix: Array, ahead: Array, first: int, count: int) -> Array:
    """y_t on s_{t−1} and on `count` columns from `first`, if f_{t+1} = ahead · s_t; empty if singular."""
    n, ns = program.size, len(program.states)
    work = np.empty((n, n + ns + count))
    for i in range(n):
        for j in range(n):
            work[i, j] = matrix[i, ns + j]
        for j in range(ns):
            work[i, n + j] = -matrix[i, j]
        for j in range(count):
            work[i, n + ns + j] = -matrix[i, first + j]
        for k in range(len(ahead)):
            weight = matrix[i, ns + n + k]
            if weight != 0:
                for j in range(ns):
                    work[i, program.states[j]] += weight * ahead[k, j]
    solved = np.empty((n if eliminate(work) else 0, ns + count))
    for i in range(len(solved)):
        for j in range(ns + count):
            solved[i, j] = work[i, n + j]
    return solved


@kernel
def eliminate(work: Array) -> bool:
    """Turn the right part of [M R] into M⁻¹R, passing over the many zeros; False if M is singular."""
    n, width = work.shape
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            if abs(work[i, k]) > abs(work[best, k]):
                best = i
        if not abs(work[best, k]) > 1e-12:
            return False
        scale = 1 / work[best, k]
        for j in range(k, width):
            value = work[best, j] * scale
            work[best, j] = work[k, j]
            work[k, j] = value
        for i in range(k + 1, n):
            _subtract_row(work, i, k, k)
    for k in range(n - 1, 0, -1):
        for i in range(k):
            _subtract_row(work, i, k, n)
    return True


@step
def _subtract_row(work: Array, row: int, pivot: int, first: int) -> None:
    weight = work[row, pivot]
    if weight != 0:
        target, source = work[row, first:], work[pivot, first:]
        for j in range(len(target)):
            target[j] -= weight * source[j]


@kernel
def _add(total: Array, part: Array) -> None:
    for i in range(total.shape[0]):
        for j in range(total.shape[1]):
            total[i, j] += part[i, j]


@kernel
def _flush(matrix: Array) -> float:
    """`_largest`, after zeroing entries whose products would be subnormal, and so a hundred times slower."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0.0 if abs(matrix[i, j]) < 1e-70 else matrix[i, j]
    return _largest(matrix)


@kernel
def _largest(matrix: Array) -> float:
    """A bound on the size of any entry, and NaN if one is."""
    total = 0.0
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            total += abs(matrix[i, j])
    return total

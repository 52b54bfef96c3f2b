"""Rejection sampling of `(A, Σ, Q)` under sign and zero restrictions (Arias, Rubio-Ramírez and Waggoner, 2018).

Each proposal is built only as far as its next test needs: chol(Σ), then one restricted column of Q after
another, then one lag after another. A failure discards all of it.
"""

from typing import NamedTuple

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.variates import normal
from wold.core.var.conjugate import draw_columns, draw_root, room_for_columns

# A column and its negative are equally likely and cannot both pass, so either will do. Bits say which still may.
_AS_DRAWN, _NEGATED, _EITHER = 1, 2, 3


class Tests(NamedTuple):
    """Signs (1, −1, or 0 for none), with shocks in the order of drawing: most zeros first."""

    zeros: Indices  # [shock, variable], 1 where the impact is zero
    responses: Indices  # [horizon, shock, variable]
    coefficients: Indices  # [shock, variable]
    events: Indices  # [date, shock]
    event_y: Array  # [date, n]
    event_x: Array  # [date, k]
    column: Indices  # [n], where each drawn column goes in the impact matrix
    rivals: Indices  # [shock], 1 for zero-free shocks of which no two can pass on impact with the same column


@kernel
def propose(
    random: np.random.Generator,
    mean: Array,
    row_root: Array,
    scale_root: Array,
    degrees: float,
    lags: int,
    tests: Tests,
    most: int,
    coefficients: Array,
    impact: Array,
    log_weight: Array,
    component: Indices,
) -> tuple[int, int]:
    """Fill the last four arrays, or stop after `most` proposals. Returns the numbers accepted and proposed."""
    zeros, response_signs, coefficient_signs, events, event_y, event_x, column, rivals = tests
    components, n, k = mean.shape
    restricted, horizons = len(zeros), len(response_signs)
    bartlett, root, room = np.empty((n, n)), np.zeros((n, n)), room_for_columns(n, k)
    q, equations, a = np.empty((n, n)), np.empty((restricted, n)), np.empty((n, k))
    # By column of Q: the shock that it stands for, the ways it passes, and its responses, with impact last.
    shock, ways = np.arange(n), np.empty(restricted, np.int64)
    paths, first = np.empty((restricted, horizons * n)), np.uint64((horizons - 1) * n)
    needs_equations = coefficient_signs.any() or len(events) > 0
    c, m, r, g = 0, mean[0], row_root[0], scale_root[0]
    accepted = proposed = 0
    while accepted < len(log_weight) and proposed < most:
        proposed += 1
        if components > 1:
            c = int(random.random() * components)
            m, r, g = mean[c], row_root[c], scale_root[c]
        draw_root(random, g, degrees, bartlett, root)

        passing, volume = True, 0.0
        for j in range(restricted):
            volume += _draw_column(random, root, zeros, j, q)
            for i in range(n):
                paths[j, first + np.uint64(i)] = 0.0 if zeros[j, i] else _dot(root, i, q, j)
            _cast(paths, j, response_signs, rivals, shock, ways)
            if ways[j] and needs_equations:
                _solve_equation(root, q, j, equations)
                for i in range(n):
                    ways[j] &= _ways(equations[j, i], coefficient_signs[shock[j], i])
            passing = ways[j] != 0
            if not passing:
                break

        drawn, h = 0, 1
        while passing and h < horizons:
            if h <= lags:
                draw_columns(random, m, r, root, drawn, drawn + n, room, a)
                drawn += n
            passing = _next_responses(a, lags, h, response_signs, shock, ways, paths)
            h += 1
        if not passing:
            continue
        draw_columns(random, m, r, root, drawn, k, room, a)
        if not _events_agree(a, equations, events, event_y, event_x, shock, ways):
            continue

        for j in range(restricted):
            flip = -1.0 if ways[j] == _NEGATED else 1.0
            for i in range(n):
                impact[accepted, i, column[shock[j]]] = flip * paths[j, first + np.uint64(i)]
        for j in range(restricted, n):
            _draw_direction(random, q, j, j)
            for i in range(n):
                impact[accepted, i, column[j]] = _dot(root, i, q, j)
        for i in range(n):
            for s in range(k):
                coefficients[accepted, i, s] = a[i, s]
        log_weight[accepted], component[accepted] = -volume, c
        accepted += 1
    return accepted, proposed


@step
def _dot(a: Array, i: int, b: Array, j: int) -> float:
    total = 0.0
    for s in range(a.shape[1]):
        total += a[i, s] * b[j, s]
    return total


@step
def _ways(value: float, sign: int) -> int:
    return (value * sign > 0) * _AS_DRAWN | (value * sign < 0) * _NEGATED | (sign == 0) * _EITHER


@step
def _cast(paths: Array, j: int, signs: Indices, rivals: Indices, shock: Indices, ways: Indices) -> None:
    """Test column j on impact; a rival's column goes to whichever of the remaining rivals it suits.

    Their columns are exchangeable and suit one of them at most, so this leaves the target as it is.
    """
    n = signs.shape[2]
    for other in range(j, len(rivals) if rivals[j] else j + 1):
        if other == j or rivals[other]:
            found = _EITHER
            for i in range(n):
                found &= _ways(paths[j, np.uint64(paths.shape[1] - n + i)], signs[0, shock[other], i])
            ways[j] = found
            if found:
                shock[j], shock[other] = shock[other], shock[j]
                return


@step
def _orthonormalise(basis: Array, row: int) -> float:
    """Make a row orthogonal to those above it and of length 1; returns its length before scaling."""
    for earlier in range(row):
        overlap = _dot(basis, row, basis, earlier)
        for s in range(basis.shape[1]):
            basis[row, s] -= overlap * basis[earlier, s]
    length = np.sqrt(_dot(basis, row, basis, row))
    for s in range(basis.shape[1]):
        basis[row, s] *= 1.0 / length
    return length


@step
def _draw_direction(random: np.random.Generator, q: Array, used: int, j: int) -> None:
    """Put in row j a direction that is uniform among those orthogonal to the first `used` rows."""
    for s in range(len(q)):
        q[used, s] = normal(random)
    _orthonormalise(q, used)
    for s in range(len(q)):
        q[j, s] = q[used, s]


@step
def _draw_column(random: np.random.Generator, root: Array, zeros: Indices, j: int, q: Array) -> float:
    """Draw column j of Q (a row of `q`) subject to its zeros; returns ½ log det(R P R')."""
    used, volume = j, 0.0
    for i in range(len(q)):
        if zeros[j, i]:
            for s in range(len(q)):
                q[used, s] = root[i, s]
            volume += np.log(_orthonormalise(q, used))
            used += 1
    _draw_direction(random, q, used, j)
    return volume


@step
def _solve_equation(root: Array, q: Array, j: int, equations: Array) -> None:
    """Row j of `B = Q' C⁻¹`."""
    for i in range(len(q) - 1, -1, -1):
        total = q[j, i]
        for s in range(i + 1, len(q)):
            total -= equations[j, s] * root[s, i]
        equations[j, i] = total / root[i, i]


@step
def _next_responses(
    a: Array, lags: int, h: int, signs: Indices, shock: Indices, ways: Indices, paths: Array
) -> bool:
    n = len(a)
    at = paths.shape[1] - (h + 1) * n
    for j in range(len(ways)):
        for i in range(n):
            total = 0.0
            for s in range(min(h, lags) * n):
                total += a[i, s] * paths[j, np.uint64(at + n + s)]
            paths[j, np.uint64(at + i)] = total
            ways[j] &= _ways(total, signs[h, shock[j], i])
        if not ways[j]:
            return False
    return True


@step
def _events_agree(
    a: Array, equations: Array, events: Indices, y: Array, x: Array, shock: Indices, ways: Indices
) -> bool:
    for t in range(len(events)):
        for j in range(len(ways)):
            if events[t, shock[j]]:
                value = 0.0
                for i in range(len(a)):
                    value += equations[j, i] * (y[t, i] - _dot(a, i, x, t))
                ways[j] &= _ways(value, events[t, shock[j]])
                if not ways[j]:
                    return False
    return True

"""The smallest change of future shocks that meets linear conditions (Waggoner and Zha, 1999).

In one draw, conditions read `R u = gap` in the stacked shocks `u`. With `R = T Q`, T lower triangular and the
rows of Q orthonormal, the change is `Q' T⁻¹ gap`; added to a draw of `u`, it gives a conditional draw.
"""

from collections.abc import Sequence

import numpy as np

from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import dot, padded_rows
from wold.core.numerics.parallel import Workers, blocks

# A condition is beyond the shocks' reach when less than this share of its row is left to them.
_OUT_OF_REACH = 1e-10
_PRODUCTS_PER_CHUNK = 50_000_000
_PANEL = 16  # rows that stay in the cache while all earlier ones are taken out of them


def conditioning_products(conditions: Sequence[Condition], coefficients: Array, shocks: int) -> int:
    """About how many multiplications it takes to meet the conditions in one draw."""
    count, reach = len(conditions), np.maximum.accumulate([0, *(len(c.weights) for c in conditions)])
    orthogonalising = 2 * shocks * int(reach @ np.arange(count + 1)[::-1])
    responses = len({c.variable for c in conditions}) * int(reach[-1]) * int(np.prod(coefficients.shape[1:]))
    return orthogonalising + responses + count**3 // 3 * any(c.spread for c in conditions)


def smallest_shocks(
    coefficients: Array,
    impact: Array,
    lags: int,
    scales: Array,
    held: Sequence[Condition],
    wanted: Sequence[Condition],
    movers: Sequence[int],
    gaps: Array,
    measured: bool,
    workers: Workers,
) -> tuple[Array, Array]:
    """Changes [set, period, shock, draw] in the `movers` that close `gaps` [set, wanted, draw] and leave `held`.

    Also each draw's log density of the first set of gaps, given `held`, up to a constant. A condition that
    the movers cannot affect is passed over, so the caller must see whether it holds. If the conditions are
    `measured`, each spread is an error of measurement, and a gap is closed only as far as that warrants.
    """
    conditions, (periods, draws) = (*held, *wanted), scales.shape
    weights = np.zeros((len(conditions), periods))
    for row, condition in zip(weights, conditions, strict=True):
        row[: len(condition.weights)] = condition.weights
    lengths = np.array([len(condition.weights) for condition in conditions], np.int64)
    variables, slots = np.unique([condition.variable for condition in conditions], return_inverse=True)
    depths = np.zeros(len(variables), np.int64)
    np.maximum.at(depths, slots, lengths)
    changes, density = np.zeros((draws, len(gaps), periods, impact.shape[2])), np.zeros(draws)
    layout = (
        variables.astype(np.int64),
        depths,
        slots.astype(np.int64),
        weights,
        np.maximum.accumulate(lengths),
        np.array(movers, np.int64),
        np.array([condition.target_spread for condition in wanted]),
    )

    def solve(part: slice) -> None:
        a, b = np.ascontiguousarray(coefficients[part]), np.ascontiguousarray(impact[part])
        own = gaps[..., part].transpose(2, 0, 1).copy()
        _solve(a, b, lags, scales[:, part].T.copy(), *layout, measured, own, changes[part], density[part])

    size = 1 + _PRODUCTS_PER_CHUNK // conditioning_products(conditions, coefficients, len(movers))
    workers.each(solve, blocks(draws, size))
    return changes.transpose(1, 2, 3, 0), density


@kernel
def _solve(
    coefficients: Array,
    impact: Array,
    lags: int,
    scales: Array,
    variables: Indices,
    depths: Indices,
    slots: Indices,
    weights: Array,
    reach: Indices,
    movers: Indices,
    spreads: Array,
    measured: bool,
    gaps: Array,
    changes: Array,
    density: Array,
) -> None:
    _, n, m = impact.shape
    count, width, deepest = len(slots), len(movers), reach[-1]
    held = count - len(spreads)
    adjoint, responses = np.empty((deepest + lags) * n), np.empty((len(variables), deepest, m))
    sizes, floors, solved = np.empty(len(variables)), np.empty(count), np.zeros(count)
    rows, triangle = padded_rows(count, deepest * width), np.zeros((count, count))
    total, root = np.empty(deepest * width), np.empty((len(spreads), len(spreads)))
    own, extra = triangle[held:, held:], np.empty_like(root)
    for d in range(len(density)):
        for slot in range(len(variables)):
            sizes[slot] = _row_responses(
                coefficients[d], impact[d], lags, variables[slot], depths[slot], adjoint, responses[slot]
            )
        for c in range(count):
            for i in range(reach[c] * width):
                rows[c, i] = 0.0
            for e in range(c + 1):
                triangle[c, e] = 0.0
            floors[c] = 0.0
            for h in range(reach[c]):
                if weights[c, h] != 0.0:
                    floors[c] += _OUT_OF_REACH * abs(weights[c, h]) * sizes[slots[c]]
                    for t in range(h + 1):
                        factor = weights[c, h] * scales[d, t]
                        for j in range(width):
                            rows[c, t * width + j] += factor * responses[slots[c], h - t, movers[j]]
        _orthonormalise(rows, triangle, reach, width, floors)
        _widened(own, spreads, root, extra)
        density[d] = _whiten(root, gaps[d, 0], solved)
        for k in range(gaps.shape[1]):
            if measured:
                _whiten(root, gaps[d, k], solved)
                _regress(root, own, solved)
            else:
                _whiten(own, gaps[d, k], solved)
            for i in range(len(total)):
                total[i] = 0.0
            for c in range(held, count):
                share = solved[c - held]
                for i in range(reach[c] * width):
                    total[i] += share * rows[c, i]
            for t in range(deepest):
                for j in range(width):
                    changes[d, k, t, movers[j]] = total[t * width + j]


@step
def _row_responses(
    coefficients: Array, impact: Array, lags: int, variable: int, depth: int, adjoint: Array, out: Array
) -> float:
    """One variable's responses [horizon, shock], by the transposed recursion; returns their norm."""
    n, m = impact.shape
    for i in range((depth + lags) * n):
        adjoint[i] = 0.0
    adjoint[variable], squares = 1.0, 0.0
    for h in range(depth):
        for j in range(m):
            out[h, j] = 0.0
        later, count = np.uint64((h + 1) * n), min(lags, depth - 1 - h) * n
        for i in range(n):
            loading = adjoint[h * n + i]
            if loading != 0.0:
                for j in range(m):
                    out[h, j] += loading * impact[i, j]
                for r in range(count):
                    adjoint[later + np.uint64(r)] += loading * coefficients[i, r]
        for j in range(m):
            squares += out[h, j] ** 2
    return np.sqrt(squares)


@step
def _orthonormalise(rows: Array, triangle: Array, reach: Indices, width: int, floors: Array) -> None:
    """Gram-Schmidt, a second time on a row of which most cancels. A row that vanishes is left zero."""
    for first in range(0, len(rows), _PANEL):
        end = min(first + _PANEL, len(rows))
        for e in range(0, first, 4):
            for c in range(first, end):
                _remove_four(rows, triangle, c, e, reach[e + 3] * width)
        for c in range(first, end):
            row = rows[c, : reach[c] * width]
            for again in range(2):
                for e in range(0, first * again, 4):
                    _remove_four(rows, triangle, c, e, reach[e + 3] * width)
                for e in range(first, c):
                    product = dot(rows[e, : reach[e] * width], row)
                    for i in range(reach[e] * width):
                        row[i] -= product * rows[e, i]
                    triangle[c, e] += product
                norm = np.sqrt(dot(row, row))
                if norm**2 > 1e-4 * dot(triangle[c, :c], triangle[c]):
                    break
            triangle[c, c] = norm if norm > floors[c] else 0.0
            factor = 1.0 / norm if norm > floors[c] else 0.0
            for i in range(len(row)):
                row[i] *= factor


@step
def _remove_four(rows: Array, triangle: Array, c: int, e: int, length: int) -> None:
    """Take rows `e` to `e + 3` out of row `c` together."""
    row, w, x, y, z = rows[c], rows[e], rows[e + 1], rows[e + 2], rows[e + 3]
    p = q = r = s = 0.0
    for i in range(length):
        p, q, r, s = p + row[i] * w[i], q + row[i] * x[i], r + row[i] * y[i], s + row[i] * z[i]
    for i in range(length):
        row[i] -= p * w[i] + q * x[i] + r * y[i] + s * z[i]
    for at, product in enumerate((p, q, r, s)):
        triangle[c, e + at] += product


@step
def _widened(triangle: Array, spreads: Array, root: Array, extra: Array) -> None:
    """The factor of T T' + diag(spreads²), by reflecting each row of [T, diag(spreads)] into its diagonal."""
    count = len(spreads)
    for c in range(count):
        for e in range(c + 1):
            root[c, e], extra[c, e] = triangle[c, e], 0.0
        extra[c, c] = spreads[c]
    for e in range(count):
        squares, own = 0.0, root[e, e]
        for i in range(e + 1):
            squares += extra[e, i] ** 2
        if squares > 0.0:
            root[e, e] = length = np.sqrt(own**2 + squares)
            for c in range(e + 1, count):
                product = own * root[c, e]
                for i in range(e + 1):
                    product += extra[c, i] * extra[e, i]
                share, root[c, e] = (root[c, e] + product / length) / (own + length), product / length
                for i in range(e + 1):
                    extra[c, i] -= share * extra[e, i]


@step
def _whiten(root: Array, gaps: Array, solved: Array) -> float:
    """Solve `root solved = gaps`, and return the log density of `gaps` under N(0, root root')."""
    density = 0.0
    for c in range(len(gaps)):
        left = gaps[c]
        for e in range(c):
            left -= root[c, e] * solved[e]
        solved[c] = 0.0
        if root[c, c] > 0.0:
            solved[c] = left / root[c, c]
            density -= 0.5 * solved[c] ** 2 + np.log(root[c, c])
    return density


@step
def _regress(root: Array, triangle: Array, solved: Array) -> None:
    """From whitened gaps to the expected shocks along the rows: multiply by T' root'⁻¹."""
    count = len(root)
    for c in range(count - 1, -1, -1):
        for e in range(c + 1, count):
            solved[c] -= root[e, c] * solved[e]
        solved[c] = solved[c] / root[c, c] if root[c, c] > 0.0 else 0.0
    for c in range(count):
        solved[c] *= triangle[c, c]
        for e in range(c + 1, count):
            solved[c] += triangle[e, c] * solved[e]

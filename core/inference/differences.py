"""Derivatives by finite differences, of functions that are −∞ where they are not defined."""

from collections.abc import Callable

import numpy as np

from wold.core.inference.newton import Batched
from wold.core.inference.region import sizes
from wold.core.numerics.arrays import Array, qr_triangle

_SLOPE_STEP = 1e-3  # in scales
_BEND_STEP = 1e-2
_DEPENDENT = 1e-6


def slopes(function: Batched, point: Array, height: float, scales: Array) -> tuple[Array, Array, Array]:
    """The gradient; each variable's scale, 1/√|second derivative|; and which have an undefined side."""
    # A large value has large rounding errors, which the second difference must stand clear of.
    steps = max(_SLOPE_STEP, np.sqrt(1e-10 * abs(height))) * scales
    up, down = np.split(function(point + np.vstack([np.diag(steps), -np.diag(steps)])) - height, 2)
    blocked = ~np.isfinite(up + down)
    with np.errstate(all="ignore"):
        slope, bend = (up - down) / 2, up + down
        if blocked.any():
            side, near = np.where(np.isfinite(up), 1, -1)[blocked], np.maximum(up, down)[blocked]
            far = function(point + 2 * side[:, None] * np.diag(steps)[blocked]) - height
            slope[blocked], bend[blocked] = side * (2 * near - far / 2), far - 2 * near
        found = np.where(np.isfinite(bend), steps / np.sqrt(np.abs(bend)), steps)
    return np.where(np.isfinite(slope), slope / steps, 0.0), found, blocked


def covariance(function: Batched, point: Array, basis: Array) -> Array | None:
    """The inverse of minus the Hessian within the span of `basis`; None unless the function is concave there.

    The columns should be about one scale long. A second pass follows the axes that the first one finds, so that
    a narrow ridge costs no accuracy.
    """
    curvatures: Array = np.ones(basis.shape[1])
    for _ in range(2 if basis.size else 0):
        bend = _bend(function, point, basis)
        if not np.isfinite(bend).all():
            return None
        curvatures, axes = np.linalg.eigh(bend)
        basis = basis @ axes / np.sqrt(np.maximum(np.abs(curvatures), 1e-9))
    return basis @ basis.T if (curvatures > 1e-3).all() else None


def _bend(function: Batched, point: Array, basis: Array) -> Array:
    height, steps = function(point[None])[0], np.full(basis.shape[1], _BEND_STEP)

    def both_ways(moves: Array) -> Array:
        return 2 * height - function(point + moves) - function(point - moves)

    for _ in range(8):
        if np.isfinite(trial := both_ways(3 * (basis * steps).T)).all():
            break
        steps[~np.isfinite(trial)] /= 4
    moves, (rows, columns) = (basis * steps).T, np.triu_indices(len(steps), 1)
    bend = np.diag(single := both_ways(moves))
    with np.errstate(invalid="ignore"):
        bend[rows, columns] = (both_ways(moves[rows] + moves[columns]) - single[rows] - single[columns]) / 2
    bend[columns, rows] = bend[rows, columns]
    return bend / np.outer(steps, steps)


def jacobian(
    function: Callable[[Array], Array], point: Array, step: float = 3e-5, scales: Array | None = None
) -> Array:
    """[value, variable] of a vector function that is NaN where it is not defined. The step is in `scales`."""
    centre, columns, steps = function(point), [], step * (sizes(point) if scales is None else scales)
    for move, length in zip(np.diag(steps), steps, strict=True):
        up, down = function(point + move), function(point - move)
        sided = np.where(np.isnan(up), centre - down, up - centre)
        columns.append(np.where(np.isnan(up + down), sided, (up - down) / 2) / length)
    return np.array(columns).reshape(len(point), centre.size).T


def dependent_columns(matrix: Array, floor: Array | float = 0.0) -> list[list[int]]:
    """The rank check: groups of columns that depend on each other. One shorter than `floor` is a group alone."""
    lengths = np.linalg.norm(matrix, axis=0)
    groups, kept = [], list[int]()
    unit = qr_triangle(matrix / np.maximum(lengths, 1e-300))
    for column, vanishes in enumerate(lengths <= floor):
        loadings = np.linalg.lstsq(unit[:, kept], unit[:, column])[0]
        left = np.linalg.norm(unit[:, column] - unit[:, kept] @ loadings)
        if vanishes:
            groups.append([column])
        elif left < _DEPENDENT * np.sqrt(1 + loadings @ loadings):
            involved = np.abs(loadings) > 1e-4 * np.abs(loadings).max()
            groups.append([*np.array(kept)[involved].tolist(), column])
        else:
            kept.append(column)
    return groups

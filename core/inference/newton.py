"""The maximum of a smooth function of a few variables that is cheap to evaluate at many points at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wold.core.numerics.arrays import Array

Batched = Callable[[Array], Array]
"""From points [point, variable] to one value each."""

_DIFFERENCE = 4e-3
_NEGLIGIBLE_GAIN = 1e-5  # the last step, which is still taken, leaves about the square of this
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Peak:
    point: Array
    height: float
    root: Array  # times its transpose, the inverse of minus the Hessian


def climb(function: Batched, start: Array, longest_step: float) -> Peak:
    """Newton's method by finite differences, with one call a step. Variables should be of order one."""
    size = len(start)
    unit, (rows, columns) = np.eye(size), np.triu_indices(size, 1)
    stencil = _DIFFERENCE * np.vstack([np.zeros(size), unit, -unit, unit[rows] + unit[columns]])
    point, values = start, function(start + stencil)
    for _ in range(_MOST_STEPS):
        centre, up, down, pairs = (
            values[0],
            values[1 : size + 1],
            values[size + 1 : 2 * size + 1],
            values[2 * size + 1 :],
        )
        slope = (up - down) / (2 * _DIFFERENCE)
        bend = np.diag(2 * centre - up - down)
        bend[columns, rows] = up[rows] + up[columns] - pairs - centre
        curvatures, axes = np.linalg.eigh(bend / _DIFFERENCE**2)
        # Absolute values make the step go uphill where the function is not concave.
        root = axes / np.sqrt(np.maximum(np.abs(curvatures), 1e-2))
        step = root @ (slope @ root)
        if slope @ step < _NEGLIGIBLE_GAIN:
            return Peak(point + step, centre, root)
        step *= min(1.0, longest_step / np.abs(step).max())
        while not (values := function(point + step + stencil))[0] > centre:
            step /= 4
            if slope @ step < _NEGLIGIBLE_GAIN:
                return Peak(point, centre, root)
        point = point + step
    return Peak(point, values[0], root)


def other_hills(function: Batched, peak: Peak, columns: list[int], grid: Array, depth: float) -> Array:
    """Starts for further climbs: local maxima of a grid over some variables, the others held at the peak.

    Those next to the peak, or more than `depth` below it, are left out.
    """
    cells = np.indices([len(grid)] * len(columns)).reshape(len(columns), -1).T
    points = np.tile(peak.point, (len(cells), 1))
    points[:, columns] = grid[cells]
    heights = function(points)
    adjacent = np.abs(cells[:, None] - cells).max(axis=2) <= 1
    tops = heights >= np.where(adjacent, heights, -np.inf).max(axis=1)
    away = np.abs(points - peak.point).max(axis=1) > grid[1] - grid[0]
    return points[tops & away & (heights > peak.height - depth)]

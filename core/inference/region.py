"""The points that bounds and inequality constraints allow."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import nnls

from wold.core.inference.newton import Batched
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel

ROUNDING = 1e-11
"""A constraint holds if its slack is above minus this."""
_ASTRAY = 1e100  # a slack so far below zero is beyond repair, and its square would overflow


@dataclass(frozen=True, eq=False)
class Region:
    """`slacks` gives [point, constraint], none of which may be negative."""

    lower: Array
    upper: Array
    slacks: Batched = lambda points: np.empty((len(points), 0))

    def slack(self, point: Array) -> Array:
        return self.slacks(point[None])[0]

    def holds(self, point: Array) -> bool:
        within = (point >= self.lower) & (point <= self.upper)
        return bool(within.all() and (self.slack(point) >= -ROUNDING).all())

    def normals(self, point: Array, scales: Array) -> Array:
        """[constraint, variable]: the gradients of the slacks."""
        steps = 1e-6 * np.minimum(scales, sizes(point))
        up, down = np.split(self.slacks(point + np.vstack([np.diag(steps), -np.diag(steps)])), 2)
        return np.nan_to_num((up - down).T / (2 * steps), posinf=0, neginf=0)

    def nearest(self, point: Array, scales: Array, margin: float = 0.0) -> Array | None:
        """An allowed point close by, `margin` scales inside any limit that it broke; None if none is found."""
        inward = np.minimum(margin * scales, (self.upper - self.lower) / 2)
        point = np.where(point < self.lower, self.lower + inward, point)
        point = np.where(point > self.upper, self.upper - inward, point)
        for _ in range(30):
            slack = self.slack(point)
            if (slack >= -ROUNDING).all():
                return point
            if not (slack > -_ASTRAY).all():
                break
            normals = self.normals(point, scales) * scales
            slack = slack - margin * np.linalg.norm(normals, axis=1)
            move = shortest_move(*self.linear_limits(point, scales, normals, slack))
            if move is None:
                break
            point = np.clip(point + scales * move[0], self.lower, self.upper)
        return None

    def linear_limits(self, point: Array, scales: Array, normals: Array, slack: Array) -> tuple[Array, Array]:
        """`rows · move + room ≥ 0` for a move in units of `scales`: first the constraints, then the bounds."""
        unit = np.eye(len(point))
        rows = np.vstack([normals, unit, -unit])
        room = np.concatenate([slack, (point - self.lower) / scales, (self.upper - point) / scales])
        return rows[room != np.inf], room[room != np.inf]

    def unbounded(self, points: Array) -> Array:
        """Coordinates without bounds: a log beside one bound, and a logit between two."""
        with np.errstate(all="ignore"):
            above, below = np.log(points - self.lower), np.log(self.upper - points)
        floor, ceiling = np.isfinite(self.lower), np.isfinite(self.upper)
        return np.where(floor | ceiling, np.where(floor, above, 0) - np.where(ceiling, below, 0), points)

    def bounded(self, coordinates: Array) -> tuple[Array, Array]:
        """The points with those coordinates, and the log Jacobian at each."""
        return _bounded(np.ascontiguousarray(coordinates), self.lower, self.upper)


def sizes(point: Array) -> Array:
    """The order of magnitude of each variable, where nothing better is known."""
    return np.maximum(np.abs(point), 1e-2)


def shortest_move(rows: Array, room: Array) -> tuple[Array, Array] | None:
    """The shortest `move` with `rows · move + room ≥ 0`, and its multipliers (Lawson and Hanson, 1974)."""

    if (room >= 0).all():
        return np.zeros(rows.shape[1]), np.zeros(len(room))
    if not np.isfinite(rows).all() or np.isnan(room).any() or room.min() == -np.inf:
        return None
    lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-100)
    size = (-room / lengths).max()
    system = np.vstack([rows.T, -np.minimum(room, 1e8 * size * lengths) / size]) / lengths
    aim = np.eye(len(system))[-1]
    weights = nnls(system, aim, maxiter=50 * len(room) + 50)[0]
    left = 1 - system[-1] @ weights
    if left < 1e-13:
        return None
    multipliers = size * weights / (left * lengths)
    return multipliers @ rows, multipliers


@kernel
def _bounded(coordinates: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    points, jacobian = coordinates.copy(), np.zeros(len(coordinates))
    for row in range(len(points)):
        for i in range(len(lower)):
            z, width = coordinates[row, i], upper[i] - lower[i]
            if width < np.inf:
                odds = np.exp(-abs(z))
                gap = width * odds / (1 + odds)
                points[row, i] = upper[i] - gap if z > 0 else lower[i] + gap
                jacobian[row] += np.log(gap / (1 + odds))
            elif lower[i] > -np.inf:
                points[row, i] = lower[i] + np.exp(z)
                jacobian[row] += z
            elif upper[i] < np.inf:
                points[row, i] = upper[i] - np.exp(-z)
                jacobian[row] -= z
    return points, jacobian

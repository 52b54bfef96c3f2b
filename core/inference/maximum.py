"""The maximum of a smooth function under bounds and inequality constraints.

Each step maximises a BFGS model of the Lagrangian under the linearised limits, and is then pulled back into the
region, so every point on the way is allowed. The function may be −∞, as a likelihood is where a model has no
solution; the search measures such a cliff when it meets one, and follows it like a constraint.
"""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wold.core.inference.differences import covariance, slopes
from wold.core.inference.newton import Batched
from wold.core.inference.region import Region, shortest_move, sizes
from wold.core.numerics.arrays import Array

_NEGLIGIBLE = 1e-10
_WORTH_ANOTHER_ROUND = 1e-6
_MOST_ROUNDS = 12
_FROM_THE_CLIFF = 2e-4  # in scales


@dataclass(frozen=True, eq=False)
class Maximum:
    point: Array
    height: float
    scales: Array  # each variable's standard deviation given the others, roughly
    converged: bool = True
    at_bound: tuple[int, ...] = ()
    binding: tuple[int, ...] = ()  # constraints
    at_cliff: tuple[int, ...] = ()  # variables that are a tiny move from where the function is not defined
    covariance: Array | None = None  # with all of those held; None if the function is not concave


def search(function: Batched, region: Region, start: Array) -> Generator[float, None, Maximum]:
    """Yields each new height. `start` must be allowed, and the function finite there."""
    climber = _Climber(function, region, start)
    for _ in range(_MOST_ROUNDS):
        before = climber.height
        yield from climber.climb()
        climber.probe()
        if climber.height - before < _WORTH_ANOTHER_ROUND:
            return Maximum(climber.point, climber.height, climber.scales)
    return Maximum(climber.point, climber.height, climber.scales, climber.height - before < 1e-3)


def ascend(function: Batched, region: Region, start: Array, iterations: int) -> tuple[Array, float]:
    """The point and the height after a short climb, which ends once it gains little."""
    climber = _Climber(function, region, start)
    heights = [climber.height]
    for height in islice(climber.climb(), iterations):
        heights.append(height)
        if len(heights) > 3 and height - heights[-4] < 0.02:
            break
    return climber.point, climber.height


def examine(function: Batched, region: Region, found: Maximum) -> Maximum:
    """Add the limits that bind and the curvature, which also gives the last digits by Newton's method."""
    climber = _Climber(function, region, found.point, found.scales)
    point, scales = climber.point, climber.scales
    normals = region.normals(point, scales) * scales
    lengths = np.linalg.norm(normals, axis=1)
    binding = np.flatnonzero(region.slack(point) < 1e-6 * lengths)
    at_bound = (point == region.lower) | (point == region.upper)
    cliff = climber.cliff()
    held = np.vstack([normals[binding] / lengths[binding, None], np.eye(len(point))[at_bound], cliff[0]])
    multipliers = np.linalg.lstsq(held.T, -climber.slope * scales)[0][: len(binding)] / lengths[binding]

    def lagrangian(points: Array) -> Array:
        return function(points) + region.slacks(points)[:, binding] @ multipliers

    _, singular, axes = np.linalg.svd(held)
    basis = (axes[np.sum(singular > 1e-8) :] * scales * ~at_bound).T
    spread = covariance(lagrangian, point, basis)
    for _ in range(0 if spread is None else 2):
        assert spread is not None
        trial, height = climber.attempt(climber.point + spread @ climber.slope)
        if height > climber.height - 1e-9:
            climber.move(trial, height)
    return Maximum(
        climber.point,
        climber.height,
        scales,
        found.converged,
        tuple(np.flatnonzero(at_bound).tolist()),
        tuple(binding.tolist()),
        tuple(np.flatnonzero((np.abs(cliff[0]) > 0.02).any(axis=0)).tolist()),
        spread,
    )


class _Climber:
    def __init__(self, function: Batched, region: Region, start: Array, scales: Array | None = None) -> None:
        self.function, self.region = function, region
        self.scales = 0.1 * sizes(start) if scales is None else scales
        height = float(function(start[None])[0])
        for _ in range(3 if scales is None else 1):
            self.move(start, height, 100.0 if scales is None else 1.0)

    def move(self, point: Array, height: float, growth: float = 3.0) -> None:
        self.point, self.height = point, height
        self.slope, found, self.blocked = slopes(self.function, point, height, self.scales)
        most = np.minimum(growth * self.scales, self.region.upper - self.region.lower)
        least = 1e-9 * np.where(point == 0, sizes(point), np.maximum(np.abs(point), 1e-12))
        self.scales = np.clip(found, least, np.minimum(most, 1e2 * (1 + np.abs(point).max())))

    def attempt(self, point: Array) -> tuple[Array, float]:
        allowed = self.region.nearest(point, self.scales)
        return (point, -np.inf) if allowed is None else (allowed, float(self.function(allowed[None])[0]))

    def climb(self) -> Generator[float]:
        bend, slow = np.diag(self.scales**-2.0), 0
        for _ in range(200 + 20 * len(bend)):
            point, height, slope = self.point, self.height, self.slope
            normals = self.region.normals(point, self.scales)
            if (planned := self._plan(bend, normals)) is None:
                return
            step, multipliers = planned
            if not (gain := slope @ step) > _NEGLIGIBLE:
                return
            for length in 0.4 ** np.arange(30):
                trial, reached = self.attempt(point + length * step)
                if reached > height + 1e-4 * length * gain:
                    break
            else:
                return
            self.move(trial, reached)
            yield reached
            if (slow := slow + 1 if reached - height < 1e-7 else 0) > 5:
                return
            turn = multipliers @ (normals - self.region.normals(trial, self.scales))
            bend = _updated(bend, trial - point, slope - self.slope + turn)

    def _plan(self, bend: Array, normals: Array) -> tuple[Array, Array] | None:
        """The best step under the model, and the constraints' multipliers."""
        scales, (cliff, distance) = self.scales, self.cliff()
        slack = np.concatenate([np.minimum(self.region.slack(self.point), 1e100), distance - _FROM_THE_CLIFF])
        rows, room = self.region.linear_limits(
            self.point, scales, np.vstack([normals * scales, cliff]), slack
        )
        curvatures, axes = np.linalg.eigh(bend * np.outer(scales, scales))
        root = axes / np.sqrt(np.maximum(curvatures, 1e-14))
        free = root @ (self.slope * scales @ root)
        found = shortest_move(rows @ root, room + rows @ free)
        return found and (scales * (free + root @ found[0]), found[1][: len(normals)])

    def cliff(self) -> tuple[Array, Array]:
        """Its inward normal as a row, and its distance, both in scales; empty if none is near."""
        size, region = len(self.point), self.region
        moves = np.vstack([np.diag(self.scales), -np.diag(self.scales)])
        room = np.concatenate([region.upper - self.point, self.point - region.lower]) / np.tile(
            self.scales, 2
        )
        if not (self.blocked & (np.minimum(*np.split(room, 2)) > 2e-3)).any():
            return np.empty((0, size)), np.empty(0)
        far = np.minimum(0.1, room / 2)
        hit = np.flatnonzero(~np.isfinite(self.function(self.point + far[:, None] * moves)))
        near, far = np.full(len(hit), 1e-10), far[hit]
        for _ in range(16):
            middle = np.sqrt(near * far)
            defined = np.isfinite(self.function(self.point + middle[:, None] * moves[hit]))
            near, far = np.where(defined, middle, near), np.where(defined, far, middle)
        normal = -(np.sign(moves[hit]) / far[:, None]).sum(axis=0)
        if not (length := np.linalg.norm(normal)):
            return np.empty((0, size)), np.empty(0)
        return normal[None] / length, np.array([1 / length])

    def probe(self) -> None:
        """Try each variable alone: off a saddle, and onto a bound that the slope fades out before."""
        region, unit = self.region, np.diag(self.scales)
        moves = np.vstack([length * unit for length in (1, -1, 0.1, -0.1)])
        trials = np.clip(self.point + moves, region.lower, region.upper)
        heights = np.where((region.slacks(trials) >= 0).all(axis=1), self.function(trials), -np.inf)
        if heights.max() > self.height + _WORTH_ANOTHER_ROUND:
            self.move(trials[heights.argmax()], float(heights.max()))
        for bounds in (region.lower, region.upper):
            gaps = np.abs(self.point - bounds)
            for i in np.flatnonzero((gaps > 0) & (gaps < 1e-2 * self.scales)):
                trial, height = self.attempt(np.where(np.arange(len(unit)) == i, bounds, self.point))
                if height > self.height - 1e-9:
                    self.move(trial, height)


def _updated(bend: Array, step: Array, change: Array) -> Array:
    """BFGS, with Powell's damping to keep the model concave."""
    expected = bend @ step
    foreseen, seen = step @ expected, step @ change
    if not foreseen > 0:
        return bend
    if seen < 0.2 * foreseen:
        share = 0.8 * foreseen / (foreseen - seen)
        change, seen = share * change + (1 - share) * expected, 0.2 * foreseen
    return bend - np.outer(expected, expected) / foreseen + np.outer(change, change) / seen

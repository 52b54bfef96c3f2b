"""Look for a direction in which a density never falls away, so that it has no finite integral."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wold.core.inference.maximum import Maximum, ascend
from wold.core.inference.newton import Batched
from wold.core.inference.region import ROUNDING, Region
from wold.core.numerics.arrays import Array

_FIRST = 4.0  # standard deviations from the peak
_GROWTH = 4.0
_STAGES = 7
_DEEPEST = 40.0  # below the peak; mass further down could matter only at absurd distances
_MOST_WAYS = 12
_ITERATIONS = 25
_FURTHEST_LOG = 16.0
_INTEGRABLE = 1.5  # a power of the distance, between 1, which has no integral, and Cauchy's 2
_OFFSETS = 2.0 ** np.arange(-50, 40)


class Plateau(NamedTuple):
    variable: int
    sign: int
    depth: float  # of the log density below the peak


def plateaus(
    target: Batched, region: Region, scale: Region, peak: Maximum, ways: Sequence[tuple[int, int]]
) -> Iterator[Plateau]:
    """Among `ways`, each a variable and a sign, those along which neither height nor mass falls faster than 1/distance.

    `target` and `region` are in coordinates that remove the bounds of `scale`. Only the most suspect few are followed.
    """
    spread = np.diag(peak.scales**2) if peak.covariance is None else peak.covariance
    moves = {}
    for i, sign in ways:
        ridge = (
            spread[i]
            if spread[i, i] > 1e-6 * peak.scales[i] ** 2
            else np.eye(len(spread))[i] * peak.scales**2
        )
        moves[i, sign] = sign * _FIRST * ridge / np.sqrt(ridge[i])
    heights = {way: target((peak.point + move)[None])[0] for way, move in moves.items()}
    for i, sign in sorted(ways, key=lambda way: -heights[way])[:_MOST_WAYS]:
        if (depth := _follow(target, region, scale, peak, i, moves[i, sign])) is not None:
            yield Plateau(i, sign, depth)


def _follow(
    target: Batched, region: Region, scale: Region, peak: Maximum, i: int, move: Array
) -> float | None:
    """Hold variable `i` ever further out, and each time maximise over the others; the depth if that levels off."""
    others, is_log = np.arange(len(move)) != i, np.isfinite(scale.lower[i]) or np.isfinite(scale.upper[i])
    distances: Array = abs(move[i]) * _GROWTH ** np.arange(_STAGES)
    if is_log:
        distances = np.append(distances[distances < _FURTHEST_LOG / 2], [_FURTHEST_LOG / 2, _FURTHEST_LOG])
    before: Array = peak.point - move
    last, heights = peak.point, list[float]()
    for distance in distances:
        value = peak.point[i] + np.sign(move[i]) * distance

        def whole(rest: Array, value: float = value) -> Array:
            return np.insert(rest, i, value, axis=1)

        part = Region(region.lower[others], region.upper[others], lambda rest: region.slacks(whole(rest)))
        guesses = (
            part.nearest(guess[others], peak.scales[others])
            for guess in _guesses(scale, before, last, i, value)
        )
        starts = np.array([start for start in guesses if start is not None])
        if not len(starts) or not (found := target(whole(starts))).max() > -np.inf:
            return None
        point, height = starts[found.argmax()], float(found.max())
        if others.any():
            point, height = ascend(lambda rest: target(whole(rest)), part, point, _ITERATIONS)
        if height < peak.height - _DEEPEST:
            return None
        before, last, heights = last, whole(point[None])[0], [*heights, float(height)]
    fall, stride = heights[-2] - heights[-1], np.log(distances[-1] / distances[-2])
    if fall >= stride:
        return None
    # A level ridge still has a finite mass if it narrows fast enough.
    for j in np.flatnonzero(others).tolist():
        near, far = (_width(target, region, point, j, peak.scales[j]) for point in (before, last))
        fall += np.log(near / far)
    return peak.height - heights[-1] if fall < _INTEGRABLE * stride else None


def _width(target: Batched, region: Region, point: Array, j: int, scale: float) -> float:
    """Along variable `j` alone: the density's integral over its greatest value."""
    offsets = scale * np.concatenate([-_OFFSETS[::-1], [0.0], _OFFSETS])
    points = point + offsets[:, None] * (np.arange(len(point)) == j)
    points[:, j] = points[:, j].clip(region.lower[j], region.upper[j])
    heights = np.where((region.slacks(points) >= -ROUNDING).all(axis=1), target(points), -np.inf)
    return float(np.trapezoid(np.exp(heights - heights.max()), points[:, j]))


def _guesses(scale: Region, before: Array, last: Array, i: int, value: float) -> Iterator[Array]:
    """Where the other variables may be: as they were, or further along a line, in coordinates or in their own units."""
    yield last
    yield last + (last - before) * (value - last[i]) / (last[i] - before[i])
    a, b, aim = scale.bounded(np.array([before, last, np.where(np.arange(len(last)) == i, value, last)]))[0]
    with np.errstate(all="ignore"):
        guess = scale.unbounded(b + (b - a) * (aim[i] - b[i]) / (b[i] - a[i]))
    yield np.where(np.isfinite(guess), guess, last)

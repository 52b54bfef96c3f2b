"""The minimum of a criterion made of many terms: a sum of squares, or minus twice a log likelihood.

The criterion is in the units of a chi-squared statistic, so a move that changes the terms by a length of one is
about one standard error. A search looks over the whole region first, then descends by damped Gauss-Newton steps.
Where the criterion has steps, as simulated choices give it, slopes are taken over a standard error, which averages
the steps out, and a pattern search finishes.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wold.core.inference.region import ROUNDING, Region, shortest_move
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

Criterion = Callable[[Array], Array | None]
"""From a point to the terms, followed by the criterion's value; None where it is not defined."""

FINE = 1e-4  # of a standard error: the step for the slopes of a smooth criterion
SIMULATION_LEEWAY, SIMULATION_ROUNDING = 8.0, 1e-10  # see Landscape
_FLAT = 1e-6
MOST_STEPS = 300
_COARSE = 1e-2


@dataclass(frozen=True, eq=False)
class Low:
    point: Array
    value: float
    axes: Array  # columns: moves of about one standard error
    rough: bool = False
    converged: bool = False

    @property
    def reach(self) -> Array:
        """How far each variable may be tried, where it seems to have no effect."""
        return np.maximum(np.maximum(np.abs(self.point), 1), np.abs(self.axes).max(axis=1))


Descent = Generator[Low, None, Low]


def finish[R](steps: Generator[Any, None, R]) -> R:
    """What a search returns, when nobody watches its steps."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def squares(terms: Array) -> Array:
    return np.append(terms, terms @ terms)


@dataclass(frozen=True, eq=False)
class Landscape:
    criterion: Criterion
    region: Region
    workers: Workers
    leeway: float = 0.01  # by which simulation noise may set two equally good minima apart
    rounding: float = 0.0  # a move that changes no term by more than this has no effect
    cost: Callable[[Array], float] = lambda point: 0.0  # also counts when two separate minima are compared

    def at(self, point: Array) -> Array | None:
        with np.errstate(all="ignore"):
            found = self.criterion(point)
            return found if found is not None and (np.abs(found) < 1e150).all() else None

    def values(self, points: Array) -> Array:
        """Infinite where the point is not allowed, or the criterion not defined."""

        def value(point: Array) -> float:
            found = self.at(point) if self.region.holds(point) else None
            return np.inf if found is None else float(found[-1])

        return np.array(list(self.workers.map(value, points)))

    def slopes(self, point: Array, moves: Array) -> Array:
        """[term, variable] by differences along the columns of `moves`; one-sided at a bound or a cliff."""
        moves = moves + np.diag(np.where(np.abs(moves).max(axis=1) < 1e-9 * np.abs(point), 1e-9 * point, 0))
        trials = np.clip(point + np.vstack([moves.T, -moves.T]), self.region.lower, self.region.upper)
        found = list(self.workers.map(self.at, trials))
        if missing := [i for i, terms in enumerate(found) if terms is None]:
            centre, trials[missing] = self.at(point), point
            found = [centre if terms is None else terms for terms in found]
        changes, spans = (np.subtract(*np.split(np.array(rows), 2)) for rows in (found, trials))
        # Rounding error would pass for a slight slope, and send a variable that has no effect off to infinity.
        changes[np.abs(changes[:, :-1]).max(axis=1, initial=0) < self.rounding] = 0
        lengths = np.abs(moves).max(axis=1)
        with np.errstate(over="ignore"):  # capped, so that sums of their squares stay finite
            return np.clip((np.linalg.pinv(spans / lengths) @ changes).T / lengths, -1e150, 1e150)

    def measured(self, low: Low) -> tuple[Low, Array]:
        """The slopes at a point, and its axes adapted to them."""
        for _ in range(5):
            slopes = self.slopes(low.point, low.axes * (1 if low.rough else FINE))
            axes, settled = _adapted(low, slopes[:-1], self.region)
            low = replace(low, axes=axes)
            if settled:
                break
        return low, slopes

    def begin(self, point: Array, rough: bool) -> Low:
        axes = np.diag(np.where(point == 0, 1e-3, 0.1 * np.abs(point)))
        return Low(point, float(self.values(point[None])[0]), axes, rough)


def minimise(
    land: Landscape,
    start: Low,
    tolerance: float,
    starts: int,
    rng: np.random.Generator,
    most: int = MOST_STEPS,
) -> Descent:
    """Descend from `start` and from the best of many scattered points; yields the lowest point so far."""
    yield (best := start)
    if starts > 1:
        best = yield from descend(land, start, _COARSE, most)
        points = _scattered(start.point, land.region, min(20 * len(start.point), 80) * starts // 3, rng)
        values = land.values(points)
        for row in np.argsort(values)[: min(starts - 1, np.isfinite(values).sum())]:
            low = best
            for low in descend(land, land.begin(points[row], start.rough), _COARSE, most=30):  # noqa: B007
                yield best
            gain = best.value - low.value - (0.5 if start.rough else 0.05)
            if gain > 0 and gain > land.cost(low.point) - land.cost(best.point):
                yield (best := low)
    best = yield from descend(land, best, _COARSE if best.rough else tolerance, most)
    if sounded := _sounded(land, best):
        best = yield from descend(land, sounded, _COARSE if best.rough else tolerance)
    for i in np.flatnonzero(np.sign(best.point) * start.point < 0).tolist():
        best = _mirrored(land, best, i, _COARSE if best.rough else tolerance)
    if best.rough and _is_smooth(land, best):
        best = yield from descend(land, land.begin(best.point, False), tolerance)
    elif best.rough:
        best = yield from _patterns(land, best, rng)
    return best


def _mirrored(land: Landscape, low: Low, i: int, tolerance: float) -> Low:
    """A scale often fits as well with either sign. The other sign, which is the start's own, then wins."""
    own = np.arange(len(low.point)) == i
    mirror, region = land.begin(np.where(own, -low.point, low.point), low.rough), land.region
    if not mirror.value < low.value + 10 * land.leeway:
        return low
    edge = mirror.point[i] / 10  # a long step must not carry it back across zero
    lower = np.where(own & (edge > 0), np.maximum(region.lower, edge), region.lower)
    upper = np.where(own & (edge < 0), np.minimum(region.upper, edge), region.upper)
    mirror = finish(
        descend(replace(land, region=replace(region, lower=lower, upper=upper)), mirror, tolerance)
    )
    return mirror if mirror.point[i] != edge and mirror.value < low.value + land.leeway else low


def _sounded(land: Landscape, low: Low) -> Low | None:
    """With longer axes for variables that seem to have no effect, but only need far larger moves; if any do."""
    lengths = np.abs(low.axes).max(axis=1)
    longer, idle = lengths.copy(), np.flatnonzero(lengths > low.reach / 2)
    if not len(idle) or (centre := land.at(low.point)) is None:
        return None
    for i in idle:
        for step in low.reach[i] * 100.0 ** np.arange(16):
            points = low.point + np.outer([step, 2 * step], np.arange(len(lengths)) == i)
            if not land.region.holds(points[1]) or (near := land.at(points[0])) is None:
                break
            if (felt := np.linalg.norm(near[:-1] - centre[:-1])) > 1e-2:
                # Digits lost to a huge move are felt too, but not in proportion to it.
                far = land.at(points[1]) if step > low.reach[i] else None
                if far is not None and np.linalg.norm((far - 2 * near + centre)[:-1]) < felt / 2:
                    longer[i] = step
                break
    return replace(low, axes=np.diag(longer)) if (longer > lengths).any() else None


def rescaled(land: Landscape, low: Low, worthwhile: float) -> Low:
    """Move one variable or all by powers of ten while that gains much, for a start that is in the wrong units."""
    size = len(low.point)
    moved = np.vstack([np.eye(size), np.ones(size)])
    factors = np.vstack([1 + (factor - 1) * moved for factor in (10, 0.1)])
    for _ in range(30 * size):
        values = land.values(low.point * factors)
        if not values.min() < low.value - worthwhile:
            break
        low = land.begin(low.point * factors[values.argmin()], low.rough)
    return low


def descend(land: Landscape, low: Low, tolerance: float, most: int = MOST_STEPS) -> Descent:
    """Levenberg and Marquardt's method under the region's limits, until a step promises under `tolerance`."""
    damping = 0.0
    for _ in range(most):
        low, slopes = land.measured(low)
        model = _Model(low, slopes, land.region)
        point, promise = model.step(0.0)
        if promise < tolerance:
            value = float(land.values(point[None])[0])
            if value <= low.value + 1e-12 * abs(low.value):
                low = replace(low, point=point, value=value)
            return replace(low, converged=True)
        while True:
            point, promise = model.step(damping)
            if (value := float(land.values(point[None])[0])) < low.value:
                break
            if promise < tolerance or damping > 1e12:
                return replace(low, converged=low.rough or model.step(1e-3)[1] < _COARSE)
            damping = max(8 * damping, model.least_damping)
        achieved = (low.value - value) / max(promise, 1e-300)
        if achieved > 1.4 or achieved < 0.6:  # the model's curvature is off, so try a better length
            length = 1 / max(2 - achieved, 0.25)
            other = np.clip(low.point + length * (point - low.point), land.region.lower, land.region.upper)
            if (reached := float(land.values(other[None])[0])) < value:
                point, value = other, reached
        damping = damping / 8 if damping > model.least_damping else 0.0
        yield (low := replace(low, point=point, value=value, converged=False))
    return low


class _Model:
    """The criterion as a quadratic, in units in which each variable alone has a curvature of one."""

    def __init__(self, low: Low, slopes: Array, region: Region) -> None:
        self.point, self.region = low.point, region
        lengths = np.linalg.norm(slopes[:-1], axis=0)
        self.scales = 1 / np.maximum(lengths, 1e-6 / low.reach)
        self.slope = slopes[-1] * self.scales / 2
        unit = slopes[:-1] * self.scales
        squared, self.axes = np.linalg.eigh(unit.T @ unit)
        self.curvatures = np.where(squared > _FLAT**2, squared, 1.0)
        self.least_damping = max(float(self.curvatures.min()) / 2, 1e-6)
        normals = region.normals(low.point, self.scales) * self.scales
        self.rows, self.room = region.linear_limits(low.point, self.scales, normals, region.slack(low.point))

    def step(self, damping: float) -> tuple[Array, float]:
        """The best allowed point, and the fall that it promises."""
        root = self.axes / np.sqrt(self.curvatures + damping)
        move = -root @ (self.slope @ root)
        if found := shortest_move(self.rows @ root, self.room + self.rows @ move):
            move = move + root @ found[0]
        region, point = self.region, self.point + self.scales * move
        for bound in (region.lower, region.upper):
            point = np.where(np.abs(point - bound) < 1e-7 * self.scales, bound, point)
        allowed = region.nearest(point, self.scales)
        promise = -2 * self.slope @ move - self.curvatures @ (move @ self.axes) ** 2
        return (point if allowed is None else allowed), float(promise)


def binding_limits(low: Low, region: Region) -> tuple[NDArray[np.bool_], Array]:
    """Which variables are at a bound, and the gradients [constraint, variable] of the constraints that bind."""
    scales = np.abs(low.axes).max(axis=1)
    normals = region.normals(low.point, scales)
    binds = region.slack(low.point) < ROUNDING + 1e-5 * np.linalg.norm(normals * scales, axis=1)
    return (low.point == region.lower) | (low.point == region.upper), normals[binds]


def _adapted(low: Low, slopes: Array, region: Region) -> tuple[Array, bool]:
    """Axes along which the terms change by one. Over steps they follow the criterion's own principal axes."""
    along = slopes @ low.axes
    axes: Array
    if low.rough:
        squared, turn = np.linalg.eigh(along.T @ along)
        lengths, axes, most = np.sqrt(np.maximum(squared, 0)), low.axes @ turn, 3.0
    else:
        lengths, axes, most = np.linalg.norm(along, axis=0), low.axes, 1e3
    reach = np.minimum(low.reach, (region.upper - region.lower) / 4)
    room = 1 / np.abs(axes / reach[:, None]).max(axis=0)
    growth = np.minimum(1 / np.clip(lengths, 1 / most, most), room)
    return axes * growth, bool(np.abs(np.log(growth)).max() < np.log(2.5 if low.rough else 30))


def _is_smooth(land: Landscape, low: Low) -> bool:
    """A comparison need not make a step, as in (u < 0)*u^2."""
    wide, fine = (land.slopes(low.point, width * low.axes)[:-1] @ low.axes for width in (0.5, FINE))
    return bool((np.linalg.norm(wide - fine, axis=0) < 0.1 * np.linalg.norm(wide, axis=0)).all())


def _patterns(land: Landscape, low: Low, rng: np.random.Generator) -> Descent:
    size, radius = len(low.point), 1.0
    for _ in range(MOST_STEPS):
        moves = radius * (low.axes @ np.linalg.qr(rng.standard_normal((size, size)))[0]).T
        points = np.clip(low.point + np.vstack([moves, -moves]), land.region.lower, land.region.upper)
        values = land.values(points)
        gain = low.value - values.min()
        if gain > 0:
            yield (low := replace(low, point=points[values.argmin()], value=float(values.min())))
        if gain < _COARSE and (radius := radius / 2) < 0.1:
            return replace(low, converged=True)
    return replace(low, converged=False)


def _scattered(start: Array, region: Region, count: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube between the bounds; without two bounds, within the start's own size of it."""
    reach = np.where(start == 0, 1.0, np.abs(start))
    boxed = np.isfinite(region.upper - region.lower)
    low = np.where(boxed, region.lower, np.maximum(start - reach, region.lower))
    high = np.where(boxed, region.upper, np.minimum(start + reach, region.upper))
    cells = rng.permuted(np.tile(np.arange(count), (len(start), 1)), axis=1).T
    return low + (high - low) * (cells + rng.random(cells.shape)) / count

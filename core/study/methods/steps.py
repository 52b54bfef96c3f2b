"""The parts that methods are made of: checked starts, functions of the parameters, and searches."""

import time
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

from wold.core.equations.estimation.problem import Problem
from wold.core.errors import listing
from wold.core.inference.maximum import Maximum, examine, search
from wold.core.inference.newton import Batched
from wold.core.inference.region import Region
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks
from wold.core.study.methods.fit import Estimate, Resampler

_CHUNK_SECONDS = 0.005
_FIRST_CHUNK = 20  # points that tell how long one takes
_MOST_TRIED = 20  # for each draw that is wanted
_BATCH = 100

Scatter = Callable[[int, np.random.Generator], Array]
"""So many draws [draw, parameter] from an estimator's sampling distribution."""


class Step(NamedTuple):
    """The last step has the final estimate."""

    done: float
    text: str
    estimate: Callable[[], Estimate] | None = None


def checked_starts(problem: Problem) -> tuple[list[Array], list[str]]:
    """Allowed points with a likelihood, and any warnings; raises InputError with the reason if there is none."""
    starts = problem.starts()
    heights = problem.log_likelihood(np.array(starts))
    usable = [start for start, height in zip(starts, heights, strict=True) if height > -np.inf]
    with problem.placed():
        problem.form.require_likelihood((usable or starts)[0])
    return [_in_the_datas_units(problem, start) for start in usable or starts[:1]], list(
        problem.form.warnings
    )


def _in_the_datas_units(problem: Problem, start: Array) -> Array:
    """With all standard deviations scaled to fit, if the model's are of another order than the data's."""
    sds = np.array([name.startswith("stderr ") for name in problem.names], bool)
    if not sds.any() or (found := problem.form.surprises(start)) is None:
        return start
    errors = np.nan_to_num(found[0])[..., None]
    factor = np.sqrt(np.sum(errors * np.linalg.solve(found[1], errors)) / np.isfinite(found[0]).sum())
    scaled = np.where(sds, factor * start, start)
    return scaled if factor > 0 and not 1 / 3 < factor < 3 and problem.region.holds(scaled) else start


def shared_out(function: Batched, workers: Workers) -> Batched:
    """Over the workers, in chunks short enough to stop between. A point's value does not depend on its chunk."""
    seconds = np.inf

    def timed(points: Array) -> Array:
        nonlocal seconds
        started, values = time.perf_counter(), function(points)
        if defined := np.count_nonzero(values > -np.inf):
            seconds = min(seconds, (time.perf_counter() - started) / defined)
        return values

    def in_chunks(points: Array) -> Array:
        if len(parts := blocks(len(points), 1 + int(_CHUNK_SECONDS / max(seconds, 1e-6)))) <= 1:
            return timed(points)
        return np.concatenate(list(workers.map(lambda block: timed(points[block]), parts)))

    def spread(points: Array) -> Array:
        workers.check()
        if seconds == np.inf and len(points) > _FIRST_CHUNK:
            return np.concatenate([in_chunks(points[:_FIRST_CHUNK]), in_chunks(points[_FIRST_CHUNK:])])
        return in_chunks(points)

    return spread


def best_of(
    function: Batched, region: Region, starts: Sequence[Array], what: str, span: tuple[float, float]
) -> Generator[Step, None, tuple[Maximum, list[float]]]:
    """The highest maximum, examined, and the height that each search reached. Progress crosses `span`."""
    found: list[Maximum] = []
    for number, start in enumerate(starts):
        climbing, iteration = search(function, region, start), 0
        label = f"Search {number + 1} of {len(starts)} · " * (len(starts) > 1) + what
        try:
            while True:
                height, iteration = next(climbing), iteration + 1
                share = (number + iteration / (iteration + 2 * len(start))) / len(starts)
                yield Step(span[0] + share * (span[1] - span[0]), f"{label} {height:,.3f}")
        except StopIteration as end:
            found.append(end.value)
    heights = [each.height for each in found]
    # Of searches that end level, the earliest is kept, as it began where the user did.
    best = next(each for each in found if each.height >= max(heights) - 1e-6)
    return examine(function, region, best), heights


def boundary_report(problem: Problem, found: Maximum, what: str) -> tuple[list[str], list[str]]:
    """The limits at which a maximum lies, and warnings about it."""
    names, region = problem.names, problem.region
    limits = [
        f"{names[i]} = {found.point[i]:.6g}, its {'lower' if _nearer_lower(region, found.point, i) else 'upper'} bound"
        for i in found.at_bound
    ]
    limits += [f"{problem.constraints[0][c]} binds" for c in found.binding]
    if found.at_cliff:
        edge = "a likelihood" if problem.simultaneous else "a unique stable solution"
        limits.append(
            f"a tiny change in {listing((names[i] for i in found.at_cliff), 'or')} leaves no {edge[2:]}"
        )
    warnings = [f"{what} lies on a boundary: {'; '.join(limits)}."] * bool(limits)
    if not found.converged:
        warnings.append(f"{what} was still rising when the search stopped; there may be none without bounds.")
    return limits, warnings


def _nearer_lower(region: Region, point: Array, i: int) -> bool:
    return bool(point[i] - region.lower[i] < region.upper[i] - point[i])


def allowed_draws(problem: Problem, scatter: Scatter) -> Resampler:
    """Draws are kept if they meet the bounds and constraints, and give the data a likelihood."""

    def draw(count: int, random: np.random.Generator, workers: Workers) -> Array:
        region, function = problem.region, shared_out(problem.log_likelihood, workers)
        kept = np.empty((0, len(problem.names)))
        for _ in range(_MOST_TRIED * count // _BATCH):
            workers.check()
            points = scatter(_BATCH, random)
            points = points[((points >= region.lower) & (points <= region.upper)).all(axis=1)]
            allowed = (region.slacks(points) >= 0).all(axis=1) & (function(points) > -np.inf)
            if len(kept := np.vstack([kept, points[allowed]])) >= count:
                return kept[:count]
        return kept[:0]

    return draw


def held_by(problem: Problem, found: Maximum) -> tuple[int, ...]:
    """The parameters whose estimates are not asymptotically normal, as a limit holds them."""
    normals = problem.region.normals(found.point, found.scales)[list(found.binding)]
    return tuple(sorted({*found.at_bound, *found.at_cliff, *np.flatnonzero(normals.any(axis=0)).tolist()}))

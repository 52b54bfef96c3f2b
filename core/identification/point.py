"""What the schemes that identify a point share: each reduced-form draw has one impact matrix, and one weight."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError, unknown
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.sample import Gatherer, Sample, StructuralDraws, chunk_size
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.shapes import Mark
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

_NOTABLE_FAILURES = 0.01


class Solved(NamedTuple):
    drawn: ReducedDraws
    impact: Array  # NaN for draws that have none
    details: Array | None = None  # [draw, …], kept for the scheme's own outputs


@dataclass(frozen=True, eq=False)
class Solver:
    """A scheme applied to one reduced form. `draw` is for a scheme that must make the draws itself."""

    solve: Callable[[ReducedDraws], Solved]
    summary: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    draw: Callable[[np.random.Generator, int], Solved] | None = None
    most: int = 1000  # draws in a chunk, which must be short enough for Stop to feel immediate

    def findings(self, solved: float) -> dict[str, Any]:
        """The summary, given the share of draws that have a solution."""
        summary = {"identification": "point", **self.summary} | ({"acceptance": solved} if solved < 1 else {})
        warnings = list(self.warnings)
        if 1 - solved > _NOTABLE_FAILURES:
            warnings.append(
                f"In {1 - solved:.0%} of the draws the scheme has no solution. The bands leave those out."
            )
        return summary | {"warnings": warnings} if warnings else summary


@dataclass(frozen=True, eq=False, kw_only=True)
class PointScheme:
    history: History
    shocks: tuple[str, ...]
    notes: tuple[str, ...]
    marks: Mapping[str, tuple[Mark, ...]] = field(default_factory=dict)
    long_run: bool = False
    assumptions: Assumptions | None = None

    def solver(self, reduced: ReducedForm, workers: Workers) -> Solver:
        raise NotImplementedError

    def sample(self, reduced: ReducedForm, draws: int, seed: int, workers: Workers) -> Iterator[Sample]:
        solver = self.solver(reduced, workers)
        size = max(1, min(chunk_size(self.history), solver.most, draws))

        def chunk(number: int) -> Solved:
            random = stream(seed, "draws", number)
            return solver.draw(random, size) if solver.draw else solver.solve(reduced.draw(random, size))

        kept = _Kept(Gatherer(self.history, draws + (reduced.point is not None)))
        if reduced.point is not None:
            if not kept.add(solver.solve(reduced.point), -np.inf):
                raise InputError("At these estimates, the scheme has no solution.", "scheme")
            yield kept.sample(solver.findings(1.0))

        numbers, solved, tried = count(), 0, 0
        while solved < draws:
            for found in workers.map(chunk, [next(numbers) for _ in range(0, draws - solved, size)]):
                solved, tried = solved + kept.add(found, 0.0), tried + size
                if solved + 20 < tried / 4:
                    raise InputError(
                        f"The scheme has a solution in only {solved} of {tried} draws.", "scheme"
                    )
                yield kept.sample(solver.findings(solved / tried))


@dataclass(eq=False)
class _Kept:
    """The draws that have a solution, each with its details."""

    gatherer: Gatherer
    details: Array | None = None

    def add(self, found: Solved, log_weight: float) -> int:
        drawn, impact, details = found
        solved = np.isfinite(impact).all(axis=(1, 2))
        keep, first = slice(None) if solved.all() else solved, self.gatherer.count
        weights = np.full(solved.sum(), log_weight)
        self.gatherer.add(
            StructuralDraws(drawn.coefficients[keep], impact[keep], weights, drawn.component[keep])
        )
        if details is not None:
            if self.details is None:
                self.details = np.empty((self.gatherer.wanted, *details.shape[1:]))
            self.details[first : self.gatherer.count] = details[keep][: self.gatherer.count - first]
        return len(weights)

    def sample(self, summary: Mapping[str, Any]) -> Sample:
        details = None if self.details is None else self.details[: self.gatherer.count]
        return replace(self.gatherer.sample(**summary), details=details)


def centre(reduced: ReducedForm, history: History) -> ReducedDraws:
    """The point estimate or, as a single draw, the posterior mean. It does not depend on the study's seed."""
    if reduced.point is not None:
        return reduced.point
    drawn = reduced.draw(stream(0, "centre"), chunk_size(history))
    covariance = (drawn.root @ drawn.root.mT).mean(axis=0, keepdims=True)
    return ReducedDraws(
        drawn.coefficients.mean(axis=0, keepdims=True), np.linalg.cholesky(covariance), drawn.component[:1]
    )


def lower_triangular_rotation(rows: Array) -> Array:
    """For [draws, m, n], the orthogonal Q that makes `rows @ Q` lower triangular with a positive diagonal."""
    q, triangle = np.linalg.qr(rows.mT, mode="complete")
    q[:, :, : rows.shape[1]] *= np.where(np.diagonal(triangle, axis1=1, axis2=2) < 0, -1.0, 1.0)[:, None]
    return q


def positions(names: Sequence[str], history: History, key: str) -> list[int]:
    """Where the variables that a setting lists stand in the model."""
    variables = history.variables.names
    for position, name in enumerate(names):
        if name not in variables:
            raise InputError(unknown("variable", name, variables), key, position)
        if name in names[:position]:
            raise InputError(f"'{name}' is listed twice.", key, position)
    return [variables.index(name) for name in names]


def shock_names(renamed: Mapping[str, str], variables: Sequence[str]) -> tuple[str, ...]:
    """One shock for each of `variables`, under its name unless renamed."""
    names = tuple(renamed.get(variable, variable) for variable in variables)
    for variable, name in renamed.items():
        if variable not in variables:
            raise InputError(unknown("shock for", variable, variables), "names", variable)
        if not name.strip() or names.count(name) > 1:
            raise InputError("Each shock needs a name of its own.", "names", variable)
    return names

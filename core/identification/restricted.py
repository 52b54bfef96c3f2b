"""Identification by sign, zero and narrative restrictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, count

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError
from wold.core.identification.restrictions import Cell, Pattern, read_patterns
from wold.core.identification.rotations import Tests, propose
from wold.core.identification.sample import Gatherer, Sample, StructuralDraws, chunk_size
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.shapes import Mark
from wold.core.var.conjugate import Posterior
from wold.core.var.reduced_form import ReducedForm

_PROPOSALS_PER_DRAW = 20
_LOWEST_PASS_RATE = 1e-5


@dataclass(frozen=True, eq=False)
class Restricted:
    history: History
    shocks: tuple[str, ...]
    tests: Tests
    flips: int  # shocks whose stated signs let the sampler choose between a column and its negative
    notes: tuple[str, ...]
    marks: Mapping[str, tuple[Mark, ...]]

    def sample(self, reduced: ReducedForm, draws: int, seed: int, workers: Workers) -> Iterator[Sample]:
        assert isinstance(reduced, Posterior)
        size = chunk_size(self.history)
        zeros = np.empty_like(self.tests.zeros)
        zeros[self.tests.column[: len(zeros)]] = self.tests.zeros

        def chunk(number: int) -> tuple[StructuralDraws, int]:
            out = StructuralDraws.empty(size, *reduced.mean.shape[1:])
            accepted, proposed = propose(
                stream(seed, "draws", number),
                reduced.mean,
                reduced.row_root,
                reduced.scale_root,
                reduced.degrees,
                self.history.lags,
                self.tests,
                size * _PROPOSALS_PER_DRAW,
                *out.arrays,
            )
            out = out.head(accepted)
            out.log_weight[:] += _log_jacobian(out.impact, zeros)
            return out, proposed

        gatherer, passed, tried = Gatherer(self.history, draws), 0, 0
        for accepted, proposed in workers.map(chunk, count()):
            passed, tried = passed + len(accepted), tried + proposed
            if passed + 20 < _LOWEST_PASS_RATE * tried:
                raise InputError(
                    f"Only {passed} of {tried:,} rotations satisfied the restrictions.", "restrictions"
                )
            gatherer.add(accepted)
            yield gatherer.sample(acceptance=passed / tried / 2**self.flips)
            if gatherer.done == 1:
                return


def _log_jacobian(impact: Array, zeros: Indices) -> Array | float:
    """½ log det(J J') for zeros on impact."""
    shocks, variables = np.nonzero(zeros)
    if not len(shocks):
        return 0.0
    rows, columns = impact[:, variables], impact[:, :, shocks]
    gram = np.einsum("dri,dsi->drs", rows, rows) * np.einsum("dir,dis->drs", columns, columns)
    return 0.5 * np.linalg.slogdet(gram)[1]


def restricted_scheme(history: History, shocks: tuple[str, ...], texts: tuple[str, ...]) -> Restricted:
    patterns = dict(zip(shocks, read_patterns(texts, history, shocks), strict=True))
    notes = [
        f"'{name}' has no restrictions, so it stays unidentified." for name in shocks if not patterns[name]
    ]
    patterns = {name: pattern for name, pattern in patterns.items() if pattern}
    notes += _check_distinct(patterns)
    marks, flips = _marks(patterns, history), sum(any(pattern.values()) for pattern in patterns.values())
    order = sorted(patterns, key=lambda name: -_zeros(patterns[name]))
    n = len(history.variables)
    for position, name in enumerate(order):
        pattern = patterns[name]
        if _zeros(pattern) > n - 1 - position:
            raise InputError(
                f"'{name}' has {_zeros(pattern)} zeros, but can have at most {n - 1 - position}: with {n} variables "
                f"one shock may have {n - 1}, the next {max(n - 2, 0)}, and so on.",
                "restrictions",
            )
        if not any(pattern.values()):
            free = next(i for i in range(n) if Cell("response", i, 0) not in pattern)
            pattern[Cell("response", free, 0)] = 1
            notes.append(
                f"'{name}' has no sign, so it is taken to raise {history.variables.names[free]} on impact."
            )
    column = np.array([*map(list(patterns).index, order), *range(len(order), n)], np.int64)
    tests = _tests([patterns[name] for name in order], history, column)
    return Restricted(history, tuple(patterns), tests, flips, tuple(notes), marks)


def _zeros(pattern: Pattern) -> int:
    return list(pattern.values()).count(0)


def _check_distinct(patterns: dict[str, Pattern]) -> list[str]:
    notes = []
    for (one, a), (other, b) in combinations(patterns.items(), 2):
        if a == b or a == {cell: -sign for cell, sign in b.items()}:
            raise InputError(
                f"The restrictions cannot tell '{one}' from '{other}'. Add one on which they differ.",
                "restrictions",
            )
        shared = [(a[cell], b[cell]) for cell in a.keys() & b.keys()]
        if {1, -1} - {x * y for x, y in shared} and _zeros(a) == _zeros(b) == sum(
            x == y == 0 for x, y in shared
        ):
            notes.append(f"One shock could satisfy the restrictions on both '{one}' and '{other}'.")
    return notes


def _tests(patterns: list[Pattern], history: History, column: Indices) -> Tests:
    cells = [(j, cell, sign) for j, pattern in enumerate(patterns) for cell, sign in pattern.items()]
    last = max((cell.step for _, cell, _ in cells if cell.function == "response"), default=0)
    rows = sorted({cell.step for _, cell, _ in cells if cell.function == "shock"})
    zeros = np.zeros((len(patterns), len(column)), np.int64)
    responses, coefficients = np.zeros((last + 1, *zeros.shape), np.int64), np.zeros_like(zeros)
    events = np.zeros((len(rows), len(patterns)), np.int64)
    for j, cell, sign in cells:
        if cell.function == "shock":
            events[rows.index(cell.step), j] = sign
        elif cell.function == "coefficient":
            coefficients[j, cell.variable] = sign
        elif sign:
            responses[cell.step, j, cell.variable] = sign
        else:
            zeros[j, cell.variable] = 1
    return Tests(
        zeros, responses, coefficients, events, history.y[rows].copy(), history.x[rows].copy(), column
    )


def _marks(patterns: dict[str, Pattern], history: History) -> dict[str, tuple[Mark, ...]]:
    cells = [(name, cell) for name, pattern in patterns.items() for cell in pattern]
    names, first = history.variables.names, history.first
    return {
        "response": tuple(
            Mark((names[c.variable], s), c.step, c.step) for s, c in cells if c.function == "response"
        ),
        "shock": tuple(Mark((s,), first + c.step, first + c.step) for s, c in cells if c.function == "shock"),
    }

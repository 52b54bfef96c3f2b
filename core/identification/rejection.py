"""Propose `(A, Σ, Q)` afresh and keep what passes, a chunk at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial

import numpy as np

from wold.core.identification.assumptions import Assumptions
from wold.core.identification.forms import Drawn, form_of
from wold.core.identification.restrictions import Cell, Restriction
from wold.core.identification.rotations import Tests, propose
from wold.core.identification.sample import StructuralDraws, chunk_size
from wold.core.identification.structure import Formula, Structure
from wold.core.numerics.arrays import Indices
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.conjugate import Posterior
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

_PROPOSALS_PER_DRAW = 20
_MOST_ROTATIONS = 200
# Pass rates at which rejection takes about twice as long as the tight sampler for an effective draw.
_SLOWEST_COMPILED, _SLOWEST_TAPED = 1e-3, 2.5e-3


@dataclass(frozen=True, eq=False)
class Batch:
    draws: StructuralDraws
    proposed: int
    family: Indices | None = None  # draws that share a reduced form


@dataclass(frozen=True, eq=False)
class Proposer:
    batch: Callable[[np.random.Generator], Batch]
    tries: float  # how many blind proposals one stands for, as it may negate and exchange columns
    slowest: float  # the pass rate, with those choices, below which rejection is too slow


def is_plain(restriction: Restriction) -> bool:
    """Whether the compiled sampler tests it, or builds it in."""
    term = restriction.terms[0]
    if restriction.sign == 0:
        return term.function == "response" and term.steps == range(1)
    return restriction.sign is not None and term.function != "cumulative" and not term.long_run


def choose_proposer(assumptions: Assumptions, reduced: ReducedForm, seed: int, workers: Workers) -> Proposer:
    if isinstance(reduced, Posterior) and all(is_plain(r) for r in assumptions.restrictions if r.sign == 0):
        return _compiled(assumptions, reduced)
    return _taped(assumptions, reduced, seed, workers)


def failure_formula(structure: Structure, restrictions: list[Restriction]) -> Formula:
    """Zero where all these restrictions hold."""
    margins = structure.tape.join([structure.margins(restriction) for restriction in restrictions])
    return Formula(structure, margins.shortfall().sum()[None])


def _compiled(assumptions: Assumptions, posterior: Posterior) -> Proposer:
    """Plain signs stop most proposals early; the tape sees only those that pass them."""
    history, restrictions = assumptions.history, assumptions.restrictions
    plain = assumptions.only(i for i, restriction in enumerate(restrictions) if is_plain(restriction))
    tests, size = _tests(plain, assumptions.normalised), chunk_size(history)
    failure = None
    if others := [restriction for restriction in restrictions if not is_plain(restriction)]:
        failure = failure_formula(Structure(assumptions, Drawn(history, posterior, rotated=True)), others)

    def batch(random: np.random.Generator) -> Batch:
        out = StructuralDraws.empty(size, *posterior.mean.shape[1:])
        accepted, proposed = propose(
            random,
            posterior.mean,
            posterior.row_root,
            posterior.scale_root,
            posterior.degrees,
            history.lags,
            tests,
            size * _PROPOSALS_PER_DRAW,
            *out.arrays,
        )
        out = out.take(slice(accepted))
        if failure and accepted:
            drawn = ReducedDraws(out.coefficients, out.impact, out.component)
            out = out.take(np.flatnonzero(failure(drawn, np.empty((accepted, 0)), np.arange(accepted)) == 0))
        return Batch(out, proposed)

    flips = sum(any(pattern.values()) for pattern in plain.patterns)
    return Proposer(batch, 2**flips * factorial(tests.rivals.sum()), _SLOWEST_COMPILED)


def _tests(plain: Assumptions, normalised: dict[int, Cell]) -> Tests:
    history, order = plain.history, plain.order
    cells = [(shock, cell, 1) for shock, cell in normalised.items()]
    cells += [(shock, *item) for shock, pattern in enumerate(plain.patterns) for item in pattern.items()]
    last = max((cell.step for _, cell, _ in cells if cell.function == "response"), default=0)
    rows = sorted({cell.step for _, cell, _ in cells if cell.function == "shock"})
    zeros = np.zeros((len(plain.shocks), len(order)), np.int64)
    responses, coefficients = np.zeros((last + 1, *zeros.shape), np.int64), np.zeros_like(zeros)
    events = np.zeros((len(rows), len(zeros)), np.int64)
    for shock, cell, sign in cells:
        j = order.index(shock)
        if cell.function == "shock":
            events[rows.index(cell.step), j] = sign
        elif cell.function == "coefficient":
            coefficients[j, cell.variable] = sign
        elif sign:
            responses[cell.step, j, cell.variable] = sign
        else:
            zeros[j, cell.variable] = 1
    y, x = history.y[rows].copy(), history.x[rows].copy()
    return Tests(
        zeros, responses, coefficients, events, y, x, np.array(order, np.int64), _rivals(responses[0], zeros)
    )


def _rivals(signs: Indices, zeros: Indices) -> Indices:
    """The largest group found of shocks that, two by two, agree on one sign and disagree on another."""
    products = signs[:, None] * signs
    exclusive = products.max(axis=2) - products.min(axis=2) == 2
    rivals = np.zeros(len(signs), bool)
    for j in np.argsort(-exclusive.sum(axis=1), kind="stable"):
        rivals[j] = not zeros[j].any() and exclusive[j, rivals].all()
    return rivals.astype(np.int64)


def _taped(assumptions: Assumptions, reduced: ReducedForm, seed: int, workers: Workers) -> Proposer:
    structure = Structure(assumptions, form_of(assumptions.history, reduced), turned=True)
    failure, size = (
        failure_formula(structure, list(assumptions.restrictions)),
        chunk_size(assumptions.history),
    )
    assert structure.outputs  # written now, as threads may only read the tape
    costly = isinstance(structure.form, Drawn)

    def batch(random: np.random.Generator, size: int, rotations: int) -> Batch:
        source, rows = structure.form.source(random, size)
        row = np.arange(size * rotations) % size if costly else random.integers(rows, size=size * rotations)
        parts, families = [], []
        for block in blocks(len(row), min(failure.batch, 4 * size)):
            workers.check()
            state = failure.fresh(random, block.stop - block.start)
            passed = failure(source, state, row[block])[:, 0] == 0
            families.append(row[block][passed])
            parts.append(structure.complete(random, source, failure, state[passed], families[-1]))
        return Batch(StructuralDraws.joined(parts), len(row), np.concatenate(families) if costly else None)

    rotations = 1
    if costly and not assumptions.exact:
        # A bootstrap replication costs far more than a rotation. Trying the same number of rotations on each,
        # and keeping all that pass, has the same target as drawing both afresh.
        pilot = batch(stream(seed, "pilot"), min(size, 32), 128)
        rotations = int(np.clip(0.5 * pilot.proposed / (len(pilot.draws) + 1), 1, _MOST_ROTATIONS))
    return Proposer(lambda random: batch(random, size, rotations), 2**structure.flips, _SLOWEST_TAPED)

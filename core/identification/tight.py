"""Sample a set that is too small for rejection, with independent populations until their draws are worth enough."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wold.core.dynamics.recursion import propagate
from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.convergence import effective_draws, r_hat, rank_scores
from wold.core.identification.diagnosis import check_feasible, refuse, suspects_of
from wold.core.identification.forms import Drawn, form_of
from wold.core.identification.population import Effort, Population, Walk
from wold.core.identification.sample import Gatherer, Sample, StructuralDraws, chunk_size, most_draws
from wold.core.identification.structure import Structure
from wold.core.identification.weights import Weigher
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.numerics.quantiles import effective_size
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

FEWEST_DRAWS = 1000
MOST_R_HAT = 1.05
_LARGEST_POPULATION = 2048
_MOST_POPULATIONS = 7
_FEWEST_EFFECTIVE = 100
_SETTLING = 14  # times a stage's mixing, before each draw that is kept
_WATCHED_HORIZONS = [0, 4, 12]


def tight_samples(
    assumptions: Assumptions,
    reduced: ReducedForm,
    draws: int,
    point: StructuralDraws | None,
    summary: dict[str, Any],
    seed: int,
    workers: Workers,
) -> Iterator[Sample]:
    history, draws = assumptions.history, max(draws, FEWEST_DRAWS)
    gatherer, weigher = Gatherer(history, draws, point), Weigher(assumptions, reduced)
    structure = Structure(assumptions, form_of(history, reduced), turned=True)
    if isinstance(structure.form, Drawn):
        drawn: list[ReducedDraws] = []
        for part in _drawn_table(reduced, assumptions, draws, seed, workers):
            drawn.append(part)
            yield gatherer.waiting("Few draws pass: drawing reduced forms")
        parts = zip(*((d.coefficients, d.root, d.component) for d in drawn), strict=True)
        source: Any = ReducedDraws(*map(np.concatenate, parts))
        rows = len(source.root)
    else:
        source, rows = structure.form.source(stream(seed, "table"), 1)
    for status in check_feasible(assumptions, reduced, (source, rows), seed, workers):
        yield gatherer.waiting(status)
    walk = Walk(structure, source, rows, stream(seed, "spreads"))
    assert structure.outputs  # written now, as threads may only read the tape

    each = -(-draws // (2 * _LARGEST_POPULATION))
    effort = Effort(LANES * -(-draws // (2 * each * LANES)), keep=0.4, mixing=0.15, most_moves=100)
    labels: list[Indices] = []
    probabilities, sizes = list[float](), list[int]()
    summary = summary | {"sampler": "tight"}
    for number in range(_MOST_POPULATIONS):
        population = Population(walk, effort, seed, f"population {number}", workers)
        for _ in population.descend():
            odds = np.exp(population.log_probability) / 2**structure.flips
            yield gatherer.waiting(f"Tight restrictions: population {number + 1}, odds {odds:.0e}", **summary)
        if not population.inside:
            refuse(assumptions, suspects_of(population)[:12], reduced, seed, workers)
        for _ in range(each):
            population.move(_SETTLING * effort.mixing)
            before = gatherer.count
            gatherer.add(_complete(population, weigher, workers))
            label = [np.full(effort.size, number), sum(sizes) + population.ancestor, population.row]
            labels.append(np.array(label)[:, : gatherer.count - before])
        probabilities.append(np.exp(population.log_probability) / 2**structure.flips)
        sizes.append(effort.size)
        gatherer.ceiling, agreement = _assess(
            gatherer.sample().draws.take(slice(int(point is not None), None)),
            np.hstack(labels),
            walk,
            workers,
        )
        summary |= {
            "acceptance": float(np.average(probabilities, weights=sizes)),
            "populations": number + 1,
            "r_hat": round(agreement, 4),
        }
        if number:
            if gatherer.done == 1 and agreement < MOST_R_HAT:
                yield gatherer.sample(**summary)
                return
            effort = replace(
                effort,
                size=2 * effort.size,
                mixing=1.3 * effort.mixing,
                most_moves=int(1.3 * effort.most_moves),
            )
    if gatherer.effective < _FEWEST_EFFECTIVE or agreement >= MOST_R_HAT:
        raise InputError(
            f"The restrictions leave a set that is too hard to explore: {gatherer.count:,} draws are worth only "
            f"{gatherer.effective:,.0f}, and R-hat is {agreement:.2f}. Loosen the narrowest bounds, or ask for more "
            "draws.",
            "restrictions",
        )
    warning = f"The {gatherer.count:,} draws are worth only {gatherer.effective:,.0f}. Ask for more draws."
    summary["warnings"] = [*summary.get("warnings", ()), warning]
    yield replace(gatherer.sample(**summary), done=1.0)


def _drawn_table(
    reduced: ReducedForm, assumptions: Assumptions, draws: int, seed: int, workers: Workers
) -> Iterator[ReducedDraws]:
    """A reduced form that can only be drawn from is replaced by a large sample of it."""
    rows = min(4 * draws, most_draws(assumptions.history) // 8)
    return workers.map(
        lambda block: reduced.draw(stream(seed, "table", block.start), block.stop - block.start),
        blocks(rows, chunk_size(assumptions.history)),
    )


def _complete(population: Population, weigher: Weigher, workers: Workers) -> StructuralDraws:
    walk = population.walk

    def chunk(task: tuple[slice, np.random.Generator]) -> StructuralDraws:
        block, random = task
        draws = walk.structure.complete(
            random, walk.source, walk.formula, population.state[block], population.row[block]
        )
        weigher.weigh(random, draws, workers)
        return draws

    size = chunk_size(walk.structure.form.history)
    tasks = [(block, population.new_stream()) for block in blocks(population.effort.size, size)]
    return StructuralDraws.joined(list(workers.map(chunk, tasks)))


def _assess(draws: StructuralDraws, labels: Indices, walk: Walk, workers: Workers) -> tuple[float, float]:
    """The effective sample size and R-hat, judged on every response to the identified shocks at three horizons."""
    assumptions, (population, ancestor, row) = walk.structure.assumptions, labels
    shares = np.exp(draws.log_weight - draws.log_weight.max())
    shares /= shares.sum()
    effective, agreement = np.inf, 1.0
    for shock in range(len(assumptions.shocks)):
        impulse, periods = draws.impact[:, :, shock].T[None], _WATCHED_HORIZONS[-1] + 1
        paths: Array = propagate(draws.coefficients, assumptions.history.lags, impulse, periods, workers)
        scores = rank_scores(paths[_WATCHED_HORIZONS].reshape(-1, len(draws)), shares)
        effective = min(effective, effective_draws(scores, shares, ancestor))
        agreement = max(agreement, r_hat(scores, shares, population))
    if isinstance(walk.structure.form, Drawn):
        effective = min(effective, effective_size(np.bincount(row, shares).astype(float)))
    return effective, agreement

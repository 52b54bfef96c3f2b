"""Sample a set that is too small for rejection, with independent populations until their draws are worth enough."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wold.core.dynamics.recursion import propagate
from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.convergence import band_scores, effective_draws, r_hat
from wold.core.identification.diagnosis import Search, give_up
from wold.core.identification.forms import Drawn, form_of
from wold.core.identification.population import Effort, Population, Walk
from wold.core.identification.sample import (
    FEWEST_EFFECTIVE,
    Gatherer,
    Sample,
    StructuralDraws,
    chunk_size,
    most_draws,
)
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
_UNEVEN = 0.1  # the share of the draws that their weights alone leave effective
_WORK_PER_DRAW = 5e7  # multiplications, or about 4 ms, after which such weights get no larger populations
_SETTLING = 20  # times a stage's mixing, before each draw that is kept
_WATCHED_HORIZONS = [0, 4, 12]


class TightSampler:
    """`summary` holds what is already known of the identification."""

    def __init__(
        self,
        assumptions: Assumptions,
        reduced: ReducedForm,
        summary: dict[str, Any],
        seed: int,
        workers: Workers,
    ) -> None:
        self.assumptions, self.reduced, self.seed, self.workers = assumptions, reduced, seed, workers
        self.summary = summary | {"sampler": "tight"}

    def samples(self, draws: int, point: StructuralDraws | None) -> Iterator[Sample]:
        assumptions, seed, workers = self.assumptions, self.seed, self.workers
        draws = max(draws, min(FEWEST_DRAWS, most_draws(assumptions.history)))
        gatherer = Gatherer(assumptions.history, draws, point)
        weigher = Weigher(assumptions, self.reduced, draws)
        walk, depth = yield from self._prepare(gatherer, draws)
        each = -(-draws // (2 * _LARGEST_POPULATION))
        effort = Effort(LANES * -(-draws // (2 * each * LANES)), keep=0.4, mixing=0.15, most_moves=100)
        labels: list[Indices] = []
        number, carried, agreement, work = 0, 0, np.inf, 0.0
        credits: list[Array] = []
        for attempt in range(_MOST_POPULATIONS):
            population = Population(walk, effort, seed, f"population {attempt}", workers)
            for _ in population.descend():
                share, done = min(population.log_probability / depth, 1.0), gatherer.done
                status = f"Tight restrictions: population {attempt + 1} is {share:.0%} of the way in"
                yield replace(
                    gatherer.waiting(status, **self.summary), done=min(done + share * (1 - done) / 3, 0.99)
                )
            carried += effort.size
            credits.append(population.credits() / 2**walk.structure.flips)
            if population.inside:
                for _ in range(each):
                    population.move(_SETTLING * effort.mixing)
                    before = gatherer.count
                    gatherer.add(_complete(population, weigher, workers))
                    label = [np.full(effort.size, number), carried - population.ancestor, population.row]
                    labels.append(np.array(label)[:, : gatherer.count - before])
                kept = gatherer.sample().draws.take(slice(int(point is not None), None))
                gatherer.ceiling, agreement = _assess(kept, np.hstack(labels), walk, workers)
                number, depth = number + 1, min(population.log_probability, -1.0)
                self.summary |= {
                    "acceptance": float(np.concatenate(credits).mean()),
                    "acceptance_error": float(np.concatenate(credits).std() / np.sqrt(carried)),
                    "populations": number,
                    "r_hat": round(agreement, 4),
                }
                if number > 1 and gatherer.done == 1 and agreement < MOST_R_HAT:
                    yield gatherer.sample(**self.summary)
                    return
            elif not number:
                give_up(population, self.reduced, seed, workers)
            work += population.work
            if number > 1 and work > _WORK_PER_DRAW * draws and gatherer.done < 0.5 and _uneven(gatherer):
                break
            effort = effort.raised() if attempt else effort
        yield self._short_of_target(gatherer, agreement if number > 1 else np.inf)

    def _prepare(self, gatherer: Gatherer, draws: int) -> Generator[Sample, None, tuple[Walk, float]]:
        """The walk, and a rough log probability of the restrictions, by which to report progress."""
        history, reduced, seed = self.assumptions.history, self.reduced, self.seed
        structure = Structure(self.assumptions, form_of(history, reduced), turned=True)
        if isinstance(structure.form, Drawn):
            # A reduced form that can only be drawn from is replaced by a large sample of it.
            rows, parts = min(4 * draws, most_draws(history) // 8), []
            for part in self.workers.map(
                lambda block: reduced.draw(stream(seed, "table", block.start), block.stop - block.start),
                blocks(rows, chunk_size(history)),
            ):
                parts.append((part.coefficients, part.root, part.component))
                yield gatherer.waiting("Few draws pass: drawing reduced forms")
            source: Any = ReducedDraws(*map(np.concatenate, zip(*parts, strict=True)))
        else:
            source, rows = structure.form.source(stream(seed, "table"), 1)
        search = Search(self.assumptions, reduced, source, rows, seed, self.workers)
        yield gatherer.waiting("Few draws pass: checking that some can")
        scout = search.scout()
        if not scout.arrived:
            yield gatherer.waiting("No draw passes: looking for the restrictions that conflict")
            search.raise_conflict(scout)
        assert structure.outputs  # written now, as threads may only read the tape
        return Walk(structure, source, rows, stream(seed, "spreads")), scout.log_probability - 3

    def _short_of_target(self, gatherer: Gatherer, agreement: float) -> Sample:
        if gatherer.effective < FEWEST_EFFECTIVE and _uneven(gatherer):
            raise gatherer.too_uneven()
        worth = f"{gatherer.count:,} draws are worth only {gatherer.effective:,.0f}"
        if gatherer.effective < FEWEST_EFFECTIVE or agreement >= MOST_R_HAT:
            raise InputError(
                f"The restrictions leave a set that is too hard to explore: {worth}, and R-hat is {agreement:.2f}. "
                "Loosen the narrowest bounds, or ask for more draws.",
                "restrictions",
            )
        return gatherer.cut_short(**self.summary)


def _uneven(gatherer: Gatherer) -> bool:
    logs = gatherer.sample().draws.log_weight
    return effective_size(np.exp(logs - logs.max())) < _UNEVEN * len(logs)


def _complete(population: Population, weigher: Weigher, workers: Workers) -> StructuralDraws:
    walk = population.walk

    def chunk(task: tuple[slice, np.random.Generator]) -> tuple[StructuralDraws, Array]:
        block, random = task
        draws = walk.structure.complete(
            random, walk.source, walk.formula, population.state[block], population.row[block]
        )
        return draws, weigher.weigh(random, draws, workers)

    size = chunk_size(walk.structure.form.history)
    tasks = [(block, population.new_stream()) for block in blocks(population.effort.size, size)]
    parts = []
    for draws, work in workers.map(chunk, tasks):
        weigher.charge(work, len(draws))
        parts.append(draws)
    return StructuralDraws.joined(parts)


def _assess(draws: StructuralDraws, labels: Indices, walk: Walk, workers: Workers) -> tuple[float, float]:
    """The effective sample size and R-hat, judged on every response to the identified shocks at three horizons."""
    assumptions, (population, ancestor, row) = walk.structure.assumptions, labels
    shares = np.exp(draws.log_weight - draws.log_weight.max())
    shares /= shares.sum()
    effective, agreement = np.inf, 1.0
    for shock in range(len(assumptions.shocks)):
        impulse, periods = draws.impact[:, :, shock].T[None], _WATCHED_HORIZONS[-1] + 1
        paths: Array = propagate(draws.coefficients, assumptions.history.lags, impulse, periods, workers)
        for values in paths[_WATCHED_HORIZONS].swapaxes(0, 1):
            if len(scores := band_scores(values, shares, workers)):
                effective = min(effective, effective_draws(scores, shares, ancestor))
                agreement = max(agreement, r_hat(scores, shares, population))
    if isinstance(walk.structure.form, Drawn):
        effective = min(effective, effective_size(np.bincount(row, shares).astype(float)))
    return effective, agreement

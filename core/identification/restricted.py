"""Identification by sign, zero, size and narrative restrictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from wold.core.dynamics.terms import LONG_RUN
from wold.core.errors import InputError, listing
from wold.core.identification.assumptions import Assumptions, check_distinct, unidentified
from wold.core.identification.diagnosis import check_zeros
from wold.core.identification.forms import Drawn
from wold.core.identification.long_run import persistence_warnings
from wold.core.identification.rejection import Batch, choose_proposer, failure_formula, is_plain
from wold.core.identification.sample import NO_POINT, Gatherer, Sample, StructuralDraws
from wold.core.identification.structure import Structure
from wold.core.identification.tight import FEWEST_DRAWS, TightSampler
from wold.core.identification.weights import Weigher, check_scales
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.shapes import Mark
from wold.core.var.reduced_form import ReducedForm


@dataclass(frozen=True, eq=False)
class Restricted:
    assumptions: Assumptions
    notes: tuple[str, ...]
    marks: Mapping[str, tuple[Mark, ...]]
    slowest: float | None = None  # the pass rate at which to leave rejection, if not the usual one

    @property
    def shocks(self) -> tuple[str, ...]:
        return self.assumptions.shocks

    @property
    def long_run(self) -> bool:
        return self.assumptions.long_run

    def sample(self, reduced: ReducedForm, draws: int, seed: int, workers: Workers) -> Iterator[Sample]:
        assumptions = self.assumptions
        if _zeros_may_interfere(assumptions):
            check_zeros(assumptions, reduced)
        point = self._point(reduced)
        if not draws and not point:
            raise InputError("These restrictions give no single estimate, so they need some draws.", "draws")
        summary = {
            "identification": "point" if assumptions.exact else "set",
            **self._warnings(reduced, point),
        }
        gatherer, passed, tried = Gatherer(assumptions.history, draws, point), 0, 0
        if not draws:
            yield gatherer.sample(**summary)
            return
        proposer, weigher = (
            choose_proposer(assumptions, reduced, seed, workers),
            Weigher(assumptions, reduced, draws),
        )

        slowest = proposer.slowest if self.slowest is None else self.slowest

        def chunk(number: int) -> tuple[Batch, Array]:
            random = stream(seed, "draws", number)
            batch = proposer.batch(random)
            return batch, weigher.weigh(random, batch.draws, workers)

        for batch, work in workers.map(chunk, count()):
            weigher.charge(work, len(batch.draws))
            passed, tried = passed + len(batch.draws), tried + batch.proposed
            if passed + 2 * np.sqrt(passed) + 3 < slowest * tried and gatherer.done < 0.5:
                break
            gatherer.add(batch.draws, batch.family)
            found = {"acceptance": passed / tried / proposer.tries, "sampler": "rejection", **summary}
            # Uneven weights may at most double the longest run that even ones can have.
            if (
                gatherer.done < 0.5
                and gatherer.count >= draws
                and slowest * tried > 2 * max(draws, FEWEST_DRAWS)
            ):
                yield gatherer.cut_short(**found)
                return
            yield gatherer.sample(**found)
            if gatherer.done == 1:
                return
        yield from TightSampler(assumptions, reduced, summary, seed, workers).samples(draws, point)

    def _point(self, reduced: ReducedForm) -> StructuralDraws | None:
        """The point estimate, if the zeros pin one down and it satisfies the other restrictions."""
        if reduced.point is None or not self.assumptions.exact:
            return None
        structure = Structure(self.assumptions, Drawn(self.assumptions.history, reduced), turned=True)
        failure, random = failure_formula(structure, list(self.assumptions.restrictions)), stream(0, "point")
        state, row = failure.fresh(random, 1024), np.zeros(1024, np.int64)
        passed = np.flatnonzero(failure(reduced.point, state, row) == 0)[:1]
        return structure.complete(random, reduced.point, failure, state[passed], row[passed]) or None

    def _warnings(self, reduced: ReducedForm, point: StructuralDraws | None) -> dict[str, list[str]]:
        history, warnings = self.assumptions.history, []
        if self.assumptions.exact and reduced.point is not None and point is None:
            warnings.append(NO_POINT)
        if self.long_run:
            warnings += persistence_warnings(reduced, history)
        return {"warnings": warnings} if warnings else {}


def _zeros_may_interfere(assumptions: Assumptions) -> bool:
    """Zeros on impact cannot imply one another, nor a zero in another response or a shock."""
    return any(assumptions.zeros) and not all(
        is_plain(r) and r.terms[0].function != "coefficient" for r in assumptions.restrictions
    )


def restricted_scheme(assumptions: Assumptions) -> Restricted:
    named, variables = assumptions.shocks, assumptions.history.variables.names
    notes = [
        f"The zeros identify {listing(named)} as a point; the other restrictions rule out some reduced forms."
        if assumptions.exact
        else f"The restrictions identify a set for {listing(named)}: many models fit the data equally well."
    ]
    notes += [*unidentified(assumptions), *check_distinct(assumptions), *check_scales(assumptions)]
    for shock, cell in assumptions.normalised.items():
        when = "in the long run" if cell.step == LONG_RUN else "on impact"
        notes.append(
            f"'{named[shock]}' has no sign, so it is taken to raise {variables[cell.variable]} {when}."
        )
    return Restricted(assumptions, tuple(notes), assumptions.marks)

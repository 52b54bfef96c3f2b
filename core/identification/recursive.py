"""Recursive identification: a shock moves only its own and later variables on impact."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from wold.core.dynamics.history import History
from wold.core.identification.sample import Gatherer, Sample, StructuralDraws, chunk_size
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.results.shapes import Mark
from wold.core.var.reduced_form import ReducedDraws, ReducedForm


@dataclass(frozen=True, eq=False)
class Recursive:
    history: History
    shocks: tuple[str, ...]
    notes: tuple[str, ...] = ()
    marks: Mapping[str, tuple[Mark, ...]] = field(default_factory=dict)

    def sample(self, reduced: ReducedForm, draws: int, seed: int, workers: Workers) -> Iterator[Sample]:
        def chunk(block: slice) -> StructuralDraws:
            return _identified(
                reduced.draw(stream(seed, "draws", block.start), block.stop - block.start), 0.0
            )

        gatherer = Gatherer(self.history, draws + (reduced.point is not None))
        if reduced.point is not None:
            gatherer.add(_identified(reduced.point, -np.inf))
            yield gatherer.sample()
        for identified in workers.map(chunk, blocks(draws, chunk_size(self.history))):
            gatherer.add(identified)
            yield gatherer.sample()


def _identified(draws: ReducedDraws, log_weight: float) -> StructuralDraws:
    return StructuralDraws(
        draws.coefficients, draws.root, np.full(len(draws.root), log_weight), draws.component
    )

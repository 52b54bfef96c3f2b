"""A program with its data and its random numbers: a function from the estimated parameters to paths."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.nonlinear.kernel import recur
from wold.core.indirect.nonlinear.recursion import Program
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks, stream

MAX_NUMBERS = 30_000_000
_MAX_STEPS = 2_000_000
_WORK = 10_000_000  # operations in one call of the kernel, which Stop cannot interrupt
_MOST_LANES = 128


@dataclass(frozen=True, eq=False)
class Runner:
    program: Program
    sample: Sample
    values: Mapping[str, float]
    free: Sequence[str]
    simulations: int = 0  # with none, every shock is zero
    substeps: int = 1
    burn: int = 0
    anchored: bool = True
    periods: int = 0  # if not as many as the sample has
    seed: int = 0
    workers: Workers = field(default_factory=Workers)  # only for Stop

    def __post_init__(self) -> None:
        program = self.program
        outputs = len(program.code.tape.outputs) - 2 * len(program.code.anchors)
        numbers = self.simulations * max(self.steps * len(program.shocks), self.rows * outputs)
        if numbers > MAX_NUMBERS or self.steps > _MAX_STEPS:
            raise InputError(
                f"That is {numbers:,} numbers over {self.steps:,} steps, and the limits are {MAX_NUMBERS:,} and "
                f"{_MAX_STEPS:,}. Use fewer simulations, sub-steps or periods.",
                "simulations",
            )

    @property
    def rows(self) -> int:
        return self.periods or len(self.sample)

    @property
    def steps(self) -> int:
        return (self.rows + self.burn) * self.substeps

    def draws(self, batch: int) -> list[Array]:
        """Standard normal numbers [step, shock, lane] for each chunk of simulations."""
        shape = (self.steps, len(self.program.shocks))
        if not self.simulations:
            return [np.zeros((*shape, 1))]
        size = min(max(_WORK // (self.steps * (len(self.program.code.each) + 1)), 1), _MOST_LANES)
        rng, chunks = stream(self.seed, "nonlinear", batch), list[Array]()
        for lanes in blocks(self.simulations, size):
            self.workers.check()
            # Drawn a simulation at a time, so that its numbers do not depend on the size of the chunks.
            numbers = rng.standard_normal((lanes.stop - lanes.start, *shape))
            chunks.append(np.ascontiguousarray(numbers.transpose(1, 2, 0)))
        return chunks

    def chunks(self, point: Array, draws: Sequence[Array]) -> Iterator[Array]:
        """[output, row, simulation], a few simulations at a time."""
        values = {**self.values, **dict(zip(self.free, point.tolist(), strict=True))}
        parameters = np.array([values[name] for name in self.program.parameters], float)
        for chunk in draws:
            self.workers.check()
            yield recur(
                self.program.code, parameters, self._known, chunk, self.substeps, self.burn, self.anchored
            )

    def run(self, point: Array, draws: Sequence[Array]) -> Array:
        chunks = list(self.chunks(point, draws))
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=2)

    @cached_property
    def _known(self) -> Array:
        return self.sample.take(self.program.known)

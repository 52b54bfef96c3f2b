"""A program with its data: a function from the estimated parameters and random numbers to paths."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.draws import Draws
from wold.core.indirect.nonlinear.kernel import recur
from wold.core.indirect.nonlinear.recursion import Program
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

MAX_NUMBERS = 30_000_000
MAX_STEPS = 2_000_000
_WORK = 10_000_000  # operations in one call of the kernel, which Stop cannot interrupt
_MOST_LANES = 128


@dataclass(frozen=True, eq=False)
class Runner:
    program: Program
    sample: Sample
    values: Mapping[str, float]
    free: tuple[str, ...]
    substeps: int = 1
    burn: int = 0
    anchored: bool = True
    rough: bool = False  # the outputs jump as the free parameters move

    def draws(self, count: int, periods: int = 0, at_once: bool = True) -> Draws:
        """With a seed of zero, as long as the sample unless told. With a count of zero, every shock is zero."""
        code, periods = self.program.code, periods or len(self.sample)
        steps, outputs = self.steps(periods), len(code.tape.outputs) - 2 * len(code.anchors)
        width = min(max(_WORK // (steps * (len(code.each) + 1)), 1), _MOST_LANES)
        numbers = (count if at_once else min(count, width)) * max(
            steps * len(self.program.shocks), periods * outputs
        )
        if numbers > MAX_NUMBERS or steps > MAX_STEPS:
            raise InputError(
                f"That is {numbers:,} numbers over {steps:,} steps, and the limits are {MAX_NUMBERS:,} and "
                f"{MAX_STEPS:,}. Use fewer simulations, sub-steps or periods.",
                "simulations",
            )
        return Draws(0, "nonlinear", periods, count, width=width)

    def steps(self, periods: int) -> int:
        return (periods + self.burn) * self.substeps

    def chunk(self, point: Array, draws: Draws, chunk: int) -> Array:
        """[output, row, simulation]"""
        values = {**self.values, **dict(zip(self.free, point.tolist(), strict=True))}
        parameters = np.array([values[name] for name in self.program.parameters], float)
        shape = self.steps(draws.periods), len(self.program.shocks)
        numbers = draws.steps(chunk, *shape) if draws.count else np.zeros((*shape, 1))
        return recur(
            self.program.code, parameters, self._known, numbers, self.substeps, self.burn, self.anchored
        )

    def run(self, point: Array, draws: Draws, workers: Workers) -> Array:
        """All the chunks, on this thread."""
        chunks = []
        for chunk in range(len(draws.chunks) or 1):
            workers.check()
            chunks.append(self.chunk(point, draws, chunk))
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=2)

    @cached_property
    def _known(self) -> Array:
        return self.sample.take(self.program.known)

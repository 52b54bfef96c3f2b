"""Common random numbers: every model that is simulated with the same draws gets the same shocks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import blocks, stream
from wold.core.numerics.variates import normals

_DATES_A_CHUNK = 32_000  # over all its samples, so that a chunk stays in the second-level cache
_MOST_KEPT = 16_000_000  # random numbers; beyond this they are drawn again when needed


@dataclass(frozen=True, eq=False)
class Draws:
    """The random numbers of `count` samples, in chunks."""

    seed: int
    purpose: str
    periods: int
    count: int
    tails: float | None = None
    width: int = 0  # samples in a chunk, if the periods do not decide
    batch: int | None = None  # in a search, where each has numbers of its own
    sign: int = 1  # of the numbers for `steps`
    centres: Array | None = None  # [step, shock], added to those
    _kept: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def chunks(self) -> list[slice]:
        return blocks(
            self.count, self.width or LANES * min(max(_DATES_A_CHUNK // (self.periods * LANES), 1), 16)
        )

    @cached_property
    def opposite(self) -> Draws:
        return replace(self, sign=-self.sign)

    def seeded(self, seed: int) -> Draws:
        """A plan is made before there is a seed."""
        return replace(self, seed=seed)

    def other(self, purpose: object, count: int = 0) -> Draws:
        """Independent of these, for samples of the same kind."""
        return replace(self, purpose=f"{self.purpose} {purpose}", count=count or self.count)

    def dates(self, chunk: int, available: int) -> Indices:
        """[period, sample], each below `available`."""

        def draw(random: np.random.Generator, width: int) -> Indices:
            size = self.periods * width
            bits = random.bit_generator.random_raw(size // 2 + 1).view(np.uint32)
            return _scaled(bits[:size], available).reshape(self.periods, width)

        return self._drawn("dates", chunk, available, self.periods, draw)

    def shocks(self, chunk: int, size: int) -> tuple[Array, Indices]:
        """Rows of `size` shocks with unit variance, and the row of each period and sample."""

        def draw(random: np.random.Generator, width: int) -> tuple[Array, Indices]:
            shocks = normals(random, self.periods * width, size)
            if self.tails:  # one scale a date, so that crises strike all the shocks together
                shocks *= np.sqrt((self.tails - 2) / random.chisquare(self.tails, (len(shocks), 1)))
            return shocks, np.arange(len(shocks), dtype=np.int32).reshape(self.periods, width)

        return self._drawn("shocks", chunk, size, self.periods * size, draw)

    def starts(self, chunk: int, size: int) -> Array:
        """[state, sample]"""
        return self._drawn(
            "starts", chunk, size, size, lambda random, width: random.normal(size=(size, width))
        )

    def steps(self, chunk: int, steps: int, shocks: int) -> Array:
        """Standard normal numbers [step, shock, sample], drawn a sample at a time: more samples only add to them."""

        def draw() -> Array:
            random, span = (
                stream(self.seed, self.purpose, (self.batch or 0) + (chunk << 32)),
                self.chunks[chunk],
            )
            numbers = normals(random, span.stop - span.start, steps, shocks)
            numbers = np.multiply(numbers.transpose(1, 2, 0), self.sign, order="C")
            return numbers if self.centres is None else numbers + self.centres[..., None]

        return self._remembered((chunk, steps, shocks), steps * shocks, draw)

    def _drawn(
        self, kind: str, chunk: int, size: int, each: int, draw: Callable[[np.random.Generator, int], Any]
    ) -> Any:
        purpose = f"{self.purpose} {kind}" if self.batch is None else f"{self.purpose} {self.batch} {kind}"
        width = self.chunks[chunk].stop - self.chunks[chunk].start
        return self._remembered(
            (kind, chunk, size), each, lambda: draw(stream(self.seed, purpose, chunk), width)
        )

    def _remembered(self, key: object, each: int, draw: Callable[[], Any]) -> Any:
        if (found := self._kept.get(key)) is None:
            found = draw()
            if each * self.count <= _MOST_KEPT:
                self._kept[key] = found
        return found


@kernel
def _scaled(bits: Any, available: int) -> Indices:
    picks = np.empty(len(bits), np.int32)
    for i in range(len(bits)):
        picks[i] = (np.int64(bits[i]) * available) >> 32
    return picks

"""Average each observation's density over its shocks, with draws centred where that density is high.

An unusual observation owes its density to shocks far in a tail, which plain draws reach too seldom.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.indirect.draws import Draws
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

_PASSES = 3
_CLEAR = 2.0  # in squares: how far a move must stand above its own noise


@dataclass(frozen=True, eq=False)
class Averager:
    """The runner gives log densities. Draws come in opposite pairs about their centres; with none, shocks are zero."""

    runner: Runner
    draws: Draws

    def log_densities(self, point: Array, workers: Workers) -> Array:
        """With the leading term of the bias in the log of a mean removed."""
        if not (count := self.draws.count):
            return self.runner.run(point, self.draws, workers)[0, :, 0]
        top, weights, opposite = self._weights(point, workers)
        with np.errstate(all="ignore"):
            weights += opposite
            total, squared = weights.sum(axis=1), np.einsum("ts,ts->t", weights, weights)
            found = top + np.log(total / (2 * count)) + (count * squared / total**2 - 1) / (2 * (count - 1))
        return np.where(top == -np.inf, top, found)

    def centred(self, point: Array, workers: Workers) -> Averager:
        """On each observation's mean shocks given its data. Other draws find them, so the averages stay unbiased."""
        runner, centres = self.runner, np.zeros(self._shape)
        for pass_ in range(_PASSES):
            pilot = Averager(runner, replace(self.draws.other(f"pilot {pass_}"), centres=centres))
            _, weights, opposite = pilot._weights(point, workers)
            with np.errstate(all="ignore"):
                tilt = (weights - opposite) / (weights + opposite).sum(axis=1, keepdims=True)
                move = np.einsum("tks,ts->tk", pilot._numbers, tilt)
                noise = move.shape[1] * (tilt**2).sum(axis=1)
                move *= np.maximum(1 - _CLEAR * noise / (move**2).sum(axis=1), 0)[:, None]
            centres = centres + np.nan_to_num(move).reshape(self._shape)
        # Where a density can be zero, the moved draws may all miss; such a row keeps the draws that it had.
        moved = Averager(runner, replace(self.draws, centres=centres))
        reached = np.repeat(np.isfinite(moved.log_densities(point, workers)), runner.substeps)
        return Averager(runner, replace(self.draws, centres=centres * reached[:, None]))

    def _weights(self, point: Array, workers: Workers) -> tuple[Array, Array, Array]:
        """Each row's largest log density, and the densities [row, draw] over that, of the draws and their opposites."""
        logs, opposite = (
            self.runner.run(point, each, workers)[0] for each in (self.draws, self.draws.opposite)
        )
        if self.draws.centres is not None:
            logs += self._log_ratios[0]
            opposite += self._log_ratios[1]
        with np.errstate(all="ignore"):
            top = np.maximum(logs.max(axis=1), opposite.max(axis=1))
            return top, np.exp(logs - top[:, None]), np.exp(opposite - top[:, None])

    @cached_property
    def _log_ratios(self) -> tuple[Array, Array]:
        """Of the shocks' own density to that from which they were drawn."""
        assert self.draws.centres is not None
        centres = self.draws.centres.reshape(self.draws.periods, -1)
        along, half = (
            np.einsum("tk,tks->ts", centres, self._numbers),
            (centres**2).sum(axis=1, keepdims=True) / 2,
        )
        return -along - half, along - half

    @property
    def _numbers(self) -> Array:
        """[row, step and shock, draw], from their centres."""
        plain = replace(self.draws, centres=None)
        chunks = [plain.steps(chunk, *self._shape) for chunk in range(len(plain.chunks))]
        return np.concatenate(chunks, axis=2).reshape(plain.periods, -1, plain.count)

    @property
    def _shape(self) -> tuple[int, int]:
        return self.runner.steps(self.draws.periods), len(self.runner.program.shocks)

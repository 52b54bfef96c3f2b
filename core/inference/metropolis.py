"""Metropolis steps around a t distribution that resembles the target.

Most steps are Crank-Nicolson moves that leave the t distribution unchanged, so they can be long, up to
independent draws, as far as the target does resemble it. Every fourth is a random walk, which needs no such luck.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.inference.convergence import effective_size
from wold.core.inference.newton import Batched
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel
from wold.core.numerics.parallel import Workers

STEPS = 100
_WALK_EVERY = 4
_FREEDOM = 12.0
_ACCEPTANCE = 0.25


@dataclass(frozen=True, eq=False)
class Bell:
    """A multivariate t distribution; `root` times its transpose is the scale matrix."""

    centre: Array
    root: Array

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.root)

    def whiten(self, points: Array) -> Array:
        return (points - self.centre) @ self._inverse.T

    def draw(self, count: int, random: np.random.Generator) -> Array:
        spread = np.sqrt(_FREEDOM / random.chisquare(_FREEDOM, (count, 1)))
        return self.centre + spread * random.standard_normal((count, len(self.centre))) @ self.root.T

    def log_density(self, points: Array) -> Array:
        size = len(self.centre)
        constant = math.lgamma((_FREEDOM + size) / 2) - math.lgamma(_FREEDOM / 2)
        constant -= size / 2 * math.log(_FREEDOM * math.pi) + np.linalg.slogdet(self.root)[1]
        return constant - (_FREEDOM + size) / 2 * np.log1p(
            np.square(self.whiten(points)).sum(axis=-1) / _FREEDOM
        )

    def refitted(self, chains: Array) -> Bell:
        """To draws [chain, step, variable], as far as their effective size deserves."""
        white, size = self.whiten(chains), len(self.centre)
        effective = np.median([effective_size(column) for column in np.moveaxis(white, 2, 0)])
        trust, white = effective / (effective + 2 * size), white.reshape(-1, size)
        spread = np.cov(white.T).reshape(size, size)
        blend = trust * spread + (1 - trust) * np.diag(np.sqrt(np.diag(spread) + 1e-4))
        return Bell(self.centre + self.root @ white.mean(axis=0), self.root @ np.linalg.cholesky(blend))


@dataclass(frozen=True, eq=False)
class Proposal:
    bell: Bell
    leap: float  # 1 makes a Crank-Nicolson move an independent draw
    walk: float

    def tuned(self, accepted: Array, gain: float) -> Proposal:
        """From which proposals [chain, step] were accepted."""
        walks = np.arange(accepted.shape[1]) % _WALK_EVERY == 0
        leap, walk = (math.exp(gain * (accepted[:, kind].mean() - _ACCEPTANCE)) for kind in (~walks, walks))
        return Proposal(self.bell, min(1.0, self.leap * leap), self.walk * walk)


def advance(
    target: Batched, proposal: Proposal, points: Array, randoms: list[np.random.Generator], workers: Workers
) -> tuple[Array, Array, Array]:
    """STEPS of some chains, side by side: their points, the target there, and which proposals were accepted.

    No chain's numbers depend on which others share the call.
    """
    (count, size), bell = points.shape, proposal.bell
    noise = np.empty((count, STEPS, size + 2))
    for chain, random in enumerate(randoms):
        noise[chain, :, :size] = random.standard_normal((STEPS, size))
        noise[chain, :, size] = random.chisquare(_FREEDOM + size, STEPS)
        noise[chain, :, size + 1] = random.standard_exponential(STEPS)
    # A row holds a point, the same whitened, the target there, and whether it has just been accepted.
    path, trial = np.zeros((count, STEPS + 1, 2 * size + 2)), np.empty((count, size))
    path[:, 0, :-1] = np.column_stack([points, [bell.whiten(point) for point in points], target(points)])
    heights: Array = np.empty(0)
    root = np.ascontiguousarray(bell.root)
    for step in range(STEPS + 1):
        workers.check()
        _step(path, noise, step, heights, trial, bell.centre, root, proposal.leap, proposal.walk)
        heights = target(trial) if step < STEPS else heights
    return path[:, 1:, :size], path[:, 1:, -2], path[:, 1:, -1]


@kernel
def _step(
    path: Array,
    noise: Array,
    step: int,
    heights: Array,
    trial: Array,
    centre: Array,
    root: Array,
    leap: float,
    walk: float,
) -> None:
    """Accept or reject the last proposal, at which the target has `heights`, and make the next in `trial`."""
    count, size = trial.shape
    for chain in range(count):
        now = path[chain, step]
        if step > 0:
            before = path[chain, step - 1]
            odds = heights[chain] - before[-2] + noise[chain, step - 1, size + 1]
            if (step - 1) % _WALK_EVERY:
                odds += (_FREEDOM + size) / 2 * np.log(_reach(now, size) / _reach(before, size))
            now[-2], now[-1] = heights[chain], odds > 0
            if not odds > 0:
                for i in range(2 * size + 1):
                    now[i] = before[i]
        if step < noise.shape[1]:
            kept, added, after = 1.0, walk, path[chain, step + 1]
            if step % _WALK_EVERY:
                kept = np.sqrt(1 - leap * leap)
                added = leap * np.sqrt(_reach(now, size) / noise[chain, step, size])
            for i in range(size):
                after[size + i] = kept * now[size + i] + added * noise[chain, step, i]
            for i in range(size):
                value = centre[i]
                for j in range(size):
                    value += root[i, j] * after[size + j]
                after[i] = trial[chain, i] = value


@kernel
def _reach(row: Array, size: int) -> float:
    total = _FREEDOM
    for i in range(size):
        total += row[size + i] ** 2
    return total

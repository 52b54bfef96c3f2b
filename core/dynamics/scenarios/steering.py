"""Run draws of a model forward, and steer their paths onto conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.forecasts import run_forward
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.scenarios.conditioning import smallest_shocks
from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

Targets = Mapping[Condition, Array]
"""What each condition must come to on each random path."""

_MOST_CORRECTIONS = 12


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A block of draws, ready to run on from the end of the sample."""

    coefficients: Array
    impact: Array
    state: Array
    scales: Array
    workers: Workers  # one thread, as the block is itself a chunk of work

    def forward(self, regressors: Array, shocks: Array) -> Array:
        scaled = shocks * self.scales[:, None]
        return run_forward(self.coefficients, self.impact, self.state, regressors, scaled, self.workers)

    def expect(self, regressors: Array) -> Array:
        return self.forward(regressors, np.zeros((len(regressors), *self.impact.T.shape[::2])))

    def given(self, conditions: Sequence[Condition], regressors: Array, random: np.random.Generator) -> Array:
        """A random future for each draw, taking a condition's spread for an error in measuring it."""
        draws, _, m = self.impact.shape
        paths = self.forward(regressors, random.standard_normal((len(regressors), m, draws)))
        targets = [c.target() + c.target_spread * random.standard_normal(draws) for c in conditions]
        self._move((), conditions, (), [paths], (targets - sums(conditions, paths))[None], measured=True)
        return paths

    def meet(
        self,
        held: Sequence[Condition],
        wanted: Sequence[Condition],
        movers: Sequence[int],
        paths: list[Array],
        targets: Targets,
    ) -> tuple[Array | float, Array | float]:
        """Move the expected path, and then any random one, onto `wanted` in place.

        Returns the expected change in the shocks, and the log density of the conditions.
        """
        if not wanted:
            return 0.0, 0.0
        conditions = (*held, *wanted)
        aims = (
            np.array([[condition.target()] for condition in conditions]),
            np.array([targets[c] for c in conditions]),
        )

        def gaps() -> Array:
            return np.array([aim - sums(conditions, path) for aim, path in zip(aims, paths, strict=False)])

        pushes, density = self._move(held, wanted, movers, paths, gaps()[:, len(held) :])
        for _ in range(_MOST_CORRECTIONS if any(condition.curve for condition in conditions) else 0):
            if (np.abs(left := gaps())[:, [bool(c.curve) for c in conditions]] < 1e-10).all():
                break
            pushes += self._move((), conditions, movers, paths, left)[0]
        return pushes, density

    def _move(
        self,
        held: Sequence[Condition],
        wanted: Sequence[Condition],
        movers: Sequence[int],
        paths: list[Array],
        gaps: Array,
        measured: bool = False,
    ) -> tuple[Array, Array]:
        movers, lags = movers or range(self.impact.shape[2]), len(self.state)
        changes, density = smallest_shocks(
            self.coefficients,
            self.impact,
            lags,
            self.scales,
            held,
            wanted,
            movers,
            gaps,
            measured,
            self.workers,
        )
        for path, change in zip(paths, changes, strict=True):
            inputs = (self.impact @ (change * self.scales[:, None]).T).T
            path += propagate(self.coefficients, lags, inputs, len(inputs), self.workers)
        return changes[0], density


def sums(conditions: Sequence[Condition], paths: Array) -> Array:
    return np.array([condition.reached(paths) for condition in conditions])

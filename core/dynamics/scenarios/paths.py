"""One future for each draw of a model, meeting the conditions of a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.forecasts import run_forward
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.scenarios.conditioning import smallest_shocks
from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.dynamics.scenarios.outlook import Case
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks, stream

Targets = Mapping[Condition, Array]
"""What each condition must come to on each random path."""

POINT_PATHS = 2000
_VALUES_PER_BLOCK = 2_000_000
_MOST_IN_BLOCK = 512
_MOST_CORRECTIONS = 12


@dataclass(frozen=True, eq=False)
class Paths:
    """The last axis runs over draws. A baseline has `expected` only if it has conditions, and never the next two."""

    values: Array  # [period, variable, draw]
    expected: Array  # the same with no random shocks
    expected_baseline: Array
    pushes: Array  # [period, shock, draw]: the expected shocks that the scenario adds
    log_density: Array  # of the conditions that count as evidence
    missed: Indices  # the first condition that the draw cannot meet, or -1


def path_weights(model: LinearModel) -> Array:
    """A point estimate with no draws still has shock uncertainty, so it is given many paths."""
    return model.weights.values if model.weights.values.any() else np.append(0.0, np.ones(POINT_PATHS))


def draw_paths(
    model: LinearModel, case: Case, seed: int, workers: Workers, baseline: Paths | None = None
) -> Paths:
    """The random shocks depend on the seed alone, so scenarios differ by their assumptions only.

    A scenario that only adds to the `baseline` of the same draws starts from its paths, which saves most of the work.
    """
    (_, n, k), m = model.coefficients.shape, model.impact.shape[2]
    periods, count = len(case.regressors), len(path_weights(model))
    kept = periods if case.is_scenario else 0
    out = Paths(
        np.empty((periods, n, count)),
        np.empty((periods if case.given else kept, n, count)),
        np.empty((kept, n, count)),
        np.zeros((kept, m, count)),
        np.zeros(count),
        np.empty(count, np.int64),
    )
    state, scales = (
        model.history.final_state(model.coefficients),
        model.scales(model.history.last + 1, periods),
    )

    def fill(block: slice) -> None:
        size = block.stop - block.start
        draws = block if count == model.draws else np.zeros(size, np.int64)
        # With unobserved variables the last state is uncertain, so even a point estimate has one for each path.
        start = state[..., block if state.shape[-1] == count else draws]
        part = Dynamics(model.coefficients[draws], model.impact[draws], start, scales[:, draws])
        stated = (*case.given, *case.imposed)
        noise = stream(seed, "assumptions", block.start).standard_normal((len(stated), size))
        point = slice(int(model.weights.has_point and block.start == 0))
        noise[:, point] = 0
        targets = {condition: condition.target(row) for condition, row in zip(stated, noise, strict=True)}
        pushes: Array | float = 0.0
        density: Array | float
        if baseline and case.adds_to_baseline:
            values, density = baseline.values[..., block].copy(), baseline.log_density[block]
            expected = baseline.expected[..., block].copy() if case.given else part.expect(case.regressors)
        else:
            shocks = stream(seed, "forecast", block.start).standard_normal((periods, m, size))
            shocks[..., point] = 0
            values = part.forward(case.regressors, shocks)
            expected = part.expect(case.regressors) if len(out.expected) else values[:0]
            pushes, density = part.meet((), case.start, (), [expected, values], targets)
        if case.is_scenario:
            found = _scenario(part, case, [expected, values], targets, pushes, density)
            out.expected_baseline[..., block], out.pushes[..., block], density = found
        out.expected[..., block], out.log_density[block] = expected, density
        out.missed[block] = _settle(case.conditions, values, targets, part.impact)
        out.values[..., block] = values

    size = LANES * int(np.clip(_VALUES_PER_BLOCK // (LANES * n * k), 1, _MOST_IN_BLOCK // LANES))
    workers.each(fill, blocks(count, size))
    return out


def _scenario(
    part: "Dynamics",
    case: Case,
    paths: list[Array],
    targets: Targets,
    start_pushes: Array | float,
    start_density: Array | float,
) -> tuple[Array, Array | float, Array | float]:
    """Move the expected and the random `paths` from the case's start onto its own assumptions.

    Returns the baseline's expected path, the shocks that the scenario adds to it, and the density of the evidence.
    """
    baseline, baseline_pushes, baseline_density = paths[0].copy(), start_pushes, start_density
    if not case.adds_to_baseline:
        baseline = part.expect(case.baseline_regressors)
        baseline_pushes, baseline_density = part.meet((), case.given, (), [baseline], targets)
    pushes, density = part.meet(case.kept, case.imposed, case.shocks, paths, targets)
    if case.start != case.given:
        pushes = pushes + start_pushes - baseline_pushes
    return baseline, pushes, start_density + density if case.evidence else baseline_density


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A block of draws, ready to run on from the end of the sample."""

    coefficients: Array
    impact: Array
    state: Array
    scales: Array

    def forward(self, regressors: Array, shocks: Array) -> Array:
        scaled = shocks * self.scales[:, None]
        return run_forward(self.coefficients, self.impact, self.state, regressors, scaled, Workers())

    def expect(self, regressors: Array) -> Array:
        return self.forward(regressors, np.zeros((len(regressors), *self.impact.T.shape[::2])))

    def given(self, conditions: Sequence[Condition], regressors: Array, random: np.random.Generator) -> Array:
        """A random future for each draw, taking a condition's spread for an error in measuring it."""
        draws, _, m = self.impact.shape
        paths = self.forward(regressors, random.standard_normal((len(regressors), m, draws)))
        targets = [c.target() + c.target_spread * random.standard_normal(draws) for c in conditions]
        self._move((), conditions, (), [paths], (targets - _sums(conditions, paths))[None], measured=True)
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
            return np.array([aim - _sums(conditions, path) for aim, path in zip(aims, paths, strict=False)])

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
            self.coefficients, self.impact, lags, self.scales, held, wanted, movers, gaps, measured
        )
        for path, change in zip(paths, changes, strict=True):
            inputs = (self.impact @ (change * self.scales[:, None]).T).T
            path += propagate(self.coefficients, lags, inputs, len(inputs), Workers())
        return changes[0], density


def _sums(conditions: Sequence[Condition], paths: Array) -> Array:
    return np.array([condition.reached(paths) for condition in conditions])


def _settle(conditions: Sequence[Condition], paths: Array, targets: Targets, impact: Array) -> Indices | int:
    """Find each draw's first unmet condition, and clear rounding error from the periods that are fixed."""
    if not conditions:
        return -1
    spreads = np.linalg.norm(impact, axis=2).T
    sizes = [
        np.abs(c.weights).sum()
        * (spreads[c.variable] + 1e-3 * np.abs(paths[: len(c.weights), c.variable]).max(axis=0))
        for c in conditions
    ]
    unmet = ~(np.abs(_sums(conditions, paths) - [targets[c] for c in conditions]) <= 1e-6 * np.array(sizes))
    for condition in conditions:
        if condition.single:
            paths[len(condition.weights) - 1, condition.variable] = targets[condition] / condition.weights[-1]
    return np.where(unmet.any(axis=0), unmet.argmax(axis=0), -1)

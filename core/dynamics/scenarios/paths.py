"""One future for each draw of a model, meeting the conditions of a case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.dynamics.scenarios.outlook import Case
from wold.core.dynamics.scenarios.steering import Dynamics, Targets, sums
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.numerics.variates import normals

POINT_PATHS = 2000
_VALUES_PER_BLOCK = 2_000_000
_MOST_IN_BLOCK = 512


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
    alone = replace(workers, threads=1)

    def fill(span: slice) -> None:
        draws = span if count == model.draws else np.zeros(span.stop - span.start, np.int64)
        # With unobserved variables the last state is uncertain, so even a point estimate has one for each path.
        start = state[..., span if state.shape[-1] == count else draws]
        dynamics = Dynamics(model.coefficients[draws], model.impact[draws], start, scales[:, draws], alone)
        block = _Block(dynamics, case, seed, span, model.weights.has_point)
        if case.is_scenario:
            own, base = block.scenario(baseline)
            parts = [(out.expected_baseline, base.expected), (out.pushes, own.pushes - base.pushes)]
        else:
            own, parts = block.forecast(case.regressors, case.given), []
        out.missed[span] = _settle(case.conditions, own.values, block.targets, dynamics.impact)
        out.log_density[span] = own.log_density
        for whole, part in (*parts, (out.values, own.values), (out.expected, own.expected)):
            workers.check()  # the first block touches all of a large array's memory, which is slow
            whole[..., span] = part

    size = LANES * int(
        np.clip(_VALUES_PER_BLOCK // (LANES * n * max(k, periods)), 1, _MOST_IN_BLOCK // LANES)
    )
    workers.each(fill, blocks(count, size))
    return out


@dataclass(frozen=True, eq=False)
class _Future:
    values: Array
    expected: Array
    pushes: Array | float  # the expected shocks, from an origin that a scenario shares with its baseline
    log_density: Array | float


class _Block:
    """Some of the draws, with their random numbers."""

    def __init__(self, dynamics: Dynamics, case: Case, seed: int, span: slice, has_point: bool) -> None:
        self.dynamics, self.case, self.seed, self.span = dynamics, case, seed, span
        self.point = has_point and span.start == 0
        stated = (*case.given, *case.imposed)
        noise = self._normals("assumptions", len(stated))
        self.targets = {
            condition: condition.target(row) for condition, row in zip(stated, noise, strict=True)
        }

    def forecast(self, regressors: Array, conditions: Sequence[Condition]) -> _Future:
        """With all shocks adjusting to meet the conditions."""
        dynamics = self.dynamics
        values = dynamics.forward(
            regressors, self._normals("forecast", len(regressors), dynamics.impact.shape[2])
        )
        expected = dynamics.expect(regressors) if conditions or self.case.is_scenario else values[:0]
        return _Future(values, expected, *dynamics.meet((), conditions, (), [expected, values], self.targets))

    def scenario(self, known: Paths | None) -> tuple[_Future, _Future]:
        """The scenario, and its baseline, which may be `known` already."""
        case = self.case
        if known and case.adds_to_baseline:
            base = self._recalled(known)
        else:
            base = self.forecast(case.baseline_regressors, case.given)
        start = base if case.adds_to_baseline else self.forecast(case.regressors, case.start)
        values, expected = start.values.copy(), start.expected.copy()
        pushes, density = self.dynamics.meet(
            case.kept, case.imposed, case.shocks, [expected, values], self.targets
        )
        if not case.evidence:
            evidence = base.log_density
        elif case.imposed and any(condition.spread for condition in case.kept):
            # `density` is given the baseline's values, and so leaves out their uncertainty.
            evidence = self.forecast(case.regressors, case.conditions).log_density
        else:
            evidence = start.log_density + density
        return _Future(values, expected, start.pushes + pushes, evidence), base

    def _recalled(self, baseline: Paths) -> _Future:
        case, span = self.case, self.span
        expected = baseline.expected[..., span] if case.given else self.dynamics.expect(case.regressors)
        return _Future(baseline.values[..., span], expected, 0.0, baseline.log_density[span])

    def _normals(self, purpose: str, *shape: int) -> Array:
        """The point estimate's path has none."""
        size = self.span.stop - self.span.start
        numbers = normals(stream(self.seed, purpose, self.span.start), *shape, size)
        numbers[..., : int(self.point)] = 0
        return numbers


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
    unmet = ~(np.abs(sums(conditions, paths) - [targets[c] for c in conditions]) <= 1e-6 * np.array(sizes))
    for condition in conditions:
        if condition.single:
            paths[len(condition.weights) - 1, condition.variable] = targets[condition] / condition.weights[-1]
    return np.where(unmet.any(axis=0), unmet.argmax(axis=0), -1)

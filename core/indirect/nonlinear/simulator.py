"""A nonlinear model running freely: a source of samples, and of paths to look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, within
from wold.core.indirect.draws import Draws
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.wald import MOST_FAILED
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

_EXPLODED = 1e12  # times the size of the data or of the first period, or one if that is more
_SHOWN_PATHS, _SHOWN_NUMBERS = 200, 2_000_000


@dataclass(frozen=True, eq=False)
class Simulator:
    """At one `point` of the runner's free parameters. The `outside` series are the data's in every sample."""

    runner: Runner
    simulated: tuple[str, ...]
    outside: tuple[str, ...]
    point: Array
    place: str  # of the model's text

    @staticmethod
    def of(problem: Problem, names: Sequence[str], outside: Sequence[str] = ()) -> Simulator:
        """Of the variables in `names`, at the values as they stand."""
        problem.require_recursive()
        with within(problem.settings.place):
            outputs = [problem.recursion.variable(name, "free") for name in names]
        runner = problem.runner(outputs, "free", [Dated(name, 0) for name in (*problem.observed, *outside)])
        point = np.array([runner.values[name] for name in runner.free])
        return Simulator(runner, tuple(names), tuple(outside), point, problem.settings.place)

    @property
    def observed(self) -> tuple[str, ...]:
        return (*self.simulated, *self.outside)

    def at(self, point: Array) -> Simulator:
        return replace(self, point=point)

    def data(self, names: Sequence[str]) -> Array:
        """[name, row]"""
        return self.runner.sample.take([Dated(name, 0) for name in names]).T

    def samples(self, draws: Draws, chunk: int, series: Sequence[str] | None = None) -> Array:
        paths, series = self.runner.chunk(self.point, draws, chunk), series or self.observed
        paths[:, -1, self._exploded(paths[:, [0, -1]]).any(axis=(0, 1))] = np.nan
        if tuple(series) == self.simulated:
            return paths
        samples = np.empty((len(series), *paths.shape[1:]))
        for out, name in zip(samples, series, strict=True):
            own = name in self.simulated
            out[:] = (
                paths[self.simulated.index(name)] if own else np.resize(self.data([name]), len(out))[:, None]
            )
        return samples

    def paths(self, draws: Draws, workers: Workers, share: float = MOST_FAILED) -> Array:
        """[variable, period, simulation] of those that do not explode; raises InputError if over a `share` do."""
        paths, runner = self.runner.run(self.point, draws, workers), self.runner
        broken = self._exploded(paths)
        if (failed := broken.any(axis=(0, 1))).mean() <= share:
            return paths[..., ~failed]
        row, variable, lane = np.argwhere(broken.transpose(1, 0, 2))[0]
        value, name = paths[variable, row, lane], self.simulated[variable]
        when = "the burn-in" if runner.burn and not row else runner.sample.place(int(row))
        count = f"in {failed.sum():,} of {failed.size:,} simulations"
        if np.isnan(value):
            raise InputError(
                f"The simulation breaks down {count}: by {when}, {name} is not a number. Either it explodes, or it "
                "takes a log, root or power of a negative number, which max(x, 0) would guard against.",
                self.place,
            )
        raise InputError(
            f"The simulation explodes {count}: by {when}, {name} reaches {value:.3g}. Choose "
            f"{'starting values' if runner.free else 'parameters'} under which it is stable"
            f"{', or take more sub-steps' * (runner.substeps > 1)}.",
            self.place,
        )

    def _exploded(self, paths: Array) -> NDArray[np.bool_]:
        """Where [variable, period, simulation] is not a number, or is beyond all reason."""
        # The first period has a burn-in behind it, which may have exploded too.
        first = np.fmin(np.abs(paths[:, 0]).max(), _EXPLODED)
        return ~(np.abs(paths) < _EXPLODED * max(self.runner.sample.size, first))


class Paths:
    """Simulations of every variable, to look at."""

    def __init__(self, problem: Problem) -> None:
        settings, self.dataset, self.observed = problem.settings, problem.dataset, problem.observed
        self.names = (*self.observed, *(name for name in problem.variables if name not in self.observed))
        self.simulator, plain = Simulator.of(problem, self.names), settings.method == "simulate"
        self.runner, self._share = self.simulator.runner, 0.0 if plain else MOST_FAILED
        periods = (plain and settings.periods) or len(self.runner.sample)
        affordable = min(
            max(_SHOWN_NUMBERS // (self.runner.steps(periods) * len(self.names)), 1), _SHOWN_PATHS
        )
        self.draws = self.runner.draws((plain and settings.simulations) or affordable, periods)

    def at(self, values: Mapping[str, float], seed: int, workers: Workers) -> Array:
        """[variable, period, simulation], with these parameters changed."""
        runner = replace(self.runner, values={**self.runner.values, **values}, free=())
        simulator = replace(self.simulator, runner=runner, point=np.empty(0))
        return simulator.paths(self.draws.seeded(seed), workers, self._share)

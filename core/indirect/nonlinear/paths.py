"""Running a nonlinear model freely, and noticing when it explodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, within
from wold.core.indirect.matching import MOST_FAILED
from wold.core.indirect.nonlinear.problem import Posed, Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

_EXPLODED = 1e12  # times the size of the data or of the first period, or one if that is more
_SHOWN_PATHS, _SHOWN_NUMBERS = 200, 2_000_000


def free_run(problem: Problem, names: Sequence[str], simulations: int, others: Sequence[str] = ()) -> Posed:
    """Paths of the variables in `names`, on a sample that has the observed variables and the `others`."""
    problem.require_recursive()
    with within(problem.settings.place):
        outputs = [problem.recursion.variable(name, "free") for name in names]
    return problem.pose(outputs, "free", simulations, [Dated(n, 0) for n in (*problem.observed, *others)])


def exploded(paths: Array, runner: Runner) -> NDArray[np.bool_]:
    """Where [variable, period, simulation] is not a number, or is beyond all reason."""
    size = max(np.abs(runner.sample.values).max(initial=1.0), min(np.abs(paths[:, 0]).max(), _EXPLODED))
    return ~(np.abs(paths) < _EXPLODED * size)


def refuse_explosion(
    paths: Array, names: Sequence[str], runner: Runner, place: str, share: float = 0.0
) -> None:
    broken = exploded(paths, runner)
    if (failed := broken.any(axis=(0, 1))).mean() <= share:
        return
    row, variable, lane = np.argwhere(broken.transpose(1, 0, 2))[0]
    value, when = paths[variable, row, lane], runner.sample.place(int(row))
    when = "the burn-in" if runner.burn and not row else when
    count = f"in {failed.sum():,} of {failed.size:,} simulations"
    if np.isnan(value):
        raise InputError(
            f"The simulation breaks down {count}: by {when}, {names[variable]} is not a number. Either it explodes, "
            "or it takes a log, root or power of a negative number, which max(x, 0) would guard against.",
            place,
        )
    raise InputError(
        f"The simulation explodes {count}: by {when}, {names[variable]} reaches {value:.3g}. Choose "
        f"{'starting values' if runner.free else 'parameters'} under which it is stable"
        f"{', or take more sub-steps' * (runner.substeps > 1)}.",
        place,
    )


class Paths:
    """Simulations of every variable, to look at."""

    def __init__(self, problem: Problem) -> None:
        self.dataset = problem.dataset
        settings, self.observed = problem.settings, problem.observed
        self.names = (*self.observed, *(name for name in problem.variables if name not in self.observed))
        self._place = settings.place
        self._plain = plain = settings.method == "simulate"
        self.posed = free_run(problem, self.names, 1)
        runner = replace(self.posed.runner, periods=(plain and settings.periods) or 0)
        affordable = max(min(_SHOWN_PATHS, _SHOWN_NUMBERS // (runner.steps * len(self.names))), 1)
        self.runner = replace(runner, simulations=(plain and settings.simulations) or affordable)

    def at(self, values: Mapping[str, float], seed: int, workers: Workers) -> Array:
        """[variable, period, simulation], with these parameters changed."""
        runner = replace(
            self.runner, values={**self.runner.values, **values}, free=(), seed=seed, workers=workers
        )
        with np.errstate(all="ignore"):
            paths = runner.run(np.empty(0), runner.draws(0))
            refuse_explosion(paths, self.names, runner, self._place, 0.0 if self._plain else MOST_FAILED)
            return paths[..., ~exploded(paths, runner).any(axis=(0, 1))]

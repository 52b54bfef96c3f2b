"""What least squares and maximum likelihood share, as sums over observations that may be simulated."""

import math
from dataclasses import replace

from wold.core.errors import InputError, listing, within
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.inference.distance import (
    FINE,
    SIMULATION_LEEWAY,
    SIMULATION_ROUNDING,
    Criterion,
    Landscape,
    Low,
)
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

DEFAULT_DRAWS = 200


def landscape_of(criterion: Criterion, unknowns: Unknowns, draws: Draws, workers: Workers) -> Landscape:
    land = Landscape(criterion, unknowns.region, workers)
    return replace(land, leeway=SIMULATION_LEEWAY, rounding=SIMULATION_ROUNDING) if draws.count else land


def slopes_at(land: Landscape, low: Low) -> Array:
    return land.slopes(low.point, low.axes * (1 if low.rough else FINE))


def pairs_of_draws(problem: Problem, values: list[int]) -> int:
    """How many pairs of opposite draws each observation gets."""
    settings, recursion = problem.settings, problem.recursion
    problem.require_recursive()
    with within(settings.place):
        hidden, shocks = recursion.random_states(values), recursion.program(values, "given").shocks
    if hidden:
        raise InputError(
            f"{settings.method} simulates one period at a time from the data, but the past of {listing(hidden)} is "
            "not in the data. Use smm or indirect.",
            "method",
        )
    if not shocks:
        raise InputError(
            f"There is no shock to simulate: use {'ml' if settings.method == 'sml' else 'nls'}.", "method"
        )
    if settings.simulations == 1:
        raise InputError("Each observation needs at least 2 draws.", "simulations")
    return max(math.ceil((settings.simulations or DEFAULT_DRAWS) / 2), 2)


def enough_rows(runner: Runner) -> Sample:
    if len(runner.sample) <= len(runner.free):
        raise InputError(
            f"{len(runner.sample)} observations cannot give {len(runner.free)} parameters.", "sample"
        )
    return runner.sample


def errors_note(words: str, pairs: int) -> str:
    return f"Standard errors are {words}{f', and count the noise of {2 * pairs:,} draws an observation' * bool(pairs)}."

"""Tell a small response from rounding noise, which a chart would blow up and a variance share would count."""

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.solver import Solution, Solver
from wold.core.numerics.arrays import Array

NOISE = 1e-12
_ROUNDING = 1e-15  # of a coefficient, beside the largest in its equation
_HORIZONS = 4


def is_noise(peaks: Array, magnitudes: Array, share: float = NOISE) -> NDArray[np.bool_]:
    """Of each variable's largest response to each cause, [variable, cause]: whether it is tiny by every measure."""
    relative = peaks / magnitudes[:, : len(peaks), None]
    return (relative < share * np.nan_to_num(relative).max(axis=1, initial=0, keepdims=True)).all(axis=0)


def peak_responses(solution: Solution, impact: Array, horizon: int) -> Array:
    now, peaks = impact, np.abs(impact)
    for _ in range(horizon):
        now = solution.transition @ now[solution.states]
        peaks = np.maximum(peaks, np.abs(now))
    return peaks


def magnitudes(solver: Solver, free: Array, solution: Solution) -> Array:
    """[measure, variable]: sizes to judge responses by. The first is the steady state, or one.

    An interest rate beside amounts in dollars moves too little by that measure, so the second gives it its own size.
    """
    sizes = np.tile(np.maximum(np.abs(solution.steady), 1), (2, 1))
    peaks = peak_responses(solution, solution.impact, _HORIZONS)
    doubted = is_noise(peaks, sizes, 1e3 * NOISE) & (peaks > 0)
    if not doubted.any():
        return sizes
    program, largest = solver.system.program, (peaks / sizes[0, :, None]).max(axis=0)
    borders = np.cumsum([len(program.states), program.size, len(program.forward)])
    past, weights, ahead, shocks = np.split(np.abs(solver.matrix(free)), borders, axis=1)
    weights[:, program.states] += past
    weights[:, program.forward] += ahead
    weights = np.where(weights > _ROUNDING, weights, 0)[:, : len(peaks)]
    for j in np.flatnonzero(doubted.any(axis=0)):
        real = doubted[:, j] & _driven(weights * peaks[:, j], shocks[:, j], ~doubted[:, j])
        sizes[1, real] = np.minimum(sizes[1, real], peaks[real, j] / largest[j])
    return sizes


def _driven(terms: Array, shock: Array, real: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`real`, and each variable whose term in some equation weighs against those that really move there."""
    while True:
        moved = (shock + terms @ real)[:, None]
        if not (found := ~real & ((terms > 1e-6 * moved) & (moved > 0)).any(axis=0)).any():
            return real
        real = real | found

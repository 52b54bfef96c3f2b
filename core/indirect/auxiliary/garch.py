"""A normal GARCH(1,1) with a constant mean, as an auxiliary model of changing volatility.

The variance and the squared residual before the sample are both the mean squared residual.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import AuxiliarySettings
from wold.core.indirect.auxiliary.terms import Described, Terms
from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel
from wold.core.settings import about

_NAMES = ("mean", "omega", "arch", "garch")
# For a series with a variance of one.
_START = np.array([0.0, 0.1, 0.1, 0.8])
_LOWER, _UPPER = np.array([-np.inf, 1e-8, 0.0, 0.0]), np.array([np.inf, np.inf, np.inf, 0.9999])
_MOST_STEPS = 80


class GarchAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="garch"):
    """GARCH(1,1)"""

    variable: Annotated[
        str | None,
        about(
            "Variable", "A series of returns, or an expression such as diff(p).", blank="the first observed"
        ),
    ] = None

    def model(self, observed: Sequence[str]) -> Described:
        terms = Terms(observed)
        with within("variable"):
            if not (self.variable or observed):
                raise InputError("No variable is observed.")
            terms.add(self.variable or observed[0])

        def scores(found: Array, fitted: Array) -> Array:
            series = np.ascontiguousarray(found[0].T)
            return likelihood(series, np.tile(fitted, (len(series), 1)), False)[1].T / series.shape[1]

        return Described(terms.finish(), _NAMES, lambda found: fit_garch(found[0].T).T, scores, 20)


def fit_garch(series: Array) -> Array:
    """[sample, 4] from [sample, period], by Newton's method within the bounds; NaN where it fails."""
    centres, scales = series.mean(axis=1), series.std(axis=1)
    found, active = np.full((len(series), 4), np.nan), np.flatnonzero((scales > 0) & (scales < 1e100))
    y = np.ascontiguousarray((series[active] - centres[active, None]) / scales[active, None])
    point, lengths = np.tile(_START, (len(y), 1)), np.ones(len(y))
    height, slope, bend = likelihood(y, point, True)
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        free = ~((point <= _LOWER) & (slope < 0) | (point >= _UPPER) & (slope > 0))
        curvatures, axes = np.linalg.eigh(np.where(free[:, None] & free[..., None], bend, np.eye(4)))
        along = ((slope * free)[:, None] @ axes)[:, 0]
        step = (axes @ (along / np.maximum(np.abs(curvatures), 1e-6))[..., None])[..., 0]
        done = (step * slope).sum(axis=1) * lengths < 1e-9
        step *= (lengths / np.maximum(np.abs(step).max(axis=1) / 0.2, 1))[:, None]
        trial = np.clip(point + step, _LOWER, _UPPER)
        found[active[done]] = trial[done]
        kept = (each[~done] for each in (active, y, point, trial, lengths, height, slope, bend))
        active, y, point, trial, lengths, height, slope, bend = kept
        reached = likelihood(y, trial, True)
        better = (reached[0] > height) & np.isfinite(reached[2]).all(axis=(1, 2))
        for old, new in zip((point, height, slope, bend), (trial, *reached), strict=True):
            old[better] = new[better]
        lengths = np.where(better, np.minimum(2 * lengths, 1), lengths / 4)
    found[:, 0], found[:, 1] = centres + scales * found[:, 0], scales**2 * found[:, 1]
    return found


@kernel
def likelihood(series: Array, points: Array, curved: bool) -> tuple[Array, Array, Array]:
    """For each sample, its slope; if `curved`, also the log likelihood less a constant, and minus its Hessian."""
    count, periods = series.shape
    heights, slopes, bends = np.zeros(count), np.zeros((count, 4)), np.zeros((count, 4, 4))
    for n in range(count):
        mean, omega, arch, garch = points[n, 0], points[n, 1], points[n, 2], points[n, 3]
        square = rate = 0.0  # the last squared residual, and its derivative by the mean
        for t in range(periods):
            square += (series[n, t] - mean) ** 2 / periods
            rate -= 2 * (series[n, t] - mean) / periods
        # The variance; its derivatives by mean, omega, arch and garch; and those second ones that are not zero.
        h, m, o, a, g = square, rate, 0.0, 0.0, 0.0
        mm, ma, mg, og, ag, gg = 2.0, 0.0, 0.0, 0.0, 0.0, 0.0
        slope, bend = slopes[n], bends[n]
        for t in range(periods):
            mm, ma, mg = 2 * arch + garch * mm, rate + garch * ma, m + garch * mg
            og, ag, gg = o + garch * og, a + garch * ag, 2 * g + garch * gg
            m, o, a, g = arch * rate + garch * m, 1 + garch * o, square + garch * a, h + garch * g
            h = omega + arch * square + garch * h
            residual, inverse = series[n, t] - mean, 1 / h
            square, rate = residual * residual, -2 * residual
            first = 0.5 * (square * inverse - 1) * inverse
            slope[0] += first * m + residual * inverse
            slope[1] += first * o
            slope[2] += first * a
            slope[3] += first * g
            if curved:
                heights[n] -= 0.5 * (np.log(h) + square * inverse)
                second, cross = (square * inverse - 0.5) * inverse**2, residual * inverse**2
                bend[0, 0] += second * m * m - first * mm + 2 * cross * m + inverse
                bend[1, 0] += second * m * o + cross * o
                bend[2, 0] += second * m * a - first * ma + cross * a
                bend[3, 0] += second * m * g - first * mg + cross * g
                bend[1, 1] += second * o * o
                bend[2, 1] += second * o * a
                bend[3, 1] += second * o * g - first * og
                bend[2, 2] += second * a * a
                bend[3, 2] += second * a * g - first * ag
                bend[3, 3] += second * g * g - first * gg
        for i in range(4):
            for j in range(i):
                bend[j, i] = bend[i, j]
    return heights, slopes, bends

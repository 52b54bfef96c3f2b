"""Maximum likelihood for `A e = B u` by the method of scoring, on many covariance matrices at once.

With `W = B⁻¹A`, the log likelihood of one observation is `log |det W| − ½ tr(W Σ W')`. Changing one entry
of A or B changes W by `x y' W` for two vectors x and y, from which the score and the information follow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.numerics.arrays import Array, Indices

_ITERATIONS = 300
_CONVERGED = 1e-15  # twice the gain that the next step promises
_ROUNDING = 1e-13
_SHORTEST_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Pattern:
    """A and B, stacked as [2, n, n], with NaN for the free entries."""

    entries: Array

    @cached_property
    def free(self) -> tuple[Indices, ...]:
        """The matrix, row and column of each free entry."""
        return np.nonzero(np.isnan(self.entries))

    @property
    def parameters(self) -> int:
        return len(self.free[0])

    @property
    def surplus(self) -> int:
        """The number of over-identifying restrictions."""
        n = self.entries.shape[1]
        return n * (n + 1) // 2 - self.parameters

    def filled(self, values: Array) -> Array:
        """[draws, 2, n, n] from [draws, parameter]."""
        matrices = np.repeat(self.entries[None], len(values), axis=0)
        matrices[:, *self.free] = values
        return matrices

    def starts(self, deviations: Array, random: np.random.Generator, count: int) -> Array:
        """Values in the units of the residuals: the first is near the identity, and the rest ever further off."""
        a, b = np.nan_to_num(np.abs(self.entries))
        equations = np.max([(a * deviations).max(axis=1), b.max(axis=1)], axis=0)
        equations[equations == 0] = 1.0
        units = np.array([np.outer(equations, 1 / deviations), np.outer(equations, np.ones(len(a)))])
        noise = np.linspace(0.05, 1.5, count)[:, None, None, None] * random.normal(size=(count, *units.shape))
        return ((np.eye(len(a)) + noise) * units)[:, *self.free]


def log_likelihood(matrices: Array, root: Array) -> Array:
    """For one observation, less that of the unrestricted model; −∞ where A or B is singular."""
    sizes = np.linalg.slogdet(matrices)[1]
    regular = np.isfinite(sizes).all(axis=1)
    values = np.full(len(matrices), -np.inf)
    a, b, root = matrices[regular, 0], matrices[regular, 1], root[regular]
    whitened = np.linalg.solve(b, a @ root)
    volume = sizes[regular] @ [1.0, -1.0] + np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
    values[regular] = volume - 0.5 * (np.square(whitened).sum(axis=(1, 2)) - root.shape[1])
    return values


def impact_of(matrices: Array) -> Array:
    return np.linalg.solve(matrices[:, 0], matrices[:, 1])


def score_and_information(pattern: Pattern, matrices: Array, root: Array) -> tuple[Array, Array]:
    """For one observation: [draws, parameter] and [draws, parameter, parameter]."""
    which, rows, columns = pattern.free
    identity, inverse = np.eye(root.shape[1]), np.linalg.inv(matrices[:, 1])
    x = inverse.mT[:, rows]
    y = np.where(which[:, None] == 0, impact_of(matrices)[:, columns], -identity[columns])
    whitened = inverse @ matrices[:, 0] @ root
    score = ((y @ (identity - whitened @ whitened.mT)) * x).sum(axis=2)
    crossed = x @ y.mT
    return score, (x @ x.mT) * (y @ y.mT) + crossed * crossed.mT


def maximise(pattern: Pattern, start: Array, root: Array, check: Callable[[], None]) -> tuple[Array, Array]:
    """The values and the log likelihood at the maximum uphill from each start; −∞ where none is reached.

    `start` is [draws, parameter] and `root` is chol(Σ) as [draws, n, n]; either may have a single draw.
    """
    draws = max(len(start), len(root))
    values = np.broadcast_to(start, (draws, pattern.parameters)).copy()
    root = np.broadcast_to(root, (draws, *root.shape[1:]))
    height, converged = log_likelihood(pattern.filled(values), root), np.zeros(draws, bool)
    active, length = np.flatnonzero(np.isfinite(height)), np.ones(draws)
    diagonal = np.arange(pattern.parameters)
    for _ in range(_ITERATIONS):
        if not active.size:
            break
        check()
        score, information = score_and_information(pattern, pattern.filled(values[active]), root[active])
        information[:, diagonal, diagonal] *= 1 + 1e-10
        step = np.linalg.solve(information, score[..., None])[..., 0]
        gain = (step * score).sum(axis=1)
        converged[active] = np.abs(gain) < _CONVERGED
        # Long steps are cut, so that a draw does not leap to another of several solutions.
        trial = values[active] + step * (length[active] / np.sqrt(np.maximum(gain, 1.0)))[:, None]
        reached = log_likelihood(pattern.filled(trial), root[active])
        better = reached > height[active] + 0.1 * length[active] * np.minimum(gain, 1.0) - _ROUNDING
        values[active[better]], height[active[better]] = trial[better], reached[better]
        length[active] = np.where(better, np.minimum(1.0, 1.5 * length[active]), length[active] / 3)
        active = active[~converged[active] & (length[active] > _SHORTEST_STEP)]
    return values, np.where(converged, height, -np.inf)

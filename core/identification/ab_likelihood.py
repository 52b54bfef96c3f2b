"""Maximum likelihood for `A e = B u` by damped Newton steps, on many covariance matrices at once.

With `W = B⁻¹A`, the log likelihood of one observation is `log |det W| − ½ tr(W Σ W')`. Changing one entry
of A or B changes W by `x y' W` for two vectors x and y, from which all derivatives follow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.numerics.arrays import Array, Indices

_ITERATIONS = 150
_CONVERGED = 1e-15  # twice the gain that the next step promises
_ROUNDING = 1e-13
_MOST_DAMPING = 1e6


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
        matrices[:, np.isnan(self.entries)] = values
        return matrices

    def values(self, matrices: Array) -> Array:
        """The reverse of `filled`."""
        return matrices[..., np.isnan(self.entries)]

    def starts(self, deviations: Array, random: np.random.Generator, count: int) -> Array:
        """Values in the units of the residuals: the first is near the identity, and the rest ever further off."""
        a, b = np.nan_to_num(np.abs(self.entries))
        equations = np.max([(a * deviations).max(axis=1), b.max(axis=1)], axis=0)
        equations[equations == 0] = 1.0
        units = np.array([np.outer(equations, 1 / deviations), np.outer(equations, np.ones(len(a)))])
        noise = np.linspace(0.05, 1.5, count)[:, None, None, None] * random.normal(size=(count, *units.shape))
        return self.values((np.eye(len(a)) + noise) * units)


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


def derivatives(pattern: Pattern, matrices: Array, root: Array) -> tuple[Array, Array, Array]:
    """For one observation: the score, the expected information, and minus the Hessian."""
    which, rows, columns = pattern.free
    identity, inverse = np.eye(root.shape[1]), np.linalg.inv(matrices[:, 1])
    x = inverse.mT[:, rows]
    y = np.where(which[:, None] == 0, impact_of(matrices)[:, columns], -identity[columns])
    whitened = inverse @ matrices[:, 0] @ root
    misfit = y @ (identity - whitened @ whitened.mT)
    crossed, overlap = x @ y.mT, x @ x.mT
    information = overlap * (y @ y.mT) + crossed * crossed.mT
    curvature = which[:, None] * crossed.mT * (x @ misfit.mT)  # W is linear in A, but not in B
    observed = information - overlap * (misfit @ y.mT) - curvature - curvature.mT
    return (misfit * x).sum(axis=2), information, observed


def maximise(pattern: Pattern, start: Array, root: Array, check: Callable[[], None]) -> tuple[Array, Array]:
    """The values and the log likelihood at the maximum uphill from each start; −∞ where none is reached.

    `start` is [draws, parameter] and `root` is chol(Σ) as [draws, n, n]; either may have a single draw.
    """
    draws = max(len(start), len(root))
    values = np.broadcast_to(start, (draws, pattern.parameters)).copy()
    root = np.broadcast_to(root, (draws, *root.shape[1:]))
    height, converged = log_likelihood(pattern.filled(values), root), np.zeros(draws, bool)
    active, damping = np.flatnonzero(np.isfinite(height)), np.full(draws, 0.1)
    for _ in range(_ITERATIONS):
        if not active.size:
            break
        check()
        score, information, observed = derivatives(pattern, pattern.filled(values[active]), root[active])
        # Damping leans from Newton's step towards a short step of the method of scoring.
        units = np.diagonal(information, axis1=1, axis2=2) ** -0.5
        system = (observed + damping[active, None, None] * information) * units[:, None] * units[:, :, None]
        system += (1e-12 + 1e-4 * damping[active, None, None]) * np.eye(pattern.parameters)
        step = units * np.linalg.solve(system, (units * score)[..., None])[..., 0]
        gain = (step * score).sum(axis=1)
        converged[active] = np.abs(gain) * (1 + damping[active]) < _CONVERGED
        # Long steps are cut, so that a draw does not leap to another of several solutions.
        length = np.sqrt(np.einsum("dp,dpq,dq->d", step, information, step).clip(1.0))
        trial = values[active] + step / length[:, None]
        reached = log_likelihood(pattern.filled(trial), root[active])
        better = (gain >= 0) & (reached > height[active] + 0.1 * gain / length - _ROUNDING)
        values[active[better]], height[active[better]] = trial[better], reached[better]
        damping[active] = np.where(better, damping[active] / 8, np.maximum(5 * damping[active], 0.01))
        active = active[~converged[active] & (damping[active] < _MOST_DAMPING)]
    return values, np.where(converged, height, -np.inf)

"""The covariance that the Kalman filter starts from: stationary, and all but infinite along unit roots.

`basis` [state, root] is orthonormal and spans the directions of the unit roots. What lies across them is a
stationary system of its own.
"""

import numpy as np
lazy from scipy import linalg

from wold.core.equations.estimation.kalman import joint_covariance, stationary_covariance
from wold.core.equations.schur import UNIT_ROOT
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel

_DIFFUSE = 1e7  # times an ordinary variance: the error of stopping there about equals that of rounding


def unit_root_basis(transition: Array, count: int | None = None) -> Array:
    """Of the unit roots, or of the `count` largest."""

    moduli = np.append(np.sort(np.abs(np.linalg.eigvals(transition)))[::-1], 0.0)
    count = int((moduli > UNIT_ROOT).sum()) if count is None else count
    if not count:
        return np.empty((0, 0))
    border = (moduli[count - 1] + moduli[count]) / 2 - 1e-9
    _, basis, count = linalg.schur(
        transition, sort=lambda real, imaginary: np.hypot(real, imaginary) > border
    )
    return np.ascontiguousarray(basis[:, :count])


@kernel
def still_spans(basis: Array, transition: Array, states: Indices) -> bool:
    """Whether the transition keeps the basis's directions to themselves, as it does unless parameters turn them."""
    if basis.shape[1] == 0:
        return True
    moved = np.zeros(basis.shape)
    for i in range(len(basis)):
        for j in range(len(basis)):
            for k in range(basis.shape[1]):
                moved[i, k] += transition[states[i], j] * basis[j, k]
    inside = basis @ (basis.T.copy() @ moved)
    for i in range(len(basis)):
        for k in range(basis.shape[1]):
            if not abs(moved[i, k] - inside[i, k]) < 1e-11:
                return False
    return True


@kernel
def starting_covariance(basis: Array, loading: Array, noise: Array) -> Array:
    """`loading` and `noise` are those of the observed variables and then the states."""
    ns, p = loading.shape[1], len(loading) - loading.shape[1]
    own, added = loading[p:].copy(), noise[p:, p:].copy()
    if basis.shape[1] == 0:
        return stationary_covariance(own, added)
    along, across = basis.T.copy(), np.empty((ns, ns))
    inside = basis @ along
    for i in range(ns):
        for j in range(ns):
            across[i, j] = (i == j) - inside[i, j]
    spread = stationary_covariance(across @ own @ across, across @ added @ across)
    usual = joint_covariance(loading, joint_covariance(np.eye(ns), spread, added), noise)
    for root in range(len(along)):
        variance = _DIFFUSE * _ordinary_variance(along[root], loading, usual, len(along))
        for i in range(ns):
            for j in range(ns):
                spread[i, j] += variance * along[root, i] * along[root, j]
    return spread


@kernel
def _ordinary_variance(direction: Array, loading: Array, usual: Array, dates: int) -> float:
    """That which would move the first observations by their `usual` variance.

    Of a root that moves none the data say nothing, so it is measured from its steady state at the start.
    """
    ns, p = loading.shape[1], len(loading) - loading.shape[1]
    state, effect = direction.copy(), 0.0
    for _ in range(dates):
        after = np.zeros(len(loading))
        for i in range(len(loading)):
            size = 0.0
            for j in range(ns):
                after[i], size = after[i] + loading[i, j] * state[j], size + abs(loading[i, j])
            if i < p and abs(after[i]) > 1e-9 * size and usual[i, i] > 0:
                effect += after[i] ** 2 / usual[i, i]
        state = after[p:].copy()
    return 1 / effect if effect > 0 else 0.0

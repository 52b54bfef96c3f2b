"""Theoretical moments of a solved model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy import linalg

from wold.core.equations.schur import UNIT_ROOT
from wold.core.equations.solver import Solution
from wold.core.numerics.arrays import Array, qr_triangle

LAGS = 5
_FREQUENCIES = 512


@dataclass(frozen=True, eq=False)
class Moments:
    """NaN for a variable that follows a unit root, and so has none."""

    covariance: Array  # [variable, variable]
    autocovariances: Array  # [variable, lag − 1]
    by_shock: Array  # [variable, shock]: parts of the variance

    @property
    def variances(self) -> Array:
        return np.maximum(np.diag(self.covariance), 0)


def moments(solution: Solution) -> Moments:
    impact, states = solution.impact @ solution.factor, solution.states
    # With the unit roots first in the Schur form, the remaining coordinates are a stationary system of their own.
    form, basis, units = linalg.schur(
        solution.transition[states], sort=lambda real, imaginary: np.hypot(real, imaginary) > UNIT_ROOT
    )
    loads, pushes = solution.transition @ basis, basis.T @ impact[states]
    wandering = _wandering(loads, units)
    step, loads, pushes = form[units:, units:], loads[:, units:], pushes[units:]

    powers = [step]
    while np.abs(powers[-1]).max(initial=0) > 1e-10 and len(powers) < 40:
        powers.append(powers[-1] @ powers[-1])
    total, by_shock = np.zeros_like(step), np.square(impact)
    for shock in np.flatnonzero(pushes.any(axis=0)):
        part = _accumulate(pushes[:, [shock]], powers)
        total += part @ part.T
        by_shock[:, shock] += np.square(loads @ part).sum(axis=1)
    covariance = loads @ total @ loads.T + impact @ impact.T
    ahead, autocovariances = step @ total @ loads.T + pushes @ impact.T, np.empty((len(impact), LAGS))
    for lag in range(LAGS):
        autocovariances[:, lag], ahead = np.einsum("is,si->i", loads, ahead), step @ ahead
    covariance[wandering] = covariance[:, wandering] = autocovariances[wandering] = by_shock[wandering] = (
        np.nan
    )
    return Moments(covariance, autocovariances, by_shock)


def _wandering(loads: Array, units: int) -> NDArray[np.bool_]:
    """Which variables load on a unit root."""
    size = np.abs(loads).max(axis=1, initial=0)
    return np.abs(loads[:, :units]).max(axis=1, initial=0) > 1e-8 * np.maximum(size, 1e-3)


def _accumulate(root: Array, powers: list[Array]) -> Array:
    """A square root of Σ Tᵏ r r' Tᵏ', from T, T², T⁴, …"""
    for power in powers:
        root = np.hstack([root, power @ root])
        if root.shape[1] > len(root):
            root = qr_triangle(root.T).T
    return root


def filtered_moments(solution: Solution, smoothing: float) -> Moments:
    """Of the Hodrick-Prescott cycle, by integrating the spectrum."""
    impact, states = solution.impact @ solution.factor, solution.states
    n, step = len(impact), solution.transition[states]
    covariance, autocovariances, by_shock = np.zeros((n, n)), np.zeros((n, LAGS)), np.zeros(impact.shape)
    for frequency in (np.arange(_FREQUENCIES) + 0.5) * np.pi / _FREQUENCIES:
        weight = 4 * smoothing * (1 - np.cos(frequency)) ** 2
        lagged = np.linalg.solve(np.exp(1j * frequency) * np.eye(len(states)) - step, impact[states])
        transfer = weight / (1 + weight) * (solution.transition @ lagged + impact) / np.sqrt(_FREQUENCIES)
        power = np.square(np.abs(transfer))
        covariance += (transfer @ transfer.conj().T).real
        autocovariances += np.outer(power.sum(axis=1), np.cos(frequency * np.arange(1, LAGS + 1)))
        by_shock += power
    return Moments(covariance, autocovariances, by_shock)

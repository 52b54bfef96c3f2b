"""The roots of a VAR."""

import numpy as np
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array

_SQUARINGS = 40  # enough to settle a root within 1e-10 of 1, in any units


def companion(coefficients: Array, lags: int) -> Array:
    """[..., n·lags, n·lags], from coefficients [..., n, k]."""
    n = coefficients.shape[-2]
    matrix = np.zeros((*coefficients.shape[:-2], n * lags, n * lags))
    matrix[..., :n, :] = coefficients[..., : n * lags]
    matrix[..., n:, :-n] = np.eye(n * (lags - 1))
    return matrix


def roots(coefficients: Array, lags: int) -> NDArray[np.complex128]:
    """The companion matrix's eigenvalues: inside the unit circle if the VAR is stable."""
    return np.linalg.eigvals(companion(coefficients, lags)).astype(np.complex128)


def may_be_stable(coefficients: Array, lags: int) -> NDArray[np.bool_]:
    """Whether `det(I − Σ A_l)` is positive, as it is for any stable VAR; from coefficients [..., n, k]."""
    n = coefficients.shape[-2]
    total = coefficients[..., : n * lags] @ np.tile(np.eye(n), (lags, 1))
    return np.linalg.slogdet(np.eye(n) - total)[0] > 0


def is_stable(coefficients: Array, lags: int) -> bool:
    """By repeated squaring, which is many times quicker than finding the roots.

    A power with a norm below 1 proves stability; one whose trace exceeds its order proves the opposite.
    """
    power = companion(coefficients, lags)
    for _ in range(_SQUARINGS):
        size = np.vdot(power, power)
        if size < 1 or size > 1e100 or abs(power.trace()) > len(power):
            return bool(size < 1)
        power = power @ power
    return False

"""The roots of a VAR."""

import numpy as np
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import blocks

_VALUES_PER_BLOCK = 40_000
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


def is_stable(coefficients: Array, lags: int) -> NDArray[np.bool_]:
    """For coefficients [..., n, k], by repeated squaring, which is many times quicker than finding the roots.

    A power with a norm below 1 proves stability; one whose trace exceeds its order proves the opposite.
    """
    draws, order = coefficients.reshape(-1, *coefficients.shape[-2:]), coefficients.shape[-2] * lags
    stable = np.zeros(len(draws), np.bool_)
    for block in blocks(len(draws), max(1, _VALUES_PER_BLOCK // order**2)):
        powers, undecided = companion(draws[block], lags), np.arange(block.start, block.stop)
        for _ in range(_SQUARINGS):
            flat = powers.reshape(-1, order**2)
            sizes = np.vecdot(flat, flat)
            stable[undecided] = sizes < 1
            going = (sizes >= 1) & (sizes < 1e100) & (np.abs(np.einsum("dii->d", powers)) <= order)
            if not going.any():
                break
            if not going.all():
                powers, undecided = powers[going], undecided[going]
            powers = powers @ powers
    return stable.reshape(coefficients.shape[:-2])

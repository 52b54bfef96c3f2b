"""The long-run effects of a VAR's residuals."""

import numpy as np

from wold.core.errors import InputError
from wold.core.numerics.arrays import Array


def long_run_multiplier(coefficients: Array, lags: int, trends: int) -> Array:
    """[draws, n, n]: the sum of all responses, `(I − Σ A_l)⁻¹`, or with common trends their limit.

    That limit is `β⊥ (α⊥' Σ l A_l β⊥)⁻¹ α⊥'`, where α⊥ and β⊥ span the null spaces of `I − Σ A_l`.
    """
    draws, n, _ = coefficients.shape
    by_lag = coefficients[:, :, : n * lags].reshape(draws, n, lags, n)
    gap = np.eye(n) - by_lag.sum(axis=2)
    try:
        if not trends:
            return np.linalg.inv(gap)
        left, _, right = np.linalg.svd(gap)
        alpha, beta = left[:, :, n - trends :].mT, right[:, n - trends :].mT
        slope = np.einsum("dilj,l->dij", by_lag, np.arange(1.0, lags + 1))
        return beta @ np.linalg.solve(alpha @ slope @ beta, alpha)
    except np.linalg.LinAlgError:
        raise InputError(
            "The model has an exact unit root, so it has no long run. Use growth rates."
        ) from None

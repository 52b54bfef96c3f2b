"""How a series covaries with its own past."""

from typing import Any

import numpy as np

from wold.core.numerics.arrays import Array


def autocovariances(values: Array, lags: int) -> Array:
    """Of one series, at lags 0 to `lags`, about zero and divided by the number of values."""
    return np.array([_covariance(values, lag) for lag in range(lags + 1)])


def autocorrelations(values: Array, lags: int) -> Array:
    """Of one series, at lags 1 to `lags`. Pairs with a gap count as zero."""
    covariances = autocovariances(np.nan_to_num(values - np.nanmean(values)), lags)
    return covariances[1:] / covariances[0]


def long_run_variance(values: Array, lags: int) -> Any:
    """T times the variance of the mean of values [T] or [T, n], with Bartlett's weights 1 − j/(lags + 1)."""
    one_side = sum((1 - lag / (lags + 1)) * _covariance(values, lag) for lag in range(1, lags + 1))
    return _covariance(values, 0) + one_side + np.transpose(one_side)


def _covariance(values: Array, lag: int) -> Any:
    return values[lag:].T @ values[: len(values) - lag] / len(values)

"""Trends of an unbroken run of values."""

import numpy as np
lazy from scipy.linalg import solveh_banded

from wold.core.data.series import Floats


def hp_trend(values: Floats, smoothing: float) -> Floats:
    """The Hodrick-Prescott trend: solves (I + λ K'K) trend = values, with K the second difference."""

    # Solving for the second differences, (I/λ + KK') v = K values, stays accurate for any λ.
    bands = np.repeat([[1.0], [-4.0], [6.0 + 1 / smoothing]], len(values) - 2, axis=1)
    return values - np.convolve(solveh_banded(bands, np.diff(values, 2)), [1.0, -2.0, 1.0])


def hamilton_trend(values: Floats, horizon: int, lags: int) -> Floats:
    """Hamilton's trend: the fit of each value on a constant and the `lags` values up to `horizon` earlier."""
    centre = values.mean()
    past = np.lib.stride_tricks.sliding_window_view(values[:-horizon] - centre, lags)
    regressors = np.column_stack([np.ones(len(past)), past])
    lost = horizon + lags - 1
    fitted = regressors @ np.linalg.lstsq(regressors, values[lost:] - centre)[0]
    return np.concatenate([np.full(lost, np.nan), fitted + centre])

"""Granger and instantaneous causality, and Sims's test of exogeneity."""

from collections.abc import Sequence

import numpy as np

from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.var.inference import Statistic
from wold.core.var.least_squares import Regression, lagged, span, unexplained
from wold.core.var.observations import Observations

_SIMS_ROOT = 0.75


def granger(fit: Regression, lags: int, causes: Sequence[int], effects: Sequence[int]) -> Statistic:
    """The Wald test, in F form, that the first `lags` lags of the causes are absent from the effects' equations."""
    n = len(fit.coefficients)
    columns = [lag * n + cause for lag in range(lags) for cause in causes]
    block = fit.coefficients[np.ix_(effects, columns)]
    by_equation = np.linalg.solve(fit.covariance[np.ix_(effects, effects)], block)
    by_regressor = np.linalg.solve(fit.inverse_moments[np.ix_(columns, columns)], block.T)
    return Statistic(float(np.sum(by_equation * by_regressor.T)) / block.size, block.size, n * fit.degrees)


def instantaneous(fit: Regression, one: Sequence[int], other: Sequence[int]) -> Statistic:
    """The Wald test that two groups of errors are uncorrelated."""
    first, second = span(fit.residuals[:, one]), span(fit.residuals[:, other])
    # In canonical coordinates the Wald statistic is a sum over the canonical correlations.
    squares = np.linalg.svd(first.T @ second, compute_uv=False) ** 2
    return Statistic(float(len(first) * np.sum(squares / (1 + squares))), len(one) * len(other))


def sims(data: Observations, candidate: int, other: int, leads: int, lags: int, filtered: bool) -> Statistic:
    """F test that future values of `candidate` do not help its present and past to explain `other`.

    Against serial correlation, either lags of `other` join the regression (Geweke, Meese and Dent), or
    both series pass through Sims's filter (1 − 0.75L)².
    """
    history = data.history
    pair = history.values[:, [candidate, other]]
    if filtered:
        pair = pair[2:] - 2 * _SIMS_ROOT * pair[1:-1] + _SIMS_ROOT**2 * pair[:-2]
    x, y = pair[:, :1], pair[:, 1:]
    outside = history.deterministic(history.last + (1 - len(pair)), len(pair))
    kept = np.hstack([outside, lagged(x, range(lags + 1)), lagged(y, range(1, 1 if filtered else lags + 1))])
    rows = lags + np.flatnonzero(np.isfinite(outside[lags:-leads]).all(axis=1))
    # A row holds the shocks of its leads too, so it takes the largest of their scales.
    scales = lagged(data.scales(len(pair))[:, None], range(-leads, 1)).max(axis=1, keepdims=True)
    full, y = ((part / scales)[rows] for part in (np.hstack([kept, lagged(x, range(-leads, 0))]), y))
    if len(rows) <= full.shape[1]:
        raise InputError(
            f"{leads} leads and {lags} lags leave {len(rows)} observations for {full.shape[1]} coefficients. "
            "Use fewer of either."
        )
    degrees = len(rows) - span(full).shape[1]
    without, with_leads = _squares(full[:, :-leads], y), _squares(full, y)
    return Statistic((without - with_leads) / leads / (with_leads / degrees), leads, degrees)


def _squares(x: Array, y: Array) -> float:
    return float(np.square(unexplained(x, y)).sum())

"""Information criteria for the lag order."""

import numpy as np

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.least_squares import lagged, span
from wold.core.var.observations import Observations


def most_lags(history: History, spare: int = 1) -> int:
    """The longest lag that leaves `spare` observations for each coefficient, and n for the covariance."""
    n = len(history.variables)
    return (_rows(history) - n - spare * len(history.regressors)) // (spare * n + 1)


def information_criteria(data: Observations, longest: int) -> tuple[dict[str, Array], int]:
    """AIC, BIC, HQ and log FPE for 1 to `longest` lags, and the size of the sample that they share."""
    history = data.history
    n, periods = len(history.variables), _rows(history) - longest
    outside = span(data.weigh(history.deterministic(history.last + (1 - periods), periods)))
    series = np.hstack([lagged(history.values, range(1, longest + 1)), history.values])[-periods:]
    explained = qr_triangle(np.hstack([outside, data.weigh(series)]))[:, -n:]
    counts = outside.shape[1] + n * np.arange(1, longest + 1)
    fit = np.array([2 * np.log(np.diag(qr_triangle(explained[count:]))).sum() for count in counts])
    fit, size = fit - n * np.log(periods), n * counts / periods
    return {
        "aic": fit + 2 * size,
        "bic": fit + np.log(periods) * size,
        "hq": fit + 2 * np.log(np.log(periods)) * size,
        "fpe": fit + n * np.log((periods + counts) / (periods - counts)),
    }, periods


def _rows(history: History) -> int:
    """The rows of data, less any early ones that not even one lag could explain, for want of exogenous values."""
    early = history.deterministic(history.first + (1 - history.lags), history.lags)
    return len(history.values) - int(np.isnan(early).any(axis=1).sum())

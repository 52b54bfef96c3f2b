"""Summary statistics and correlograms of a series."""

import numpy as np

from wold.core.data.series import Floats, Series
from wold.core.numerics.serial import autocorrelations

SUMMARY = (
    "first",
    "last",
    "observations",
    "missing",
    "mean",
    "std",
    "min",
    "median",
    "max",
    "skewness",
    "kurtosis",
    "autocorrelation",
)


def summarise(series: Series) -> tuple[str | float, ...]:
    """The figures named in SUMMARY. `missing` counts gaps inside the span; kurtosis is 3 for the normal."""
    span = series.span
    if span is None:
        return ("", "", 0, 0, *[np.nan] * 8)
    values = series.values[~np.isnan(series.values)]
    count = len(values)
    with np.errstate(all="ignore"):
        spread = values.std() if np.ptp(values) else np.nan
        scores = (values - values.mean()) / spread
        deviation = values.std(ddof=1) if count > 1 else np.nan
        shape = np.mean(scores**3), np.mean(scores**4), correlogram(series, 1)[0][0]
        figures = values.mean(), deviation, values.min(), np.median(values), values.max(), *shape
    return (str(span[0]), str(span[1]), count, span[1] - span[0] + 1 - count, *map(float, figures))


def usual_lags(series: Series) -> int:
    wanted = {1: 10, 2: 10, 4: 20, 12: 36}.get(series.frequency.per_year, 60)
    return max(1, min(wanted, series.count // 3))


def correlogram(series: Series, lags: int) -> tuple[Floats, Floats]:
    """Autocorrelations and partial autocorrelations at lags 1 to `lags`. Pairs with a gap count as zero."""
    present = series.values[~np.isnan(series.values)]
    if len(present) <= lags or not np.ptp(present):
        return np.full(lags, np.nan), np.full(lags, np.nan)
    total = autocorrelations(series.values / np.ptp(present), lags)
    partial, weights = np.empty(lags), np.empty(0)
    for k in range(lags):  # Durbin and Levinson's recursion
        partial[k] = (total[k] - weights @ total[:k][::-1]) / (1 - weights @ total[:k])
        weights = np.append(weights - partial[k] * weights[::-1], partial[k])
    return np.asarray(total, float), partial

"""How good forecasts turned out to be."""

import numpy as np
lazy from scipy import special

from wold.core.numerics.arrays import Array
from wold.core.numerics.serial import autocovariances, long_run_variance
from wold.core.var.inference import t_tails
from wold.core.var.predictive import Predictive

_FEWEST_LOSSES = 8


def density_scores(forecast: Predictive, outcome: Array) -> tuple[Array, Array, Array]:
    """The log density at the outcome, the CRPS, and the probability below the outcome."""
    gaps, deviations = outcome[..., None] - forecast.means, forecast.deviations
    logs = -0.5 * (gaps / deviations) ** 2 - np.log(deviations * np.sqrt(2 * np.pi))
    top = logs.max(axis=-1)
    # CRPS is E|X − y| − ½ E|X − X′|. Draws are independent, so a draw's neighbour serves as X′.
    apart = _mean_size(
        forecast.means - np.roll(forecast.means, 1, -1), np.hypot(deviations, np.roll(deviations, 1, -1))
    )
    return (
        top + np.log(np.exp(logs - top[..., None]).mean(axis=-1)),
        np.mean(_mean_size(gaps, deviations) - apart / 2, axis=-1),
        special.ndtr(gaps / deviations).mean(axis=-1),
    )


def average(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Of the values that are not NaN; NaN if there are none."""
    count = np.sum(~np.isnan(values), axis)
    return np.nansum(values, axis) / np.where(count > 0, count, np.nan)


def percentage_errors(forecasts: Array, outcomes: Array) -> Array:
    """With outcomes [origin, horizon, variable]; NaN for a variable unless all its outcomes are positive."""
    positive = ~(outcomes <= 0).any(axis=(0, 1))
    return 100 * (forecasts / np.where(positive, outcomes, np.nan) - 1)


def root_mean_square(errors: Array, axis: int | tuple[int, ...]) -> Array:
    with np.errstate(over="ignore"):  # an explosive model deserves its infinity
        return np.sqrt(average(np.square(errors), axis))


def diebold_mariano(differences: Array, horizon: int) -> tuple[float, float]:
    """The statistic, with Harvey, Leybourne and Newbold's correction, and its two-sided p-value."""
    differences = differences[np.isfinite(differences)]
    count = len(differences)
    if count < max(_FEWEST_LOSSES, 2 * horizon) or not np.ptp(differences):
        return np.nan, np.nan
    centred = differences - differences.mean()
    covariances = autocovariances(centred, horizon - 1)
    variance = 2 * covariances.sum() - covariances[0]
    if variance <= 0:
        variance = long_run_variance(centred, horizon - 1)
    statistic = differences.mean() * np.sqrt(
        (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / variance
    )
    return float(statistic), float(t_tails(statistic, count - 1))


def _mean_size(mean: Array, deviation: Array) -> Array:
    """E|X| for a normal X."""
    z = mean / deviation
    return mean * special.erf(z / np.sqrt(2)) + deviation * np.sqrt(2 / np.pi) * np.exp(-0.5 * z**2)

"""What dependent draws are worth, and whether independent populations agree."""

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import summarise


def band_scores(values: Array, shares: Array, workers: Workers) -> Array:
    """Whether each draw is below each edge of the bands, as [edge and horizon, draw] with mean 0 and variance 1.

    The outer edges matter: a small, separate part of the set shows there and hardly in the median. `values`
    are one variable's, as [horizon, draw]; those that are zero by restriction are left out.
    """
    values = values[np.ptp(values, axis=1) > 1e-9 * np.ptp(values)]
    edges = summarise(values, shares, workers)[:, 1:]
    below = (values <= edges.T[:, :, None]).reshape(-1, len(shares))
    mean = (below @ shares)[:, None]
    return (below - mean) / np.sqrt(np.maximum(mean * (1 - mean), 1e-12))


def effective_draws(scores: Array, shares: Array, family: Indices) -> float:
    """The lowest over the quantities, from the variance between families of draws that are independent.

    Draws with a common ancestor are one family, so this also counts the chance in how a population divides
    between separate regions, which no statistic of a single chain can see (Chan and Lai, 2013).
    """
    mass = np.bincount(family, shares)
    # A large family pulls the mean towards itself, which would hide its own distance from it.
    correction = 1 / np.maximum(1 - mass, 1e-9) ** 2
    variances = [np.square(np.bincount(family, shares * row)) @ correction for row in scores]
    return 1.0 if mass.max() > 0.999 else float(1 / max(variances))


def r_hat(scores: Array, shares: Array, population: Indices) -> float:
    """The highest ratio of the spread of all draws to the spread within a population; 1 is agreement."""
    mass = np.bincount(population, shares)
    between = max((np.square(np.bincount(population, shares * row)) / mass).sum() for row in scores)
    degrees = len(mass) / max(len(mass) - 1, 1)
    return float(np.sqrt(1 + degrees * between / max(1 - between, 1e-9)))

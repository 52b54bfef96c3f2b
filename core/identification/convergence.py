"""What dependent draws are worth, and whether independent populations agree."""

import numpy as np

from wold.core.numerics.arrays import Array, Indices


def rank_scores(values: Array, shares: Array) -> Array:
    """[quantity, draw]: weighted ranks with mean 0 and variance 1. Constant quantities are left out."""
    values = values[np.ptp(values, axis=1) > 1e-9 * np.median(np.ptp(values, axis=1))]
    order, ranks = np.argsort(values, axis=1), np.empty(values.shape)
    np.put_along_axis(ranks, order, np.cumsum(shares[order], axis=1) - shares[order] / 2 - 0.5, axis=1)
    return ranks / np.sqrt(np.square(ranks) @ shares)[:, None]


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

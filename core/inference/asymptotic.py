"""Draws from the distributions that estimates have in large samples."""

import numpy as np

from wold.core.numerics.arrays import Array


def covariance_root(covariance: Array) -> Array:
    """Times its transpose, the covariance, which may be singular and have variables of very different sizes."""
    spreads = np.sqrt(np.maximum(np.diag(covariance), 0))
    units = np.where(spreads > 0, spreads, 1)
    variances, axes = np.linalg.eigh(covariance / units / units[:, None])
    return spreads[:, None] * axes * np.sqrt(np.maximum(variances, 0))


def normal_draws(mean: Array, covariance: Array, count: int, random: np.random.Generator) -> Array:
    """[draw, variable]"""
    return mean + random.standard_normal((count, len(mean))) @ covariance_root(covariance).T


def sample_covariance(covariance: Array, observations: int, random: np.random.Generator) -> Array:
    """That of so many normal observations, by Bartlett's decomposition."""
    size, rank = len(covariance), min(len(covariance), observations)
    factor = np.tril(random.standard_normal((size, rank)), -1)
    np.fill_diagonal(factor, np.sqrt(random.chisquare(observations - np.arange(rank))))
    root = covariance_root(covariance) @ factor
    return root @ root.T / observations

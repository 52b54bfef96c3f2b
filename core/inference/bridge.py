"""The integral of a density from its Markov chains, by bridge sampling (Meng and Wong, 1996)."""

import numpy as np

from wold.core.inference.chains import Chains
from wold.core.inference.convergence import effective_size
from wold.core.inference.metropolis import Bell
from wold.core.inference.newton import Batched
from wold.core.numerics.arrays import Array

_FRESH = 5000
_MOST_IN_A_CHAIN = 20_000


def log_integral(target: Batched, chains: Chains, random: np.random.Generator) -> tuple[float, float]:
    """The log of the integral, and its standard error; NaN if the chains have not moved.

    The first half of each chain shapes the bridging density and the second is used with it, as one set of
    draws for both would bias the result.
    """
    size, every = chains.points.shape[2], -(-chains.points.shape[1] // _MOST_IN_A_CHAIN)
    shaping, used = np.array_split(chains.points[:, ::every], 2, axis=1)
    shaping = shaping.reshape(-1, size)
    try:
        bell = Bell(shaping.mean(axis=0), np.linalg.cholesky(np.cov(shaping.T).reshape(size, size)))
    except np.linalg.LinAlgError:
        return np.nan, np.nan
    fresh = bell.draw(_FRESH, random)
    outer = target(fresh) - bell.log_density(fresh)
    inner = chains.heights[:, ::every][:, -used.shape[1] :] - bell.log_density(used)
    odds, total = np.log(effective_size(inner) / _FRESH), float(np.median(inner))

    def share(log_ratio: Array) -> Array:
        return np.exp(-np.logaddexp(0, -log_ratio))

    for _ in range(200):
        above, below = share(outer + odds - total), share(total - odds - inner)
        change = np.log(above.mean() / below.mean()) - odds
        total += float(change)
        if not abs(change) > 1e-10:
            break
    variance = above.var() / (_FRESH * above.mean() ** 2)
    return total, float(np.sqrt(variance + below.var() / (effective_size(below) * below.mean() ** 2)))

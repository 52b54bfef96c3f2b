"""R-hat and effective sizes, on ranks and with each chain split in two (Vehtari and others, 2021)."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import ndtri

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


@dataclass(frozen=True, eq=False)
class Convergence:
    """One value a variable."""

    r_hat: Array
    effective: Array  # for the bulk of the distribution
    effective_tails: Array  # the lesser of those for the 5% and 95% quantiles
    error: Array  # the Monte Carlo standard error of the mean


def convergence(draws: Array, workers: Workers) -> Convergence:
    """From [variable, chain, step]."""
    return Convergence(*np.array(list(workers.map(_diagnose, draws))).reshape(-1, 4).T)


def effective_size(chains: Array) -> float:
    """Of [chain, step], summing autocorrelations while Geyer's pairs stay positive and falling."""
    steps = chains.shape[1]
    within, total = _variances(chains)
    if not within > 0:
        return float(len(chains))
    size = 1 << (2 * steps - 1).bit_length()
    spectrum = np.abs(np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), size)) ** 2
    covariances = np.fft.irfft(spectrum.mean(axis=0), size)[: steps - steps % 2] / (steps - 1)
    pairs = np.minimum.accumulate((1 - (within - covariances) / total).reshape(-1, 2).sum(axis=1))
    return float(chains.size / max(2 * pairs[pairs > 0].sum() - 1, 1.0))


def _diagnose(chains: Array) -> tuple[float, float, float, float]:
    half = chains.shape[1] // 2
    chains = np.vstack([chains[:, :half], chains[:, -half:]])
    if not np.ptp(chains) > 0:
        return np.inf, 1.0, 1.0, np.nan
    low, middle, high = np.quantile(chains, (0.05, 0.5, 0.95))
    scores = _normal_scores(chains)
    r_hat = max(_r_hat(scores), _r_hat(_normal_scores(np.abs(chains - middle))))
    tails = min(effective_size(1.0 * (chains <= low)), effective_size(1.0 * (chains >= high)))
    return r_hat, effective_size(scores), tails, float(chains.std() / np.sqrt(effective_size(chains)))


def _variances(chains: Array) -> tuple[float, float]:
    """Within chains, and in all."""
    within = chains.var(axis=1, ddof=1).mean()
    between = chains.mean(axis=1).var(ddof=1) if len(chains) > 1 else 0.0
    return float(within), float(within * (1 - 1 / chains.shape[1]) + between)


def _r_hat(chains: Array) -> float:
    within, total = _variances(chains)
    return float(np.sqrt(total / within)) if within > 0 else np.inf


def _normal_scores(chains: Array) -> Array:
    _, place, counts = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ndtri((ranks - 0.375) / (chains.size + 0.25))[place].reshape(chains.shape)

"""Bands that stay valid when an instrument is weak.

Let γ be the instrument's covariance with the orthonormal residuals, so that the shock's column of Q is
`γ / |γ|`. Draws of γ are nearly normal however weak the instrument is; ratios of them are not.
"""

from dataclasses import dataclass

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import summarise
from wold.core.results.shapes import STATISTICS

_TAILS = {0.05: ("q05", "q95"), 0.16: ("q16", "q84")}
_UNBOUNDED = np.array([-np.inf, np.inf])


@dataclass(frozen=True, eq=False)
class Strength:
    """Each method corrects the band edges of `statistics` in place, from the `values` [..., draw] behind them."""

    weights: Array  # [draw], adding up to 1
    length: Array  # |γ|, negative where the shock was turned to raise its variable
    stretch: Array  # |γ| over what is left of it without the noise

    def widen(self, statistics: Array, values: Array, bound: Array | float, power: int = 1) -> None:
        """For `(a'γ / |γ|)^power`, whose size cannot pass `bound`.

        Noise in all directions lengthens γ and so shrinks these towards zero. The bands also cover those of
        the draws with that noise taken out and, if the sign of the first stage is in doubt, of each sign alone.
        """
        stretched = np.clip(values * self.stretch**power, -bound, bound)
        sides = [self.weights * (self.length > 0), self.weights * (self.length <= 0)]
        for tail, edges in _TAILS.items():
            low, high = map(STATISTICS.index, edges)
            for weights in sides if min(map(np.sum, sides)) >= tail else [self.weights]:
                quantiles = summarise(stretched, weights, Workers(), (tail, 1 - tail))
                statistics[..., low] = np.minimum(statistics[..., low], quantiles[..., 1])
                statistics[..., high] = np.maximum(statistics[..., high], quantiles[..., 2])

    def invert(self, statistics: Array, values: Array, divisor: Array) -> None:
        """For ratios `a'γ / b'γ`, where `divisor` is `b'γ / |γ|`: the Anderson–Rubin set.

        A ratio θ is kept if zero lies within the band of `a'γ − θ b'γ`. The band spans any gap in that set.
        """
        signed = self.weights * np.sign(divisor * self.length)
        signed *= np.copysign(1, signed.sum())
        contrary = -signed[signed < 0].sum()
        for at in np.ndindex(values.shape[:-1]):
            order = np.argsort(values[at])
            # The share of draws in which that difference is negative, as θ passes each draw's ratio.
            ratios, negative = values[at][order], contrary + np.cumsum(signed[order])
            for tail, edges in _TAILS.items():
                if contrary < tail - 1e-9:
                    last = np.flatnonzero(np.append(contrary, negative) < 1 - tail)[-1]
                    ends = ratios[[np.argmax(negative >= tail), last]]
                else:
                    ends = ratios[[0, -1]] if np.ptp(ratios) <= 1e-12 * abs(ratios[0]) else _UNBOUNDED
                statistics[at][[*map(STATISTICS.index, edges)]] = ends


def unbound(statistics: Array, shares: bool) -> None:
    """Make the bands hold every possible value. Empty ones would say that there is no uncertainty."""
    for edges in _TAILS.values():
        statistics[..., [*map(STATISTICS.index, edges)]] = (0.0, 1.0) if shares else _UNBOUNDED


def strength(impact: Array, length: Array, weights: Array) -> Strength:
    """From each draw's impact matrix, with the instrumented shock first, and its signed |γ|."""
    n, weights = impact.shape[1], weights / weights.sum()
    rotation = np.linalg.solve(np.linalg.cholesky(impact @ impact.mT), impact[:, :, :1])[:, :, 0]
    gamma = rotation * length[:, None]
    mean = weights @ gamma
    across = gamma - np.outer(gamma @ mean, mean) / (mean @ mean)
    variance = weights @ np.square(across).sum(axis=1) / max(n - 1, 1)
    # Only the plane of `a` and the true γ matters. Each other direction adds its variance to |γ|² twice:
    # once in the sample, and once more in the draw.
    noise = 2 * max(n - 2, 0) * variance
    return Strength(weights, length, np.maximum(1 - noise / np.square(length), 1e-12) ** -0.5)

"""Importance sampling in a few dimensions, on evenly spread points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.inference.newton import Batched, Peak
from wold.core.numerics.arrays import Array, Indices

_WIDER = 2.0
_MOST_POINTS_PER_EFFECTIVE = 12
_PRIMES = np.array([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37])
_T4_WIDTH = 0.9  # of the t distribution that best stands in for a standard normal


@dataclass(frozen=True, eq=False)
class Weighted:
    points: Array  # [point, variable]
    log_weights: Array  # the target over the proposal's density

    @cached_property
    def shares(self) -> Array:
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    @property
    def effective(self) -> float:
        return float(1 / (self.shares @ self.shares))

    @property
    def log_integral(self) -> float:
        return float(self.log_weights.max() - np.log(self.shares.max() * len(self.points)))

    @property
    def log_integral_error(self) -> float:
        """The standard error that independent points would have; evenly spread ones do better."""
        return float(np.sqrt(max(1 / self.effective - 1 / len(self.points), 0.0)))

    def resample(self, count: int) -> Indices:
        """Equally weighted points, stratified along the first variable."""
        order = np.argsort(self.points[:, 0])
        return order[np.searchsorted(np.cumsum(self.shares[order]), (np.arange(count) + 0.5) / count)]


def spread(first: int, count: int, shift: Array) -> Array:
    """Points `first` onwards of a Kronecker sequence in the unit cube; each is uniform if `shift` is."""
    steps = np.sqrt(_PRIMES[: len(shift)])
    return np.clip((shift + np.arange(first, first + count)[:, None] * steps) % 1, 1e-12, 1 - 1e-12)


def sample(
    log_target: Batched, peaks: Sequence[Peak], effective: float, batch: int, shift: Array
) -> Iterator[Weighted]:
    """Ever larger samples, until one is worth `effective` independent draws or the effort is spent.

    A batch is drawn around each peak, the highest first, and one more widely. Each later one goes where the
    weights are largest, so ridges and tails get filled in. Every point is weighted against the mixture of all
    the batches' proposals (Cornuet, Marin, Mira and Robert, 2012).
    """
    planned = [*peaks, replace(peaks[0], root=_WIDER * peaks[0].root)]
    proposals: list[Peak] = []
    points, log_targets, log_mixture = np.empty((0, len(shift))), np.empty(0), np.empty(0)
    while len(points) < _MOST_POINTS_PER_EFFECTIVE * effective:
        fresh = np.vstack([_propose(each, spread(len(points), batch, shift)) for each in planned])
        earlier = np.logaddexp.reduce(
            [np.full(len(fresh), -np.inf), *(_log_density(p, fresh) for p in proposals)]
        )
        points, log_targets = np.vstack([points, fresh]), np.concatenate([log_targets, log_target(fresh)])
        log_mixture = np.logaddexp.reduce(
            [np.concatenate([log_mixture, earlier]), *(_log_density(each, points) for each in planned)]
        )
        proposals += planned
        gathered = Weighted(points, log_targets - log_mixture + np.log(len(proposals)))
        yield gathered
        if gathered.effective >= effective:
            return
        planned = [_refitted(peaks[0], Weighted(points, 2 * gathered.log_weights))]


def _propose(around: Peak, uniforms: Array) -> Array:
    """Along each axis from a t distribution with 4 degrees of freedom, whose quantiles are explicit."""
    sine = 2 * np.sqrt(uniforms * (1 - uniforms))
    t = 2 * np.sign(uniforms - 0.5) * np.sqrt(np.maximum(np.cos(np.arccos(sine) / 3) / sine - 1, 0.0))
    return around.point + t @ (_T4_WIDTH * around.root).T


def _log_density(around: Peak, points: Array) -> Array:
    inverse = np.linalg.inv(_T4_WIDTH * around.root)
    t = inverse @ (points - around.point).T
    return np.sum(np.log(3 / 8) - 2.5 * np.log1p(t**2 / 4), axis=0) + np.linalg.slogdet(inverse)[1]


def _refitted(peak: Peak, sample: Weighted) -> Peak:
    """At the sample's mean, with its covariance as far as its effective size deserves, and otherwise the peak's."""
    trust = sample.effective / (sample.effective + len(peak.point))
    centre = sample.shares @ sample.points
    gaps = sample.points - centre
    covariance = trust * (gaps.T * sample.shares) @ gaps + (1 - trust) * peak.root @ peak.root.T
    return replace(peak, point=centre, root=np.linalg.cholesky(covariance))

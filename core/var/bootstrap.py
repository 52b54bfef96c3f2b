"""The least-squares VAR, with the residual bootstrap as its draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.dynamics.history import History
from wold.core.dynamics.model import ShockScale
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.least_squares import log_likelihood, regress
from wold.core.var.observations import Observations
from wold.core.var.reduced_form import ReducedDraws
from wold.core.var.replications import Replicator
from wold.core.var.stability import is_stable, may_be_stable

_BIAS_REPLICATIONS = 1024
_BIAS_CHUNK = 128
_HALVINGS = 7
_SAMPLE_VALUES = 4_000_000  # at a time, so that a very long sample fits in memory


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A point estimate, and replications of it on samples that it generates."""

    observations: Observations
    coefficients: Array  # [n, k]
    residuals: Array  # [T, n], each divided by its date's scale
    divisor: int  # of the residuals' cross-products, to give Σ
    bias: Array | None = None  # [n, k], taken off each replication

    @property
    def history(self) -> History:
        return self.observations.history

    @property
    def shock_scale(self) -> ShockScale | None:
        return self.observations.shock_scale

    @property
    def point(self) -> ReducedDraws:
        return ReducedDraws.single(self.coefficients, qr_triangle(self.residuals).T / np.sqrt(self.divisor))

    @property
    def degrees(self) -> int:
        return self.history.periods - self.history.x.shape[1]

    @property
    def log_likelihood(self) -> float:
        periods, n = self.residuals.shape
        return log_likelihood(self.residuals) - n * float(np.log(self.observations.scales(periods)).sum())

    @cached_property
    def pool(self) -> Array:
        """The residuals to resample: centred, and scaled up for the degrees of freedom that fitting took."""
        return (self.residuals - self.residuals.mean(axis=0)) * np.sqrt(len(self.residuals) / self.degrees)

    @cached_property
    def replicator(self) -> Replicator:
        return Replicator(self.observations, self.coefficients, self.divisor)

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        periods, (n, k) = len(self.pool), self.coefficients.shape
        draws = ReducedDraws(np.empty((count, n, k)), np.empty((count, n, n)), np.zeros(count, np.int64))
        for block in blocks(count, LANES * max(1, _SAMPLE_VALUES // (LANES * periods * n))):
            picks = random.integers(periods, size=(block.stop - block.start, periods))
            part = self.replicator.estimates(self.pool, picks)
            draws.coefficients[block], draws.root[block] = part.coefficients, part.root
        return self._less_bias(draws)

    def refit(self, errors: Array) -> tuple[ReducedDraws, Array]:
        """Estimate again on samples with these errors [replication, T, n]; also gives their residuals."""
        count, periods, n = errors.shape
        rows, picks = errors.reshape(-1, n), np.arange(count * periods).reshape(count, periods)
        draws = self.replicator.estimates(rows, picks)
        residuals = self.replicator.residuals(self.replicator.samples(rows, picks), draws.coefficients)
        return self._less_bias(draws), residuals

    def _less_bias(self, draws: ReducedDraws) -> ReducedDraws:
        if self.bias is not None:
            return replace(draws, coefficients=_corrected(draws.coefficients, self.bias, self.history.lags))
        return draws


def least_squares(observations: Observations) -> Bootstrap:
    fit = regress(observations.x, observations.y)
    return Bootstrap(observations, fit.coefficients, fit.residuals, fit.degrees)


def bias_corrected(plain: Bootstrap, seed: int, workers: Workers) -> Bootstrap:
    """Kilian's bootstrap after bootstrap: a first round measures the bias of the lag coefficients."""
    x, lags = plain.observations.x, plain.history.lags
    reach = len(plain.coefficients) * lags

    def mean(block: slice) -> Array:
        return plain.draw(stream(seed, "bias", block.start), _BIAS_CHUNK).coefficients.mean(axis=0)

    means = list(workers.map(mean, blocks(_BIAS_REPLICATIONS, _BIAS_CHUNK)))
    bias = np.mean(means, axis=0) - plain.coefficients
    # The coefficients on d_t move so as to stay the best fit, which keeps the means of the series in place.
    bias[:, reach:] = -bias[:, :reach] @ regress(x[:, reach:], x[:, :reach]).coefficients
    return replace(plain, coefficients=_corrected(plain.coefficients[None], bias, lags)[0], bias=bias)


def _corrected(draws: Array, bias: Array, lags: int) -> Array:
    """Take off each as much of the bias as leaves it stable, and none if it is unstable already."""

    def as_far_as(holds: Callable[[Array, int], NDArray[np.bool_]], start: Array) -> Array:
        moved = start - holds(start - bias, lags)[:, None, None] * bias
        short = np.flatnonzero((moved == start).all(axis=(1, 2)))
        for halving in range(1, _HALVINGS + 1):
            moved[short[holds(moved[short] - 0.5**halving * bias, lags)]] -= 0.5**halving * bias
        return moved

    corrected, rows = draws.copy(), np.flatnonzero(is_stable(draws, lags))
    # Stability is mostly lost by a real root that passes 1, which is far quicker to detect than any other.
    corrected[rows] = as_far_as(may_be_stable, draws[rows])
    rows = rows[~is_stable(corrected[rows], lags)]
    corrected[rows] = as_far_as(is_stable, draws[rows])
    return corrected

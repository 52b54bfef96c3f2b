"""The least-squares VAR, with the residual bootstrap as its draws."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.least_squares import regress
from wold.core.var.reduced_form import ReducedDraws
from wold.core.var.replications import Replicator
from wold.core.var.stability import is_stable

_BIAS_REPLICATIONS = 1024
_BIAS_CHUNK = 32
_HALVINGS = 7


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A point estimate, and replications of it on samples that it generates."""

    history: History
    coefficients: Array  # [n, k]
    residuals: Array  # [T, n]
    divisor: int  # of the residuals' cross-products, to give Σ
    bias: Array | None = None  # [n, k], taken off each replication
    shock_scale: None = None

    @property
    def point(self) -> ReducedDraws:
        root = qr_triangle(self.residuals).T / np.sqrt(self.divisor)
        return ReducedDraws(self.coefficients[None], np.ascontiguousarray(root[None]), np.zeros(1, np.int64))

    @property
    def degrees(self) -> int:
        return self.history.periods - self.history.x.shape[1]

    @cached_property
    def pool(self) -> Array:
        """The residuals to resample: centred, and scaled up for the degrees of freedom that fitting took."""
        return (self.residuals - self.residuals.mean(axis=0)) * np.sqrt(len(self.residuals) / self.degrees)

    @cached_property
    def replicator(self) -> Replicator:
        return Replicator(self.history, self.coefficients)

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        periods = self.history.periods
        return self._less_bias(self._estimates(self.pool, random.integers(periods, size=(count, periods))))

    def refit(self, errors: Array) -> tuple[ReducedDraws, Array]:
        """Estimate again on samples with these errors [replication, T, n]; also gives their residuals."""
        count, periods, n = errors.shape
        rows, picks = errors.reshape(-1, n), np.arange(count * periods).reshape(count, periods)
        draws = self._estimates(rows, picks)
        residuals = self.replicator.residuals(self.replicator.samples(rows, picks), draws.coefficients)
        return self._less_bias(draws), residuals

    def _estimates(self, residuals: Array, picks: Indices) -> ReducedDraws:
        return self.replicator.estimates(residuals, picks)

    def _less_bias(self, draws: ReducedDraws) -> ReducedDraws:
        if self.bias is not None:
            for coefficients in draws.coefficients:
                coefficients[:] = _corrected(coefficients, self.bias, self.history.lags)
        return draws


def least_squares(history: History) -> Bootstrap:
    fit = regress(history.x, history.y)
    return Bootstrap(history, fit.coefficients, fit.residuals, fit.degrees)


def bias_corrected(plain: Bootstrap, seed: int, workers: Workers) -> Bootstrap:
    """Kilian's bootstrap after bootstrap: a first round measures the bias of the lag coefficients."""
    history = plain.history
    reach = len(history.variables) * history.lags

    def total(block: slice) -> Array:
        return plain.draw(stream(seed, "bias", block.start), _BIAS_CHUNK).coefficients.sum(axis=0)

    mean = (
        np.sum(list(workers.map(total, blocks(_BIAS_REPLICATIONS, _BIAS_CHUNK))), axis=0) / _BIAS_REPLICATIONS
    )
    bias = mean - plain.coefficients
    # The coefficients on d_t move so as to stay the best fit, which keeps the means of the series in place.
    bias[:, reach:] = -bias[:, :reach] @ regress(history.x[:, reach:], history.x[:, :reach]).coefficients
    return replace(plain, coefficients=_corrected(plain.coefficients, bias, history.lags), bias=bias)


def _corrected(coefficients: Array, bias: Array, lags: int) -> Array:
    """Take off as much of the bias as leaves the VAR stable, and none if it is unstable already."""
    if not is_stable(coefficients, lags):
        return coefficients
    if is_stable(coefficients - bias, lags):
        return coefficients - bias
    share = 0.0
    for halving in range(1, _HALVINGS + 1):
        if is_stable(coefficients - (share + 0.5**halving) * bias, lags):
            share += 0.5**halving
    return coefficients - share * bias

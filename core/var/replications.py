"""Rebuild a VAR's sample from resampled residuals and estimate it again, many replications at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.dynamics.history import History
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.parallel import Workers
from wold.core.var.reduced_form import ReducedDraws
from wold.core.var.replication_kernel import replicate

# Beyond this many columns the lanes' cross-products outgrow the caches, and QR by LAPACK is as quick.
_MOST_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class Replicator:
    """Samples that follow `coefficients` from the observed initial values and `d_t`.

    Methods take `residuals` [rows, n] and `picks` [replication, T]: the row that each period receives.
    """

    history: History
    coefficients: Array  # [n, k]

    def samples(self, residuals: Array, picks: Indices) -> Array:
        """[replication, lags + T, n]"""
        history, lags = self.history, self.history.lags
        coefficients = np.broadcast_to(self.coefficients, (len(picks), *self.coefficients.shape))
        inputs = np.concatenate(
            [history.initial_state(coefficients), (residuals[picks] + self._drift).transpose(1, 2, 0)]
        )
        return propagate(coefficients, lags, inputs, len(inputs), Workers(), lags).transpose(2, 0, 1)

    def estimates(self, residuals: Array, picks: Indices) -> ReducedDraws:
        """Least squares on each sample, with Σ divided by T − k."""
        (periods, k), lags = self.history.x.shape, self.history.lags
        reach, (_, triangle, centre, level) = len(self.coefficients) * lags, self._partialling
        coefficients, root, _, sound = self._in_lanes(residuals, picks, 0)
        shift = centre - coefficients[..., :reach] @ np.tile(centre, lags)
        coefficients[..., reach:] = (
            coefficients[..., reach:] @ np.linalg.inv(triangle).T + shift[..., None] * level
        )
        for draw, factor in self._by_qr(residuals, picks, ~sound):
            coefficients[draw] = np.linalg.solve(factor[:k, :k], factor[:k, k:]).T
            root[draw] = factor[k:, k:].T
        return ReducedDraws(coefficients, root / np.sqrt(periods - k), np.zeros(len(picks), np.int64))

    def factors(self, residuals: Array, picks: Indices) -> Array:
        """For each sample, a square matrix whose columns have the cross-products of `[x y]`."""
        lags, n, k = self.history.lags, *self.coefficients.shape
        _, triangle, centre, level = self._partialling
        *_, rows, sound = self._in_lanes(residuals, picks, len(picks))
        rows[..., : len(level)] += np.outer(np.tile(centre, lags + 1), triangle @ level)
        by_lag, columns = rows.reshape(len(picks), lags + 1, n, -1), np.zeros((len(picks), k + n, k + n))
        columns[:, : n * lags] = by_lag[:, lags - 1 :: -1].reshape(len(picks), n * lags, -1)
        columns[:, n * lags : k, : len(level)] = triangle.T
        columns[:, k:] = by_lag[:, lags]
        for draw, factor in self._by_qr(residuals, picks, ~sound):
            columns[draw] = factor.T
        return columns.mT

    def residuals(self, samples: Array, coefficients: Array) -> Array:
        """[replication, T, n], of each sample under its own coefficients."""
        lags, n, rows = self.history.lags, len(self.coefficients), coefficients.transpose(0, 2, 1)
        samples = np.ascontiguousarray(samples)
        left = samples[:, lags:] - self._outside @ rows[:, n * lags :]
        for lag in range(1, lags + 1):
            left -= samples[:, lags - lag : -lag] @ rows[:, (lag - 1) * n : lag * n]
        return left

    def _in_lanes(
        self, residuals: Array, picks: Indices, factors: int
    ) -> tuple[Array, Array, Array, NDArray[np.bool_]]:
        lags, count, (n, k) = self.history.lags, len(picks), self.coefficients.shape
        basis, _, centre, _ = self._partialling
        slopes = np.ascontiguousarray(self.coefficients[:, : n * lags])
        out = (
            np.zeros((count, n, k)),
            np.zeros((count, n, n)),
            np.zeros((factors, n * (lags + 1), k + n)),
            np.zeros(count, np.bool_),
        )
        if n * (lags + 1) <= _MOST_COLUMNS:
            initial, drift = (
                self.history.values[:lags] - centre,
                self._drift + slopes @ np.tile(centre, lags) - centre,
            )
            inputs = (np.ascontiguousarray(array) for array in (initial, drift, residuals))
            replicate(
                slopes,
                next(inputs),
                next(inputs),
                next(inputs),
                np.ascontiguousarray(picks, np.int64),
                basis,
                *out,
            )
        return out

    def _by_qr(
        self, residuals: Array, picks: Indices, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, Array]]:
        """The position of each wanted sample, and R of its `[x y]`."""
        if wanted.any():
            lags = self.history.lags
            for draw, sample in zip(
                np.flatnonzero(wanted), self.samples(residuals, picks[wanted]), strict=True
            ):
                lagged = (sample[lags - lag : -lag] for lag in range(1, lags + 1))
                yield int(draw), qr_triangle(np.hstack([*lagged, self._outside, sample[lags:]]))

    @property
    def _outside(self) -> Array:
        return self.history.x[:, len(self.coefficients) * self.history.lags :]

    @cached_property
    def _drift(self) -> Array:
        return self._outside @ self.coefficients[:, len(self.coefficients) * self.history.lags :].T

    @cached_property
    def _partialling(self) -> tuple[Array, Array, Array, Array]:
        """Q' and R of `d_t`, the centre of the series, and which element of `d_t` is the constant."""
        basis, triangle = np.linalg.qr(self._outside)
        level = np.array([regressor.term == "constant" for regressor in self.history.regressors], float)
        centre = self.history.y.mean(axis=0) * level.any()
        return np.ascontiguousarray(basis.T), triangle, centre, level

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
from wold.core.var.observations import Observations
from wold.core.var.reduced_form import ReducedDraws
from wold.core.var.replication_kernel import replicate

# Beyond this many columns the lanes' cross-products outgrow the caches, and QR by LAPACK is as quick.
_MOST_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class Replicator:
    """Samples that follow `coefficients` from the observed initial values and `d_t`.

    Methods take `residuals` [rows, n] and `picks` [replication, T]: the row that each period receives, times
    its shock scale. The kernel works on centred series and an orthonormal basis of `d_t`.
    """

    observations: Observations
    coefficients: Array  # [n, k]
    divisor: int  # of the residuals' cross-products, to give Σ

    def samples(self, residuals: Array, picks: Indices) -> Array:
        """[replication, lags + T, n]"""
        lags, errors = self.history.lags, residuals[picks] * self._scales[:, None]
        coefficients = np.broadcast_to(self.coefficients, (len(picks), *self.coefficients.shape))
        inputs = np.concatenate(
            [self.history.initial_state(coefficients), (errors + self._drift).transpose(1, 2, 0)]
        )
        return propagate(coefficients, lags, inputs, len(inputs), Workers(), lags).transpose(2, 0, 1)

    def estimates(self, residuals: Array, picks: Indices) -> ReducedDraws:
        coefficients, root, sound = self.in_lanes(residuals, picks)
        lags, reach = self.history.lags, self.reach
        shift = self._centre - coefficients[..., :reach] @ np.tile(self._centre, lags)
        coefficients[..., reach:] = (
            coefficients[..., reach:] @ self.to_basis.T + shift[..., None] * self._constant
        )
        for draw, rows in self.unsound_rows(residuals, picks, sound):
            coefficients[draw], root[draw] = self.by_qr(rows)
        return ReducedDraws(coefficients, root / np.sqrt(self.divisor), np.zeros(len(picks), np.int64))

    def unsound_rows(
        self, residuals: Array, picks: Indices, sound: NDArray[np.bool_]
    ) -> Iterator[tuple[int, Array]]:
        """The position and the weighted `[x y]` of each sample that the kernel could not solve."""
        lags, unsound = self.history.lags, np.flatnonzero(~sound)
        for draw, sample in zip(
            unsound, self.samples(residuals, picks[unsound]) if len(unsound) else (), strict=True
        ):
            lagged = (sample[lags - lag : -lag] for lag in range(1, lags + 1))
            yield int(draw), self.observations.weigh(np.hstack([*lagged, self._outside, sample[lags:]]))

    def residuals(self, samples: Array, coefficients: Array) -> Array:
        """[replication, T, n], of each sample under its own coefficients, divided by the scales."""
        lags, n, rows = self.history.lags, len(self.coefficients), coefficients.mT
        samples = np.ascontiguousarray(samples)
        left = samples[:, lags:] - self._outside @ rows[:, self.reach :]
        for lag in range(1, lags + 1):
            left -= samples[:, lags - lag : -lag] @ rows[:, (lag - 1) * n : lag * n]
        return self.observations.weigh(left)

    def by_qr(self, rows: Array) -> tuple[Array, Array]:
        """From one sample's `[x y]`: its coefficients, and the factor of its residuals' cross-products."""
        triangle, k = qr_triangle(rows), self.coefficients.shape[1]
        return np.linalg.solve(triangle[:k, :k], triangle[:k, k:]).T, triangle[k:, k:].T

    def in_lanes(self, residuals: Array, picks: Indices) -> tuple[Array, Array, NDArray[np.bool_]]:
        """The same for each sample, in the kernel's coordinates, and whether it kept enough digits."""
        return self.solve(residuals, picks, self.coefficients[:0])

    def solve(self, residuals: Array, picks: Indices, sums: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """As `in_lanes`, with `sums (X'X)⁻¹` below each sample's coefficients."""
        count, (n, k) = len(picks), self.coefficients.shape
        out = np.zeros((count, n + len(sums), k)), np.zeros((count, n, n)), np.zeros(count, np.bool_)
        if self.reach + n <= _MOST_COLUMNS:
            replicate(
                *self._design,
                np.ascontiguousarray(sums),
                np.ascontiguousarray(residuals),
                np.ascontiguousarray(picks, np.int64),
                *out,
            )
        return out

    @property
    def history(self) -> History:
        return self.observations.history

    @property
    def reach(self) -> int:
        """The number of lag coefficients in an equation."""
        return len(self.coefficients) * self.history.lags

    @cached_property
    def to_basis(self) -> Array:
        """`d_t` times this is the basis."""
        return np.linalg.inv(self._basis[1])

    @cached_property
    def _design(self) -> tuple[Array, Array, Array, Array, Array]:
        """The kernel's slopes, initial values, drift, scales and basis."""
        lags, centre, slopes = self.history.lags, self._centre, self.coefficients[:, : self.reach]
        return (
            slopes.reshape(len(slopes), lags, -1)[:, ::-1].flatten(),
            np.ascontiguousarray(self.history.values[:lags] - centre),
            np.ascontiguousarray(self._drift + slopes @ np.tile(centre, lags) - centre),
            np.ascontiguousarray(self._scales),
            np.ascontiguousarray(self._basis[0].T / self._scales),
        )

    @cached_property
    def _basis(self) -> tuple[Array, Array]:
        return np.linalg.qr(self.observations.x[:, self.reach :])

    @cached_property
    def _scales(self) -> Array:
        return self.observations.scales(self.history.periods)

    @property
    def _outside(self) -> Array:
        return self.history.x[:, self.reach :]

    @cached_property
    def _drift(self) -> Array:
        return self._outside @ self.coefficients[:, self.reach :].T

    @cached_property
    def _constant(self) -> Array:
        """1 for the element of `d_t` that is the constant."""
        return np.array([regressor.term == "constant" for regressor in self.history.regressors], float)

    @cached_property
    def _centre(self) -> Array:
        return self.history.y.mean(axis=0) * self._constant.any()

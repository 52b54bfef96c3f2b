"""Replications of a VECM: estimated afresh at the same rank, or put to the trace test of that rank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.reduced_rank import Layout
from wold.core.var.replications import Replicator

MOST_VARIABLES = 12
_REPLICATIONS = 499
_CHUNK = 64


@dataclass(frozen=True, eq=False)
class RankReplicator(Replicator):
    layout: Layout
    rank: int

    def by_qr(self, rows: Array) -> tuple[Array, Array]:
        return self.layout.estimate(qr_triangle(rows @ self.layout.matrix), self.rank)

    def in_lanes(self, residuals: Array, picks: Indices) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Least squares, less the part of Π beyond the rank that is smallest in standard errors."""
        solutions, root, sound = self.solve(residuals, picks, self._sums)
        n, free_root = len(self.coefficients), root[sound]
        ratios, whiten = self._ratios(solutions[sound], free_root)
        weakest = np.linalg.eigh(ratios @ ratios.mT)[1][..., : n - self.rank]
        dropped = (free_root @ weakest) @ (weakest.mT @ ratios)
        coefficients = solutions[:, :n].copy()
        coefficients[sound] -= (dropped @ whiten) @ solutions[sound, n:]
        root[sound] = np.linalg.cholesky(free_root @ free_root.mT + dropped @ dropped.mT)
        return coefficients, root, sound

    def eigenvalues(self, residuals: Array, picks: Indices) -> Array:
        """Johansen's, as [replication, n]."""
        solutions, root, sound = self.solve(residuals, picks, self._sums)
        odds = np.linalg.svd(self._ratios(solutions[sound], root[sound])[0], compute_uv=False) ** 2
        values = np.empty(root.shape[:2])
        values[sound] = odds / (1 + odds)
        for draw, rows in self.unsound_rows(residuals, picks, sound):
            values[draw] = self.layout.canonical(qr_triangle(rows @ self.layout.matrix))[1] ** 2
        return values

    def trace_p_value(self, residuals: Array, workers: Workers) -> float:
        """By Cavaliere, Rahbek and Taylor's bootstrap, the same for every seed.

        With a few variables and lags in 25 years of quarters, the limiting distribution rejects a true rank a
        third of the time or more.
        """
        periods, exceeded = len(residuals), 1
        observed = np.prod(1 - self.layout.eigenvalues()[self.rank :])  # falls as the trace statistic rises
        for block in blocks(_REPLICATIONS, _CHUNK):
            workers.check()
            picks = stream(0, "rank", block.start).integers(periods, size=(block.stop - block.start, periods))
            replicated = np.prod(1 - self.eigenvalues(residuals, picks)[:, self.rank :], axis=1)
            exceeded += int(np.sum(replicated <= observed))
        return exceeded / (_REPLICATIONS + 1)

    @cached_property
    def _sums(self) -> Array:
        """H of `Π = A H' − I`, in the kernel's coordinates."""
        n, terms = len(self.coefficients), np.array(self.layout.levels[len(self.coefficients) :], np.int64)
        sums = np.zeros((n + len(terms), self.coefficients.shape[1]))
        sums[:n, : self.reach] = np.tile(np.eye(n), self.history.lags)
        sums[n:, self.reach :] = self.to_basis[terms - self.reach]
        return sums

    def _ratios(self, solutions: Array, root: Array) -> tuple[Array, Array]:
        """Each least-squares Π in standard errors, `C⁻¹ Π W'`, and the W that makes `W H (X'X)⁻¹ H' W'` = I."""
        n, summed = len(self.coefficients), solutions @ self._sums.T
        whiten = np.linalg.inv(np.linalg.cholesky(summed[:, n:]))
        return np.linalg.solve(root, (summed[:, :n] - np.eye(n, len(self._sums))) @ whiten.mT), whiten

"""The VECM `Δy_t = α β' z_t + Γ w_t + e_t`, by reduced-rank regression.

`z_t` is the previous levels and any restricted term; `w_t` is lagged changes and the other terms.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.var.bootstrap import Bootstrap
from wold.core.var.johansen import Case
from wold.core.var.least_squares import Regression, regress, unexplained
from wold.core.var.observations import Observations
from wold.core.var.regressors import polynomial_terms, regressor_names
from wold.core.var.replications import Replicator


@dataclass(frozen=True, eq=False)
class Layout:
    """How `[w z Δy]` is made from the `[x y]` of the VAR in levels."""

    observations: Observations
    case: Case

    @property
    def history(self) -> History:
        return self.observations.history

    @cached_property
    def levels(self) -> list[int]:
        """The columns of `x` that make up `z`."""
        n, term = len(self.history.variables), self.case.partition("restricted_")[2]
        return [
            *range(n),
            *(n * self.history.lags + i for i, r in enumerate(self.history.regressors) if r.term == term),
        ]

    @cached_property
    def others(self) -> list[int]:
        """For each column of `w`, the column of `x` that it stands for."""
        return [column for column in range(self.history.x.shape[1]) if column not in self.levels]

    @cached_property
    def matrix(self) -> Array:
        n, k = len(self.history.variables), self.history.x.shape[1]
        matrix, changes = np.eye(k + n), np.arange(n, n * self.history.lags)
        matrix[changes - n, changes], matrix[changes, changes] = 1.0, -1.0
        matrix[:n, k:] = -np.eye(n)
        return matrix[:, [*self.others, *self.levels, *range(k, k + n)]]

    @cached_property
    def columns(self) -> Array:
        return self.observations.rows @ self.matrix

    @cached_property
    def triangle(self) -> Array:
        return qr_triangle(self.columns)

    @property
    def level_names(self) -> list[str]:
        names, variables = regressor_names(self.history), self.history.variables.names
        return [*variables, *(names[column] for column in self.levels[len(variables) :])]

    @property
    def other_names(self) -> list[str]:
        names, n = regressor_names(self.history), len(self.history.variables)
        return [f"Δ{names[c - n]}" if c < n * self.history.lags else names[c] for c in self.others]

    def eigenvalues(self) -> Array:
        """The squared canonical correlations of `Δy` and `z`, given `w`."""
        return self.canonical(self.triangle)[1] ** 2

    def canonical(self, triangle: Array) -> tuple[Array, Array]:
        """From R of `[w z Δy]`: the canonical directions of `z`, in R's coordinates, and their correlations."""
        changes = np.linalg.qr(triangle[len(self.others) :, self.history.x.shape[1] :])[0]
        directions, correlations, _ = np.linalg.svd(changes[: len(self.levels)], full_matrices=False)
        return directions, correlations

    def estimate(self, triangle: Array, rank: int) -> tuple[Array, Array]:
        """From R of `[w z Δy]`: the coefficients in levels, and the factor of the residuals' cross-products."""
        k, short = self.history.x.shape[1], len(self.others)
        directions, fitted = self.canonical(triangle)[0][:, :rank], triangle[:, k:].copy()
        fitted[short:k], fitted[k:] = directions @ (directions.T @ fitted[short:k]), 0
        changes = (self.matrix[:k, :k] @ np.linalg.solve(triangle[:k, :k], fitted[:k])).T
        return np.eye(*changes.shape) + changes, qr_triangle(triangle[:, k:] - fitted).T


def layout_for(observations: Observations, case: Case) -> Layout:
    """With the case's own constant and trend in place of the model's."""
    history = observations.history
    kept = [regressor for regressor in history.regressors if regressor.term not in ("constant", "trend")]
    terms = polynomial_terms(case != "none", case.endswith("trend"), history.first)
    return Layout(replace(observations, history=replace(history, regressors=(*terms, *kept))), case)


@dataclass(frozen=True, eq=False)
class _RankReplicator(Replicator):
    """Each replication estimates the relations afresh, at the same rank."""

    layout: Layout
    rank: int

    def by_qr(self, rows: Array) -> tuple[Array, Array]:
        return self.layout.estimate(qr_triangle(rows @ self.layout.matrix), self.rank)

    def in_lanes(self, residuals: Array, picks: Indices) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Least squares, less the part of `Π = A H' − I` beyond the rank that is smallest in standard errors."""
        n, terms = len(self.coefficients), np.array(self.layout.levels[len(self.coefficients) :], np.int64)
        sums = np.zeros((n + len(terms), self.coefficients.shape[1]))  # H
        sums[:n, : self.reach] = np.tile(np.eye(n), self.history.lags)
        sums[n:, self.reach :] = self.to_basis[terms - self.reach]
        solutions, root, sound = self.solve(residuals, picks, sums)
        free, spread, free_root = solutions[sound, :n], solutions[sound, n:], root[sound]
        whiten = np.linalg.inv(np.linalg.cholesky(spread @ sums.T))
        ratios = np.linalg.solve(free_root, (free @ sums.T - np.eye(n, len(sums))) @ whiten.mT)
        weakest = np.linalg.eigh(ratios @ ratios.mT)[1][..., : n - self.rank]
        dropped = (free_root @ weakest) @ (weakest.mT @ ratios)
        coefficients = solutions[:, :n].copy()
        coefficients[sound] -= (dropped @ whiten) @ spread
        root[sound] = np.linalg.cholesky(free_root @ free_root.mT + dropped @ dropped.mT)
        return coefficients, root, sound


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorCorrection(Bootstrap):
    layout: Layout
    rank: int

    @property
    def degrees(self) -> int:
        return self.history.periods - len(self.layout.others) - self.rank

    @cached_property
    def replicator(self) -> Replicator:
        return _RankReplicator(self.observations, self.coefficients, self.divisor, self.layout, self.rank)

    @cached_property
    def relations(self) -> Array:
        """β as [z, rank], normalised so that its first rows are the identity."""
        short, k = len(self.layout.others), self.history.x.shape[1]
        triangle = self.layout.triangle
        beta = np.linalg.solve(triangle[short:k, short:k], self.layout.canonical(triangle)[0][:, : self.rank])
        return np.vstack([np.eye(self.rank), np.linalg.solve(beta[: self.rank].T, beta[self.rank :].T).T])

    @property
    def disequilibria(self) -> Array:
        """`β' z_t` as [T, rank]."""
        return self.history.x[:, self.layout.levels] @ self.relations

    @cached_property
    def short_run(self) -> Regression:
        """Of `Δy` on the relations and `w`, which gives α and Γ."""
        columns, short, k = self.layout.columns, len(self.layout.others), self.history.x.shape[1]
        return regress(np.hstack([columns[:, short:k] @ self.relations, columns[:, :short]]), columns[:, k:])

    @property
    def relation_errors(self) -> Array:
        """Asymptotic standard errors of β; zero where it is normalised."""
        columns, short, k = self.layout.columns, len(self.layout.others), self.history.x.shape[1]
        free = unexplained(columns[:, :short], columns[:, short + self.rank : k])
        speeds = np.linalg.solve(self.point.root[0], self.short_run.coefficients[:, : self.rank])
        rows, relations = (np.linalg.norm(np.linalg.inv(qr_triangle(m)), axis=1) for m in (free, speeds))
        return np.vstack([np.zeros((self.rank, self.rank)), np.outer(rows, relations)])


def error_correction(layout: Layout, rank: int) -> ErrorCorrection:
    data, coefficients = layout.observations, layout.estimate(layout.triangle, rank)[0]
    residuals = data.y - data.x @ coefficients.T
    return ErrorCorrection(data, coefficients, residuals, len(residuals), layout=layout, rank=rank)

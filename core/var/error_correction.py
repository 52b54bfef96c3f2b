"""The VECM `Δy_t = α β' z_t + Γ w_t + e_t`, by reduced-rank regression.

`z_t` is the previous levels and any restricted term; `w_t` is lagged changes and the other terms.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import blocks
from wold.core.var.bootstrap import Bootstrap
from wold.core.var.johansen import Case
from wold.core.var.least_squares import Regression, regress, unexplained
from wold.core.var.reduced_form import ReducedDraws
from wold.core.var.sample import polynomial_terms, regressor_names

_VALUES_PER_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class Layout:
    """How `[w z Δy]` is made from the `[x y]` of the VAR in levels."""

    history: History
    case: Case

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
        return np.hstack([self.history.x, self.history.y]) @ self.matrix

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
        return self.canonical(qr_triangle(self.columns))[1] ** 2

    def canonical(self, triangle: Array) -> tuple[Array, Array]:
        """From R of `[w z Δy]`: the canonical directions of `z`, in R's coordinates, and their correlations."""
        changes = np.linalg.qr(triangle[..., len(self.others) :, self.history.x.shape[1] :])[0]
        directions, correlations, _ = np.linalg.svd(changes[..., : len(self.levels), :], full_matrices=False)
        return directions, correlations

    def estimate(self, columns: Array, rank: int) -> tuple[Array, Array]:
        """The coefficients in levels and the Cholesky factor of Σ, from `[w z Δy]` or factors of its moments."""
        (periods, k), n, short = self.history.x.shape, len(self.history.variables), len(self.others)
        triangle = qr_triangle(columns)
        directions, right = self.canonical(triangle)[0][..., :rank], triangle[..., k:].copy()
        right[..., short:k, :] = directions @ (directions.mT @ right[..., short:k, :])
        right[..., k:, :] = 0
        solution = np.linalg.solve(triangle[..., :k, :k], right[..., :k, :])
        root = qr_triangle(triangle[..., k:] - right).mT / np.sqrt(periods)
        return np.ascontiguousarray((self.matrix[:k, :k] @ solution).mT + np.eye(n, k)), np.ascontiguousarray(
            root
        )


def layout_for(history: History, case: Case) -> Layout:
    """With the case's own constant and trend in place of the model's."""
    kept = [regressor for regressor in history.regressors if regressor.term not in ("constant", "trend")]
    terms = polynomial_terms(case != "none", case.endswith("trend"), history.first)
    return Layout(replace(history, regressors=(*terms, *kept)), case)


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorCorrection(Bootstrap):
    """Each replication estimates the relations afresh, at the same rank."""

    layout: Layout
    rank: int

    @property
    def degrees(self) -> int:
        return self.history.periods - len(self.layout.others) - self.rank

    def _estimates(self, residuals: Array, picks: Indices) -> ReducedDraws:
        layout = self.layout
        parts = [
            layout.estimate(self.replicator.factors(residuals, picks[block]) @ layout.matrix, self.rank)
            for block in blocks(len(picks), LANES * max(1, _VALUES_PER_BATCH // (LANES * layout.matrix.size)))
        ]
        coefficients, roots = (np.concatenate(part) for part in zip(*parts, strict=True))
        return ReducedDraws(coefficients, roots, np.zeros(len(picks), np.int64))

    @cached_property
    def relations(self) -> Array:
        """β as [z, rank], normalised so that its first rows are the identity."""
        short, k = len(self.layout.others), self.history.x.shape[1]
        triangle = qr_triangle(self.layout.columns)
        beta = np.linalg.solve(triangle[short:k, short:k], self.layout.canonical(triangle)[0][:, : self.rank])
        return np.vstack([np.eye(self.rank), np.linalg.solve(beta[: self.rank].T, beta[self.rank :].T).T])

    @property
    def disequilibria(self) -> Array:
        """`β' z_t` as [T, rank]."""
        return self.history.x[:, self.layout.levels] @ self.relations

    @cached_property
    def short_run(self) -> Regression:
        """Of `Δy` on the relations and `w`, which gives α and Γ."""
        columns, k = self.layout.columns, self.history.x.shape[1]
        return regress(np.hstack([self.disequilibria, columns[:, : len(self.layout.others)]]), columns[:, k:])

    @property
    def relation_errors(self) -> Array:
        """Asymptotic standard errors of β; zero where it is normalised."""
        columns, short, k = self.layout.columns, len(self.layout.others), self.history.x.shape[1]
        free = unexplained(columns[:, :short], columns[:, short + self.rank : k])
        speeds = np.linalg.solve(self.point.root[0], self.short_run.coefficients[:, : self.rank])
        rows, relations = (np.linalg.norm(np.linalg.inv(qr_triangle(m)), axis=1) for m in (free, speeds))
        return np.vstack([np.zeros((self.rank, self.rank)), np.outer(rows, relations)])


def error_correction(layout: Layout, rank: int) -> ErrorCorrection:
    history, coefficients = layout.history, layout.estimate(layout.columns, rank)[0]
    residuals = history.y - history.x @ coefficients.T
    return ErrorCorrection(history, coefficients, residuals, history.periods, layout=layout, rank=rank)

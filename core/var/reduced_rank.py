"""The VECM `Δy_t = α β' z_t + Γ w_t + e_t`, by reduced-rank regression.

`z_t` is the previous levels and any restricted term; `w_t` is lagged changes and the other terms.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.johansen import Case
from wold.core.var.observations import Observations
from wold.core.var.regressors import polynomial_terms, regressor_names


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

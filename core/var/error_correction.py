"""A VECM estimated at a given rank: its relations, its short run, and the bootstrap of both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.bootstrap import Bootstrap
from wold.core.var.least_squares import Regression, regress, unexplained
from wold.core.var.rank_bootstrap import RankReplicator
from wold.core.var.reduced_rank import Layout


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorCorrection(Bootstrap):
    layout: Layout
    rank: int

    @property
    def degrees(self) -> int:
        return self.history.periods - len(self.layout.others) - self.rank

    @cached_property
    def replicator(self) -> RankReplicator:
        return RankReplicator(self.observations, self.coefficients, self.divisor, self.layout, self.rank)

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

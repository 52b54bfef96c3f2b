"""What an estimator of `y_t = A x_t + e_t` hands to an identification scheme."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from wold.core.dynamics.model import ShockScale
from wold.core.numerics.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class ReducedDraws:
    coefficients: Array  # [draws, n, k]
    root: Array  # [draws, n, n], the lower Cholesky factor of Σ
    component: Indices  # [draws], which column of the reduced form's shock scale applies

    @classmethod
    def single(cls, coefficients: Array, root: Array) -> ReducedDraws:
        return cls(coefficients[None], np.ascontiguousarray(root[None]), np.zeros(1, np.int64))


class ReducedForm(Protocol):
    @property
    def point(self) -> ReducedDraws | None:
        """The point estimate as a single draw; None for a posterior."""

    @property
    def shock_scale(self) -> ShockScale | None:
        """As [period, component]."""

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        """Independent draws; called from several threads at once."""


@runtime_checkable
class Resampled(Protocol):
    """A reduced form whose draws are bootstrap replications."""

    @property
    def pool(self) -> Array:
        """The residuals to resample, [T, n]."""

    def refit(self, errors: Array) -> tuple[ReducedDraws, Array]:
        """Estimate again on samples with these errors, [draws, T, n]; also gives their residuals."""

"""What estimation asks of a model that is tied to data."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Past:
    """The sample as one set of parameters reads it."""

    values: Array  # [lags + T, variable], free of measurement error
    shocks: Array  # [T, shock], in standard deviations
    predicted: Array  # [T, variable], one period ahead
    uncertainty: (
        Array  # [variable, any]: times its transpose, the covariance of what the next period inherits
    )


class Form(Protocol):
    """`free` always holds the estimated parameters. Threads may share a form."""

    history: History  # in the common form's layout; NaN where there are no data
    shocks: tuple[str, ...]
    explained: tuple[int, ...]  # the variables whose density the likelihood is
    notes: list[str]
    warnings: tuple[str, ...]
    left_out: tuple[str, ...]  # single values after the presample that the likelihood takes as given

    @property
    def presample(self) -> int:
        """The dates of the history that the likelihood leaves out."""

    def add_log_likelihood(self, points: Array, totals: Array) -> None:
        """For each row of `points` whose total is not yet −∞."""

    def require_likelihood(self, free: Array) -> None:
        """Raises InputError with the reason, if there is none."""

    def linear(self, free: Array) -> tuple[Array, Array] | None:
        """The common form's coefficients and impact matrix, if there is a solution."""

    def surprises(self, free: Array) -> tuple[Array, Array] | None:
        """One-step errors [date, explained], NaN where missing; and their covariance, for each date or all."""

    def past(self, free: Array, random: np.random.Generator | None = None) -> Past:
        """Expected values given the data, or with `random` one draw from their distribution."""

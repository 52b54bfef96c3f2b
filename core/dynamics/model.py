"""The common form: weighted draws of `y_t = Σ A_l y_{t−l} + D d_t + s_t L u_t`, with `u_t ~ N(0, I)`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Period
from wold.core.dynamics.history import History, SmoothedHistory
from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights

ShockScale = Callable[[Period, int], Array]
"""`s_t` for a number of periods from a first one, as [period, draw]."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    history: History
    coefficients: Array  # [draws, n, k]: a row is an equation, laid out like History.x
    impact: Array  # [draws, n, m]: every column of L, the identified ones first
    shocks: Axis  # the identified shocks
    weights: Weights
    shock_scale: ShockScale | None = None

    @property
    def variables(self) -> Axis:
        return self.history.variables

    @property
    def lags(self) -> int:
        return self.history.lags

    @property
    def draws(self) -> int:
        return len(self.weights)

    def horizons(self, horizon: int) -> Axis:
        unit = self.history.first.frequency.unit
        return Axis("horizon", tuple(range(horizon + 1)), caption=f"{unit.capitalize()}s after the shock")

    def scales(self, first: Period, count: int) -> Array:
        """[period, draw]"""
        if self.shock_scale is None:
            return np.broadcast_to(1.0, (count, self.draws))
        return self.shock_scale(first, count)

    def structural_matrix(self, block: slice = slice(None)) -> Array:
        """`B = L⁻¹` as [draws, shock, variable]."""
        return np.linalg.inv(self.impact[block])

    def initial_state(self, block: slice) -> Array:
        """[lags, variable, draw], oldest first."""
        if isinstance(self.history, SmoothedHistory):
            return self.history.paths[: self.lags, :, block]
        return self.history.initial_state(self.coefficients[block])

    def past_shocks(self, block: slice, rows: slice = slice(None)) -> Array:
        """[draw, shock, date]: every shock, times its date's scale."""
        if isinstance(self.history, SmoothedHistory):
            return self.history.shocks[block, :, rows]
        return self.structural_matrix(block) @ self.history.residuals(self.coefficients[block], rows)

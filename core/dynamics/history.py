"""The data that a linear model is tied to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wold.core.data.periods import Period
from wold.core.language.tree import quoted
from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis


@dataclass(frozen=True)
class Regressor:
    """One element of `d_t`. `window(first, last)` gives it for any dates, NaN where it is not known."""

    term: str
    window: Callable[[Period, Period], Array]
    series: str = ""  # the exogenous series, if it is one
    number: int | None = None  # its lag, or the season of a seasonal dummy

    def coefficient_name(self, equation: str) -> str:
        return coefficient_name(self.term, equation, self.series, self.number)


def coefficient_name(term: str, equation: str, series: str = "", number: int | None = None) -> str:
    """A coefficient's name in tables, which is also how it is written in an expression."""
    arguments = [quoted(name) for name in (equation, series) if name] + (
        [] if number is None else [str(number)]
    )
    return f"{term}({', '.join(arguments)})"


@dataclass(frozen=True, eq=False)
class History:
    """Observed variables. `values` is [lags + T, n]; its first `lags` rows start the model off.

    A model with unobserved variables has a SmoothedHistory instead, with states and shocks for each draw.
    """

    variables: Axis
    lags: int
    first: Period  # the first period that the model explains
    values: Array
    regressors: tuple[Regressor, ...]

    @property
    def periods(self) -> int:
        return len(self.values) - self.lags

    @property
    def last(self) -> Period:
        return self.first + (self.periods - 1)

    @cached_property
    def dates(self) -> Axis:
        return Axis("date", self.first.run(self.periods))

    @property
    def y(self) -> Array:
        return self.values[self.lags :]

    @cached_property
    def x(self) -> Array:
        """[T, k]: lag 1 of every variable, then lag 2, and so on, then `d_t`."""
        lagged = [self.values[self.lags - lag : -lag] for lag in range(1, self.lags + 1)]
        return np.hstack([*lagged, self.deterministic(self.first, self.periods)])

    def deterministic(self, first: Period, count: int) -> Array:
        """`d_t` for `count` periods, in the sample or beyond it."""
        columns = [regressor.window(first, first + (count - 1)) for regressor in self.regressors]
        return np.array(columns).reshape(len(columns), count).T

    def coefficient_names(self, equation: str) -> list[str]:
        """The names of one equation's coefficients, in the order of `x`."""
        lags = range(1, self.lags + 1)
        lagged = [
            coefficient_name("lag", equation, name, lag) for lag in lags for name in self.variables.names
        ]
        return lagged + [regressor.coefficient_name(equation) for regressor in self.regressors]

    def initial_state(self, coefficients: Array) -> Array:
        """[lags, n, draws], oldest first."""
        return self._for_each_draw(self.values[: self.lags], coefficients)

    def final_state(self, coefficients: Array) -> Array:
        return self._for_each_draw(self.values[self.periods :], coefficients)

    def residuals(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        """[draws, n, T]"""
        draws, n, k = coefficients.shape
        return self.y[rows].T - (coefficients.reshape(-1, k) @ self.x[rows].T).reshape(draws, n, -1)

    @staticmethod
    def _for_each_draw(state: Array, coefficients: Array) -> Array:
        return np.broadcast_to(state[..., None], (*state.shape, len(coefficients)))


@dataclass(frozen=True, eq=False)
class SmoothedHistory(History):
    """`values` are the data where there are any, and elsewhere what a smoother expects."""

    paths: Array  # [lags + T, n, draws], free of measurement error
    shocks: Array  # [draws, shock, T]
    last_states: Array  # [lags, n, draws]; a point estimate may have one for each forecast path
    measurement_errors: Array | None  # [T, n]: `values` less the central path, if they differ

    def final_state(self, coefficients: Array) -> Array:
        return self.last_states

"""Test results and the tails of the usual distributions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from wold.core.numerics.arrays import Array

LEVEL = 0.05
"""The significance level of every verdict."""


@dataclass(frozen=True)
class Statistic:
    """χ² with `df` degrees of freedom under the null, or F if it has `df2`."""

    value: float
    df: int
    df2: int | None = None

    @property
    def p_value(self) -> float:
        if self.df2 is None:
            return float(special.chdtrc(self.df, max(self.value, 0.0)))
        return float(f_tail(max(self.value, 0.0), self.df, self.df2))


def f_tail(value: ArrayLike, df: float, df2: float) -> Array:
    return special.fdtrc(df, df2, value)


def t_tails(value: ArrayLike, df: float) -> Array:
    return 2 * special.stdtr(df, -np.abs(value))

"""The order and rank conditions of each behavioural equation."""

from typing import NamedTuple

import numpy as np

from wold.core.equations.estimation.regressions import Regressions


class Conditions(NamedTuple):
    """`rank` is that of the regressors' expected values given the instruments; it must reach `coefficients`."""

    equation: str
    coefficients: int
    endogenous_regressors: int
    excluded_instruments: int
    surplus: int  # of instruments over coefficients: the order condition is that it is not negative
    rank: int

    @property
    def verdict(self) -> str:
        if self.surplus < 0:
            return "fails the order condition"
        if self.rank < self.coefficients:
            return "fails the rank condition"
        return "over-identified" if self.surplus else "exactly identified"


def conditions(regressions: Regressions) -> list[Conditions]:
    """From the pattern of the equations, at parameters in general position; the data play no part."""
    structure = regressions.structure
    n, k = len(structure.variables), len(structure.predetermined)
    matrix, slopes = structure.matrix(structure.generic), regressions.slopes(structure.generic)
    expected = np.vstack([-np.linalg.solve(matrix[:, :n], matrix[:, n : n + k]), np.eye(k)])
    found = []
    for row, uses, slope in zip(regressions.rows, regressions.uses, slopes, strict=True):
        regressors, count = expected.T @ slope[:, uses], int(uses.sum())
        rank = int(np.linalg.matrix_rank(regressors, rtol=1e-8)) if regressors.size else 0
        included = structure.present[row]
        endogenous, excluded = int(included[:n].sum()) - 1, k - int(included[n : n + k].sum())
        found.append(Conditions(structure.name(row), count, endogenous, excluded, k - count, rank))
    return found


def require_identified(regressions: Regressions) -> None:
    """An equation that shares a coefficient may be identified through another, so the data are left to tell."""
    shares = regressions.shares_coefficients
    for row, each, shared in zip(regressions.rows, conditions(regressions), shares, strict=True):
        if each.rank < each.coefficients and not shared:
            reason = (
                f"it has {each.coefficients} coefficients, and the system has only "
                f"{each.coefficients + each.surplus} instruments (the constant, lags and exogenous series)"
                if each.surplus < 0
                else f"the instruments move only {each.rank} of its {each.coefficients} regressors independently"
            )
            raise regressions.structure.equations[row].text.error(
                f"This equation is not identified. It {each.verdict}: {reason}. Leave a term out of it, or add an "
                "exogenous series to another equation."
            )

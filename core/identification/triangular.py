"""Identification by an order of the variables: on impact (recursive), or in the long run (Blanchard and Quah)."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.errors import listing
from wold.core.identification.long_run import common_trends, persistence_warnings
from wold.core.identification.point import (
    PointScheme,
    Solved,
    Solver,
    lower_triangular_rotation,
    positions,
    shock_names,
)
from wold.core.identification.settings import LongRun, Ordered
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.var.reduced_form import ReducedDraws, ReducedForm


@dataclass(frozen=True, eq=False, kw_only=True)
class Triangular(PointScheme):
    order: list[int]

    def solver(self, reduced: ReducedForm, workers: Workers) -> Solver:
        if not self.long_run:
            return Solver(self._recursive)
        n, lags = len(self.order), self.history.lags
        trends = common_trends(reduced, n)
        # With common trends only that many shocks can last; the others are ordered on impact instead.
        lasting, passing = self.order[: trends or n], self.order[trends or n :]

        def solve(drawn: ReducedDraws) -> Solved:
            effects = long_run_multiplier(drawn.coefficients, lags, trends)[:, lasting] @ drawn.root
            rows = np.concatenate([effects, drawn.root[:, passing]], axis=1)
            return self._ordered(drawn, rows, len(lasting))

        warnings = persistence_warnings(reduced, self.history)
        if passing:
            warnings.append(
                f"Cointegration lets only {listing(self.shocks[:trends])} have lasting effects. "
                "The other shocks are transitory, and take their order on impact."
            )
        return Solver(solve, warnings=warnings)

    def _recursive(self, drawn: ReducedDraws) -> Solved:
        if self.order == sorted(self.order):
            return Solved(drawn, drawn.root)
        return self._ordered(drawn, drawn.root[:, self.order], 0)

    def _ordered(self, drawn: ReducedDraws, rows: Array, first: int) -> Solved:
        """Make `rows` triangular. From position `first` on they are impacts, whose zeros are made exact."""
        impact = drawn.root @ lower_triangular_rotation(rows)
        for position in range(first, len(self.order)):
            impact[:, self.order[position], position + 1 :] = 0.0
        return Solved(drawn, impact)


def triangular_scheme(settings: Ordered, history: History) -> Triangular:
    variables, long_run = history.variables.names, isinstance(settings, LongRun)
    order = positions(settings.order, history, "order")
    order += [i for i in range(len(variables)) if i not in order]
    ordered = [variables[i] for i in order]
    effect = "long-run effect" if long_run else "effect on impact"
    note = (
        f"The shocks are identified as a point, by the order {listing(ordered)}: "
        f"none has any {effect} on an earlier variable."
    )
    shocks = shock_names(settings.names, ordered)
    return Triangular(history=history, shocks=shocks, notes=(note,), long_run=long_run, order=order)
